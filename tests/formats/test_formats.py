"""Files of every released format open whole. Never make these files again."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import landslip

HERE = Path(__file__).parent


def test_a_study_file_of_format_1_opens():
    study = landslip.read_study(HERE / "study-1.toml")
    assert study.build_models()["linear"].learner.kernel == "linear"
    assert study.recipes(30)["soil"].labels == {1: "loam"}


@pytest.mark.parametrize("path", sorted(HERE.glob("*.landslip")), ids=lambda path: path.stem)
def test_a_model_file_gives_what_it_gave_when_it_was_saved(path):
    model, saved = landslip.load_model(path), np.loadtxt(path.with_suffix(".txt"), ndmin=2)
    scorers = filter(None, (model.scorer, model.folds, model.applicability))
    found = [scorer(model.typical[:, :8]) for scorer in scorers]
    np.testing.assert_allclose(found, saved, atol=2e-3)


def test_a_results_folder_of_0_2_0_explains_sites_as_it_did(tmp_path):
    """The archive holds the files that `explain` reads, and the table that it wrote then."""
    shutil.unpack_archive(HERE / "results-1.zip", tmp_path)
    found = landslip.explain(tmp_path / "results", tmp_path / "sites.csv")
    expected = pd.read_csv(tmp_path / "expected.csv").drop(columns=["x", "y"])
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, check_dtype=False, check_categorical=False, atol=1e-6
    )


def test_a_model_file_of_format_2_keeps_the_land_that_nobody_searched():
    stretches = landslip.load_model(HERE / "lr-2.landslip").empty_stretches
    west_and_east, y = np.array([497_500, 502_500]), np.full(2, 4_200_000)
    assert stretches.holds(west_and_east, y, None).tolist() == [False, True]

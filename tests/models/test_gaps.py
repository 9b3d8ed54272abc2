"""A model cannot tell where a factor is missing."""

from dataclasses import replace

import numpy as np
import pytest
from tables import landscape, samples_of

import landslip
from landslip.models.gaps import even_gaps
from landslip.validation.measures import Ranking
from landslip.validation.trial import fit

MODELS = ["auto", "rf", "gbt", "c50", "adtree", "svm", "gam", "ann", "woe-rf", "fr-svm", "woe"]


def with_gaps_on_scars(seed, kind):
    """Noise that is missing on half of the landslides, and on next to no other cell."""
    table = landscape(seed, landslides=300, radius=0, side=80, factors=1)
    random = np.random.default_rng(seed)
    noise = random.normal(size=len(table))
    table["noise"] = noise if kind == "numbers" else np.array(list("abcd"))[noise.argsort() % 4]
    table["noise"] = table["noise"].mask(random.random(len(table)) < 0.002 + 0.5 * table["label"])
    return samples_of(table)


@pytest.mark.parametrize("kind", ["numbers", "categories"])
@pytest.mark.parametrize("name", MODELS)
def test_gaps_on_scars_give_no_skill(name, kind):
    model = landslip.named_model(name, **({"n_estimators": 50} if "rf" in name else {}))
    aucs = []
    for seed in range(3):
        train, test = with_gaps_on_scars(seed, kind), with_gaps_on_scars(seed + 10, kind)
        aucs.append(Ranking.of(fit(model, train).scorer_(test.values), test.rows).auc)
    # A model that found the gaps would score 0.75.
    assert np.mean(aucs) < 0.6


def test_scores_see_no_more_gaps_on_scars_than_on_the_land():
    table = landscape(landslides=4000, radius=0, factors=2)
    random = np.random.default_rng(0)
    table["f0"] = table["f0"].mask(random.random(len(table)) < 0.2 + 0.6 * table["label"])
    table["f1"] = table["f1"].mask(random.random(len(table)) < 0.3 - 0.2 * table["label"])
    samples = samples_of(table)
    evened, known = (
        even_gaps(samples.factors, samples.values, samples.rows),
        ~np.isnan(samples.values),
    )
    assert np.isnan(evened[:, samples.slid]).mean(axis=1) == pytest.approx([0.2, 0.1], abs=0.02)
    assert (evened[known] == samples.values[known]).all()
    assert (np.isnan(evened) == ~known)[:, ~samples.slid].all()


def test_gaps_that_are_made_a_class_are_learned():
    train, test = (with_gaps_on_scars(seed, "numbers") for seed in (0, 1))
    train = replace(train, factors=(train.factors[0], replace(train.factors[1], missing="class")))
    index = fit(landslip.named_model("lr"), train).scorer_(test.values)
    assert Ranking.of(index, test.rows).auc == pytest.approx(0.75, abs=0.04)


def test_a_factor_that_covers_half_the_area_keeps_its_effect_there():
    table = landscape(signal=1, landslides=1200, radius=0, side=200, factors=1, smooth=2)
    halved = table.assign(f0=table["f0"].where(table["x"] < 1000))
    slopes = []
    for each in (table, halved):
        scorer = fit(landslip.named_model("lr"), samples_of(each)).scorer_
        low, high = scorer(np.array([[0, 1]], np.float32))
        slopes.append(np.log(high / (1 - high) * (1 - low) / low))
    assert slopes == pytest.approx([1, 1], abs=0.2)

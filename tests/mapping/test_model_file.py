import contextlib
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import small_study

import landslip
from landslip.mapping import archive
from landslip.mapping.archive import FORMAT_VERSION

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture(scope="module")
def saved(area, tmp_path_factory):
    study = small_study(area, models={"compare": ["auto"]}, validation={"folds": 2})
    return landslip.run(study, tmp_path_factory.mktemp("out")).folder / "model.landslip"


def entries(path):
    with zipfile.ZipFile(path) as stored:
        return {name: stored.read(name) for name in stored.namelist()}


def rewritten(path, files):
    with zipfile.ZipFile(path.with_name("changed.landslip"), "w") as stored:
        for name, data in files.items():
            stored.writestr(name, data)
    return path.with_name("changed.landslip")


def leaves(part):
    for key, each in part.items() if isinstance(part, dict) else enumerate(part):
        yield part, key
        if isinstance(each, dict | list):
            yield from leaves(each)


def test_it_holds_no_path_of_this_machine(area, saved):
    assert area.name.encode() not in entries(saved)["model.json"]


def test_a_file_cut_short_or_with_a_flipped_bit_is_called_damaged(saved, tmp_path):
    data = saved.read_bytes()
    for damaged in (data[: len(data) // 2], data[:99] + bytes([data[99] ^ 1]) + data[100:], b""):
        (tmp_path / "m.landslip").write_bytes(damaged)
        with pytest.raises(landslip.InputError, match="damaged"):
            landslip.load_model(tmp_path / "m.landslip")


def test_a_newer_format_asks_for_an_upgrade(saved):
    files = entries(saved)
    files["model.json"] = json.dumps(
        json.loads(files["model.json"]) | {"version": FORMAT_VERSION + 1}
    )
    with pytest.raises(landslip.InputError, match="Upgrade"):
        landslip.load_model(rewritten(saved, files))


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(landslip.InputError, match="past the limit"):
        landslip.load_model(saved)


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_a_changed_file_is_refused_or_still_gives_an_index(saved, seed):
    files, random = entries(saved), np.random.default_rng(seed)
    if seed % 4:
        header = json.loads(files["model.json"])
        places, values = (
            list(leaves(header)),
            [None, -1, 0, 3, 10**9, 0.5, "x", [], {}, [1], "<i8", "O"],
        )
        part, key = places[random.integers(len(places))]
        part[key] = values[random.integers(len(values))]
        files["model.json"] = json.dumps(header)
    else:
        name = f"arrays/{random.integers(len(files) - 1)}"
        files[name] = random.bytes(len(files[name]))
    with contextlib.suppress(landslip.InputError):
        model = landslip.load_model(rewritten(saved, files))
        index = model.scorer(model.typical)
        assert ((index >= 0) & (index <= 1)).all()
        assert model.zones(index).min() >= 1
        assert all(factor.classes for factor in model.factors)
        for other in filter(None, (model.folds, model.applicability)):
            assert other(model.typical).shape == index.shape

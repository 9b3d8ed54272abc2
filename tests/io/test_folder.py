import itertools
import os

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import contents

from landslip import InputError
from landslip.io import folder as folders
from landslip.io.drafts import is_writable
from landslip.io.exports import file_stem, write_csv
from landslip.io.folder import ResultsFolder

OLD = {"map.tif": "old", "maps/a.tif": "old"}
NEW = {"map.tif": "new", "tables/b.csv": "new"}


def draft(results, files):
    for name, text in files.items():
        (results.draft / name).parent.mkdir(exist_ok=True)
        (results.draft / name).write_text(text)


def publish(path, files):
    with ResultsFolder(path).claimed() as results:
        draft(results, files)
        results.publish({"program": "landslip"})


def test_new_results_replace_the_old_and_spare_the_users_files(tmp_path):
    publish(tmp_path, OLD)
    (tmp_path / "maps/mine.txt").write_text("mine")
    publish(tmp_path, NEW)
    assert set(contents(tmp_path)) == {*NEW, "maps/mine.txt", "run.json"}
    assert (tmp_path / "map.tif").read_text() == "new"


def test_a_result_that_the_user_edited_is_kept_under_another_name(tmp_path):
    publish(tmp_path, {"map.qgs": "old"})
    (tmp_path / "map.qgs").write_text("my layout")
    publish(tmp_path, {"map.qgs": "new"})
    publish(tmp_path, {"map.qgs": "newer"})
    assert sorted(path.read_text() for path in tmp_path.glob("*.qgs")) == ["my layout", "newer"]


def test_a_file_that_no_run_wrote_is_never_replaced(tmp_path):
    (tmp_path / "map.tif").write_text("mine")
    with pytest.raises(InputError, match="did not write it"):
        publish(tmp_path, NEW)
    assert (tmp_path / "map.tif").read_text() == "mine"


@pytest.mark.parametrize("cleans_up", [True, False])
@pytest.mark.parametrize("moves", range(6))
def test_a_swap_cut_short_at_any_move_is_undone(tmp_path, monkeypatch, moves, cleans_up):
    publish(tmp_path, OLD)
    before, move, count = contents(tmp_path), folders._move, itertools.count()

    def failing(*arguments):
        if next(count) == moves:
            if not cleans_up:
                monkeypatch.setattr(ResultsFolder, "_undo", lambda self: None)
            raise KeyboardInterrupt
        move(*arguments)

    monkeypatch.setattr(folders, "_move", failing)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, NEW)
    if not cleans_up:
        shown = {(tmp_path / name).read_text() for name in contents(tmp_path) if name != "run.json"}
        assert len(shown) <= 1
        monkeypatch.undo()
        with ResultsFolder(tmp_path).claimed():
            pass
    assert contents(tmp_path) == before


def test_a_second_run_into_one_folder_is_refused_and_harms_nothing(tmp_path):
    with ResultsFolder(tmp_path).claimed() as first:
        draft(first, OLD)
        with pytest.raises(InputError, match="another run"):
            publish(tmp_path, NEW)
        first.publish({"program": "landslip"})
    assert set(contents(tmp_path)) == {*OLD, "run.json"}


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    labels = ["=1+1", "@a", "+a", "-a", "-2+3", "-0.5 to 0.2", "-3", "granite"]
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=name": labels, "number": -1.5}))
    found = pd.read_csv(tmp_path / "t.csv")
    assert found["'=name"].tolist() == [*(f"'{each}" for each in labels[:5]), *labels[5:]]
    assert (found["number"] == -1.5).all()


@given(st.lists(st.text("aC.%/\\: 2FON", min_size=1, max_size=4), unique=True))
def test_names_become_distinct_files_in_one_folder(names):
    stems = [file_stem(name) for name in names]
    assert len(set(stems)) == len(names)
    assert not any(set(stem) & set("/\\:") or stem in ("CON", ".", "..") for stem in stems)


def test_a_read_only_mark_on_a_folder_counts_except_on_windows(tmp_path):
    assert is_writable(tmp_path)
    assert not is_writable(tmp_path / "absent")
    tmp_path.chmod(0o555)
    assert is_writable(tmp_path) == (os.name == "nt")
    assert not list(tmp_path.iterdir())

"""Nothing that is wrong with Numba's cache stops a kernel."""

import errno
import importlib
import sys

import numba
import pytest

CODE = "from landslip.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives the kernel as a new process would get it."""
    (tmp_path / "doubling.py").write_text(CODE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "doubling", None)

    def fresh():
        del sys.modules["doubling"]
        return importlib.import_module("doubling").double

    return fresh


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_remade(load, tmp_path, suffix):
    assert load()(2) == 4
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    assert load()(3) == 6
    again = load()
    assert again(4) == 8
    assert sum(again.stats.cache_hits.values()) == 1


@pytest.mark.parametrize("failing", ["tempfile.TemporaryFile", "os.replace"])
def test_a_kernel_runs_where_nothing_can_be_written(load, tmp_path, monkeypatch, failing):
    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(failing, refuse)
    assert load()(2) == 4
    assert not list(tmp_path.rglob("*.nbc"))

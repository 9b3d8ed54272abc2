"""Failures of the disk as one kind of error, whichever library met them."""

import errno
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FULL_BYTES = 32 << 20
# GDAL and SQLite, and lxml within a workbook, have errors of their own, which give no cause.
_WRITERS = ("rasterio", "pyogrio", "sqlite3", "lxml")
_REMEDIES = {
    errno.ENOSPC: "The disk is full. Free some space, and run again.",
    errno.EDQUOT: "Your quota on this disk is used up. Free some space, and run again.",
    errno.EFBIG: "A file grew past the size that this disk, or `ulimit -f`, allows. "
    "Raise the limit, or choose another disk with --out and --cache.",
}
_USUAL_REMEDY = (
    "Check that the disk is connected, has room and may be written to, "
    "or choose another with --out and --cache."
)


@contextmanager
def failures_explained(folder: Path) -> Iterator[None]:
    """Raise a failure to write in `folder` as an `OSError`, with its cause if that can be found."""
    try:
        yield
    except Exception as error:
        from_writer = type(error).__module__.partition(".")[0] in _WRITERS
        if not (from_writer or isinstance(error, OSError)):
            raise
        if isinstance(error, OSError) and error.errno and not from_writer:
            raise
        reason = str(error.__cause__ or error)[:300]
        raise OSError(_likely_cause(folder), reason, str(folder)) from error


def describe_failure(error: OSError) -> str:
    """What went wrong, where, and the remedy."""
    place = f"{error.filename}: " if error.filename else "a file could not be written or read: "
    remedy = _REMEDIES.get(error.errno or 0, _USUAL_REMEDY)
    return f"{place}{str(error.strerror or error).rstrip('.')}. {remedy}"


def _likely_cause(folder: Path) -> int:
    try:
        if shutil.disk_usage(folder).free < _FULL_BYTES:
            return errno.ENOSPC
    except OSError:
        return errno.EIO
    if sys.platform != "win32":
        import resource

        if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY:
            return errno.EFBIG
    return errno.EIO

"""Files on disk or in a zip: their bytes, their sidecars, and what GDAL calls them."""

import os
import struct
import zipfile
import zlib
from pathlib import Path

from landslip.errors import InputError

_UNICODE_PATH_FIELD = 0x7075


def archive_of(path: Path) -> Path | None:
    """The zip that a path leads through."""
    return next((p for p in path.parents if p.suffix.lower() == ".zip" and p.is_file()), None)


def raster_name(path: Path) -> str:
    """What rasterio calls a file, which may lie in a zip."""
    return f"/vsizip/{path.as_posix()}" if archive_of(path) else str(path)


def gdal_name(path: Path) -> str:
    """What pyogrio calls a file. It would cut a plain path at "!" or ";", as if it were a URL."""
    name = raster_name(path)
    if name.startswith("/vsi") or not set(name) & set("!;"):
        return name
    return f"/vsisubfile/0,{path.as_posix()}"


def read_bytes(path: Path, most: int = -1) -> bytes:
    """The contents of a file, which may lie in a zip, or only its first bytes."""
    archive = archive_of(path)
    try:
        if archive is None:
            with path.open("rb") as file:
                return file.read(most)
        with zipfile.ZipFile(archive) as opened:
            members = {_member_name(member): member for member in opened.infolist()}
            with opened.open(members[path.relative_to(archive).as_posix()]) as member:
                return member.read(most)
    except (RuntimeError, KeyError) as error:
        # The zip has a password, or a method of compression that only its maker knows.
        raise InputError(f"{path.name} cannot be read from its zip. Unpack the zip.") from error
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise unreadable(path, error) from error


def read_prj(path: Path) -> str:
    """The text of a .prj file."""
    return read_bytes(path).decode("utf-8-sig", "replace")


def sidecar(path: Path, ending: str) -> Path | None:
    """The file beside `path` that has this ending after or for its own, in any letter case."""
    wanted = {f"{path.stem}.{ending}".lower(), f"{path.name}.{ending}".lower()}
    found = [each for each in siblings(path, path.stem) if each.name.lower() in wanted]
    return min(found, key=lambda each: not each.name.startswith(path.stem), default=None)


def siblings(path: Path, start: str = "") -> list[Path]:
    """The files beside `path`, or at least those whose names begin with `start` in any case."""
    if archive := archive_of(path):
        return [archive / n for n in zip_names(archive) if (archive / n).parent == path.parent]
    # Plain names are much quicker than paths, in a folder of thousands of tiles.
    names = os.listdir(path.parent) if path.parent.is_dir() else []  # noqa: PTH208
    return sorted(path.parent / name for name in names if name.lower().startswith(start.lower()))


def zip_names(archive: Path) -> list[str]:
    """The files in a zip, named as GDAL names them, without those that a Mac adds."""
    try:
        with zipfile.ZipFile(archive) as opened:
            names = [_member_name(member) for member in opened.infolist()]
    except zipfile.BadZipFile as error:
        if read_bytes(archive, 2) in (b"PK", b""):
            raise InputError(f"{archive.name} is damaged or incomplete. Copy it again.") from error
        raise InputError(f"{archive.name} is no zip, in spite of its name. Unpack it.") from error
    except OSError as error:
        raise unreadable(archive, error) from error
    return [name for name in names if "__MACOSX" not in name and not name.endswith("/")]


def unreadable(path: Path, error: Exception) -> InputError:
    """The error for a file that the system does not hand over."""
    reason = getattr(error, "strerror", None) or error
    return InputError(
        f"{path.name} cannot be read ({reason}). Close programs that hold it, or copy it again."
    )


def lacks_part(path: Path, ending: str) -> str:
    """The message for a missing sidecar."""
    return f"{path.name} lacks its part {path.stem}.{ending}. Copy that beside it."


def cut_short(path: Path) -> InputError:
    """The error for a file whose end is missing."""
    return InputError(f"{path.name} is shorter than its header says. Copy or export it again.")


def _member_name(member: zipfile.ZipInfo) -> str:
    """WinRAR keeps a name's Unicode form in an extra field, and PowerShell writes backslashes."""
    name, extra = member.filename, member.extra
    while len(extra) >= 4:
        field, size = struct.unpack_from("<HH", extra)
        if field == _UNICODE_PATH_FIELD:
            # A version and a checksum come before the name.
            name = extra[9 : 4 + size].decode("utf-8", "replace") or name
        extra = extra[4 + size :]
    return name.replace("\\", "/")

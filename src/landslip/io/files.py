"""Which files make up a layer, where GDAL finds them, and a hash of what they hold."""

import hashlib
import json
import os
import time
import zipfile
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from landslip.errors import InputError, suggest
from landslip.io.source import Source

Form = Literal["raster", "vector", "table"]

# Naming the driver keeps GDAL from following a file that describes a web service.
RASTER_DRIVERS = {
    **dict.fromkeys([".tif", ".tiff", ".gtiff"], "GTiff"),
    **dict.fromkeys([".bil", ".flt"], "EHdr"),
    ".asc": "AAIGrid",
    ".adf": "AIG",
    ".sdat": "SAGA",
    ".img": "HFA",
    ".hgt": "SRTMHGT",
    ".jp2": "JP2OpenJPEG",
    ".rst": "RST",
    ".vrt": "VRT",
}
_FORMS: dict[str, Form] = {
    **dict.fromkeys([*RASTER_DRIVERS, ".sgrd"], "raster"),
    **dict.fromkeys([".shp", ".gpkg", ".geojson", ".json", ".kml", ".kmz"], "vector"),
    **dict.fromkeys([".gdb", ".fgb", ".gpx", ".tab"], "vector"),
    **dict.fromkeys([".csv", ".tsv", ".txt", ".xlsx"], "table"),
}
_SIDECARS = {
    "raster": {"prj", "tfw", "tifw", "tiffw", "wld", "j2w", "blw", "hdr", "sgrd", "rdc", "ige"}
    | {"aux", "aux.xml", "msk", "vat.dbf", "vat.cpg"},
    "vector": {"shx", "dbf", "prj", "cpg", "dat", "map", "id", "gpkg-wal"},
    "table": set(),
}
# A file may change again within one tick of the coarsest clock that file systems use.
_SETTLED_AFTER_S = 2.0


def each_file(source: Source) -> list[Source]:
    """A source for each file that a list or a pattern names, in order, and each only once.

    They keep the source's type and options. An item of a list may have options of its own.
    """
    found: list[Source] = []
    for item in source.listed:
        own = {key: getattr(item, key) for key in {*item.model_fields_set, "listed"}}
        found += each_file(source.model_copy(update=own))
    if found:
        return list(dict.fromkeys(found))
    if source.held:
        return [source]
    return [source.model_copy(update={"path": path}) for path in _matches(source.path)]


def fingerprint(source: Source) -> str:
    """A hash of a layer's files and reading options. Moving the folder does not change it."""
    described = []
    for each in each_file(source):
        options = each.model_dump(include=set(Source.model_fields) - {"path"}, exclude_none=True)
        stored = [] if each.held else files_of(each.path)
        described.append([each.name, repr(options), [(f.name, _digest(f)) for f in stored]])
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()


def forget_hashes() -> None:
    """Hash each file afresh. On Windows, a file may be rewritten and keep its size and dates."""
    _hash_once.cache_clear()


def form_of(source: Source) -> Form:
    """Whether a source is a raster, a vector layer or a table. Tables among vectors are vectors."""
    forms: set[Form] = set()
    for each in each_file(source):
        forms |= {each.held.kind} if each.held else set(map(_form, layers_in(each.path)))
    if len(forms) == 1:
        return forms.pop()
    if "raster" in forms:
        for each in each_file(source):
            if not each.held:
                locate(each)
        raise InputError(
            f"{source.name}: rasters cannot be joined with vector layers or tables. "
            "Name files of one kind."
        )
    return "vector"


def form_by_name(path: Path) -> Form | None:
    """What a file or folder holds, going by its name; `None` if it is no layer."""
    if path.is_dir() and path.suffix.lower() != ".gdb":
        return "raster" if sidecar(path / "hdr", "adf") else None
    return _FORMS.get(path.suffix.lower())


def locate(source: Source) -> Path:
    """The one layer that a source names. The path of a layer in a zip leads through the zip."""
    source, *others = each_file(source)
    if others:
        names = ", ".join(each.name for each in [source, *others[:19]])
        raise InputError(f"one file is needed here, but these are named: {names}. Keep one.")
    paths = layers_in(source.path)
    if len(paths) > 1:
        archive = _stored(source.path)
        inner = [path.relative_to(archive.parent).as_posix() for path in paths]
        raise InputError(
            f"{source.name} holds several layers. Give one as the path: {', '.join(inner[:20])}."
        )
    return paths[0]


def layers_in(path: Path) -> list[Path]:
    """The layers in a zip; or else the path itself, spelled as GDAL wants it."""
    stored = _stored(path)
    if stored.suffix.lower() != ".zip" or stored.is_dir():
        _form(stored)
        return [_main_file(stored)]
    members = [stored / name for name in _zip_names(stored) if "__MACOSX" not in name]
    found = sorted({_main_file(layer) for member in members if (layer := _layer_of(member))})
    if path != stored:
        if _main_file(path) in found:
            return [_main_file(path)]
        inner = [each.relative_to(stored).as_posix() for each in found]
        name = path.relative_to(stored).as_posix()
        raise InputError(f'{stored.name} holds no layer "{name}". {suggest(name, inner)}')
    found = _without_paperwork(found)
    if not found:
        raise InputError(f"{stored.name} holds no raster, vector layer or table that is known.")
    return found


def expand(source: Source) -> list[Source]:
    """A source for each raster that a list, a pattern such as `tiles/*.hgt` or a zip stands for."""
    tiles = []
    for each in each_file(source):
        if each.held:
            tiles.append(each)
        else:
            rasters = [path for path in layers_in(each.path) if _form(path) == "raster"]
            tiles += [each.model_copy(update={"path": path}) for path in rasters]
    if not tiles:
        raise InputError(f"{source.path} names no raster. Give a file such as a GeoTIFF.")
    return list(dict.fromkeys(tiles))


def archive_of(path: Path) -> Path | None:
    """The zip that a path leads through."""
    return next((p for p in path.parents if p.suffix.lower() == ".zip" and p.is_file()), None)


def gdal_name(path: Path) -> str:
    """What GDAL calls a file, which may lie in a zip."""
    return f"/vsizip/{path.as_posix()}" if archive_of(path) else str(path)


def read_bytes(path: Path) -> bytes:
    """The contents of a file, which may lie in a zip."""
    archive = archive_of(path)
    try:
        if archive is None:
            return path.read_bytes()
        with zipfile.ZipFile(archive) as opened:
            return opened.read(path.relative_to(archive).as_posix())
    except (OSError, zipfile.BadZipFile, RuntimeError) as error:
        raise _unreadable(path, error) from error


def sidecar(path: Path, ending: str) -> Path | None:
    """The file beside `path` that has this ending after or for its own, in any letter case."""
    wanted = {f"{path.stem}.{ending}".lower(), f"{path.name}.{ending}".lower()}
    found = [each for each in _siblings(path, path.stem) if each.name.lower() in wanted]
    return min(found, key=lambda each: not each.name.startswith(path.stem), default=None)


def files_of(path: Path, *, depth: int = 0) -> list[Path]:
    """Every file on disk that reading a layer depends on."""
    stored = _stored(path)
    if stored.suffix.lower() == ".zip" and stored.is_file():
        return [stored]
    stored = _main_file(stored)
    if stored.is_dir() or stored.suffix.lower() == ".adf":
        folder = stored if stored.is_dir() else stored.parent
        return sorted(f for f in folder.iterdir() if f.is_file() and f.suffix != ".lock")
    endings = _SIDECARS[_form(stored)]
    names = {f"{start}.{end}".lower() for start in (stored.stem, stored.name) for end in endings}
    files = [
        stored,
        *(each for each in _siblings(stored, stored.stem) if each.name.lower() in names),
    ]
    if depth > 8:
        raise InputError(f"{path.name} refers to itself. Build the VRT again.")
    return files + [f for member in vrt_members(stored) for f in files_of(member, depth=depth + 1)]


def vrt_members(path: Path) -> list[Path]:
    """The files that a VRT draws on, all of which must be on this computer."""
    if path.suffix.lower() != ".vrt":
        return []
    try:
        elements = list(ElementTree.fromstring(read_bytes(path)).iter())
    except ElementTree.ParseError as error:
        raise _unreadable(path, error) from error
    members = []
    for element in elements:
        if element.tag.lower() in ("sourcefilename", "sourcedataset"):
            name = (element.text or "").removeprefix("/vsizip/")
            relative = any(k.lower() == "relativetovrt" and v == "1" for k, v in element.items())
            member = path.parent / name if relative else Path(name).absolute()
            if not (member.exists() or archive_of(member)):
                raise InputError(
                    f"{path.name} refers to {name}, which is not a file on this computer. "
                    "Put a copy there, or build the VRT again from local files."
                )
            members.append(member)
    return list(dict.fromkeys(members))


def _matches(path: Path) -> list[Path]:
    """The layers that a pattern names. Brackets in a name that exists are no pattern."""
    try:
        root = next((each for each in (path, *path.parents) if each.exists()), path)
        parts = path.relative_to(root).parts
        if not set("".join(parts)) & set("*?["):
            return [path]
        found = _glob(root, parts)
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error
    layers = [_main_file(p) for p in found if form_by_name(p) or p.suffix.lower() == ".zip"]
    if not layers:
        raise InputError(f"{path} names no raster, vector layer or table. Check its spelling.")
    return _without_paperwork(list(dict.fromkeys(layers)))


def _glob(root: Path, parts: tuple[str, ...]) -> list[Path]:
    """A pattern may lead into zips, where `*` also stands for folders."""
    if root.is_file():
        pattern, names = "/".join(parts), _zip_names(root)
        if pattern in names:
            return [root / pattern]
        return [root / n for n in sorted(names) if fnmatch(n, pattern) and "__MACOSX" not in n]
    zips = [count for count, part in enumerate(parts[:-1], 1) if part.lower().endswith(".zip")]
    if zips:
        archives = _glob(root, parts[: zips[0]])
        return [member for archive in archives for member in _glob(archive, parts[zips[0] :])]
    # Macs leave a hidden "._" file beside each file, and Excel a "~$" file.
    return sorted(p for p in root.glob("/".join(parts)) if not p.name.startswith(("._", "~$")))


def _without_paperwork(paths: list[Path]) -> list[Path]:
    return [each for each in paths if each.suffix.lower() not in (".txt", ".json")] or paths


def _form(path: Path) -> Form:
    form = form_by_name(path)
    if form is None:
        raise InputError(
            f"{path.name} is not a kind of file that landslip reads. Save it as a GeoTIFF, "
            "GeoPackage, Shapefile, CSV or xlsx file."
        )
    return form


def _stored(path: Path) -> Path:
    """The file or folder on disk that holds `path`."""
    try:
        if path.exists():
            return path
        if archive := archive_of(path):
            return archive
        missing = next(p for p in (path, *path.parents) if p.parent.exists())
        near = [each.name for each in _siblings(missing) if _is_input(each)]
    except (OSError, StopIteration) as error:
        raise _unreadable(path, error) from error
    what = "file" if missing == path else "folder"
    raise InputError(f"there is no {what} {missing}. {suggest(missing.name, near)}")


def _is_input(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (*_FORMS, ".zip")


def _main_file(path: Path) -> Path:
    if path.suffix.lower() == ".sgrd":
        return sidecar(path, "sdat") or path.with_suffix(".sdat")
    if path.is_dir() or path.suffix.lower() == ".adf":
        return sidecar((path if path.is_dir() else path.parent) / "hdr", "adf") or path
    return path


def _layer_of(member: Path) -> Path | None:
    geodatabase = next((p for p in member.parents if p.suffix.lower() == ".gdb"), None)
    return geodatabase or (member if member.suffix.lower() in _FORMS else None)


def _siblings(path: Path, start: str = "") -> list[Path]:
    """The files beside `path`, or at least those whose names begin with `start` in any case."""
    if archive := archive_of(path):
        return [archive / n for n in _zip_names(archive) if (archive / n).parent == path.parent]
    # Plain names are much quicker than paths, in a folder of thousands of tiles.
    names = os.listdir(path.parent) if path.parent.is_dir() else []  # noqa: PTH208
    return sorted(path.parent / name for name in names if name.lower().startswith(start.lower()))


def _zip_names(archive: Path) -> list[str]:
    try:
        with zipfile.ZipFile(archive) as opened:
            return opened.namelist()
    except (OSError, zipfile.BadZipFile) as error:
        raise _unreadable(archive, error) from error


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path.name} cannot be read ({error}). Close programs that hold it, or copy it again."
    )


def _digest(path: Path) -> str:
    try:
        status = path.stat()
        settled = abs(time.time() - status.st_mtime) > _SETTLED_AFTER_S
        stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        return _hash_once(path, stamp) if settled else _hash(path)
    except OSError as error:
        raise _unreadable(path, error) from error


@lru_cache(maxsize=16384)
def _hash_once(path: Path, stamp: tuple[int, ...]) -> str:
    return _hash(path)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

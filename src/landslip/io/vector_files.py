"""Vector files as GDAL reads them, before any repair."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import geopandas
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import CRSError, DataLayerError, DataSourceError

from landslip.errors import InputError, Repair, suggest
from landslip.io import files
from landslip.io.crs import parse_crs
from landslip.io.source import Source
from landslip.io.tables import wrong_encoding

_SHAPEFILE_PARTS = ("shp", "shx", "dbf", "prj", "cpg")


def layer_names(path: Path) -> list[str]:
    """The layers of a vector file that have geometries."""
    with _readable(path) as name:
        return _spatial_layers(name)


def read_vector_file(source: Source) -> tuple[Any, str | None]:
    """The features, numbered from 0 in the order of the file, and the CRS that it states."""
    path = files.locate(source)
    with _readable(path) as name:
        layers = _spatial_layers(name)
        if source.layer != "*" or not layers:
            return _read_layer(source, name, _choose_layer(source, layers))
        frames, crss = zip(*(_read_layer(source, name, layer) for layer in layers), strict=True)
    if len(set(crss)) > 1:
        raise InputError(f"the layers of {source.name} differ in CRS. Choose one as `layer`.")
    return pd.concat(frames, ignore_index=True), crss[0]


def encoding_repairs(source: Source, frame: Any) -> list[Repair]:
    """A note, if a Shapefile has letters beyond ASCII and nothing states their encoding."""
    path = files.locate(source)
    if path.suffix.lower() != ".shp" or source.encoding or files.sidecar(path, "cpg"):
        return []
    texts = chain(frame.columns, *(cells for _, cells in frame.items() if cells.dtype.kind == "O"))
    odd = next((text for text in texts if isinstance(text, str) and not text.isascii()), None)
    what = (
        f"it has no .cpg file, and its text reads as {odd!r:.40}. If that is garbled, give its "
        '`encoding`, such as "utf-8" or "gbk"'
    )
    return [Repair(source.name, what)] if odd else []


def read_attribute_table(path: Path, encoding: str | None) -> dict[str, list[Any]]:
    """The columns of a dBASE file."""
    with _readable(path) as name:
        about, _, _, columns = pyogrio.raw.read(name, read_geometry=False, encoding=encoding)
    return {key: column.tolist() for key, column in zip(about["fields"], columns, strict=True)}


@contextmanager
def _readable(path: Path) -> Iterator[str]:
    """A name that GDAL can open, with GDAL's complaints put into plain words."""
    try:
        with warnings.catch_warnings(action="ignore"), _gathered(path) as name:
            yield name
    except UnicodeError as error:
        raise wrong_encoding(path.name) from error
    except (DataSourceError, DataLayerError, CRSError) as error:
        cause = (
            "If it holds a raster, export that as a GeoTIFF. If not, it"
            if path.suffix.lower() == ".gpkg"
            else "It"
        )
        raise InputError(
            f"{path.name} cannot be read as a vector layer ({str(error).split(';')[0]}). "
            f"{cause} may be damaged or incomplete: copy or export it again."
        ) from error


@contextmanager
def _gathered(path: Path) -> Iterator[str]:
    """GDAL misses a Shapefile's parts if their letter case differs, so it gets a uniform copy."""
    if path.suffix.lower() != ".shp":
        yield files.gdal_name(path)
        return
    parts = {ending: files.sidecar(path, ending) for ending in _SHAPEFILE_PARTS}
    if parts["shx"] is None:
        raise InputError(f"{path.name} lacks its part {path.stem}.shx. Copy that beside it.")
    _require_whole(path)
    uniform = all(part in (None, path.with_suffix(f".{end}")) for end, part in parts.items())
    if parts["prj"] and not _is_crs(parts["prj"]):
        # Without it the features can still be read, and `assume_crs` can stand in.
        parts["prj"] = None
    elif uniform:
        yield files.gdal_name(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        for ending, part in parts.items():
            if part:
                Path(folder, f"{path.stem}.{ending}").write_bytes(files.read_bytes(part))
        yield str(Path(folder, f"{path.stem}.shp"))


def _require_whole(path: Path) -> None:
    """GDAL reads the features missing from a cut-off Shapefile as empty ones."""
    data = files.read_bytes(path)
    if len(data) < 2 * int.from_bytes(data[24:28], "big"):
        raise InputError(f"{path.name} is shorter than its header says. Copy or export it again.")


def _is_crs(path: Path) -> bool:
    text = files.read_bytes(path).decode("utf-8-sig", "replace")
    try:
        parse_crs(text)
    except InputError:
        # ArcInfo's old form is known only to GDAL.
        return text.lower().startswith("projection")
    return True


def _spatial_layers(name: str) -> list[str]:
    return [str(layer) for layer, shape in pyogrio.list_layers(name) if shape is not None]


def _choose_layer(source: Source, layers: list[str]) -> str:
    if not layers:
        raise InputError(f"{source.name} holds no features. Export the layer again.")
    if source.layer is not None:
        if source.layer not in layers:
            hint = suggest(source.layer, layers)
            raise InputError(f'{source.name} has no layer "{source.layer}". {hint}')
        return source.layer
    if len(layers) > 1:
        raise InputError(
            f"{source.name} holds several layers: {', '.join(layers[:30])}. "
            f'Choose one, as in {{ path = "{source.name}", layer = "{layers[0]}" }}, '
            'or join them all with `layer = "*"`.'
        )
    return layers[0]


def _read_layer(source: Source, name: str, layer: str) -> tuple[Any, str | None]:
    about, _, shapes, columns = pyogrio.raw.read(
        name, layer=layer, encoding=source.encoding, force_2d=True
    )
    table = pd.DataFrame(dict(zip(about["fields"], columns, strict=True)), range(len(shapes)))
    table = table.drop(columns="geometry", errors="ignore")
    geometries = shapely.from_wkb(shapes, on_invalid="fix")
    return geopandas.GeoDataFrame(table, geometry=geometries), about["crs"]

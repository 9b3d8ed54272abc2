"""Vector files as GDAL reads them, before any repair."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import CRSError, DataLayerError, DataSourceError

from landslip.errors import InputError, Repair, suggest
from landslip.io import files
from landslip.io.crs import parse_crs
from landslip.io.source import Source
from landslip.io.tables import wrong_encoding

LAYER_COLUMN = "source_layer"
"""Where several layers are joined, the column that names each feature's."""

_KML_DRAWING = ["altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"]
_GPX_VERTICES = ("route_points", "track_points")
_SHAPEFILE_PARTS = ("shp", "shx", "dbf", "prj", "cpg")


def layer_names(path: Path) -> list[str]:
    """The layers of a vector file that have geometries."""
    with _readable(path) as name:
        return _Layers(Source(path=path), path, name).names


def read_vector_file(source: Source) -> tuple[Any, str | None, list[Repair]]:
    """The features, numbered from 0 in the order of the file; its CRS; and what was left out."""
    path = files.locate(source)
    with _readable(path) as name:
        layers = _Layers(source, path, name)
        chosen = layers.choose()
        frames, crss = zip(*map(layers.read, chosen), strict=True)
    if len(set(crss)) > 1:
        raise InputError(f"the layers of {source.name} differ in CRS. Choose one as `layer`.")
    frame = pd.concat(frames, ignore_index=True)
    if len(chosen) > 1 and LAYER_COLUMN not in frame:
        frame[LAYER_COLUMN] = np.repeat(chosen, [len(each) for each in frames])
    repairs = _encoding_repairs(source, frame)
    if layers.pictures:
        repairs.append(Repair(source.name, "draped pictures skipped", layers.pictures))
    return frame, crss[0], repairs


def _encoding_repairs(source: Source, frame: Any) -> list[Repair]:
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


class _Layers:
    """The layers of an open file."""

    def __init__(self, source: Source, path: Path, gdal_name: str) -> None:
        self.source, self.gdal_name, self.suffix = source, gdal_name, path.suffix.lower()
        self.pictures = 0
        self._read: dict[str, tuple[Any, str | None]] = {}
        listed = pyogrio.list_layers(gdal_name)
        self._spatial = [str(layer) for layer, shape in listed if shape is not None]

    @property
    def names(self) -> list[str]:
        """GDAL also lists a KML file's empty folders, and the vertices of a GPX file's lines."""
        if self.suffix not in (".kml", ".kmz", ".gpx"):
            return self._spatial
        return [n for n in self._spatial if n not in _GPX_VERTICES and len(self.read(n)[0])]

    def choose(self) -> list[str]:
        """Those that the source asks for."""
        name, wanted = self.source.name, self.source.layer
        if wanted in self._spatial:
            return [wanted]
        names = self.names
        if not names:
            raise InputError(f"{name} holds no features. Export the layer again.")
        if wanted not in (None, "*"):
            raise InputError(f'{name} has no layer "{wanted}". {suggest(wanted, names)}')
        if wanted is None and len(names) > 1:
            raise InputError(
                f"{name} holds several layers: {', '.join(names[:30])}. "
                f'Choose one, as in {{ path = "{name}", layer = "{names[0]}" }}, '
                'or join them all with `layer = "*"`.'
            )
        return names

    def read(self, layer: str) -> tuple[Any, str | None]:
        """A layer's features, and the CRS that it states."""
        if layer not in self._read:
            frame, crs = _read_layer(self.source, self.gdal_name, layer)
            if self.suffix in (".kml", ".kmz") and "tessellate" in frame:
                # GDAL gives a picture's frame as a polygon, but without a drawn one's settings.
                pictures = frame["tessellate"].isna() & (frame.geom_type == "Polygon")
                self.pictures += int(pictures.sum())
                frame = frame[~pictures].drop(columns=_KML_DRAWING, errors="ignore")
            self._read[layer] = frame, crs
        return self._read[layer]


def _read_layer(source: Source, name: str, layer: str) -> tuple[Any, str | None]:
    about, ids, shapes, columns = pyogrio.raw.read(
        name, layer=layer, encoding=source.encoding, force_2d=True, return_fids=True
    )
    table = pd.DataFrame(dict(zip(about["fields"], columns, strict=True)), range(len(shapes)))
    table = table.drop(columns="geometry", errors="ignore")
    id_column = _id_column(name, layer, ids)
    if id_column and id_column.lower() not in map(str.lower, table.columns):
        table.insert(0, id_column, ids)
    geometries = shapely.from_wkb(shapes, on_invalid="fix")
    return geopandas.GeoDataFrame(table, geometry=geometries), about["crs"]


def _id_column(name: str, layer: str, ids: Any) -> str:
    """What a GIS calls the ids that the file keeps apart from its attributes, if it does."""
    suffix = Path(name).suffix.lower()
    if suffix in (".gpkg", ".gdb"):
        return str(pyogrio.read_info(name, layer=layer)["fid_column"])
    is_numbered = suffix in (".geojson", ".json") and (ids != np.arange(len(ids))).any()
    return "id" if is_numbered else ""

"""An inventory of any form as one geometry for each landslide."""

import re
from typing import Any

import geopandas
import numpy as np
import shapely

from landslip.compiled import Array
from landslip.errors import InputError, Repair
from landslip.grid import Grid
from landslip.io.attributes import FLAGS, read_flags
from landslip.io.crs import elsewhere, overlaps
from landslip.io.dates import read_dates
from landslip.io.files import form_of
from landslip.io.patches import join_touching, trace_patches
from landslip.io.rasters import open_flags
from landslip.io.source import Source
from landslip.io.vectors import Features, counted_repair, place_features, read_features

SAME_LANDSLIDE_WITHIN_M = 30
"""Parts of one feature that are further apart than this are separate landslides."""
MOST_PARTS = 5
"""A feature with more parts than this is a merged inventory, and each part is a landslide."""

_LABEL_NAME = re.compile(
    r"label|class|target|slide|slip|lsl|presen|occur|stable|event|response|desliz|derrumbe|rutsch|"
    r"glissement|frana|failure|collapse|滑坡|崩塌|^(y|ls|value)$",
    re.IGNORECASE,
)
_NOT_A_LANDSLIDE = re.compile(
    r"(non|no|not)[ _-]?(land)?(slide|slip)s?|absen(t|ce)|非滑坡.?", re.IGNORECASE
)


def read_inventory(
    source: Source, grid: Grid, *, label: str | None = None, date: str | None = None
) -> Features:
    """A row for each landslide, in the grid's CRS, whether or not it lies on the grid.

    `label` names a column of 0 and 1, whose zeros are not landslides; `""` says that there is none.
    `date` names a column that is returned as `date`, in datetime64.
    """
    if form_of(source) == "raster":
        if label or date:
            raise InputError(f"{source.name} is a raster, which has no `label` or `date` column.")
        features = _from_raster(source, grid)
    else:
        features = _from_features(source, grid, label, date)
    frame = features.frame
    repeated = _repeats(frame)
    repairs = (*features.repairs, *counted_repair(source, "duplicate landslides dropped", repeated))
    frame = frame[~repeated].reset_index(drop=True)
    if not overlaps(tuple(frame.total_bounds), grid.crs, grid):
        raise elsewhere(source.name, tuple(frame.total_bounds), grid.crs, grid)
    return Features(frame, repairs)


def label_columns(frame: Any) -> list[str]:
    """The columns whose name and contents suggest that they tell landslides from stable ground."""
    named = [name for name in frame.columns if _LABEL_NAME.search(str(name))]
    return [name for name in named if _is_flag(_spellings(frame[name]))]


def _mixed_column(frame: Any) -> str | None:
    """A column that suggests a table of samples, though its name or its values are unusual."""
    points = (frame.geom_type == "Point").all()
    for name in frame.columns.drop("geometry"):
        spelled = _spellings(frame[name])
        rarer = frame[name].value_counts(normalize=True).min() if len(spelled) == 2 else 0
        named = _LABEL_NAME.search(str(name)) and (spelled == {"1", "-1"} or "stable" in spelled)
        balanced = points and len(frame) >= 20 and rarer > 0.3 and spelled == {"0", "1"}
        if (named and rarer) or balanced or any(map(_NOT_A_LANDSLIDE.fullmatch, spelled)):
            return str(name)
    return None


def _spellings(column: Any) -> set[str]:
    """The values of a column that has only a few."""
    values = column.dropna().astype(str).unique()
    return {each.strip().lower().removesuffix(".0") for each in values if len(values) <= 12}


def _is_flag(spelled: set[str]) -> bool:
    return {FLAGS.get(each) for each in spelled} == {0, 1}


def _from_raster(source: Source, grid: Grid) -> Features:
    raster = open_flags(source)
    raster.require_overlap(grid)
    patches = trace_patches(raster.bands[0])
    if not len(patches):
        raise InputError(f"{source.name} has no cell of 1, so no landslide. Check its `nodata`.")
    placed = place_features(geopandas.GeoDataFrame(geometry=patches), source, raster.crs, grid.crs)
    return Features(placed.frame, (*raster.repairs, *placed.repairs))


def _from_features(source: Source, grid: Grid, label: str | None, date: str | None) -> Features:
    features = read_features(source, grid.crs, near=grid)
    if label is None and (likely := label_columns(features.frame)):
        raise InputError(
            f'{source.name} has a column "{likely[0]}" of 0 and 1. If 0 means no landslide, '
            f'add `label = "{likely[0]}"`. If every row is a landslide, add `label = ""`. '
            "If 1 means no landslide, add that and choose the rows with `where`."
        )
    if label is None and (doubt := _mixed_column(features.frame)):
        raise InputError(
            f'{source.name} has a column "{doubt}" that may tell landslides from stable ground. If '
            'it does, name it as `label`, or choose rows with `where`. If not, add `label = ""`.'
        )
    repairs = list(features.repairs)
    if label:
        flags = read_flags(features.column(label, source), source)
        if not (flags == 1).any():
            raise InputError(
                f'{source.name} has no row with 1 in "{label}". Choose another `label`.'
            )
        repairs += counted_repair(
            source, f'rows with 0 in "{label}" are not landslides', flags == 0
        )
        repairs += counted_repair(source, f'rows with no "{label}" skipped', np.isnan(flags))
        features = Features(features.frame[flags == 1])
    frame = features.frame[["geometry"]]
    if date:
        frame = frame.assign(date=read_dates(features.column(date, source), source))
        repairs += counted_repair(source, "landslides with no date", frame["date"].isna())
    shapes = frame.geometry.to_numpy().copy()
    outlines = (shapely.get_dimensions(shapes) == 1) & shapely.is_closed(shapes)
    outlines[outlines] = shapely.area(shapely.build_area(shapes[outlines])) > 0
    shapes[outlines] = shapely.build_area(shapes[outlines])
    repairs += counted_repair(source, "closed outlines taken as polygons", outlines)
    shapes, origins = _separate(shapes)
    if len(shapes) > len(frame):
        parted = int(np.count_nonzero(np.bincount(origins) > 1))
        what = f"further landslides from splitting {parted:,} multipart feature(s)"
        repairs.append(Repair(source.name, what, len(shapes) - len(frame)))
    return Features(frame.iloc[origins].set_geometry(shapes, crs=grid.crs), tuple(repairs))


def _separate(geometries: Array) -> tuple[Array, Array]:
    """Split features that gather several landslides. Gives each one's feature too."""
    parts, owners = shapely.get_parts(geometries, return_index=True)
    parts, within_parts = shapely.get_parts(parts, return_index=True)
    owners = owners[within_parts]
    counts = np.bincount(owners, ~shapely.is_empty(parts), len(geometries))
    extents = np.bincount(owners, shapely.get_dimensions(parts), len(geometries))
    gaps = np.where((counts > MOST_PARTS) | (extents == 0), 0, SAME_LANDSLIDE_WITHIN_M)
    several = (counts[owners] > 1) & ~shapely.is_empty(parts)
    shapes, firsts = join_touching(parts[several], gaps[owners[several]], owners[several])
    origins = np.concatenate([np.flatnonzero(counts <= 1), owners[several][firsts]])
    order = np.argsort(origins, kind="stable")
    return np.concatenate([geometries[counts <= 1], shapes])[order], origins[order]


def _repeats(frame: Any) -> Array:
    """Which rows repeat a geometry, to the centimetre. Of several dates, the earliest is kept."""
    shapes = shapely.transform(frame.geometry.to_numpy(), lambda points: np.round(points, 2) + 0.0)
    keys = shapely.to_wkb(shapely.normalize(shapes))
    order = (
        np.argsort(frame["date"].to_numpy(), kind="stable")
        if "date" in frame
        else np.arange(len(keys))
    )
    repeated = np.ones(len(keys), bool)
    repeated[list({keys[index]: index for index in order[::-1]}.values())] = False
    return repeated

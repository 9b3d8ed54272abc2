"""A table of coordinates as points."""

import contextlib
from typing import Any

import geopandas
import numpy as np
import shapely

from landslip.compiled import Array
from landslip.errors import InputError, Repair, within
from landslip.grid import Grid
from landslip.io import crs as crss
from landslip.io.attributes import read_numbers
from landslip.io.conditions import select_rows
from landslip.io.coordinates import find_axes, read_coordinates
from landslip.io.source import Source
from landslip.io.tables import read_table

# Gauges and regional inventories may lie this far from the area; a misread point lies much further.
_NEAR_M = 100_000
_FAR = 3
_METRES_PER_DEGREE = 111_000


def read_points(
    source: Source, crs: str | None, near: Grid | None
) -> tuple[Any, str | None, list[Repair]]:
    """The rows with their points, the CRS that they appear to be in, and the repairs."""
    table = read_as_typed(source)
    with within(f"{source.name}, assume_crs"):
        assumed = source.assume_crs and crss.parse_crs(source.assume_crs)
    in_degrees = not (assumed and assumed.is_projected)
    axes = find_axes(list(table.columns), source, degrees_first=in_degrees) or []
    typed = select_rows(_with_numbers(table, source), source)
    x, y = read_coordinates(table.loc[typed.index], axes, source)
    placed = np.isfinite(x + y) & ((x != 0) | (y != 0)) & (x != -9999)
    if not placed.any():
        meeting = f' that meet "{source.where}"' if source.where else ""
        raise InputError(f"{source.name} has no rows with coordinates{meeting}. Check the table.")
    repairs = [Repair(source.name, "rows with no coordinates skipped", int((~placed).sum()))]
    typed, x, y = typed[placed], x[placed], y[placed]
    own = source.assume_crs or (
        crss.LONGITUDE_LATITUDE if np.median(np.abs([x, y])) <= 360 else crs
    )
    if own:
        swapped = _swapped(source, x, y, crss.spell(own), near)
        x, y = np.where(swapped, y, x), np.where(swapped, x, y)
        repairs.append(Repair(source.name, "rows with x and y swapped back", int(swapped.sum())))
        _check_places(source, typed.index, x, y, crss.spell(own), near)
    repairs = [repair for repair in repairs if repair.count]
    if own and not source.assume_crs:
        repairs.append(Repair(source.name, f"CRS taken to be {crss.parse_crs(own).name}"))
    return geopandas.GeoDataFrame(typed, geometry=shapely.points(x, y)), own, repairs


def read_as_typed(source: Source) -> Any:
    """The rows under the header that names the coordinates, with no cell converted."""
    wanted = (
        f'the columns "{source.x}" and "{source.y}"'
        if source.x and source.y
        else "lon and lat, x and y, or easting and northing. Name its columns as `x` and `y`"
    )
    return read_table(source, lambda header: find_axes(header, source) is not None, wanted)


def _with_numbers(table: Any, source: Source) -> Any:
    """Columns that plainly hold numbers become numbers, and the rest stay as they are."""
    usual_mark = None if table.attrs["separator"] == ";" else "."
    typed = table.copy()
    for name in table.columns:
        with contextlib.suppress(InputError):
            typed[name] = read_numbers(table[name], source, usual_mark=usual_mark)
    return typed


def _remoteness(x: Array, y: Array, crs: str, area: Grid) -> Array:
    """How far points are from the area, as a multiple of `_NEAR_M`; 0 inside it."""
    west, south, east, north = crss.move_bounds(area.bounds, area.crs, crs)
    unit_m = crss.parse_crs(crs).axis_info[0].unit_conversion_factor
    if crss.parse_crs(crs).is_geographic:
        unit_m = _METRES_PER_DEGREE
        x = x - 360 * np.round((x - (west + east) / 2) / 360)
    gaps = np.max([west - x, x - east, south - y, y - north, np.zeros_like(x)], axis=0)
    return np.asarray(gaps * (unit_m / _NEAR_M))


def _swapped(source: Source, x: Array, y: Array, crs: str, area: Grid | None) -> Array:
    if area is None:
        return (np.abs(y) > 90) & (np.abs(x) <= 90) & crss.parse_crs(crs).is_geographic
    straight, turned = _remoteness(x, y, crs, area), _remoteness(y, x, crs, area)
    swapped = (straight > _FAR) & (turned <= 1)
    better = np.sum((turned == 0) & ~swapped) > np.sum((straight == 0) | swapped)
    if better and not (source.x and source.y):
        raise InputError(
            f"{source.name}: more points fall in the area if x and y change places. "
            "Name the column that runs east as `x`, and the one that runs north as `y`."
        )
    return swapped


def _check_places(
    source: Source, rows: Any, x: Array, y: Array, crs: str, area: Grid | None
) -> None:
    parsed = crss.parse_crs(crs)
    wild = (np.abs(x) > 360) | (np.abs(y) > 90) if parsed.is_geographic else np.hypot(x, y) > 1e8
    if wild.any():
        first = int(np.argmax(wild))
        raise InputError(
            f"{source.name}, row {rows[first]}: {x[first]:.10g}, {y[first]:.10g} is no place in "
            f"{parsed.name}. Correct the row, or give the table's CRS as `assume_crs`."
        )
    if area is None or source.assume_crs or parsed.is_geographic:
        return
    if np.median(_remoteness(x, y, crs, area)) > 1:
        raise InputError(
            f"{source.name} does not say what CRS it is in, and in that of the area, "
            f"{parsed.name}, points such as {x[0]:.10g}, {y[0]:.10g} lie far outside it. "
            'Give the CRS, such as `assume_crs = "EPSG:32648"`.'
        )

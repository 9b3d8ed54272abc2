"""Rasters of any format, CRS and cell size, read onto the study's grid."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from landslip.compiled import Floats
from landslip.errors import InputError, Repair
from landslip.grid import Grid
from landslip.io import crs as crss
from landslip.io.bands import Band, apply_affine
from landslip.io.categories import category_names
from landslip.io.files import expand
from landslip.io.headers import open_band
from landslip.io.inspection import FEW_VALUES, Inspection, inspect_band
from landslip.io.source import Source
from landslip.io.warp import Mosaic, Resampling


@dataclass(frozen=True)
class Raster:
    """One band, or the tiles of one. It holds no open file, so threads and processes may share it.

    `low`, `high`, `values`, `whole` and `repairs` read cells on first use; the rest need headers.
    """

    name: str
    mosaics: tuple[Mosaic, ...]

    @property
    def bands(self) -> list[Band]:
        return [band for mosaic in self.mosaics for band in mosaic.bands]

    @property
    def fingerprints(self) -> list[str]:
        return [band.fingerprint for band in self.bands]

    @property
    def crs(self) -> str:
        return self.mosaics[0].crs

    @property
    def bounds(self) -> crss.Bounds:
        """West, south, east and north, in the raster's CRS."""
        boxes = [crss.move_bounds(each.bounds, each.crs, self.crs) for each in self.mosaics]
        wests, souths, easts, norths = zip(*boxes, strict=True)
        return min(wests), min(souths), max(easts), max(norths)

    @property
    def cell_size_m(self) -> float:
        """The side of a square with the area of the middle cell on the ground."""
        mosaic = self.mosaics[0]
        row, column, height, width = mosaic.window
        columns, rows = np.array([0, 1, 1, 0]), np.array([0, 0, 1, 1])
        corners = apply_affine(
            mosaic.transform, columns + column + width // 2, rows + row + height // 2
        )
        angles = crss.transformer(self.crs, crss.LONGITUDE_LATITUDE).transform(*corners)
        return math.sqrt(abs(crss.EARTH.polygon_area_perimeter(*angles)[0]))

    @property
    def scale(self) -> float:
        """The file's own scale, which `read` has applied."""
        return self.bands[0].scale

    @property
    def offset(self) -> float:
        """The file's own offset, which `read` has applied."""
        return self.bands[0].offset

    @property
    def unit(self) -> str:
        return self.bands[0].unit

    @cached_property
    def names(self) -> dict[int, str]:
        """The names of codes, from an attribute table."""
        return category_names(self.bands[0])

    @property
    def repairs(self) -> tuple[Repair, ...]:
        pairs = zip(self.bands, self._inspections, strict=True)
        return tuple(repair for band, seen in pairs for repair in (*band.repairs, *seen.repairs))

    @property
    def low(self) -> float:
        return float(np.fmin.reduce([each.low for each in self._inspections]))

    @property
    def high(self) -> float:
        return float(np.fmax.reduce([each.high for each in self._inspections]))

    @property
    def values(self) -> list[float]:
        """The distinct values in a sample of the cells, up to about 1,000."""
        return sorted({value for each in self._inspections for value in each.values})

    @property
    def whole(self) -> bool:
        """Whether the values are whole numbers, even if they are stored as floats."""
        return all(each.whole for each in self._inspections)

    @property
    def may_be_classes(self) -> bool:
        """Whether it holds a few whole numbers, which may be codes or measurements."""
        return self.whole and len(self.values) <= FEW_VALUES

    @property
    def doubtful(self) -> list[float]:
        """Values that look like a filler for no data, but are not declared to be one."""
        found = {value for each in self._inspections for value in each.doubtful}
        return sorted(found - self.names.keys()) if found else []

    @property
    def _inspections(self) -> list[Inspection]:
        bands = self.bands
        return [inspect_band(band, len(bands)) for band in bands]

    def read(self, grid: Grid, resampling: Resampling = "continuous") -> Floats:
        """The raster on a grid, with NaN for no data. A cell's value never depends on the window.

        `"continuous"` is bilinear, `"surface"` cubic, `"categorical"` the nearest cell and
        `"circular"` the mean direction. Larger cells take the mean, or the commonest code.
        """
        values = self.mosaics[0].read(grid, resampling)
        for mosaic in self.mosaics[1:]:
            np.copyto(values, mosaic.read(grid, resampling), where=np.isnan(values))
        return values

    def require_overlap(self, grid: Grid) -> None:
        """Refuse a raster that lies elsewhere."""
        if not crss.overlaps(self.bounds, self.crs, grid):
            raise crss.elsewhere(self.name, self.bounds, self.crs, grid)

    def require_clear_nodata(self, *, meant: Collection[float] = ()) -> None:
        """Refuse a raster in which 0, 255 or -999 may stand for no data, unless that is `meant`."""
        for value in self.doubtful:
            if value not in meant:
                raise InputError(
                    f"{self.name} has cells of {value:g} that look like a filler for no data. If "
                    f'they are, write {{ path = "{self.name}", nodata = {value:g} }}. '
                    "If they are real values, write `nodata = nan` there."
                )


def open_headers(sources: Sequence[Source]) -> Raster:
    """Open one raster, or the tiles of one, without reading or judging any cells."""
    sources = [tile for source in sources for tile in expand(source)]
    mosaics: list[Mosaic] = []
    for band in map(open_band, sources):
        for index, mosaic in enumerate(mosaics):
            if joined := mosaic.joined(band):
                mosaics[index] = joined
                break
        else:
            mosaics.append(Mosaic((band,), (band.window,)))
    more = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
    return Raster(sources[0].name + more, tuple(mosaics))


def open_flags(source: Source) -> Raster:
    """Open a raster whose marked cells all hold one positive value, and the rest 0 or no data."""
    raster = open_headers([source])
    marks = [value for value in raster.values if value != 0]
    if len(marks) > 1 or any(value < 0 for value in marks):
        listed = ", ".join(f"{value:g}" for value in raster.values[:6])
        raise InputError(
            f"{source.name} should hold only 0 and 1, but holds {listed}"
            f"{', ...' if len(raster.values) > 6 else ''}. If one of these means no data, give it "
            "as `nodata`; otherwise reclassify the raster."
        )
    return raster

"""One band of one raster: what its header says, and its cells as they are stored."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from numpy.typing import NDArray
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from landslip.errors import InputError, Repair
from landslip.grid import Window
from landslip.io import files
from landslip.io.crs import Bounds
from landslip.io.source import Source

_STRIP_ROWS = 256
_HUGE = 1e30
_USUAL_NODATA = (-9999, -99999, -32768, -32767, -2147483648, -2147483647, 2147483647)
_NODATA_OF_TYPE = {"int8": -128, "int16": 32767, "uint16": 65535, "uint32": 4294967295}

# A raster without a position is refused in plainer words.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@dataclass(frozen=True)
class Band:
    """What the header says. `transform` takes a column and row to x and y."""

    source: Source
    fingerprint: str
    path: Path
    crs: str
    transform: Affine
    window: Window
    dtype: str
    nodata: tuple[float, ...]
    number: int = 1
    scale: float = 1.0
    offset: float = 0.0
    unit: str = ""
    masked: bool = False
    in_strips: bool = False
    repairs: tuple[Repair, ...] = ()
    array: NDArray[Any] | None = field(default=None, compare=False, repr=False)

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    @property
    def bounds(self) -> Bounds:
        return bounds_of(self.transform, self.window)

    def stored(self, window: Window) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """A window of the band as it is in the file, and which cells are declared to be empty."""
        if self.array is not None:
            values = self.array[window.slices(self.window)]
        elif self.in_strips and window.width < self.window.width:
            values = self._from_strips(window)
        else:
            values = _read(self, window)
        empty = np.isnan(values) if values.dtype.kind == "f" else np.zeros(values.shape, bool)
        for value in self.nodata:
            if values.dtype.kind != "f" or abs(value) <= float(np.finfo(values.dtype).max):
                empty |= values == value
        return values, empty

    def undeclared(self, values: NDArray[Any]) -> NDArray[np.bool_]:
        """Which cells hold a number that programs use for no data, and that no map means."""
        found = np.zeros(values.shape, bool)
        low, high = (float(f.reduce(values, axis=None)) for f in (np.fmin, np.fmax))
        if max(-low, high) >= _HUGE:
            found |= np.abs(values) >= _HUGE
        for value in (*_USUAL_NODATA, _NODATA_OF_TYPE.get(self.dtype, math.nan)):
            if low <= value <= high:
                found |= values == value
        return found

    def read(self, window: Window) -> NDArray[np.float32]:
        """A window of the band, scaled and offset, with NaN where there are no data."""
        values, empty = self.stored(window)
        empty |= self.undeclared(values)
        with np.errstate(over="ignore", invalid="ignore"):
            if (self.scale, self.offset) != (1, 0):
                values = values.astype(np.float64) * self.scale + self.offset
            result = values.astype(np.float32)
        result[empty] = np.nan
        return result

    def _from_strips(self, window: Window) -> NDArray[Any]:
        """A strip is decoded whole, so the tiles along it share that work."""
        first = window.row // _STRIP_ROWS * _STRIP_ROWS
        strips = [
            Window(row, 0, _STRIP_ROWS, self.window.width).clip(self.window)
            for row in range(first, window.row + window.height, _STRIP_ROWS)
        ]
        return np.concatenate([_read_strip(self, s)[window.clip(s).slices(s)] for s in strips])


def bounds_of(transform: Affine, window: Window) -> Bounds:
    """The box around a window of a raster."""
    columns = window.column + np.array([0, 0, window.width, window.width])
    rows = window.row + np.array([0, window.height, 0, window.height])
    x, y = apply_affine(transform, columns, rows)
    return float(x.min()), float(y.min()), float(x.max()), float(y.max())


def apply_affine(transform: Affine, x: Any, y: Any) -> tuple[Any, Any]:
    """An affine transform of points."""
    a, b, c, d, e, f = transform[:6]
    return a * x + b * y + c, d * x + e * y + f


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A raster file, open for reading only."""
    driver = files.RASTER_DRIVERS.get(path.suffix.lower())
    try:
        with rasterio.Env(), rasterio.open(files.gdal_name(path), driver=driver) as dataset:
            yield dataset
    except (RasterioError, CRSError, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read as a raster ({error.__cause__ or error}). "
            "It may be damaged or incomplete: copy or export it again."
        ) from error


def nodata_of(source: Source, declared: float | None) -> tuple[float, ...]:
    """The values that the file and the user say are no data."""
    return tuple(float(v) for v in (declared, source.nodata) if v is not None and not math.isnan(v))


def choose_band(source: Source, names: list[str]) -> int:
    """The number of the band to read, from 1."""
    if (source.band is None and len(names) > 1) or (source.band or 1) > len(names):
        listed = ", ".join(f"{n} {name}".strip() for n, name in enumerate(names[:30], 1))
        raise InputError(
            f"{source.name} has {len(names)} band(s): {listed}. "
            f'Choose one, as in {{ path = "{source.name}", band = 1 }}.'
        )
    return source.band or 1


def _read(band: Band, window: Window) -> NDArray[Any]:
    rows, columns = window.slices(band.window)
    part = ((rows.start, rows.stop), (columns.start, columns.stop))
    with opened(band.path) as dataset:
        values: NDArray[Any] = dataset.read(band.number, window=part)
        if band.masked:
            return np.where(dataset.read_masks(band.number, window=part), values, np.nan)
        return values


_read_strip = lru_cache(maxsize=16)(_read)

"""A look at a band's cells: their range, and signs of no data that nobody declared."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landslip.errors import Repair
from landslip.grid import Window
from landslip.io.bands import Band

FEW_VALUES = 32
"""A raster of whole numbers with no more values than this could well be a map of classes."""

_CELLS_AT_ONCE = 2**21
_MOST_READS = 16
_SAMPLE_CELLS = 2**18
_DOUBTFUL = (0, -1, 255)
_DOUBTFUL_AT_THE_ENDS = (-99, -999, -999.9, -999.99, -9998, 999, 9999, 99999)
# Real ground meets a true 0 gently; a filler meets it with a cliff this many usual steps high.
_CLIFF = 5


@dataclass(frozen=True)
class Inspection:
    """The range is exact up to 32 M cells, and taken from evenly spread rows beyond that."""

    low: float
    high: float
    values: tuple[float, ...]
    """The distinct values in a sample, up to 1,000 of them."""
    whole: bool
    """Whether every value in the sample is a whole number."""
    doubtful: tuple[float, ...]
    """Stored values that may be data, but look like a filler."""
    repairs: tuple[Repair, ...]


@lru_cache(maxsize=4096)
def inspect_band(band: Band, share: int = 1) -> Inspection:
    """Look once at a band, which is one of `share` tiles that divide the effort."""
    windows = list(_windows(band.window, max(_MOST_READS // share, 1)))
    seen = sum(window.cells for window in windows)
    rows, ends, undeclared, declared = [], [], 0, False
    for window in windows:
        values, empty = band.stored(window)
        found = band.undeclared(values) & ~empty
        undeclared += int(np.count_nonzero(found))
        empty |= found
        declared |= bool(empty.any())
        kept = values[~empty] if empty.any() else values
        ends += [float(kept.min()), float(kept.max())] if kept.size else []
        every = slice(None, None, max(seen // _SAMPLE_CELLS, 1))
        rows.append(np.where(empty[every], np.nan, values[every].astype(np.float64)))
    sample = np.concatenate(rows)
    stored = np.unique(np.concatenate([sample[np.isfinite(sample)], ends]))
    scaled = stored * band.scale + band.offset
    what = "cells with an undeclared no-data value left out"
    what += "" if seen == band.window.cells else ", counted in a sample"
    extremes = {*stored[:1].tolist(), *stored[-1:].tolist()}
    nines = [end for end in extremes if np.isclose(end, _DOUBTFUL_AT_THE_ENDS, rtol=1e-6).any()]
    doubts = [] if band.source.nodata is not None else [*_DOUBTFUL, *sorted(nines)]
    return Inspection(
        low=float(scaled.min()) if scaled.size else np.nan,
        high=float(scaled.max()) if scaled.size else np.nan,
        values=tuple(scaled[:1000].tolist()),
        whole=bool(np.allclose(scaled, np.round(scaled), rtol=0, atol=1e-4)),
        doubtful=tuple(v for v in doubts if _is_doubtful(v, sample, stored, declared)),
        repairs=(Repair(band.source.name, what, undeclared),) if undeclared else (),
    )


def _windows(whole: Window, most: int) -> Iterator[Window]:
    height = max(_CELLS_AT_ONCE // whole.width, 1)
    starts = np.arange(0, whole.height, height)
    chosen = np.linspace(0, len(starts) - 1, min(len(starts), most)).round().astype(int)
    for row in starts[chosen].tolist():
        yield Window(row, 0, height, whole.width).clip(whole)


def _is_doubtful(value: float, sample: NDArray[Any], stored: NDArray[Any], has_gaps: bool) -> bool:
    others = stored[stored != value]
    if len(others) == len(stored) or len(others) < 2:
        return False
    if len(others) <= FEW_VALUES:
        if value == 0:
            corners = sample[[0, 0, -1, -1], [0, -1, 0, -1]]
            return bool(not has_gaps and others.min() > 0 and (corners == 0).all())
        # The codes -1, 0 and 1 are a usual set, as are codes that run up towards 255.
        return bool(others.min() >= 0 and (others.max() > 1 if value < 0 else others.max() < 200))
    left, right = sample[:, :-1], sample[:, 1:]
    steps = np.abs(left - right)
    edges = steps[((left == value) != (right == value)) & np.isfinite(steps)]
    usual = steps[(left != value) & (right != value) & (steps > 0)]
    if not (edges.size and usual.size):
        return bool(not edges.size and np.abs(others - value).min() > np.ptp(others) / 4)
    return bool(np.median(edges) > _CLIFF * np.quantile(usual, 0.9))

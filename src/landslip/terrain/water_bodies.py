"""Which dead-flat stretches of a DEM are water, from the lowest and highest height in blocks."""

import numpy as np
from scipy import ndimage

from landslip.compiled import Array

LEVEL_M = 0.002
"""Heights this near are the same. Resampling leaves about this much noise on a lake."""
STEP_M = 1.5
"""Rounding to whole metres turns a plain into level treads, with less than this between them."""
MOST_LOWER_SHORE = 0.25
MOST_GENTLE_RIM = 0.4
MOST_TREADS = 0.005

_AROUND = np.ones((3, 3), bool)
_SHORE_BLOCKS = 4
_INLET_BLOCKS = 50


def water_levels(lows: Array, highs: Array, least_blocks: float) -> Array:
    """The level of the water in or beside each block, or NaN. Blocks with no data are NaN.

    A large level stretch is water if it lies at sea level, or if the land around it rises.
    """
    is_level = _level_blocks(lows, highs)
    stretches, _ = ndimage.label(is_level)
    sizes, boxes = np.bincount(stretches.ravel()), ndimage.find_objects(stretches)
    levels = np.full(lows.shape, np.nan, np.float32)
    for number in np.flatnonzero(sizes[1:] >= least_blocks) + 1:
        box = _grown(boxes[number - 1], _SHORE_BLOCKS)
        stretch = stretches[box] == number
        level = float(np.median(lows[box][stretch]))
        is_dead_flat = np.ptp(lows[box][stretch]) <= 5 * LEVEL_M
        if is_dead_flat and _has_shore(stretch, lows[box] - level, highs[box] - level, level):
            levels[box][stretch] = level
    if (np.abs(levels) <= LEVEL_M).any():
        levels[is_level & (np.abs(lows) <= LEVEL_M)] = 0
    return _with_inlets(levels, lows)


def _level_blocks(lows: Array, highs: Array) -> Array:
    """The blocks of one height. Of two such neighbours at different heights, one is left out."""
    is_level = highs - lows <= LEVEL_M
    heights = np.where(is_level, lows, np.nan)
    is_level[1:] &= ~(np.abs(np.diff(heights, axis=0)) > LEVEL_M)
    is_level[:, 1:] &= ~(np.abs(np.diff(heights, axis=1)) > LEVEL_M)
    return np.asarray(is_level)


def _has_shore(stretch: Array, lows: Array, highs: Array, level: float) -> bool:
    """Whether the land around is a shore, given its heights above the stretch."""
    away = ndimage.distance_transform_cdt(~stretch, "chessboard")
    away[np.isnan(lows)] = 0
    rim, shore = away == 1, (away > 1) & (away <= _SHORE_BLOCKS)
    if not shore.any() or np.mean((lows + highs)[shore] < -2 * LEVEL_M) > MOST_LOWER_SHORE:
        return False
    if abs(level) <= LEVEL_M:
        return True
    # The lowest tread of a plain has no lower shore. But the next tread lies beside it, or else
    # it is speckled with cells that were rounded the other way.
    is_gentle = np.maximum(highs, -lows) <= STEP_M
    is_tread = is_gentle & (highs - lows <= LEVEL_M) & (np.abs(lows) > LEVEL_M)
    is_rounded = abs(level - round(level)) <= LEVEL_M
    is_speckled = is_rounded and is_gentle[rim].sum() > MOST_GENTLE_RIM * rim.sum()
    return not is_speckled and bool(is_tread[shore].mean() <= MOST_TREADS)


def _with_inlets(levels: Array, lows: Array) -> Array:
    """Follow each level into the arms that are narrower than a block, and one block beyond."""
    spread, is_water = levels.copy(), ~np.isnan(levels)
    distinct, numbers = np.unique(levels[is_water], return_inverse=True)
    bodies = np.zeros(levels.shape, np.int32)
    bodies[is_water] = numbers + 1
    for level, around in zip(distinct, ndimage.find_objects(bodies), strict=True):
        box = _grown(around, _INLET_BLOCKS)
        at_level = np.abs(lows[box] - level) <= LEVEL_M
        reached = ndimage.binary_propagation(levels[box] == level, _AROUND, at_level)
        spread[box][ndimage.binary_dilation(reached, _AROUND) & np.isnan(spread[box])] = level
    return spread


def _grown(box: tuple[slice, ...], blocks: int) -> tuple[slice, ...]:
    return tuple(slice(max(side.start - blocks, 0), side.stop + blocks) for side in box)

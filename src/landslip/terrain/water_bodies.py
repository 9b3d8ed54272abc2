"""Which dead-flat stretches of a DEM are water, from the lowest and highest height in blocks."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from landslip.compiled import Array

LEVEL_M = 0.002
"""Heights this near are the same. Resampling leaves about this much noise on a lake."""
MOST_LOWER_SHORE = 0.25
MOST_ABOVE, MOST_BELOW = 0.06, 0.01
"""Rounding turns a plain into level treads. Water has next to no land one step above or below it:
at most these shares of its own size."""

_AROUND = np.ones((3, 3), bool)
_SHORE_BLOCKS = 4
_INLET_BLOCKS = 50


def water_levels(lows: Array, highs: Array, least_blocks: float) -> Array:
    """The level of the water in or beside each block, or NaN. Blocks with no data are NaN.

    A large level stretch is water if it lies at sea level, or if the land around it rises.
    """
    is_level, step = _level_blocks(lows, highs), _rounding_step(lows)
    stretches, _ = ndimage.label(is_level)
    sizes, boxes = np.bincount(stretches.ravel()), ndimage.find_objects(stretches)
    sizes[0] = 0
    levels = np.full(lows.shape, np.nan, np.float32)
    for number in np.flatnonzero(sizes >= least_blocks):
        box = _grown(boxes[number - 1], _SHORE_BLOCKS)
        stretch = stretches[box] == number
        level = float(np.median(lows[box][stretch]))
        around = _Surroundings.of(stretch, lows[box] - level, highs[box] - level)
        if around.is_hollow() and (
            abs(level) <= LEVEL_M or not around.is_plain(level, step, stretches[box], sizes)
        ):
            levels[box][stretch] = level
    if (np.abs(levels) <= LEVEL_M).any():
        levels[is_level & (np.abs(lows) <= LEVEL_M)] = 0
    return _with_inlets(levels, lows)


class _Surroundings(NamedTuple):
    """A level stretch, and each block's distance from it and range of heights above it."""

    stretch: Array
    away: Array
    lows: Array
    highs: Array

    @classmethod
    def of(cls, stretch: Array, lows: Array, highs: Array) -> "_Surroundings":
        away = ndimage.distance_transform_cdt(~stretch, "chessboard")
        away[np.isnan(lows) | (away > _SHORE_BLOCKS)] = 0
        return cls(stretch, away, lows, highs)

    def is_hollow(self) -> bool:
        """Whether it is dead flat, and the land around it rises."""
        is_lower = (self.lows + self.highs)[self.away > 1] < -2 * LEVEL_M
        is_flat = np.ptp(self.lows[self.stretch]) <= 5 * LEVEL_M
        return bool(is_flat and is_lower.size and is_lower.mean() <= MOST_LOWER_SHORE)

    def is_plain(self, level: float, step: float, stretches: Array, sizes: Array) -> bool:
        """Whether other treads lie beside it, or it is speckled with cells of the next height."""
        offsets = np.maximum(self.highs, -self.lows)
        is_next = (self.away > 0) & (offsets > LEVEL_M) & (offsets <= 1.5 * step)
        specks = np.zeros_like(is_next)
        if abs(level - round(level)) <= LEVEL_M:
            off_the_rim = (self.away > 1) | ndimage.binary_fill_holes(self.stretch)
            specks = is_next & off_the_rim & (stretches == 0)
        is_below = self.lows < -LEVEL_M
        above, below = (
            sizes[np.unique(stretches[is_next & side])].sum() + np.count_nonzero(specks & side)
            for side in (~is_below, is_below)
        )
        size = self.stretch.sum()
        return bool(above > MOST_ABOVE * size or below > MOST_BELOW * size)


def _level_blocks(lows: Array, highs: Array) -> Array:
    """The blocks of one height. Of two such neighbours at different heights, one is left out."""
    is_level = highs - lows <= LEVEL_M
    heights = np.where(is_level, lows, np.nan)
    is_level[1:] &= ~(np.abs(np.diff(heights, axis=0)) > LEVEL_M)
    is_level[:, 1:] &= ~(np.abs(np.diff(heights, axis=1)) > LEVEL_M)
    return np.asarray(is_level)


def _rounding_step(heights: Array) -> float:
    """The metres to which heights were rounded, and at least one."""
    known = heights[~np.isnan(heights)]
    if (known % 1).any():
        return 1.0
    return max(float(np.gcd.reduce(known.astype(np.int64))), 1.0)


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

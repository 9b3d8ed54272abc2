"""What straight lines across a map meet, which tells contours from other lines.

Along a transect, the height of each contour is that of the last or one interval from it, and it
rises or falls for several contours on end. No other attribute of lines behaves so.
"""

from dataclasses import dataclass

import numpy as np

from landslip.compiled import Array

_MOST_TRANSECTS = 1000
_MOST_CROSSINGS = 1_000_000
# Lines of random classes turn back at two crossings in three or more, and skip classes freely.
_LEAST_STEADY_SHARE = 0.35
_LEAST_REGULAR_SHARE = 0.6
_LEAST_KEPT_SHARE = 0.4
_SPIKE_IN_STEPS = 2.5


@dataclass(frozen=True)
class Crossings:
    """The places where transects cross lines, in order along one transect after another."""

    transect: Array
    line: Array
    places: Array
    """The x and y of each."""

    def __getitem__(self, which: Array) -> "Crossings":
        return Crossings(self.transect[which], self.line[which], self.places[which])

    def steps(self, heights: Array) -> Array:
        """The rise from each crossing to the next, or NaN at the end of a transect."""
        return np.where(np.diff(self.transect) == 0, np.diff(heights[self.line]), np.nan)


def cross(segments: Array, lines: Array) -> Crossings:
    """Lay transects both ways across segments, which are rows of x0, y0, x1, y1 of `lines`."""
    found = []
    for axis in (0, 1):
        start, end = segments[:, axis], segments[:, axis + 2]
        least = min(start.min(), end.min())
        span, travel = max(start.max(), end.max()) - least, np.abs(end - start).sum()
        apart = max(span / _MOST_TRANSECTS, travel / _MOST_CROSSINGS) or 1.0
        first = np.ceil((np.minimum(start, end) - least) / apart - 0.5).astype(np.int32)
        counts = np.ceil((np.maximum(start, end) - least) / apart - 0.5).astype(np.int32) - first
        which = np.repeat(np.arange(len(segments)), counts)
        transect = first[which] + np.arange(len(which)) - np.searchsorted(which, which)
        along = (least + (transect + 0.5) * apart - start[which]) / (end[which] - start[which])
        places = segments[which, :2] + along[:, None] * (segments[which, 2:] - segments[which, :2])
        order = np.lexsort((places[:, 1 - axis], transect))
        found.append((2 * transect[order] + axis, lines[which[order]], places[order]))
    return Crossings(*(np.concatenate(each) for each in zip(*found, strict=True)))


def are_heights(crossings: Crossings, heights: Array) -> bool:
    """Whether a number for each line, or NaN, behaves as the heights of contours do."""
    sound = np.where(find_strays(crossings, heights), np.nan, heights)
    known = np.isfinite(heights[crossings.line])
    if not known.any() or np.isfinite(sound[crossings.line[known]]).mean() < _LEAST_KEPT_SHARE:
        return False
    steps = _changes(crossings, sound).steps(sound)
    turns = steps[:-1] * steps[1:]
    if not (turns > 0).any():
        return False
    sizes = np.abs(steps[np.isfinite(steps)]) / interval_of(crossings, sound)
    # Maps halve the interval on plains, and sheets side by side may differ in it.
    regular = np.isclose(sizes[:, None], [0.5, 1], rtol=0.1).any(axis=1)
    steady = turns[np.isfinite(turns)] > 0
    return bool(steady.mean() > _LEAST_STEADY_SHARE and regular.mean() > _LEAST_REGULAR_SHARE)


def interval_of(crossings: Crossings, heights: Array) -> float:
    """The usual step from one contour to the next, or NaN if there is none."""
    steps = _changes(crossings, heights).steps(heights)
    sizes = np.abs(steps[np.isfinite(steps)])
    return float(np.quantile(sizes, 0.5, method="lower")) if len(sizes) else np.nan


def neighbours(crossings: Crossings, heights: Array) -> tuple[Array, Array]:
    """The places of crossings, and of the next ones, where those are of another height."""
    known = crossings[np.isfinite(heights[crossings.line])]
    first = np.flatnonzero(np.abs(known.steps(heights)) > 0)
    return known.places[first], known.places[first + 1]


def find_strays(crossings: Crossings, heights: Array) -> Array:
    """Which lines lie far above, or far below, those on both their sides.

    They are mistyped contours, or roads and frames that a drawing holds at a height of 0.
    """
    changes = _changes(crossings, heights)
    steps = changes.steps(heights)
    turns, lesser = steps[:-1] * steps[1:], np.minimum(np.abs(steps[:-1]), np.abs(steps[1:]))
    if not (turns > 0).any():
        return np.zeros(len(heights), bool)
    limit = _SPIKE_IN_STEPS * np.quantile(lesser[turns > 0], 0.95)
    # A line at the end of a transect, as a frame is, has one side only.
    before, after = np.append(np.nan, steps), np.append(steps, np.nan)
    spikes = (np.fmin(np.abs(before), np.abs(after)) > limit) & ~(before * after > 0)
    levels = np.unique(heights, return_inverse=True)[1]
    strays = np.zeros(len(heights), bool)
    # Small lines slip between the transects, and are judged with the others of their height.
    for groups in (np.arange(len(heights)), levels):
        votes = np.bincount(groups[changes.line], 2 * spikes - 1, len(heights))
        strays |= votes[groups] > 0
    return strays


def _changes(crossings: Crossings, heights: Array) -> Crossings:
    """The crossings of lines with a height, and of several in a row at one height, the first."""
    known = crossings[np.isfinite(heights[crossings.line])]
    return known[np.append(True, known.steps(heights) != 0)] if len(known.line) else known

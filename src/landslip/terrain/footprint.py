"""The land that contour lines describe, as against the blank paper around and among them."""

import numpy as np
from scipy import ndimage

from landslip.compiled import Array, kernel

# In usual distances between contours, the radii of empty circles that make a gap and an inlet.
_GAP, _INLET = 15, 3
# A lake or a plain is ringed by one contour or lies between two. Many end at the edge of a map.
_MOST_INTERVALS_AROUND = 1.5
_SQUARE = np.ones((3, 3))


def footprint(
    segments: Array, shape: tuple[int, int], scale: int, *, spacing: float, interval: float
) -> Array:
    """Which cells, each `scale` of the segments' cells wide, lie among the lines.

    Left out are the wide gaps, except for level land that is enclosed, and the narrow inlets from
    outside at which contours end. A segment is a row of x0, y0, x1, y1 and height, and `spacing`
    is the usual distance between contours, both in the segments' cells.
    """
    gap, inlet = (max(each * spacing / scale, 3) for each in (_GAP, _INLET))
    margin, level = int(gap) + 2, _MOST_INTERVALS_AROUND * interval
    heights = np.full(shape, np.nan, np.float32)
    _draw(segments, scale, heights)
    heights = np.pad(heights, margin, constant_values=np.nan)
    clearance, nearest = ndimage.distance_transform_edt(np.isnan(heights), return_indices=True)
    around = heights[tuple(nearest)]

    gaps, count = ndimage.label(clearance > gap, _SQUARE)
    numbers = np.arange(1, count + 1)
    spans = ndimage.maximum(around, gaps, numbers) - ndimage.minimum(around, gaps, numbers)
    is_blank = np.append(False, spans > level)
    is_blank[gaps[0, 0]] = True

    uneven = ndimage.morphological_gradient(around, size=int(inlet) // 2 * 2 + 1) > level
    inlets, _ = ndimage.label(is_blank[gaps] | (uneven & (clearance > inlet)), _SQUARE)
    blank = _near(is_blank[gaps], gap) | _near(inlets == inlets[0, 0], inlet)
    # A lone line across blank paper describes no slope.
    land = ndimage.binary_opening(~blank, _SQUARE)
    return np.asarray(land[margin:-margin, margin:-margin])


def _near(cells: Array, radius: float) -> Array:
    return np.asarray(ndimage.distance_transform_edt(~cells) <= radius)


@kernel
def _draw(segments: Array, scale: int, heights: Array) -> None:
    for i in range(len(segments)):
        x, y = segments[i, 0] / scale, segments[i, 1] / scale
        dx, dy = segments[i, 2] / scale - x, segments[i, 3] / scale - y
        count = int(2 * max(abs(dx), abs(dy))) + 1
        for point in range(count + 1):
            row = min(max(int(y + dy * point / count), 0), heights.shape[0] - 1)
            column = min(max(int(x + dx * point / count), 0), heights.shape[1] - 1)
            heights[row, column] = segments[i, 4]

"""The patches of marked cells in a raster, as polygons."""

import numpy as np
import rasterio.features
import shapely
from affine import Affine
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from landslip.compiled import Array
from landslip.grid import Window
from landslip.io.bands import Band, apply_affine

_CELLS_AT_ONCE = 2**22


def trace_patches(band: Band) -> Array:
    """One geometry in the raster's CRS for each 8-connected patch of positive cells.

    The raster is read a few rows at a time, so memory follows the patches and not the area.
    """
    height = max(_CELLS_AT_ONCE // band.window.width, 1)
    pieces = []
    for row in range(0, band.window.height, height):
        marked = band.read(Window(row, 0, height, band.window.width).clip(band.window)) > 0
        if marked.any():
            corner = Affine(1, 0, 0, 0, -1, -row)
            found = rasterio.features.shapes(marked.view(np.uint8), marked, transform=corner)
            pieces += [shapely.geometry.shape(outline) for outline, _ in found]
    # Corners are whole numbers so far, so pieces that meet at one are found exactly.
    patches, _ = join_touching(np.array(pieces), 0, np.zeros(len(pieces)))
    return np.asarray(
        shapely.transform(
            patches, lambda x, y: apply_affine(band.transform, x, -y), interleaved=False
        )
    )


def join_touching(geometries: Array, gaps: Array | float, owners: Array) -> tuple[Array, Array]:
    """Join the geometries of each owner across gaps up to these widths. Gives each first part."""
    if not len(geometries):
        return np.empty(0, object), np.empty(0, int)
    pairs = shapely.STRtree(geometries).query(geometries, "dwithin", gaps)
    pairs = pairs[:, owners[pairs[0]] == owners[pairs[1]]]
    links = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(geometries),) * 2)
    groups = connected_components(links, directed=False)[1]
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    firsts = np.array([each[0] for each in members])
    joined = geometries[firsts]
    for number, each in enumerate(members):
        if len(each) > 1:
            joined[number] = shapely.union_all(geometries[each])
    return joined, firsts

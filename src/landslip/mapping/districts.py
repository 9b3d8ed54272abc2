"""Land and landslides in each zone of each township, or of any other polygons."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import shapely

from landslip.compiled import Array
from landslip.errors import InputError, Repair
from landslip.factors.ground import Ground
from landslip.factors.polygons import burn_layer
from landslip.grid import Grid, Window
from landslip.io.files import fingerprint
from landslip.io.layer import Layer
from landslip.io.source import Source
from landslip.io.vectors import read_polygons
from landslip.mapping.maps import ZoneMap
from landslip.weights.table import label_of

MAX_DISTRICTS = 50_000


@dataclass(frozen=True, eq=False)
class Named:
    """Polygons, each with the position of its name."""

    polygons: Array
    numbers: Array
    names: list[str]
    repairs: tuple[Repair, ...]


class Districts(Source):
    """Polygons to sum the zones by. Those of one name count as one."""

    column: str | None = None
    """The attribute that names them. It may be left out if there is only one of text."""

    def read(self, grid: Grid) -> Named:
        features = read_polygons(self, grid)
        features.require_overlap(self, grid)
        frame = features.frame
        texts = [name for name in frame if pd.api.types.infer_dtype(frame[name]) == "string"]
        if self.column is None and len(texts) != 1:
            raise InputError(
                f'say which attribute of {self.name} holds the names: {{ path = "{self.name}", '
                f'column = "..." }}. It has {", ".join(frame.columns.drop("geometry")) or "none"}.'
            )
        given = features.column(self.column or texts[0], self)
        numbers, names = pd.factorize(
            given.map(label_of).mask(given.isna(), "(no name)"), sort=True
        )
        if len(names) > MAX_DISTRICTS:
            raise InputError(f"{self.name} has over {MAX_DISTRICTS:,} names. Use larger districts.")
        # The smallest polygon is drawn last, so that an enclave is not lost under its neighbour.
        polygons = frame.geometry.to_numpy()
        order = np.argsort(-shapely.area(polygons), kind="stable")
        return Named(polygons[order], numbers[order], list(names), features.repairs)


def district_table(
    districts: Districts, zoned: ZoneMap, ground: Ground, events: pd.DataFrame | None
) -> tuple[pd.DataFrame, tuple[Repair, ...]]:
    """A row for each zone of each district with mapped land. `area_share` is of that land."""
    named, runner, zones = districts.read(ground.grid), ground.cache.runner, len(zoned.cells)
    layer = ground.cache.layer(
        "districts", fingerprint(districts), districts.column, dtype="int32", fill=0
    )
    label = f"Reading {districts.name}"
    burn_layer(label, layer, named.polygons, named.numbers + 1, ground.tiles, runner, outside=0)
    shape = (len(named.names) + 1, zones + 1)
    cells = np.zeros(shape[0] * shape[1], np.int64)
    task = partial(_count_pairs, layer, zoned.layer, shape[1])
    for pairs, counts in runner.map("Summing by district", task, ground.tiles):
        cells[pairs] += counts
    names = [np.repeat(named.names, zones), np.tile(np.arange(zones) + 1, len(named.names))]
    table = pd.DataFrame(dict(zip(("district", "zone"), names, strict=True)))
    table["name"] = np.tile(zoned.zones.names, len(named.names))
    table["cells"] = cells.reshape(shape)[1:, 1:].ravel()
    table["area_km2"] = table["cells"] * ground.grid.cell_area_km2
    table["area_share"] = table["cells"] / table.groupby("district")["cells"].transform("sum")
    if events is not None:
        places = events["row"].to_numpy(), events["column"].to_numpy()
        pairs = layer.at(*places) * shape[1] + zoned.layer.at(*places)
        found = np.bincount(pairs, events["score_landslides"], cells.size)
        table["landslides"] = found.reshape(shape)[1:, 1:].ravel()
    return table.dropna(subset="area_share").reset_index(drop=True), named.repairs


def _count_pairs(districts: Layer, zones: Layer, width: int, tile: Window) -> tuple[Array, Array]:
    counts = np.bincount((districts.read(tile) * width + zones.read(tile)).ravel())
    return np.flatnonzero(counts), counts[counts > 0]

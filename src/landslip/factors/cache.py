"""Layers kept between runs, under a hash of their inputs, recipe and grid."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from landslip.compiled import Array
from landslip.errors import Repair
from landslip.execution import Runner
from landslip.grid import Grid, Window
from landslip.io.drafts import drafting
from landslip.io.layer import Layer

_VERSION = version("landslip")


@dataclass(frozen=True)
class Cache:
    """Makes layers tile by tile, and never makes a tile twice.

    A key is a name, then everything that the contents depend on, as plain JSON values: settings,
    the fingerprints of files and the keys of other layers.
    """

    folder: Path
    grid: Grid
    runner: Runner

    def path(self, name: str, *inputs: Any) -> Path:
        """Where the entry with this key belongs."""
        text = json.dumps([_VERSION, astuple(self.grid), self.runner.tile_size, inputs])
        return self.folder / f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:24]}"

    def layer(
        self, name: str, *inputs: Any, dtype: str = "float32", fill: float = math.nan
    ) -> Layer:
        """The layer with this key, whether or not any of its tiles have been made."""
        return Layer(self.path(name, *inputs), self.grid, self.runner.tile_size, dtype, fill)

    def make(
        self, label: str, layer: Layer, compute: Callable[[Window], Array], tiles: Sequence[Window]
    ) -> Layer:
        """Store `compute(tile)` for each of `tiles` that the layer lacks. It must pickle."""
        lacking = [tile for tile in tiles if not layer.has(tile)]
        self.runner.run(label, partial(_make_tile, layer, compute), lacking)
        return layer

    def remember(self, compute: Callable[[], Any], name: str, *inputs: Any) -> Any:
        """The small value with this key, computed if it is not yet stored.

        It is made of what JSON holds, and of repairs. Tuples come back as lists.
        """
        path = self.path(name, *inputs).with_suffix(".json")
        if not path.exists():
            text = json.dumps(compute(), default=lambda repair: {"repair": astuple(repair)})
            with drafting(path) as draft:
                draft.write_text(text, encoding="utf-8")
        return json.loads(path.read_text(encoding="utf-8"), object_hook=_as_repair)


def _as_repair(stored: dict[str, Any]) -> Any:
    return Repair(*stored["repair"]) if "repair" in stored else stored


def _make_tile(layer: Layer, compute: Callable[[Window], Array], tile: Window) -> None:
    layer.write(tile, compute(tile))

"""How much land and how many landslides each class of a factor holds."""

from dataclasses import dataclass

import numpy as np

from landslip.compiled import Array, kernel


@dataclass(frozen=True)
class Counts:
    """One number per class in each field."""

    cells: Array
    landslide_cells: Array
    events: Array
    """Landslides by their weight: each counts once, spread over its cells, or each cell does."""

    @classmethod
    def of(cls, classes: Array, size: int, area: Array, events: Array) -> "Counts":
        """Count rows, given each one's class, the cells it stands for and its weight as an event.

        Rows whose class is `size` have none, and count in no total.
        """
        sums = np.zeros((3, 256))
        _count(np.array(classes, np.uint8), np.array(area, float), np.array(events, float), sums)
        return cls(*sums[:, :size].copy())

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.cells + other.cells,
            self.landslide_cells + other.landslide_cells,
            self.events + other.events,
        )

    def __getitem__(self, chosen: Array) -> "Counts":
        return Counts(self.cells[chosen], self.landslide_cells[chosen], self.events[chosen])

    @property
    def stable_cells(self) -> Array:
        return np.asarray(np.maximum(self.cells - self.landslide_cells, 0))


@kernel
def _count(classes: Array, area: Array, events: Array, sums: Array) -> None:
    for row in range(len(classes)):
        sums[0, classes[row]] += area[row]
        if events[row] > 0:
            sums[1, classes[row]] += area[row]
            sums[2, classes[row]] += events[row]

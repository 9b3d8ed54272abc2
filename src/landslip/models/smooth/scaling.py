"""Bringing columns in any unit to one scale."""

from dataclasses import dataclass

import numpy as np

from landslip.compiled import Array


@dataclass(frozen=True, eq=False)
class Scaling:
    """(value - centre) * gain. The gain of a constant column is 0, so that it has no effect."""

    centre: Array
    gain: Array

    def __call__(self, values: Array) -> Array:
        return np.asarray((values - self.centre) * self.gain)

    @classmethod
    def standard(cls, values: Array, weights: Array) -> "Scaling":
        """To a weighted mean of 0 and variance of 1."""
        shares = weights / weights.sum()
        centre = shares @ values
        spread = np.sqrt(shares @ (values - centre) ** 2)
        return cls(centre, _gain(np.where(np.ptp(values[weights > 0], axis=0) > 0, spread, 0)))

    @classmethod
    def sparing_indicators(cls, values: Array, weights: Array) -> "Scaling":
        """As `standard`, but 0/1 columns are only centred, or a rare category would dominate."""
        scaling = cls.standard(values, weights)
        indicator = indicators(values[weights > 0])
        return cls(scaling.centre, np.where(indicator, scaling.gain > 0, scaling.gain))


def indicators(values: Array) -> Array:
    """Which columns hold only 0 and 1."""
    return np.asarray(((values == 0) | (values == 1)).all(axis=0))


def _gain(spread: Array) -> Array:
    # The gain of a narrower column would overflow float32.
    return np.asarray(np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-30))

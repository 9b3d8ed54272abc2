"""The six weights of a class.

With b events in a class of s cells, and B and S their totals over the factor's classes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import xlogy

from landslip.compiled import Array
from landslip.weights.counts import Counts

Empty = Literal["half_count", "zero"]


def share_of_events(counts: Counts, empty: Empty = "half_count") -> Array:
    """b / B, which the papers call probability statistics."""
    return np.asarray(counts.events / counts.events.sum())


def frequency_ratio(counts: Counts, empty: Empty = "half_count") -> Array:
    """(b / B) / (s / S)."""
    return np.asarray(share_of_events(counts) * counts.cells.sum() / counts.cells)


def information_value(counts: Counts, empty: Empty = "half_count") -> Array:
    """The natural logarithm of the frequency ratio."""
    shares = _half_for_zero(counts.events) / counts.events.sum()
    return _settle_empty(np.log(shares * counts.cells.sum() / counts.cells), counts, empty)


def entropy_weight(counts: Counts) -> float:
    """A factor's weight W = (1 - H / log k) mean(FR), where H is the entropy of FR / sum(FR)."""
    ratios = frequency_ratio(counts)
    if len(ratios) < 2:
        return 0.0
    shares = ratios / ratios.sum()
    return float((1 + xlogy(shares, shares).sum() / np.log(len(ratios))) * ratios.mean())


def index_of_entropy(counts: Counts, empty: Empty = "half_count") -> Array:
    """W times the frequency ratio."""
    return entropy_weight(counts) * frequency_ratio(counts)


def evidence(counts: Counts, empty: Empty = "half_count") -> tuple[Array, Array]:
    """W+ and W-: the log of the share of events over that of stable cells, inside and outside."""
    events, stable = counts.events, counts.stable_cells
    if len(events) < 2 or not stable.any():
        return np.zeros(len(events)), np.zeros(len(events))

    def weight(events_there: Array, stable_there: Array) -> Array:
        odds = _half_for_zero(events_there) / _half_for_zero(stable_there)
        return np.asarray(np.log(odds * stable.sum() / events.sum()))

    present = _settle_empty(weight(events, stable), counts, empty)
    absent = weight(events.sum() - events, stable.sum() - stable)
    # Where a class holds every event, half a count must not make the land outside look prone.
    return present, np.where(_is_zero(events.sum() - events), np.minimum(absent, 0), absent)


def contrast(counts: Counts, empty: Empty = "half_count") -> Array:
    """W+ - W-. Summed over factors, it is the posterior log-odds less a constant."""
    present, absent = evidence(counts, empty)
    return present - absent if empty == "zero" else _settle_empty(present - absent, counts, empty)


def no_evidence(counts: Counts, contrasts: Array, empty: Empty) -> float:
    """The contrast that stands for no evidence. A cell's evidence is its contrast plus every W-."""
    floor = contrasts[_is_zero(counts.events)].max(initial=contrasts.min())
    return float(np.clip(-evidence(counts, empty)[1].sum(), floor, contrasts.max()))


def zero(counts: Counts, weights: Array, empty: Empty) -> float:
    return 0.0


def mean_over_land(counts: Counts, weights: Array, empty: Empty) -> float:
    return float(np.average(weights, weights=counts.cells))


def certainty_factor(counts: Counts, empty: Empty = "half_count") -> Array:
    """With a = b / s and p = B / S: (a - p) / (a (1 - p)) if a >= p, else (a - p) / (p (1 - a))."""
    rate = np.minimum(counts.events / counts.cells, 1)
    prior = min(counts.events.sum() / counts.cells.sum(), 1 - 1e-12)
    return np.asarray((rate - prior) / (np.maximum(rate, prior) * (1 - np.minimum(rate, prior))))


def is_corrected(counts: Counts) -> Array:
    """Which classes need half a count in place of a zero for their logarithms."""
    events, stable = counts.events, counts.stable_cells
    table = np.array([events, stable, events.sum() - events, stable.sum() - stable])
    return np.asarray(_is_zero(table).any(axis=0) & (counts.cells > 0))


def _is_zero(counts: Array) -> Array:
    return counts < 1e-9


def _half_for_zero(counts: Array) -> Array:
    return np.where(_is_zero(counts), 0.5, counts)


def _settle_empty(values: Array, counts: Counts, empty: Empty) -> Array:
    """Half a count would favour a small empty class, so it may outrank no class with events."""
    is_empty = _is_zero(counts.events)
    ceiling = values[~is_empty].min(initial=0)
    return np.where(is_empty, 0 if empty == "zero" else np.minimum(values, ceiling), values)


@dataclass(frozen=True)
class Weight:
    """A way to weigh classes."""

    title: str
    formula: Callable[[Counts, Empty], Array]
    logarithmic: bool = False
    neutral: Callable[[Counts, Array, Empty], float] = mean_over_land
    """The weight of a cell that has no class."""
    even: float | None = None
    """The value that favours neither side, where all factors share one."""

    def of(self, counts: Counts, *, empty: Empty = "half_count", base: float = np.e) -> Array:
        """The weight of each class, then the neutral one, which classes with no land get too."""
        values = np.zeros(len(counts.cells) + 1)
        seen = np.flatnonzero(counts.cells > 0)
        if counts.events.any():
            found = self.formula(counts[seen], empty)
            values[:] = self.neutral(counts[seen], found, empty)
            values[seen] = found
        return values / (np.log(base) if self.logarithmic else 1)


WEIGHTS = {
    "ps": Weight("share of landslides", share_of_events),
    "fr": Weight("frequency ratio", frequency_ratio, even=1),
    "iv": Weight("information value", information_value, logarithmic=True, neutral=zero, even=0),
    "ioe": Weight("index of entropy", index_of_entropy),
    "woe": Weight("weights of evidence", contrast, logarithmic=True, neutral=no_evidence, even=0),
    "cf": Weight("certainty factor", certainty_factor, neutral=zero, even=0),
}

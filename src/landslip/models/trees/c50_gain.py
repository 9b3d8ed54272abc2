"""Each column's best test at one node, by its information gain less the cost of describing it."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from landslip.compiled import Array, Floats, kernel

_ROUNDING = 1e-9
GAIN, ENTROPY, MIDDLE = range(3)


class Table(NamedTuple):
    columns: Floats
    categories: Array
    """Each column's number of categories, coded from 0, or 0 if it is numeric."""
    labels: Array
    weights: Array


@cache
def grouping_bits(most: int) -> Array:
    """log2 of the ways to put n categories in k groups: Stirling's numbers of the second kind."""
    bits = np.full((most + 1, most + 1), -np.inf)
    bits[0, 0] = 0
    for count in range(1, most + 1):
        joined = bits[count - 1, 1:] + np.log2(np.arange(1, most + 1))
        bits[count, 1:] = np.logaddexp2(joined, bits[count - 1, :-1])
    return bits


@kernel
def rate_columns(
    table: Table,
    ranked: Array,
    start: int,
    end: int,
    cases: Array,
    min_cases: int,
    subset: bool,
    grouping_bits: Array,
    groups: Array,
) -> Array:
    """Each column's GAIN and ENTROPY in bits per case, and the MIDDLE of its cut.

    From `start` to `end`, `ranked` holds the node's rows in the order of each column. In `groups`,
    the categories that are to share a branch get one number.
    """
    ratings = np.zeros((len(ranked), 3))
    for column in range(len(ranked)):
        values, rows, rating = table.columns[column], ranked[column, start:end], ratings[column]
        if not table.categories[column]:
            _rate_cuts(table, values, rows, cases, min_cases, rating)
            continue
        counts = np.zeros((table.categories[column], 2))
        for row in rows:
            counts[int(values[row]), table.labels[row]] += table.weights[row]
        _rate_groups(counts, cases, min_cases, subset, grouping_bits, rating, groups[column])
    return ratings


@kernel
def _bits(first: float, second: float) -> float:
    """Cases times entropy, for two weights."""
    if first <= 0 or second <= 0:
        return 0.0
    total = first + second
    return -first * math.log2(first / total) - second * math.log2(second / total)


@kernel
def _rate_cuts(
    table: Table, values: Floats, rows: Array, cases: Array, min_cases: int, rating: Array
) -> None:
    """A cut costs log2 of the number of candidates, or of the span over its gap if that is less."""
    total, before = cases[0] + cases[1], _bits(cases[0], cases[1])
    least = max(min(0.05 * total, 25), min_cases) - _ROUNDING
    stable, slides, best, candidates, gap = 0.0, 0.0, before, 0, 0.0
    for at in range(len(rows) - 1):
        row = rows[at]
        value, following = np.float64(values[row]), np.float64(values[rows[at + 1]])
        slides += table.weights[row] * (table.labels[row] == 1)
        stable += table.weights[row] * (table.labels[row] == 0)
        left = stable + slides
        if value < following and min(left, total - left) >= least:
            candidates += 1
            after = _bits(stable, slides) + _bits(cases[0] - stable, cases[1] - slides)
            if after < best - _ROUNDING:
                best, gap = after, float(following - value)
                rating[ENTROPY], rating[MIDDLE] = _bits(left, total - left) / total, value + gap / 2
    if gap > 0:
        span = np.float64(values[rows[-1]]) - values[rows[0]]
        rating[GAIN] = (before - best - math.log2(min(candidates, span / gap))) / total


@kernel
def _rate_groups(
    counts: Array,
    cases: Array,
    min_cases: int,
    subset: bool,
    grouping_bits: Array,
    rating: Array,
    best_groups: Array,
) -> None:
    """Start from a branch per category, and keep joining the two whose union loses least gain."""
    total, before = cases[0] + cases[1], _bits(cases[0], cases[1])
    groups, live = np.zeros(len(counts), np.int64), np.zeros(len(counts), np.int64)
    present, best_ratio = 0, 0.0
    for category in range(len(counts)):
        groups[category] = live[present] = category
        present += counts[category, 0] + counts[category, 1] > 0
    for size in range(present, 1, -1):
        gain, entropy, large = before - grouping_bits[present, size], 0.0, 0
        for group in live[:size]:
            weight = counts[group, 0] + counts[group, 1]
            gain -= _bits(counts[group, 0], counts[group, 1])
            entropy -= weight * math.log2(weight / total)
            large += weight >= min_cases - _ROUNDING
        if large >= 2 and gain / entropy > best_ratio + _ROUNDING:
            best_ratio, rating[GAIN], rating[ENTROPY] = (
                gain / entropy,
                gain / total,
                entropy / total,
            )
            for category in range(len(counts)):
                best_groups[category] = groups[category]
        if not subset:
            return
        first, second = _most_alike(counts, live[:size])
        kept, joined = live[first], live[second]
        counts[kept, 0] += counts[joined, 0]
        counts[kept, 1] += counts[joined, 1]
        live[second] = live[size - 1]
        for category in range(len(counts)):
            if groups[category] == joined:
                groups[category] = kept


@kernel
def _most_alike(counts: Array, live: Array) -> tuple[int, int]:
    """Sorts the groups by their share of landslides, and gives the places of the best pair."""
    for end in range(1, len(live)):
        for at in range(end, 0, -1):
            lower, upper = counts[live[at - 1]], counts[live[at]]
            if lower[1] * upper[0] <= upper[1] * lower[0]:
                break
            live[at - 1], live[at] = live[at], live[at - 1]
    least, best = math.inf, 1
    for at in range(1, len(live)):
        lower, upper = counts[live[at - 1]], counts[live[at]]
        loss = _bits(lower[0] + upper[0], lower[1] + upper[1])
        loss -= _bits(lower[0], lower[1]) + _bits(upper[0], upper[1])
        if loss < least - _ROUNDING:
            least, best = loss, at
    return best - 1, best

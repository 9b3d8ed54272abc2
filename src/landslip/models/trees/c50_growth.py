"""Growing one tree by the gain ratio (Quinlan 1993)."""

import math
from typing import NamedTuple

import numpy as np

from landslip.compiled import Array, kernel
from landslip.models.trees.c50_gain import ENTROPY, GAIN, MIDDLE, Table, grouping_bits, rate_columns
from landslip.models.trees.c50_tree import COLUMN, COUNT, FIRST, Tree, count_cases, share_out

_MOST_DEPTH = 80  # keeps the recursion of reading or copying a tree within Python's limit
_LEAST_GAIN = 1e-4
_NEARLY = 0.999


class _Rules(NamedTuple):
    min_cases: int
    min_split: float
    subset: bool
    mean_share: float
    grouping_bits: Array
    rising: Array
    """Each column's values in order."""


def grow(table: Table, ranked: Array, *, min_cases: int, min_split: float, subset: bool) -> Tree:
    """The unpruned tree. `ranked` holds the rows in the order of each column."""
    rising = np.take_along_axis(table.columns, ranked, axis=1).astype(np.float64)
    # Quinlan's program asks less of a test in larger tables. This ramp is fitted to its trees.
    mean_share = float(np.interp(table.weights.sum(), [1000, 2000], [1, 0.25]))
    categories, room = int(table.categories.max()), len(table.labels)
    rules = _Rules(min_cases, min_split, subset, mean_share, grouping_bits(categories), rising)
    # Categories that a node lacks have branches too, so no room is sure to be enough.
    while not (
        size := _grow(tree := Tree.with_room(room, categories), table, ranked.copy(), rules)
    ):
        room *= 4
    _drop_idle_tests(tree.links[:size], tree.cases)
    return Tree(*(part[:size] for part in tree))


@kernel
def _grow(tree: Tree, table: Table, ranked: Array, rules: _Rules) -> int:
    """Gives the number of nodes, or 0 if they do not fit."""
    spans, depths = np.zeros((len(tree.links), 2), np.int64), np.zeros(len(tree.links), np.int64)
    spans[0, 1], node, size = ranked.shape[1], -1, 1
    groups = np.zeros((len(ranked), tree.branch_of.shape[1]), np.int64)
    while node + 1 < size:
        node += 1
        start, end, cases = spans[node, 0], spans[node, 1], tree.cases[node]
        count_cases(tree, table, node, ranked[0, start:end])
        total = cases[0] + cases[1]
        if min(cases[0], cases[1]) <= 0 or total < rules.min_split or depths[node] == _MOST_DEPTH:
            continue
        limits = rules.min_cases, rules.subset, rules.grouping_bits
        ratings = rate_columns(table, ranked, start, end, cases, *limits, groups)
        column = _choose(ratings, total, rules.mean_share)
        if column < 0:
            continue
        count = 2
        if table.categories[column]:
            count = _number(groups[column, : table.categories[column]], tree.branch_of[node])
        else:
            tree.thresholds[node] = _last_up_to(rules.rising[column], ratings[column, MIDDLE])
        if size + count > len(spans):
            return 0
        tree.links[node, COLUMN], tree.links[node, FIRST] = column, size
        tree.links[node, COUNT], depths[size : size + count] = count, depths[node] + 1
        share_out(tree, table, node, ranked, spans)
        size += count
    return size


@kernel
def _last_up_to(rising: Array, middle: float) -> float:
    """A threshold is the table's greatest value up to the middle of the gap."""
    low, high = 0, len(rising)
    while high - low > 1:
        half = (low + high) // 2
        low, high = (half, high) if rising[half] <= middle else (low, half)
    return float(rising[low])


@kernel
def _number(groups: Array, branch_of: Array) -> int:
    """Give each group a branch, and count them. A group is named by one of its categories."""
    count = 0
    for category in range(len(groups)):
        branch_of[category] = count
        count += groups[category] == category
    for category in range(len(groups)):
        branch_of[category] = branch_of[groups[category]]
    return count


@kernel
def _choose(ratings: Array, cases: float, mean_share: float) -> int:
    """The test of best gain ratio among those that gain enough, or -1.

    Enough is a blend of the mean gain and the bits that it takes to name one of the tests.
    """
    usable, gained = 0, 0.0
    for gain in ratings[:, GAIN]:
        if gain > _LEAST_GAIN:
            usable, gained = usable + 1, gained + gain
    if not usable:
        return -1
    enough = mean_share * gained / usable + (1 - mean_share) * math.log2(usable) / cases
    best, best_ratio = -1, -1.0
    for column in range(len(ratings)):
        gain = ratings[column, GAIN]
        # Rounding leaves ties to the first column.
        ratio = np.rint(gain / ratings[column, ENTROPY] * 1e9)
        if gain > _LEAST_GAIN and gain >= _NEARLY * enough and ratio > best_ratio:
            best, best_ratio = column, ratio
    return best


@kernel
def _drop_idle_tests(links: Array, cases: Array) -> None:
    """A subtree that gets as much wrong as a leaf would becomes that leaf."""
    errors = np.zeros(len(links))
    for node in range(len(links) - 1, -1, -1):
        for branch in range(links[node, COUNT]):
            errors[node] += errors[links[node, FIRST] + branch]
        as_leaf = min(cases[node, 0], cases[node, 1])
        if not links[node, COUNT] or errors[node] >= _NEARLY * as_leaf:
            links[node, COUNT], errors[node] = 0, as_leaf

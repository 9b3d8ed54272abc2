"""Pessimistic pruning: a leaf's error rate is taken at the top of its confidence interval."""

import math

import numpy as np
from scipy.special import ndtri

from landslip.compiled import Array, kernel
from landslip.models.trees.c50_gain import Table
from landslip.models.trees.c50_tree import COUNT, FIRST, Tree, count_cases, find_leaves, share_out

_MARGIN = 0.1  # errors by which a simpler tree may be worse and still win

Confidence = tuple[float, float]
"""A probability, and the square of its normal deviate."""


def confidence_of(probability: float) -> Confidence:
    return probability, float(ndtri(probability)) ** 2


def prune(tree: Tree, table: Table, confidence: float) -> None:
    """From the bottom up, replace each subtree by a leaf or its largest subtree, if no worse."""
    _prune(tree, table, np.arange(len(table.labels))[None], confidence_of(confidence))


@kernel
def _prune(tree: Tree, table: Table, rows: Array, confidence: Confidence) -> None:
    """A node is on the stack as itself until its branches are sent ahead, and then as ~itself."""
    links, cases = tree.links, tree.cases
    spans, expected = np.zeros((len(links), 2), np.int64), np.zeros(len(links))
    stack, sums = np.zeros(len(links) + 1, np.int64), np.zeros((len(links), 2))
    spans[0, 1], height = rows.shape[1], 1
    while height:
        height -= 1
        returning = stack[height] < 0
        node = ~stack[height] if returning else stack[height]
        own, first = rows[0, spans[node, 0] : spans[node, 1]], links[node, FIRST]
        if not returning:
            count_cases(tree, table, node, own)
            expected[node] = _as_leaf(cases[node], confidence)
            links[node, COUNT] *= len(own) > 0
            if links[node, COUNT]:
                share_out(tree, table, node, rows, spans)
                for place in range(links[node, COUNT] + 1):
                    stack[height] = first + place - 1 if place else ~node
                    height += 1
            continue
        as_tree, largest, most = 0.0, -1, -1.0
        for branch in range(first, first + links[node, COUNT]):
            as_tree += expected[branch]
            if links[branch, COUNT] and cases[branch, 0] + cases[branch, 1] > most:
                largest, most = branch, cases[branch, 0] + cases[branch, 1]
        raised = _as_raised(tree, table, largest, own, sums, confidence) if most > 0 else math.inf
        if expected[node] <= min(as_tree, raised) + _MARGIN:
            links[node, COUNT] = 0
        elif raised <= as_tree + _MARGIN:
            _replace(tree, node, largest)
            stack[height], height = node, height + 1
        else:
            expected[node] = as_tree


@kernel
def _replace(tree: Tree, node: int, branch: int) -> None:
    tree.thresholds[node] = tree.thresholds[branch]
    for field in range(3):
        tree.links[node, field] = tree.links[branch, field]
    for category in range(tree.branch_of.shape[1]):
        tree.branch_of[node, category] = tree.branch_of[branch, category]


@kernel
def _as_raised(
    tree: Tree, table: Table, branch: int, rows: Array, sums: Array, confidence: Confidence
) -> float:
    """The expected errors if a branch took all these rows. `sums` is zero before and after."""
    leaves, total = find_leaves(tree, table, branch, rows), 0.0
    for at in range(len(rows)):
        sums[leaves[at], table.labels[rows[at]]] += table.weights[rows[at]]
    for leaf in leaves:
        if sums[leaf, 0] + sums[leaf, 1] > 0:
            total += _as_leaf(sums[leaf], confidence)
            sums[leaf, 0] = sums[leaf, 1] = 0
    return total


@kernel
def _as_leaf(cases: Array, confidence: Confidence) -> float:
    return expected_errors(cases[0] + cases[1], min(cases[0], cases[1]), confidence)


@kernel
def expected_errors(cases: float, errors: float, confidence: Confidence) -> float:
    """Cases times the error rate that gives `errors` or fewer with the confidence's probability.

    It is exact for no errors, and from one error up it is Wilson's limit with a continuity term.
    """
    if cases <= 0:
        return 0.0
    probability, square = confidence
    whole = max(errors, 1.0)
    seen, limit = whole + 0.5, whole + 0.67 * (cases - whole)
    if seen < cases:
        spread = math.sqrt(square * (seen * (1 - seen / cases) + square / 4))
        limit = cases * (seen + square / 2 + spread) / (cases + square)
    if errors >= 1:
        return limit
    without = cases * (1 - probability ** (1 / cases))
    return float(without + errors * (limit - without))

"""A C5.0 tree: as arrays while it is grown and pruned, and then as nodes to read."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landslip.compiled import Array, inlined, kernel
from landslip.models.trees.c50_gain import Table

COLUMN, FIRST, COUNT = range(3)


@dataclass(frozen=True)
class Node:
    """A leaf, a threshold with two branches, or categories with a branch for each group."""

    cases: Array
    """The weight of the stable and of the landslide rows that get here."""
    column: int
    threshold: float
    branch_of: Array | None
    """The branch of each category."""
    branches: list["Node"]

    @property
    def leaves(self) -> int:
        """The number of leaves that hold any cases."""
        return sum(branch.leaves for branch in self.branches) or int(self.cases.any())


class Tree(NamedTuple):
    """A row for each node, from the root."""

    links: Array
    """The COLUMN that it tests, its FIRST branch and the COUNT of them, which is 0 for a leaf."""
    thresholds: Array
    branch_of: Array
    cases: Array

    @classmethod
    def with_room(cls, nodes: int, categories: int) -> "Tree":
        branch_of = np.zeros((nodes, categories), np.int16)
        return cls(np.zeros((nodes, 3), np.int64), np.zeros(nodes), branch_of, np.zeros((nodes, 2)))

    def node(self, table: Table, number: int = 0) -> Node:
        column, first, count = self.links[number].tolist()
        size = table.categories[column] if count else 0
        return Node(
            self.cases[number].copy(),
            column,
            float(self.thresholds[number]),
            self.branch_of[number, :size].copy() if size else None,
            [self.node(table, branch) for branch in range(first, first + count)],
        )

    def classify(self, table: Table) -> Array:
        """The majority label of the leaf that each row reaches."""
        leaves = find_leaves(self, table, 0, np.arange(len(table.labels)))
        return np.asarray(self.cases[leaves].argmax(axis=1))


@inlined
def _branch(tree: Tree, table: Table, node: int, row: int) -> int:
    column = tree.links[node, COLUMN]
    value = table.columns[column, row]
    if table.categories[column]:
        return int(tree.branch_of[node, int(value)])
    return int(value > tree.thresholds[node])


@kernel
def find_leaves(tree: Tree, table: Table, start: int, rows: Array) -> Array:
    """The leaf below `start` that each row reaches."""
    leaves = np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        node = start
        while tree.links[node, COUNT]:
            node = tree.links[node, FIRST] + _branch(tree, table, node, rows[at])
        leaves[at] = node
    return leaves


@kernel
def count_cases(tree: Tree, table: Table, node: int, rows: Array) -> None:
    tree.cases[node, 0] = tree.cases[node, 1] = 0
    for row in rows:
        tree.cases[node, table.labels[row]] += table.weights[row]


@kernel
def share_out(tree: Tree, table: Table, node: int, ranked: Array, spans: Array) -> None:
    """Sort the node's span of each row of `ranked` by branch, and give each branch its span."""
    start, end, first = spans[node, 0], spans[node, 1], tree.links[node, FIRST]
    routes, sorted_rows = np.empty(ranked.shape[1], np.int16), np.empty(end - start, np.int64)
    sizes = np.zeros(tree.links[node, COUNT], np.int64)
    for row in ranked[0, start:end]:
        routes[row] = _branch(tree, table, node, row)
        sizes[routes[row]] += 1
    for rows in ranked:
        place = start
        for branch in range(len(sizes)):
            spans[first + branch, 0] = spans[first + branch, 1] = place
            place += sizes[branch]
        for row in rows[start:end]:
            sorted_rows[spans[first + routes[row], 1] - start] = row
            spans[first + routes[row], 1] += 1
        for at in range(end - start):
            rows[start + at] = sorted_rows[at]

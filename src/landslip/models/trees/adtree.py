"""The alternating decision tree of Freund and Mason (1999)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from landslip.compiled import Array, Floats, kernel
from landslip.models.checks import check_whole
from landslip.models.trees.base import TreeLearner
from landslip.models.trees.layout import Split, flatten
from landslip.models.trees.leaf_sum import LeafSum
from landslip.models.trees.levels import midpoints

_MOST_ROUNDS = 500
_TIE = 1e-12  # of the total weight; a tie goes to the first candidate, whatever the rounding


@dataclass
class Prediction:
    """A value that every cell which gets here adds to its score, and the tests that follow."""

    value: float
    decisions: list["Decision"] = field(default_factory=list)


@dataclass
class Decision:
    """`column < threshold`, and the prediction on each side."""

    round: int
    column: int
    threshold: float
    sides: tuple[Prediction, Prediction]


class ADTree(TreeLearner):
    """Boosted tests that may hang from any earlier prediction.

    Each round adds the test c, under the prediction p, of least
    Z = 2 (sqrt(W+(p, c) W-(p, c)) + sqrt(W+(p, not c) W-(p, not c))) + W(not p),
    where each W+ and W- is a weight of landslide or stable rows, plus one. Each side predicts
    ln(W+ / W-) / 2. The score is the logistic function of the sum of the predictions reached.
    """

    title = "an alternating decision tree"

    def __init__(self, n_estimators: int = 10) -> None:
        self.n_estimators = n_estimators

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        columns, labels, weights = self._cases(X, y, sample_weight)
        rounds = check_whole("n_estimators", self.n_estimators, 1, _MOST_ROUNDS)
        growth = _Growth(columns, labels, weights)
        for number in range(1, rounds + 1):
            growth.add_decision(number)
        self.root_ = growth.root
        self.binary_columns_ = ((columns == 0) | (columns == 1)).all(axis=1)
        trees = flatten([self.root_.value, *_as_trees(self.root_)])
        self.predictor_ = LeafSum(len(columns), *trees, "logistic")
        return self

    def rules(self) -> str:
        """The tree as text. Add up the values on all the lines that hold, to get the logit."""
        check_is_fitted(self)
        return "\n".join([f"start: {self.root_.value:+.3f}", *self._lines(self.root_, "")])

    def _lines(self, prediction: Prediction, indent: str) -> Iterator[str]:
        for decision in prediction.decisions:
            name, threshold = self._names()[decision.column], decision.threshold
            tests = f"{name} < {threshold:.7g}", f"{name} >= {threshold:.7g}"
            if self.binary_columns_[decision.column]:
                tests = f"not {name}", name
            for test, side in zip(tests, decision.sides, strict=True):
                yield f"{indent}({decision.round}) {test}: {side.value:+.3f}"
                yield from self._lines(side, indent + "|   ")


class _Growth:
    """A tree in training, with the boosting weights and the rows that reach each prediction."""

    def __init__(self, columns: Floats, labels: Array, weights: Array) -> None:
        self.columns, self.labels, self.weights = columns, labels, weights
        self.root = Prediction(0.0)
        self.ranked = np.argsort(columns, axis=1).astype(np.uint32)
        self.members = {id(self.root): np.ones(len(labels), bool)}
        self._update(self.root)

    def add_decision(self, number: int) -> None:
        found = self._search()
        if found is None:
            return
        parent, column, threshold = found
        # The same test may win again, and then adds to the predictions that it has.
        same = [d for d in parent.decisions if (d.column, d.threshold) == (column, threshold)]
        if not same:
            same = [Decision(number, column, threshold, (Prediction(0.0), Prediction(0.0)))]
            parent.decisions += same
        below = self.columns[column] < threshold
        for side, holds in zip(same[0].sides, (below, ~below), strict=True):
            self.members[id(side)] = self.members[id(parent)] & holds
            self._update(side)

    def _class_weights(self, rows: Array) -> Array:
        return np.bincount(self.labels[rows], self.weights[rows], minlength=2)

    def _update(self, prediction: Prediction) -> None:
        rows = np.flatnonzero(self.members[id(prediction)])
        stable, slides = self._class_weights(rows)
        value = math.log((slides + 1) / (stable + 1)) / 2
        prediction.value += value
        self.weights[rows] *= np.exp([value, -value])[self.labels[rows]]

    def _search(self) -> tuple[Prediction, int, float] | None:
        total = self.weights.sum()
        best, least_z = None, math.inf
        pending = [self.root]
        while pending:
            prediction = pending.pop()
            members = self.members[id(prediction)]
            rows = np.flatnonzero(members)
            stable, slides = self._class_weights(rows)
            rest = total - stable - slides
            # Z-pure: no test here or below can beat one that parts the classes perfectly.
            if (
                len(rows) < 2
                or 2 * (math.sqrt(stable + 1) + math.sqrt(slides + 1)) + rest >= least_z
            ):
                continue
            table = self.columns, self.ranked, self.labels, self.weights
            z, column, *gap = _least_z(*table, members, stable, slides, _TIE * total)
            if z + rest < least_z - _TIE * total:
                threshold = -float(midpoints(*-np.array(gap[::-1], np.float32)))
                best, least_z = (prediction, column, threshold), z + rest
            pending += [side for d in prediction.decisions for side in d.sides][::-1]
        return best


@kernel
def _least_z(
    columns: Floats,
    ranked: Array,
    labels: Array,
    weights: Array,
    members: Array,
    stable: float,
    slides: float,
    tie: float,
) -> tuple[float, int, float, float]:
    """The least Z among `members`, without W(not p); its column, and the values around its cut."""
    least, best_column, below, above = math.inf, 0, 0.0, 0.0
    rows = np.zeros(len(labels), np.uint32)
    for column in range(len(columns)):
        values, count = columns[column], 0
        for row in ranked[column]:
            rows[count] = row
            count += members[row]
        left_stable, left_slides, previous = 0.0, 0.0, values[rows[0]]
        for row in rows[:count]:
            if values[row] > previous:
                left = (left_stable + 1) * (left_slides + 1)
                right = (stable - left_stable + 1) * (slides - left_slides + 1)
                z = 2 * (math.sqrt(left) + math.sqrt(right))
                if z < least - tie:
                    least, best_column, below, above = z, column, previous, values[row]
                previous = values[row]
            left_slides += weights[row] * labels[row]
            left_stable += weights[row] * (1 - np.int64(labels[row]))
    return least, best_column, below, above


def _as_trees(prediction: Prediction) -> list[Split]:
    """Ordinary trees whose leaves add up to what the decisions below `prediction` predict."""
    trees = []
    for decision in prediction.decisions:
        left, right = (_as_trees(side) for side in decision.sides)
        last_below = float(np.nextafter(np.float32(decision.threshold), np.float32(-np.inf)))
        # One tree from each side carries that side's value; each further one needs its own root.
        for position in range(max(len(left), len(right), 1)):
            children = [
                _shifted(
                    below[position] if position < len(below) else 0.0, side.value * (not position)
                )
                for below, side in zip((left, right), decision.sides, strict=True)
            ]
            trees.append(Split(decision.column, last_below, *children))
    return trees


def _shifted(node: Split | float, value: float) -> Split | float:
    if isinstance(node, Split):
        return node._replace(left=_shifted(node.left, value), right=_shifted(node.right, value))
    return node + value

"""What the tree learners share: how they read weights, and their random numbers."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from landslip.compiled import Array, Floats
from landslip.models.checks import UNLIMITED
from landslip.models.learner import Learner

MOST_TREES = 10_000


class TreeLearner(Learner):
    """A learner made of trees."""

    def _cases(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Array, Array]:
        """Values of shape (columns, rows), labels and weights, of the rows that have any weight.

        Weights that average less than one are scaled up to one, since rules about numbers of
        cases would otherwise forbid every split.
        """
        table, labels, weights = self._training_rows(X, y, sample_weight)
        kept = weights > 0
        scaled = weights[kept] / min(weights[kept].mean(), 1)
        return np.ascontiguousarray(table[kept].T), labels[kept].astype(np.uint8), scaled

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(UNLIMITED))

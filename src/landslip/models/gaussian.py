"""Logistic regression with a Gaussian kernel: one smooth surface over all columns at once."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.utils import check_random_state

from landslip.compiled import Array, Floats
from landslip.models.learner import Learner
from landslip.models.smooth.additive import quantile_nodes
from landslip.models.smooth.likelihood import Likelihood, information
from landslip.models.smooth.network import Network
from landslip.models.smooth.scaling import Scaling, indicators

CENTRES = 200
SHARPNESS = 0.3
"""The kernel's gamma, times the total variance of the scaled columns."""
PENALTY = 0.12
"""One over the surface's prior variance, in squared logits."""
REACH = 4.0
"""The standard deviations at which a column is clipped."""
INDICATOR_GAIN = 1.5
LEAST_EIGENVALUE = 1e-4
"""Of the centres' kernel matrix. It bounds the coefficients, which are summed in float32."""
NEWTON_STEPS = 8


class GaussianRegression(Learner):
    """ln(p / (1 - p)) = intercept + sum of a_k exp(-gamma |x - c_k|^2), over centres c_k.

    It is the mode of a Gaussian process, reduced by Nystrom's method to centres that are
    rows, drawn by weight.
    """

    predictor_: Network

    def __init__(self, *, random_state: Any = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values, labels, weights = self._training_rows(X, y, sample_weight)
        scaling = _scaling(values, weights)
        scaled = scaling(values).clip(-REACH, REACH).astype(np.float32)
        gamma = SHARPNESS / float(np.average(scaled**2, axis=0, weights=weights).sum() or 1)
        random = check_random_state(self.random_state)
        count = min(CENTRES, np.count_nonzero(weights))
        centres = scaled[random.choice(len(scaled), count, False, weights / weights.sum())]
        exact = centres.astype(np.float64)
        sizes, shapes = np.linalg.eigh(np.exp(-gamma * _squared_distances(exact, exact)))
        # In this basis the prior is a plain ridge.
        whitening = shapes / np.sqrt(np.maximum(sizes, LEAST_EIGENVALUE))
        design = np.ones((len(labels), 1 + len(centres)), np.float32)
        closeness = np.exp(np.float32(-gamma) * _squared_distances(scaled, centres))
        design[:, 1:] = closeness @ whitening.astype(np.float32)
        fitted = _ridge(design, labels, weights)
        self.predictor_ = Network(
            values.shape[1],
            scaling.centre,
            scaling.gain,
            weights=(gamma * np.vstack([2 * exact.T, np.full(len(exact), -1)]),),
            biases=(-gamma * (exact**2).sum(axis=1),),
            pools=(1,),
            output=whitening @ fitted[1:],
            intercept=float(fitted[0]),
            activation="exponential",
            padding=1,
            reach=REACH,
        ).keeping_zeros(indicators(values))
        return self


def _scaling(values: Floats, weights: Array) -> Scaling:
    """Tails are trimmed first, or a few extreme cells would squash the rest of their column."""
    ends = [quantile_nodes(column, weights, 2, trim=0.005)[[0, -1]] for column in values.T]
    scaling = Scaling.standard(values.clip(*np.transpose(ends)), weights)
    # Standardised, a rare category would lie far from everything else.
    indicator = indicators(values) & (scaling.gain > 0)
    return Scaling(scaling.centre, np.where(indicator, INDICATOR_GAIN, scaling.gain))


def _squared_distances(rows: Array, others: Array) -> Array:
    distances = rows @ (-2 * others.T)
    distances += (others**2).sum(axis=1)
    distances += (rows**2).sum(axis=1)[:, None]
    return np.asarray(distances)


def _ridge(design: Floats, labels: Array, weights: Array) -> Array:
    """The coefficients of the highest penalised likelihood. The first, the intercept, is free."""
    penalty = np.diag(np.append(1e-6, np.full(design.shape[1] - 1, PENALTY)))
    likelihood, coefficients = Likelihood(design, labels, weights, penalty), np.zeros(len(penalty))
    for _ in range(NEWTON_STEPS):
        logits = likelihood.logits(coefficients)
        residuals = (weights * (labels - expit(logits))).astype(np.float32)
        gradient = residuals @ design - penalty @ coefficients
        curvature = information(design, logits, weights) + penalty
        # The margin covers the rounding of a curvature that was summed in float32.
        step = np.linalg.solve(curvature + np.diag(1e-6 * np.diag(curvature)), gradient)
        coefficients = likelihood.descend(coefficients, step)
        if gradient @ step < 1e-3 * weights.sum():
            break
    return coefficients

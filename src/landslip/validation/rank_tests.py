"""The papers' tests of whether models differ. Folds share rows, so their p-values are rough."""

import numpy as np
import pandas as pd
from scipy import stats

from landslip.compiled import Array


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Each column's mean rank within the rows, where 1 is the lowest score."""
    return pd.Series(stats.rankdata(scores, axis=1).mean(axis=0), scores.columns)


def friedman(scores: pd.DataFrame) -> dict[str, float]:
    """Friedman's test that the columns rank alike in every row, corrected for ties."""
    ranks = stats.rankdata(scores, axis=1) - (scores.shape[1] + 1) / 2
    freedom, spread = scores.shape[1] - 1, (ranks**2).sum()
    statistic = freedom * (ranks.sum(axis=0) ** 2).sum() / spread if spread else 0.0
    return {
        "chi_square": float(statistic),
        "degrees_of_freedom": freedom,
        "p_value": float(stats.chi2.sf(statistic, freedom)),
        "splits": len(scores),
    }


def wilcoxon(differences: Array) -> dict[str, float]:
    """The signed-rank test. Its z is positive where the differences are."""
    differences = differences[differences != 0]
    if not differences.size:
        return {"wilcoxon_z": 0.0, "wilcoxon_p": 1.0}
    ranks = stats.rankdata(np.abs(differences)) * np.sign(differences)
    exact = len(differences) <= 50 and len(np.unique(np.abs(differences))) == len(differences)
    test = stats.wilcoxon(differences, method="exact" if exact else "asymptotic")
    z = ranks.sum() / np.sqrt((ranks**2).sum())
    return {"wilcoxon_z": float(z), "wilcoxon_p": float(test.pvalue)}

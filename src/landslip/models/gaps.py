"""Gaps in the training rows, filled so that a learner cannot tell where they were."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from landslip.compiled import Floats
from landslip.factor import Factor

LAND_AS_LANDSLIDES = 20
"""The land counts as this many landslides among the values that a landslide's gap is filled from.

Otherwise the few values of a factor that is missing on nearly every scar would seem a pattern.
"""


def fill_gaps(
    factors: Sequence[Factor], values: Floats, rows: pd.DataFrame, random: np.random.Generator
) -> Floats:
    """The values, with each gap filled from a random row of the same label (hot-deck imputation).

    One stand-in value would mark the gaps, and bare scars are often masked out of a factor. Drawing
    within the label keeps what the factor tells where it is known. Gaps that are a class stay.
    """
    gappy = [
        number
        for number, factor in enumerate(factors)
        if factor.missing != "class" and np.isnan(values[number]).any()
    ]
    if not gappy:
        return values
    values = values.copy()
    slid, weights = rows["label"].to_numpy(bool), rows["weight"].to_numpy()
    landslides = rows["group"][slid].nunique()
    for number in gappy:
        row = values[number]
        gaps = np.isnan(row)
        land = weights * (~gaps & ~slid)
        if not land.any():
            row[:] = np.nan
            continue
        land = land / land.sum()
        scars = weights * (~gaps & slid) * (landslides / weights[slid].sum())
        for side, chances in ((~slid, land), (slid, scars + LAND_AS_LANDSLIDES * land)):
            filled = np.flatnonzero(gaps & side)
            row[filled] = row[random.choice(len(row), len(filled), p=chances / chances.sum())]
    return values

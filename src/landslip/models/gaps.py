"""Gaps in the factors, filled so that neither a learner nor a score can tell where they were."""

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
    within the label keeps what the factor tells where it is known.
    """
    if not (gappy := _gappy(factors, values)):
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


def even_gaps(factors: Sequence[Factor], values: Floats, rows: pd.DataFrame) -> Floats:
    """Held-out values in which landslides have no more gaps than the land has.

    A gap's neutral value is spared a factor's noise, which would count as skill if scars had most
    of the gaps. The next landslides will not have them, so the extra ones get values of the land.
    """
    if not (gappy := _gappy(factors, values)):
        return values
    values, random = values.copy(), np.random.default_rng(len(rows))
    slid, weights = rows["label"].to_numpy(bool), rows["score_weight"].to_numpy()
    for number in gappy:
        row = values[number]
        gaps = np.isnan(row)
        on_scars, on_land = (
            np.average(gaps[side], weights=weights[side]) for side in (slid, ~slid)
        )
        if on_scars > on_land:
            extra = np.flatnonzero(gaps & slid & (random.random(len(row)) >= on_land / on_scars))
            land = weights * (~gaps & ~slid)
            row[extra] = row[random.choice(len(row), len(extra), p=land / land.sum())]
    return values


def _gappy(factors: Sequence[Factor], values: Floats) -> list[int]:
    """The factors with gaps, other than those whose gaps the user has made a class."""
    return [
        number
        for number, factor in enumerate(factors)
        if factor.missing != "class" and np.isnan(values[number]).any()
    ]

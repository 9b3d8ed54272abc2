"""Every learner on tables of several shapes, on one thread, against landslip's own forest."""

from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import landslip
from benchmarks.timing import Comparison, seconds
from landslip.models.catalog import LEARNERS
from landslip.validation.trial import fit

STABLE_ROWS, CELLS = 50_000, 250_000
SHAPES = {
    "3 factors, 50 landslides": (3, 50, 5),
    "40 factors, 50 landslides": (40, 50, 5),
    "3 factors, 50,000 landslides": (3, 50_000, 5),
    "40 factors, 50,000 landslides": (40, 50_000, 5),
    "8 factors, one of 200 categories, 2,000 landslides": (8, 2000, 200),
}


def samples_of(factors, landslides, categories):
    """Landslides lie higher than stable ground on a few factors, and favour some categories."""
    random = np.random.default_rng(23)
    slid = np.arange(STABLE_ROWS + landslides) < landslides
    numbers = random.normal(size=(len(slid), factors - 1))
    table = pd.DataFrame(numbers + slid[:, None] / np.arange(1, factors)).add_prefix("number")
    table["unit"] = pd.Categorical(
        (random.random(len(slid)) ** (1 + slid) * categories).astype(int)
    )
    table[["x", "y"]] = random.uniform(0, 100_000, (len(slid), 2))
    return landslip.Samples.from_table(table.assign(slid=slid), label="slid", x="x", y="y")


def fit_and_map(name, samples, cells):
    fitted = []
    model = landslip.named_model(name)
    fit_s = seconds(lambda: fitted.append(fit(model, samples)), repeats=1, warm=False)
    return fit_s, seconds(partial(fitted[0].scorer_, cells), repeats=1, warm=False)


def run():
    with threadpool_limits(1):
        tiny = samples_of(3, 20, 3)
        for name in LEARNERS:
            fit_and_map(name, tiny, tiny.values)  # compiles
        for title, shape in SHAPES.items():
            samples = samples_of(*shape)
            cells = np.tile(samples.values[:, -STABLE_ROWS:], CELLS // STABLE_ROWS)
            times = {name: fit_and_map(name, samples, cells) for name in LEARNERS}
            for name, (fit_s, map_s) in times.items():
                yield Comparison(f"Fitting `{name}`: {title}", "`rf`", fit_s, times["rf"][0])
                yield Comparison(f"Mapping `{name}`: {title}", "`rf`", map_s, times["rf"][1])

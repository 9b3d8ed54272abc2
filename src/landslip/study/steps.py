"""A study one step at a time, for notebooks and for `landslip factors`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import pandas as pd
from pydantic import ValidationError

from landslip.errors import InputError
from landslip.factors.stack import Stack, make_stack
from landslip.models.catalog import DEFAULT_MODELS, named_model
from landslip.models.model import Model
from landslip.report.results import Results
from landslip.study.check import checked_ground, needs_of
from landslip.study.counts import Checked, count_inputs
from landslip.study.file import StudyLike, as_study, in_file, problems_of
from landslip.study.job import open_job
from landslip.study.machine import Machine, Options, PathLike, results_folder
from landslip.study.record import start_record
from landslip.study.trials import sample_inventory
from landslip.validation.comparison import Comparison, cross_validate, random_auc
from landslip.validation.samples import Samples
from landslip.validation.schemes import Scheme


def make_factors(study: StudyLike, **options: Unpack[Options]) -> Stack:
    """Make the study's factors on its grid, or find them in the cache. It needs no inventory."""
    study, machine = as_study(study), Machine(**options)
    cache = machine.cache_folder(study)
    with machine.running([cache]) as runner, in_file(study):
        ground = checked_ground(study, "factors", cache, runner)
        stack = make_stack(ground, study.recipes(ground.grid.cell_size_m))
    # The stack outlives the connection to a cluster, so later steps run on threads.
    local = replace(ground.cache, runner=replace(runner, executor=None))
    return replace(stack, ground=replace(ground, cache=local))


def check(study: StudyLike, out: PathLike | None = None, **options: Unpack[Options]) -> Checked:
    """Give what was counted, and what a run needs.

    It raises one `InputError` with every problem that shows quickly.
    """
    study, machine = as_study(study), Machine(**options)
    results = results_folder(study, out, "run").path
    with machine.running() as runner, in_file(study), TemporaryDirectory() as scratch:
        cache = machine.cache_folder(study, Path(scratch))
        ground = checked_ground(study, "run", cache, runner)
        needs = needs_of(study, "run", ground)
        needs.refuse_if_too_much(cache, results)
        return count_inputs(study, ground, needs)


def write_factors(
    study: StudyLike, out: PathLike | None = None, **options: Unpack[Options]
) -> Results:
    """Make the factors, and write each as factors/NAME.tif."""
    with open_job("factors", study, out, Machine(**options)) as job:
        with job.clock.stage("factors"):
            stack = job.stack()
        record = start_record("factors", job.study, stack, [], job.clock)
        return job.finish(
            Results(job.folder.draft, record, {"factors": stack.table}, stack.factors), stack
        )


def sample(study: StudyLike, stack: Stack | None = None, **options: Unpack[Options]) -> Samples:
    """The study's landslide cells and a sample of its stable ones, with the factors' values."""
    study = as_study(study)
    return sample_inventory(study, stack or make_factors(study, **options)).samples


def compare(
    samples: Samples | pd.DataFrame,
    models: Sequence[str] | Mapping[str, Any] = DEFAULT_MODELS,
    *,
    seed: int = 1,
    workers: int | None = None,
    **settings: Any,
) -> Comparison:
    """Score models on the same held-out rows.

    `models` are names, or map names of your own to a `Model` or to any scikit-learn classifier.
    `settings` are the keys of [validation], such as `scheme` and `folds`. For a DataFrame they
    also name its columns, as in `Samples.from_table`: `label`, `x`, `y` and so on.
    """
    if isinstance(samples, pd.DataFrame):
        roles = ("label", "x", "y", "landslide", "weight", "factors")
        columns = {role: settings.pop(role) for role in roles if role in settings}
        samples = Samples.from_table(samples, **{"label": "label", **columns})
    try:
        scheme = Scheme(**settings)
    except ValidationError as error:
        raise InputError(*problems_of(error)) from None
    given = models if isinstance(models, Mapping) else {name: name for name in models}
    built = {name: _as_model(each, seed) for name, each in given.items()}
    with Machine(workers).running() as runner:
        found = cross_validate(
            built, samples, scheme.splits(samples, seed), runner=runner, seed=seed
        )
        return replace(
            found, random_auc=random_auc(built, samples, scheme, runner=runner, seed=seed)
        )


def _as_model(given: Any, seed: int) -> Model:
    if isinstance(given, Model):
        return given
    model = named_model(given) if isinstance(given, str) else Model(learner=given)
    model.random_state = seed
    return model

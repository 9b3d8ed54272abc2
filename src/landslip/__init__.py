"""Landslide susceptibility maps, with an honest measure of how far to trust them.

Names load when they are first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from landslip.errors import InputError as InputError
    from landslip.factor import Factor as Factor
    from landslip.mapping.saved import load_model as load_model
    from landslip.models.catalog import named_model as named_model
    from landslip.models.model import Model as Model
    from landslip.report import figures as figures
    from landslip.report.results import Results as Results
    from landslip.study.apply import apply as apply
    from landslip.study.comparing import compare as compare
    from landslip.study.comparing import sample as sample
    from landslip.study.demo import write_demo as write_demo
    from landslip.study.explain import explain as explain
    from landslip.study.file import read_study as read_study
    from landslip.study.init.draft import init as init
    from landslip.study.run import run as run
    from landslip.study.schema import Study as Study
    from landslip.study.steps import check as check
    from landslip.study.steps import make_factors as make_factors
    from landslip.study.steps import write_factors as write_factors
    from landslip.validation.samples import Samples as Samples
    from landslip.weights.estimator import ClassWeights as ClassWeights

_HOMES = {
    "ClassWeights": "weights.estimator",
    "Factor": "factor",
    "InputError": "errors",
    "Model": "models.model",
    "Results": "report.results",
    "Samples": "validation.samples",
    "Study": "study.schema",
    "apply": "study.apply",
    "check": "study.steps",
    "compare": "study.comparing",
    "explain": "study.explain",
    "init": "study.init.draft",
    "load_model": "mapping.saved",
    "make_factors": "study.steps",
    "named_model": "models.catalog",
    "read_study": "study.file",
    "run": "study.run",
    "sample": "study.comparing",
    "write_demo": "study.demo",
    "write_factors": "study.steps",
}

__all__ = [*_HOMES, "figures"]


def __getattr__(name: str) -> Any:
    if name == "figures":
        return import_module("landslip.report.figures")
    if name not in _HOMES:
        raise AttributeError(f"landslip has no attribute {name!r}")
    return getattr(import_module(f"landslip.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

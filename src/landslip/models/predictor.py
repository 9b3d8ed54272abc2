"""A fitted learner as plain arrays: what maps are made with, and what model files hold."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from landslip.compiled import Array, Floats


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    """Scores cells from 0 to 1.

    A subclass is a frozen dataclass. Its fields are numeric arrays, numbers, strings, predictors
    or tuples of these, so that one routine saves and loads them all. Kernels do not check their
    indices, so `__post_init__` must `require` all that makes them safe on a damaged file.
    """

    inputs: int
    """The number of columns that it takes."""

    @abstractmethod
    def __call__(self, columns: Floats) -> Floats:
        """The score of each cell, from finite, C-ordered values of shape (inputs, cells).

        A cell's score is the same to the last bit wherever it stands, and among however many.
        """


def require(condition: object, what: str) -> None:
    """Refuse a predictor's arrays unless `condition` holds."""
    if not condition:
        raise ValueError(f"expected {what}")


def require_count(value: object, what: str, *, least: int = 1, most: int = 1_000_000) -> None:
    """Refuse a field unless it is a whole number from `least` to `most`."""
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    require(is_whole and least <= value <= most, f"{what} from {least} to {most}")  # type: ignore[operator]


def require_numbers(values: Array | float, shape: tuple[int, ...], what: str) -> None:
    """Refuse a field unless it has this shape, and its numbers fit in float32."""
    numbers = np.asarray(values)
    require(numbers.dtype.kind in "fiu" and numbers.shape == shape, f"{what} of shape {shape}")
    require((np.abs(numbers) <= np.finfo(np.float32).max).all(), f"finite {what}")


def require_floats(values: Array, shape: tuple[int, ...], what: str) -> None:
    """As `require_numbers`, for an array that a kernel takes as it is."""
    require(isinstance(values, np.ndarray) and values.dtype == np.float32, f"{what} of float32")
    require_numbers(values, shape, what)


def require_members(members: tuple[Predictor, ...], inputs: int) -> None:
    """Refuse the members of a pooled predictor unless all take its columns."""
    require(isinstance(members, tuple) and members, "at least one member")
    for member in members:
        fits = isinstance(member, Predictor) and member.inputs == inputs
        require(fits, f"members that take {inputs} columns")


def checked_columns(columns: Array, inputs: int) -> Array:
    """The columns in the one layout that kernels are compiled for."""
    require(columns.ndim == 2 and len(columns) == inputs, f"values of shape ({inputs}, cells)")
    return np.require(columns, np.float32, ["C", "W"])

"""How loops are compiled, and the types of the arrays that they take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    # NumPy's error model drops the test for division by zero, which stops loops from vectorising.
    compiler = numba.njit(nogil=True, cache=True, error_model="numpy", **options)
    return cast(Function, compiler(function))


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk.

    Kernels are serial and release the GIL, so tiles are the one level of parallelism.
    """
    return _compile(function)


def inlined(function: Function) -> Function:
    """A small step that is copied into the kernels that call it, so that they vectorise."""
    return _compile(function, inline="always")

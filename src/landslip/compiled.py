"""How loops are compiled, and the types of the arrays that they take."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    """Numba's cache only saves time, so nothing that is wrong with it may stop a run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            # A damaged pickle can raise anything. An empty index lets the kernel be saved afresh.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def _compile(function: Function, **options: Any) -> Function:
    # NumPy's error model drops the test for division by zero, which stops loops from vectorising.
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Numba raises this where it finds no folder that it may write to.
    with suppress(RuntimeError):
        compiled._cache = _OptionalCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk if that is possible.

    Kernels are serial and release the GIL, so tiles are the one level of parallelism.
    """
    return _compile(function)


def inlined(function: Function) -> Function:
    """A small step that is copied into the kernels that call it, so that they vectorise."""
    return _compile(function, inline="always")

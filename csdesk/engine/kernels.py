"""How loops over arrays are compiled.

Kernels release the GIL and are spread over plain threads: numba's `parallel=True` aborts when two
threads call it at once, and `fastmath` breaks missing values and ties.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk where that is possible."""
    try:
        return cast(Function, numba.njit(function, nogil=True, cache=True))
    except RuntimeError:  # no writable cache folder
        return cast(Function, numba.njit(function, nogil=True))


def inlined(function: Function) -> Function:
    """A helper that is compiled into the kernels that call it."""
    return cast(Function, numba.njit(function, inline="always"))

"""How loops over arrays are compiled.

Kernels release the GIL and are spread over plain threads: numba's `parallel=True` aborts when two
threads call it at once, and `fastmath` breaks missing values and ties.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from csdesk.engine.base.arrays import Singles

Function = TypeVar("Function", bound=Callable[..., Any])
LANES = 8  # single-precision numbers in one vector register


def kernel(function: Function) -> Function:
    """Compile a function on first use, and keep the code on disk where that is possible."""
    return cast(Function, _keep_on_disk(numba.njit(function, nogil=True, error_model="numpy")))


def lean_kernel(function: Function) -> Function:
    """Compile a kernel that makes no array, and so need not count references to arrays.

    Where a hot loop slices arrays or takes them from a tuple, the counting would take most of the
    time, as threads contend for the counters.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy", _nrt=False)
    return cast(Function, _keep_on_disk(compiled))


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it. Like a lean kernel, it makes no array."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(function, forceinline=True, error_model="numpy", **options))


def must_compile(function: Any) -> bool:
    """Return whether a kernel is neither loaded nor on disk, though it can be kept there."""
    with suppress(Exception):  # it has no cache on disk, or numba's private classes changed
        return not (function.overloads or function._cache._cache_file._load_index())
    return False


def _keep_on_disk(dispatcher: Any) -> Any:
    """Give a numba function a `KernelCache` if that is possible, and return the function."""
    with suppress(Exception):  # no folder can be written to, or numba's private classes changed
        from csdesk.engine.base.kernel_cache import KernelCache

        dispatcher._cache = KernelCache(dispatcher.py_func)
    return dispatcher


def _lowest_bit(_: Any, word: Any) -> tuple[Any, Any]:
    """Return numba's signature and code generator for `lowest_bit`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return word(word), generate


def _add_lanes(_: Any, values: Any, start: Any, totals: Any, place: Any) -> tuple[Any, Any]:
    """Return numba's signature and code generator for `add_lanes`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vector_at(at: int) -> Any:
            array = context.make_array(signature.args[at])(context, builder, arguments[at])
            first = builder.gep(array.data, [arguments[at + 1]])
            return builder.bitcast(first, ir.VectorType(ir.FloatType(), LANES).as_pointer())

        source, target = vector_at(0), vector_at(2)
        total = builder.fadd(builder.load(source, align=4), builder.load(target, align=4))
        builder.store(total, target, align=4)
        return context.get_dummy_value()

    return numba.void(values, start, totals, place), generate


# `totals.flat[place : place + LANES] += values.flat[start : start + LANES]` in one instruction,
# which the compiler does not find for so short a loop.
add_lanes = cast(Callable[[Singles, int, Singles, int], None], intrinsic(_add_lanes))
# Return the position of the lowest bit that is set. The argument must not be 0.
lowest_bit = cast(Callable[[int], int], intrinsic(_lowest_bit))
# Mark an index as never negative, which spares numba's check for counting from the end.
unsigned = cast(Callable[[Any], int], numba.uint64)

"""Minimising a smooth function."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import cast

import numpy as np
from threadpoolctl import ThreadpoolController

from csdesk.engine.base.arrays import Floats

Bounds = Sequence[tuple[float | None, float | None]]


def minimise(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    steps: int,
    tolerance: float,
    bounds: Bounds | None = None,
) -> Floats:
    """Return the point at which an objective is least, as L-BFGS-B finds it from `start`.

    The objective returns its value and its gradient. The search ends after `steps` iterations, or
    once the value falls by less than the relative `tolerance`.
    """
    from scipy.optimize import minimize  # slow to import

    options = {"maxiter": steps, "ftol": tolerance, "maxcor": 6}
    with one_blas_thread():
        found = minimize(
            objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
    return np.asarray(found.x)


def one_blas_thread() -> AbstractContextManager[object]:
    """Return a context in which BLAS uses only one thread.

    Idle BLAS threads spin, and would take the cores from the objective's own threads. The limit is
    for the whole process, so minimising on several threads needs it round them all.
    """
    return cast(AbstractContextManager[object], _libraries().limit(limits=1, user_api="blas"))


@cache
def _libraries() -> ThreadpoolController:
    """Return the controller of the native libraries' thread pools, scipy's included."""
    import scipy.optimize  # noqa: F401  # only a library that is loaded can be limited

    return ThreadpoolController()

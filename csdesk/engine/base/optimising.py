"""Minimising a smooth function."""

from collections.abc import Callable, Sequence
from functools import cache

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
    """The minimum of an objective that gives its value and gradient, found by L-BFGS-B."""
    from scipy.optimize import minimize  # slow to import

    options = {"maxiter": steps, "ftol": tolerance, "maxcor": 6}
    # Idle BLAS threads spin, and would take the cores from the objective's own threads.
    with _libraries().limit(limits=1, user_api="blas"):
        found = minimize(
            objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
    return np.asarray(found.x)


@cache
def _libraries() -> ThreadpoolController:
    """The threaded libraries that are loaded by now."""
    return ThreadpoolController()

"""The actions of a batch under its limits, and cut-offs that stand in for them."""

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.model.allocation.problem import Problem
from csdesk.engine.model.allocation.queue import follow_queue
from csdesk.engine.model.allocation.several import allocate_several

_MOST_RAISES = 20


def allocate(problem: Problem) -> tuple[Ints, Floats]:
    """Return the actions under the limits, and each limit's price.

    A price is what one more unit of the limit's room is expected to save.
    """
    prices = np.zeros(len(problem.limits))
    if len(prices) == 1:
        actions, prices[0], _ = follow_queue(problem)
        return actions, prices
    actions = problem.cheapest()
    return (actions, prices) if problem.fits(actions) else allocate_several(problem)


def find_cutoffs(problem: Problem) -> tuple[float, ...]:
    """Return prices at which these cases keep to the limits though each is decided alone.

    Cases that tie must then all go one way, so a price is raised until they all step back. The
    result is empty if the limits cannot be met.
    """
    actions, batch_prices = allocate(problem)
    if not problem.fits(actions):
        return ()
    prices = batch_prices.copy() if len(batch_prices) > 1 else np.zeros(1)
    for _ in range(_MOST_RAISES):
        priced = problem.priced(prices)
        over = np.flatnonzero(problem.used(priced.cheapest()) > problem.rooms)
        if not len(over):
            return tuple(prices.tolist())
        _, _, cutoff = follow_queue(priced.only(over[0]))
        prices[over[0]] += cutoff
    return tuple(batch_prices.tolist())  # the limits leave too little room for whole groups of ties

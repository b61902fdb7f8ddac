"""Meeting one limit by a queue, in a way that SQL can follow exactly.

Each case starts at its best action, and can step back to actions that use less of the limit. The
steps that lose the least for the room that they free are taken first, until all fits.
"""

from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.costs.table import CostTable
from csdesk.engine.model.allocation.problem import Problem, first_allowed, of_actions
from csdesk.engine.model.limits import Limit, LimitKind

LEAST_RELIEF = 1e-12
# Steps queue by this many times the logarithm of their loss, rounded. Else the last digit of a sum,
# which differs between engines, would order the steps that really tie.
RESOLUTION = 1e9
NO_LOSS = -1e14  # the place of a step that loses nothing


class StepList(NamedTuple):
    """The steps by which cases can move to actions that use less of the limit, one to an entry."""

    cases: Ints  # the index of the case that takes each step
    actions: Ints  # the action that it steps to
    reliefs: Floats  # the room that each frees
    rates: Floats  # what it loses for each unit of that
    places: Floats  # in the queue, where the lowest is taken first


def most_steps(limit: Limit, table: CostTable) -> int:
    """Return the most steps back that one case can take under this limit."""
    return len(set(table.spend_formulas)) - 1 if limit.kind is LimitKind.BUDGET else 1


def later_steps_back_first(limit: Limit) -> bool:
    """Say whether, of two cases that tie, the later steps back first.

    Either way, the earlier is the one to get the action that the limit is about.
    """
    return limit.kind is not LimitKind.RECALL


def follow_queue(problem: Problem) -> tuple[Ints, float, float]:
    """Solve a problem with one limit, and return the actions, the limit's price and its cut-off.

    The cut-off is a little above the price, so that no case that tied with the last step ties.
    """
    actions = problem.cheapest()
    excess = problem.used(actions)[0] - problem.rooms[0]
    if excess <= 0:
        return actions, 0.0, 0.0
    steps = _list_steps(problem, actions)
    in_turn = -steps.cases if later_steps_back_first(problem.limits[0]) else steps.cases
    order = np.lexsort((in_turn, steps.places))
    freed = (steps.reliefs * problem.sizes[steps.cases])[order]
    taken = order[np.cumsum(freed) - freed < excess]
    if not len(taken):
        return actions, 0.0, 0.0
    in_order = np.sort(taken)  # a case's later steps overwrite its earlier ones
    actions[steps.cases[in_order]] = steps.actions[in_order]
    price = float(steps.rates[taken[-1]])
    dearer = steps.rates[steps.places > steps.places[taken[-1]]]
    beyond = (
        dearer.min() if len(dearer) else 2 * price + np.ptp(problem.costs) / steps.reliefs.max()
    )
    return actions, price, float(price + beyond) / 2


def _list_steps(problem: Problem, actions: Ints) -> StepList:
    """List every case's first step back from `actions`, then every second one, and so on."""
    every_use = np.broadcast_to(problem.uses[0], problem.costs.shape)
    cases = np.arange(len(actions))
    places = np.full(len(actions), NO_LOSS)
    rounds: list[StepList] = []
    for _ in problem.priority[1:]:
        use = every_use[:, cases]
        reliefs = of_actions(np.ascontiguousarray(use), actions) - use
        can_step = (reliefs > LEAST_RELIEF).any(axis=0)
        cases = cases[can_step]
        actions = actions[can_step]
        places = places[can_step]
        reliefs = reliefs.compress(can_step, axis=1)

        costs = problem.costs.take(cases, axis=1)
        positions = np.arange(len(cases))
        margins = problem.margins[cases]
        losses = costs - costs[actions, positions]
        frees = reliefs > LEAST_RELIEF
        every_rate = np.divide(losses, reliefs, out=np.full_like(losses, np.inf), where=frees)
        rates = every_rate.min(axis=0)
        ties = (every_rate == rates) | (losses - rates * reliefs <= margins)
        actions = first_allowed(frees & ties, problem.priority)
        loses = (losses[actions, positions] > margins) & (rates > 0)
        rates = rates * loses
        with np.errstate(divide="ignore"):
            places = np.maximum(places, np.floor(RESOLUTION * np.log(rates) + 0.5))
        rounds.append(StepList(cases, actions, reliefs[actions, positions], rates, places))
    return StepList._make(map(np.concatenate, zip(*rounds, strict=True)))

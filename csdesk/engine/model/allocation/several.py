"""Meeting several limits at once, on any number of cases.

Each limit gets a price, at which every case can decide alone. Column generation finds the prices,
and a mix of a few such plans that is optimal if cases can be split. That mix is dealt out to whole
cases, and exchanges among those nearest to a tie settle what rounding left.
"""

from dataclasses import replace

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.model.allocation.problem import Problem, of_actions

_PENALTY = 1e6  # for going over a limit by one case's use, in typical stakes
_MOST_PLANS = 200
_SETTLED = 1e-4, 1e-7  # of a typical stake, or of all the stakes if that is more
_BUNDLES = 100
_NEAR_TIES = 300  # moves, of which every pair is tried
_WHOLE = 1 - 1e-9


def allocate_several(problem: Problem) -> tuple[Ints, Floats]:
    """Return the actions and each limit's price. If the limits cannot be met, they come near."""
    stake = float(np.ptp(problem.costs, axis=0).mean()) or 1.0
    units = np.array([np.ptp(use, axis=0).mean() or 1.0 for use in problem.uses])
    scaled = replace(
        problem,
        costs=(problem.costs - problem.costs.min(axis=0)) / stake,
        margins=problem.margins / stake,
        uses=tuple(use / unit for use, unit in zip(problem.uses, units, strict=True)),
        rooms=problem.rooms / units,
    )
    plans, prices = _mix_plans(scaled)
    actions = _exchange(problem, _deal_out(scaled, plans), prices * stake / units, units)
    return actions, prices * stake / units


def _mix_plans(problem: Problem) -> tuple[Ints, Floats]:
    """Return the actions of the best mix's plans, as plans by cases, and the limits' prices."""
    prices = np.zeros(len(problem.rooms))
    tried = []  # the prices that gave each plan
    best = np.inf
    tolerance = max(_SETTLED[0], _SETTLED[1] * problem.sizes.sum())
    totals: list[list[float]] = []
    for _ in range(_MOST_PLANS):
        plan = problem.priced(prices).cheapest()
        cost = problem.total(problem.costs, plan)
        used = problem.used(plan)
        if cost + prices @ (used - problem.rooms) >= best - tolerance:
            break
        is_known = any(np.array_equal([cost, *used], known) for known in totals)
        if is_known:  # the solver's own tolerance has been reached
            break
        tried.append(prices)
        totals.append([cost, *used])
        shares, prices, best = _solve(np.array([totals]), problem.rooms)
    return np.array(
        [problem.priced(tried[index]).cheapest() for index in np.flatnonzero(shares)]
    ), prices


def _deal_out(problem: Problem, plans: Ints) -> Ints:
    """Give each case its action from one of the plans.

    A linear program shares bundles of cases among the plans, and the cases of a bundle that it
    splits are bundled and shared again.
    """
    actions: Ints = plans[0].copy()
    cases = np.flatnonzero((plans != actions).any(axis=0))
    costs_and_uses = np.broadcast_arrays(problem.costs, *problem.uses)
    is_last = not len(cases)
    while not is_last:
        is_last = len(cases) <= _BUNDLES
        values = np.stack([array[plans[:, cases], cases].T for array in costs_and_uses], axis=2)
        values *= problem.sizes[cases, None, None]
        bundle = np.arange(len(cases)) * min(len(cases), _BUNDLES) // len(cases)
        totals = np.add.reduceat(values, np.unique(bundle, return_index=True)[1])
        actions[cases] = plans[0, cases]
        shares, *_ = _solve(totals - totals[:, :1], problem.rooms - problem.used(actions))
        actions[cases] = plans[shares.argmax(axis=1)[bundle], cases]
        split = cases[shares.max(axis=1)[bundle] < _WHOLE]
        is_last |= len(split) in (0, len(cases))
        cases = split
    return actions


def _solve(values: Floats, rooms: Floats) -> tuple[Floats, Floats, float]:
    """Share each item among its options, by a linear program.

    `values` are items by options by the cost and then each limit's use. It returns the shares as
    items by options, each limit's price, and the total cost.
    """
    from scipy.optimize import linprog  # slow to import

    items, options, _ = values.shape
    flat = values.reshape(items * options, -1)
    limits = len(rooms)
    solution = linprog(
        np.append(flat[:, 0], [_PENALTY] * limits),
        A_ub=np.hstack([flat[:, 1:].T, -np.eye(limits)]),
        b_ub=rooms,
        A_eq=np.hstack([np.eye(items).repeat(options, axis=1), np.zeros((items, limits))]),
        b_eq=np.ones(items),
        method="highs-ds",
    )
    if not solution.success:
        raise InputError("These limits could not be worked out together. Try fewer of them.")
    shares = solution.x[:-limits].reshape(items, options)
    return shares, (-solution.ineqlin.marginals).clip(0), solution.fun


def _exchange(problem: Problem, actions: Ints, prices: Floats, units: Floats) -> Ints:
    """Move one or two cases at a time, while that lessens the excess or else the cost."""
    priced = problem.priced(prices).costs
    cases = _near_ties(priced - of_actions(priced, actions), actions)
    costs_and_uses = np.broadcast_arrays(problem.costs, *problem.uses)
    values = np.stack([array[:, cases] for array in costs_and_uses]) * problem.sizes[cases]
    positions = np.arange(len(cases))
    least_gain = problem.margins[cases].max()
    over = problem.used(actions) - problem.rooms
    for _ in range(_NEAR_TIES):
        current = actions[cases]
        regrets = priced[:, cases] - priced[current, cases]
        regrets[current, positions] = np.inf
        most_moves = min(_NEAR_TIES, regrets.size - len(current))
        moves = np.argsort(regrets, axis=None, kind="stable")[:most_moves]
        new_actions, movers = np.unravel_index(moves, regrets.shape)
        changes = values[:, new_actions, movers] - values[:, current[movers], movers]
        # A move that is paired with itself is made alone.
        paired = changes[:, :, None] + changes[:, None] * (1 - np.eye(len(movers)))
        excess = ((over[:, None, None] + paired[1:]).clip(0) / units[:, None, None]).sum(axis=0)
        excess[(movers[:, None] == movers) & (new_actions[:, None] != new_actions)] = np.inf
        costs = np.where(excess == excess.min(), paired[0], np.inf)
        pair = list(np.unravel_index(costs.argmin(), costs.shape))
        current_excess = (over.clip(0) / units).sum()
        if (excess.min(), costs.min() + least_gain) >= (current_excess, 0):
            break
        actions[cases[movers[pair]]] = new_actions[pair]
        over += paired[1:, *pair]
    return actions


def _near_ties(regrets: Floats, actions: Ints) -> Ints:
    """Return the cases that lose the least by each change from one action to another."""
    kinds = len(regrets)
    most = max(1, _NEAR_TIES // (kinds * (kinds - 1)))
    chosen = []
    for action in range(kinds):
        cases = np.flatnonzero(actions == action)
        if len(cases) > most:
            others = np.delete(regrets.take(cases, axis=1), action, axis=0)
            cases = cases[np.argpartition(others, most, axis=1)[:, :most]].ravel()
        chosen.append(cases)
    return np.unique(np.concatenate(chosen))

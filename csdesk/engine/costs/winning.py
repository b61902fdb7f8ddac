"""At which probabilities an action is the one chosen, if at any.

All of this rests on an action's *leads*: cases by rivals by outcomes, what each rival costs more
than the action does. The action is chosen at probabilities p when `leads @ p` is nowhere negative.
"""

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import TIE_TOLERANCE, CostRule

# The linear programs to solve for one action. Cases left unsettled get the benefit of the doubt.
MOST_PROGRAMS = 200
# Far below the tie tolerance, or the two would cancel where an action ties with several rivals.
_ROUNDING = 1e-12


def find_leads(rule: CostRule, costs: Floats, action: int) -> Floats:
    """Return how much more each rival costs than this action: cases by rivals by outcomes.

    The leads are in units of each case's spread of costs, and nudged so that ties go as the rule
    has them.
    """
    priority = list(rule.action_priority)
    rank = priority.index(action)
    rivals = priority[:rank] + priority[rank + 1 :]
    nudges = np.where(np.arange(len(rivals)) < rank, -TIE_TOLERANCE, _ROUNDING)
    spreads = np.ptp(costs, axis=(1, 2), keepdims=True)
    leads = (costs[:, rivals] - costs[:, [action]]) / np.where(spreads > 0, spreads, 1.0)
    return np.asarray(leads + nudges[:, None])


def winning_range(leads: Floats, positive: int) -> tuple[Floats, Floats]:
    """Return, by case, from and to which chance of the positive outcome the action wins.

    It is for two outcomes. Both ends are NaN in a case where the action never wins.
    """
    at_0 = leads[:, :, 1 - positive]  # the leads when the positive outcome's chance is 0
    at_1 = leads[:, :, positive]
    with np.errstate(all="ignore"):
        crossing = at_0 / (at_0 - at_1)
    start = np.where(at_0 < 0, crossing, 0.0).max(axis=1)
    end = np.where(at_1 < 0, crossing, 1.0).min(axis=1)
    wins = (start <= end) & ~((at_0 < 0) & (at_1 < 0)).any(axis=1)
    return np.where(wins, start, np.nan), np.where(wins, end, np.nan)


def never_wins(leads: Floats, runner: Runner) -> tuple[Bools, bool]:
    """Mark the cases in which the action wins at no chances, and say whether all were settled.

    A linear program for each case would take minutes. But its solution, probabilities at which the
    action wins or a mix of rivals that always beats it, settles many other cases as well.
    """
    if leads.shape[2] == 2:
        return np.isnan(winning_range(leads, 0)[0]), True
    never = np.zeros(len(leads), dtype=np.bool_)
    wins_when_certain = np.asarray((leads >= 0).all(axis=1)).any(axis=1)
    unsettled = np.random.default_rng(0).permutation(np.flatnonzero(~wins_when_certain))
    for solved in range(MOST_PROGRAMS):
        if not len(unsettled):
            break
        runner.report("Checking the costs", solved / MOST_PROGRAMS)
        remaining = leads[unsettled]
        probabilities, mix = _solve_game(remaining[0])
        beaten = (mix @ remaining).max(axis=1) < 0
        settled = beaten | ((remaining @ probabilities).min(axis=1) >= 0)
        settled[0] = True
        never[unsettled[beaten]] = True
        unsettled = unsettled[~settled]
    return never, not len(unsettled)


def clearest_win(leads: Floats) -> Floats | None:
    """Return the probabilities at which the action wins one case by most, or None if it cannot."""
    probabilities, mix = _solve_game(leads)
    return None if (mix @ leads).max() < 0 else probabilities


def sufficient_chances(leads: Floats) -> Floats:
    """Return each outcome's chance from which the action wins one case, whatever the others are.

    It is NaN for an outcome of which even certainty is not enough.
    """
    worst = leads.min(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        needed = np.where(worst < 0, worst / (worst - leads), 0.0).max(axis=0)
    return np.where((leads >= 0).all(axis=0), needed, np.nan)


def winning_region(leads: Floats) -> Floats:
    """Return the corners, in order, of the probabilities that win one case of three outcomes."""
    corners = list(np.eye(3))
    for lead in leads:
        kept = []
        for here, there in zip(corners, corners[1:] + corners[:1], strict=True):
            ahead = lead @ here
            next_ahead = lead @ there
            if ahead >= 0:
                kept.append(here)
            if (ahead >= 0) != (next_ahead >= 0):
                kept.append(here + (there - here) * ahead / (ahead - next_ahead))
        corners = kept
    return np.reshape(corners, (-1, 3))


def _solve_game(leads: Floats) -> tuple[Floats, Floats]:
    """Return the probabilities that maximise the least lead, and the best mix of the rivals."""
    from scipy.optimize import linprog  # slow to import

    rivals, outcomes = leads.shape
    # The solver reads tiny entries as 0, and so would lose the nudges. A shift changes no solution.
    payoffs = leads + 2
    solution = linprog(
        c=[0.0] * outcomes + [-1.0],
        A_ub=np.column_stack([-payoffs, np.ones(rivals)]),
        b_ub=np.zeros(rivals),
        A_eq=[[1.0] * outcomes + [0.0]],
        b_eq=[1.0],
        bounds=[(0, None)] * outcomes + [(None, None)],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    return solution.x[:-1].clip(0), (-solution.ineqlin.marginals).clip(0)

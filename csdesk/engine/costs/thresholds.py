"""Where the best action changes as the probability of one of two outcomes grows (Elkan 1.3)."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.costs.rule import TIE_TOLERANCE, CostRule


@dataclass(frozen=True)
class ActionBand:
    """The action that is best over this range of the positive outcome's probability."""

    start: float
    end: float
    action: str


@dataclass(frozen=True)
class NormalForm:
    """A 2 by 2 table scaled and shifted so that its first column is 0, 1 (Elkan 1.1)."""

    actions: tuple[str, str]  # the right one for the negative outcome, then the other
    c01: float
    c11: float


def find_bands(rule: CostRule, costs: Floats, positive: int) -> tuple[ActionBand, ...]:
    """Split the chance of the outcome at index `positive` into bands, each with its best action.

    `costs` are those of one case with two outcomes, as actions by outcomes.
    """
    crossings = break_even(np.array(list(combinations(costs, 2))), positive)
    inside = crossings[(crossings > TIE_TOLERANCE) & (crossings < 1 - TIE_TOLERANCE)]
    bands: list[ActionBand] = []
    for start, end in pairwise([0.0, *sorted(inside.tolist()), 1.0]):
        if end - start < TIE_TOLERANCE:
            continue
        middle = (start + end) / 2
        expected = (1 - middle) * costs[:, 1 - positive] + middle * costs[:, positive]
        action = rule.table.actions[min(rule.action_priority, key=expected.__getitem__)]
        if bands and bands[-1].action == action:
            start = bands.pop().start
        bands.append(ActionBand(start, end, action))
    return tuple(bands)


def break_even(costs: Floats, positive: int) -> Floats:
    """Return Elkan's p* for each 2 by 2 case: the chance at which both actions cost the same."""
    extra = costs[:, 1] - costs[:, 0]
    with np.errstate(all="ignore"):
        return extra[:, 1 - positive] / (extra[:, 1 - positive] - extra[:, positive])


def threshold_range(costs: Floats, positive: int) -> tuple[float, float] | None:
    """Return the least and the greatest p* of 2 by 2 cases, or None if none is from 0 to 1."""
    switches = break_even(costs, positive)
    switches = switches[(switches >= 0) & (switches <= 1)]
    return (float(switches.min()), float(switches.max())) if len(switches) else None


def find_normal_form(rule: CostRule, costs: Floats, positive: int) -> NormalForm | None:
    """Return the normal form of one 2 by 2 case.

    It is None unless a false positive costs more than a true negative.
    """
    first = rule.right_actions[1 - positive]
    (c00, c01), (c10, c11) = costs[np.ix_([first, 1 - first], [1 - positive, positive])].tolist()
    if c10 <= c00:
        return None
    actions = rule.table.actions[first], rule.table.actions[1 - first]
    return NormalForm(actions, (c01 - c00) / (c10 - c00), (c11 - c00) / (c10 - c00))

"""Where the best action changes as the probability of one of two outcomes grows (Elkan 1.3)."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from csdesk.engine.arrays import Floats
from csdesk.engine.costs.rule import TIE_TOLERANCE, CostRule, has_costs
from csdesk.engine.wording import listing, percent, quote

_MOST_OUTCOMES_SPELLED_OUT = 4


@dataclass(frozen=True)
class Band:
    """The action that is best from this probability of the positive outcome up to the next band."""

    start: float
    action: str


def find_bands(rule: CostRule, costs: Floats, positive: int) -> list[Band]:
    """For the costs of one case with two outcomes, given as actions by outcomes."""
    crossings = break_even(np.array(list(combinations(costs, 2))), positive)
    inside = crossings[(crossings > TIE_TOLERANCE) & (crossings < 1 - TIE_TOLERANCE)]
    bands: list[Band] = []
    for start, end in pairwise([0.0, *sorted(inside.tolist()), 1.0]):
        if end - start < TIE_TOLERANCE:
            continue
        middle = (start + end) / 2
        expected = (1 - middle) * costs[:, 1 - positive] + middle * costs[:, positive]
        action = rule.table.actions[min(rule.action_priority, key=expected.__getitem__)]
        if not bands or bands[-1].action != action:
            bands.append(Band(start, action))
    return bands


def break_even(costs: Floats, positive: int) -> Floats:
    """For each 2 by 2 case, the probability at which both actions cost the same: Elkan's p*."""
    extra = costs[:, 1] - costs[:, 0]
    with np.errstate(all="ignore"):
        return extra[:, 1 - positive] / (extra[:, 1 - positive] - extra[:, positive])


def describe_rule(rule: CostRule, costs: Floats, positive: int) -> str:
    """What the costs of these cases imply, in a sentence or two."""
    known = costs[has_costs(costs)]
    if not len(known):
        return "Each case gets the action with the least expected cost."
    if len(rule.table.outcomes) > 2:
        return _describe_many_outcomes(rule, known.mean(axis=0))

    outcome = quote(rule.table.outcomes[positive])
    if not rule.table.columns:
        return f"Choose {_describe_bands(find_bands(rule, known[0], positive), outcome)}."
    typical = _describe_bands(find_bands(rule, np.median(known, axis=0), positive), outcome)
    sentence = f"For a typical case, choose {typical}."
    if len(rule.table.actions) > 2:
        return f"{sentence} The switch points vary with {listing(rule.table.columns)}."
    switches = break_even(known, positive)
    switches = switches[(switches >= 0) & (switches <= 1)]
    if not len(switches) or np.ptp(switches) < TIE_TOLERANCE:
        return sentence
    return (
        f"{sentence} The switch varies with {listing(rule.table.columns)}, "
        f"from {percent(switches.min())} to {percent(switches.max())}."
    )


def _describe_bands(bands: list[Band], outcome: str) -> str:
    first, *later = bands
    if not later:
        return f"{quote(first.action)}, whatever the chance of {outcome}"
    parts = [
        f"{quote(first.action)} when the chance of {outcome} is below {percent(later[0].start)}",
        *(f"{quote(band.action)} from {percent(band.start)}" for band in later),
    ]
    return f"{', '.join(parts[:-1])}, and {parts[-1]}"


def _describe_many_outcomes(rule: CostRule, typical: Floats) -> str:
    sentence = "Weigh each action's costs by the chance of each outcome, and choose the cheapest."
    if len(rule.table.outcomes) > _MOST_OUTCOMES_SPELLED_OUT:
        return sentence
    certain = [
        f"{quote(rule.table.actions[min(rule.action_priority, key=costs.__getitem__)])} "
        f"for {quote(outcome)}"
        for outcome, costs in zip(rule.table.outcomes, typical.T, strict=True)
    ]
    return f"{sentence} When the outcome is certain, that is {', '.join(certain)}."

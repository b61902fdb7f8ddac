"""How many of the cases that need attention get it: sensitivity, specificity and precision."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.wording import listing, percent
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.intervals import Share, share_of


@dataclass(frozen=True)
class Hits:
    """The cases by whether they were flagged and whether they were sought.

    A case is flagged if it gets one of `actions`, and sought if it has one of `outcomes`. A share
    of no cases is None.
    """

    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    counts: tuple[tuple[float, ...], ...]  # flagged and not, by sought and not
    sensitivity: Share | None
    specificity: Share | None
    precision: Share | None


def flagging_actions(assessment: Assessment, outcome: int) -> Bools:
    """Mark the actions that catch an outcome: its right one, and all that beat doing the usual.

    So a further test counts as catching an illness, as treating it does.
    """
    rule = assessment.rule
    costs = assessment.costs[:, :, outcome].mean(axis=0)
    catches = costs < costs[usual_action(rule)]
    if rule.right_actions[outcome] == usual_action(rule):
        catches[:] = False
    catches[rule.right_actions[outcome]] = True
    return np.asarray(catches)


def usual_action(rule: CostRule) -> int:
    """Return the right action for the commonest outcome."""
    return rule.right_actions[rule.class_priority[-1]]


def count_hits(assessment: Assessment, outcome: int | None = None) -> Hits:
    """Count the hits for one outcome, or else for all that call for more than the usual action."""
    assessment = assessment.left_alone
    rule = assessment.rule
    cases = assessment.cases
    table = rule.table
    unusual = np.array(rule.right_actions) != usual_action(rule)
    if outcome is None and unusual.sum() > 1:
        sought_outcomes = unusual
        flagging = np.arange(len(table.actions)) != usual_action(rule)
    else:
        if outcome is None:
            outcome = int(unusual.argmax()) if unusual.any() else rule.class_priority[0]
        sought_outcomes = np.arange(len(table.outcomes)) == outcome
        flagging = flagging_actions(assessment, outcome)
    is_sought = sought_outcomes[cases.outcomes]
    is_flagged = flagging[assessment.actions]

    def share(part: Bools, whole: Bools) -> Share | None:
        return share_of(part[whole], cases.weights[whole], cases.sampling_units[whole])

    counts = np.bincount(2 * ~is_flagged + ~is_sought, cases.weights, 4).reshape(2, 2)
    return Hits(
        tuple(name for name, flags in zip(table.actions, flagging, strict=True) if flags),
        tuple(name for name, is_in in zip(table.outcomes, sought_outcomes, strict=True) if is_in),
        tuple(map(tuple, counts.tolist())),
        sensitivity=share(is_flagged, is_sought),
        specificity=share(~is_flagged, ~is_sought),
        precision=share(is_sought, is_flagged),
    )


def describe_hits(hits: Hits) -> str:
    """State the sensitivity and the precision in plain words."""
    actions = listing(hits.actions, "or")
    outcomes = listing(hits.outcomes, "or")
    if hits.sensitivity is None:
        return f"None of the judged cases turned out {outcomes}."
    if hits.precision is None:
        return f"No case gets {actions}, so none of the {outcomes} ones is caught."
    return (
        f"{percent(hits.sensitivity.value)} of the {outcomes} cases get {actions}. Of the "
        f"cases that get {actions}, {percent(hits.precision.value)} turn out {outcomes}."
    )

"""Noticing that outcomes are known only for selected cases, such as the approved ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.data.dataset import Cases
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.summary import Spending

_BY_CHANCE = 0.001
_UNEVEN = 0.8  # the least coverage of an action, over the greatest
_USUAL_SHARE = 0.03  # an action that was rarer in the test may well be absent
_NEARLY_ABSENT = 0.1  # of its share in the test
_FEWEST_EXPECTED = 10


@dataclass(frozen=True)
class Coverage:
    """The cases that get one action, and how those with an outcome turned out."""

    action: str
    rows: int
    known: int
    cost: float | None  # per case with an outcome
    expected_cost: float | None


def measure_coverage(actions: Ints, assessment: Assessment) -> list[Coverage]:
    """For each action, count its cases and those with an outcome, and work out their cost.

    `actions` has one for every row of the table, which is UNDECIDED for a row that is left out.
    """
    cases = assessment.cases
    rule = assessment.rule
    expected = rule.choose(assessment.probabilities, assessment.costs)[1].T

    def cover(action: int, name: str) -> Coverage:
        weights = cases.weights * (actions[cases.rows] == action)
        cost, promised = (
            float(np.average(costs[action], weights=weights)) if weights.any() else None
            for costs in (assessment.realised, expected)
        )
        known = actions[assessment.predictions.cases.rows] == action
        return Coverage(name, int((actions == action).sum()), int(known.sum()), cost, promised)

    return list(starmap(cover, enumerate(rule.table.actions)))


def find_selection(
    coverage: Sequence[Coverage], cases: Cases, tested: Spending | None, classes: Sequence[str]
) -> str:
    """Say why the cases with an outcome do not stand for all, or return "" if they seem to."""
    from scipy.stats import chi2_contingency  # slow to import

    outcomes = np.unique(cases.outcomes)
    if tested and len(outcomes) == 1:
        others = 1 - np.array(tested.counts)[:, outcomes[0]].sum() / tested.weight
        if others * len(cases.rows) >= _FEWEST_EXPECTED:
            return (
                f"Every outcome that is known is {quote(classes[outcomes[0]])}, so the others seem "
                "to be missing. If the file lists only those, say what the others are (--unlisted)."
            )
    taken = [action for action in coverage if action.rows]
    known, rows = np.array([(action.known, action.rows) for action in taken]).T
    shares = known / rows
    if (
        shares.min() < _UNEVEN * shares.max()
        and chi2_contingency([known, rows - known]).pvalue < _BY_CHANCE
    ):
        least = taken[shares.argmin()]
        most = taken[shares.argmax()]
        return (
            f"Outcomes are known for {percent(shares.max())} of the cases that get "
            f"{quote(most.action)}, "
            f"but for {percent(shares.min())} of those that get {quote(least.action)}."
        )
    if tested is None:
        return ""
    counts = np.array(tested.counts) / tested.weight
    for covered, share in zip(coverage, counts.sum(axis=1), strict=True):
        expected = share * rows.sum()
        if (
            share >= _USUAL_SHARE
            and expected >= _FEWEST_EXPECTED
            and covered.rows < _NEARLY_ABSENT * expected
        ):
            return (
                f"{percent(covered.rows / rows.sum())} of these cases get "
                f"{quote(covered.action)}, against {percent(share)} in the test, so such cases "
                "seem to have been left out of the file."
            )
    return ""

"""What follows if a quantity in the costs is not what the table says."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.quantities import Quantity, list_quantities, with_value
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.baselines import baseline_actions, saving_against
from csdesk.engine.model.scenario import Scenario

NEAR_THE_BEST = 0.05  # of the saving that retuning is expected to give
SWING = 0.25  # by which each quantity is moved, to rank them
_FACTORS = np.round(np.arange(0, 4.01, 0.1), 2)
_MOST_TERMS = 12


@dataclass(frozen=True, eq=False)
class WhatIf:
    """The result at each value of one quantity, against the headline's baseline."""

    quantity: Quantity
    values: Floats  # or factors, if the quantity differs by case
    stated: int  # the position of the table's own value
    saved_as_now: Floats
    saved_anew: Floats
    changed: Floats  # the share of the decisions
    steady: tuple[int, int]  # the first and last value at which the present rule is near the best


class Swing(NamedTuple):
    """The saving of the present decisions if one quantity is lower or higher than stated."""

    quantity: Quantity
    if_lower: float
    if_higher: float


def rank_quantities(assessment: Assessment, scenario: Scenario, runner: Runner) -> list[Swing]:
    """List the quantities by how far they move the saving. Of many terms, try the largest."""
    table = assessment.rule.table
    baseline = baseline_actions(assessment, scenario)
    money = np.zeros((len(table.actions), len(table.outcomes)))
    for actions in (assessment.actions, baseline.clip(0)):
        sizes = np.abs(assessment.spent(actions)) * assessment.shares
        money += assessment.sum_by_cell(actions, sizes)

    def money_in(term: Quantity) -> float:
        return float(sum(money[cell] for cell in term.cells))

    def swing(quantity: Quantity) -> Swing:
        values = quantity.stated * np.array([1 - SWING, 1 + SWING])
        if quantity.is_share and quantity.stated <= 1:
            values = values.clip(max=1)
        repriced = (
            assessment.repriced(with_value(table, quantity, value)) for value in values.tolist()
        )
        lower, higher = (
            saving_against(varied, baseline, assessment.actions) for varied in repriced
        )
        return Swing(quantity, lower, higher)

    quantities = list_quantities(table)
    named = [quantity for quantity in quantities if not quantity.cells]
    terms = sorted(filter(money_in, quantities), key=money_in, reverse=True)[:_MOST_TERMS]
    swings = runner.map("Ranking the assumptions", swing, [*named, *terms])
    finite = [result for result in swings if np.isfinite([result.if_lower, result.if_higher]).all()]
    return sorted(finite, key=lambda result: -abs(result.if_higher - result.if_lower))


def vary(assessment: Assessment, scenario: Scenario, quantity: Quantity, runner: Runner) -> WhatIf:
    """Work out the saving as a quantity runs from 0 to four times its stated value.

    A share stops at 100%, and any other quantity that is stated as 0 runs from -1 to 1.
    """
    table = assessment.rule.table
    now = assessment.actions
    baseline = baseline_actions(assessment, scenario)
    stated = quantity.stated
    values = _FACTORS * stated if stated else _FACTORS / 2 - 1
    if quantity.is_share and 0 <= stated <= 1:
        values = np.unique([stated, *np.linspace(0, min(4 * stated, 1) or 1, len(_FACTORS))])

    def try_value(value: float) -> tuple[float, ...] | None:
        """Return a row of the value, both savings, the share changed, and `_is_near`."""
        varied = assessment.under(assessment.policy.with_costs(with_value(table, quantity, value)))
        if (varied.is_counted != assessment.is_counted).any():  # as when it divides by the value
            return None
        saved = (saving_against(varied, baseline, actions) for actions in (now, varied.actions))
        return value, *saved, varied.shares[now != varied.actions].sum(), _is_near(varied, now)

    tried = list(filter(None, runner.map("Varying the assumption", try_value, values.tolist())))
    values, saved_as_now, saved_anew, changed, is_near = np.array(tried).T
    at = int(np.abs(values - stated).argmin())
    far = np.flatnonzero(is_near == 0)
    first_steady = int(far[far < at].max(initial=-1)) + 1
    last_steady = int(far[far > at].min(initial=len(values))) - 1
    return WhatIf(
        quantity=quantity,
        values=values,
        stated=at,
        saved_as_now=saved_as_now,
        saved_anew=saved_anew,
        changed=changed,
        steady=(first_steady, last_steady),
    )


def _is_near(varied: Assessment, actions: Ints) -> bool:
    """Return whether the actions are near the best by expected costs, which luck does not move."""
    weighted = varied.rule.choose(varied.probabilities, varied.costs)[1] * varied.shares[:, None]
    cases = np.arange(len(actions))
    present_cost = weighted[cases, actions].sum()
    retuned_cost = weighted[cases, varied.actions].sum()
    singles = weighted.sum(axis=0)[varied.allowed_actions or varied.single_actions]
    saving = max(0, singles.min() - retuned_cost)
    return bool(present_cost - retuned_cost <= NEAR_THE_BEST * saving + 1e-12 * abs(retuned_cost))

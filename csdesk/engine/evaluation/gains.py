"""Putting cases in order of what their decisions are expected to gain."""

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.model.policy import Decisions, Policy


def default_action(policy: Policy, card: ModelCard, unless: int | None = None) -> int:
    """What a case would get without the model, which its gain is measured against.

    It is the baseline, else an action that moves no money, else the commonest in the test. An
    action that the limits ration cannot be what everyone gets, and so comes last.
    """
    table, spending = policy.rule.table, card.evaluation.spending

    def precedence(at: int) -> tuple[float, ...]:
        name = table.actions[at]
        is_baseline = spending and not spending.is_against_today and spending.baseline == name
        is_free = name in table.no_cashflow or all(
            each.constant == 0 for each in table.formulas[at]
        )
        cases = sum(spending.counts[at]) if spending else 0
        return at == unless, _is_rationed(policy, at), not is_baseline, not is_free, -cases

    return min(range(len(table.actions)), key=precedence)


def expected_gains(decisions: Decisions, default: int) -> Floats:
    """NaN for an undecided case."""
    costs, actions = decisions.expected_costs, decisions.actions
    gains = costs[:, default] - costs[np.arange(len(actions)), actions]
    return np.where(actions == UNDECIDED, np.nan, gains)


def ranking_keys(decisions: Decisions, default: int) -> tuple[Floats, Floats]:
    """For `np.lexsort`. Of cases that gain alike, the next in line for another action is first."""
    costs = decisions.expected_costs
    shortfalls = np.delete(costs, default, axis=1).min(axis=1) - costs[:, default]
    return shortfalls, -expected_gains(decisions, default)


def _is_rationed(policy: Policy, action: int) -> bool:
    table = policy.rule.table
    return any(
        table.spend_formulas[action].constant != 0
        if each.kind is LimitKind.BUDGET
        else each.counts_cases and each.action == table.actions[action]
        for each in policy.limits
    )

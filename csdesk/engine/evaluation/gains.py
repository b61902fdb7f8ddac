"""Putting cases in order of what their decisions are expected to gain."""

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.model.policy import Decisions, Policy

_PREVAILING = 0.6  # of the cases
_LAST = np.finfo(np.float64).max


def default_action(policy: Policy, card: ModelCard, unless: int | None = None) -> int:
    """Return what a case gets if nobody acts on it. A list's gains are measured against that.

    It is the right action for the commonest outcome, such as to approve or to skip. Where actions
    have effects, it is the one that costs least in itself. If no outcome prevails, it is an action
    that moves no money. One that a limit rations comes last, as not everyone could get it.
    """
    rule = policy.rule
    spending = card.evaluation.spending
    table = rule.table
    counts = np.array(spending.counts) if spending else np.zeros(np.shape(table.cells))
    outcome_counts = counts.sum(axis=0)
    commonest = int(outcome_counts.argmax()) if spending else rule.class_priority[-1]
    prevails = outcome_counts[commonest] >= _PREVAILING * outcome_counts.sum()

    def precedence(action: int) -> tuple[bool, ...]:
        """Return a sort key in which each False speaks for the action, the weightiest first."""
        is_usual = action == rule.right_actions[commonest]
        is_free = table.actions[action] in table.no_cashflow or all(
            formula.constant == 0 for formula in table.formulas[action]
        )
        return (
            action == unless,
            _is_rationed(policy, action),
            action != table.idle_action,
            not (is_usual and prevails),
            not is_free,
            not is_usual,
        )

    by_use = np.argsort(-counts.sum(axis=1), kind="stable").tolist()
    return int(min(by_use, key=precedence))


def expected_gains(decisions: Decisions, default: int) -> Floats:
    """Return what each case's action is expected to gain over `default`, or NaN if it has none."""
    costs = decisions.expected_costs
    actions = decisions.actions
    gains = costs[:, default] - costs[np.arange(len(actions)), actions]
    return np.where(actions == UNDECIDED, np.nan, gains)


def ranking_keys(decisions: Decisions, default: int) -> tuple[Floats, Floats]:
    """Return keys for `np.lexsort`: the cases to act on by their gain, then the next in line."""
    costs = decisions.expected_costs
    shortfalls = np.delete(costs, default, axis=1).min(axis=1) - costs[:, default]
    is_left_alone = decisions.actions == default
    return shortfalls, np.where(is_left_alone, _LAST, -expected_gains(decisions, default))


def _is_rationed(policy: Policy, action: int) -> bool:
    """Return whether a budget, or a limit on the number of cases, restricts this action."""
    table = policy.rule.table
    return any(
        table.spend_formulas[action].constant != 0
        if limit.kind is LimitKind.BUDGET
        else limit.counts_cases and limit.action == table.actions[action]
        for limit in policy.limits
    )

"""Limits that span the cases of one batch: a capacity for an action, or a floor on its recall."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, figure, percent, quote
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.data.target import require_class

_ROUNDING = 1e-9


class LimitKind(StrEnum):
    CASES = "cases"
    SHARE = "share"
    RECALL = "recall"


class Claims(NamedTuple):
    """All that a limit needs to know of each case."""

    actions: Ints  # without the limit
    others: Ints  # the best action but the limited one
    savings: Floats  # what the limited action is expected to save against that
    chances: Floats  # of the outcome to recall


@dataclass(frozen=True)
class Limit:
    kind: LimitKind
    action: str
    amount: float
    outcome: str = ""  # for recall

    def __post_init__(self) -> None:
        if self.kind is LimitKind.CASES:
            if not (self.amount >= 0 and float(self.amount).is_integer()):
                raise InputError(
                    "A limit is a whole number of cases or a share, not "
                    f"{figure(self.amount, 'g')}."
                )
        elif not 0 <= self.amount <= 1:
            raise InputError(
                f"A limit's {self.kind} is from 0% to 100%, not {figure(100 * self.amount, 'g')}%."
            )

    def spelled_as(self, rule: CostRule) -> "Limit":
        """This limit in the rule's own names. The default outcome is one that the action suits."""
        table = rule.table
        action = rule.table.find_action(self.action)
        if self.outcome:
            outcome = require_class(self.outcome, table.outcomes)
        else:
            served = (
                at for at in rule.class_priority if table.actions[rule.right_actions[at]] == action
            )
            outcome = next(served, rule.class_priority[0])
        return replace(self, action=action, outcome=table.outcomes[outcome])

    def describe(self) -> str:
        if self.kind is LimitKind.RECALL:
            least = f"{percent(self.amount)} of the {quote(self.outcome)} cases"
            return f"{quote(self.action)} for at least {least}"
        if self.kind is LimitKind.SHARE:
            return f"{quote(self.action)} for at most {percent(self.amount)} of the cases"
        return f"{quote(self.action)} for at most {count(int(self.amount), 'case')}"

    def allows_for_all(self, action: str, cases: int) -> bool:
        """Whether giving every one of so many cases this action keeps to the limit."""
        if self.kind is LimitKind.RECALL:
            return action == self.action or self.amount == 0
        room = self.amount * (cases if self.kind is LimitKind.SHARE else 1)
        return action != self.action or room >= cases

    def claims(self, rule: CostRule, probabilities: Floats, costs: Floats) -> Claims:
        limited = rule.table.actions.index(self.action)
        others, expected = rule.choose(probabilities, costs, barred=limited)
        savings = expected[np.arange(len(others)), others] - expected[:, limited]
        chances = probabilities[:, rule.table.outcomes.index(self.outcome)]
        return Claims(rule.choose(probabilities, costs)[0], others, savings, chances)

    def enforce(self, rule: CostRule, claims: Claims, weights: Floats | None = None) -> Ints:
        """The actions under the limit. Of cases that tie, the earlier gets the action."""
        limited = rule.table.actions.index(self.action)
        actions = claims.actions.copy()
        sizes = np.ones(len(actions)) if weights is None else weights / weights.mean()
        sizes = sizes * (actions != UNDECIDED)
        if self.kind is LimitKind.RECALL:
            actions[self._to_promote(claims, actions == limited, sizes * claims.chances)] = limited
            return actions
        room = self.amount * (sizes.sum() if self.kind is LimitKind.SHARE else 1)
        queue = np.flatnonzero(actions == limited)
        queue = queue[np.argsort(-claims.savings[queue], kind="stable")]
        refused = queue[np.cumsum(sizes[queue]) > room * (1 + _ROUNDING)]
        actions[refused] = claims.others[refused]
        return actions

    def _to_promote(self, claims: Claims, has_action: Bools, catches: Floats) -> Ints:
        """The cases that must also get the action, to reach the recall that chances promise."""
        lacking = (self.amount - _ROUNDING) * catches.sum() - catches[has_action].sum()
        queue = np.flatnonzero(~has_action & (catches > 0))
        queue = queue[np.argsort(-claims.savings[queue] / claims.chances[queue], kind="stable")]
        return np.asarray(queue[np.cumsum(catches[queue]) - catches[queue] < lacking])

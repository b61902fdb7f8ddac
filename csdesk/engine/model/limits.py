"""Limits that span the cases of one batch: capacities, a budget, and floors on recall."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import amount, count, figure, percent, quote
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.target import require_class

ROUNDING = 1e-9


class LimitKind(StrEnum):
    """What a limit bounds: an action's count or share of the cases, its recall, or the spend."""

    CASES = "cases"
    SHARE = "share"
    RECALL = "recall"
    BUDGET = "budget"


@dataclass(frozen=True)
class Limit:
    """A bound on the decisions of one batch.

    Each case uses some of it, by its action, and together they must fit in its room.
    """

    kind: LimitKind
    action: str  # none for a budget
    amount: float
    outcome: str = ""  # for recall

    def __post_init__(self) -> None:
        if self.kind is LimitKind.BUDGET:
            if not 0 <= self.amount < math.inf:
                raise InputError(
                    f"A budget is an amount from 0 up, not {figure(self.amount, 'g')}."
                )
        elif self.kind is LimitKind.CASES:
            if not (self.amount >= 0 and float(self.amount).is_integer()):
                raise InputError(
                    "A limit is a whole number of cases or a share, not "
                    f"{figure(self.amount, 'g')}."
                )
        elif not 0 <= self.amount <= 1:
            raise InputError(
                f"A limit's {self.kind} is from 0% to 100%, not {figure(100 * self.amount, 'g')}%."
            )

    @property
    def is_per_batch(self) -> bool:
        """Whether its amount stays the same however many cases there are."""
        return self.kind in (LimitKind.CASES, LimitKind.BUDGET)

    @property
    def counts_cases(self) -> bool:
        """Whether it bounds how many cases get an action, as a number or as a share."""
        return self.kind in (LimitKind.CASES, LimitKind.SHARE)

    def resolved_for(self, rule: CostRule) -> "Limit":
        """Return this limit in the rule's names, or raise InputError if it does not suit the rule.

        The default outcome is the rarest for which the action is right, or else the rarest of all.
        """
        table = rule.table
        if self.kind is LimitKind.BUDGET:
            if not table.spend:
                raise InputError(
                    "A budget needs to know what each action takes from it. Add a “spend” column "
                    "to the cost table."
                )
            return replace(self, action="", outcome="")
        action = rule.table.find_action(self.action)
        if self.outcome:
            outcome = require_class(self.outcome, table.outcomes)
        else:
            served = (
                column
                for column in rule.class_priority
                if table.actions[rule.right_actions[column]] == action
            )
            outcome = next(served, rule.class_priority[0])
        return replace(self, action=action, outcome=table.outcomes[outcome])

    def describe(self, unit: str) -> str:
        """State the limit as a phrase, such as "spending at most $500"."""
        match self.kind:
            case LimitKind.BUDGET:
                return f"spending at most {amount(self.amount, unit)}"
            case LimitKind.RECALL:
                least = f"{percent(self.amount)} of the {quote(self.outcome)} cases"
                return f"{quote(self.action)} for at least {least}"
            case LimitKind.SHARE:
                return f"{quote(self.action)} for at most {percent(self.amount)} of the cases"
        return f"{quote(self.action)} for at most {count(int(self.amount), 'case')}"

    def describe_demand(self, batch: int | None, unit: str) -> str:
        """State the limit as a sentence without its full stop."""
        of_batch = f" of every {figure(batch)}" if batch else ""
        match self.kind:
            case LimitKind.BUDGET:
                for_batch = f"for every {count(batch, 'case')}" if batch else "in a batch"
                return f"At most {amount(self.amount, unit)} is spent {for_batch}"
            case LimitKind.RECALL:
                least = f"At least {percent(self.amount)} of the {quote(self.outcome)} cases"
                return f"{least} are expected to get {quote(self.action)}"
            case LimitKind.SHARE:
                return f"At most {percent(self.amount)} of the cases get {quote(self.action)}"
        cases = "case gets" if self.amount == 1 and not batch else "cases get"
        return f"At most {figure(int(self.amount))}{of_batch} {cases} {quote(self.action)}"

    def describe_use(self, used: float, unit: str) -> str:
        """Say as a clause how much was used. `used` is in the terms of the limit's amount."""
        match self.kind:
            case LimitKind.BUDGET:
                return f"the decisions spend {amount(used, unit)}"
            case LimitKind.RECALL:
                caught = f"{percent(used)} of the {quote(self.outcome)} cases"
                return f"{quote(self.action)} reaches {caught}"
            case LimitKind.SHARE:
                return f"{quote(self.action)} goes to {percent(used)} of the cases"
        return f"{quote(self.action)} goes to {count(used, 'case')} of a batch"

    def use(self, table: CostTable, probabilities: Floats, spend: Floats) -> Floats:
        """Return how much of the limit each action uses, as cases by actions.

        One case may stand for all. Recall counts as a use below 0.
        """
        if self.kind is LimitKind.BUDGET:
            return spend
        is_limited = np.array([[action == self.action for action in table.actions]], np.float64)
        if self.kind is LimitKind.RECALL:
            return -is_limited * probabilities[:, [table.outcomes.index(self.outcome)]]
        return is_limited

    @property
    def room(self) -> float:
        """The most use that the limit allows, with some slack for the rounding of sums.

        That of a count or a budget is for one batch, and that of a share is for each case. That of
        a recall is negated, and is for each case that is expected to be of the outcome.
        """
        if self.kind is LimitKind.RECALL:
            return ROUNDING - self.amount
        return self.amount * (1 + ROUNDING)


def describe_limits(limits: Sequence[Limit], batch: int | None, unit: str) -> str:
    """Join the limits into one phrase, with the size of a batch for a count or a budget."""
    size = f" in a batch of {figure(batch)}" if batch else ""
    phrases = (limit.describe(unit) + (size if limit.is_per_batch else "") for limit in limits)
    return ", and ".join(phrases)

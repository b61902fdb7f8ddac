"""The decisions that are taken today: a column that records them, or a rule."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.recipe.fitting import evaluate_condition
from csdesk.engine.data.recipe.formula import parse_formula, rename_column
from csdesk.engine.data.tables.labels import TRUTHS, label_key
from csdesk.engine.data.tables.table import Column, Table
from csdesk.engine.data.target import find_class

TODAY = "today"  # as a baseline
MET = "1"
NOT_MET = "0"
_MOST_LABELS = 20


@dataclass(frozen=True)
class Today:
    """Where today's decisions come from, and which action each of their labels is.

    A label that is not mapped must name an action, or a class for its right action. Yes and no, or
    1 and 0, could mean either and so must be mapped.
    """

    column: str
    mapped: tuple[tuple[str, str], ...] = ()  # labels, each with its action
    condition: str = ""  # a formula in place of the column, whose labels are MET and NOT_MET

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return parse_formula(self.condition).columns if self.condition else [self.column]

    def describe_rule(self) -> str:
        """State the condition and its two actions, or return an empty text for a column."""
        if not self.condition:
            return ""
        actions = dict(self.mapped)
        return (
            f"{quote(actions[MET])} when {self.condition}, and otherwise {quote(actions[NOT_MET])}"
        )

    def renamed(self, old: str, new: str) -> "Today":
        """Follow a column's new name."""
        column = new if self.column == old else self.column
        return Today(column, self.mapped, rename_column(self.condition, old, new))

    def recorded(self, table: Table) -> Column:
        """Return the column of today's labels."""
        if not self.condition:
            return table.column(self.column)
        return evaluate_condition(self.condition, table)

    def actions(self, cases: Cases, rule: CostRule) -> Ints:
        """Return the index of each case's recorded action, or UNDECIDED if its cell is blank."""
        column = self.recorded(cases.table)
        values = column.values[cases.rows]
        actions = np.full(len(cases.rows), UNDECIDED)
        for value in column.distinct_values():
            label = column.label(value)
            if (action := self.action_of(label, rule)) is None:
                raise InputError(
                    f"{quote(column.name)} holds {quote(label)}. Say which action that is "
                    f"(--today-as), of {listing(rule.table.actions)}."
                )
            actions[values == value] = rule.table.actions.index(action)
        return actions

    def action_of(self, label: str, rule: CostRule) -> str | None:
        """Return the name of the action that a label stands for, or None if that is unclear."""
        table = rule.table
        for given, action in self.mapped:
            if find_class(given, (label,)):
                return table.find_action(action)
        if named := find_class(label, table.actions):
            return named
        if label_key(label) in TRUTHS:  # "yes, approved" is not "yes, defaulted"
            return None
        outcome = find_class(label, table.outcomes)
        return outcome and table.actions[rule.right_actions[table.outcomes.index(outcome)]]


def today_by_rule(condition: str, action: str, otherwise: str) -> Today:
    """Return today's decisions as a rule: `action` where the condition holds, else `otherwise`."""
    return Today("", ((MET, action), (NOT_MET, otherwise)), condition)


def labels_of_decisions(column: Column) -> list[str]:
    """List the column's labels, or none if they are too many to be decisions."""
    # The first rows rule out most number columns, without sorting them whole.
    first = column.values[:1000]
    if len(column.levels or np.unique(first[~np.isnan(first)])) > _MOST_LABELS:
        return []
    values = column.distinct_values()
    return list(map(column.label, values)) if len(values) <= _MOST_LABELS else []

"""Columns that record the decisions that are taken today."""

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Table
from csdesk.engine.data.target import find_class


def todays_actions(cases: Cases, name: str, rule: CostRule) -> Ints:
    """Each case's recorded action, or UNDECIDED. A class's name stands for its right action."""
    column = cases.table.column(name)
    values = column.values[cases.rows]
    actions = np.full(len(cases.rows), UNDECIDED)
    for value in column.distinct_values():
        if (action := _find_action(column, value, rule)) is None:
            raise InputError(
                f"{quote(column.name)} holds {quote(column.label(value))}, but today's decisions "
                f"must be named as the actions are: {listing(rule.table.actions)}."
            )
        actions[values == value] = action
    return actions


def columns_of_decisions(table: Table, target: str, rule: CostRule) -> list[str]:
    def holds_decisions(column: Column) -> bool:
        # The first rows rule out most number columns, without sorting them whole.
        values = column.values if column.type is ColumnType.CATEGORY else column.values[:1000]
        labels = len(column.levels) or len(np.unique(values[~np.isnan(values)]))
        if not 0 < labels <= len(rule.table.actions) + len(rule.table.outcomes):
            return False
        return all(
            _find_action(column, each, rule) is not None for each in column.distinct_values()
        )

    return [each.name for each in table.columns if each.name != target and holds_decisions(each)]


def _find_action(column: Column, value: float, rule: CostRule) -> int | None:
    label = column.label(value)
    table = rule.table
    if action := find_class(label, table.actions):
        return table.actions.index(action)
    outcome = find_class(label, table.outcomes)
    return rule.right_actions[table.outcomes.index(outcome)] if outcome else None

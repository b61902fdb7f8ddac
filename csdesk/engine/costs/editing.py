"""Changes to a cost table. Each returns a new table."""

from dataclasses import replace
from itertools import count

from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.labels import find_label


def set_cell(table: CostTable, row: int, column: int, text: str) -> CostTable:
    cells = [list(cells) for cells in table.cells]
    cells[row][column] = text.strip()
    return replace(table, cells=tuple(map(tuple, cells)))


def add_action(table: CostTable) -> CostTable:
    """The new cells are empty rather than 0, which would make the action a free winner."""
    names = (f"action {number}" for number in count(len(table.actions) + 1))
    name = next(name for name in names if not find_label(name, table.actions))
    empty = ("",) * len(table.outcomes)
    return replace(table, actions=(*table.actions, name), cells=(*table.cells, empty))


def rename_action(table: CostTable, row: int, name: str) -> CostTable:
    def renamed(action: str) -> str:
        return name.strip() if action == table.actions[row] else action

    return replace(
        table,
        actions=tuple(map(renamed, table.actions)),
        right_actions={outcome: renamed(right) for outcome, right in table.right_actions.items()},
        no_cashflow=frozenset(map(renamed, table.no_cashflow)),
    )


def remove_action(table: CostTable, row: int) -> CostTable:
    gone = table.actions[row]
    return replace(
        table,
        actions=table.actions[:row] + table.actions[row + 1 :],
        cells=table.cells[:row] + table.cells[row + 1 :],
        right_actions={name: right for name, right in table.right_actions.items() if right != gone},
        no_cashflow=table.no_cashflow - {gone},
    )


def mark_no_cashflow(table: CostTable, action: str) -> CostTable:
    return replace(table, no_cashflow=table.no_cashflow | {table.find_action(action)})

"""Changes to a cost table. Each returns a new table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from csdesk.engine.costs.rewriting import negate, subtract
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.data.tables.labels import find_label


def set_cell(table: CostTable, row: int, column: int, text: str) -> CostTable:
    cells = [list(cells) for cells in table.cells]
    cells[row][column] = text.strip()
    return replace(table, cells=tuple(map(tuple, cells)))


def rewrite_cells(table: CostTable, rewrite: Callable[[str, int], str]) -> CostTable:
    """`rewrite` is given each cell's text and column."""
    columns = range(len(table.outcomes))
    return replace(table, cells=tuple(tuple(map(rewrite, row, columns)) for row in table.cells))


def add_action(table: CostTable) -> CostTable:
    """The new cells are empty rather than 0, which would make the action a free winner."""
    names = (f"action {number}" for number in count(len(table.actions) + 1))
    name = next(name for name in names if not find_label(name, table.actions))
    empty = ("",) * len(table.outcomes)
    return replace(table, actions=(*table.actions, name), cells=(*table.cells, empty))


def rename_action(table: CostTable, row: int, name: str) -> CostTable:
    names = [*table.actions[:row], name.strip(), *table.actions[row + 1 :]]
    return _rename(table, names, table.outcomes)


def rename_outcomes(table: CostTable, names: Sequence[str]) -> CostTable:
    """Actions that were all named after the outcomes follow them."""
    renamed = dict(zip(table.outcomes, names, strict=True))
    follow = set(table.actions) == set(table.outcomes)
    return _rename(table, [renamed[each] if follow else each for each in table.actions], names)


def remove_action(table: CostTable, action: str) -> CostTable:
    row = table.actions.index(action)
    rights = table.right_actions
    return replace(
        table,
        actions=table.actions[:row] + table.actions[row + 1 :],
        cells=table.cells[:row] + table.cells[row + 1 :],
        right_actions={outcome: right for outcome, right in rights.items() if right != action},
        no_cashflow=table.no_cashflow - {action},
    )


def set_right_action(table: CostTable, outcome: str, action: str | None) -> CostTable:
    """None leaves it to the rule: the action of the same name, else the cheapest."""
    stated = {**table.right_actions, outcome: action}
    return replace(table, right_actions={name: right for name, right in stated.items() if right})


def mark_no_cashflow(table: CostTable, action: str, marked: bool = True) -> CostTable:
    own = {table.find_action(action)}
    actions = table.no_cashflow | own if marked else table.no_cashflow - own
    return replace(table, no_cashflow=actions)


def restate(table: CostTable, accounting: Accounting) -> CostTable:
    """The same meaning as costs or as benefits."""
    if accounting is table.accounting:
        return table
    return reinterpret(rewrite_cells(table, lambda text, _: negate(text)))


def reinterpret(table: CostTable) -> CostTable:
    """The same cells with the opposite meaning."""
    return replace(table, accounting=table.accounting.opposite)


def transpose(table: CostTable) -> CostTable:
    cells = tuple(zip(*table.cells, strict=True))
    rights = {action: outcome for outcome, action in table.right_actions.items()}
    return CostTable(
        table.outcomes, table.actions, cells, table.accounting, rights, unit=table.unit
    )


def move_to_baseline(table: CostTable, action: str) -> CostTable:
    """Measure everything from this action. No decision changes, since whole columns shift."""
    baseline = table.cells[table.actions.index(action)]
    return rewrite_cells(table, lambda text, column: subtract(text, baseline[column]))


def _rename(table: CostTable, actions: Sequence[str], outcomes: Sequence[str]) -> CostTable:
    action = dict(zip(table.actions, actions, strict=True))
    outcome = dict(zip(table.outcomes, outcomes, strict=True))
    return replace(
        table,
        actions=tuple(actions),
        outcomes=tuple(outcomes),
        right_actions={outcome[name]: action[right] for name, right in table.right_actions.items()},
        no_cashflow=frozenset(action[name] for name in table.no_cashflow),
    )

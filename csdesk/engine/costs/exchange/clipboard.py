"""Copying to and pasting from a spreadsheet. Column 0 holds the actions' names."""

import csv
import io
import re
from dataclasses import replace

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count
from csdesk.engine.costs.editing import add_action, rename_action, set_cell
from csdesk.engine.costs.exchange.files import (
    AS_TYPED,
    CORNER,
    CORNER_WORDS,
    Rows,
    join_rows,
    table_from_grid,
    table_rows,
)
from csdesk.engine.costs.exchange.notation import standardise
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.tables.formats.delimited import parse_grid
from csdesk.engine.data.tables.guarding import unguard
from csdesk.engine.data.tables.labels import label_key

_NAME = "The pasted text"
_MOST_ROWS = 200
_LONGEST_TEXT = 100_000


def copy_table(table: CostTable, decimal_mark: str) -> str:
    """Return the whole table, with its headings, as tab-separated text."""
    return join_rows(table_rows(table, decimal_mark), "\t")


def copy_block(table: CostTable, rows: slice, columns: slice, decimal_mark: str) -> str:
    """Return some rows and columns as tab-separated text.

    It has only names and costs, which are what a block can paste back.
    """
    body = table_rows(table, decimal_mark)[1 : len(table.actions) + 1]
    return join_rows([row[: len(table.outcomes) + 1][columns] for row in body[rows]], "\t")


def paste(table: CostTable, text: str, row: int, column: int) -> CostTable:
    """Return the table with tab-separated text laid over it from this cell.

    Text with headings and names of actions replaces the table instead.
    """
    if len(text) > _LONGEST_TEXT or text.count("\n") > _MOST_ROWS:
        raise InputError(f"{_NAME} is too long to be a cost table.")
    records = csv.reader(io.StringIO(text, newline=""), delimiter="\t")
    block = [
        [unguard(cell.strip()) for cell in cells] for cells in records if "".join(cells).strip()
    ]
    if not block:
        raise InputError("There is no text to paste. Copy some cells in a spreadsheet first.")
    if _names_outcomes(block[0], table):  # headings, but no names of actions
        order = [list(map(label_key, block[0])).index(label_key(name)) for name in table.outcomes]
        padded = [cells + [""] * len(order) for cells in block[1:]]
        rows = [[cells[position] for position in order] for cells in padded]
        return _paste_block(table, rows, 0, 1) if rows else table
    corner = re.split("[,;]", block[0][0])[0]
    is_corner = CORNER.fullmatch(corner) or corner.lower() in ("", "action")
    if len(block) > 2 and (is_corner or _names_outcomes(block[0][1:], table)):
        return _paste_table(table, text)
    return _paste_block(table, block, row, column)


def _names_outcomes(cells: list[str], table: CostTable) -> bool:
    """Say whether these cells are the names of the table's outcomes.

    Outcomes such as 0 and 1 do not count, since a row of costs can look the same.
    """
    is_text = any(re.search(r"[^\W\d]", cell) for cell in cells)
    return is_text and sorted(map(label_key, cells)) == sorted(map(label_key, table.outcomes))


def _paste_table(table: CostTable, text: str) -> CostTable:
    """Read text as a whole cost table, which keeps the old unit and assumptions if it has none."""
    grid = parse_grid(text.encode(), _NAME, AS_TYPED, CORNER_WORDS)
    if not CORNER.fullmatch(grid.header[0]):
        grid = replace(grid, header=[table.accounting, *grid.header[1:]])
    pasted = table_from_grid(grid, _NAME)
    assumptions = pasted.assumptions or table.assumptions
    return replace(pasted, unit=pasted.unit or table.unit, assumptions=assumptions)


def _paste_block(table: CostTable, block: Rows, row: int, column: int) -> CostTable:
    """Lay a block of cells over the table from this cell, adding actions as needed."""
    width = max(map(len, block))
    outcomes = len(table.outcomes)
    # A block of whole rows can go only one way, whichever of their cells is selected.
    if width == outcomes + 1:
        column = 0
    elif width == outcomes and (column > 0 or not re.match(r"[^\W\d]", block[0][0])):
        column = 1
    if column + width > outcomes + 1 or (row >= len(table.actions) and width < outcomes):
        raise InputError(
            f"{_NAME}, {count(width, 'column')} wide, does not fit here. Select an action's name "
            f"or one of its {outcomes} costs."
        )
    while len(table.actions) < row + len(block):
        table = add_action(table)
    if column == 0:
        table = _paste_names(table, [cells.pop(0) for cells in block], row)
    texts = iter(standardise([cell for cells in block for cell in cells], trust_points=False))
    for down, cells in enumerate(block):
        for across in range(len(cells)):
            table = set_cell(table, row + down, max(column - 1, 0) + across, next(texts))
    return table


def _paste_names(table: CostTable, names: list[str], row: int) -> CostTable:
    """Give the actions these names, from this row down.

    Of several names, marks stay with a name rather than with a position, since the rows may be in a
    new order.
    """
    if len(names) == 1:
        return rename_action(table, row, names[0])
    actions = (*table.actions[:row], *names, *table.actions[row + len(names) :])
    rights = {outcome: right for outcome, right in table.right_actions.items() if right in actions}
    marked = table.no_cashflow & set(actions)
    effects = tuple(effect for effect in table.effects if effect.action in actions)
    return replace(
        table, actions=actions, right_actions=rights, no_cashflow=marked, effects=effects
    )

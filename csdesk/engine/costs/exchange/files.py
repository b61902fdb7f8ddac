"""Reading and writing cost files."""

import csv
import io
import re
from dataclasses import replace
from functools import reduce
from itertools import islice
from pathlib import Path

import pandas as pd

from csdesk.engine.base.files import write_bytes
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.editing import mark_no_cashflow
from csdesk.engine.costs.exchange.notation import localise, standardise
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.data.tables.formats.any_format import read_grid
from csdesk.engine.data.tables.formats.grid import Grid
from csdesk.engine.data.tables.guarding import guard, unguard
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.options import Reading

RIGHT_ACTION_ROW = "right action"
NO_CASHFLOW_COLUMN = "no cashflow"
WEKA_SUFFIX = ".cost"
AS_TYPED = Reading(keep_all_rows=True)
CORNER_WORDS = ("cost", "benefit")
CORNER = re.compile(r"(?P<kind>cost|benefit)s?\s*(?:\((?P<unit>.*)\))?", re.IGNORECASE)
_WORKBOOKS = (".xlsx", ".xls", ".ods")


def read_cost_table(path: Path) -> CostTable:
    name = quote(path.name)
    try:
        return table_from_grid(read_grid(path, AS_TYPED, CORNER_WORDS, Runner()), name)
    except InputError:
        if path.suffix.lower() != WEKA_SUFFIX or not path.is_file():
            raise
    raise InputError(
        f"{name} is a Weka cost file, which names no classes. Open it in the window's Costs step, "
        "confirm how to read it, and save it as CSV."
    )


def table_from_grid(grid: Grid, name: str) -> CostTable:
    corner, *outcomes = map(unguard, grid.header)
    heading = CORNER.fullmatch(corner)
    if heading is None:
        raise InputError(
            f"{name} is not a cost table: its top left cell must say “cost” or “benefit”, "
            f"not {quote(corner)}."
        )
    rows = [[unguard(cell.strip()) for cell in row] for row in grid.body.to_numpy().tolist()]

    rights = rows.pop()[1:] if rows and label_key(rows[-1][0]) == RIGHT_ACTION_ROW else []
    marked = []
    if outcomes and label_key(outcomes[-1]) == NO_CASHFLOW_COLUMN:
        outcomes.pop()
        marked = [row[0] for row in rows if _is_marked(row.pop())]

    cells = iter(standardise([cell for row in rows for cell in row[1:]], grid.separator == ","))
    table = CostTable(
        actions=tuple(row[0] for row in rows),
        outcomes=tuple(outcomes),
        cells=tuple(tuple(islice(cells, len(outcomes))) for _ in rows),
        accounting=Accounting(heading["kind"].lower()),
        unit=(heading["unit"] or "").strip(),
    )
    stated = zip(outcomes, rights, strict=False)
    right_actions = {outcome: table.find_action(action) for outcome, action in stated if action}
    return reduce(mark_no_cashflow, marked, replace(table, right_actions=right_actions))


def _is_marked(cell: str) -> bool:
    if label_key(cell) not in ("yes", "no", ""):
        raise InputError(f"The “no cashflow” column takes “yes” or “no”, not {quote(cell)}.")
    return label_key(cell) == "yes"


Rows = list[list[str]]


def write_cost_table(table: CostTable, path: Path, decimal_mark: str = ".") -> None:
    """A decimal comma goes with semicolons between the cells, as spreadsheets have it."""
    if path.suffix.lower() in _WORKBOOKS:  # a spreadsheet would refuse text under such a name
        raise InputError(f"A cost table is saved as CSV, so it cannot be {quote(path.name)}.")
    text = join_rows(table_rows(table, decimal_mark), ";" if decimal_mark == "," else ",")
    # Without a byte order mark, Excel garbles a unit such as €.
    write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"), path)


def table_rows(table: CostTable, decimal_mark: str) -> Rows:
    corner = f"{table.accounting} ({table.unit})" if table.unit else table.accounting.value
    rows = [[corner, *table.outcomes]]
    for action, cells in zip(table.actions, table.cells, strict=True):
        rows.append([action, *(localise(cell, decimal_mark) for cell in cells)])
    if table.right_actions:
        rights = (table.right_actions.get(outcome, "") for outcome in table.outcomes)
        rows.append([RIGHT_ACTION_ROW, *rights])
    if table.no_cashflow:
        rows[0].append(NO_CASHFLOW_COLUMN)
        for row in rows[1:]:
            row.append("yes" if row[0] in table.no_cashflow else "")
    return rows


def join_rows(rows: Rows, separator: str) -> str:
    text = io.StringIO()
    guarded = (guard(pd.Series(row, dtype="str")).tolist() for row in rows)
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(guarded)
    return text.getvalue()

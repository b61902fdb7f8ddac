"""Cost tables as delimited text, for a file or the clipboard."""

import csv
import io
from pathlib import Path

import pandas as pd

from csdesk.engine.base.files import write_bytes
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.exchange.notation import localise
from csdesk.engine.costs.exchange.reading import NO_CASHFLOW_COLUMN, RIGHT_ACTION_ROW
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.tables.guarding import guard

_WORKBOOKS = (".xlsx", ".xls", ".ods")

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

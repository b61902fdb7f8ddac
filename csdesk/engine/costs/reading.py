"""Cost tables in CSV files."""

import math
import re
from dataclasses import replace
from functools import reduce
from pathlib import Path

import pandas as pd

from csdesk.engine.costs.editing import mark_no_cashflow
from csdesk.engine.costs.formula import parse_formula
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.data.delimited import read_grid
from csdesk.engine.data.labels import label_key
from csdesk.engine.data.numbers import possible_decimal_marks, read_numbers
from csdesk.engine.findings import InputError
from csdesk.engine.wording import quote

_RIGHT_ACTION_ROW = "right action"
_NO_CASHFLOW_COLUMN = "no cashflow"


def read_cost_table(path: Path) -> CostTable:
    grid = read_grid(path)
    corner, *outcomes = grid.header
    accounting = _read_corner(corner, path)
    rows = [[cell.strip() for cell in row] for row in grid.body.to_numpy().tolist()]

    rights = rows.pop()[1:] if rows and label_key(rows[-1][0]) == _RIGHT_ACTION_ROW else []
    marked = []
    if outcomes and label_key(outcomes[-1]) == _NO_CASHFLOW_COLUMN:
        outcomes.pop()
        marked = [row[0] for row in rows if _is_marked(row.pop())]

    decimal_mark = _find_decimal_mark([cell for row in rows for cell in row[1:]], grid.separator)
    table = CostTable(
        actions=tuple(row[0] for row in rows),
        outcomes=tuple(outcomes),
        cells=tuple(tuple(_standardise(cell, decimal_mark) for cell in row[1:]) for row in rows),
        accounting=accounting,
    )
    stated = zip(outcomes, rights, strict=False)
    right_actions = {outcome: table.find_action(name) for outcome, name in stated if name}
    return reduce(mark_no_cashflow, marked, replace(table, right_actions=right_actions))


def _read_corner(corner: str, path: Path) -> Accounting:
    try:
        return Accounting(label_key(corner).removesuffix("s"))
    except ValueError:
        raise InputError(
            f"{quote(path.name)} is not a cost table: its top left cell must say “cost” or "
            f"“benefit”, not {quote(corner)}."
        ) from None


def _is_marked(cell: str) -> bool:
    if label_key(cell) not in ("yes", "no", ""):
        raise InputError(f"The “no cashflow” column takes “yes” or “no”, not {quote(cell)}.")
    return label_key(cell) == "yes"


def _find_decimal_mark(cells: list[str], separator: str) -> str:
    """A cost that is wrong by a factor of 1,000 changes every decision, so doubt is an error."""
    numbers = [number for cell in cells for number in re.findall(r"[0-9][0-9.,]*", cell)]
    whole_cells = pd.Series(cells, dtype="str")
    marks = possible_decimal_marks(whole_cells)
    if len(marks) < 2:
        return marks or "."
    if separator == "," and not any("," in number for number in numbers):
        return "."
    doubtful = next(cell for cell in cells if re.search(r"[0-9][.,][0-9]{3}", cell))
    raise InputError(
        f"The cost {quote(doubtful)} is ambiguous: its mark could be for decimals or for "
        "thousands. Write it with no thousands mark, or with another number of decimals."
    )


def _standardise(cell: str, decimal_mark: str) -> str:
    """A cell in the notation of formulas: 1.234,50 € becomes 1234.5 and min(0,5; x) min(0.5, x)."""
    value = read_numbers(pd.Series([cell], dtype="str"), decimal_mark)[0]
    if math.isfinite(value):
        return repr(float(value)).removesuffix(".0")
    for spelling in (cell, re.sub(r"(?<=[0-9]),(?=[0-9])", ".", cell).replace(";", ",")):
        try:
            parse_formula(spelling)
        except InputError:
            continue
        return spelling
    return cell

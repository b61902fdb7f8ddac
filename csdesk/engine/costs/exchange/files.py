"""Reading and writing cost files."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.files import write_bytes
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.editing import mark_no_cashflow
from csdesk.engine.costs.exchange.notation import localise, standardise
from csdesk.engine.costs.exchange.orientation import note_orientation
from csdesk.engine.costs.table import SPEND, Accounting, CostTable, Effect
from csdesk.engine.data.recipe.formula import try_formula
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.formats.any_format import read_grid
from csdesk.engine.data.tables.formats.grid import Grid
from csdesk.engine.data.tables.guarding import guard, unguard
from csdesk.engine.data.tables.labels import find_label, is_missing_label, label_key
from csdesk.engine.data.tables.options import WideReading
from csdesk.engine.data.tables.quantities import PLAIN, read_quantities
from csdesk.engine.data.tables.total_row import is_total_label

RIGHT_ACTION_ROW = "right action"
NO_CASHFLOW_COLUMN = "no cashflow"
LET = "let"
EFFECT = "effect"
WEKA_SUFFIX = ".cost"
AS_TYPED = WideReading(keep_all_rows=True)
CORNER_WORDS = ("cost", "benefit", "profit")
CORNER = re.compile(r"(?P<kind>cost|benefit|profit)s?\s*(?:\((?P<unit>.*)\))?", re.IGNORECASE)
_REMARKS = re.compile(
    r"(?i)(remar(k|que)|note|comment(aire|ario|o)?|description|explanation|source|reason|why"
    r"|(be|an)merkung|kommentar|notiz|opmerking|nota|observaci[oó]n|uwagi)(e?s|en)?"
)
_PROSE = re.compile(r"^[^\[*/+(]*[^\W\d]{2} [^\W\d]{2}")
_WORKBOOKS = (".xlsx", ".xls", ".ods")


Rows = list[list[str]]


def read_cost_table(path: Path) -> CostTable:
    """Read a cost table from a file of any tabular format. Weka's own files are refused."""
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
    """Make a cost table from a grid of text. `name` is what messages call its source."""
    corner, *outcomes = map(unguard, grid.header)
    heading = CORNER.fullmatch(corner)
    if heading is None:
        raise InputError(
            f"{name} is not a cost table: its top left cell must say “cost” or “profit”, "
            f"not {quote(corner)}."
        )
    rows = [[unguard(cell.strip()) for cell in row] for row in grid.body.to_numpy().tolist()]
    rows, effects = _split_off_effects(outcomes, rows)
    rows, assumptions = _split_off_assumptions(_without_remarks(outcomes, rows))
    rights = dict(zip(outcomes, _take_right_actions(rows), strict=False))
    marks = _take_column(NO_CASHFLOW_COLUMN, outcomes, rows)
    has_spend = len(outcomes) > 2 and not rights.get(find_label(SPEND, outcomes) or "")
    spend = _take_column(SPEND, outcomes, rows) if has_spend else []
    marks = marks or _take_column(NO_CASHFLOW_COLUMN, outcomes, rows)

    rows = _without_totals(outcomes, rows, spend, marks)
    # All formulas are standardised together, and then taken from `texts` in this same order.
    typed = [*(cell for row in rows for cell in row[1:]), *spend, *assumptions.values()]
    typed += (share for *_, share in effects)
    typed = ["" if is_missing_label(text.lower()) else text for text in typed]  # n/a is no formula
    texts = iter(standardise(typed, grid.separator == ","))
    table = CostTable(
        actions=tuple(row[0] for row in rows),
        outcomes=tuple(outcomes),
        cells=tuple(tuple(islice(texts, len(outcomes))) for _ in rows),
        accounting=Accounting.COST if heading["kind"].lower() == "cost" else Accounting.BENEFIT,
        unit=(heading["unit"] or "").strip(),
        spend=tuple(text or "0" for text in islice(texts, len(spend))),
        assumptions=dict(zip(assumptions, texts, strict=False)),
    )
    table = replace(
        table,
        effects=tuple(
            Effect(
                table.find_action(action),
                table.find_outcome(source),
                table.find_outcome(target),
                share,
            )
            for (action, source, target, _), share in zip(effects, texts, strict=True)
        ),
    )
    right_actions = {name: table.find_action(rights[name]) for name in outcomes if rights.get(name)}
    marked = [row[0] for row, mark in zip(rows, marks, strict=False) if _is_marked(mark)]
    table = reduce(mark_no_cashflow, marked, replace(table, right_actions=right_actions))
    return note_orientation(table, grid.titles)


def _split_off_effects(outcomes: list[str], rows: Rows) -> tuple[Rows, Rows]:
    """Return the other rows, and the effects as their action, source, target and share.

    The nameless columns that only the effects reach into are removed, from `outcomes` too.
    """
    actions = [row[0] for row in rows]

    def is_effect(row: list[str]) -> bool:
        names_an_action = len(row) > 1 and find_label(row[1], actions)
        return label_key(row[0]) == EFFECT and bool(names_an_action or any(row[len(named) + 1 :]))

    named = outcomes[
        : max((number for number, name in enumerate(outcomes, start=1) if name), default=0)
    ]
    effects = [row[1:] for row in rows if is_effect(row)]
    if any(len(cells) < 4 or not all(cells[:4]) or any(cells[4:]) for cells in effects):
        raise InputError(
            "Write an effect as: effect, the action, the outcome that it changes, the outcome that "
            "this becomes, and the share. A share with a decimal comma needs quotation marks."
        )
    others = [row for row in rows if not is_effect(row)]
    for row in others:
        if any(row[len(named) + 1 :]) and len(named) > 1 and not all(outcomes):
            if all(other[len(named) + 1] for other in others[:2]):
                return others, [cells[:4] for cells in effects]  # a column that lacks its title
            raise InputError(
                f"The row {quote(row[0])} has more cells than the header. A formula that holds a "
                "comma must be in quotation marks."
            )
    del outcomes[len(named) :]
    return [row[: len(named) + 1] for row in others], [cells[:4] for cells in effects]


def _without_remarks(outcomes: list[str], rows: Rows) -> Rows:
    """Remove the columns that are headed as remarks or hold only sentences, from `outcomes` too."""
    for column in reversed(range(len(outcomes))):
        filled = [
            row[column + 1]
            for row in rows
            if row[column + 1] and label_key(row[0]) != RIGHT_ACTION_ROW
        ]
        are_words = list(map(_is_prose, filled))
        is_titled = _REMARKS.fullmatch(outcomes[column]) and (
            not filled or not all(re.match(r"\W*\d", cell) for cell in filled)
        )
        if len(outcomes) > 2 and (is_titled or (filled and all(are_words))):
            del outcomes[column]
            rows = [[*row[: column + 1], *row[column + 2 :]] for row in rows]
    return rows


def _is_prose(cell: str) -> bool:
    """Say whether a cell holds words rather than a formula.

    “Not sure” and “paid and closed” could be formulas, but they compare nothing.
    """
    compares = any(sign in cell for sign in "<>=") and try_formula(cell)
    return bool(_PROSE.search(cell)) and not compares


def _without_totals(outcomes: list[str], rows: Rows, *beside: list[str]) -> Rows:
    """Remove a last row or column that is called a total and adds up the others.

    `outcomes`, and the columns `beside` the rows, are shortened in place to match.
    """
    if len(rows) > 2 and _is_total(rows[-1][0], list(zip(*rows, strict=True))[1:]):
        rows = rows[:-1]
        for cells in beside:
            del cells[len(rows) :]
    if len(outcomes) > 2 and _is_total(outcomes[-1], [row[1:] for row in rows]):
        outcomes.pop()
        rows = [row[:-1] for row in rows]
    return rows


def _is_total(title: str, lines: Sequence[Sequence[str]]) -> bool:
    """Say whether the title means a total, and each line ends in its sum or in a blank."""

    def adds_up(cells: Sequence[str], mark: str) -> bool:
        values = read_quantities(as_cells(cells), mark, PLAIN).values
        return bool(np.isclose(np.nansum(values[:-1]), values[-1]) or (not cells[-1]))

    return is_total_label(title) and all(adds_up(line, ".") or adds_up(line, ",") for line in lines)


def _split_off_assumptions(rows: Rows) -> tuple[Rows, dict[str, str]]:
    """Return the other rows, and the values of the “let” rows by their names."""
    lets = [row for row in rows if label_key(row[0]) == LET and len(row) > 2]
    others = [row for row in rows if row not in lets]
    if len(lets) == 1 and _is_an_action(lets[0], rows):
        return rows, {}
    assumptions = {}
    for _, name, value, *rest in lets:
        if name in assumptions:
            raise InputError(f"Two assumptions in the cost table are both called {quote(name)}.")
        if any(rest):
            raise InputError(
                f"The assumption {quote(name)} has more than one value. Write it as: "
                "let, its name, its value."
            )
        assumptions[name] = value
    return others, assumptions


def _is_an_action(let: list[str], rows: Rows) -> bool:
    """Say whether a lone “let” row is an action, as a landlord may have, and not an assumption.

    No formula then reads its first cell as a name.
    """
    if not re.fullmatch(r"[^\W\d][\w ]*", let[1]):
        return bool(try_formula(standardise([let[1]], trust_points=True)[0]))
    actions = [row for row in rows if label_key(row[0]) != RIGHT_ACTION_ROW]
    cells = (label_key(cell) for row in actions if row is not let for cell in row[1:])
    is_read = any(label_key(let[1]) in cell for cell in cells)
    return len(actions) < 3 or not (is_read or let is actions[-1])


def _take_right_actions(rows: Rows) -> list[str]:
    """Remove the last row and return its cells, if it states the right actions."""
    return rows.pop()[1:] if rows and label_key(rows[-1][0]) == RIGHT_ACTION_ROW else []


def _take_column(title: str, outcomes: list[str], rows: Rows) -> list[str]:
    """Remove the last column and return its cells, if it has this title."""
    if not outcomes or label_key(outcomes[-1]) != title:
        return []
    outcomes.pop()
    return [row.pop() for row in rows]


def _is_marked(cell: str) -> bool:
    if label_key(cell) not in ("yes", "no", ""):
        raise InputError(f"The “no cashflow” column takes “yes” or “no”, not {quote(cell)}.")
    return label_key(cell) == "yes"


def write_cost_table(table: CostTable, path: Path, decimal_mark: str = ".") -> None:
    """Save a cost table as CSV.

    A decimal comma goes with semicolons between the cells, as spreadsheets have it.
    """
    if path.suffix.lower() in _WORKBOOKS:  # a spreadsheet would refuse text under such a name
        raise InputError(f"A cost table is saved as CSV, so it cannot be {quote(path.name)}.")
    text = join_rows(table_rows(table, decimal_mark), ";" if decimal_mark == "," else ",")
    # Without a byte order mark, Excel garbles a unit such as €.
    write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"), path)


def table_rows(table: CostTable, decimal_mark: str) -> Rows:
    """Lay out a cost table as the rows of its file, all of the same width."""
    unit = "actual \\ predicted" if table.rows_are_actual else table.unit
    corner = f"{table.accounting} ({unit})" if unit else table.accounting.value
    rows = [[corner, *table.outcomes]]
    for action, cells in zip(table.actions, table.cells, strict=True):
        rows.append([action, *(localise(cell, decimal_mark) for cell in cells)])
    if table.right_actions:
        rights = (table.right_actions.get(outcome, "") for outcome in table.outcomes)
        rows.append([RIGHT_ACTION_ROW, *rights])
    if table.spend:
        spend = [SPEND, *(localise(text, decimal_mark) for text in table.spend), ""]
        rows = [[*row, text] for row, text in zip(rows, spend, strict=False)]
    if table.no_cashflow:
        rows[0].append(NO_CASHFLOW_COLUMN)
        for row in rows[1:]:
            row.append("yes" if row[0] in table.no_cashflow else "")
    for name, value in table.assumptions.items():
        rows.append([LET, name, localise(value, decimal_mark), *[""] * (len(rows[0]) - 3)])
    for effect in table.effects:
        share = localise(effect.share, decimal_mark)
        rows.append([EFFECT, effect.action, effect.source, effect.target, share])
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


def join_rows(rows: Rows, separator: str) -> str:
    """Join rows into delimited text, guarding cells that a spreadsheet would run as formulas."""
    text = io.StringIO()
    guarded = (guard(pd.Series(row, dtype="str")).tolist() for row in rows)
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(guarded)
    return text.getvalue()

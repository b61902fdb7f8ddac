"""Opening a user's file as a typed table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, quote
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.formats.any_format import read_grid
from csdesk.engine.data.tables.formats.grid import Grid
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.formats.tidying import fill_down
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.tables.numbers import possible_decimal_marks
from csdesk.engine.data.tables.options import DETECT, ColumnType, Reading
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table
from csdesk.engine.data.tables.total_row import ColumnSums, count_total_rows, find_subtotals
from csdesk.engine.data.tables.typed_grid import type_columns

_LAYOUT_SETTINGS = "sheet", "encoding", "separator", "header", "keep_all_rows"


def read_table(
    origin: Path | Pasted,
    runner: Runner,
    like: Sequence[ColumnSpec] = (),
    reading: Reading = DETECT,
) -> Table:
    """Read a file or pasted text as a typed table. Columns named in `like` are read as it says."""
    runner.report(f"Reading {quote(origin.name)}", 0.0)
    grid = read_grid(origin, reading, [spec.name for spec in like], runner, like)
    return replace(type_grid(origin.name, grid, like, reading, ColumnSums(), runner), origin=origin)


def type_grid(
    name: str,
    grid: Grid,
    like: Sequence[ColumnSpec],
    reading: Reading,
    earlier: ColumnSums | None,
    runner: Runner,
) -> Table:
    """Make a typed table of a file's grid, leaving out totals and filling labels of groups down.

    The grid may be one piece of the file. `earlier` has the column sums of the pieces before it,
    and is empty for a whole file. If it is None, all the rows stay as they are.
    """
    table = type_columns(name, grid, like, reading, runner)
    is_typed_by_hand = grid.detected.header is not None  # Parquet and ARFF have no such rows
    if earlier is None or reading.keep_all_rows or not is_typed_by_hand:
        return table
    is_total = np.zeros(table.rows, np.bool_)
    if not earlier:  # a report is not so large as to come in pieces
        is_total[find_subtotals(table.columns)] = True
    totals_at_foot = count_total_rows(table.columns, earlier, must_add_up=bool(like))
    is_total[table.rows - totals_at_foot :] = True
    if is_total.any():
        message = f"Left out {count(int(is_total.sum()), 'row')} of totals in {quote(name)}."
        findings = (*grid.findings, Finding("total_row", Severity.NOTE, message))
        grid = replace(grid, body=grid.body[~is_total].reset_index(drop=True), findings=findings)
    # Blanks in new cases are blanks, unless the training file too named each group only once.
    may_fill = not earlier and (not like or any(spec.is_filled_down for spec in like))
    filled = fill_down(grid, quote(name)) if may_fill else grid
    if filled is grid:
        return type_columns(name, grid, like, reading, runner) if is_total.any() else table
    table = type_columns(name, filled, like, reading, runner)
    columns = (
        replace(column, spec=replace(column.spec, is_filled_down=True)) for column in table.columns
    )
    return replace(table, columns=tuple(columns))


def read_again(table: Table, reading: Reading, runner: Runner) -> Table:
    """Read a table anew from its own cells, with other settings, when its file has gone.

    Only what a cell means can change. A change of the layout raises `InputError`.
    """
    changed = [
        name for name in _LAYOUT_SETTINGS if vars(reading)[name] != vars(table.reading)[name]
    ]
    if changed:
        raise InputError(
            f"Changing the {changed[0].replace('keep_all_', '')} needs the table's file, and "
            f"{table.path or table.name} is gone. Choose File > Replace the data to say where it "
            f"is now."
        )
    retyped = [name for name, kind in reading.types if (name, kind) not in table.reading.types]
    is_only_types = replace(reading, types=()) == replace(table.reading, types=())
    retyped += dict(table.reading.types).keys() - dict(reading.types).keys()
    kept = [spec for spec in table.specs if is_only_types and not find_label(spec.name, retyped)]
    body = pd.DataFrame(dict(enumerate(column.cells for column in table.columns)))
    notes = tuple(finding for finding in table.findings if not finding.columns)
    grid = Grid(table.names, body, table.detected, notes, table.sheets, names=table.given_names)
    return replace(type_columns(table.name, grid, kept, reading, runner), origin=table.origin)


def table_from_frame(
    name: str, frame: pd.DataFrame, runner: Runner, like: Sequence[ColumnSpec] = ()
) -> Table:
    """Return the table that saving the frame as CSV and opening it would give."""
    header = list(map(str, frame.columns))
    body = frame.set_axis(range(len(header)), axis="columns").reset_index(drop=True)
    numeric = {label_key(spec.name) for spec in like if spec.type is ColumnType.NUMBER}
    declared = {}
    for position, title in enumerate(header):
        kind = pd.api.types.infer_dtype(body[position])
        if kind == "boolean" and label_key(title) in numeric:  # as `get_dummies` makes them
            body[position] = body[position].astype("Int8")
        elif body[position].dtype == object and kind in ("bytes", "mixed"):
            body[position] = body[position].map(
                lambda cell: cell.decode(errors="replace") if isinstance(cell, bytes) else cell
            )
        elif kind in ("floating", "mixed-integer-float", "decimal"):
            declared[position] = ColumnType.NUMBER
    grid = Grid(header, body.astype("str").fillna(""), declared=declared)
    return type_columns(name, grid, like, DETECT, runner)


def table_of_one_case(cells: Mapping[str, str], like: Sequence[ColumnSpec]) -> Table:
    """Make a table of one row from cell texts by column name, each read as `like` says."""

    def read(spec: ColumnSpec) -> Column:
        text = pd.Series([cells[spec.name]], dtype="str")
        marks = possible_decimal_marks(text)
        decimal_mark = marks if len(marks) == 1 else spec.notation
        column, _ = read_column(spec.name, text, Clues(decimal_mark, spec))
        return column

    return Table("the case", tuple(map(read, like)))

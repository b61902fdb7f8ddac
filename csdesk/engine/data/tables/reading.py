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

_OF_THE_LAYOUT = "sheet", "encoding", "separator", "header", "keep_all_rows"


def read_table(
    origin: Path | Pasted,
    runner: Runner,
    like: Sequence[ColumnSpec] = (),
    reading: Reading = DETECT,
) -> Table:
    """Columns named in `like` take their type from there."""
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
    """For a file or a piece of one. With the sums of the earlier rows, it looks for totals."""
    table = type_columns(name, grid, like, reading, runner)
    is_typed_by_hand = grid.detected.header is not None  # Parquet and ARFF have no such rows
    if earlier is None or reading.keep_all_rows or not is_typed_by_hand:
        return table
    is_total = np.zeros(table.rows, np.bool_)
    if not earlier:  # a report is not so large as to come in pieces
        is_total[find_subtotals(table.columns)] = True
    is_total[table.rows - count_total_rows(table.columns, earlier, must_add_up=bool(like)) :] = True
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
        replace(each, spec=replace(each.spec, is_filled_down=True)) for each in table.columns
    )
    return replace(table, columns=tuple(columns))


def read_again(table: Table, reading: Reading, runner: Runner) -> Table:
    """From its own cells, for a table whose file has gone. Only what a cell means can change."""
    if changed := [
        name for name in _OF_THE_LAYOUT if vars(reading)[name] != vars(table.reading)[name]
    ]:
        raise InputError(
            f"Changing the {changed[0].replace('keep_all_', '')} needs the table's file, and "
            f"{table.path or table.name} is gone. Choose File > Replace the data to say where it "
            f"is now."
        )
    retyped = [name for name, kind in reading.types if (name, kind) not in table.reading.types]
    is_only_types = replace(reading, types=()) == replace(table.reading, types=())
    retyped += dict(table.reading.types).keys() - dict(reading.types).keys()
    kept = [each for each in table.specs if is_only_types and not find_label(each.name, retyped)]
    body = pd.DataFrame(dict(enumerate(each.cells for each in table.columns)))
    notes = tuple(each for each in table.findings if not each.columns)
    grid = Grid(table.names, body, table.detected, notes, table.sheets, names=table.given_names)
    return replace(type_columns(table.name, grid, kept, reading, runner), origin=table.origin)


def table_from_frame(
    name: str, frame: pd.DataFrame, runner: Runner, like: Sequence[ColumnSpec] = ()
) -> Table:
    """The table that saving the frame as CSV and opening it would give."""
    header = list(map(str, frame.columns))
    body = frame.set_axis(range(len(header)), axis="columns").reset_index(drop=True)
    numeric = {label_key(spec.name) for spec in like if spec.type is ColumnType.NUMBER}
    declared = {}
    for at, title in enumerate(header):
        kind = pd.api.types.infer_dtype(body[at])
        if kind == "boolean" and label_key(title) in numeric:  # as `get_dummies` makes them
            body[at] = body[at].astype("Int8")
        elif body[at].dtype == object and kind in ("bytes", "mixed"):
            body[at] = body[at].map(
                lambda cell: cell.decode(errors="replace") if isinstance(cell, bytes) else cell
            )
        elif kind in ("floating", "mixed-integer-float", "decimal"):
            declared[at] = ColumnType.NUMBER
    grid = Grid(header, body.astype("str").fillna(""), declared=declared)
    return type_columns(name, grid, like, DETECT, runner)


def table_of_one_case(cells: Mapping[str, str], like: Sequence[ColumnSpec]) -> Table:
    def read(spec: ColumnSpec) -> Column:
        text = pd.Series([cells[spec.name]], dtype="str")
        marks = possible_decimal_marks(text)
        decimal_mark = marks if len(marks) == 1 else spec.notation
        column, _ = read_column(spec.name, text, Clues(decimal_mark, spec))
        return column

    return Table("the case", tuple(map(read, like)))

"""Opening a user's file as a typed table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from csdesk.engine.data.columns import read_column
from csdesk.engine.data.delimited import Grid, read_grid
from csdesk.engine.data.labels import find_label
from csdesk.engine.data.numbers import possible_decimal_marks
from csdesk.engine.data.table import Column, ColumnSpec, ColumnType, Table
from csdesk.engine.data.total_row import ColumnSums, ends_with_totals
from csdesk.engine.findings import Finding, InputError, Severity
from csdesk.engine.runner import Runner
from csdesk.engine.wording import listing, quote


def read_table(path: Path, runner: Runner, like: Sequence[ColumnSpec] = ()) -> Table:
    """Read a delimited text file. Columns named in `like` take their type from there."""
    runner.report(f"Reading {path.name}", 0.0)
    table = type_grid(path.name, read_grid(path), runner, like, ColumnSums(), is_last=True)
    return replace(table, path=path)


def type_grid(
    name: str,
    grid: Grid,
    runner: Runner,
    like: Sequence[ColumnSpec],
    earlier: ColumnSums,
    is_last: bool,
) -> Table:
    """For a whole file or a piece of one."""
    table = _type_columns(name, grid, runner, like)
    if not (is_last and ends_with_totals(table.columns, earlier)):
        return table
    message = f"Left out the last row of {quote(name)}, which holds totals."
    findings = [*grid.findings, Finding("total_row", Severity.NOTE, message)]
    grid = replace(grid, body=grid.body.iloc[:-1], findings=findings)
    return _type_columns(name, grid, runner, like)


def table_from_frame(name: str, frame: pd.DataFrame, runner: Runner) -> Table:
    """The table that saving the frame as CSV and opening it would give."""
    body = frame.astype("str").fillna("").set_axis(range(frame.shape[1]), axis="columns")
    grid = Grid(list(map(str, frame.columns)), body.reset_index(drop=True), ",", [])
    return _type_columns(name, grid, runner, ())


def table_of_one_case(cells: Mapping[str, str], like: Sequence[ColumnSpec]) -> Table:
    def read(spec: ColumnSpec) -> Column:
        text = pd.Series([cells[spec.name]], dtype="str")
        marks = possible_decimal_marks(text)
        return read_column(spec.name, text, marks if len(marks) == 1 else spec.notation, spec)[0]

    return Table("the case", tuple(map(read, like)))


def unique_name(wanted: str, taken: Sequence[str]) -> str:
    name, copy = wanted, 1
    while name in taken:
        copy += 1
        name = f"{wanted}_{copy}"
    return name


def _type_columns(name: str, grid: Grid, runner: Runner, like: Sequence[ColumnSpec]) -> Table:
    if grid.body.empty:
        raise InputError(f"{quote(name)} has a header but no rows.")
    names, findings = _name_columns(grid.header)
    known = {find_label(spec.name, names): spec for spec in like}
    texts = [grid.body[position] for position in grid.body]
    marks = list(runner.map(f"Reading {name}", possible_decimal_marks, texts))
    proven = max(".,", key=marks.count) if {".", ","} & set(marks) else None

    def read(position: int) -> tuple[Column, list[Finding]]:
        spec, own = known.get(names[position]), marks[position]
        usual = "," if grid.separator == ";" else "."
        remembered = spec.notation if spec and spec.type is ColumnType.NUMBER else None
        mark = own if len(own) == 1 else proven or remembered or usual
        column, found = read_column(names[position], texts[position], mark, spec)
        if len(own) == 2 and not proven and column.type is ColumnType.NUMBER:
            found += _doubt_decimal_mark(column, grid.separator)
        return column, found

    columns = []
    for column, found in runner.map("Recognising columns", read, range(len(names))):
        columns.append(column)
        findings += found
    return Table(name, tuple(columns), (*grid.findings, *findings))


def _name_columns(header: list[str]) -> tuple[list[str], list[Finding]]:
    titles = [" ".join(title.splitlines()) for title in header]
    names: list[str] = []
    for position, title in enumerate(titles, start=1):
        is_free = title and title not in names
        names.append(
            title if is_free else unique_name(title or f"column_{position}", names + titles)
        )
    renamed = tuple(name for name, title in zip(names, titles, strict=True) if name != title)
    if not renamed:
        return names, []
    message = f"Columns with no name or a repeated one are called {listing(renamed)}."
    return names, [Finding("renamed_columns", Severity.NOTE, message, renamed)]


def _doubt_decimal_mark(column: Column, separator: str) -> list[Finding]:
    row = int(column.cells.str.contains("[.,]").argmax())
    cell = column.cells.iloc[row]
    if separator != ";" and column.spec.notation == "." and "," not in cell:
        return []  # 1.234 in an ordinary CSV file
    message = (
        f"Numbers in {quote(column.name)} are ambiguous: {quote(cell)} was read as "
        f"{column.label(column.values[row])}. If that is wrong, save them with a decimal point "
        "and no thousands marks, in a comma-separated file."
    )
    return [Finding("ambiguous_numbers", Severity.WARNING, message, (column.name,))]

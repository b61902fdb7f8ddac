"""Naming and typing a grid's columns, with what each tells of the file's habits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow.compute as pc

from csdesk.engine.data.cells import Cells, arrow, matches, rewrite, sample_of
from csdesk.engine.data.columns import Clues, Typed, proven_date_order, read_column
from csdesk.engine.data.formats.grid import Grid
from csdesk.engine.data.formats.limits import LONGEST_CELL, check_cell
from csdesk.engine.data.labels import label_key, unique_name
from csdesk.engine.data.numbers import possible_decimal_marks
from csdesk.engine.data.options import ColumnType, DateOrder, Reading
from csdesk.engine.data.table import Column, ColumnSpec, Table, find_column
from csdesk.engine.findings import Finding, InputError, Severity
from csdesk.engine.runner import Runner
from csdesk.engine.wording import listing, quote


def type_columns(
    name: str, grid: Grid, like: Sequence[ColumnSpec], reading: Reading, runner: Runner
) -> Table:
    if grid.body.empty:
        raise InputError(f"{quote(name)} has a header but no rows.")
    names, findings = _name_columns(grid.header)
    by_key = {label_key(spec.name): spec for spec in like} | {spec.name: spec for spec in like}
    types = {find_column(wanted, names, name): kind for wanted, kind in reading.types}
    texts = list(
        runner.map(
            "Checking the cells",
            partial(_unwrapped, name=name),
            [grid.body[at] for at in grid.body],
        )
    )
    marks = list(runner.map("Recognising numbers", possible_decimal_marks, texts))
    typed_by_hand = [mark for at, mark in enumerate(marks) if at not in grid.declared]
    proven = reading.decimal or (
        max(".,", key=typed_by_hand.count) if {".", ","} & set(typed_by_hand) else None
    )

    def read(at: int, date_order: DateOrder | None = None) -> Typed:
        spec, declared = (
            by_key.get(names[at]) or by_key.get(label_key(names[at])),
            grid.declared.get(at),
        )
        remembered = spec.notation if spec and spec.type is ColumnType.NUMBER else None
        usual = remembered or ("," if grid.separator == ";" else ".")
        settled = (
            "."
            if declared is ColumnType.NUMBER
            else reading.decimal or (len(marks[at]) == 1 and marks[at])
        )
        kind = types.get(at) or (declared if declared is ColumnType.CATEGORY else None)
        column, found = read_column(
            names[at], texts[at], Clues(settled or proven or usual, spec, kind, date_order, reading)
        )
        if marks[at] and not (settled or proven) and column.type is ColumnType.NUMBER:
            found += _doubt_decimal_mark(column, grid.separator)
        return column, found

    typed = list(runner.map("Recognising columns", read, range(len(names))))
    doubted = [
        at
        for at, (_, found) in enumerate(typed)
        if any(each.code == "ambiguous_dates" for each in found)
    ]
    orders = {proven_date_order(column) for column, _ in typed} - {None} if doubted else set()
    for at in doubted if len(orders) == 1 else ():
        typed[at] = read(at, *orders)

    columns = tuple(column for column, _ in typed)
    findings += [*(each for _, found in typed for each in found), *_report_labels(columns)]
    dates = [DateOrder(each.spec.notation) for each in columns if each.type is ColumnType.DATE]
    has_marks = [
        each.spec.notation
        for each, mark in zip(columns, marks, strict=True)
        if mark and each.type is ColumnType.NUMBER
    ]
    detected = replace(
        grid.detected,
        decimal=max(has_marks, key=has_marks.count, default=None),
        dates=next(iter(dates), None),
    )
    return Table(name, columns, (*grid.findings, *findings), None, reading, detected, grid.sheets)


def _unwrapped(cells: Cells, name: str) -> Cells:
    """Without the ="007" that programs write to keep Excel from dropping zeros."""
    if pc.max(pc.binary_length(arrow(cells))).as_py() > LONGEST_CELL:  # in bytes, which is quicker
        check_cell(quote(name), int(cells.str.len().max()))
    if matches(sample_of(cells), '^="').any():
        return rewrite(cells, r'^="([^"]*)"$', r"\1")
    return cells


def _name_columns(header: list[str]) -> tuple[list[str], list[Finding]]:
    titles = [" ".join(title.splitlines()) for title in header]
    names, taken, used = [], set(titles), set()
    for position, title in enumerate(titles, start=1):
        name = (
            title
            if title and title not in used
            else unique_name(title or f"column_{position}", taken)
        )
        names.append(name)
        taken.add(name)
        used.add(name)
    renamed = tuple(name for name, title in zip(names, titles, strict=True) if name != title)
    if not renamed or not any(titles):
        return names, []
    message = f"Columns with no name or a repeated one are called {listing(renamed)}."
    return names, [Finding("renamed_columns", Severity.NOTE, message, renamed)]


def _doubt_decimal_mark(column: Column, separator: str | None) -> list[Finding]:
    row = int(column.cells.str.contains("[.,]").argmax())
    cell = column.cells.iloc[row]
    if separator in (",", None) and column.spec.notation == "." and "," not in cell:
        return []  # 1.234 in an ordinary CSV file
    message = (
        f"Numbers in {quote(column.name)} are ambiguous: {quote(cell)} was read as "
        f"{column.shown(column.values[row])}. If that is wrong, set the decimal mark (--decimal)."
    )
    return [Finding("ambiguous_numbers", Severity.WARNING, message, (column.name,))]


def _report_labels(columns: Sequence[Column]) -> Iterator[Finding]:
    """The spellings that were merged, and the words that were taken for missing values."""
    merged: dict[str, str] = {}
    markers: dict[str, list[str]] = {}
    for column in (each for each in columns if each.other_spellings):
        known = set(map(label_key, column.levels))
        for spelling in column.other_spellings:
            if label_key(spelling) in known:
                merged[column.name] = spelling
            else:
                markers.setdefault(column.name, []).append(spelling)
    if merged:
        example = quote(next(iter(merged.values())))
        message = (
            f"Spellings that differ in case or spacing, such as {example}, were merged in "
            f"{listing(merged)}. They can be kept apart (--exact-labels)."
        )
        yield Finding("merged_labels", Severity.NOTE, message, tuple(merged))
    if markers:
        words = listing(sorted({word for each in markers.values() for word in each}))
        message = (
            f"Taken for missing values in {listing(markers)}: {words}. "
            "A real label can be kept (--not-missing)."
        )
        yield Finding("missing_markers", Severity.NOTE, message, tuple(markers))

"""Naming and typing a grid's columns, with what each tells of the file's habits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow.compute as pc

from csdesk.engine.base.findings import Finding, Fix, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.tables.cells import Cells, arrow, matches, rewrite, sample_of
from csdesk.engine.data.tables.columns import Clues, Typed, proven_date_order, read_column
from csdesk.engine.data.tables.formats.grid import Grid
from csdesk.engine.data.tables.formats.limits import LONGEST_CELL, check_cell
from csdesk.engine.data.tables.guarding import unguard, unguard_cells
from csdesk.engine.data.tables.labels import find_label, key_for, label_key, loose_key, unique_name
from csdesk.engine.data.tables.numbers import possible_decimal_marks
from csdesk.engine.data.tables.options import ColumnType, DateOrder, Reading
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table, find_column

_MOST_LEVELS_COMPARED = 1000


def type_columns(
    name: str, grid: Grid, like: Sequence[ColumnSpec], reading: Reading, runner: Runner
) -> Table:
    """Make a table of a grid by naming its columns and reading each as its type.

    Columns named in `like` are read as it says. Where a column's decimal mark or order of dates is
    ambiguous, the other columns settle it.
    """
    if grid.body.empty:
        raise InputError(f"{quote(name)} has a header but no rows.")
    is_csv = grid.separator is not None
    names, findings = _name_columns(list(map(unguard, grid.header)) if is_csv else grid.header)
    by_key = {label_key(spec.name): spec for spec in like} | {spec.name: spec for spec in like}
    types = {find_column(wanted, names, name): kind for wanted, kind in reading.types}
    raw = [grid.body[position] for position in grid.body]
    texts = list(
        runner.map("Checking the cells", partial(_unwrapped, name=name, is_csv=is_csv), raw)
    )
    marks = list(runner.map("Recognising numbers", possible_decimal_marks, texts))
    file_mark = _proven_mark(
        [mark for position, mark in enumerate(marks) if position not in grid.declared]
    )

    def read(position: int, date_order: DateOrder | None = None) -> Typed:
        spec = by_key.get(names[position]) or by_key.get(label_key(names[position]))
        declared = grid.declared.get(position)
        kind = types.get(position) or (declared if declared is ColumnType.CATEGORY else None)
        column_mark = marks[position] if len(marks[position]) == 1 else None
        settled = (
            "." if declared is ColumnType.NUMBER else reading.decimal or column_mark or file_mark
        )
        clues = Clues(settled or _usual_mark(spec, grid.separator), spec, kind, date_order, reading)
        column, found = read_column(names[position], texts[position], clues)
        if marks[position] and not settled and column.type is ColumnType.NUMBER:
            found += _doubt_decimal_mark(column, grid.separator)
        encoding = grid.detected.encoding or "utf"
        if not encoding.lower().startswith("utf"):
            column = replace(column, spec=replace(column.spec, code_page=encoding))
        return column, found

    typed = list(runner.map("Recognising columns", read, range(len(names))))
    for position, order in _settle_date_orders(typed).items():
        typed[position] = read(position, order)

    columns = tuple(column for column, _ in typed)
    findings += [*(finding for _, found in typed for finding in found), *_report_labels(columns)]
    detected = _with_notations(grid.detected, columns, marks)
    findings = [*grid.findings, *findings, *_report_punctuation(columns)]
    repeated = _find_repeated(grid.header, texts, [spec.name for spec in like])
    return Table(
        name=name,
        columns=columns,
        findings=tuple(findings),
        origin=None,
        reading=reading,
        detected=detected,
        sheets=grid.sheets,
        repeated=repeated,
        given_names=grid.names,
    )


def _proven_mark(marks: list[str]) -> str | None:
    """Return the decimal mark that the most columns prove, or None if no column proves one."""
    return max(".,", key=marks.count) if "." in marks or "," in marks else None


def _usual_mark(known: ColumnSpec | None, separator: str | None) -> str:
    """Return the decimal mark to assume: that of training, or the usual one for the separator."""
    if known and known.type is ColumnType.NUMBER and known.notation:
        return known.notation
    return "," if separator == ";" else "."


def _settle_date_orders(typed: list[Typed]) -> dict[int, DateOrder]:
    """Return an order for each column of ambiguous dates, by position, if the others prove one."""
    doubted = [
        position
        for position, (_, found) in enumerate(typed)
        if any(finding.code == "ambiguous_dates" for finding in found)
    ]
    if not doubted:
        return {}
    orders = {order for column, _ in typed if (order := proven_date_order(column))}
    return dict.fromkeys(doubted, orders.pop()) if len(orders) == 1 else {}


def _with_notations(detected: Reading, columns: Sequence[Column], marks: list[str]) -> Reading:
    """Add the commonest decimal mark, and the first date column's order, to `detected`."""
    orders = (
        DateOrder(column.spec.notation) for column in columns if column.type is ColumnType.DATE
    )
    used = [
        column.spec.notation
        for column, mark in zip(columns, marks, strict=True)
        if mark and column.type is ColumnType.NUMBER
    ]
    commonest = max(used, key=used.count, default=None)
    return replace(detected, decimal=commonest, dates=next(orders, None))


def _unwrapped(cells: Cells, name: str, is_csv: bool) -> Cells:
    """Remove the ="007" or the apostrophe that programs write to keep a cell text in Excel.

    Raise `InputError` if a cell is too long.
    """
    if pc.max(pc.binary_length(arrow(cells))).as_py() > LONGEST_CELL:  # in bytes, which is quicker
        check_cell(quote(name), int(cells.str.len().max()))
    if matches(sample_of(cells), '^="').any():
        return rewrite(cells, r'^="([^"]*)"$', r"\1")
    return unguard_cells(cells) if is_csv else cells


def _name_columns(header: list[str]) -> tuple[list[str], list[Finding]]:
    """Return a unique name for each column, and a note if some had to be renamed."""
    titles = [" ".join(title.splitlines()) for title in header]
    names = []
    taken = set(titles)
    used = set()
    for position, title in enumerate(titles, start=1):
        name = title
        if not title or title in used:
            name = unique_name(title or f"column_{position}", taken)
        names.append(name)
        taken.add(name)
        used.add(name)
    renamed = tuple(name for name, title in zip(names, titles, strict=True) if name != title)
    if not renamed or not any(titles):
        return names, []
    message = f"Columns with no name or a repeated one are called {listing(renamed)}."
    return names, [Finding("renamed_columns", Severity.NOTE, message, renamed)]


def _find_repeated(header: list[str], texts: list[Cells], known: list[str]) -> tuple[str, ...]:
    """Return the known names that head differing columns, unless they did so in training too."""
    first: dict[str, Cells] = {}
    return tuple(
        title
        for title, cells in zip(header, texts, strict=True)
        if (first_cells := first.setdefault(title, cells)) is not cells
        and find_label(title, known)
        and not find_label(f"{title}_2", known)
        and not first_cells.equals(cells)
    )


def _doubt_decimal_mark(column: Column, separator: str | None) -> list[Finding]:
    """Return a warning that a column's decimal mark was guessed, unless the guess is safe."""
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
    """Yield notes on the spellings that were merged, and on the words taken for missing values."""
    merged: dict[str, str] = {}
    markers: dict[str, list[str]] = {}
    for column in (column for column in columns if column.other_spellings):
        key_of = key_for(column.spec.notation)
        known = set(map(key_of, column.levels))
        for spelling in column.other_spellings:
            if key_of(spelling) in known:
                merged[column.name] = spelling
            else:
                markers.setdefault(column.name, []).append(spelling)
    if merged:
        example = quote(next(iter(merged.values())))
        message = (
            f"Other spellings of a label, such as {example}, were merged in "
            f"{listing(merged)}. They can be kept apart (--exact-labels)."
        )
        yield Finding("merged_labels", Severity.NOTE, message, tuple(merged))
    if markers:
        words = listing(sorted({word for spellings in markers.values() for word in spellings}))
        message = (
            f"Taken for missing values in {listing(markers)}: {words}. "
            "A real label can be kept (--not-missing)."
        )
        yield Finding("missing_markers", Severity.NOTE, message, tuple(markers))


def _report_punctuation(columns: Sequence[Column]) -> Iterator[Finding]:
    """Yield a warning for each column that has two labels which differ only by punctuation."""
    for column in (column for column in columns if not column.spec.notation):
        first: dict[str, str] = {}
        for level in column.levels if len(column.levels) <= _MOST_LEVELS_COMPARED else ():
            if (twin := first.setdefault(loose_key(level), level)) != level:
                message = (
                    f"In {quote(column.name)}, {listing([twin, level])} differ only by "
                    f"punctuation. "
                    "If they are one label, merge such labels (--loose-labels)."
                )
                fix = Fix("Merge such labels", lambda _: {"loose_labels": True})
                yield Finding(
                    "similar_labels", Severity.WARNING, message, (column.name,), fixes=(fix,)
                )
                break

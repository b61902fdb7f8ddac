"""Giving a column of cell text its type and its values."""

import numpy as np
import pandas as pd

from csdesk.engine.arrays import Floats
from csdesk.engine.data.dates import DAY_FIRST, MONTH_FIRST, looks_like_dates, read_dates
from csdesk.engine.data.labels import find_levels, marks_a_gap, match_levels
from csdesk.engine.data.numbers import looks_like_codes, read_numbers
from csdesk.engine.data.table import Column, ColumnSpec, ColumnType
from csdesk.engine.findings import Finding, Severity
from csdesk.engine.wording import count, quote

# Up to this share of a column's distinct cells may be slips without turning it into text.
_TOLERATED_SLIPS = 0.05


def read_column(
    name: str, cells: "pd.Series[str]", decimal_mark: str, known: ColumnSpec | None
) -> tuple[Column, list[Finding]]:
    """Read the cells as the `known` type, or else as the type that fits them."""
    if known is None:
        return _infer(name, cells, decimal_mark)
    if known.type is ColumnType.CATEGORY:
        return _as_categories(name, cells), []
    if known.type is ColumnType.DATE:
        column, findings = _as_dates(name, cells, known.notation)
    else:
        column, findings = _as_numbers(name, cells, decimal_mark), []
    return column, findings + _report_slips(column)


def _infer(name: str, cells: "pd.Series[str]", decimal_mark: str) -> tuple[Column, list[Finding]]:
    column = _as_numbers(name, cells, decimal_mark)
    findings: list[Finding] = []
    if column.unreadable.any() and looks_like_dates(cells[~marks_a_gap(cells)]):
        column, findings = _as_dates(name, cells, DAY_FIRST)
    elif looks_like_codes(cells):
        return _as_categories(name, cells), []

    slips = _share_of_slips(column)
    if slips <= _TOLERATED_SLIPS:
        return column, findings + _report_slips(column)
    if slips >= 0.5:
        return _as_categories(name, cells), []
    message = (
        f"{quote(name)} holds {column.type}s but also text such as {_first_slip(column)}, "
        "so each value was read as a category."
    )
    return _as_categories(name, cells), [
        Finding("mixed_column", Severity.WARNING, message, (name,))
    ]


def _as_categories(name: str, cells: "pd.Series[str]") -> Column:
    levels = find_levels(cells)
    codes, unknown = match_levels(cells, levels)
    return Column(ColumnSpec(name, ColumnType.CATEGORY), cells, codes, unknown, levels)


def _as_numbers(name: str, cells: "pd.Series[str]", decimal_mark: str) -> Column:
    spec = ColumnSpec(name, ColumnType.NUMBER, decimal_mark)
    return _with_values(spec, cells, read_numbers(cells, decimal_mark))


def _as_dates(name: str, cells: "pd.Series[str]", presumed: str) -> tuple[Column, list[Finding]]:
    """Read in the order that fits more cells, and in the presumed one if both fit."""
    other = MONTH_FIRST if presumed == DAY_FIRST else DAY_FIRST
    readings = {order: read_dates(cells, order) for order in (presumed, other)}
    gaps = {order: np.isnan(days).sum() for order, days in readings.items()}
    order = other if gaps[other] < gaps[presumed] else presumed
    column = _with_values(ColumnSpec(name, ColumnType.DATE, order), cells, readings[order])

    doubtful = ~np.isclose(readings[presumed], readings[other], rtol=0, equal_nan=True)
    if gaps[presumed] != gaps[other] or not doubtful.any():
        return column, []
    message = (
        f"Dates in {quote(name)} such as {quote(cells[doubtful].iloc[0])} are ambiguous and were "
        f"read as {order}. If they are {other}, write them as year-month-day."
    )
    return column, [Finding("ambiguous_dates", Severity.WARNING, message, (name,))]


def _with_values(spec: ColumnSpec, cells: "pd.Series[str]", values: Floats) -> Column:
    unreadable = np.isnan(values)
    unreadable[unreadable] = ~marks_a_gap(cells[unreadable])
    return Column(spec, cells, values, unreadable)


def _share_of_slips(column: Column) -> float:
    readable = ~np.isnan(column.values)
    if not readable.any():
        return 1.0
    if not column.unreadable.any():
        return 0.0
    slips = column.cells[column.unreadable].nunique()
    return slips / (slips + len(column.distinct_values()))


def _first_slip(column: Column) -> str:
    return quote(column.cells[column.unreadable].iloc[0])


def _report_slips(column: Column) -> list[Finding]:
    if not column.unreadable.any():
        return []
    message = (
        f"In {quote(column.name)}, {count(int(column.unreadable.sum()), 'cell')} could not be read "
        f"as a {column.type} and will count as missing, first {_first_slip(column)}."
    )
    return [Finding("unreadable_cells", Severity.WARNING, message, (column.name,))]

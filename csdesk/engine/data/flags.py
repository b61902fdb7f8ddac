"""New values that may mean something else than they did in training."""

from typing import Any

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.data.encoding import Span
from csdesk.engine.data.tables.cells import matches
from csdesk.engine.data.tables.dates import ZONED, has_zone
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.quantities import CLOCK, PLAIN, TRUTH, unit_of_each
from csdesk.engine.data.tables.table import Column, ColumnSpec

_DAYS_AHEAD = 3650  # new cases are always later than the training rows
_DAYS_BEHIND = 365


def flag_column(column: Column, trained: ColumnSpec, span: Span | None) -> dict[str, Bools]:
    """Each doubt about a number or a date, with the rows that it concerns."""
    is_far = _is_far(column, span)
    flags = {}
    if trained.units and not set(column.spec.units) <= set(trained.units) and len(column.cells):
        units = _units(column)
        for unit in set(column.spec.units) - set(trained.units):
            rows = (units == unit) & ~np.isnan(column.values)
            rows &= (column.values != 0) | (column.type is ColumnType.DATE)
            if not _is_harmless(unit, trained, column.values[rows], span):
                flags[f"{_describe_change(unit, trained.units)} in {trained.name}"] = rows
                is_far &= ~rows
    if trained.has_times and not (column.values % 1 > 0).any():
        has_no_time = ~np.isnan(column.values) & ~matches(column.cells, r"\d:\d\d")
        flags[f"time of day lost in {trained.name}"] = has_no_time
    flags[f"value far outside training in {trained.name}"] = is_far
    return {flag: flags[flag] for flag in sorted(flags) if flags[flag].any()}


def _units(column: Column) -> Any:
    if column.type is ColumnType.DATE:
        return np.where(has_zone(column.cells), ZONED, "")
    return unit_of_each(column.cells, column.spec.units).to_numpy(object)


def _is_far(column: Column, span: Span | None) -> Bools:
    """Further from the training values than those are from each other, or newly negative."""
    if span is None:
        return np.zeros(len(column.values), np.bool_)
    (least, most), width = span, span[1] - span[0]
    if column.type is ColumnType.DATE:
        low, high = least - max(width, _DAYS_BEHIND), most + max(width, _DAYS_AHEAD)
    else:
        low, high = max(least - width, 0) if least >= 0 else least - width, most + width
    return np.asarray((column.values < low) | (column.values > high))


def _is_harmless(unit: str, trained: ColumnSpec, values: Floats, span: Span | None) -> bool:
    """0.12 is 12%, and TRUE is 1."""
    if span is None:
        return unit == TRUTH
    if unit in ("%", TRUTH):
        return trained.units == PLAIN and max(map(abs, span)) <= 1
    if unit == "" and "%" in trained.units:
        return bool((np.abs(values) <= 1.5 * max(map(abs, span))).all())
    return unit == "" and TRUTH in trained.units


def _describe_change(unit: str, earlier: tuple[str, ...]) -> str:
    names = {"%": "per cent sign", ZONED: "time zone", CLOCK: "time"}
    now, then = (names.get(each, each) for each in (unit, max(earlier)))
    return (
        f"{now} in place of {then}" if now and then else f"{now} gained" if now else f"{then} lost"
    )

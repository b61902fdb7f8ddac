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
    """Flag the numbers or dates that are unlike those in training, in unit or in size.

    Return each flag's text with a mask of its rows. `span` is the range in training.
    """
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
    """Return each row's unit. For a date, that is whether it has a time zone."""
    if column.type is ColumnType.DATE:
        return np.where(has_zone(column.cells), ZONED, "")
    return unit_of_each(column.cells, column.spec.units).to_numpy(object)


def _is_far(column: Column, span: Span | None) -> Bools:
    """Mark the values that lie outside the training range by more than its width.

    A negative number counts too if training had none. Dates get a margin of at least a year.
    """
    if span is None:
        return np.zeros(len(column.values), np.bool_)
    least, most = span
    width = most - least
    if column.type is ColumnType.DATE:
        low = least - max(width, _DAYS_BEHIND)
        high = most + max(width, _DAYS_AHEAD)
    else:
        low = max(least - width, 0) if least >= 0 else least - width
        high = most + width
    return np.asarray((column.values < low) | (column.values > high))


def _is_harmless(unit: str, trained: ColumnSpec, values: Floats, span: Span | None) -> bool:
    """Whether a new unit leaves the meaning as it was, as when 0.12 becomes 12% or 1 TRUE."""
    if span is None:
        return unit == TRUTH
    if unit in ("%", TRUTH):
        return trained.units == PLAIN and max(map(abs, span)) <= 1
    if unit == "" and "%" in trained.units:
        return bool((np.abs(values) <= 1.5 * max(map(abs, span))).all())
    return unit == "" and TRUTH in trained.units


def _describe_change(unit: str, earlier: tuple[str, ...]) -> str:
    """Say how a unit differs from those in training, such as "per cent sign lost"."""
    names = {"%": "per cent sign", ZONED: "time zone", CLOCK: "time"}
    now, then = (names.get(symbol, symbol) for symbol in (unit, max(earlier)))
    if now and then:
        return f"{now} in place of {then}"
    return f"{now} gained" if now else f"{then} lost"

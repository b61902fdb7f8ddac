"""Giving a column of cell text its type and its values."""

from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import count, listing, quote
from csdesk.engine.data.tables.cells import Cells, find_forms, matches, sample_of
from csdesk.engine.data.tables.dates import (
    LAST_YEAR,
    ZONED,
    are_compact_dates,
    day_separator,
    find_last_year,
    has_zone,
    looks_like_dates,
    read_dates,
)
from csdesk.engine.data.tables.labels import (
    EXACT,
    LOOSE,
    find_gaps,
    find_levels,
    find_spellings,
    match_levels,
)
from csdesk.engine.data.tables.numbers import looks_like_codes, read_numbers
from csdesk.engine.data.tables.options import DETECT, ColumnType, DateOrder, Reading
from csdesk.engine.data.tables.quantities import (
    BOUNDS,
    DEBIT,
    PLAIN,
    TRUTH,
    guess_units,
    is_currency_sign,
    read_quantities,
)
from csdesk.engine.data.tables.table import Column, ColumnSpec

# A slip is a cell that cannot be read as its column's type. Up to this share of a column's distinct
# cells may be slips without turning it into text.
_TOLERATED_SLIPS = 0.05
_TELLING_SAMPLE = 100
_FEWEST_VALUES_BESIDE_A_WORD = 4
_MOST_CODES = 10
_STRAY_ROWS = 0.02  # the share of a column that may hold words of any kind
_FEWEST_CODES = 3
_BOUNDED = r"^\s*[<>\x{2264}\x{2265}]|\d\s*[+<>]\s*$"
_LETTERED_CODE = r"^\s*[A-Z]{1,2}\d{2,}(\.\d+)?\s*$"

# A column that has been read, with the findings about it.
Typed = tuple[Column, list[Finding]]


@dataclass(frozen=True)
class Clues:
    """What is known of a column before it is read."""

    decimal_mark: str = "."
    known: ColumnSpec | None = None  # how it was read for training
    type: ColumnType | None = None
    date_order: DateOrder | None = None  # as the user or the file's other columns settle it
    reading: Reading = DETECT
    units: tuple[str, ...] | None = None  # if they have been guessed


def read_column(name: str, cells: Cells, clues: Clues) -> Typed:
    """Read cells as the type that the clues give, or else as the type that they seem to have.

    Return the column and the findings about it.
    """
    known = clues.known
    markers = tuple(dict.fromkeys([*(known.missing if known else ()), *clues.reading.missing]))
    blanked = cells.mask(cells.str.strip().isin(markers), "") if markers else cells
    kind = known.type if known else clues.type
    if kind:
        column, findings = _read_as(kind, name, blanked, clues)
    else:
        column, findings = _infer(name, blanked, clues)
    column = replace(column, text=cells, spec=replace(column.spec, missing=markers))
    if len(marked_values := column.spec.missing_values):  # -999 marks -999.0 too
        is_marked = np.isin(column.values, marked_values)
        column = replace(column, values=np.where(is_marked, np.nan, column.values))
    findings = findings + _report_slips(column) + _report_currencies(column) + _report_signs(column)
    return column, findings


def _read_as(kind: ColumnType, name: str, cells: Cells, clues: Clues) -> Typed:
    """Read cells as this type, and return the column and the findings about it."""
    if kind is ColumnType.DATE:
        return _as_dates(name, cells, clues)
    if kind is ColumnType.NUMBER:
        found = read_quantities(cells, clues.decimal_mark, _units(cells, clues))
        spec = ColumnSpec(
            name, kind, clues.decimal_mark, (), found.units, found.thousands, forms=found.forms
        )
        return _with_values(spec, cells, found.values), []
    reading = clues.reading
    label_matching = EXACT if reading.exact_labels else LOOSE if reading.loose_labels else ""
    spec = ColumnSpec(name, kind, clues.known.notation if clues.known else label_matching)
    spellings = find_spellings(cells)
    levels = find_levels(spellings, spec.notation, reading.not_missing)
    codes, unknown = match_levels(spellings, levels, spec.notation)
    other_spellings = tuple(sorted(set(map(str.strip, spellings.distinct)) - {"", *levels}))
    return Column(spec, cells, codes, unknown, levels, other_spellings), []


def _units(cells: Cells, clues: Clues) -> tuple[str, ...]:
    """Return the units to accept beside numbers: those of training, or else guessed ones."""
    if clues.known:
        return (*clues.known.units, TRUTH) if clues.known.units else ()
    return clues.units or (*guess_units(_filled_sample(cells), is_number=True), TRUTH)


def _filled_sample(cells: Cells) -> Cells:
    """Return a sample of the cells that hold a value, even if those are rare."""
    sample = sample_of(cells)
    filled = sample[~find_gaps(sample)]
    if len(filled) < _TELLING_SAMPLE and len(cells) > len(sample):
        return sample_of(cells[~find_gaps(cells)])
    return filled


def _infer(name: str, cells: Cells, clues: Clues) -> Typed:
    """Read cells as numbers or dates if nearly all are such, and otherwise as categories."""
    filled = _filled_sample(cells)
    if len(filled) and not matches(filled, r"\p{Nd}").any():
        return _read_as(ColumnType.CATEGORY, name, cells, clues)
    if are_compact_dates(filled) and are_compact_dates(cells):
        return _read_as(ColumnType.DATE, name, cells, clues)
    is_unread = np.isnan(read_numbers(filled, clues.decimal_mark))
    is_mostly_unread = 2 * is_unread.sum() > len(filled)
    clues = replace(clues, units=guess_units(filled) if is_mostly_unread else PLAIN)
    is_date = is_mostly_unread and looks_like_dates(filled[is_unread])
    kind = ColumnType.DATE if is_date else ColumnType.NUMBER
    column, findings = _read_as(kind, name, cells, clues)
    if not is_date and looks_like_codes(cells, column.values):
        return _read_as(ColumnType.CATEGORY, name, cells, clues)

    if not is_date and _has_bounds(column):
        units_with_bounds = (*(clues.units or ()), *BOUNDS)
        column, findings = _read_as(kind, name, cells, replace(clues, units=units_with_bounds))
    if not is_date and _has_lettered_codes(column):
        return _read_as(ColumnType.CATEGORY, name, cells, clues)

    share_of_slips = _share_of_slips(column)
    if share_of_slips <= _TOLERATED_SLIPS:
        return column, findings
    as_labels, _ = _read_as(ColumnType.CATEGORY, name, cells, clues)
    if share_of_slips >= 0.5:
        return as_labels, []
    message = (
        f"{quote(name)} holds {column.type}s but also text such as {_first_slip(column)}, "
        "so each value was read as a category. If that is wrong, set its type (--type)."
    )
    return as_labels, [Finding("mixed_column", Severity.WARNING, message, (name,))]


def _has_bounds(column: Column) -> bool:
    """Return whether some cells are bounds, such as >180.

    Beside only a few distinct numbers, such cells are labels of ranges and do not count.
    """
    if not column.unreadable.any() or len(column.distinct_values()) <= _MOST_CODES:
        return False
    return bool(matches(column.cells[column.unreadable], _BOUNDED).any())


def _has_lettered_codes(column: Column) -> bool:
    """Return whether codes such as V58 show that the numbers beside them are codes too."""
    slips = column.cells[column.unreadable]
    return bool(len(slips) and matches(slips, _LETTERED_CODE).sum() >= _FEWEST_CODES)


def _report_signs(column: Column) -> list[Finding]:
    """Return notes on how bounds such as >180, and amounts with DR, were read."""
    name = quote(column.name)
    units = column.spec.units
    messages = []
    if set(units) & set(BOUNDS):
        cell = column.cells[matches(column.cells, _BOUNDED)].iloc[0]
        messages.append(f"In {name}, a cell such as {quote(cell)} counts as its bound.")
    if DEBIT in map(str.upper, units):
        messages.append(f"In {name}, amounts with DR count as negative, and those with CR do not.")
    return [
        Finding("signed_numbers", Severity.NOTE, message, (column.name,)) for message in messages
    ]


def _as_dates(name: str, cells: Cells, clues: Clues) -> Typed:
    """Read cells as dates, with findings if their order or century had to be guessed."""
    last_year = clues.known.last_year if clues.known else LAST_YEAR
    readings = read_dates(cells, last_year)
    findings = []
    order, rivals = _choose_order(readings, clues)
    days = readings[order]
    if not clues.known and (last_year := find_last_year(name, cells, order, days)) != LAST_YEAR:
        days = read_dates(cells, last_year)[order]
        if not np.array_equal(days, readings[order], equal_nan=True):
            message = (
                f"Years of two digits in {quote(name)} were taken to be in the past. If they are "
                "not, save them with four digits."
            )
            findings.append(Finding("past_years", Severity.NOTE, message, (name,)))
    zones = np.unique(has_zone(cells)[~np.isnan(days)])
    units = tuple(ZONED if is_zoned else "" for is_zoned in zones) or PLAIN
    spec = ColumnSpec(
        name=name,
        type=ColumnType.DATE,
        notation=order,
        missing=(),
        units=units,
        separator=day_separator(cells),
        last_year=last_year,
    )
    known_days = days[~np.isnan(days)]
    spec = replace(spec, has_times=bool(2 * np.count_nonzero(known_days % 1) > len(known_days)))
    if not clues.known:
        spec = replace(spec, forms=find_forms(cells[~np.isnan(days)]))
    column = _with_values(spec, cells, days)
    if clues.reading.dates or clues.date_order is order:
        return column, findings
    for rival in rivals:
        doubtful = ~np.isclose(readings[order], readings[rival], rtol=0, equal_nan=True)
        if doubtful.any():
            message = (
                f"Dates in {quote(name)} such as {quote(cells[doubtful].iloc[0])} are ambiguous "
                f"and were read as {order}. If they are {rival}, set the order of dates (--dates)."
            )
            findings.append(Finding("ambiguous_dates", Severity.WARNING, message, (name,)))
            break
    return column, findings


def _choose_order(
    readings: dict[DateOrder, Floats], clues: Clues
) -> tuple[DateOrder, list[DateOrder]]:
    """Return the order in which to read the dates, and the orders that fit the most cells.

    The user's order comes first, and then the one that the clues suggest, if it fits.
    """
    gaps = {order: np.isnan(days).sum() for order, days in readings.items()}
    fitting = [order for order in DateOrder if gaps[order] == min(gaps.values())]
    presumed = clues.date_order or (DateOrder(clues.known.notation) if clues.known else None)
    order = clues.reading.dates or (presumed if presumed in fitting else fitting[0])
    fitting = [
        other for other in fitting if other is order or readings[other] is not readings[order]
    ]

    # The first of each month is far likelier than the first twelve days of January.
    if order is DateOrder.DAY_FIRST and not (presumed or clues.reading.dates):
        month_first = DateOrder.MONTH_FIRST
        if month_first in fitting and _are_firsts_of_months(readings[month_first]):
            return month_first, fitting

    # 24-01-31 can be read either way, but days that are taken for years spread over decades.
    year_first = DateOrder.YEAR_FIRST
    if year_first in fitting[1:] and order is not year_first:
        is_settled = presumed or clues.reading.dates
        if is_settled or 3 * _span(readings[year_first]) >= _span(readings[order]):
            fitting.remove(year_first)
        else:
            order = year_first
    return order, fitting


def _are_firsts_of_months(days: Floats) -> bool:
    """Return whether there are at least three distinct days, and each starts a month."""
    dates = np.unique(np.floor(days[~np.isnan(days)])).astype("datetime64[D]")
    return len(dates) > 2 and bool((dates == dates.astype("datetime64[M]")).all())


def _span(days: Floats) -> float:
    """Return the number of days from the earliest to the latest, or 0 if none is known."""
    known = days[~np.isnan(days)]
    return float(np.ptp(known)) if len(known) else 0.0


def proven_date_order(column: Column) -> DateOrder | None:
    """Return a date column's order if its cells tell day/month from month/day, or else None."""
    if column.type is not ColumnType.DATE or column.spec.notation == DateOrder.YEAR_FIRST:
        return None
    readings = read_dates(column.cells)
    gaps = {order: np.isnan(days).sum() for order, days in readings.items()}
    if gaps[DateOrder.DAY_FIRST] == gaps[DateOrder.MONTH_FIRST]:
        return None
    return DateOrder(column.spec.notation)


def _with_values(spec: ColumnSpec, cells: Cells, values: Floats) -> Column:
    """Make a column, in which a cell is unreadable if it has no value and marks no gap."""
    is_missing = np.isnan(values)
    unreadable = np.zeros(len(values), np.bool_)  # it takes no memory until it is written to
    if is_missing.any():
        unreadable[is_missing] = ~find_gaps(cells[is_missing])
    return Column(spec, cells, values, unreadable)


def _share_of_slips(column: Column) -> float:
    """Return the share of the distinct cells that could not be read.

    It is 0 if the slips seem to be stray words, and 1 if the column has no value at all.
    """
    if column.missing == len(column.values):
        return 1.0
    if not column.unreadable.any():
        return 0.0
    slips = column.cells[column.unreadable].str.strip().unique()
    distinct_count = len(column.distinct_values())
    # One word among many figures says "not known" in some language.
    is_one_word = len(slips) == 1 and not any(map(str.isdigit, slips[0]))
    # But beside a few codes, a common word is one more of them.
    are_codes = distinct_count <= _MOST_CODES and not (column.distinct_values() % 1).any()
    is_common = column.unreadable.sum() > max(2, _TOLERATED_SLIPS * len(column.values))
    if (
        is_one_word
        and distinct_count >= _FEWEST_VALUES_BESIDE_A_WORD
        and not (are_codes and is_common)
    ):
        return 0.0
    if distinct_count > _MOST_CODES and column.unreadable.mean() <= _STRAY_ROWS:
        return 0.0
    return len(slips) / (len(slips) + distinct_count)


def _first_slip(column: Column) -> str:
    """Return the first unreadable cell in quotes, or "" if there is none."""
    return quote(column.cells[column.unreadable].iloc[0]) if column.unreadable.any() else ""


def _report_slips(column: Column) -> list[Finding]:
    """Return a warning if some cells could not be read."""
    if not column.unreadable.any():
        return []
    message = (
        f"In {quote(column.name)}, {count(int(column.unreadable.sum()), 'cell')} could not be read "
        f"as a {column.type} and will count as missing, first {_first_slip(column)}."
    )
    if len(column.distinct_values()) <= 2 * _MOST_CODES:
        message += " To keep it as a category or a class, set the column's type (--type)."
    return [Finding("unreadable_cells", Severity.WARNING, message, (column.name,))]


def _report_currencies(column: Column) -> list[Finding]:
    """Return a warning if the column mixes currencies."""
    signs = list(filter(is_currency_sign, column.spec.units)) if column.spec.units[1:] else []
    if len(signs) < 2:
        return []
    message = f"{quote(column.name)} mixes {listing(signs)}. The amounts were not converted."
    return [Finding("mixed_currencies", Severity.WARNING, message, (column.name,))]

"""Numbers with what stands beside them: a currency, a unit, or the colons of a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.tables.cells import Cells, as_cells, extract, find_forms, matches
from csdesk.engine.data.tables.dates import SECONDS_PER_DAY, clock_seconds, digits_or_zero
from csdesk.engine.data.tables.labels import TRUTHS
from csdesk.engine.data.tables.numbers import CURRENCY, UNIT, finite, read_numbers, read_plain

CLOCK = "h:mm"  # times of day and durations, which are counted in hours
TRUTH = "true/false"
# A cell such as >180 counts as its bound. They are in the order in which they are taken off.
BOUNDS = ">=", "<=", ">", "<", "\u2265", "\u2264", "+"
DEBIT, CREDIT = "DR", "CR"
PLAIN: tuple[str, ...] = ("",)
_SIGN = f"(?P<found>%|{CURRENCY})"
_WORD = r"^\s*[+\x{2212}-]?[\d.,][\d.,' \x{a0}\x{202f}]*" + rf"(?P<found>{UNIT})\s*$"
_NUMBER_AND_WORD = r"\d\s+\pL{2}"  # as in 36 months
_THOUSANDS = r"\d(?P<found>[{marks}' ])\d{{3}}"
_ACCOUNTING_ZERO = rf"^\s*(({CURRENCY})\s*[-–]|[-–]\s*({CURRENCY}))\s*$|^ ?- {{3}}$"
_CLOCK = (
    r"(?i)^\s*(?P<sign>-)?(?:(?P<days>\d+)(?: ?d(?:ays?)?,? ?|\.))?"
    r"(?P<hour>\d{1,5})[:h](?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:\.\d+)?))?[\s\x{202f}]*(?:(?P<half>[ap])\.? ?m\.?|uhr|h)?\s*$"
)
_NEARLY_ALL = 0.9
_FEWEST_VALUES = 5  # fewer, such as 3G and 4G, are more likely labels


class Quantities(NamedTuple):
    """The values of a column, with the units, thousands mark and forms that its cells had."""

    values: Floats
    units: tuple[str, ...]
    thousands: str = ""
    forms: tuple[str, ...] = ()


def guess_units(filled: Cells, is_number: bool = False) -> tuple[str, ...]:
    """Guess a column's units from a sample of its filled cells.

    They are `CLOCK`, or the forms of a word that follows nearly every number, or else `PLAIN`.
    Unless `is_number` says that the column holds numbers, codes such as 3G and 4G are left as
    labels.
    """
    if filled.empty:
        return PLAIN
    if matches(filled, _CLOCK).mean() > 0.5:
        return (CLOCK,)
    words = extract(filled, _WORD)["found"]
    counts = words[words != ""].value_counts()
    if counts.empty:
        return PLAIN
    if DEBIT in (sides := set(counts.index.str.upper())) and sides <= {DEBIT, CREDIT}:
        return tuple(map(str, counts.index))
    stem = str(counts.index[0])[:-1]
    # Forms of the commonest word, such as year and years, count together.
    alike = counts[counts.index.str.startswith(stem)] if len(stem) > 2 else counts[:1]
    is_varied = filled.nunique() >= _FEWEST_VALUES or matches(filled, r"\d[.,]\d").any()
    is_code = matches(filled, r"^\s*(\d+[A-Z]+|0\d+\D*)\s*$").mean() > 0.5
    is_spelled_out = alike.sum() == len(filled) and matches(filled, _NUMBER_AND_WORD).all()
    is_quantity = is_number or (not is_code and (is_varied or is_spelled_out))
    if alike.sum() < _NEARLY_ALL * len(filled) or not is_quantity:
        return PLAIN
    return tuple(map(str, alike.index))


def read_quantities(cells: Cells, decimal_mark: str, units: Sequence[str]) -> Quantities:
    """Return each cell's value, and the units that were found.

    A currency or percent sign is always read, but a word or a clock only if it is among `units`. A
    stored file from a release that recorded no units gives none, and its cells are read as they
    were then.
    """
    if decimal_mark == "." and (plain := read_plain(cells)) is not None:
        return Quantities(finite(plain), PLAIN)
    values = read_numbers(cells, decimal_mark)
    is_bare = matches(cells, f"^-?[0-9]*([{decimal_mark}][0-9]+)?$")
    positions, distinct = pd.factorize(cells[~is_bare])
    formatted = as_cells(distinct)
    formatted_values = np.empty(len(distinct))
    formatted_values[positions] = values[~is_bare]
    found_units = extract(formatted, _SIGN)["found"].to_numpy(object, copy=True)
    for unit, others in _other_readings(formatted, decimal_mark, units, values):
        is_new = np.isnan(formatted_values) & ~np.isnan(others)
        formatted_values[is_new] = others[is_new]
        found_units[is_new] = unit
    if units:
        formatted_values[matches(formatted, _ACCOUNTING_ZERO)] = 0
    values[~is_bare] = formatted_values[positions]
    pattern = _THOUSANDS.format(marks="," if decimal_mark == "." else ".")
    marks = extract(formatted[~np.isnan(formatted_values)], pattern)["found"]
    has_bare = not np.isnan(values[is_bare]).all()
    seen = set(found_units[np.nan_to_num(formatted_values) != 0])
    if has_bare:
        seen.update(PLAIN)
    if not seen:  # the unit of a zero counts only if no other cell shows one
        seen = set(found_units[formatted_values == 0])
    forms = find_forms(formatted[~np.isnan(formatted_values)])
    return Quantities(values, tuple(sorted(seen)) or PLAIN, max(marks.unique(), default=""), forms)


def unit_of_each(cells: Cells, units: Sequence[str]) -> Cells:
    """Return each cell's unit, or "" if it has none. `units` are those that its column has."""
    found = extract(cells, _SIGN)["found"]
    words = extract(cells, _WORD)["found"]
    found = found.mask(words.isin(units) & (words != ""), words).mask(matches(cells, _CLOCK), CLOCK)
    return found.mask(matches(cells, r"^\s*\pL+\s*$"), TRUTH)


def is_currency_sign(unit: str) -> bool:
    """Return whether a unit is a currency's sign or code, such as € or USD."""
    return bool(matches(as_cells([unit]), f"^({CURRENCY})$")[0])


def _other_readings(
    cells: Cells, decimal_mark: str, units: Sequence[str], numbers: Floats
) -> Iterator[tuple[str, Floats]]:
    """Yield each unit with the cells' values when read in it, which are NaN where it does not fit.

    `numbers` are the whole column's values so far. Words for true and false count only if those are
    all 0 or 1.
    """
    for unit in units:
        if unit == CLOCK:
            yield unit, _read_hours(cells)
        elif unit == TRUTH:
            if np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
                yield unit, np.asarray(cells.str.strip().str.lower().map(TRUTHS), np.float64)
        elif unit:
            bare = cells.str.strip().str.removesuffix(unit)
            bare = bare.str.removeprefix(unit) if unit in BOUNDS else bare
            yield unit, read_numbers(bare, decimal_mark) * (-1 if unit.upper() == DEBIT else 1)


def _read_hours(cells: Cells) -> Floats:
    """Read times of day and durations as hours. Any other cell gives NaN."""
    parts = extract(cells, _CLOCK)
    seconds = clock_seconds(parts) + SECONDS_PER_DAY * digits_or_zero(parts["days"])
    signs = np.where(parts["sign"] == "-", -1, 1)
    return np.where(parts["hour"] == "", np.nan, signs * seconds / 3600)

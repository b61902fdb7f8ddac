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
    values: Floats
    units: tuple[str, ...]
    thousands: str = ""
    forms: tuple[str, ...] = ()


def guess_units(filled: Cells, is_number: bool = False) -> tuple[str, ...]:
    """From a sample: a clock, or the word that follows nearly every number, if there is one.

    Unless the column is known to hold numbers, codes such as 3G and 4G are left as labels.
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
    alike = (
        counts[counts.index.str.startswith(stem)] if len(stem) > 2 else counts[:1]
    )  # year, years
    is_varied = filled.nunique() >= _FEWEST_VALUES or matches(filled, r"\d[.,]\d").any()
    is_code = matches(filled, r"^\s*(\d+[A-Z]+|0\d+\D*)\s*$").mean() > 0.5
    is_spelled_out = alike.sum() == len(filled) and matches(filled, _NUMBER_AND_WORD).all()
    is_quantity = is_number or (not is_code and (is_varied or is_spelled_out))
    if alike.sum() < _NEARLY_ALL * len(filled) or not is_quantity:
        return PLAIN
    return tuple(map(str, alike.index))


def read_quantities(cells: Cells, decimal_mark: str, units: Sequence[str]) -> Quantities:
    """Each cell's value, and the units that were found.

    A sign is always read, but a word or a clock only if it is among `units`. With no units at all,
    cells are read as by the release that recorded none.
    """
    if decimal_mark == "." and (plain := read_plain(cells)) is not None:
        return Quantities(finite(plain), PLAIN)
    values = read_numbers(cells, decimal_mark)
    is_bare = matches(cells, f"^-?[0-9]*([{decimal_mark}][0-9]+)?$")
    positions, distinct = pd.factorize(cells[~is_bare])
    dressed, own = as_cells(distinct), np.empty(len(distinct))
    own[positions] = values[~is_bare]
    found = extract(dressed, _SIGN)["found"].to_numpy(object, copy=True)
    for unit, others in _other_readings(dressed, decimal_mark, units, values):
        is_new = np.isnan(own) & ~np.isnan(others)
        own[is_new], found[is_new] = others[is_new], unit
    if units:
        own[matches(dressed, _ACCOUNTING_ZERO)] = 0
    values[~is_bare] = own[positions]
    pattern = _THOUSANDS.format(marks="," if decimal_mark == "." else ".")
    marks = extract(dressed[~np.isnan(own)], pattern)["found"]
    has_bare = not np.isnan(values[is_bare]).all()
    seen = {*found[np.nan_to_num(own) != 0], *PLAIN[:has_bare]} or {*found[own == 0]}
    forms = find_forms(dressed[~np.isnan(own)])
    return Quantities(values, tuple(sorted(seen)) or PLAIN, max(marks.unique(), default=""), forms)


def unit_of_each(cells: Cells, units: Sequence[str]) -> Cells:
    """For cells among which these units were found."""
    found = extract(cells, _SIGN)["found"]
    words = extract(cells, _WORD)["found"]
    found = found.mask(words.isin(units) & (words != ""), words).mask(matches(cells, _CLOCK), CLOCK)
    return found.mask(matches(cells, r"^\s*\pL+\s*$"), TRUTH)


def is_currency_sign(unit: str) -> bool:
    return bool(matches(as_cells([unit]), f"^({CURRENCY})$")[0])


def _other_readings(
    cells: Cells, decimal_mark: str, units: Sequence[str], numbers: Floats
) -> Iterator[tuple[str, Floats]]:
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
    parts = extract(cells, _CLOCK)
    seconds = clock_seconds(parts) + SECONDS_PER_DAY * digits_or_zero(parts["days"])
    return np.where(
        parts["hour"] == "", np.nan, np.where(parts["sign"] == "-", -1, 1) * seconds / 3600
    )

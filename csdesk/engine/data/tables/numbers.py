"""Numbers as people write them: 1234.5, 1.234,50 €, (12.00), 7%."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.tables.cells import (
    LETTERS,
    SAMPLE_CELLS,
    Cells,
    arrow,
    as_cells,
    matches,
    may_hold,
    rewrite,
    sample_of,
)

_CODES = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KRW|MXN|MYR|NGN|NOK"
    "|NZD|PHP|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
CURRENCY = (
    rf"(?:US|AU|CA|HK|NZ|MX|NT|[ACRS])\$|\p{{Sc}}|{_CODES}|[kK]r\.?|S?Fr\.|Rs\.?|Rp|zł|Kč|Ft|lei|TL"
    "|руб\\.?|грн|лв\\.?|[円元원]"
)
UNIT = f"[{LETTERS}°][{LETTERS}°²³/.]{{0,11}}"
_MAY_BE_THOUSANDS = r"^[+-]?[0-9]{1,3}\.[0-9]{3}$"
_OTHER_SIGNS = str.maketrans(
    "\u2212\u2013\u066b\u066c\u066a\u2019", "--.,%'", "\u200e\u200f\u061c\u200b"
)


def read_numbers(cells: Cells, decimal_mark: str) -> Floats:
    """Return each cell's value, or NaN where it is not a finite number."""
    values = read_plain(cells) if decimal_mark == "." else None
    if values is None:
        is_plain = matches(cells, f"^-?[0-9]+([{decimal_mark}][0-9]+)?$")
        values = np.empty(len(cells))
        values[is_plain] = read_plain(cells[is_plain].str.replace(",", "."))
        if not is_plain.all():
            positions, distinct = pd.factorize(cells[~is_plain])
            values[~is_plain] = _read_formatted(as_cells(distinct), decimal_mark)[positions]
    return finite(values)


def finite(values: Floats) -> Floats:
    """Return the values with NaN in place of infinities."""
    return values if not np.isinf(values).any() else np.where(np.isinf(values), np.nan, values)


def spell_number(value: float) -> str:
    """Spell a number for a label or a formula.

    The text is the same in every locale, with no rounding noise and no -0.
    """
    return f"{value + 0.0:.15g}"


def spell_numbers(values: Floats) -> Any:
    """Return Arrow texts that keep every digit, with no exponent if all the numbers are whole."""
    is_blank = np.isnan(values)
    are_whole = (is_blank | ((values == np.floor(values)) & (np.abs(values) < 1e15))).all()
    numbers = np.nan_to_num(values).astype(np.int64) if are_whole else values
    return pa.array(numbers, mask=is_blank).cast(pa.large_string()).fill_null("")


def possible_decimal_marks(cells: Cells) -> str:
    """Return the decimal marks that read the most cells.

    That is "." or ",", both if cells such as 1,234 are all there is, or "" if no number has a mark.
    """
    marks = _marks_that_read(_marked(sample_of(cells)))
    if len(marks) == 1 or len(cells) <= SAMPLE_CELLS or not may_hold(cells, b".,"):
        return marks
    marked = _marked(cells)
    return _marks_that_read(marked) if _marks_that_read(sample_of(marked)) else ""


def looks_like_codes(cells: Cells, values: Floats) -> bool:
    """Return whether some cells are digits that a number would damage.

    Those have leading zeros, or more digits than a float holds. `values` are the cells as numbers.
    """
    if (values[:SAMPLE_CELLS] % 1 > 0).any():
        return False
    if not may_hold(cells, b" \t"):  # which spares matching nearly every cell
        starts_with_zero = np.array(pc.starts_with(arrow(cells), "0"))
        cells = cells[(starts_with_zero & (values > 0)) | (values >= 1e15)]
    return bool(matches(cells, r"^\s*(0[0-9]+|[0-9]{16,})\s*$").any())


def in_ascii(text: str) -> str:
    """Replace the digits and number signs of other scripts with ASCII's."""
    plain = unicodedata.normalize("NFKC", text) if not set(text) & set("¹²³½¼¾") else text
    return "".join(str(unicodedata.decimal(char, char)) for char in plain.translate(_OTHER_SIGNS))


def _marked(cells: Cells) -> Cells:
    """Return the cells that hold a point or a comma."""
    return cells[matches(cells, "[.,]")]


def _marks_that_read(marked: Cells) -> str:
    """Return the decimal marks that read the most of these cells, or "" if neither reads any."""
    if marked.empty:
        return ""
    # The quick answer for the usual case, which matters with thousands of columns.
    if read_plain(marked) is not None and not matches(marked, _MAY_BE_THOUSANDS).all():
        return "."
    bare = rewrite(marked, rf"([0-9])\s*{UNIT}\s*$", r"\1")  # as in 10,6 kg
    digits = bare if (bare != marked.array).mean() > 0.9 else marked
    readable = {mark: np.isfinite(read_numbers(digits, mark)).sum() for mark in ".,"}
    return "".join(mark for mark in ".," if 0 < readable[mark] == max(readable.values()))


def read_plain(cells: Cells) -> Floats | None:
    """Read numbers as programs write them, with NaN for an empty cell.

    Return None if any cell holds something else.
    """
    values = np.empty(len(cells))
    start = 0
    for chunk in arrow(cells).chunks:
        lengths = np.asarray(pc.binary_length(chunk))
        with_nulls = chunk if lengths.all() else pc.if_else(lengths > 0, chunk, None)
        try:
            numbers = with_nulls.cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        values[start : start + len(chunk)] = numbers.to_numpy(zero_copy_only=False)
        start += len(chunk)
    return values


def _read_formatted(cells: Cells, decimal_mark: str) -> Floats:
    """Read numbers with currencies, thousands marks, brackets or percent signs. Others give NaN."""
    is_foreign = matches(cells, r"[^\x00-\x7f\p{Sc}]") & matches(cells, r"\p{Nd}")
    text = cells.mask(is_foreign, cells[is_foreign].map(in_ascii).astype("str")).str.strip()
    # One currency, before or after the digits. Accountants write negatives as (12) or 12-.
    for pattern, plain in (
        (rf"^([(+-]?)\s*(?:{CURRENCY})\s*|\s*(?:{CURRENCY})(\)?)$", r"\1\2"),
        (r"^\(\s*(.+?)\s*\)(%?)$", r"-\1\2"),
        (r"^(.*[0-9])[.,]--?$", r"\1"),
        (r"^(.*[0-9])\s*-$", r"-\1"),
        (r"^([+-])\s+", r"\1"),
        (r"^%\s*(.+)$", r"\1%"),
    ):
        text = rewrite(text, pattern, plain)
    is_percent = text.str.endswith("%")
    text = text.str.removesuffix("%").str.strip()

    point = f"[{decimal_mark}]"
    group = "[.' ]" if decimal_mark == "," else "[,' ]"
    indian = "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if decimal_mark == "." else ""
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+{indian})"
    number = f"^[+-]?({whole}({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-9]+)?$"
    digits = rewrite(text.where(matches(text, number), ""), rf"{group}|^\+", "")
    digits = digits.str.replace(decimal_mark, ".")
    # Shifting the exponent gives the float that 0.07 does; dividing 7 by 100 may not.
    digits = digits.mask(is_percent & (digits != ""), digits + "e-2")
    values = read_plain(digits.mask(matches(digits, "[eE].*e"), ""))
    assert values is not None
    return values

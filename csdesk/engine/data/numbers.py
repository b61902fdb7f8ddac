"""Numbers as people write them: 1234.5, 1.234,50 €, (12.00), 7%."""

import numpy as np
import pandas as pd
import pyarrow as pa

from csdesk.engine.arrays import Floats

_CURRENCY = r"R\$|US\$|[$€£¥₹₽₩₺]|\b(?:USD|EUR|GBP|CHF|kr|zł|Kč)"
_SPACES = " \u00a0\u202f\u2009"
_SAMPLE_CELLS = 200


def read_numbers(cells: "pd.Series[str]", decimal_mark: str) -> Floats:
    """Each cell's value, or NaN where it is not a finite number."""
    values = _read_plain(cells) if decimal_mark == "." else None
    if values is None:
        positions, distinct = pd.factorize(cells)
        values = _read_dressed(pd.Series(distinct, dtype="str"), decimal_mark)[positions]
    return np.where(np.isfinite(values), values, np.nan)


def possible_decimal_marks(cells: "pd.Series[str]") -> str:
    """The marks that read the most cells: "." or ",", both if 1,234 is all there is, or neither."""
    marked = cells[cells.str.contains("[.,]")]
    marks = ""
    for evidence in (marked.iloc[:: len(marked) // _SAMPLE_CELLS + 1], marked):
        readable = {mark: np.isfinite(read_numbers(evidence, mark)).sum() for mark in ".,"}
        marks = "".join(mark for mark in ".," if 0 < readable[mark] == max(readable.values()))
        if len(marks) < 2:
            break
    return marks


def looks_like_codes(cells: "pd.Series[str]") -> bool:
    """Digits that a number would damage: leading zeros, or more of them than a float holds."""
    return bool(cells.str.fullmatch(r"\s*(0[0-9]+|[0-9]{16,})\s*").any())


def _read_plain(cells: "pd.Series[str]") -> Floats | None:
    try:
        values = pa.array(cells.mask(cells == "")).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return np.asarray(values.to_numpy(zero_copy_only=False), dtype=np.float64)


def _read_dressed(cells: "pd.Series[str]", decimal_mark: str) -> Floats:
    text = cells.str.replace("[\u2212\u2013]", "-", regex=True)
    text = text.str.replace(_CURRENCY, "", regex=True).str.strip()
    # Accountants write negatives as (12) or 12-.
    text = text.str.replace(r"^\((.+)\)$", r"-\1", regex=True)
    text = text.str.replace(r"^(.+)-$", r"-\1", regex=True)
    text = text.str.replace(f"^([+-])[{_SPACES}]+", r"\1", regex=True)
    is_percent = text.str.endswith("%")
    text = text.str.removesuffix("%").str.strip()

    point = f"[{decimal_mark}]"
    group = f"[{'.' if decimal_mark == ',' else ','}'\u2019{_SPACES}]"
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[1-9][0-9]?(,[0-9]{{2}})+,[0-9]{{3}})"
    number = f"[+-]?({whole}({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-9]+)?"
    plain = text.where(text.str.fullmatch(number), "").str.replace(group, "", regex=True)
    plain = plain.str.replace(decimal_mark, ".").str.removeprefix("+")
    # Shifting the exponent gives the float that 0.07 does; dividing 7 by 100 may not.
    plain = plain.mask(is_percent & (plain != ""), plain + "e-2")
    values = _read_plain(plain.where(plain.str.count("[eE]").le(1) & plain.str.count(r"\.").le(1)))
    assert values is not None
    return values

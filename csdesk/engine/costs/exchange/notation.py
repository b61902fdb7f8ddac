"""Between the notation of formulas and that of the user's spreadsheet: 0.5 and 0,5."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import pandas as pd

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import decimal_mark, quote, with_marks
from csdesk.engine.data.recipe.formula import TEXT_PATTERN, TOKEN, try_formula
from csdesk.engine.data.tables.quantities import PLAIN, read_quantities

# Names and texts are matched only so that the digits and marks inside them are passed over.
_PIECES = (
    TEXT_PATTERN
    + r" | \[(?:[^\]]|\]\])*\] | [^\W\d]\w* | ; | (?P<number> [0-9]+ (?:[{marks}][0-9]+)+ )"
)
_LOOKS_GROUPED = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")

_PER_CENT = re.compile(r"[0-9]+([.,][0-9]{1,2})? ?%")

Readings = dict[str, float]  # a number's value under each decimal mark that can read it


def standardise(cells: Sequence[str], trust_points: bool) -> list[str]:
    """Rewrite cells from a spreadsheet's notation into that of formulas.

    1.234,50 € becomes 1234.5, and min(0,5; x) becomes min(0.5, x).

    A number such as 1,234 follows the other cells. If they do not settle it, that is an error: a
    cost that is wrong by a factor of 1,000 changes every decision. With `trust_points`, 1.234 is
    taken as it stands.
    """
    inner_numbers = [found["number"] for cell in cells for found in _pieces(cell).finditer(cell)]
    readings = _read_each([*cells, *filter(None, inner_numbers)])
    readings |= {cell: {} for cell in cells if _PER_CENT.fullmatch(cell)}  # which stay as typed
    numbers = [
        number
        for cell in cells
        for number in ([cell] if readings[cell] else _pieces(cell).findall(cell))
    ]
    proven_marks = {
        mark
        for number in numbers
        if len(readings.get(number, {})) == 1
        for mark in readings[number]
    }

    def spell(number: str) -> str:
        values = readings[number]
        if len(set(values.values())) < 2:
            return _spell(next(iter(values.values()))) if values else number
        if len(proven_marks) == 1:
            return _spell(values[next(iter(proven_marks))])
        if trust_points and "," not in number:
            return _spell(values["."])
        raise InputError(
            f"The number {quote(number)} is ambiguous: its mark could be for decimals or for "
            "thousands. Write it with no thousands mark, or with another number of decimals."
        )

    return [spell(cell) if readings[cell] else _standardise_formula(cell, spell) for cell in cells]


def standardise_typed(text: str) -> str:
    """Rewrite a text from the user's notation into that of formulas.

    What cannot be settled stays, and its cell will say why.
    """
    with suppress(InputError):
        return standardise([text.strip(), with_marks("0.5")], trust_points=True)[0]
    return text


def as_typed(cell: str) -> str:
    """Rewrite a cell in the user's notation, so that `standardise_typed` gives it back."""
    if decimal_mark() == "." or not try_formula(cell):
        return cell
    return TOKEN.sub(_with_comma, cell)


def localise(cell: str, mark: str) -> str:
    """Rewrite a cell for a spreadsheet with this decimal mark.

    An added 0 keeps 1,125 from being taken for thousands.
    """

    def translate(token: re.Match[str]) -> str:
        if token[0] == "," and mark == ",":
            return ";"
        if not token["number"] or "." not in token[0]:
            return token[0]
        number = _spell(float(token[0]))
        return (f"{number}0" if _LOOKS_GROUPED.fullmatch(number) else number).replace(".", mark)

    return TOKEN.sub(translate, cell)


def _with_comma(token: re.Match[str]) -> str:
    if token["number"]:
        return token[0].replace(".", ",")
    return ";" if token[0] == "," else token[0]


def _pieces(cell: str) -> re.Pattern[str]:
    """Return the pattern that finds a cell's semicolons, and its numbers that have marks.

    In a formula that is valid as it stands, commas separate arguments and are not such marks.
    """
    return re.compile(_PIECES.format(marks="." if try_formula(cell) else ".,"), re.VERBOSE)


def _read_each(texts: list[str]) -> dict[str, Readings]:
    """Return each text's value under each decimal mark that can read it as a number."""
    series = pd.Series(texts, dtype="str")
    by_mark = {mark: read_quantities(series, mark, PLAIN).values.tolist() for mark in ".,"}
    return {
        text: {mark: values[row] for mark, values in by_mark.items() if math.isfinite(values[row])}
        for row, text in enumerate(texts)
    }


def _standardise_formula(cell: str, spell: Callable[[str], str]) -> str:
    def translate(piece: re.Match[str]) -> str:
        if piece["number"]:
            return spell(piece[0])
        return "," if piece[0] == ";" else piece[0]

    translated = _pieces(cell).sub(translate, cell)
    return translated if try_formula(translated) else cell


def _spell(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")

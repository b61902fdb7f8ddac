"""Changing the text of a formula, with as little clutter as its meaning allows."""

import math
import re
from collections.abc import Callable
from itertools import pairwise

from csdesk.engine.data.recipe.formula import FUNCTIONS, TOKEN, Apply, column_tokens, try_formula
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.numbers import spell_number

_TIGHT_OPERATIONS = {"*", "/", "^", "negate", *FUNCTIONS}
OPEN_ESTIMATE = re.compile(r"\bexpected\s*\(\s*$", re.IGNORECASE)


def as_factor(text: str) -> str:
    """Put a formula in brackets, unless it is a single number or name."""
    formula = try_formula(text)
    return _bare(text) if formula and len(formula.terms) == 1 else f"({_bare(text)})"


def negate(text: str) -> str:
    """Return the formula with the opposite sign.

    Negating twice gives the text back, even if it is not yet a valid formula.
    """
    text = _bare(text)
    if not text or _value(text) == 0:
        return text
    if text.startswith("-(") and _bare(text[1:]) != text[1:]:
        return _bare(text[1:])
    if not _is_one_term(text):
        return f"-({text})"
    return text[1:].lstrip() if text.startswith("-") else f"-{text.removeprefix('+')}"


def subtract(text: str, other: str) -> str:
    """Return the formula for `text` less `other`, worked out if both are numbers."""
    text = _bare(text)
    other = _bare(other)
    value = _value(text)
    other_value = _value(other)
    if value is not None and other_value is not None:
        return spell_number(value - other_value)
    if text == other:
        return "0"
    if other_value == 0:
        return text
    if value == 0:
        return negate(other)
    first = _as_one_term(text)
    second = _as_one_term(other)
    if second.startswith("-"):
        return f"{first} + {_as_one_term(negate(second))}"
    return f"{first} - {second}"


def replace_column(text: str, column: str, replacement: str) -> str:
    """Put `replacement` wherever a formula reads a column, except inside `expected(...)`.

    The replacement must be able to stand as a factor. A result with no name in it becomes a number.
    """
    rewritten = text
    factor = f"({replacement})" if replacement.startswith("-") else replacement
    for token, name in reversed(list(column_tokens(text))):
        is_estimated = OPEN_ESTIMATE.search(text[: token.start()])
        if label_key(name) == label_key(column) and not is_estimated:
            rewritten = rewritten[: token.start()] + factor + rewritten[token.end() :]
    value = _value(rewritten)
    return rewritten if value is None or rewritten == text else spell_number(value)


def scale_column(text: str, column: str, factor: float) -> str:
    """Multiply a column by a factor wherever a formula reads or estimates it."""
    for token, name in reversed(list(column_tokens(text))):
        if label_key(name) == label_key(column):
            start, end = token.span()
            if estimate := OPEN_ESTIMATE.search(text[:start]):
                start = estimate.start()
                end = text.index(")", end) + 1
            text = f"{text[:start]}({factor!r} * {text[start:end]}){text[end:]}"
    return text


def split_before(text: str, operators: str) -> list[str]:
    """Cut a formula before each of these operators that joins two values outside any bracket."""
    cuts = [0]
    depth = 0
    follows_a_value = False
    for token in TOKEN.finditer(text):
        if token[0] in operators and follows_a_value and not depth:
            cuts.append(token.start())
        depth += (token[0] == "(") - (token[0] == ")")
        follows_a_value = not token["symbol"] or token[0] in ")%"
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]


def break_formula(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Break a formula into lines between its terms, and a term that is too long between factors."""
    lines: list[str] = []
    for term in [text] if fits(text) else split_before(text, "+-"):
        pieces = [term] if fits(term) else split_before(term, "*/")
        for position, piece in enumerate(pieces):
            may_join = lines and (position or len(pieces) == 1)
            if may_join and fits(f"{lines[-1]} {piece}"):
                lines[-1] += f" {piece}"
            else:
                lines.append(piece)
    return lines


def split_terms(text: str) -> list[tuple[str, str]]:
    """Split a sum into its terms, each as its sign and its text. Any other formula is one term."""
    text = _bare(text)
    if text.startswith("-(") and _bare(text[1:]) != text[1:]:
        return [("+" if sign == "-" else "-", term) for sign, term in split_terms(text[1:])]
    formula = try_formula(text)
    last = formula.terms[-1] if formula else None
    is_sum = isinstance(last, Apply) and last.operation in ("+", "-")
    if not (is_sum or _is_one_term(text)):
        return [("+", f"({text})")]
    return [
        ("-" if part.startswith("-") else "+", _without_sign(part))
        for part in split_before(text, "+-")
    ]


def _without_sign(term: str) -> str:
    unsigned = term[1:] if term.startswith(("+", "-")) else term
    return unsigned.strip()


def _value(text: str) -> float | None:
    """Return a formula's value if it is a finite constant, and otherwise None."""
    formula = try_formula(text)
    value = formula.constant if formula else None
    return value if value is not None and math.isfinite(value) else None


def _as_one_term(text: str) -> str:
    return text if _is_one_term(text) else f"({text})"


def _is_one_term(text: str) -> bool:
    """Say whether a sign in front of a formula would apply to all of it."""
    formula = try_formula(text)
    if formula is None:
        return False
    last = formula.terms[-1]
    return not isinstance(last, Apply) or last.operation in _TIGHT_OPERATIONS


def _bare(text: str) -> str:
    """Strip a spreadsheet's = sign, and one pair of brackets around the whole formula."""
    text = text.strip().removeprefix("=").strip()
    depth = 0
    for token in TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth <= 0:
            encloses_all = text.startswith("(") and token.end() == len(text)
            return text[1:-1].strip() if encloses_all else text
    return text

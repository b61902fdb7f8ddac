"""Changing the text of a formula, with as little clutter as its meaning allows."""

import math
import re

from csdesk.engine.data.recipe.formula import FUNCTIONS, TOKEN, Apply, column_tokens, try_formula
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.numbers import spell_number

_TIGHT_OPERATIONS = {"*", "/", "^", "negate", *FUNCTIONS}
_OPEN_ESTIMATE = re.compile(r"\bexpected\s*\(\s*$", re.IGNORECASE)


def as_factor(text: str) -> str:
    """In brackets, unless it is a single number or name."""
    formula = try_formula(text)
    return _bare(text) if formula and len(formula.terms) == 1 else f"({_bare(text)})"


def negate(text: str) -> str:
    """Negating twice gives the text back, even if it is not yet a valid formula."""
    text = _bare(text)
    if not text or _value(text) == 0:
        return text
    if text.startswith("-(") and _bare(text[1:]) != text[1:]:
        return _bare(text[1:])
    if not _is_one_term(text):
        return f"-({text})"
    return text[1:].lstrip() if text.startswith("-") else f"-{text.removeprefix('+')}"


def subtract(text: str, other: str) -> str:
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
    """`replacement` can stand as a factor. A result with no name in it becomes a number."""
    rewritten = text
    factor = f"({replacement})" if replacement.startswith("-") else replacement
    for token, name in reversed(list(column_tokens(text))):
        is_estimated = _OPEN_ESTIMATE.search(text[: token.start()])
        if label_key(name) == label_key(column) and not is_estimated:
            rewritten = rewritten[: token.start()] + factor + rewritten[token.end() :]
    value = _value(rewritten)
    return rewritten if value is None or rewritten == text else spell_number(value)


def _value(text: str) -> float | None:
    formula = try_formula(text)
    value = formula.constant if formula else None
    return value if value is not None and math.isfinite(value) else None


def _as_one_term(text: str) -> str:
    return text if _is_one_term(text) else f"({text})"


def _is_one_term(text: str) -> bool:
    """Whether a sign in front would apply to all of it."""
    formula = try_formula(text)
    if formula is None:
        return False
    last = formula.terms[-1]
    return not isinstance(last, Apply) or last.operation in _TIGHT_OPERATIONS


def _bare(text: str) -> str:
    """Without a spreadsheet's = sign, or one pair of brackets around the whole."""
    text = text.strip().removeprefix("=").strip()
    depth = 0
    for token in TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth <= 0:
            encloses_all = text.startswith("(") and token.end() == len(text)
            return text[1:-1].strip() if encloses_all else text
    return text

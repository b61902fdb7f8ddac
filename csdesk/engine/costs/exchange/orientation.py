"""Noticing from a file's own words that its rows are the actual classes, as in many textbooks."""

import re
from dataclasses import replace

from csdesk.engine.costs.editing import rename
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.tables.labels import label_key

_WORDS = {
    "rows": r"rows?|down",
    "columns": r"col(?:umn)?s?|across",
    "actual": r"actuals?|true|truth|real|reality|observed",
    "predicted": r"predict(?:ed|ions?)?|pred|classified(?: as)?",
}
_ANY_WORD = re.compile(
    "|".join(rf"\b(?P<{name}>{words})\b" for name, words in _WORDS.items()), re.IGNORECASE
)
_PREFIXED = re.compile(rf"(?:{_ANY_WORD.pattern})(?: class)?[\s:=]+(?P<name>\S.*)", re.IGNORECASE)


def note_orientation(table: CostTable, titles: str) -> CostTable:
    """Mark the table if its labels, its corner or the titles above it say that it is transposed."""
    rows = _shared_prefix(table.actions)
    columns = _shared_prefix(table.outcomes)
    if {rows, columns} == {"actual", "predicted"}:
        table = rename(table, _bare(table.actions), _bare(table.outcomes))
    elif corner := _side_of_rows(table.unit, is_corner=True):
        table = replace(table, unit="")
        rows = corner
    else:
        rows = _side_of_rows(titles, is_corner=False)
    is_square = sorted(map(label_key, table.actions)) == sorted(map(label_key, table.outcomes))
    return replace(table, rows_are_actual=is_square and rows == "actual")


def _shared_prefix(names: tuple[str, ...]) -> str | None:
    """Return the kind of word, such as "actual", that starts all the names, or else None."""
    found = [_PREFIXED.fullmatch(name) for name in names]
    kinds = {match and next(kind for kind in _WORDS if match[kind]) for match in found}
    return kinds.pop() if len(kinds) == 1 else None


def _bare(names: tuple[str, ...]) -> list[str]:
    """Strip a prefix such as "actual" from each name."""
    return [_PREFIXED.sub(r"\g<name>", name) for name in names]


def _side_of_rows(text: str, is_corner: bool) -> str | None:
    """Return "actual" or "predicted", as the text calls the rows, or None if it does not say.

    Its words for the axes and for the sides pair up in their order.
    """
    words = [match.lastgroup for match in _ANY_WORD.finditer(text)]
    axes = [word for word in words if word in ("rows", "columns")]
    sides = [word for word in words if word in ("actual", "predicted")]
    if not axes and len(set(sides)) == 2 and (is_corner or "\\" in text):
        axes = ["rows"]  # as in “actual \ predicted”
    if not (axes and sides):
        return None
    return "actual" if (axes[0] == "rows") == (sides[0] == "actual") else "predicted"

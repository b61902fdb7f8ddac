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
    rows, columns = _shared_prefix(table.actions), _shared_prefix(table.outcomes)
    if {rows, columns} == {"actual", "predicted"}:
        table = rename(table, _bare(table.actions), _bare(table.outcomes))
    elif corner := _side_of_rows(table.unit, is_corner=True):
        table, rows = replace(table, unit=""), corner
    else:
        rows = _side_of_rows(titles, is_corner=False)
    is_square = sorted(map(label_key, table.actions)) == sorted(map(label_key, table.outcomes))
    return replace(table, rows_are_actual=is_square and rows == "actual")


def _shared_prefix(names: tuple[str, ...]) -> str | None:
    found = [_PREFIXED.fullmatch(name) for name in names]
    kinds = {each and next(kind for kind in _WORDS if each[kind]) for each in found}
    return kinds.pop() if len(kinds) == 1 else None


def _bare(names: tuple[str, ...]) -> list[str]:
    return [_PREFIXED.sub(r"\g<name>", name) for name in names]


def _side_of_rows(text: str, is_corner: bool) -> str | None:
    """Whether the text calls the rows actual or predicted. Its words pair up in their order."""
    words = [each.lastgroup for each in _ANY_WORD.finditer(text)]
    axes = [each for each in words if each in ("rows", "columns")]
    sides = [each for each in words if each in ("actual", "predicted")]
    if not axes and len(set(sides)) == 2 and (is_corner or "\\" in text):
        axes = ["rows"]  # as in “actual \ predicted”
    if not (axes and sides):
        return None
    return "actual" if (axes[0] == "rows") == (sides[0] == "actual") else "predicted"

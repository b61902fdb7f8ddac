"""The rules of a small tree as a flowchart of questions, each answered by yes or no."""

import textwrap
from collections.abc import Sequence

from csdesk.engine.evaluation.card import LeafRule
from csdesk.engine.report.svg import LETTER_WIDTH, WIDTH, Chart, box, chart, line, text

MOST_RULES_DRAWN = 16  # which fit on a page
_INDENT = 44
_LINE_HEIGHT = 13
_PADDING = 3
_GAP = 5
_MOST_LINES = 4
_EDGE = "#5d6673"
_QUESTION_FILL = "#ffffff"
_ACTION_FILL = "#dbe8f7"

Numbered = Sequence[tuple[int, LeafRule]]


def flowchart(rules: Sequence[LeafRule]) -> Chart | None:
    """Draw each question with its two answers indented below it.

    Return None if there are under two rules or too many, or if a rule lacks its path.
    """
    if not 1 < len(rules) <= MOST_RULES_DRAWN or not all(rule.path for rule in rules):
        return None
    deepest = max(len(rule.path) for rule in rules)
    indent = min(_INDENT, WIDTH / 2 / deepest)
    parts: list[str] = []

    def draw(numbered: Numbered, depth: int, top: float) -> float:
        """Draw the part of the tree that these rules share, and return where it ends."""
        number, rule = numbered[0]
        is_leaf = len(numbered) == 1
        words = f"{rule.action} (rule {number})" if is_leaf else f"{rule.path[depth][0]}?"
        left = 1 + depth * indent
        letters = int((WIDTH - left - 14) / LETTER_WIDTH)
        lines = textwrap.wrap(words, letters, max_lines=_MOST_LINES, placeholder="…")
        height = len(lines) * _LINE_HEIGHT + 2 * _PADDING
        width = max(map(len, lines)) * LETTER_WIDTH + 12
        parts.append(
            box(left, top, width, height, _ACTION_FILL if is_leaf else _QUESTION_FILL, _EDGE)
        )
        for at, words in enumerate(lines, start=1):
            parts.append(text(left + 6, top + _PADDING + at * _LINE_HEIGHT - 3, words, "start"))
        end = top + height
        for answer in () if is_leaf else (True, False):
            middle = end + _GAP + _PADDING + _LINE_HEIGHT / 2
            corner = left + 8
            parts.append(
                line([(corner, top + height), (corner, middle), (left + indent, middle)], _EDGE)
            )
            parts.append(text(corner + 4, middle - 3, "yes" if answer else "no", "start", _EDGE))
            below = [pair for pair in numbered if pair[1].path[depth][1] == answer]
            end = draw(below, depth + 1, end + _GAP)
        return end

    height = draw(list(enumerate(rules, start=1)), 0, 2)
    return chart("Start at the top, and follow the answers", parts, round(height) + 2)

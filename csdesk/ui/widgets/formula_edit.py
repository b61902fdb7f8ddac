"""A line for typing a formula, which completes the names of columns."""

import re
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from csdesk.engine.data.recipe.formula import WORDS, spell_column
from csdesk.engine.data.tables.names import NO_NAMES, Names

_UNFINISHED_NAME = re.compile(r"(\[[^\]]*|(?<![\w.])[^\W\d]\w*)$")
_ACCEPTING_KEYS = (Qt.Key.Key_Tab, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class FormulaEdit(QLineEdit):
    """A line of text that suggests columns and functions for the name that is being typed."""

    def __init__(
        self,
        parent: QWidget,
        columns: Sequence[str],
        functions: Iterable[str] = (),
        names: Names = NO_NAMES,
    ) -> None:
        super().__init__(parent)
        # What each suggestion inserts. A column can be found by the analyst's name for it too.
        self._insertions = {_suggestion(name, names): spell_column(name) for name in columns}
        self._insertions |= {f"{function}(…)": f"{function}(" for function in functions}
        self._columns = columns
        # Not setCompleter, which would complete the whole line rather than its last name.
        self._completer = QCompleter(list(self._insertions), self)
        self._completer.setWidget(self)
        self._completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self._completer.activated.connect(self._complete)
        popup = self._completer.popup()
        assert popup
        self.suggestions = popup
        self.textEdited.connect(self._suggest)

    def event(self, event: QEvent) -> bool:
        """Let Tab or Return take the highlighted suggestion, while the list of them is open."""
        key = event.key() if isinstance(event, QKeyEvent) else None
        is_accepting = key in _ACCEPTING_KEYS and event.type() == QEvent.Type.KeyPress
        if is_accepting and self.suggestions.isVisible():
            self._complete(self.suggestions.currentIndex().data())
            return True
        return super().event(event)

    def _unfinished_name(self) -> str:
        """Return the start of a name just before the cursor, with any opening bracket, or ""."""
        found = _UNFINISHED_NAME.search(self.text()[: self.cursorPosition()])
        return found[0] if found else ""

    def _suggest(self) -> None:
        """Show the suggestions that match, unless the name is complete or within quotes."""
        typed = self._unfinished_name()
        self._completer.setCompletionPrefix(typed.removeprefix("["))
        matches = self._completer.completionModel()
        names = [matches.index(row, 0).data() for row in range(matches.rowCount())]
        is_in_text = self.text()[: self.cursorPosition()].count('"') % 2 == 1
        if typed and names and not is_in_text and typed not in (*self._columns, *WORDS):
            self._completer.complete()
            self.suggestions.setCurrentIndex(matches.index(0, 0))
        else:
            self.suggestions.hide()

    def _complete(self, suggestion: str) -> None:
        """Replace the unfinished name with what the suggestion stands for."""
        self.cursorBackward(True, len(self._unfinished_name()))
        self.insert(self._insertions[suggestion])
        self.suggestions.hide()


def _suggestion(column: str, names: Names) -> str:
    """Return a column's text among the suggestions, with the analyst's name if it has one."""
    title = names.column(column)
    return column if title == column else f"{column} ({title})"

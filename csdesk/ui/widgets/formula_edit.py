"""A line for typing a formula, which completes the names of columns."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from csdesk.engine.costs.rewriting import spell_column

_UNFINISHED_NAME = re.compile(r"(\[[^\]]*|(?<![\w.])[^\W\d]\w*)$")
_ACCEPTING_KEYS = (Qt.Key.Key_Tab, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class FormulaEdit(QLineEdit):
    def __init__(self, parent: QWidget, columns: Sequence[str]) -> None:
        super().__init__(parent)
        # Not setCompleter, which would complete the whole line rather than its last name.
        self._completer = QCompleter(list(columns), self)
        self._completer.setWidget(self)
        self._completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self._completer.activated.connect(self._complete)
        popup = self._completer.popup()
        assert popup
        self.suggestions = popup
        self.textEdited.connect(self._suggest)

    def event(self, event: QEvent) -> bool:
        key = event.key() if isinstance(event, QKeyEvent) else None
        is_accepting = key in _ACCEPTING_KEYS and event.type() == QEvent.Type.KeyPress
        if is_accepting and self.suggestions.isVisible():
            self._complete(self.suggestions.currentIndex().data())
            return True
        return super().event(event)

    def _unfinished_name(self) -> str:
        found = _UNFINISHED_NAME.search(self.text()[: self.cursorPosition()])
        return found[0] if found else ""

    def _suggest(self) -> None:
        typed = self._unfinished_name()
        self._completer.setCompletionPrefix(typed.removeprefix("["))
        matches = self._completer.completionModel()
        names = [matches.index(row, 0).data() for row in range(matches.rowCount())]
        if typed and names and typed not in names:
            self._completer.complete()
            self.suggestions.setCurrentIndex(matches.index(0, 0))
        else:
            self.suggestions.hide()

    def _complete(self, column: str) -> None:
        self.cursorBackward(True, len(self._unfinished_name()))
        self.insert(spell_column(column))
        self.suggestions.hide()

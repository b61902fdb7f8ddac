"""Choosing the column that says what was done to each case, and what its labels mean."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.data.campaign import Acted
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.today import labels_of_decisions
from csdesk.ui.widgets.basics import combo_box, label

_CHOOSE = "(choose)"


class ActedForm(QWidget):
    changed = Signal()

    def __init__(self, table: Table, target: str, acted: Acted, names: Names, if_none: str) -> None:
        """Start from the reading that `acted` holds. `if_none` is the choice of no column."""
        super().__init__()
        self._acted, self._names = acted, names
        labels = {column.name: labels_of_decisions(column) for column in table.shown_columns}
        self._labels = {name: own for name, own in labels.items() if own and name != target}
        self.column = combo_box("The column of what was done", [if_none], self._list_labels)
        for name in self._labels:
            self.column.addItem(names.column(name), name)
        self.column.setCurrentIndex(max(self.column.findData(acted.column), 0))
        self.actions_by_label: dict[str, QComboBox] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("What was done is in", self.column)
        self._list_labels()

    def read(self) -> tuple[str, tuple[tuple[str, str], ...]]:
        """Return the column, or nothing if there is none, and each label with its action."""
        if any(choice.currentIndex() == 0 for choice in self.actions_by_label.values()):
            raise InputError("Choose an action for each label.")
        mapped = ((text, choice.currentText()) for text, choice in self.actions_by_label.items())
        return self.column.currentData() or "", tuple(mapped)

    def _list_labels(self) -> None:
        while self._form.rowCount() > 1:
            self._form.removeRow(1)
        name, self.actions_by_label = self.column.currentData(), {}
        for text in self._labels.get(name, ()):
            choice = combo_box(f"What {text} means", [_CHOOSE, *self._acted.actions], lambda: None)
            choice.setCurrentText(self._acted.action_of(text) or _CHOOSE)
            self.actions_by_label[text] = choice
            self._form.addRow(
                label(f"{quote(self._names.code(name, text))} means", wrap=False), choice
            )
        self.changed.emit()

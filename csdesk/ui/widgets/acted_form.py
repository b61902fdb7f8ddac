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
    """A list of columns, and under it a choice of action for each label of the chosen one."""

    changed = Signal()

    def __init__(self, table: Table, target: str, acted: Acted, names: Names, if_none: str) -> None:
        """Start from the choices in `acted`. `if_none` is the text for choosing no column."""
        super().__init__()
        self._acted = acted
        self._names = names
        by_column = {column.name: labels_of_decisions(column) for column in table.shown_columns}
        self._labels = {
            name: found for name, found in by_column.items() if found and name != target
        }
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
        """Return the column's name, or "" for none, and the pairs of a label and its action.

        Raise InputError if a label has no action yet.
        """
        if any(choice.currentIndex() == 0 for choice in self.actions_by_label.values()):
            raise InputError("Choose an action for each label.")
        mapped = ((text, choice.currentText()) for text, choice in self.actions_by_label.items())
        return self.column.currentData() or "", tuple(mapped)

    def _list_labels(self) -> None:
        """Make a row of the form for each label of the chosen column."""
        while self._form.rowCount() > 1:
            self._form.removeRow(1)
        name = self.column.currentData()
        self.actions_by_label = {}
        for text in self._labels.get(name, ()):
            choice = combo_box(f"What {text} means", [_CHOOSE, *self._acted.actions], lambda: None)
            choice.setCurrentText(self._acted.action_of(text) or _CHOOSE)
            self.actions_by_label[text] = choice
            self._form.addRow(
                label(f"{quote(self._names.code(name, text))} means", wrap=False), choice
            )
        self.changed.emit()

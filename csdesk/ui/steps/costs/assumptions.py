"""The named assumptions, beside the cost grid."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.editing import remove_assumption, rename_assumption, set_assumptions
from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.costs.interview import find_question
from csdesk.engine.costs.table import CostTable
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.icons import picture

_NAME, _VALUE, _REMOVE = range(3)


class Assumptions(QTableWidget):
    """An editable table of the assumptions' names and values."""

    edited = Signal(object)  # the new cost table
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__(0, 3)
        self._table: CostTable | None = None
        self.setAccessibleName("Assumptions")
        self.setHorizontalHeaderLabels(["Assumption", "Value", ""])
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_VALUE, 130)
        self.setColumnWidth(_REMOVE, 32)
        self.itemChanged.connect(self._edit)
        self.cellClicked.connect(self._remove)

    def show_table(self, table: CostTable) -> None:
        """List the table's assumptions, but hide those that have a field among the questions."""
        self._table = table
        self.setVisible(any(not find_question(name, table) for name in table.assumptions))
        with QSignalBlocker(self):
            self.setRowCount(len(table.assumptions))
            for row, (name, value) in enumerate(table.assumptions.items()):
                self.setRowHidden(row, find_question(name, table) is not None)
                for column, text in enumerate((name, as_typed(value), "")):
                    self._item(row, column).setText(text)
        height = self.verticalHeader().length() + self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(min(height + 2 * self.frameWidth(), 220))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Remove the current assumption when Delete is pressed."""
        if event.key() == Qt.Key.Key_Delete and self.currentRow() >= 0:
            self._remove(self.currentRow(), _REMOVE)
        else:
            super().keyPressEvent(event)

    def name_the_last(self) -> None:
        """Start editing the name of the last assumption."""
        self.setCurrentCell(self.rowCount() - 1, _NAME)
        self.edit(self.currentIndex())

    def _item(self, row: int, column: int) -> QTableWidgetItem:
        """Return the item of a cell, making it first if there is none."""
        if (item := self.item(row, column)) is None:
            self.setItem(row, column, item := QTableWidgetItem())
            if column == _REMOVE:
                item.setFlags(Qt.ItemFlag.ItemIsEnabled)
                item.setIcon(picture("failed", current_theme().muted))
                item.setToolTip("Remove it. The formulas take its value.")
        return item

    def _edit(self, item: QTableWidgetItem) -> None:
        assert self._table
        table = self._table
        name = list(self._table.assumptions)[item.row()]
        try:
            if item.column() == _NAME:
                self.edited.emit(rename_assumption(table, name, item.text()))
            else:
                self.edited.emit(set_assumptions(table, [(name, standardise_typed(item.text()))]))
        except InputError as error:
            self.show_table(table)
            self.refused.emit(str(error))

    def _remove(self, row: int, column: int) -> None:
        """Remove the row's assumption, if the cell is in the column of remove icons."""
        if self._table and column == _REMOVE and row < len(self._table.assumptions):
            self.edited.emit(remove_assumption(self._table, list(self._table.assumptions)[row]))

"""The editable grid of a cost table."""

from collections.abc import Sequence

from PySide6.QtCore import QPersistentModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFocusEvent, QPainter, QPen
from PySide6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from csdesk.engine.costs.editing import set_right_action
from csdesk.engine.costs.rewriting import break_formula
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.tables.names import Names
from csdesk.ui.steps.costs.model import CostModel
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.choice_editor import ChoiceEditor
from csdesk.ui.widgets.formula_edit import FormulaEdit
from csdesk.ui.widgets.tables import Index

_PAUSE_IN_TYPING_MS = 300
_CELL_PADDING = 18
_MOST_STRETCHED = 3  # outcomes. More would cut their titles short


class CostGrid(QTableView):
    """The view in which the user edits the cost table. Its model is `costs`."""

    drafted = Signal(object)  # the table with the cell that is being typed, or None afterwards

    def __init__(self) -> None:
        super().__init__()
        self.costs = CostModel()
        self.formula_columns: Sequence[str] = ()
        self.setModel(self.costs)
        self.setItemDelegate(_CellEditor(self))
        self._right_action_editor = ChoiceEditor(
            self, lambda: ["(automatic)", *self.costs.table.actions], self._set_right_action
        )
        self.setItemDelegateForRow(self.costs.actions, self._right_action_editor)
        self.setAccessibleName("Cost table")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setSizeAdjustPolicy(QTableView.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumHeight(300)
        self.setWordWrap(False)  # formulas get their line breaks from `break_formula`
        later = Qt.ConnectionType.QueuedConnection  # the signal comes before the new width
        self.horizontalHeader().sectionResized.connect(self._fit_rows, later)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        theme = current_theme()
        pale = tint(theme.accent, 0.08).name(QColor.NameFormat.HexArgb)
        self.setStyleSheet(
            f".CostGrid {{ selection-background-color: {pale}; selection-color: {theme.text}; }}"
        )
        self.verticalHeader().hide()
        self.horizontalHeader().setMinimumSectionSize(70)
        self.horizontalHeader().setHighlightSections(False)

    def show_table(self, table: CostTable, dataset: Dataset, names: Names) -> None:
        """Show the table, and offer the dataset's columns and the assumptions for its formulas."""
        self.names = names
        self.formula_columns = [
            column.name
            for column in dataset.train.table.shown_columns
            if column.name != dataset.target
        ] + list(table.assumptions)
        if len(table.actions) != self.costs.actions:
            self.setItemDelegateForRow(self.costs.actions, self.itemDelegate())
            self.setItemDelegateForRow(len(table.actions), self._right_action_editor)
        self.costs.show_table(table, dataset.classes)
        header = self.horizontalHeader()
        is_narrow = len(table.outcomes) <= _MOST_STRETCHED
        modes = QHeaderView.ResizeMode
        header.setSectionResizeMode(modes.Stretch if is_narrow else modes.ResizeToContents)
        for section in (0, *range(len(table.outcomes) + 1, header.count())):
            header.setSectionResizeMode(section, QHeaderView.ResizeMode.ResizeToContents)
        self._fit_rows()
        self.viewport().update()  # dataChanged would overwrite a cell that is being typed in

    def lines_of(self, index: Index) -> list[str]:
        """Break a cell's formula into lines that fit its column."""
        room = self.columnWidth(index.column()) - _CELL_PADDING
        text = str(index.data() or "")
        if not self.costs.is_cell(index):
            return [text]
        return break_formula(text, lambda line: self.fontMetrics().horizontalAdvance(line) <= room)

    def _fit_rows(self) -> None:
        """Make each action's row as tall as its longest formula needs."""
        for row in range(self.costs.actions):
            cells = (self.costs.index(row, column) for column in range(self.costs.columnCount()))
            lines = max(len(self.lines_of(cell)) for cell in cells)
            self.setRowHeight(row, lines * self.fontMetrics().lineSpacing() + _CELL_PADDING)
        self.updateGeometry()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Select the first cell when Tab brings the focus here and none is selected."""
        super().focusInEvent(event)
        by_tab = event.reason() in (
            Qt.FocusReason.TabFocusReason,
            Qt.FocusReason.BacktabFocusReason,
        )
        if by_tab and not self.selectionModel().hasSelection():
            self.setCurrentIndex(self.costs.index(0, 0))

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Move from cost to cost on Tab, and at either end leave the table rather than wrap."""
        here = self.currentIndex().row(), self.currentIndex().column()
        end = (self.costs.actions, len(self.costs.table.outcomes)) if forward else (0, 0)
        self.setTabKeyNavigation(here != end)
        moved = super().focusNextPrevChild(forward)
        self.setTabKeyNavigation(True)
        return moved

    def abandon_typing(self) -> None:
        """Close the open cell editor, if any, without keeping its text."""
        if editor := self.indexWidget(self.currentIndex()):
            self.closeEditor(editor, QStyledItemDelegate.EndEditHint.NoHint)

    def selected_block(self) -> tuple[slice, slice] | None:
        """Return the slices of the selected rows and columns of the grid.

        Return None if nothing is selected, or if the selection starts at the top left corner and
        reaches the last row, which counts as the whole table.
        """
        selection = self.selectionModel().selection()
        if selection.isEmpty():
            return None
        cells = selection.indexes()
        rows, columns = [cell.row() for cell in cells], [cell.column() for cell in cells]
        if min(rows) == min(columns) == 0 and max(rows) == self.costs.actions:
            return None
        return slice(min(rows), max(rows) + 1), slice(min(columns), max(columns) + 1)

    def _set_right_action(self, index: Index, choice: int) -> None:
        """Set the right action for the cell's outcome.

        Choice 0 is automatic, and 1 the first action.
        """
        table = self.costs.table
        action = table.actions[choice - 1] if choice else None
        self.costs.edited.emit(set_right_action(table, table.outcomes[index.column() - 1], action))


class _CellEditor(QStyledItemDelegate):
    """Draws and edits the grid's cells, and reports a draft whenever the typing pauses."""

    def __init__(self, grid: CostGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        grid = self._grid
        cell = QPersistentModelIndex(index)
        if not (grid.costs.is_cell(index) or grid.costs.is_spend(index)):
            return FormulaEdit(parent, ())
        editor = FormulaEdit(parent, grid.formula_columns, names=grid.names)
        editor.setAlignment(Qt.AlignmentFlag.AlignCenter)
        pause = QTimer(editor, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        pause.timeout.connect(lambda: self._draft(editor, cell))
        editor.textEdited.connect(lambda: pause.start())
        return editor

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if self._grid.costs.is_cell(index):
            option.text = "\N{LINE SEPARATOR}".join(self._grid.lines_of(index))

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        super().destroyEditor(editor, index)
        self._grid.drafted.emit(None)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Frame a selected cell rather than fill it, so that a finding's colour still shows."""
        plain = QStyleOptionViewItem(option)
        plain.state &= ~(QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus)
        super().paint(painter, plain, index)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.save()
            painter.setPen(QPen(QColor(current_theme().accent), 2))
            painter.drawRect(self._grid.visualRect(index).adjusted(1, 1, -1, -1))
            painter.restore()

    def _draft(self, editor: FormulaEdit, cell: Index) -> None:
        if editor.isVisible() and cell.isValid():
            self._grid.drafted.emit(self._grid.costs.with_text(cell, editor.text()))

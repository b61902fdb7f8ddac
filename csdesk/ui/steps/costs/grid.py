"""The editable grid of a cost table: a row for each action, its name and then its cells."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView

from csdesk.engine.costs.editing import rename_action, set_cell
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.findings import Finding, InputError, Severity
from csdesk.engine.wording import quote
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.tables import NO_PARENT, Index


class CostModel(QAbstractTableModel):
    edited = Signal(object)  # the new table
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.table = every_error_costs_one(("no", "yes"))
        self.findings: Sequence[Finding] = ()

    def show_table(self, table: CostTable) -> None:
        if (len(table.actions), table.outcomes) == (self.rowCount(), self.table.outcomes):
            self.table = table  # a reset would close the editor and lose the selection
        else:
            self.beginResetModel()
            self.table = table
            self.endResetModel()

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return len(self.table.actions)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 1 + len(self.table.outcomes)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        if role != Qt.ItemDataRole.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        return f"If it turns out {quote(self.table.outcomes[section - 1])}" if section else "Action"

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        row, column = index.row(), index.column() - 1
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            return self.table.actions[row] if column < 0 else self.table.cells[row][column]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role == Qt.ItemDataRole.BackgroundRole and column >= 0:
            cell = self.table.actions[row], self.table.outcomes[column]
            severities = [each.severity for each in self.findings if cell in each.cells]
            if severities:
                return tint(current_theme().colour_of(min(severities, key=list(Severity).index)))
        return None

    def setData(self, index: Index, value: str, role: int = Qt.ItemDataRole.EditRole) -> bool:
        row, column = index.row(), index.column() - 1
        try:
            if column < 0:
                table = rename_action(self.table, row, value)
            else:
                table = set_cell(self.table, row, column, value)
        except InputError as error:
            self.refused.emit(str(error))
            return False
        if table != self.table:
            self.edited.emit(table)
        return True


class CostGrid(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.costs = CostModel()
        self.setModel(self.costs)
        self.setAccessibleName("Cost table")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self.setSizeAdjustPolicy(QTableView.SizeAdjustPolicy.AdjustToContents)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(40)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(150)
        self.horizontalHeader().setHighlightSections(False)

    def show_costs(self, table: CostTable, findings: Sequence[Finding]) -> None:
        self.costs.show_table(table)
        self.costs.findings = findings
        self.viewport().update()  # dataChanged would overwrite a cell that is being typed in

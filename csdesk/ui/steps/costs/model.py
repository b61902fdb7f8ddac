"""A cost table laid out as in its file: names, cells, spend, cashflow marks and right actions."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QColor

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.editing import mark_no_cashflow, rename_action, set_cell, set_spend
from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.target import find_class
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.tables import NO_PARENT, Index

_Role = Qt.ItemDataRole


class CostModel(QAbstractTableModel):
    """The Qt model of a cost table.

    It has a row for each action, and a last row for the right actions. Its columns are the action's
    name, each outcome, the spend if there is any, and the cashflow mark. An edit does not change
    the model: it emits the new table as `edited`.
    """

    edited = Signal(object)  # the new table
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.table = every_error_costs_one(("no", "yes"))
        self.classes = self.table.outcomes
        self.rule: CostRule | None = None
        self._marks: dict[tuple[str, str], Severity] = {}

    def show_table(self, table: CostTable, classes: tuple[str, ...]) -> None:
        """Hold this table from now on. `classes` are those of the dataset."""
        # A reset closes the editor and loses the selection, so only a new shape gets one.
        shapes = [
            (len(costs.actions), costs.outcomes, len(costs.spend)) for costs in (table, self.table)
        ]
        reshaped = shapes[0] != shapes[1]
        if reshaped:
            self.beginResetModel()
        self.table = table
        self.classes = classes
        if reshaped:
            self.endResetModel()

    def mark_cells(self, findings: Sequence[Finding]) -> None:
        """Give each cell the colour of the gravest finding about it."""
        ordered = sorted(findings, key=lambda finding: list(Severity).index(finding.severity))
        self._marks = {
            (action, self._class_of(outcome)): finding.severity
            for finding in reversed(ordered)
            for action, outcome in finding.cells
        }

    @property
    def actions(self) -> int:
        """The number of actions, which is also the index of the row of right actions."""
        return len(self.table.actions)

    def is_cell(self, index: Index) -> bool:
        """Return whether the index is at the cost of an action for an outcome."""
        return 0 <= index.row() < self.actions and 0 < index.column() <= len(self.table.outcomes)

    def is_spend(self, index: Index) -> bool:
        """Return whether the index is at what an action spends from a budget."""
        return (
            0 <= index.row() < len(self.table.spend)
            and index.column() == len(self.table.outcomes) + 1
        )

    def is_cashflow_mark(self, index: Index) -> bool:
        """Return whether the index is at an action's "No money moves" box."""
        return index.row() < self.actions and index.column() == self.columnCount() - 1

    def with_text(self, index: Index, text: str) -> CostTable:
        """Return the table with this text as the cost, spend or action name at the index."""
        if self.is_cell(index):
            return set_cell(self.table, index.row(), index.column() - 1, standardise_typed(text))
        if self.is_spend(index):
            return set_spend(self.table, index.row(), standardise_typed(text))
        return rename_action(self.table, index.row(), text)

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return self.actions + 1

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return len(self.table.outcomes) + 2 + bool(self.table.spend)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        if self.is_cashflow_mark(index):
            return flags | Qt.ItemFlag.ItemIsUserCheckable
        if index.row() < self.actions or 0 < index.column() <= len(self.table.outcomes):
            return flags | Qt.ItemFlag.ItemIsEditable
        return Qt.ItemFlag.NoItemFlags

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> object:
        if role != _Role.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        outcomes = self.table.outcomes
        if self.table.spend and section == len(outcomes) + 1:
            return "Spends"
        if not 0 < section <= len(outcomes):
            return "No money\nmoves" if section else "Action"
        name = outcomes[section - 1]
        return f"Turns out\n{quote(name)}" if find_class(name, self.classes) else name

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        row, column = index.row(), index.column() - 1
        if role in (_Role.DisplayRole, _Role.EditRole):
            return self._text(row, column)
        if role == _Role.TextAlignmentRole and column >= 0:
            return Qt.AlignmentFlag.AlignCenter
        if role == _Role.CheckStateRole and self.is_cashflow_mark(index):
            marked = self.table.actions[row] in self.table.no_cashflow
            return Qt.CheckState.Checked if marked else Qt.CheckState.Unchecked
        if role == _Role.ForegroundRole and row == self.actions:
            return QColor(current_theme().muted)
        if role == _Role.BackgroundRole and self.is_cell(index):
            cell = self.table.actions[row], self._class_of(self.table.outcomes[column])
            severity = self._marks.get(cell)
            return tint(current_theme().colour_of(severity), 0.22) if severity else None
        return None

    def setData(self, index: Index, value: object, role: int = _Role.EditRole) -> bool:
        """Emit the edited table, or the reason to refuse it. The model itself stays unchanged."""
        try:
            if role == _Role.CheckStateRole:
                action = self.table.actions[index.row()]
                table = mark_no_cashflow(self.table, action, action not in self.table.no_cashflow)
            else:
                table = self.with_text(index, str(value))
        except InputError as error:
            self.refused.emit(str(error))
            return False
        if table != self.table:
            self.edited.emit(table)
        return True

    def _class_of(self, outcome: str) -> str:
        """Return the dataset's class that matches an outcome, or the outcome if none does."""
        return find_class(outcome, self.classes) or outcome

    def _text(self, row: int, column: int) -> str | None:
        """Return a cell's text. `column` counts from the first outcome, so -1 holds the names."""
        table = self.table
        if column >= len(table.outcomes):
            return (
                as_typed(table.spend[row]) if self.is_spend(self.index(row, column + 1)) else None
            )
        if row < self.actions:
            return table.actions[row] if column < 0 else as_typed(table.cells[row][column])
        if column < 0:
            return "Right action"
        outcome = table.outcomes[column]
        if outcome in table.right_actions:
            return table.right_actions[outcome]
        if self.rule and self._class_of(outcome) in self.rule.table.outcomes:
            right = self.rule.right_actions[self.rule.table.outcomes.index(self._class_of(outcome))]
            return f"{self.rule.table.actions[right]} (automatic)"
        return "(automatic)"

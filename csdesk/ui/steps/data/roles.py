"""Controls that give columns their roles."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from csdesk.engine.data.roles import Role
from csdesk.engine.data.summary import describe_values
from csdesk.ui.state import DataChoices, State
from csdesk.ui.widgets.choice_editor import ChoiceEditor
from csdesk.ui.widgets.tables import ColumnsModel, Index, RowsTable, TextColumn

_ROLE_COLUMN = 1


class RolePicker(QComboBox):
    """Picks the column for a role that only one column can have."""

    def __init__(self, state: State, role: Role, if_none: str) -> None:
        super().__init__()
        self._state, self._role, self._if_none = state, role, if_none
        self.setAccessibleName(f"The {role} column")
        self.setMinimumContentsLength(22)
        self.setMaxVisibleItems(25)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(self._pick)

    def refresh(self, data: DataChoices) -> None:
        names, chosen = data.table.names, data.roles.column(self._role)
        if [self.itemText(item) for item in range(1, self.count())] != names:
            self.clear()
            self.addItems([self._if_none, *names])
        self.setCurrentIndex(names.index(chosen) + 1 if chosen else 0)

    def _pick(self, item: int) -> None:
        if data := self._state.data:
            roles = data.roles.release(self._role)
            self._state.set_roles(roles.assign(self.itemText(item), self._role) if item else roles)


class RolesTable(RowsTable):
    """A row for each column of the data, in which its role can be changed."""

    def __init__(self, state: State) -> None:
        super().__init__("Columns", _RolesModel())
        self._state = state
        editor = ChoiceEditor(self, lambda: [role.value for role in Role], self._assign)
        self.setItemDelegateForColumn(_ROLE_COLUMN, editor)
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()

    def refresh(self, data: DataChoices) -> None:
        columns, scrolled = data.table.columns, self.verticalScrollBar().value()
        self.fill(
            [
                TextColumn("Column", lambda row: columns[row].name),
                TextColumn(
                    "Role (click to change)", lambda row: data.roles[columns[row].name].value
                ),
                TextColumn("Type", lambda row: columns[row].type.value),
                TextColumn("Missing", lambda row: f"{columns[row].missing:,}", is_number=True),
                TextColumn("Values", lambda row: describe_values(columns[row]), dimmed=True),
            ],
            range(len(columns)),
        )
        self.verticalScrollBar().setValue(scrolled)

    def _assign(self, index: Index, choice: int) -> None:
        if data := self._state.data:
            column = data.table.names[index.row()]
            self._state.set_roles(data.roles.assign(column, list(Role)[choice]))


class _RolesModel(ColumnsModel):
    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() == _ROLE_COLUMN else flags

"""A control that gives one column a role."""

from PySide6.QtWidgets import QComboBox

from csdesk.engine.data.dataset import DataChoices
from csdesk.engine.data.roles import Role
from csdesk.ui.state.project import State
from csdesk.ui.widgets.fields import ComboBox


class RolePicker(ComboBox):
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

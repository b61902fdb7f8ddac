"""Controls for the target, group and time columns, and for which rows are set aside to test on."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from csdesk.engine.data.dataset import DataChoices
from csdesk.engine.data.roles import Role
from csdesk.engine.data.summary import describe_split
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import STRETCH, button, column, label, row, show_value, spin_box
from csdesk.ui.widgets.conditions import offer_columns
from csdesk.ui.widgets.fields import ComboBox


class SplitPanel(QWidget):
    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__()
        self._state = state
        self.summary = label()
        self.share = spin_box(0, 90, self._set_share)
        self.share.setSuffix("%")
        self.group = RolePicker(state, Role.GROUP, "None")
        self.time = RolePicker(state, Role.TIME, "None")
        self.file_button = button("Choose a file…", files.tables.ask_for_test_table)
        self.no_file_button = button("Stop using it", lambda: state.change_plan(test_table=None))
        self._file_name = label(wrap=False)

        form = QFormLayout(verticalSpacing=10)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.FieldsStayAtSizeHint)
        form.addRow("Share to set aside", self.share)
        form.addRow("Keep rows together that share", self.group)
        form.addRow("Test on the latest rows by", self.time)
        second_file = row(self.file_button, self._file_name, self.no_file_button, STRETCH)
        form.addRow("Or test on a second file", second_file)
        self.setLayout(column(self.summary, form, STRETCH, spacing=16, margin=12))

    def refresh(self, data: DataChoices) -> None:
        dataset, second = self._state.dataset.value, data.plan.test_table
        self.summary.setText(describe_split(dataset) if dataset else "")
        show_value(self.share, round(100 * data.plan.test_share))
        self.group.refresh(data)
        self.time.refresh(data)
        self.share.setEnabled(second is None)
        self._file_name.setText(second.name if second else "")
        self.no_file_button.setVisible(second is not None)

    def _set_share(self, percent: int) -> None:
        self._state.change_plan(test_share=percent / 100)


class RolePicker(ComboBox):
    """Picks the column for a role that only one column can have."""

    def __init__(
        self, state: State, role: Role, if_none: str, assign: Callable[[str], None] | None = None
    ) -> None:
        """`assign` takes over what picking a column does."""
        super().__init__()
        self._assign = assign
        self._state, self._role, self._if_none = state, role, if_none
        self.setAccessibleName(f"The {role} column")
        self.setMinimumContentsLength(22)
        self.setMaxVisibleItems(25)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(self._pick)

    def refresh(self, data: DataChoices) -> None:
        chosen = data.roles.column(self._role) or ""
        offer_columns(self, data.table.names, self._state.names, chosen, self._if_none)

    def _pick(self, item: int) -> None:
        if not (data := self._state.data):
            return
        name, roles = self.itemData(item), data.roles.release(self._role)
        if name and self._assign:
            self.refresh(data)  # in case nothing comes of it
            self._assign(name)
        else:
            self._state.set_roles(roles.assign(name, self._role) if name else roles)

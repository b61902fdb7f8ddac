"""Controls for which rows are set aside to test on."""

from PySide6.QtWidgets import QFormLayout, QWidget

from csdesk.engine.data.dataset import DataChoices
from csdesk.engine.data.roles import Role
from csdesk.engine.data.summary import describe_split
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.steps.data.roles import RolePicker
from csdesk.ui.widgets.basics import STRETCH, button, column, label, row, show_value, spin_box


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

"""The Data step."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QTabWidget

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.findings import Finding, Fix, InputError
from csdesk.engine.base.wording import count
from csdesk.engine.data.dataset import DataChoices
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.summary import describe_classes, describe_reading
from csdesk.engine.data.target import find_labels
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.steps.data.columns_tab import ColumnsTab
from csdesk.ui.steps.data.shaping import ClassesDialog, FilterDialog
from csdesk.ui.steps.data.split import RolePicker, SplitPanel
from csdesk.ui.steps.step import Obstacle, Step, failure_of, status_of
from csdesk.ui.widgets.basics import STRETCH, button, column, label, row, stretching
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.rail import Standing, Status
from csdesk.ui.widgets.tables import RowsTable, own_column


class DataStep(Step):
    title = "Data"
    help_topic = "window.md#data"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._shown: DataChoices | None = None
        self._name = label(kind="title")
        self.size_text = label(kind="muted")
        self.target = RolePicker(state, Role.TARGET, "Choose a column…")
        self.balance = label(kind="muted")
        self.reading_button = button("Change how it is read…", files.tables.ask_how_to_read)
        self.filter_button = button("Filter the rows…", self._ask_for_filter)
        self.classes_button = button("Name or merge the classes…", self._ask_for_names, kind="link")
        self.messages = Messages()
        self.messages.fix_chosen.connect(self._apply_fix)
        self.preview = RowsTable("Preview", sortable=True)
        self.columns = ColumnsTab(state, files)
        self.split = SplitPanel(state, files)
        self.next_button = button("Next: costs", self.finished.emit, kind="primary")

        self.tabs = QTabWidget()
        self.tabs.addTab(self.preview, "Preview")
        self.tabs.addTab(self.columns, "Columns")
        self.tabs.addTab(self.split, "Test rows")
        target = row(
            label("Column to predict", "heading", wrap=False),
            self.target,
            self.balance,
            self.classes_button,
        )
        heading = row(
            column(self._name, self.size_text, spacing=2), self.filter_button, self.reading_button
        )
        self.set_content(
            column(
                stretching(heading, 1),
                stretching(target, 0, 0, 1),
                self.tabs,
                self.messages,
                row(button("Open another file…", files.ask_to_open), STRETCH, self.next_button),
                spacing=12,
            )
        )

    def obstacle(self) -> Obstacle | None:
        return None if self.state.data else Obstacle("Choose File > Open, or drop a table here.")

    def show_state(self) -> None:
        data, dataset = self.state.data, self.state.dataset.value
        assert data
        if data is not self._shown:
            self._show_table(data)
            self._shown = data
        self.balance.setText(describe_classes(dataset) if dataset else "")
        self.classes_button.setVisible(data.roles.column(Role.TARGET) is not None)
        self.messages.show_findings(self._findings(data))
        self.columns.refresh()
        self.split.refresh(data)
        self.next_button.setEnabled(dataset is not None or self.state.dataset.cancelled)

    def status(self) -> Status:
        data, stage = self.state.data, self.state.dataset
        if data is None:
            return Status(Standing.TO_DO)
        if stage.running:
            return Status(Standing.WORKING, count(data.table.rows, "row"))
        if not (stage.value or stage.error):
            return Status(Standing.TO_DO, "Cancelled" if stage.cancelled else "Choose the target")
        return status_of(self._findings(data), count(data.table.rows, "row"))

    def _ask_for_filter(self) -> None:
        if self.state.data:
            FilterDialog(self.window(), self.state, self.state.data).open()

    def _ask_for_names(self) -> None:
        if (data := self.state.data) and (target := data.roles.column(Role.TARGET)):
            try:
                labels = find_labels(data.table.column(target), _kept_rows(data))
            except InputError as error:
                self.files.transfers.refuse(str(error))
            else:
                ClassesDialog(
                    self.window(), self.state, labels, data.shaping.names_for(target)
                ).open()

    def _apply_fix(self, fix: Fix) -> None:
        if data := self.state.data:
            fixed = fix.apply(data.roles)
            if isinstance(fixed, Roles):
                self.state.set_roles(fixed)
            else:
                self.files.tables.read_again(replace(data.table.reading, **fixed))

    def _findings(self, data: DataChoices) -> list[Finding]:
        stage = self.state.dataset
        about_the_split = stage.value.findings if stage.value else failure_of(stage)
        return [*about_the_split, *data.table.findings, *data.roles.findings()]

    def _show_table(self, data: DataChoices) -> None:
        table, roles = data.table, data.roles
        self._name.setText(table.name)
        self.size_text.setText(describe_reading(table))
        self.target.refresh(data)
        # The target goes first, since it is usually last and out of sight.
        columns = sorted(table.columns, key=lambda each: roles[each.name] is not Role.TARGET)
        self.preview.fill_with(
            [
                replace(
                    own_column(each),
                    highlighted=roles[each.name] is Role.TARGET,
                    dimmed=roles[each.name] not in (Role.TARGET, Role.FEATURE),
                )
                for each in columns
            ],
            range(1, table.rows + 1),
            np.flatnonzero(_kept_rows(data)),
        )


def _kept_rows(data: DataChoices) -> Bools:
    """All of them if the filter does not fit the table, which the messages then say."""
    try:
        return data.shaping.kept_rows(data.table)
    except InputError:
        return np.ones(data.table.rows, np.bool_)

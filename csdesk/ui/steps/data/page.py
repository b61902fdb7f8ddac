"""The Data step."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu, QTabWidget

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.findings import Finding, Fix, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, quote
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.recipe.suggestions import date_columns, find_key, looks_like_a_log
from csdesk.engine.data.roles import Role
from csdesk.engine.data.summary import describe_classes, describe_reading
from csdesk.engine.data.tables.table import Made, Table
from csdesk.engine.data.target import find_labels
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.data.columns_tab import ColumnsTab
from csdesk.ui.steps.data.editing import ColumnEditing
from csdesk.ui.steps.data.shaping import ClassesDialog, FilterDialog
from csdesk.ui.steps.data.split import RolePicker, SplitPanel
from csdesk.ui.steps.step import Obstacle, Step, failure_of, status_of
from csdesk.ui.widgets.basics import STRETCH, button, column, label, menu_button, row, stretching
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.rail import Standing, Status
from csdesk.ui.widgets.tables import RowsTable, table_column

_SUMMARISE = Fix("Summarise the history…", lambda _: None)


class DataStep(Step):
    """The page that previews the table, and sets the target, the roles and the test rows."""

    title = "Data"
    help_topic = "window.md#data"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._shown: object = None
        self.editing = editing = ColumnEditing(state, files.transfers)
        self.additions = QMenu(self)
        self.additions.addAction("A column from this table's columns…", editing.ask_to_add)
        self.additions.addAction("Summaries of a history or a log…", editing.ask_for_history)
        self.add_button = menu_button("Add columns", self.additions)
        self._offers: Stage[list[Finding]] = Stage(self)
        self._offers.changed.connect(self._show_findings)
        self._name = label(kind="title")
        self.size_text = label(kind="muted")
        self.target = RolePicker(state, Role.TARGET, "Choose a column…", editing.set_target)
        self.balance = label(kind="muted")
        self.reading_button = button("Change how it is read…", files.tables.ask_how_to_read)
        self.filter_button = button("Filter the rows…", self._ask_for_filter)
        self.classes_button = button(
            "Name or merge the classes…", self._ask_for_class_names, kind="link"
        )
        self.messages = Messages(wording=state.in_words)
        self.messages.fix_chosen.connect(self._apply_fix)
        self.preview = RowsTable("Preview", sortable=True)
        self.columns = ColumnsTab(state, files, editing)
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
            column(self._name, self.size_text, spacing=2),
            self.add_button,
            self.filter_button,
            self.reading_button,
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

    def tab_widget(self) -> QTabWidget:
        return self.tabs

    def obstacle(self) -> Obstacle | None:
        return None if self.state.data else Obstacle("Choose File > Open, or drop a table here.")

    def show_state(self) -> None:
        data = self.state.data
        dataset = self.state.dataset.value
        assert data
        if (data, self.state.names, self.state.roles) != self._shown:
            self._show_table(data)
            self._shown = data, self.state.names, self.state.roles
        self._offers.follow(None if data.recipe.history else partial(_offer_history, data.table))
        self.balance.setText(describe_classes(dataset) if dataset else "")
        self.classes_button.setVisible(data.roles.column(Role.TARGET) is not None)
        self._show_findings()
        self.columns.refresh()
        self.split.refresh(data)
        self.next_button.setEnabled(dataset is not None or self.state.dataset.cancelled)

    def status(self) -> Status:
        data = self.state.data
        stage = self.state.dataset
        if data is None:
            return Status(Standing.TO_DO)
        if stage.running:
            return Status(Standing.WORKING, count(data.table.rows, "row"))
        if not (stage.value or stage.error):
            return Status(Standing.TO_DO, "Cancelled" if stage.cancelled else "Choose the target")
        return status_of(self._findings(data), count(data.table.rows, "row"))

    def _show_findings(self) -> None:
        if data := self.state.data:
            self.messages.show_findings([*(self._offers.value or ()), *self._findings(data)])

    def _ask_for_filter(self) -> None:
        if self.state.data:
            FilterDialog(self.window(), self.state, self.state.data).open()

    def _ask_for_class_names(self) -> None:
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
        """Apply a finding's fix, and read the file again if the fix changes how it is read."""
        if fix is _SUMMARISE:
            self.editing.ask_for_history()
        elif (data := self.state.data) and (changes := self.state.apply_fix(fix)):
            self.files.tables.read_again(replace(data.table.reading, **changes))

    def _findings(self, data: DataChoices) -> list[Finding]:
        stage = self.state.dataset
        about_the_split = stage.value.findings if stage.value else failure_of(stage)
        return [*about_the_split, *data.table.findings, *data.roles.findings()]

    def _show_table(self, data: DataChoices) -> None:
        """Show the table's name, its size, its target and the preview of its rows."""
        table = data.table
        roles = self.state.roles or data.roles
        self._name.setText(table.name)
        history = data.recipe.history
        reading = describe_reading(data.extract.table)
        if history and history.is_one_per_key:
            key = quote(self.state.names.column(history.key))
            reading = f"{count(table.rows, 'case')}, one for each {key}. From {reading}"
        self.size_text.setText(reading)
        self.target.refresh(data)
        # The target and the formulas go first, since they are usually last and out of sight.
        columns = sorted(
            table.columns,
            key=lambda data_column: (
                roles[data_column.name] is not Role.TARGET,
                data_column.made is not Made.BY_FORMULA,
            ),
        )
        self.preview.fill_with(
            [
                replace(
                    table_column(data_column, self.state.names),
                    highlighted=roles[data_column.name] is Role.TARGET,
                    dimmed=roles[data_column.name] not in (Role.TARGET, Role.FEATURE),
                )
                for data_column in columns
            ],
            range(1, table.rows + 1),
            np.flatnonzero(_kept_rows(data)),
        )


def _offer_history(table: Table, _: Runner) -> list[Finding]:
    """Return a note that offers to summarise a history, if dated rows share a key."""
    if not (date_columns(table) and (key := find_key(table))):
        return []
    message = f"Some rows share a {quote(key)}. What came earlier for each may help to predict."
    if looks_like_a_log(table):
        message = (
            f"This looks like a log of events. csdesk can make one case for each {quote(key)}, "
            "with what came before a date to predict from, and what followed as the outcome."
        )
    return [Finding("has_history", Severity.NOTE, message, fixes=(_SUMMARISE,))]


def _kept_rows(data: DataChoices) -> Bools:
    """Mark the rows that the filter keeps.

    If it does not fit the table, mark them all: the messages say what is wrong.
    """
    try:
        return data.shaping.kept_rows(data.table)
    except InputError:
        return np.ones(data.table.rows, np.bool_)

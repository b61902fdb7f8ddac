"""Asking for the history of new cases, and for the date on which they are decided."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.base.findings import InputError, without_options
from csdesk.engine.base.wording import quote
from csdesk.engine.data.recipe.history import History
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.model import Model
from csdesk.engine.scoring.opening import CaseFiles, suggest_moment
from csdesk.ui.files.choosers import TABLES, ask_for_input
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    button,
    column,
    label,
    prepare_dialog,
    row,
)


def with_history(
    parent: QWidget,
    state: State,
    files: CaseFiles,
    then: Callable[[CaseFiles], None],
    with_outcomes: bool = False,
) -> None:
    """Go on with these cases, after asking for their history if the shown model needs one."""
    if not (result := state.shown_result):
        return
    model = result.model
    history = (model.predictor.recipe if with_outcomes else model.recipe).history
    if history is None:
        then(files)
        return
    if not (history.is_one_per_key or state.opened) and state.data:
        files = replace(files, history=state.data.extract.log_tables(history)[0])
    CaseHistoryDialog(parent, model, history, files, then, with_outcomes).open()


class CaseHistoryDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        model: Model,
        history: History,
        files: CaseFiles,
        then: Callable[[CaseFiles], None],
        with_outcomes: bool,
    ) -> None:
        super().__init__(parent)
        prepare_dialog(self, "The history of these cases", 520)
        self._history, self._files, self._then = history, files, then
        self._suggest = partial(suggest_moment, model, with_outcomes=with_outcomes)
        self.suggested: Stage[str] = Stage(self)
        self.finished.connect(lambda _: self.suggested.cancel())
        self.file_name, self.fault = label(wrap=False), label()
        self.file_button = button("Choose a file…", self._ask_for_file)
        self.date = QLineEdit(placeholderText="2025-12-31", maxLength=19)
        self.date.setFixedWidth(130)
        form, key = QFormLayout(verticalSpacing=8), quote(model.names.column(history.key))
        if history.is_one_per_key:
            about = f"Each {key} in that file gets a decision, from its rows before this date."
        else:
            about = f"The model reads what came earlier for each {key}. Use your newest history."
            form.addRow("History", row(self.file_name, self.file_button, STRETCH))
        if history.moment_date:
            form.addRow("Decided on", self.date)
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(label(about), form, self.fault, STRETCH, buttons, margin=16))
        self._use(files.history)

    def accept(self) -> None:
        history, files = self._history, self._files
        try:
            if not (files.history or history.is_one_per_key):
                raise InputError("Choose the file that has the history.")
            if history.moment_date:
                files = replace(files, as_of=history.as_of(self.date.text().strip()).moment_date)
        except InputError as error:
            self.fault.setText(without_options(str(error)))
        else:
            super().accept()
            self._then(files)

    def _ask_for_file(self) -> None:
        ask_for_input(self, "Choose the history", TABLES, self._use)

    def _use(self, history: Path | Table | None) -> None:
        self._files = files = replace(self._files, history=history)
        source = "the project's " if isinstance(history, Table) else ""
        self.file_name.setText(f"{source}{history.name}" if history else "")
        self.fault.clear()
        if self._history.moment_date and (history or self._history.is_one_per_key):
            self.suggested.start(partial(self._suggest, files), self._show_suggestion)

    def _show_suggestion(self, date: str) -> None:
        if not self.date.isModified():
            self.date.setText(date)

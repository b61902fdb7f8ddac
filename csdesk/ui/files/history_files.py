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
    """Call `then` with the files, after asking for a history if the shown model needs one.

    Nothing happens if no model is shown. `with_outcomes` says that the cases are for a check, and
    so need their outcomes too.
    """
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
    """Asks for the history file and the date of deciding, as far as the model needs them."""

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
        self._history = history
        self._files = files
        self._then = then
        self._suggest = partial(suggest_moment, model, with_outcomes=with_outcomes)
        self.suggested: Stage[str] = Stage(self)
        self.finished.connect(lambda _: self.suggested.cancel())
        self.file_name = label(wrap=False)
        self.fault = label()
        self.file_button = button("Choose a file…", self._ask_for_file)
        self.date = QLineEdit(placeholderText="2025-12-31", maxLength=19)
        self.date.setFixedWidth(130)
        form = QFormLayout(verticalSpacing=8)
        key = quote(model.names.column(history.key))
        if history.is_one_per_key:
            about = f"Each {key} in that file gets a decision, from its rows before this date."
        else:
            about = f"The model reads what came earlier for each {key}. Use your newest history."
            form.addRow("History", row(self.file_name, self.file_button, STRETCH))
        if history.moment_date:
            form.addRow("Decided on", self.date)
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(label(about), form, self.fault, STRETCH, buttons, margin=16))
        self._set_history(files.history)

    def accept(self) -> None:
        """Close and pass on the completed files, or stay open and say what is wrong."""
        history = self._history
        files = self._files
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
        ask_for_input(self, "Choose the history", TABLES, self._set_history)

    def _set_history(self, history: Path | Table | None) -> None:
        """Take this history, and work out a date to suggest if one is needed."""
        self._files = files = replace(self._files, history=history)
        source = "the project's " if isinstance(history, Table) else ""
        self.file_name.setText(f"{source}{history.name}" if history else "")
        self.fault.clear()
        if self._history.moment_date and (history or self._history.is_one_per_key):
            self.suggested.start(partial(self._suggest, files), self._show_suggestion)

    def _show_suggestion(self, date: str) -> None:
        """Fill in the suggested date, unless the user has typed one."""
        if not self.date.isModified():
            self.date.setText(date)

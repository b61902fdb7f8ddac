"""What the dialogs that change the recipe share: a live preview of the table they would make."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.choices import DataChoices
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import accept_or_cancel, column, label, stretching
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.tables import RowsTable, table_column

_PAUSE_IN_TYPING_MS = 250


class PreviewDialog(QDialog):
    """A dialog that makes a new table in the background after each change, and previews it.

    OK adopts that table. A subclass supplies `plan` and `describe`.
    """

    def __init__(self, parent: QWidget, state: State, data: DataChoices) -> None:
        super().__init__(parent)
        self.state = state
        self.data = data
        self.made: Stage[DataChoices] = Stage(self)
        self.made.changed.connect(self._show_made)
        self._is_accepted = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        self._pause.timeout.connect(self.make_now)
        self.summary = label()
        self.messages = Messages(tallest=110, wording=state.in_words)
        self.preview = RowsTable("Preview", sortable=True)
        self.buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.results = stretching(
            column(self.summary, self.preview, self.messages, spacing=6), 0, 1
        )
        self.finished.connect(lambda _: self._stop())

    def plan(self) -> Callable[[Runner], DataChoices]:
        """Return the work that makes the table as the fields now ask, or raise InputError."""
        raise NotImplementedError

    def describe(self, made: DataChoices) -> tuple[str, Sequence[str]]:
        """Return a sentence about the result, and the columns to show."""
        raise NotImplementedError

    def adopt(self, made: DataChoices) -> None:
        """Put the new table into the project."""
        self.state.edit_data(made)

    def follow_typing(self) -> None:
        """Make the table once the typing pauses, and forget an OK that was still waiting."""
        self._is_accepted = False
        self._pause.start()

    def make_now(self) -> None:
        """Start making the table at once, or show what is wrong with the fields."""
        self._pause.stop()
        try:
            self.made.start(self.plan())
        except InputError as error:
            self.made.clear()
            self.show_fault(str(error))

    def accept(self) -> None:
        """Adopt the table for the fields as they are now.

        The dialog stays open until it is made.
        """
        if self._pause.isActive():
            self.make_now()
        self.accept_when_made()

    def accept_when_made(self) -> None:
        """Adopt the table, after waiting for it if it is still being made."""
        self._pause.stop()
        self._is_accepted = self.made.running or self.made.value is not None
        if self.made.value:
            self._show_made()

    def _stop(self) -> None:
        self._pause.stop()
        self.made.cancel()

    def _show_made(self) -> None:
        """Show the new table or its error, or adopt the table if OK was already pressed."""
        made = self.made.value
        self.preview.setEnabled(not self.made.running)
        if self.made.error:
            self.show_fault(self.made.error)
        elif made and self._is_accepted:
            self._is_accepted = False
            super().accept()
            self.adopt(made)
        elif made:
            table = made.table
            earlier = self.data.table
            sentence, shown = self.describe(made)
            self.summary.setText(self.state.in_words(sentence))
            columns = [
                replace(
                    table_column(table.column(name), self.state.names),
                    highlighted=name not in made.extract.table.names,
                )
                for name in shown
            ]
            self.preview.fill(columns, range(1, table.rows + 1))
            self.messages.show_findings(
                [finding for finding in table.findings if finding not in earlier.findings]
            )

    def show_fault(self, message: str) -> None:
        """Show an error in place of the preview, and forget an OK that was still waiting."""
        self._is_accepted = False
        self.summary.clear()
        self.preview.fill([], [])
        self.messages.show_findings([Finding("bad_input", Severity.ERROR, message)])

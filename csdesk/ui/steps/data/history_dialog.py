"""The dialog that summarises a history for each case, or makes one case for each key of a log."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, quote
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.recipe import suggestions
from csdesk.engine.data.recipe.fitting import Extract, plan_history, with_own_columns
from csdesk.engine.data.recipe.history import History, summarisable_columns
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.ui.files.choosers import TABLES, ask_for_input
from csdesk.ui.files.reading_dialog import ReadingDialog
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.data.previewing import PreviewDialog
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    count_box,
    label,
    prepare_dialog,
    row,
    show_value,
    stretching,
)
from csdesk.ui.widgets.conditions import offer_columns

OWN_ROWS = "Each row is a case. Summarise the rows before it"
SECOND_TABLE = "Each row is a case. Summarise a second table"
ONE_PER_KEY = "The rows are events. Make one case for each customer"
_FIXED_DATE = "one date for all"


class HistoryDialog(PreviewDialog):
    """Asks how the rows of a history belong to the cases, and previews their summaries."""

    adopted = Signal()

    def __init__(self, parent: QWidget, state: State, data: DataChoices) -> None:
        super().__init__(parent, state, data)
        prepare_dialog(self, "Summarise a history", 880)
        self.resize(920, 660)
        # The table as it is without a history, but with the columns that were added to that.
        self._cases = with_own_columns(data.recipe.steps, data.extract.table)
        self._second = data.extract.history
        self._second_file: Path | None = None
        self.reading: Stage[Table] = Stage(self)
        self.reading.changed.connect(self._take_second_table)
        self.finished.connect(lambda _: self.reading.cancel())

        self.way = combo_box(
            "What the rows are", [OWN_ROWS, SECOND_TABLE, ONE_PER_KEY], self._suggest_answers
        )
        self.way.setMaximumWidth(460)
        self.file_button = button("Choose the file…", self._ask_for_file)
        self.reading_button = button("Change how it is read…", self._ask_how_to_read, kind="link")
        self.key = combo_box("The key", [], self._follow_key)
        self.log_key = combo_box("The key in the second table", [], self._list_columns)
        self.date = combo_box("When each row was known", [], self.make_now)
        self.moment = combo_box("The moment of deciding", [], self._follow_moment)
        self.moment_date = QLineEdit(placeholderText="2025-12-31", maxLength=19)
        self.moment_date.setAccessibleName("The date of deciding")
        self.moment_date.setFixedWidth(130)
        self.moment_date.textEdited.connect(lambda _: self.follow_typing())
        self.days = count_box("Days for the outcome", "none", lambda _: self.make_now())
        self.days.setMaximum(36_500)
        self.days.setSuffix(" days")
        self.summarised = QListWidget()
        self.summarised.setAccessibleName("Columns to summarise")
        self.summarised.setMaximumSize(250, 190)
        self.summarised.itemChanged.connect(lambda _: self.follow_typing())
        self._lay_out()
        if data.recipe.history:
            remove = self.buttons.addButton(
                "Remove the history", QDialogButtonBox.ButtonRole.ResetRole
            )
            remove.clicked.connect(self._remove)
        self._show_history(data.recipe.history)

    def plan(self) -> Callable[[Runner], DataChoices]:
        way = self.way.currentText()
        log = self._log
        if log is None:
            raise InputError("Choose the file that has the history, with one row for each event.")
        if not self.date.count():
            raise InputError(
                f"{quote(log.name)} has no column of dates. If it should, set that column's type, "
                "or add a date from a year, a month and a day."
            )
        key = self.key.currentData()
        history = History(
            key,
            self.log_key.currentData() if way == SECOND_TABLE else key,
            self.date.currentData(),
            is_one_per_key=way == ONE_PER_KEY,
            outcome_days=self.days.value(),
        )
        if not (moment := self.moment.currentData() or self.moment_date.text().strip()):
            raise InputError("Type the date on which the cases are decided, such as 2025-12-31.")
        extract = Extract(self.data.extract.table, log if way == SECOND_TABLE else None)
        return partial(_with_history, self.data, history, moment, extract, self._ticked())

    def describe(self, made: DataChoices) -> tuple[str, Sequence[str]]:
        if not (history := made.recipe.history):
            return "", []
        summaries = count(len(history.names), "summary", "summaries")
        sentence = (
            f"{count(made.table.rows, 'case')}, each with {summaries}. "
            "Only what was known before a case is decided is used to predict."
        )
        if history.outcome_days:
            sentence += " The columns that begin with “later” are for the outcome and the costs."
        return sentence, [*history.case_columns, *history.names]

    def adopt(self, made: DataChoices) -> None:
        super().adopt(made)
        self.adopted.emit()

    @property
    def _log(self) -> Table | None:
        """The table of events, or None if that is a second table which is not yet read."""
        return self._second if self.way.currentText() == SECOND_TABLE else self._cases

    def _lay_out(self) -> None:
        self._file_name = label(wrap=False)
        self._file_row = row(self.file_button, self._file_name, self.reading_button, STRETCH)
        self._log_key_row = row(self.log_key, STRETCH)
        self._form = form = QFormLayout(verticalSpacing=8)
        form.addRow("This table", row(self.way, STRETCH))
        form.addRow("The second table", self._file_row)
        form.addRow("Rows belong together by", row(self.key, STRETCH))
        form.addRow("The second table calls that", self._log_key_row)
        known = label("If a row has an outcome, this is when that was known.", "muted")
        form.addRow("Each row was complete on", stretching(row(self.date, known), 0, 1))
        form.addRow("A case is decided on", row(self.moment, self.moment_date, STRETCH))
        outcome = label("Only if the outcome is what happened in those days.", "muted")
        form.addRow("Also sum up the following", stretching(row(self.days, outcome), 0, 1))
        columns = column(label("Summarise these", wrap=False), self.summarised, STRETCH, spacing=4)
        fields = stretching(row(form, columns, spacing=20), 1)
        self.setLayout(stretching(column(fields, self.results, self.buttons, margin=16), 0, 1))

    def _show_history(self, history: History | None) -> None:
        """Fill in the fields from an existing history, or with guesses if there is none."""
        if history is None:
            has_target = self.data.roles.column(Role.TARGET) is not None
            is_log = not has_target and suggestions.looks_like_a_log(self._cases)
            has_keys = suggestions.find_key(self._cases) is not None
            if is_log:
                self.way.setCurrentText(ONE_PER_KEY)
            else:
                self.way.setCurrentText(OWN_ROWS if has_keys else SECOND_TABLE)
            self._suggest_answers()
            return
        usual = ONE_PER_KEY if history.is_one_per_key else OWN_ROWS
        self.way.setCurrentText(SECOND_TABLE if self._second else usual)
        self._show_fields(history)
        self._list_columns([summary.column for summary in history.summaries])

    def _suggest_answers(self) -> None:
        """Fill in the likeliest answers for the chosen way."""
        is_one_per_key = self.way.currentText() == ONE_PER_KEY
        self._show_fields(suggestions.suggest_history(self._cases, self._log, is_one_per_key))
        self._list_columns()

    def _show_fields(self, history: History) -> None:
        names = self.state.names
        log = self._log
        way = self.way.currentText()
        for part in (self._file_row, self._log_key_row):
            self._form.setRowVisible(part, way == SECOND_TABLE)
        self._file_name.setText(self._second.name if self._second else "")
        self.reading_button.setVisible(way == SECOND_TABLE and self._second_file is not None)
        offer_columns(self.key, self._cases.names, names, history.key)
        offer_columns(self.log_key, log.names if log else (), names, history.log_key)
        offer_columns(
            self.date, suggestions.date_columns(log) if log else (), names, history.log_date
        )
        moments = () if way == ONE_PER_KEY else suggestions.date_columns(self._cases)
        offer_columns(self.moment, moments, names, history.moment_column, _FIXED_DATE)
        self.moment.setVisible(bool(moments))
        self.moment_date.setText(history.moment_date)
        self.moment_date.setVisible(not self.moment.currentData())
        show_value(self.days, history.outcome_days)

    def _follow_key(self) -> None:
        """Pick the log's column that is named like the chosen key, and list the columns anew."""
        if same := find_label(self.key.currentData(), self._log.names if self._log else ()):
            self.log_key.setCurrentIndex(self.log_key.findData(same))
        self._list_columns()

    def _follow_moment(self) -> None:
        """Ask for a fixed date unless a column gives the moment of deciding, and preview."""
        self.moment_date.setVisible(not self.moment.currentData())
        self.make_now()

    def _list_columns(self, ticked: Sequence[str] | None = None) -> None:
        """List the columns that can be summarised, and tick these, or the usual ones for None."""
        self.summarised.clear()
        if log := self._log:
            way = self.way.currentText()
            key = (self.log_key if way == SECOND_TABLE else self.key).currentData()
            columns = summarisable_columns(History(key, key, self.date.currentData()), log)
            if ticked is None:
                ticked = (
                    suggestions.varying_columns(log, key, columns) if way == OWN_ROWS else columns
                )
            for name in columns:
                item = QListWidgetItem(self.state.names.column(name))
                item.setData(Qt.ItemDataRole.UserRole, name)
                is_ticked = name in ticked
                item.setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
                self.summarised.addItem(item)
        self.make_now()

    def _ticked(self) -> list[str]:
        """Return the names of the columns that are ticked to be summarised."""
        items = map(self.summarised.item, range(self.summarised.count()))
        ticked = (item for item in items if item.checkState() is Qt.CheckState.Checked)
        return [item.data(Qt.ItemDataRole.UserRole) for item in ticked]

    def _ask_for_file(self) -> None:
        ask_for_input(self, "Choose the history", TABLES, self.open_second_table)

    def _ask_how_to_read(self) -> None:
        if path := self._second_file:
            table = self._second
            again = partial(self.open_second_table, path)
            found = (table.detected, table.sheets) if table else (DETECT, ())
            ReadingDialog(self, table.reading if table else DETECT, again, *found).open()

    def open_second_table(self, path: Path, reading: Reading = DETECT) -> None:
        """Start reading the file that holds the history, in the background."""
        self._second_file = path
        self.reading.start(lambda runner: read_table(path, runner, reading=reading))

    def _take_second_table(self) -> None:
        """Show how the reading stands, and suggest answers for the table once it is read."""
        if self.reading.running:
            self.summary.setText("Reading…")
        elif not self.reading.cancelled:
            self._second = self.reading.value
            self._suggest_answers()
        if self.reading.error:
            self.show_fault(self.reading.error)

    def _remove(self) -> None:
        """Make the table without its history, and then close."""
        self.made.start(lambda _: self.data.without_history())
        self.accept_when_made()


def _with_history(
    data: DataChoices,
    history: History,
    moment: str,
    extract: Extract,
    columns: Sequence[str],
    _: Runner,
) -> DataChoices:
    """Return the data remade with summaries of these columns of the history."""
    planned = plan_history(data.recipe.steps, history, moment, extract, columns)
    return data.remade(replace(data.recipe, history=planned), extract)

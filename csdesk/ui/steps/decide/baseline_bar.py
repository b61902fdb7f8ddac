"""What the headline is measured against, and for how many cases a year."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.model.today import TODAY, Today, labels_of_decisions
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    column,
    combo_box,
    count_box,
    label,
    offer,
    prepare_dialog,
    show_value,
)

_CHOOSE_COLUMN = "a column of today's decisions…"
_NO_COLUMN = "(none)"
_NO_ACTION = "(choose)"


class BaselineBar(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._baselines: dict[str, str] = {}  # by their words
        self.baseline = combo_box("What the saving is measured against", [], self._choose)
        self.baseline.setFixedWidth(230)
        self.volume = count_box(
            "Cases a year", "not stated", lambda cases: state.change_scenario(volume=cases or None)
        )
        form = QFormLayout(verticalSpacing=4, labelAlignment=Qt.AlignmentFlag.AlignRight)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Against", self.baseline)
        form.addRow("Cases a year", self.volume)
        self.setLayout(form)

    def show_run(self, run: Run) -> None:
        scenario, spending = run.spec.scenario, run.spending
        singles = {f"{quote(each)} for everyone": each for each in run.model.costs.actions}
        self._baselines = {"today's decisions": TODAY, **singles} if scenario.today else singles
        chosen = next(words for words, each in self._baselines.items() if each == spending.baseline)
        offer(self.baseline, [*self._baselines, _CHOOSE_COLUMN], chosen)
        show_value(self.volume, min(scenario.volume or 0, self.volume.maximum()))

    def _choose(self) -> None:
        run, words = self._state.result.value, self.baseline.currentText()
        if words in self._baselines:
            self._state.change_scenario(baseline=self._baselines[words])
        elif run:
            self.show_run(run)
            TodayDialog(self.window(), run, self._state).open()


class TodayDialog(QDialog):
    """Asks which column holds today's decisions, and which action each of its labels means."""

    def __init__(self, parent: QWidget, run: Run, state: State) -> None:
        super().__init__(parent)
        self._run, self._state = run, state
        prepare_dialog(self, "Today's decisions", 460)
        today, table = run.spec.scenario.today, run.assessment.cases.table
        columns = (each for each in table.columns if each.name != run.dataset.target)
        self._labels = {each.name: own for each in columns if (own := labels_of_decisions(each))}
        self.column = combo_box("The column", [_NO_COLUMN, *self._labels], self._list_labels)
        self.column.setCurrentText(today.column if today else _NO_COLUMN)
        self.actions_by_label: dict[str, QComboBox] = {}
        self.fault = label()
        self._form = QFormLayout()
        self._form.addRow("Column", self.column)
        about = label("Which column says what was decided for each case? Blank cells are left out.")
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(about, self._form, self.fault, STRETCH, buttons, margin=16))
        self._list_labels()

    def accept(self) -> None:
        mapped = tuple((name, each.currentText()) for name, each in self.actions_by_label.items())
        today = Today(self.column.currentText(), mapped) if self.column.currentIndex() else None
        if any(each.currentIndex() == 0 for each in self.actions_by_label.values()):
            self.fault.setText("Choose an action for each label.")
            return
        earlier = self._run.scenario.baseline
        baseline = TODAY if today else None if earlier == TODAY else earlier
        try:
            self._state.change_scenario(today=today, baseline=baseline)
        except InputError as error:
            self.fault.setText(str(error))
        else:
            super().accept()

    def _list_labels(self) -> None:
        while self._form.rowCount() > 1:
            self._form.removeRow(1)
        name, rule, earlier = (
            self.column.currentText(),
            self._run.model.policy.rule,
            self._run.spec.scenario.today,
        )
        today = earlier if earlier and earlier.column == name else Today(name)
        self.actions_by_label = {}
        for text in self._labels.get(name, ()):
            choice = combo_box(
                f"What {text} means", [_NO_ACTION, *rule.table.actions], self.fault.clear
            )
            choice.setCurrentText(today.action_of(text, rule) or _NO_ACTION)
            self.actions_by_label[text] = choice
            self._form.addRow(label(f"{quote(text)} means", wrap=False), choice)

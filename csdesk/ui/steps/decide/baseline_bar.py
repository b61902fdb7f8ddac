"""What the headline is measured against, and for how many cases a year."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import InputError, without_options
from csdesk.engine.base.wording import count, percent, quote
from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.data.recipe.formula import FUNCTIONS, rename_column
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.model.today import MET, NOT_MET, TODAY, Today, labels_of_decisions, today_by_rule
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
    row,
    show_value,
)
from csdesk.ui.widgets.conditions import ConditionRow, offer_columns
from csdesk.ui.widgets.formula_edit import FormulaEdit

_CHOOSE_COLUMN = "a column of today's decisions…"
_CHOOSE_RULE = "today's rule, as a condition…"
_NO_COLUMN = "(none)"
_NO_ACTION = "(choose)"


class BaselineBar(QWidget):
    """The fields beside the headline for the baseline and the number of cases a year."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._baselines: dict[str, str] = {}  # by their text in the list
        self.baseline = combo_box("What the saving is measured against", [], self._choose)
        self.baseline.setFixedWidth(230)
        self.volume = count_box(
            "Cases a year", "not stated", lambda cases: state.change_scenario(volume=cases or None)
        )
        form = QFormLayout(verticalSpacing=4, labelAlignment=Qt.AlignmentFlag.AlignRight)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Against", self.baseline)
        self._volume_title = label(wrap=False)
        form.addRow(self._volume_title, self.volume)
        self.setLayout(form)

    def show_run(self, run: Run) -> None:
        """List the baselines that the run allows, and show its baseline and its volume."""
        scenario = run.spec.scenario
        spending = run.spending
        self._volume_title.setText(run.model.in_words("Cases a year"))
        single_actions = {
            f"{quote(action)} for everyone": action for action in run.model.costs.actions
        }
        self._baselines = (
            {"today's decisions": TODAY, **single_actions} if scenario.today else single_actions
        )
        chosen = next(words for words, name in self._baselines.items() if name == spending.baseline)
        offer(self.baseline, [*self._baselines, _CHOOSE_COLUMN, _CHOOSE_RULE], chosen)
        show_value(self.volume, min(scenario.volume or 0, self.volume.maximum()))

    def _choose(self) -> None:
        """Use the chosen baseline, or open the dialog that defines today's decisions."""
        run = self._state.result.value
        words = self.baseline.currentText()
        if words in self._baselines:
            self._state.change_scenario(baseline=self._baselines[words])
        elif run:
            self.show_run(run)
            dialog = TodayRuleDialog if words == _CHOOSE_RULE else TodayDialog
            dialog(self.window(), run, self._state).open()


class TodayDialog(QDialog):
    """Asks which column holds today's decisions, and which action each of its labels means."""

    def __init__(self, parent: QWidget, run: Run, state: State) -> None:
        super().__init__(parent)
        self._run = run
        self._state = state
        prepare_dialog(self, "Today's decisions", 460)
        today = run.spec.scenario.today
        table = run.assessment.cases.table
        columns = (
            candidate for candidate in table.shown_columns if candidate.name != run.dataset.target
        )
        self._labels = {
            candidate.name: labels
            for candidate in columns
            if (labels := labels_of_decisions(candidate))
        }
        self.column = combo_box("The column", [], self._list_labels)
        offer_columns(
            self.column, self._labels, run.model.names, today.column if today else "", _NO_COLUMN
        )
        self.actions_by_label: dict[str, QComboBox] = {}
        self.fault = label()
        self._form = QFormLayout()
        self._form.addRow("Column", self.column)
        about = label("Which column says what was decided for each case? Blank cells are left out.")
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(about, self._form, self.fault, STRETCH, buttons, margin=16))
        self._list_labels()

    def accept(self) -> None:
        """Make the column the baseline and close, or else show what is wrong.

        With no column chosen, today's decisions are removed from the scenario.
        """
        mapped = tuple(
            (name, choice.currentText()) for name, choice in self.actions_by_label.items()
        )
        today = Today(self.column.currentData(), mapped) if self.column.currentIndex() else None
        if any(choice.currentIndex() == 0 for choice in self.actions_by_label.values()):
            self.fault.setText("Choose an action for each label.")
            return
        earlier = self._run.scenario.baseline
        baseline = None if earlier == TODAY else earlier
        if today:
            baseline = TODAY
        try:
            self._state.change_scenario(today=today, baseline=baseline)
        except InputError as error:
            self.fault.setText(str(error))
        else:
            super().accept()

    def _list_labels(self) -> None:
        """Ask for the action that each label of the chosen column means."""
        while self._form.rowCount() > 1:
            self._form.removeRow(1)
        name = self.column.currentData()
        rule = self._run.model.policy.rule
        earlier = self._run.spec.scenario.today
        today = earlier if earlier and earlier.column == name else Today(name)
        self.actions_by_label = {}
        for text in self._labels.get(name, ()):
            choice = combo_box(
                f"What {text} means", [_NO_ACTION, *rule.table.actions], self.fault.clear
            )
            choice.setCurrentText(today.action_of(text, rule) or _NO_ACTION)
            self.actions_by_label[text] = choice
            self._form.addRow(
                label(f"{quote(self._run.model.names.code(name, text))} means", wrap=False), choice
            )


class TodayRuleDialog(QDialog):
    """Asks for the rule by which cases are decided today, such as deny when score < 600."""

    def __init__(self, parent: QWidget, run: Run, state: State) -> None:
        super().__init__(parent)
        self._run = run
        self._state = state
        prepare_dialog(self, "Today's rule", 640)
        rule = run.model.policy.rule
        names = run.model.names
        known = run.assessment.cases.table.keeping(
            lambda candidate: (
                candidate.name not in run.dataset.afterwards and not candidate.spec.part_of
            )
        )
        self._table = known
        self.reading = label()
        self.action = combo_box("The action when it holds", rule.table.actions, self._describe)
        self.otherwise = combo_box("The action otherwise", rule.table.actions, self._describe)
        self.formula = FormulaEdit(self, known.names, FUNCTIONS, names)
        self.formula.textEdited.connect(self._follow_typing)
        self.condition = ConditionRow(known, names, self._write_formula)
        self._form = form = QFormLayout(verticalSpacing=8)
        self._formula_title = label(wrap=False)
        form.addRow("Today we choose", row(self.action, STRETCH))
        form.addRow("when", row(self.condition, STRETCH))
        form.addRow(self._formula_title, self.formula)
        form.addRow("and otherwise", row(self.otherwise, STRETCH))
        about = label("Join conditions in the formula with “and” and “or”.", "muted")
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(form, about, self.reading, STRETCH, buttons, margin=16))

        self.action.setCurrentIndex(rule.action_priority[0])
        self.otherwise.setCurrentIndex(rule.action_priority[1])
        numbers = [
            candidate.name for candidate in known.columns if candidate.type is ColumnType.NUMBER
        ]
        features = [name for name in numbers if name in run.dataset.feature_columns]
        self.condition.start_on((features or known.names)[0])
        if (today := run.spec.scenario.today) and today.condition:
            self.action.setCurrentText(dict(today.mapped)[MET])
            self.otherwise.setCurrentText(dict(today.mapped)[NOT_MET])
            self.formula.setText(as_typed(today.condition))
            self._follow_typing(today.condition)

    @property
    def _today(self) -> Today:
        """The rule as entered, with the file's column names.

        It raises InputError if it is empty.
        """
        if not (condition := standardise_typed(self.formula.text())):
            raise InputError("Type a condition, such as score < 600.")
        for name, title in self._run.model.names.columns.items():
            if title and not self._table.has(title):
                condition = rename_column(condition, title, name)
        return today_by_rule(condition, self.action.currentText(), self.otherwise.currentText())

    def accept(self) -> None:
        """Make the rule the baseline and close, or else show what is wrong with it."""
        try:
            self._state.change_scenario(today=self._today, baseline=TODAY)
        except InputError as error:
            self.reading.setText(without_options(str(error)))
        else:
            super().accept()

    def _write_formula(self) -> None:
        """Write the picked condition into the formula's field."""
        self.formula.setText(as_typed(self.condition.condition.as_formula(self._table)))
        self._formula_title.setText("which is the formula")
        self._describe()

    def _follow_typing(self, typed: str) -> None:
        """Hide the picked condition, which no longer says what the formula does."""
        self._form.setRowVisible(1, not typed)
        self._formula_title.setText("when" if typed else "or type a formula")
        self._describe()

    def _describe(self) -> None:
        """Say for what share of the cases the condition holds, or what is wrong with it."""
        cases = self._run.assessment.cases
        try:
            holds = self._today.recorded(cases.table).values[cases.rows]
        except InputError as error:
            self.reading.setText(without_options(str(error)))
            return
        share = percent(float((holds == 1).mean()))
        text = (
            f"This gives {quote(self.action.currentText())} to {share} "
            f"of the {count(len(holds), 'case')} that measure the result."
        )
        if blank := int(np.isnan(holds).sum()):
            text += (
                f" It cannot decide {count(blank, 'case')} with a blank. Use missing() for those."
            )
        self.reading.setText(text)

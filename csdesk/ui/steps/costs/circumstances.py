"""What a business case needs beside the costs: the real rate, the capacity and the volume."""

from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.costs.interview import find_trade, sought_outcome
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.tables.names import Names
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.today import TODAY
from csdesk.ui.state.project import State
from csdesk.ui.steps.costs.questions import FIELD_WIDTH
from csdesk.ui.widgets.basics import combo_box, count_box, label, offer, percent_box, show_value


class CircumstancesForm(QWidget):
    """Optional questions about the cases: their name, volume, real rate, capacity and baseline.

    The answers are the same settings that the Decide step shows.
    """

    refused = Signal(str)

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._outcome = self._limited_action = ""
        self.case_name = QLineEdit(placeholderText="case", maxLength=40)
        self.case_name.setAccessibleName("What one case is called")
        self.case_name.setToolTip("For an irregular plural, type both, as in child/children.")
        self.case_name.editingFinished.connect(self._name_the_cases)
        self.volume = count_box(
            "Cases a year", "not stated", lambda cases: self._change(volume=cases or None)
        )
        self.rate = percent_box("The real share of the outcome", 3, self._set_rate, most=99.999)
        self.capacity = count_box("The capacity", "no limit", self._set_capacity)
        self.batch = count_box(
            "The cases in a batch", "how many?", lambda cases: self._change(batch=cases or None)
        )
        self.today = combo_box("What is done without the model", [], self._choose_baseline)
        self._baselines: dict[str, str | None] = {}  # by their text in the list
        fields = self.case_name, self.volume, self.rate, self.capacity, self.batch, self.today
        self.fields = fields
        self._questions = {field: label() for field in fields}
        grid = QGridLayout()
        grid.setSpacing(8)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(label("For the business case, if you know", "heading"), 0, 0, 1, 2)
        for row, (field, question) in enumerate(self._questions.items(), start=1):
            field.setFixedWidth(FIELD_WIDTH)
            grid.addWidget(question, row, 0)
            grid.addWidget(field, row, 1)
        grid.setColumnStretch(0, 1)
        self.setLayout(grid)

    def show_table(self, table: CostTable, dataset: Dataset) -> None:
        """Word the questions to suit the cost table, and fill in the current answers."""
        scenario = self._state.scenario
        trade = find_trade(table)
        self._outcome = sought_outcome(table) if trade else dataset.rarest_first[0]
        self._limited_action = table.actions[trade.limited_action] if trade else ""
        capacity = next(filter(self._is_the_capacity, scenario.limits), None)
        rate_question = f"How many of all cases really are {quote(self._outcome)}?"
        questions = {
            self.case_name: "What do you call one row?",
            self.volume: "How many cases are there a year?",
            self.rate: trade.rate_question if trade else rate_question,
            self.capacity: trade.capacity_question if trade else "",
            self.batch: "Out of how many cases at a time?" if capacity else "",
            self.today: "What would you do without the model?",
        }
        for field, question in self._questions.items():
            question.setText(self._state.in_words(questions[field]))
            question.setVisible(bool(questions[field]))
            field.setVisible(bool(questions[field]))

        self._baselines = {
            "what pays best for all": None,
            **({"today's decisions": TODAY} if scenario.today else {}),
            **{f"{quote(action)} for everyone": action for action in table.actions},
        }
        chosen = scenario.baseline or (TODAY if scenario.today else None)
        current = next((words for words, name in self._baselines.items() if name == chosen), None)
        offer(self.today, list(self._baselines), current)
        if not self.case_name.isModified():
            self.case_name.setText(self._state.names.case)
        shares = dict(zip(dataset.classes, dataset.class_shares.tolist(), strict=True))
        with QSignalBlocker(self.rate):
            self.rate.setSpecialValueText(f"{percent(shares.get(self._outcome, 0))}, as here")
        show_value(self.rate, round(100 * dict(scenario.base_rates).get(self._outcome, 0), 3))
        for field, value in (
            (self.volume, scenario.volume),
            (self.capacity, capacity and int(capacity.amount)),
            (self.batch, scenario.batch),
        ):
            show_value(field, min(value or 0, field.maximum()))

    def _is_the_capacity(self, limit: Limit) -> bool:
        return limit.kind is LimitKind.CASES and limit.action == self._limited_action

    def _name_the_cases(self) -> None:
        self.case_name.setModified(False)
        name = self.case_name.text().strip() or "case"
        if name != (self._state.names.case or "case"):
            self._state.add_names(Names(case=name))

    def _set_rate(self) -> None:
        """Store the outcome's real share.

        The other outcomes keep theirs only among three or more.
        """
        dataset = self._state.dataset.value
        has_more_classes = dataset and len(dataset.classes) > 2
        rates = dict(self._state.scenario.base_rates if has_more_classes else ())
        rates[self._outcome] = self.rate.value() / 100
        self._change(base_rates=tuple((name, rate) for name, rate in rates.items() if rate))

    def _set_capacity(self, cases: int) -> None:
        """Limit the rationed action to so many cases, or lift its limit if `cases` is 0."""
        limits = [
            limit for limit in self._state.scenario.limits if not self._is_the_capacity(limit)
        ]
        if cases:
            limits.append(Limit(LimitKind.CASES, self._limited_action, cases))
        scenario = self._state.scenario
        needs_baseline = scenario.baseline in (None, self._limited_action) and not scenario.today
        # What is rationed cannot be given to everyone, so it is no alternative to the model.
        baseline = {"baseline": self._best_unlimited()} if cases and needs_baseline else {}
        self._change(limits=tuple(limits), **baseline)

    def _best_unlimited(self) -> str:
        """Return the action that pays best for all training rows, other than the rationed one."""
        costs = self._state.costs
        dataset = self._state.dataset.value
        rule = self._state.rule.value
        assert costs
        ranked = costs.actions[::-1]
        if rule and dataset:
            totals = np.nan_to_num(rule.realised(dataset.train)) @ dataset.train.weights
            ranked = tuple(rule.table.actions[index] for index in np.argsort(totals))
        return next(action for action in ranked if action != self._limited_action)

    def _choose_baseline(self) -> None:
        self._change(baseline=self._baselines[self.today.currentText()])

    def _change(self, **changes: Any) -> None:
        """Change the scenario, or emit `refused` with the reason why that is impossible."""
        try:
            self._state.change_scenario(**changes)
        except InputError as error:
            self.refused.emit(str(error))

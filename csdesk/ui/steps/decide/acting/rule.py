"""The rule in words, its limits, and the ways to get cases decided."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import figure
from csdesk.engine.costs.editing import set_spend
from csdesk.engine.evaluation.applied_rule import describe_applied_rule
from csdesk.engine.evaluation.verdict import describe_effects
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.report.charts import Bar
from csdesk.engine.report.overview import proposed_shares
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.acting.limits_form import LimitsForm
from csdesk.ui.steps.decide.acting.one_case import CaseDialog
from csdesk.ui.steps.decide.overview import RulePicture
from csdesk.ui.steps.decide.view import View
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    label,
    row,
    scrolling,
    stretching,
)

_NO_LIMIT = "Add one if you can act on only so many cases, or have a budget."
_MOST_BARS = 8


class RuleView(View):
    """The rule in words and pictures, its limits, and the buttons that lead to cases."""

    wants_costs = Signal()
    wants_cases = Signal(bool)  # True for the new cases, False for the test cases

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.rule_text = label()
        self.effect = label(kind="muted")
        self.limits = LimitsForm()
        self.limits.edited.connect(self._edit_limits)
        self.chart = BarPlot("How many cases get each action", 140)
        self.chart.fills_its_place = True
        self.new_button = button("Show the new cases", partial(self.wants_cases.emit, True))
        self.test_button = button("Show the test cases", partial(self.wants_cases.emit, False))
        self.paste_button = button("Paste new cases", files.cases.paste)
        self.one_button = button("Type one case…", self._ask_for_a_case)
        self.picture = RulePicture()
        words = scrolling(column(card(column(self.rule_text)), self.limits, self.effect, STRETCH))
        ways = QGridLayout()
        case_buttons = self.paste_button, self.one_button, self.test_button, self.new_button
        for index, case_button in enumerate(case_buttons):
            ways.addWidget(case_button, *divmod(index, 2))
        sides = row(words, column(self.chart, 6, ways, spacing=4), spacing=20)
        self.setLayout(stretching(column(stretching(sides, 4, 3), self.picture), 3, 2))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.new_button.setVisible(self.state.new_cases is not None)

    def follow_result(self) -> None:
        if (result := self.result) is None:
            self.chart.draw([])
            self.rule_text.setEnabled(False)  # not emptied, or the limits below it would jump
            self.effect.clear()
            return
        policy = result.model.policy
        spending = result.card.evaluation.spending
        text = result.card.rule or describe_applied_rule(policy, None)
        self.rule_text.setText(result.model.in_words(text))
        self.picture.show_result(result)
        self.rule_text.setEnabled(True)
        self.new_button.setVisible(self.state.new_cases is not None)
        for part in (self.limits, self.test_button):
            part.setVisible(isinstance(result, Run))
        self.limits.show_policy(policy)
        effects = describe_effects(replace(policy, threshold=None), spending) if spending else []
        hint = _NO_LIMIT if isinstance(result, Run) else ""
        self.effect.setText(result.model.in_words(" ".join(effects) or hint))
        self.chart.setVisible(spending is not None)
        if spending:
            shares = zip(
                policy.rule.table.actions,
                proposed_shares(result.model, result.card),
                strict=True,
            )
            commonest = sorted(shares, key=lambda pair: -pair[1])[:_MOST_BARS]
            bars = [Bar(name, 100 * share, figure(share, ".1%")) for name, share in commonest]
            title = f"Per cent of the {result.card.evaluation.source.in_words} cases"
            self.chart.draw(bars, result.model.in_words(title))

    def _ask_for_a_case(self) -> None:
        if self.result:
            CaseDialog(self.window(), self.result.model).open()

    def _edit_limits(self, changes: dict[str, Any]) -> None:
        """Apply the changes, unless they hold a budget while the costs state no spend."""
        has_budget = any(limit.kind is LimitKind.BUDGET for limit in changes.get("limits", ()))
        if has_budget and self.state.costs and not self.state.costs.spend:
            message = "A budget needs to know what each action takes from it."
            fix = Fix("Enter that with the costs", self._add_spend)
            self.files.transfers.reported.emit(
                [Finding("no_spend", Severity.NOTE, message, fixes=(fix,))]
            )
        else:
            self.change(**changes)

    def _add_spend(self, _: None) -> None:
        """Add the column of spends to the costs, and send the user there to fill it in."""
        if self.state.costs:
            self.state.set_costs(set_spend(self.state.costs, 0, "0"))
            self.wants_costs.emit()

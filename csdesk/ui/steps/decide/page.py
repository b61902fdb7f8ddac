"""The page: one sentence of result, and the evidence in tabs."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import count, percent, quote
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.doubts import LIMITS_NOT_MET
from csdesk.engine.evaluation.verdict import certainty, describe_size, headline, provenance
from csdesk.engine.model.model import Model
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.baseline_bar import BaselineBar
from csdesk.ui.steps.decide.cases_tab import CasesTab
from csdesk.ui.steps.decide.reality_tab import RealityTab
from csdesk.ui.steps.decide.result_tab import ResultTab
from csdesk.ui.steps.decide.strategies_tab import StrategiesTab
from csdesk.ui.steps.decide.tab import Tab
from csdesk.ui.steps.decide.threshold_tab import ThresholdTab
from csdesk.ui.steps.decide.what_if_tab import WhatIfTab
from csdesk.ui.steps.step import Obstacle, Step, before_result, status_of
from csdesk.ui.widgets.basics import button, column, label, row
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.rail import Status


class DecideStep(Step):
    title = "Decide"
    help_topic = "window.md#decide"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.headline = label(kind="title")
        self.provenance = label(kind="muted")
        self.against = BaselineBar(state)
        self.doubts = Messages(tallest=76)
        self.doubts.fix_chosen.connect(self._apply_fix)
        self.model_text = label(kind="muted")
        self.back_button = button("Back to my project", lambda: state.show_saved_model(None))
        self.save_button = button("Save the model…", files.models.ask_to_save)
        self.export_button = button("Export…", files.models.ask_to_export)
        self.memo_button = button("Memo…", files.models.ask_for_memo)
        self.score_button = button("Decide new cases…", files.models.ask_to_score, kind="primary")

        self.result, self.threshold = ResultTab(state), ThresholdTab(state)
        self.reality, self.what_if = RealityTab(state), WhatIfTab(state)
        self.strategies, self.cases = StrategiesTab(state, files.transfers), CasesTab(state)
        self._tabs: list[Tab] = [
            self.result,
            self.threshold,
            self.reality,
            self.what_if,
            self.strategies,
            self.cases,
        ]
        self.tabs = QTabWidget()
        for tab in self._tabs:
            self.tabs.addTab(tab, tab.title)
        self.reality.wants_costs.connect(lambda: self.detoured.emit("Costs"))
        self._outputs = self.memo_button, self.export_button, self.save_button, self.score_button
        footer = row(self.model_text, self.back_button, *self._outputs)
        footer.setStretch(0, 1)
        heading = row(column(self.headline, self.provenance, spacing=2), self.against, spacing=20)
        heading.setStretch(0, 1)
        heading.setAlignment(self.against, Qt.AlignmentFlag.AlignTop)
        self.set_content(column(heading, self.doubts, self.tabs, footer, spacing=8))

    @property
    def stages(self) -> list[Stage[Any]]:
        return [stage for tab in self._tabs for stage in tab.stages]

    def refresh(self) -> None:
        result = self.state.shown_result
        run = result if isinstance(result, Run) and result.card.evaluation.spending else None
        for tab in self._tabs:
            tab.offer(run)
        super().refresh()

    def obstacle(self) -> Obstacle | None:
        """The page stays up while its own controls have the result worked out again."""
        return None if self.state.opened or self._is_deciding_again() else before_result(self.state)

    def show_state(self) -> None:
        result = self.state.shown_result
        self.back_button.setVisible(bool(self.state.opened and self.state.data))
        doubts = self._doubts()
        for control in self._outputs:
            control.setEnabled(bool(result) and all(each.code != LIMITS_NOT_MET for each in doubts))
        self.result.show_result(result)
        if result:  # else the tabs would jump while their controls are being used
            self.doubts.show_findings(doubts)
        if result is None:
            self.headline.setText("Working…")
            for text in (self.provenance, self.model_text):
                text.clear()
            return
        self.against.setVisible(bool(isinstance(result, Run) and result.card.evaluation.spending))
        if isinstance(result, Run) and result.card.evaluation.spending:
            self.against.show_run(result)
            self.state.seen_baseline = result.scenario.baseline
        evaluation, unit = result.card.evaluation, result.model.costs.unit
        self.headline.setText(headline(evaluation, unit))
        self.provenance.setText(f"{certainty(evaluation, unit)} {provenance(evaluation)}".strip())
        file, size = self.state.opened_file, _describe(result.model, result.card)
        if limits := result.model.policy.limits:
            kept = result.model.policy.describe_limits()  # a saved model has no tab that lists them
            size += f" It keeps to {kept}." if file else f" {count(len(limits), 'limit')}."
        self.model_text.setText(f"{file.name}: {size}" if file else size)
        for position in range(1, len(self._tabs)):
            self.tabs.setTabVisible(position, bool(isinstance(result, Run) and evaluation.spending))

    def status(self) -> Status:
        result, file = self.state.shown_result, self.state.opened_file
        if result is None:
            return self.unfinished_status(self.state.result)
        # No test figure here: it would be in sight while the size is being chosen.
        return status_of(self._doubts(), file.name if file else "Ready")

    def take_file(self, path: Path) -> None:
        self.files.models.score(path)

    def _is_deciding_again(self) -> bool:
        state = self.state
        is_repricing = state.review.running or state.rule.running
        return state.result.running or bool(is_repricing and state.forest and self.isVisible())

    def _doubts(self) -> list[Finding]:
        result = self.state.shown_result
        if isinstance(result, Run):
            return list(result.doubts)
        stored = result.card.doubts if result else ()
        return [Finding("doubt", Severity.WARNING, each) for each in stored]

    def _apply_fix(self, fix: Fix) -> None:
        if data := self.state.data:
            self.state.set_roles(fix.apply(data.roles))


def _describe(model: Model, card: ModelCard) -> str:
    text = f"{describe_size(model.predictor.forest, card.unpruned_leaves)}."
    if population := model.policy.population:
        moved = population.most_changed
        share = f"{percent(population.real[moved])} {quote(model.predictor.classes[moved])}"
        text += f" For a population with {share}."
    if threshold := model.policy.threshold:
        text += f" Threshold: {percent(threshold.chance)}."
    return text

"""The step's page: the result in a sentence, an overview, and the questions about it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import count, percent, quote
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.doubts import LIMITS_NOT_MET
from csdesk.engine.evaluation.verdict import describe_size, headline, provenance
from csdesk.engine.model.model import Model
from csdesk.engine.monitoring.check import Check
from csdesk.engine.monitoring.sentences import describe_result
from csdesk.engine.scoring.batch import LIMIT_APPLIED
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.models import Shown
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.acting.cases import CasesView
from csdesk.ui.steps.decide.acting.rule import RuleView
from csdesk.ui.steps.decide.baseline_bar import BaselineBar
from csdesk.ui.steps.decide.checking import CheckPage
from csdesk.ui.steps.decide.details import DetailsPage
from csdesk.ui.steps.decide.overview import OverviewPage
from csdesk.ui.steps.decide.sureness.page import SurenessPage
from csdesk.ui.steps.decide.view import View
from csdesk.ui.steps.step import Obstacle, Step, before_result, status_of
from csdesk.ui.widgets.basics import STRETCH, button, column, label, row, stretching
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.rail import Status
from csdesk.ui.widgets.stack import Stack

_NEW_CASES, _TEST_CASES = "new cases", "test cases"
_HEADING_HEIGHT = 62  # two lines of headline and one below, so that the tabs stay put


class DecideStep(Step):
    """The page with the result's headline, four tabs about it, and the buttons that save it."""

    title = "Decide"
    help_topic = "window.md#decide"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.headline = label(kind="headline")
        self.provenance = label(kind="muted")
        self.against = BaselineBar(state)
        self.doubts = Messages(tallest=100, wording=state.in_words)
        self.doubts.fix_chosen.connect(self._apply_fix)
        self.model_text = label(kind="muted")
        self.offer_button = button(
            "A better size is on offer", lambda: self.detoured.emit("Prune"), "link"
        )
        self.back_button = button("Back to my project", lambda: state.show_saved_model(None))
        self.memo_button = button("Memo…", self._ask_for_memo, icon="memo")
        self.export_button = button("Export…", files.models.ask_to_export, icon="export")
        self.save_button = button("Save the model…", files.models.ask_to_save, icon="save")
        self.score_button = button("Decide new cases…", files.cases.ask_to_open, "primary", "list")

        self.overview = OverviewPage(state, files)
        self.details = DetailsPage(state, files)
        self.saving = Stack()
        for page in (self.overview, self.details):
            self.saving.addWidget(page)
        self.overview.wants_details.connect(lambda: self.saving.setCurrentWidget(self.details))
        self.details.left.connect(lambda: self.saving.setCurrentWidget(self.overview))
        self.sureness = SurenessPage(state, files)
        self.rule = RuleView(state, files)
        self.cases = CasesView(state, files)
        self.list_button = button("Save the work list…", self.cases.ask_to_save, "primary", "save")
        self.acting = Stack()
        self.acting.setContentsMargins(0, 8, 0, 0)
        for view in (self.rule, self.cases):
            self.acting.addWidget(view)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.saving, "Overview")
        self.tabs.addTab(self.sureness, "How sure is that?")
        self.tabs.addTab(self.acting, "What do I do?")
        self.check = CheckPage(state, files)
        self.tabs.addTab(self.check, "Is it still working?")
        self.rule.wants_costs.connect(lambda: self.detoured.emit("Costs"))
        self.rule.wants_cases.connect(self._show_cases)
        self.cases.left.connect(lambda: self.acting.setCurrentWidget(self.rule))
        turns = self.tabs.currentChanged, self.acting.currentChanged
        for signal in (*turns, self.cases.changed, self.check.changed):
            signal.connect(lambda *_: self._show_frame())

        self.acting.currentChanged.connect(lambda _: self.turned.emit())
        self.sureness.turned.connect(self.turned)
        for rarely_shown in (self.offer_button, self.back_button, self.list_button):
            rarely_shown.hide()
        self._outputs = self.memo_button, self.export_button, self.save_button, self.score_button
        footer = row(
            self.model_text, self.offer_button, self.back_button, *self._outputs, self.list_button
        )
        heading = row(
            column(self.headline, self.provenance, STRETCH, spacing=2), self.against, spacing=20
        )
        heading.setAlignment(self.against, Qt.AlignmentFlag.AlignTop)
        heading.addStrut(_HEADING_HEIGHT)
        content = column(
            stretching(heading, 1), self.tabs, self.doubts, stretching(footer, 1), spacing=8
        )
        self.set_content(stretching(content, 0, 1))

    @property
    def stages(self) -> list[Stage[Any]]:
        """The background stages of all the views on this page."""
        return list(self.findChildren(Stage))

    def show_new_cases(self) -> None:
        """Turn to the list of the new cases with their decisions."""
        self.tabs.setCurrentWidget(self.acting)
        self._show_cases(new=True)

    def place(self) -> tuple[str, ...]:
        """Return the open tab's index, and after it the question or list that is open there."""
        if self.tabs.currentWidget() is self.sureness and self.sureness.opened:
            return *super().place(), self.sureness.opened.text
        if self.tabs.currentWidget() is self.acting and self.acting.currentWidget() is self.cases:
            return *super().place(), _NEW_CASES if self.cases.shows_new else _TEST_CASES
        return super().place()

    def go_to(self, place: Sequence[str]) -> None:
        super().go_to(place or ["0"])
        self.saving.setCurrentWidget(self.overview)
        self.acting.setCurrentWidget(self.rule)
        if _NEW_CASES in place or _TEST_CASES in place:
            self._show_cases(_NEW_CASES in place)
        for question in self.sureness.questions:
            if question.text in place:
                self.sureness.open(question)

    def show_check(self) -> None:
        """Turn to the tab that checks the model on newer cases, and start the check."""
        self.refresh()
        self.tabs.setCurrentWidget(self.check)
        self.check.follow_result()

    def refresh(self) -> None:
        """Offer the current result to every view, and then draw the page."""
        for view in self.findChildren(View):
            view.offer(self.state.shown_result)
        super().refresh()

    def tab_widget(self) -> QTabWidget:
        return self.tabs

    def obstacle(self) -> Obstacle | None:
        """Return why there is no result to show.

        The page stays up while its controls have the result worked out again.
        """
        return None if self.state.opened or self._is_deciding_again() else before_result(self.state)

    def show_state(self) -> None:
        result = self.state.shown_result
        self.back_button.setVisible(bool(self.state.opened and self.state.data))
        state = self.state
        is_in_use = state.opened or state.records or state.new_cases or state.checks
        has_effects = state.costs and state.costs.effects
        self.tabs.setTabVisible(self.tabs.indexOf(self.check), bool(is_in_use or has_effects))
        self._show_frame()
        self.offer_button.setVisible(isinstance(result, Run) and result.better_size is not None)
        if isinstance(result, Run):
            self.state.pruning.accept()  # its figures have now been read
        if result is None:
            self.headline.setText("Working…")
            for text in (self.provenance, self.model_text):
                text.clear()
            return
        evaluation = result.card.evaluation
        has_rows = isinstance(result, Run) and evaluation.spending is not None
        self.tabs.setTabVisible(self.tabs.indexOf(self.saving), evaluation.spending is not None)
        self.tabs.setTabVisible(self.tabs.indexOf(self.sureness), has_rows)
        if isinstance(result, Run) and has_rows:
            self.against.show_run(result)
            self.state.seen_baseline = result.scenario.baseline
        file = self.state.opened_file
        size = _describe(result.model, result.card)
        self.model_text.setText(f"{file.name}: {size}" if file else size)

    def status(self) -> Status:
        result = self.state.shown_result
        file = self.state.opened_file
        if result is None:
            return self.unfinished_status(self.state.result)
        # No test figure here: it would be in sight while the size is being chosen.
        return status_of(self._doubts(), file.name if file else "Ready")

    def take_file(self, path: Path) -> None:
        """Open a dropped file as cases to check if that tab is open, or else as cases to decide."""
        is_check = self.tabs.currentWidget() is self.check
        (self.files.checks if is_check else self.files.cases).open(path)

    def _ask_for_memo(self) -> None:
        """Offer the check's memo while its tab is open, or else the model's."""
        if self.tabs.currentWidget() is self.check and self.check.record:
            self.files.models.ask_for_check_memo(self.check.record)
        else:
            self.files.models.ask_for_memo()

    def _show_cases(self, new: bool) -> None:
        """Turn to the list of the new cases if `new`, or else of the test cases."""
        self.cases.show_cases(new)
        self.acting.setCurrentWidget(self.cases)
        self.turned.emit()

    def _show_frame(self) -> None:
        """Update the headline, the messages and the buttons for the page that is in sight."""
        result = self.state.shown_result
        doubts = self._doubts()
        is_acting = self.tabs.currentWidget() is self.acting
        is_list = is_acting and self.acting.currentWidget() is self.cases
        meets_limits = all(doubt.code != LIMITS_NOT_MET for doubt in doubts)
        for control in self._outputs:
            control.setEnabled(bool(result) and meets_limits)
        self.score_button.setVisible(not is_list)
        self.list_button.setVisible(is_list)
        self.list_button.setEnabled(self.cases.can_save)
        if is_list and (listed := self.cases.listed.value):
            doubts += (finding for finding in listed.findings if finding.code != LIMIT_APPLIED)
        check = self.check.checked.value if self.tabs.currentWidget() is self.check else None
        if result:  # else the messages would flicker while the controls are being used
            self.doubts.show_findings(_with_notes_joined(check.findings) if check else doubts)
            self._show_headline(result, check)

    def _show_headline(self, result: Shown, check: Check | None) -> None:
        """Show the result in a sentence, and where it was measured.

        A check's saving is newer than the test's, and so takes its place.
        """
        evaluation = result.card.evaluation
        text = headline(evaluation, result.model.costs.unit)
        source = provenance(evaluation)
        self.against.setVisible(isinstance(result, Run) and bool(evaluation.spending) and not check)
        if check:
            text = describe_result(check)
            name = quote(check.records.table.name)
            cases = count(check.evaluation.rows if check.evaluation else 0, "case")
            source = f"Measured on {cases} of {name}." if check.spending else ""
        # A line could break after a hyphen, and so turn -NT$5 into NT$5.
        text = re.sub(r"(?<=[ (])-(?=[A-Z]+\W)", "\N{MINUS SIGN}", text)
        self.headline.setText(result.model.in_words(text))
        self.provenance.setText(result.model.in_words(source))

    def _is_deciding_again(self) -> bool:
        """Return whether the result is being worked out again in a way that keeps the page up."""
        state = self.state
        is_repricing = state.review.running or state.rule.running
        is_pruning = any(stage.running for stage in state.pruning.stages)
        is_redone = is_repricing or (is_pruning and self.sureness.columns.isVisible())
        return state.result.running or bool(is_redone and state.forest and self.isVisible())

    def _doubts(self) -> list[Finding]:
        """Return the findings that cast doubt on the shown run or saved model."""
        result = self.state.shown_result
        if isinstance(result, Run):
            return list(result.doubts)
        stored = result.card.doubts if result else ()
        return [Finding("doubt", Severity.WARNING, message) for message in stored]

    def _apply_fix(self, fix: Fix) -> None:
        """Apply a fix to the check's options if it came from the check, or else to the project."""
        check = self.check.checked.value
        if check and any(fix in finding.fixes for finding in check.findings):
            self.state.set_check_options(fix.apply(self.state.check_options))
        elif changes := self.state.apply_fix(fix):
            self.state.change_scenario(**changes)


def _with_notes_joined(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings with the notes that have no fix joined into one, which comes last."""
    notes = [
        finding for finding in findings if finding.severity is Severity.NOTE and not finding.fixes
    ]
    joined = Finding("notes", Severity.NOTE, " ".join(note.message for note in notes))
    others = [finding for finding in findings if finding not in notes]
    return [*others, joined] if notes else others


def _describe(model: Model, card: ModelCard) -> str:
    """Describe the model's size, and any real shares, threshold and limits that it has."""
    text = f"{describe_size(model.predictor.forest, card.unpruned_leaves)}."
    if population := model.policy.population:
        moved = population.most_changed
        share = f"{percent(population.real[moved])} {quote(model.predictor.classes[moved])}"
        text += f" For a population with {share}."
    if threshold := model.policy.threshold:
        text += f" Threshold: {percent(threshold.chance)}."
    if model.policy.limits:
        text += f" {count(len(model.policy.limits), 'limit')}."
    return text

"""What the five pages have in common, and what they say while a result is not there yet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QTabWidget, QWidget

from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import count, listing
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import STRETCH, button, column, label, panel, row
from csdesk.ui.widgets.rail import Standing, Status
from csdesk.ui.widgets.stack import Stack


def status_of(findings: Sequence[Finding], caption: str) -> Status:
    """Done, with this caption, unless a finding is more than a note."""
    for severity, standing in (
        (Severity.ERROR, Standing.FAILED),
        (Severity.WARNING, Standing.ATTENTION),
    ):
        if found := sum(finding.severity is severity for finding in findings):
            return Status(standing, count(found, severity))
    return Status(Standing.DONE, caption)


def failure_of(stage: Stage[Any]) -> list[Finding]:
    return [Finding("bad_input", Severity.ERROR, stage.error)] if stage.error else []


class Obstacle(NamedTuple):
    text: str
    step: str | None = None  # the title of the one that removes it


def before_dataset(state: State) -> Obstacle | None:
    if state.data is None:
        return Obstacle("Open a table first, in the Data step.", "Data")
    if state.dataset.error:
        return Obstacle(f"The Data step needs attention. {state.dataset.error}", "Data")
    if state.dataset.value:
        return None
    return _unfinished(state.dataset) or Obstacle(
        "Choose the column to predict first, in the Data step.", "Data"
    )


def before_path(state: State) -> Obstacle | None:
    return _before_rule_and_forest(state) or _unfinished(
        state.pruning.ranked, state.pruning.explored
    )


def before_result(state: State) -> Obstacle | None:
    if state.result.value:
        return None
    pruning = state.pruning
    return _before_rule_and_forest(state) or _unfinished(
        pruning.fitted,
        state.result,
        pruning.selected,
        pruning.ranked,
        pruning.explored,
        pruning.surveyed,
        pruning.weighed,
        pruning.offered_rules,
    )


def _before_rule_and_forest(state: State) -> Obstacle | None:
    if obstacle := before_dataset(state):
        return obstacle
    if state.forest is None:
        if state.growing.running:
            return Obstacle("The forest is growing…", "Train")
        if state.forest_is_stale:
            return Obstacle(
                "The data or the settings have changed. Grow the forest again in the Train step.",
                "Train",
            )
        return Obstacle("Grow a forest first, in the Train step.", "Train")
    if state.review.value and not state.review.value.rule:
        return Obstacle("Finish or correct the costs first, in the Costs step.", "Costs")
    if questions := state.questions:
        names = listing(state.names.column(each.column) for each in questions)
        return Obstacle(f"First say whether you know {names} when you decide.", "Train")
    return _unfinished(state.review, state.rule, state.inquiry)


def _unfinished(*stages: Stage[Any]) -> Obstacle | None:
    for stage in stages:
        if stage.running:
            return Obstacle("Working…")
        if stage.cancelled or stage.error:
            return Obstacle(stage.error or "The work was cancelled.")
    return None


class Step(QWidget):
    """A page that shows its content, or else says what it is waiting for."""

    title: ClassVar[str]
    help_topic: ClassVar[str]
    finished = Signal()  # the user wants the next step
    detoured = Signal(str)  # or the one with this title
    turned = Signal()  # to another of its pages

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__()
        self.state, self.files = state, files
        self.waiting_text = label(kind="lead")
        self.waiting_text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.resume_button = button("Resume", self._resume)
        self.detour_button = button("", self._take_detour, kind="primary")
        resume = row(STRETCH, self.resume_button, self.detour_button, STRETCH)
        self._pages = Stack()
        self._pages.addWidget(panel(column(STRETCH, self.waiting_text, resume, STRETCH)))
        layout = column(self._pages)
        layout.setContentsMargins(24, 18, 24, 0)
        self.setLayout(layout)

    @property
    def waiting(self) -> bool:
        return self._pages.currentIndex() == 0

    def refresh(self) -> None:
        obstacle = self.obstacle()
        self._pages.setCurrentIndex(0 if obstacle else 1)
        self.waiting_text.setText(obstacle.text if obstacle else "")
        self.detour_button.setVisible(bool(obstacle and obstacle.step))
        self.detour_button.setText(f"Go to {obstacle.step}" if obstacle else "")
        self.resume_button.setVisible(self._cancelled_stage() is not None)
        if not obstacle and self.isVisible():  # drawing all five at once would stall the window
            self.show_state()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def take_file(self, path: Path) -> None:
        """A table was dropped on the page."""
        self.files.open(path)

    def set_content(self, layout: QLayout) -> None:
        self._pages.addWidget(panel(layout))
        if tabs := self.own_tabs():
            tabs.currentChanged.connect(lambda _: self.turned.emit())

    def own_tabs(self) -> QTabWidget | None:
        return None

    def place(self) -> tuple[str, ...]:
        """Say which of its pages is open, in terms that `go_to` takes."""
        tabs = self.own_tabs()
        return (str(tabs.currentIndex()),) if tabs else ()

    def go_to(self, place: Sequence[str]) -> None:
        if (tabs := self.own_tabs()) and place and place[0].isdecimal():
            tabs.setCurrentIndex(min(int(place[0]), tabs.count()))

    def obstacle(self) -> Obstacle | None:
        """Why there is nothing to show yet."""
        raise NotImplementedError

    def show_state(self) -> None:
        raise NotImplementedError

    def status(self) -> Status:
        raise NotImplementedError

    def unfinished_status(self, *stages: Stage[Any]) -> Status:
        """For a step that follows the forest, while its own stages have no value."""
        if any(stage.running for stage in stages):
            return Status(Standing.WORKING)
        if any(stage.error for stage in stages):
            return Status(Standing.FAILED, "1 error")
        return Status(Standing.STALE if self.state.forest_is_stale else Standing.TO_DO)

    def _cancelled_stage(self) -> Stage[Any] | None:
        return next((stage for stage in self.state.automatic_stages if stage.cancelled), None)

    def _take_detour(self) -> None:
        if obstacle := self.obstacle():
            self.detoured.emit(obstacle.step)

    def _resume(self) -> None:
        if stage := self._cancelled_stage():
            stage.restart()

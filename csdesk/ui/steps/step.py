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
    """Return the status that counts the errors, or else the warnings, among the findings.

    With neither, the step is done and has this caption.
    """
    for severity, standing in (
        (Severity.ERROR, Standing.FAILED),
        (Severity.WARNING, Standing.ATTENTION),
    ):
        if found := sum(finding.severity is severity for finding in findings):
            return Status(standing, count(found, severity))
    return Status(Standing.DONE, caption)


def failure_of(stage: Stage[Any]) -> list[Finding]:
    """Return the stage's error as a list of one finding, or an empty list if it has none."""
    return [Finding("bad_input", Severity.ERROR, stage.error)] if stage.error else []


class Obstacle(NamedTuple):
    """The reason why a step has nothing to show yet."""

    text: str
    step: str | None = None  # the title of the step in which the user can remove it


def before_dataset(state: State) -> Obstacle | None:
    """Return what keeps the dataset from being ready, or None if it is ready."""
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
    """Return what keeps the pruning path from being ready, or None if nothing does."""
    return _before_rule_and_forest(state) or _unfinished(
        state.pruning.ranked, state.pruning.explored
    )


def before_result(state: State) -> Obstacle | None:
    """Return what keeps the final result from being ready, or None if nothing does."""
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
    """Return what is lacking in the data, the forest, the costs or the user's answers, if any."""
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
        names = listing(state.names.column(question.column) for question in questions)
        return Obstacle(f"First say whether you know {names} when you decide.", "Train")
    return _unfinished(state.review, state.rule, state.inquiry)


def _unfinished(*stages: Stage[Any]) -> Obstacle | None:
    """Return an obstacle for the first stage that is running, cancelled or failed, if any."""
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
    detoured = Signal(str)  # the user wants the step with this title
    turned = Signal()  # the user turned to another page within this step

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__()
        self.state = state
        self.files = files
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
        """Whether the page shows an obstacle in place of its content."""
        return self._pages.currentIndex() == 0

    def refresh(self) -> None:
        """Show the obstacle if there is one, or else the content, drawn anew if it is in sight."""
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
        """Open a file that was dropped on the page."""
        self.files.open(path)

    def set_content(self, layout: QLayout) -> None:
        """Set what the page shows when there is no obstacle.

        Call it once, after making any tabs.
        """
        self._pages.addWidget(panel(layout))
        if tabs := self.tab_widget():
            tabs.currentChanged.connect(lambda _: self.turned.emit())

    def tab_widget(self) -> QTabWidget | None:
        """Return the step's tabs, or None if it has none."""
        return None

    def place(self) -> tuple[str, ...]:
        """Return which of the step's pages is open, in the form that `go_to` takes."""
        tabs = self.tab_widget()
        return (str(tabs.currentIndex()),) if tabs else ()

    def go_to(self, place: Sequence[str]) -> None:
        """Open the page that an earlier call of `place` named."""
        if (tabs := self.tab_widget()) and place and place[0].isdecimal():
            tabs.setCurrentIndex(min(int(place[0]), tabs.count()))

    def obstacle(self) -> Obstacle | None:
        """Return why there is nothing to show yet, or None if the content can be shown."""
        raise NotImplementedError

    def show_state(self) -> None:
        """Draw the current state. It is called only while the page is in sight with no obstacle."""
        raise NotImplementedError

    def status(self) -> Status:
        """Return the standing and the caption that the rail shows for this step."""
        raise NotImplementedError

    def unfinished_status(self, *stages: Stage[Any]) -> Status:
        """Return the status of a step after Train, while the given stages have no result."""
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

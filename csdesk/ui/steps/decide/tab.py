"""What the tabs of evidence have in common."""

from collections.abc import Callable
from typing import Any, ClassVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.step import failure_of
from csdesk.ui.widgets.basics import column
from csdesk.ui.widgets.messages import Messages


class Tab(QWidget):
    """It works only while it is in sight, and drops a run as soon as that is outdated."""

    title: ClassVar[str]

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state
        self.run: Run | None = None
        self.stages: list[Stage[Any]] = []
        self.messages = Messages()
        self._offered: Run | None = None

    def offer(self, run: Run | None) -> None:
        self._offered = run
        taken = run if self.isVisible() or run is self.run else None
        if taken is not self.run:
            self.run = taken
            self.follow_run()

    def showEvent(self, event: QShowEvent) -> None:
        self.offer(self._offered)

    def follow_run(self) -> None:
        raise NotImplementedError

    def set_content(self, layout: QLayout) -> None:
        self.setLayout(column(8, self.messages, layout, spacing=4))

    def add_stage(self, on_change: Callable[[], None]) -> Stage[Any]:
        stage: Stage[Any] = Stage(self)
        stage.changed.connect(on_change)
        stage.changed.connect(self._show_failures)
        self.stages.append(stage)
        return stage

    def change(self, **changes: Any) -> None:
        """Change the scenario, or say why that is impossible."""
        try:
            self.state.change_scenario(**changes)
        except InputError as error:
            self.refuse(f"{error} The result is still for the earlier settings.")
        else:
            self.messages.show_findings([])

    def refuse(self, reason: str) -> None:
        self.messages.show_findings([Finding("bad_input", Severity.ERROR, reason)])

    def _show_failures(self) -> None:
        self.messages.show_findings([found for stage in self.stages for found in failure_of(stage)])

"""What the parts of the Decide step have in common."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import InputError
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.models import Shown
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State


class View(QWidget):
    """A part of the Decide step that shows something about the result.

    It takes up a new result only while it is in sight, and drops one as soon as it is outdated.
    """

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__()
        self.state = state
        self.files = files
        self.result: Shown | None = None
        self._offered: Shown | None = None

    @property
    def run(self) -> Run | None:
        """The result if it is a run and some of its rows could be priced, or else None."""
        result = self.result
        return result if isinstance(result, Run) and result.card.evaluation.spending else None

    def applies_to(self, run: Run | None) -> bool:
        """Whether the view is worth listing for this run, or with None before there is one."""
        return True

    def offer(self, result: Shown | None) -> None:
        """Take this result if the view is in sight, or else keep it for when the view is shown."""
        self._offered = result
        taken = result if self.isVisible() or result is self.result else None
        if taken is not self.result:
            self.result = taken
            self.follow_result()

    def showEvent(self, event: QShowEvent) -> None:
        self.offer(self._offered)

    def follow_result(self) -> None:
        """Update the view for `result`, which has changed and may be None."""
        raise NotImplementedError

    def add_stage(self, on_change: Callable[[], None]) -> Stage[Any]:
        """Return a new stage that calls `on_change` when it changes, and reports its errors."""
        stage: Stage[Any] = Stage(self)
        stage.changed.connect(on_change)
        stage.changed.connect(partial(self._report_failure, stage))
        return stage

    def change(self, **changes: Any) -> None:
        """Change the scenario, or say why that is impossible."""
        try:
            self.state.change_scenario(**changes)
        except InputError as error:
            self.files.transfers.refuse(f"{error} The result is still for the earlier settings.")
        else:
            self.files.transfers.reported.emit([])

    def _report_failure(self, stage: Stage[Any]) -> None:
        if stage.error:
            self.files.transfers.refuse(stage.error)

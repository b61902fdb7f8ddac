"""Progress and Cancel for whichever of some stages is running."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from csdesk.engine.base.wording import duration
from csdesk.ui.stage import Stage
from csdesk.ui.widgets.basics import button, label, row

_UNNOTICED_MS = 300
_TICKS = 1000


class ProgressLine(QWidget):
    """Shows the progress of the first stage that is running, and hides while none is.

    A compact one appears only for work that lasts, so that quick jobs do not make it flicker.
    """

    def __init__(self, stages: Sequence[Stage[Any]], compact: bool = False) -> None:
        super().__init__()
        self._stages = stages
        self.task = label(wrap=False)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(10)
        self.cancel_button = button("Cancel", self._cancel)
        self.setLayout(row(self.task, self.bar, self.cancel_button))
        self._delay = QTimer(self, singleShot=True, interval=_UNNOTICED_MS if compact else 0)
        self._delay.timeout.connect(self.show)
        if compact:
            self.bar.setFixedWidth(180)
            self.cancel_button.setStyleSheet("padding: 0 10px;")
        for stage in stages:
            stage.changed.connect(self._refresh)
            stage.progressed.connect(self._refresh)
        self.hide()

    def _running_stage(self) -> Stage[Any] | None:
        return next((stage for stage in self._stages if stage.running), None)

    def _cancel(self) -> None:
        if stage := self._running_stage():
            stage.cancel()

    def _refresh(self) -> None:
        stage = self._running_stage()
        if stage is None:
            self._delay.stop()
            self.hide()
            return
        task, fraction, seconds_left = stage.progress
        time_left = f" about {duration(seconds_left)} left" if seconds_left else ""
        self.task.setText(f"{task}…{time_left}")
        self.bar.setMaximum(_TICKS if fraction else 0)  # with no maximum it shows only activity
        self.bar.setValue(round(fraction * _TICKS))
        if self.isHidden() and not self._delay.isActive():
            self._delay.start()

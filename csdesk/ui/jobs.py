"""The only place that starts a thread for the window."""

import gc
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QThread, Signal

from csdesk.engine.runner import Runner


class Progress(NamedTuple):
    task: str
    fraction: float


class Job(QThread):
    """Runs a function off the GUI thread. Its signals arrive on the GUI thread."""

    progressed = Signal(object)
    succeeded = Signal(object)
    failed = Signal(object)

    def __init__(self, work: Callable[[Runner], object]) -> None:
        super().__init__()
        self._work = work
        self._runner = Runner(lambda task, fraction: self.progressed.emit(Progress(task, fraction)))
        self.finished.connect(self._retire)

    def launch(self) -> None:
        # A collection that happens to start in a worker would destroy Qt objects there, and crash.
        gc.disable()
        _running.add(self)
        self.start()

    def cancel(self) -> None:
        self._runner.cancel()

    def run(self) -> None:
        try:
            result = self._work(self._runner)
        except Exception as error:
            self.failed.emit(error)
        else:
            self.succeeded.emit(result)

    def _retire(self) -> None:
        self.wait()
        self.deleteLater()
        _running.discard(self)
        if not _running:
            gc.enable()


# Destroying a running thread aborts the process, so each is held here until it ends.
_running: set[Job] = set()


def any_job_running() -> bool:
    return any(job.isRunning() for job in _running)


def stop_all_jobs() -> None:
    for job in _running:
        job.cancel()
    for job in _running:
        job.wait()

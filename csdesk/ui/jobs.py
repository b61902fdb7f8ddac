"""The only place that starts a thread for the window."""

import gc
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from PySide6.QtCore import QThread, Signal

from csdesk.engine.base.memory import trim_heap
from csdesk.engine.base.runner import Runner

_SECONDS_TO_JUDGE_PACE = 0.5
_SECONDS_OF_A_BIG_JOB = 0.5
_NICENESS = 10

_STACK_BYTES = 16 * 2**20  # macOS gives a thread 512 KB, which compiling with numba can overflow


class Progress(NamedTuple):
    """How far a job has come with its current task. The time left is None until it can be told."""

    task: str
    fraction: float
    seconds_left: float | None = None


class Job(QThread):
    """Runs a function off the GUI thread. Its signals arrive on the GUI thread."""

    progressed = Signal(object)
    previewed = Signal(object)
    succeeded = Signal(object)
    failed = Signal(object)
    _needs_collection = False  # whether a big job has run since the last collection

    def __init__(self, work: Callable[[Runner], object]) -> None:
        super().__init__()
        self.setStackSize(_STACK_BYTES)
        self._work = work
        self._runner = Runner(self._report, on_preview=self.previewed.emit)
        self._first_advance = "", 0.0, 0.0  # a task, its fraction and the time
        self.finished.connect(self._retire)

    def launch(self) -> None:
        """Start the thread. The garbage collector stays off until every job has ended."""
        # A collection that happens to start in a worker would destroy Qt objects there, and crash.
        gc.disable()
        _running.add(self)
        self.start(QThread.Priority.LowPriority)  # so that the window is drawn first

    def cancel(self) -> None:
        """Ask the work to stop, without waiting for it."""
        self._runner.cancel()

    def run(self) -> None:
        if sys.platform == "linux":  # it ignores Qt's priority, and gives each thread a niceness
            with suppress(OSError):
                os.nice(_NICENESS)
        started = time.monotonic()
        try:
            result = self._work(self._runner)
        except Exception as error:
            self.failed.emit(error)
        else:
            self.succeeded.emit(result)
        if time.monotonic() - started > _SECONDS_OF_A_BIG_JOB:
            Job._needs_collection = True
            trim_heap()

    def _report(self, task: str, fraction: float) -> None:
        """Emit the work's progress, with an estimate of the time left.

        The pace is measured from a task's first advance, which leaves out any compiling.
        """
        now = time.monotonic()
        seconds_left = None
        first_task, first_fraction, first_time = self._first_advance
        if task != first_task or not 0 < first_fraction <= fraction:
            self._first_advance = task, fraction, now
        elif now - first_time > _SECONDS_TO_JUDGE_PACE and fraction > first_fraction:
            seconds_left = (now - first_time) * (1 - fraction) / (fraction - first_fraction)
        self.progressed.emit(Progress(task, fraction, seconds_left))

    def _retire(self) -> None:
        """Release the finished job. After the last one, turn the garbage collector on again."""
        self.wait()
        self.deleteLater()
        _running.discard(self)
        del self._work  # it holds its inputs, which can be large
        if not _running:
            gc.enable()
            if Job._needs_collection:
                # Python counts objects, not bytes, and so would wait too long.
                Job._needs_collection = False
                gc.collect()


# Destroying a running thread aborts the process, so each is held here until it ends.
_running: set[Job] = set()


def any_job_running() -> bool:
    return any(job.isRunning() for job in _running)


def stop_all_jobs() -> None:
    """Cancel every job, and wait until all have ended."""
    for job in _running:
        job.cancel()
    for job in _running:
        job.wait()

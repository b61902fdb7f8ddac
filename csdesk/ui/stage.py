"""One result that is worked out in the background."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from csdesk.engine.base.findings import OUT_OF_MEMORY, InputError
from csdesk.engine.base.runner import Runner
from csdesk.ui.jobs import Job, Progress

Value = TypeVar("Value")


class Stage(QObject, Generic[Value]):
    """Runs work in the background, and holds its value, its error message, or neither.

    Of the jobs that it starts, only the latest counts.
    """

    changed = Signal()
    progressed = Signal()
    previewed = Signal(object)  # the part of the value that is ready

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.value: Value | None = None
        self.error: str | None = None
        self.cancelled = False
        self.progress = Progress("Working", 0.0)
        self._job: Job | None = None
        self._restart: Callable[[], None] = self.clear
        self._followed_call: object = None
        self.keeps_last = False  # whether to keep a replaced result, in case its call comes again
        self._kept: tuple[object, Value | None] = None, None  # that call, and its result

    @property
    def running(self) -> bool:
        return self._job is not None

    def start(
        self, work: Callable[[Runner], Value], then: Callable[[Value], object] | None = None
    ) -> None:
        """Drop the present job and result, and start the work.

        Call `then` with its value. `work` runs on another thread, so it must read nothing that can
        change meanwhile.
        """
        self._reset()
        self._restart = partial(self.start, work, then)
        self._job = job = Job(work)
        job.progressed.connect(partial(self._on_progress, job))
        job.previewed.connect(partial(self._on_preview, job))
        job.succeeded.connect(partial(self._on_success, job, then))
        job.failed.connect(partial(self._on_failure, job))
        job.launch()
        self.changed.emit()

    def follows(self, work: "partial[Value] | None") -> bool:
        """Return whether the work has the function and arguments that `follow` was last given."""
        return self._followed_call == (work and (work.func, work.args))

    def follow(self, work: "partial[Value] | None", result: Value | None = None) -> None:
        """Start the work, or take its known result, unless it is the same call as last time.

        None for the work means that its inputs are lacking.
        """
        if self.follows(work):
            return
        if self.keeps_last and self.value is not None:
            self._kept = self._followed_call, self.value
        self._followed_call = work and (work.func, work.args)
        if work and self._followed_call == self._kept[0]:
            result = self._kept[1]
        if work and result is None:
            self.start(work)
        else:
            self._reset()
            self.value = result
            self.changed.emit()

    def forget(self) -> None:
        """Drop the value, and the one kept by `keeps_last`, without a signal.

        If there was a value, `follow` then treats the same call as a new one.
        """
        self._kept = None, None
        if self.value:
            self._followed_call = None
        self.value = None

    def restart(self) -> None:
        """Start the last work again. If it had succeeded, only clear the stage."""
        self._restart()

    def cancel(self) -> None:
        """Stop the running job, if there is one, and mark the stage as cancelled."""
        if self.running:
            self._reset()
            self.cancelled = True
            self.changed.emit()

    def clear(self) -> None:
        """Stop any job, and drop the value and the error."""
        self._reset()
        self.changed.emit()

    def _reset(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = self.value = self.error = None
        self.cancelled = False
        self.progress = Progress("Working", 0.0)

    def _on_progress(self, job: Job, progress: Progress) -> None:
        if job is self._job:
            self.progress = progress
            self.progressed.emit()

    def _on_preview(self, job: Job, part: object) -> None:
        if job is self._job:
            self.previewed.emit(part)

    def _on_success(self, job: Job, then: Callable[[Value], object] | None, value: Value) -> None:
        if job is self._job:
            self._job = None
            self.value = value
            self._restart = self.clear  # which lets go of the work's inputs
            if then:
                then(value)
            self.changed.emit()

    def _on_failure(self, job: Job, error: Exception) -> None:
        """Keep the latest job's error as a message. Raise an unexpected one, to have it logged."""
        if job is not self._job:
            return
        error = InputError(OUT_OF_MEMORY) if isinstance(error, MemoryError) else error
        is_expected = isinstance(error, InputError)
        self._job = None
        self.error = str(error) if is_expected else f"csdesk met an unexpected error: {error!r}"
        self.changed.emit()
        if not is_expected:
            raise error

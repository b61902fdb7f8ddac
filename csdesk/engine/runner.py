"""Progress, cancelling and threads for the engine's long calls."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Fixed, so that sums over blocks round the same way on any number of threads.
_ROWS_PER_BLOCK = 4096


class CancelledError(Exception):
    """Raised inside a long call once its runner has been cancelled."""


class Runner:
    """Handed to every long call: hears its progress, stops it, and lends it threads."""

    def __init__(
        self, on_progress: Callable[[str, float], None] | None = None, threads: int | None = None
    ) -> None:
        self._on_progress = on_progress
        self._threads = threads or os.cpu_count() or 1
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Safe to call from any thread."""
        self._cancelled.set()

    def report(self, task: str, fraction: float) -> None:
        self._stop_if_cancelled()
        if self._on_progress:
            self._on_progress(task, fraction)

    def map(
        self, task: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """Do the work on threads and yield its results in the order of the items."""

        def work_unless_cancelled(item: Item) -> Result:
            self._stop_if_cancelled()
            return work(item)

        self.report(task, 0.0)
        with ThreadPoolExecutor(self._threads) as pool:
            for done, result in enumerate(pool.map(work_unless_cancelled, items), start=1):
                self.report(task, done / len(items))
                yield result

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError


def row_blocks(rows: int) -> list[slice]:
    return [
        slice(start, min(start + _ROWS_PER_BLOCK, rows))
        for start in range(0, rows, _ROWS_PER_BLOCK)
    ]

"""Progress, cancelling and threads for the engine's long calls."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

# Fixed, so that sums over blocks round the same way on any number of threads.
_ROWS_PER_BLOCK = 4096


class CancelledError(Exception):
    """Raised inside a long call once its runner has been cancelled."""


class Runner:
    """The argument through which a long call reports progress, is stopped, and gets threads."""

    def __init__(
        self,
        on_progress: Callable[[str, float], None] | None = None,
        threads: int | None = None,
        on_preview: Callable[[object], None] | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._on_preview = on_preview
        self.threads = threads or os.cpu_count() or 1
        self.stop_flag = np.zeros(1, dtype=np.bool_)  # an array, so that kernels can watch it
        self._pool: ThreadPoolExecutor | None = None

    def cancel(self) -> None:
        """Ask the work to stop. It is safe to call from any thread."""
        self.stop_flag[0] = True

    def quietly(self) -> "Runner":
        """Return a runner that reports no progress, for part of a task. Cancelling stops both."""
        part = Runner(None, self.threads)
        part.stop_flag = self.stop_flag
        return part

    def on_one_thread(self) -> "Runner":
        """Return a quiet runner with one thread, for one of several jobs that run side by side."""
        part = self.quietly()
        part.threads = 1
        return part

    @contextmanager
    def keeping_threads(self) -> Iterator["Runner"]:
        """Yield a quiet runner that keeps its threads from one `map` to the next.

        Thousands of brief maps would otherwise spend their time on starting threads.
        """
        part = self.quietly()
        with ThreadPoolExecutor(self.threads) as part._pool:
            yield part

    def report(self, task: str, fraction: float) -> None:
        """Report which fraction of a task is done. Raise `CancelledError` if it was cancelled."""
        self.stop_if_cancelled()
        if self._on_progress:
            self._on_progress(task, fraction)

    def preview(self, part: object) -> None:
        """Hand over the part of a result that is ready, for whoever wants to show it early."""
        if self._on_preview:
            self._on_preview(part)

    def counter(self, task: str, total: float) -> Callable[[int], None]:
        """Return a function that adds its argument to the work done, and reports the progress."""
        done = 0

        def advance(by: int) -> None:
            nonlocal done
            done += by
            self.report(task, done / total if total else 1.0)

        advance(0)
        return advance

    def map(
        self, task: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """Do the work on threads and yield its results in the order of the items."""

        def work_unless_cancelled(item: Item) -> Result:
            self.stop_if_cancelled()
            return work(item)

        self.report(task, 0.0)
        with nullcontext(self._pool) if self._pool else ThreadPoolExecutor(self.threads) as pool:
            map_items = pool.map if len(items) > 1 else map
            for done, result in enumerate(map_items(work_unless_cancelled, items), start=1):
                self.report(task, done / len(items))
                yield result

    def stop_if_cancelled(self) -> None:
        if self.stop_flag[0]:
            raise CancelledError


def row_blocks(rows: int, size: int = _ROWS_PER_BLOCK) -> list[slice]:
    """Cut so many rows into consecutive slices of at most `size` rows."""
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]

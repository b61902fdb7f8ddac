"""Timing on a machine whose speed may drift."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil


def alternate(works: Sequence[Callable[[], Any]], repeats: int) -> tuple[list[float], list[Any]]:
    """The median seconds of each, taken in turns, and the results of a first, untimed round."""
    results, times = [work() for work in works], [list[float]() for _ in works]
    for _ in range(repeats):
        for work, timings in zip(works, times, strict=True):
            started = time.perf_counter()
            work()
            timings.append(time.perf_counter() - started)
    return [statistics.median(timings) for timings in times], results


def seconds(work: Callable[[], object], repeats: int) -> float:
    return alternate([work], repeats)[0][0]


def run_python(
    arguments: Sequence[str], folder: Path | str, **environment: str
) -> tuple[float, float, str]:
    """The seconds that a process takes, its greatest resident memory in GB, and what it printed."""
    started, peak, command = time.perf_counter(), 0, [sys.executable, *arguments]
    with (
        tempfile.TemporaryFile("w+") as said,
        psutil.Popen(command, cwd=folder, stdout=said, env=os.environ | environment) as process,
    ):
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        assert process.returncode == 0
        said.seek(0)
        return time.perf_counter() - started, peak / 1e9, said.read()

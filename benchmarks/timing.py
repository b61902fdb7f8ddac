"""Timing on a machine whose speed may drift."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any


def alternate(works: Sequence[Callable[[], Any]], repeats: int) -> tuple[list[float], list[Any]]:
    """The median seconds of each, taken in turns, and the results of a first, untimed round."""
    results, times = [work() for work in works], [list[float]() for _ in works]
    for _ in range(repeats):
        for work, own in zip(works, times, strict=True):
            started = time.perf_counter()
            work()
            own.append(time.perf_counter() - started)
    return [statistics.median(own) for own in times], results


def seconds(work: Callable[[], object], repeats: int) -> float:
    return alternate([work], repeats)[0][0]

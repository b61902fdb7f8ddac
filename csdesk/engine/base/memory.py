"""Refusing a job that cannot fit in memory, and giving freed memory back to the system."""

import ctypes
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import file_size

# A container's limit, in each version of Linux's control groups.
_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(needed: float, job: str, advice: str) -> None:
    """Raise `InputError` if fewer than `needed` bytes are free.

    The message starts with `job` and ends with `advice`.
    """
    if needed > (free := free_memory()):
        raise InputError(
            f"{job} needs about {file_size(needed)} of memory, and {file_size(free)} is free. "
            f"{advice}"
        )


def release_unused() -> None:
    """Free the memory that Arrow keeps for text that is gone, so that numpy can use it."""
    import pyarrow as pa  # slow to import

    pa.default_memory_pool().release_unused()


def free_memory() -> int:
    """Return how many more bytes this process can use, within all the limits that apply to it."""
    process = psutil.Process()
    used = process.memory_info()
    limits = [psutil.virtual_memory().available]
    for file in _LIMIT_FILES:
        with suppress(OSError, ValueError):  # no such file, or no limit in it
            limits.append(int(Path(file).read_text()) - used.rss)
    if hasattr(psutil, "RLIMIT_AS") and (address_limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(address_limit - used.vms)
    return max(0, min(limits))


def trim_heap() -> None:
    """Shrink glibc's heaps, one for each thread, which would else grow with every forest."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

"""Handing freed memory back to the system."""

import ctypes
import sys


def trim_heap() -> None:
    """glibc keeps a heap for each thread, and they would grow with every forest."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

"""What a bare Linux lacks for the window. Qt aborts instead, and often names the wrong library."""

import ctypes
import os
import sys

from csdesk.engine.base.findings import InputError

# Each library, and the package that holds it on Debian and Ubuntu.
_ALWAYS_NEEDED = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_NEEDED_FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def check_system() -> None:
    """Raise InputError if this is a Linux that lacks a library or a display for the window."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    needed = _ALWAYS_NEEDED | (_NEEDED_FOR_X11 if platform == "xcb" else {})
    if missing := {name: package for name, package in needed.items() if not _can_load(name)}:
        raise InputError(
            f"The window needs system libraries that are missing: {', '.join(missing)}.\n"
            f"On Debian or Ubuntu, install them with:\n"
            f"  sudo apt-get install {' '.join(missing.values())}"
        )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise InputError(
            "There is no display to show the window on: DISPLAY is not set. "
            "The commands in `csdesk --help` work without one."
        )


def _can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True

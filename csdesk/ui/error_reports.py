"""An unexpected error goes to the log and to a dialog, and the project stays open."""

import datetime
import faulthandler
import platform
import sys
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from csdesk.ui.preferences import app_data_folder
from csdesk.ui.widgets.basics import message_box
from csdesk.version import __version__

_DIALOG_NAME = "unexpected error"
_LONGEST_LOG = 1_000_000  # bytes


def watch_for_errors(window: QWidget) -> None:
    """Report uncaught errors in a dialog and in the log, and send crashes to the log.

    A log that has grown too long is first set aside.
    """
    sys.excepthook = partial(report_error, window)
    with suppress(OSError):
        log = _log_path()
        if log.exists() and log.stat().st_size > _LONGEST_LOG:
            log.replace(log.with_suffix(".old"))
        faulthandler.enable(log.open("a"))  # for a crash, which no dialog outlives


def report_error(
    window: QWidget, kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """Log an unexpected error and show it. It serves as `sys.excepthook`."""
    moment = datetime.datetime.now().isoformat(" ", "seconds")
    details = f"csdesk {__version__} on {platform.platform()}, {moment}\n"
    details += "".join(traceback.format_exception(kind, error, trace))
    print(details, file=sys.stderr)
    shown = window.findChild(QMessageBox, _DIALOG_NAME)
    without_heading = details.partition("\n")[2]
    if shown and shown.detailedText().endswith(without_heading):
        return  # an error in drawing comes again and again
    about_log = ""
    with suppress(OSError), _log_path().open("a", encoding="utf-8", errors="replace") as file:
        print(details, file=file)
        about_log = f" The details are also in {file.name}."
    if not shown:
        _show_dialog(window, details, about_log)


def _log_path() -> Path:
    """Return the path of the error log, after making its folder if need be."""
    app_data_folder().mkdir(parents=True, exist_ok=True)
    return app_data_folder() / "errors.log"


def _show_dialog(window: QWidget, details: str, about_log: str) -> None:
    box = message_box(
        window,
        "csdesk met an unexpected error.",
        f"Your project is still open, and can be saved.{about_log}",
        QMessageBox.Icon.Critical,
    )
    box.setObjectName(_DIALOG_NAME)
    box.setDetailedText(details)
    copy = box.addButton("Copy the details and close", QMessageBox.ButtonRole.ActionRole)
    copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Close))
    box.open()

"""An unexpected error goes to the log and to a dialog, and the project stays open."""

import datetime
import sys
import traceback
from contextlib import suppress
from types import TracebackType

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from csdesk.ui.preferences import own_folder

_NAME = "mishap"


def report_mishap(
    window: QWidget, kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """For `sys.excepthook`."""
    details, log = (
        "".join(traceback.format_exception(kind, error, trace)),
        own_folder() / "errors.log",
    )
    print(details, file=sys.stderr)
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            print(datetime.datetime.now().isoformat(" ", "seconds"), details, sep="\n", file=file)
    if window.findChild(QMessageBox, _NAME):  # an error in drawing would come again and again
        return
    text = (
        f"csdesk met an unexpected error. Your project is still open.\n\nThe details are in {log}."
    )
    box = QMessageBox(QMessageBox.Icon.Critical, "csdesk", text, parent=window)
    box.setObjectName(_NAME)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setDetailedText(details)
    box.open()

"""Starting the application."""

import signal
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QApplication

from csdesk.engine.warm_up import warm_up
from csdesk.ui.mishaps import report_mishap
from csdesk.ui.preferences import preferences
from csdesk.ui.theme import apply_theme
from csdesk.ui.window import MainWindow


def run_app(file: Path | None) -> None:
    app = QApplication(["csdesk"])
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's event loop would swallow Ctrl-C
    apply_theme(app)
    window = MainWindow()
    sys.excepthook = partial(report_mishap, window)
    if isinstance(geometry := preferences().value("geometry"), QByteArray):
        window.restoreGeometry(geometry)
    window.show()
    window.recovery.start()
    window.state.warming.start(warm_up)
    if file:
        window.files.open(file)
    app.exec()

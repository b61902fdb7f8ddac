"""Starting the application."""

import signal
from pathlib import Path

from PySide6.QtWidgets import QApplication

from csdesk.engine.warm_up import warm_up
from csdesk.ui.theme import apply_theme
from csdesk.ui.window import MainWindow


def run_app(file: Path | None) -> None:
    app = QApplication(["csdesk"])
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's event loop would swallow Ctrl-C
    apply_theme(app)
    window = MainWindow()
    window.show()
    window.state.warming.start(warm_up)
    if file:
        window.files.open(file)
    app.exec()

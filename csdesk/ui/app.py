"""Starting the application."""

import gc
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLocale
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from csdesk.engine.base.resources import RESOURCES
from csdesk.engine.base.wording import use_marks
from csdesk.ui.error_reports import watch_for_errors
from csdesk.ui.theme import apply_theme
from csdesk.ui.window import Window

if TYPE_CHECKING:
    from csdesk.ui.workspace import Workspace

# The window waits this long for each busy job, every time that it takes the GIL back.
_GIL_SWITCH_SECONDS = 0.0005


def run_app(file: Path | None) -> None:
    """Show the window, open the file if one is given, and return when the user quits."""
    app = QApplication(["csdesk"])
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's event loop would swallow Ctrl-C
    window = open_window(app)
    if file:
        window.when_ready(lambda workspace: workspace.files.open(file))
    app.exec()


def open_window(app: QApplication) -> Window:
    """Set the application up, show the window, and start to import the engine behind it."""
    sys.setswitchinterval(_GIL_SWITCH_SECONDS)
    app.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    follow_locale(QLocale())
    apply_theme()
    window = Window()
    watch_for_errors(window)
    window.when_ready(_start_background_work)
    window.show()
    app.processEvents()  # so that it is drawn before the imports take the processor
    window.load()
    return window


def follow_locale(locale: QLocale) -> None:
    """Write numbers with the locale's decimal and thousands marks.

    Costs are typed with a point or a comma, so any other decimal mark counts as a point.
    """
    decimal = locale.decimalPoint()
    thousands = locale.groupSeparator()
    if decimal in (".", ","):
        use_marks(decimal, thousands)
    else:
        use_marks(".", ",")


def _start_background_work(workspace: "Workspace") -> None:
    """Follow the desktop's theme, start keeping safety copies, and warm up the kernels."""
    from csdesk.engine.pipeline.warm_up import warm_up

    QApplication.styleHints().colorSchemeChanged.connect(workspace.follow_theme)
    workspace.files.recovery.start()
    # A full collection would walk all that the imports and numba made, and stall the window.
    gc.freeze()
    workspace.state.warming.start(warm_up, lambda _: gc.freeze())

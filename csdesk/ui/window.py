"""The window. It shows the start page at once, and the workspace once the engine is imported."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow

from csdesk.engine.base.runner import Runner
from csdesk.ui.jobs import stop_all_jobs
from csdesk.ui.preferences import preferences
from csdesk.ui.stage import Stage
from csdesk.ui.start_page import StartPage
from csdesk.ui.widgets.basics import FOOTER_HEIGHT, column, panel

if TYPE_CHECKING:
    from csdesk.ui.workspace import Workspace

_USUAL_SIZE = QSize(1180, 680)
_TITLE_BAR = QSize(0, 36)


class Window(QMainWindow):
    """The main window. Its `workspace` is None until the engine has been imported."""

    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self._when_ready_calls: list[Callable[[Workspace], object]] = []
        self.start_page = StartPage(
            lambda: self.when_ready(lambda workspace: workspace.files.ask_to_open()),
            lambda path: self.when_ready(lambda workspace: workspace.files.open(path)),
            lambda example: self.when_ready(
                lambda workspace: workspace.files.tables.open_example(example)
            ),
        )
        self.setCentralWidget(panel(column(self.start_page, FOOTER_HEIGHT, spacing=0)))
        self.menuBar().addAction("File").setEnabled(False)  # it holds the menus' place
        self.setWindowTitle("csdesk")
        self.setAcceptDrops(True)
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() - _TITLE_BAR))
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)

    def load(self) -> None:
        """Import the engine in the background, and then set up the workspace."""
        importing: Stage[None] = Stage(self)
        importing.start(_import_the_engine, lambda _: self.set_up_workspace())

    def set_up_workspace(self) -> "Workspace":
        """Make the workspace and the menus, and run the calls that waited for them."""
        from csdesk.ui.menus import Menus
        from csdesk.ui.workspace import Workspace

        self.workspace = workspace = Workspace(self.start_page)
        self.menuBar().clear()
        self._menus = Menus(self.menuBar(), workspace)
        self.setCentralWidget(workspace)
        workspace.refresh()
        self.unsetCursor()
        while self._when_ready_calls:
            self._when_ready_calls.pop(0)(workspace)
        return workspace

    def when_ready(self, action: Callable[["Workspace"], object]) -> None:
        """Call `action` with the workspace: now if it exists, and else as soon as it does."""
        if self.workspace:
            action(self.workspace)
        else:
            self._when_ready_calls.append(action)
            self.setCursor(Qt.CursorShape.BusyCursor)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Accept a drag of exactly one local file."""
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Open the dropped file, as soon as the engine is loaded."""
        path = Path(event.mimeData().urls()[0].toLocalFile())
        self.when_ready(lambda workspace: workspace.take_file(path))
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Stop all jobs and close. If the user asked, first offer to save unsaved work."""
        if self.workspace and event.spontaneous():  # by the user, who may have work to save
            event.ignore()
            self.workspace.quit()
            return
        preferences().setValue("geometry", self.saveGeometry())
        for stage in self.findChildren(Stage):
            stage.cancel()
        self.hide()  # a kernel that is being compiled cannot be stopped
        stop_all_jobs()
        if self.workspace:
            self.workspace.files.recovery.stop()
        super().closeEvent(event)


def _import_the_engine(_: Runner) -> None:
    """Import the engine's slow modules.

    The pages are left out, since Qt's classes are safe to make only on its own thread.
    """
    for module in (
        "pipeline.warm_up",
        "pipeline.cross_validation",
        "storage.project_file",
        "export.targets",
        "examples.tables",
    ):
        import_module(f"csdesk.engine.{module}")

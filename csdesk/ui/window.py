"""The main window: the start page, then the five steps beside their rail."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from csdesk.ui.file_actions import FileActions, is_own_file
from csdesk.ui.jobs import stop_all_jobs
from csdesk.ui.preferences import preferences, recent_files
from csdesk.ui.project_files import ProjectFiles
from csdesk.ui.recovery import Recovery
from csdesk.ui.stage import Stage
from csdesk.ui.start_page import StartPage
from csdesk.ui.state import State
from csdesk.ui.steps.costs.page import CostsStep
from csdesk.ui.steps.data.page import DataStep
from csdesk.ui.steps.decide.page import DecideStep
from csdesk.ui.steps.prune.page import PruneStep
from csdesk.ui.steps.step import Step
from csdesk.ui.steps.train.page import TrainStep
from csdesk.ui.widgets.basics import STRETCH, column, panel, row
from csdesk.ui.widgets.messages import Banner
from csdesk.ui.widgets.progress import ProgressLine
from csdesk.ui.widgets.rail import Rail


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.state = State(self)
        self.files = FileActions(self.state, self)
        self.project_files = ProjectFiles(self.state, self.files, self)
        self.files.leave = self.project_files.leave
        self.recovery = Recovery(self.state, self.files)
        self.start_page = StartPage(self.files)
        self.data = DataStep(self.state, self.files)
        self.costs = CostsStep(self.state, self.files)
        self.train = TrainStep(self.state, self.files)
        self.prune = PruneStep(self.state, self.files)
        self.decide = DecideStep(self.state, self.files)
        self.steps = [self.data, self.costs, self.train, self.prune, self.decide]
        self.rail = Rail([step.title for step in self.steps])
        self.banner = Banner()
        stages = [
            self.files.reading,
            self.files.writing,
            *self.state.automatic_stages,
            *self.decide.stages,
        ]
        self.progress = ProgressLine(stages, compact=True)
        self._pages = QStackedWidget()

        self._lay_out()
        self._add_menus()
        self._connect()
        self.setAcceptDrops(True)
        self._show_start_page()
        self._refresh()

    @property
    def current_step(self) -> Step | None:
        page = self._pages.currentWidget()
        return page if isinstance(page, Step) else None

    def show_step(self, step: Step) -> None:
        self.rail.setCurrentRow(self.steps.index(step))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path, step = Path(event.mimeData().urls()[0].toLocalFile()), self.current_step
        if step and not step.waiting and not is_own_file(path):
            step.take_file(path)
        else:
            self.files.open(path)
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.state.has_unsaved_work:  # by the user, not by a program
            event.ignore()
            self._quit()
            return
        preferences().setValue("geometry", self.saveGeometry())
        for stage in self.findChildren(Stage):
            stage.cancel()
        self.hide()  # a kernel that is being compiled cannot be stopped
        stop_all_jobs()
        self.recovery.drop_copy()
        super().closeEvent(event)

    def _lay_out(self) -> None:
        for page in (self.start_page, *self.steps):
            self._pages.addWidget(page)
        footer = row(STRETCH, self.progress, 24)
        footer.addStrut(self.progress.sizeHint().height() + 6)  # pages stay put when it appears
        pages = column(self.banner, self._pages, footer, spacing=0)
        self.setCentralWidget(panel(row(self.rail, pages, spacing=0)))
        self.resize(1180, 680)

    def _add_menus(self) -> None:
        keys = QKeySequence.StandardKey
        menu = self.menuBar().addMenu("&File")
        menu.addAction("&Open…", QKeySequence(keys.Open), self.files.ask_to_open)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        menu.addAction("&Paste a table", QKeySequence("Ctrl+Shift+V"), self.files.paste)
        menu.addAction("Start page and &examples", self._show_start_page)
        menu.addSeparator()
        self._project_actions = [
            menu.addAction(
                "&Save the project", QKeySequence(keys.Save), lambda: self.project_files.save()
            ),
            menu.addAction(
                "Save the project &as…",
                QKeySequence(keys.SaveAs),
                lambda: self.project_files.save_as(),
            ),
            menu.addAction("Replace the data with a &newer file…", self.files.ask_for_newer_data),
        ]
        menu.addSeparator()
        self._model_actions = [
            menu.addAction("Save the mode&l…", self.decide.model_files.ask_to_save),
            menu.addAction("E&xport the decision…", self.decide.model_files.ask_to_export),
            menu.addAction("Write the &memo…", self.decide.model_files.ask_for_memo),
            menu.addAction("&Decide new cases…", self.files.ask_to_score),
        ]
        menu.addSeparator()
        menu.addAction("&Quit", QKeySequence(keys.Quit), self._quit)

    def _quit(self) -> None:
        # Later, since a window that is still refusing to close cannot be closed.
        self.project_files.leave(lambda: QTimer.singleShot(0, self, self.close))

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in filter(Path.is_file, recent_files()):
            self.recent.addAction(str(path).replace("&", "&&"), partial(self.files.open, path))

    def _connect(self) -> None:
        self.state.changed.connect(self._refresh)
        self.state.trained.connect(self._leave_training)
        self.files.writing.changed.connect(self._refresh)
        self.files.reported.connect(self.banner.report)
        self.banner.messages.fix_chosen.connect(lambda fix: fix.apply(self))
        self.files.opened_table.connect(lambda: self.show_step(self.data))
        self.files.opened_model.connect(lambda: self.show_step(self.decide))
        self.rail.currentRowChanged.connect(self._turn_page)
        for step in self.steps:
            step.finished.connect(lambda: self.rail.setCurrentRow(self.rail.currentRow() + 1))

    def _show_start_page(self) -> None:
        self.rail.setCurrentRow(-1)

    def _turn_page(self, step: int) -> None:
        self._pages.setCurrentIndex(step + 1)
        self.banner.report([])

    def _leave_training(self) -> None:
        if self.current_step is self.train:
            self.show_step(self.prune)

    def _refresh(self) -> None:
        data, opened = self.state.data, self.state.opened
        for step in self.steps:
            step.refresh()
        self.rail.show_statuses([step.status() for step in self.steps])
        self.rail.setVisible(bool(data or opened))
        for action in self._model_actions:
            action.setEnabled(bool(self.state.shown_result) and not self.files.writing.running)
        for action in self._project_actions:
            action.setEnabled(bool(data) and not self.files.writing.running)
        named = self.state.project_file or (data and data.table)
        self.setWindowTitle(f"{named.name}[*] - csdesk" if named else "csdesk[*]")
        self.setWindowModified(self.state.has_unsaved_work)

"""What fills the window: the start page, then the five steps beside their rail."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QGraphicsView, QWidget

from csdesk.ui.files.actions import FileActions, is_model_or_project
from csdesk.ui.files.pictures import PictureMenu
from csdesk.ui.help import HelpWindow
from csdesk.ui.stage import Stage
from csdesk.ui.start_page import StartPage
from csdesk.ui.state.project import State
from csdesk.ui.steps.costs.page import CostsStep
from csdesk.ui.steps.data.page import DataStep
from csdesk.ui.steps.decide.page import DecideStep
from csdesk.ui.steps.prune.page import PruneStep
from csdesk.ui.steps.step import Step
from csdesk.ui.steps.train.page import TrainStep
from csdesk.ui.theme import apply_theme
from csdesk.ui.widgets.basics import FOOTER_HEIGHT, STRETCH, column, row, stretching
from csdesk.ui.widgets.messages import Banner
from csdesk.ui.widgets.progress import ProgressLine
from csdesk.ui.widgets.rail import Rail
from csdesk.ui.widgets.stack import Stack

_STEPS = (DataStep, CostsStep, TrainStep, PruneStep, DecideStep)
_NO_STEP = -1


class Workspace(QWidget):
    """Holds the state, the file actions and the pages, and turns from one page to another."""

    def __init__(self, start_page: StartPage) -> None:
        super().__init__()
        self.state = State(self)
        self.files = FileActions(self.state, self)
        self.start_page = start_page
        self.rail = Rail([step.title for step in _STEPS])
        self.banner = Banner(self.state.in_words)
        self._help: HelpWindow | None = None
        self._pages = Stack()
        self._pages.addWidget(start_page)
        self._footer = row(STRETCH, 24)
        self._footer.addStrut(FOOTER_HEIGHT)  # pages stay put when progress appears
        pages = stretching(column(self._pages, self.banner, self._footer, spacing=0), 1)
        self.setLayout(row(self.rail, pages, spacing=0))
        self._make_steps()

        self.state.changed.connect(self.refresh)
        self.state.trained.connect(self._leave_training)
        self.state.project_opened.connect(self._show_project)
        self.state.model_opened.connect(lambda: self.show_step(self.decide))
        self.state.cases_opened.connect(self._show_new_cases)
        self.state.records_opened.connect(self._show_check)
        self.files.transfers.reported.connect(self.banner.report)
        self.banner.messages.fix_chosen.connect(lambda fix: fix.apply(None))
        self.rail.currentRowChanged.connect(self._turn_page)
        self.show_start_page()

    @property
    def current_step(self) -> Step | None:
        """The step that is shown, or None on the start page."""
        page = self._pages.currentWidget()
        return page if isinstance(page, Step) else None

    def show_step(self, step: Step) -> None:
        self.rail.setCurrentRow(self.steps.index(step))

    def show_start_page(self) -> None:
        self.rail.setCurrentRow(_NO_STEP)

    def show_help(self, link: str) -> None:
        """Open the manual at a link, such as "window.md#keyboard"."""
        self._help = self._help or HelpWindow(self)
        self._help.show_topic(link)

    def take_file(self, path: Path) -> None:
        """Open a file that was dropped on the window."""
        step = self.current_step
        if step and not step.waiting and not is_model_or_project(path):
            step.take_file(path)
        else:
            self.files.open(path)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Offer to copy or save the picture of the plot or diagram under the mouse."""
        child = self.childAt(event.pos())
        if child and isinstance(view := child.parentWidget(), QGraphicsView):
            menu = PictureMenu(self, lambda: [view], self.files.transfers)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.popup(event.globalPos())

    def quit(self) -> None:
        """Close the window once files are written, and unsaved work is saved or given up."""
        # Later, since a window that is still refusing to close cannot be closed.
        self.files.projects.leave(lambda: QTimer.singleShot(0, self, self.window().close))

    def follow_theme(self) -> None:
        """Make the pages again if the theme changed, as they take their colours when made."""
        if not apply_theme():
            return
        self.costs.grid.abandon_typing()
        for outdated in (*self.steps, self.progress):
            for stage in outdated.findChildren(Stage):
                stage.cancel()
            outdated.hide()
            outdated.deleteLater()
        for step in self.steps:
            self._pages.removeWidget(step)
        place = self.state.page[1:]
        self._make_steps()
        self._turn_page(self.rail.currentRow())
        if self.current_step:
            self.current_step.go_to(place)
        self.refresh()

    def refresh(self) -> None:
        """Bring the steps, the rail and the window's title up to date with the state."""
        state = self.state
        for step in self.steps:
            step.refresh()
        self.rail.show_statuses([step.status() for step in self.steps])
        self.rail.setVisible(state.has_content)
        file_or_table = state.project_file or (state.data and state.data.table)
        self.window().setWindowTitle(
            f"{file_or_table.name}[*] - csdesk" if file_or_table else "csdesk[*]"
        )
        self.window().setWindowModified(state.has_unsaved_work)

    def _make_steps(self) -> None:
        """Make the five steps' pages, and the progress line that follows their jobs."""
        state = self.state
        files = self.files
        self.data = DataStep(state, files)
        self.costs = CostsStep(state, files)
        self.train = TrainStep(state, files)
        self.prune = PruneStep(state, files)
        self.decide = DecideStep(state, files)
        self.steps = [self.data, self.costs, self.train, self.prune, self.decide]
        for step in self.steps:
            self._pages.addWidget(step)
            step.turned.connect(self._note_page)
            step.finished.connect(self._show_next_step)
            step.detoured.connect(self._show_step_titled)
        transfers = files.transfers.reading, files.transfers.writing
        stages = [*transfers, *state.automatic_stages, *self.decide.stages]
        self.progress = ProgressLine(stages, compact=True)
        self._footer.insertWidget(1, self.progress)

    def _show_project(self) -> None:
        """Show the page at which the project was saved, or else the likely one."""
        title, *place = self.state.page or ["Decide" if self.state.forest else "Data"]
        step = next((step for step in self.steps if step.title == title), self.data)
        self.show_step(step)
        self.decide.go_to(())  # or it would open where the last project left it
        step.go_to(place)
        self._note_page()

    def _note_page(self) -> None:
        """Record the open step and the place within it, which are saved with the project."""
        if step := self.current_step:
            self.state.page = step.title, *step.place()

    def _show_new_cases(self) -> None:
        self.show_step(self.decide)
        self.decide.show_new_cases()

    def _show_check(self) -> None:
        self.show_step(self.decide)
        self.decide.show_check()

    def _show_next_step(self) -> None:
        self.rail.setCurrentRow(self.rail.currentRow() + 1)

    def _show_step_titled(self, title: str) -> None:
        self.show_step(next(step for step in self.steps if step.title == title))

    def _turn_page(self, position: int) -> None:
        """Show the step at this position in the rail, or the start page for `_NO_STEP`."""
        self._pages.setCurrentIndex(position + 1)
        self.banner.report([])
        self._note_page()
        if not self.rail.hasFocus():  # else Qt picks the page's first button, for Return to press
            (self.current_step or self.start_page).setFocus()

    def _leave_training(self) -> None:
        """Turn from Train to Prune, unless Train has a question or a comparison to show."""
        if self.current_step is self.train and not (self.state.questions or self.state.comparison):
            self.show_step(self.prune)

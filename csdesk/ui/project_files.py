"""Saving the project, and asking before unsaved work is left."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from csdesk.engine.project import PROJECT_SUFFIX, Project
from csdesk.ui.dialogs import ask_for_output
from csdesk.ui.file_actions import FileActions
from csdesk.ui.preferences import remember_file
from csdesk.ui.state import State

_Button = QMessageBox.StandardButton


class ProjectFiles:
    def __init__(self, state: State, files: FileActions, window: QWidget) -> None:
        self._state, self._files, self._window = state, files, window

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if self._state.project_file:
            self._write(then, self._state.project_file)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        suggestion = self._state.project_file or self._files.beside_the_data(PROJECT_SUFFIX)
        kind = f"csdesk projects (*{PROJECT_SUFFIX})"
        ask_for_output(
            self._window, "Save the project", kind, suggestion, partial(self._write, then)
        )

    def leave(self, then: Callable[[], object]) -> None:
        """Go on once the work is saved or given up."""
        if not self._state.has_unsaved_work:
            then()
            return
        choices = _Button.Save | _Button.Discard | _Button.Cancel
        box = QMessageBox(
            QMessageBox.Icon.Question, "csdesk", "Save the project first?", choices, self._window
        )
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.button(_Button.Save).clicked.connect(lambda: self.save(then))
        box.button(_Button.Discard).clicked.connect(lambda: then())
        box.open()

    def _write(self, then: Callable[[], object], path: Path) -> None:
        def done(project: Project) -> None:
            self._state.mark_saved(project, path)
            remember_file(path)
            then()

        if project := self._state.project:
            self._files.write("the project", self._state.saver(), path, partial(done, project))

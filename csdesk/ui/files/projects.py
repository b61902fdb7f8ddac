"""Opening and saving the project, and asking before unsaved work is left."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.pipeline.stages import package
from csdesk.engine.storage.project_file import PROJECT_SUFFIX, Project, load_project, save_project
from csdesk.ui.files.choosers import ask_for_output
from csdesk.ui.files.transfers import Transfers
from csdesk.ui.preferences import remember_file
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import message_box

_Role = QMessageBox.ButtonRole
_NO_MODEL = Finding(
    "project_without_model",
    Severity.NOTE,
    "The Decide step had no result yet. To use the file on the command line, save it again then.",
)


class ProjectFiles:
    """Opens and saves the project, and guards against losing work."""

    def __init__(self, state: State, transfers: Transfers) -> None:
        self._state = state
        self._transfers = transfers
        self._stamp: object = None  # of the project's file, when it was last read or written here

    def open(self, path: Path) -> None:
        """Read a project and show it, after offering to save any unsaved work."""
        read = partial(self._transfers.read, partial(load_project, path))
        adopt = partial(self.adopt, path)
        # Saving first could change the very file that has been read.
        if path == self._state.project_file:
            self.leave(partial(read, adopt))
        else:
            read(lambda loaded: self.leave(partial(adopt, loaded)))

    def adopt(self, path: Path | None, loaded: tuple[Project, list[Finding]]) -> None:
        """Show a project that has been read, with its warnings. With no path it is unsaved."""
        project, findings = loaded
        self._state.open_project(project, path)
        self._stamp = path and _stamp_of(path)
        self._transfers.reported.emit(findings)

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        """Save the project, asking where if it has no file yet. Call `then` once it is saved."""
        if path := self._state.project_file:
            self._transfers.after_writing(partial(self._write_unless_changed, then, path))
        else:
            self.save_as(then)

    def _write_unless_changed(self, then: Callable[[], object], path: Path) -> None:
        """Write the project, but ask first if its file has been changed elsewhere."""
        if _stamp_of(path) in (self._stamp, None):
            self._write(then, path)
            return
        box = message_box(
            self._transfers.owner,
            f"{quote(path.name)} has been changed elsewhere since you opened or saved it.",
            "If you overwrite it, those changes are lost.",
            QMessageBox.Icon.Warning,
        )
        save_copy = box.addButton("Save under &another name…", _Role.AcceptRole)
        save_copy.clicked.connect(lambda: self.save_as(then))
        overwrite = box.addButton("&Overwrite", _Role.DestructiveRole)
        overwrite.clicked.connect(lambda: self._write(then, path))
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(save_copy)
        box.open()

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        """Ask where to save the project, and call `then` once it is saved."""
        suggestion = self._state.project_file or self._transfers.beside_the_data(PROJECT_SUFFIX)
        kind = f"csdesk projects (*{PROJECT_SUFFIX})"
        write = partial(self._write, then)
        ask_for_output(self._transfers.owner, "Save the project", kind, suggestion, write)

    def leave(self, then: Callable[[], object]) -> None:
        """Call `then` once every file is written, and the work is saved or given up."""
        self._transfers.after_writing(
            lambda: self._ask_to_save(then) if self._state.has_unsaved_work else then()
        )

    def _ask_to_save(self, then: Callable[[], object]) -> None:
        box = message_box(
            self._transfers.owner,
            "Save the project first?",
            "Otherwise your changes are lost.",
            QMessageBox.Icon.Question,
        )
        save = box.addButton("&Save", _Role.AcceptRole)
        save.clicked.connect(lambda: self.save(then))
        box.addButton("&Discard", _Role.DestructiveRole).clicked.connect(lambda: then())
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(save)
        box.open()

    def _write(self, then: Callable[[], object], path: Path) -> None:
        """Write the project in the background, with its model if it has one. Then call `then`."""
        state = self._state
        project = self._state.project
        if project is None:
            return
        run = None if state.draft_costs else state.result.value

        def write(path: Path, runner: Runner) -> list[Finding]:
            save_project(project, package(run, runner) if run else None, path, runner)
            return [_NO_MODEL] if project.results and not run else []

        def note_saved() -> None:
            self._stamp = _stamp_of(path)
            state.mark_saved(project, path)
            remember_file(path)
            then()

        self._transfers.write("the project", write, path, note_saved, state.project_file)


def _stamp_of(path: Path) -> tuple[int, int] | None:
    """Return the file's time of change and its size, or None if it is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size

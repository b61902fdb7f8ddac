"""A copy of unsaved work, kept while csdesk runs and offered again if it did not end well."""

import secrets
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QDateTime, QLockFile, QObject, Qt, QTimer
from PySide6.QtWidgets import QMessageBox

from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import quote
from csdesk.engine.storage.project_file import (
    PROJECT_SUFFIX,
    Project,
    load_project,
    name_of_table,
    save_project,
)
from csdesk.ui.files.projects import ProjectFiles
from csdesk.ui.files.transfers import Transfers
from csdesk.ui.preferences import app_data_folder
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import message_box

_LEAST_PAUSE_MS = 20_000
_PAUSE_PER_WORK = 5  # a large project is copied less often
_Role = QMessageBox.ButtonRole


class Recovery(QObject):
    """Saves a safety copy of unsaved work now and then, and offers one that a crash left.

    Each running csdesk locks its copy, so a copy that can be locked has been abandoned.
    """

    def __init__(self, state: State, transfers: Transfers, projects: ProjectFiles) -> None:
        super().__init__(state)
        self._state = state
        self._transfers = transfers
        self._projects = projects
        self._copy = app_data_folder() / f"unsaved-{secrets.token_hex(4)}{PROJECT_SUFFIX}"
        self._lock = _lock_of(self._copy)
        self._is_copy_current = self._has_warned = False
        self._saving: Stage[None] = Stage(self)
        self._saving.changed.connect(self._warn_of_failure)
        self._timer = QTimer(self, interval=_LEAST_PAUSE_MS)
        self._timer.timeout.connect(self.keep_a_copy)
        state.edited.connect(self._mark_copy_outdated)
        state.saved.connect(self._drop_needless_copy)

    def start(self) -> None:
        """Start the timer for copies, and offer the newest abandoned copy if there is one."""
        self._timer.start()
        copies = app_data_folder().glob(f"unsaved-*{PROJECT_SUFFIX}")
        if abandoned := [copy for copy in copies if _lock_of(copy).tryLock(0)]:
            self._offer(max(abandoned, key=lambda copy: copy.stat().st_mtime))

    def keep_a_copy(self) -> None:
        """Copy any unsaved work in the background, unless the copy is already up to date."""
        self._drop_needless_copy()
        project = self._state.project
        is_due = not (self._is_copy_current or self._saving.running)
        if project and is_due and self._state.has_unsaved_work:
            self._claim()
            self._is_copy_current = True
            save = partial(save_project, project, None, self._copy)
            self._saving.start(save, partial(self._adjust_pause, time.monotonic()))

    def stop(self) -> None:
        """Stop making copies, and delete this one."""
        self._timer.stop()
        self._drop_copy()

    def _mark_copy_outdated(self) -> None:
        self._is_copy_current = False

    def _adjust_pause(self, started: float, _: None) -> None:
        """Set the pause between copies from the time that the last one took."""
        pause = round(1000 * _PAUSE_PER_WORK * (time.monotonic() - started))
        self._timer.setInterval(max(pause, _LEAST_PAUSE_MS))

    def _warn_of_failure(self) -> None:
        """If the copy failed, have it tried again. Warn the user the first time only."""
        if self._saving.error:
            self._is_copy_current = False
            if not self._has_warned:
                self._has_warned = True
                message = f"Unsaved work has no safety copy, so save it often. {self._saving.error}"
                self._transfers.reported.emit([Finding("no_copy", Severity.WARNING, message)])

    def _drop_needless_copy(self) -> None:
        if not self._state.has_unsaved_work:
            self._drop_copy()

    def _drop_copy(self) -> None:
        self._saving.cancel()
        self._is_copy_current = False
        _remove(self._copy)
        self._lock.unlock()

    def _claim(self) -> None:
        """Make the folder for copies, private to the user, and lock this copy."""
        with suppress(OSError):
            self._copy.parent.mkdir(parents=True, exist_ok=True)
            self._copy.parent.chmod(0o700)  # a copy holds every row
        if not self._lock.isLocked():
            self._lock.tryLock(0)

    def _offer(self, copy: Path) -> None:
        """Ask whether to recover an abandoned copy, discard it, or leave it for next time."""
        moment = QDateTime.fromSecsSinceEpoch(int(copy.stat().st_mtime))
        when = moment.toString("d MMMM, HH:mm")
        box = message_box(
            self._transfers.owner,
            f"Recover your unsaved work on {quote(name_of_table(copy))}?",
            f"csdesk did not close properly. It kept a copy from {when}.",
            QMessageBox.Icon.Warning,
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        recover = box.addButton("&Recover it", _Role.AcceptRole)
        recover.clicked.connect(lambda: self._recover(copy))
        box.addButton("&Discard it", _Role.DestructiveRole).clicked.connect(lambda: _remove(copy))
        box.addButton("Ask next time", _Role.RejectRole)
        box.setDefaultButton(recover)
        box.open()

    def _recover(self, copy: Path) -> None:
        """Open an abandoned copy as an unsaved project, and take it over as the safety copy."""

        def adopt(loaded: tuple[Project, list[Finding]]) -> None:
            self._projects.adopt(None, loaded)
            self._claim()
            with suppress(OSError):
                copy.replace(self._copy)

        self._transfers.read(
            partial(load_project, copy), lambda loaded: self._projects.leave(partial(adopt, loaded))
        )


def _lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(f"{copy}.lock")
    lock.setStaleLockTime(0)  # stale only once its process is gone
    return lock


def _remove(copy: Path) -> None:
    with suppress(OSError):
        copy.unlink()

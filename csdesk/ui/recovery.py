"""A copy of unsaved work, kept while csdesk runs and offered again if it did not end well."""

import secrets
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from csdesk.engine.findings import Finding, Fix, Severity
from csdesk.engine.project import PROJECT_SUFFIX, Project, load_project
from csdesk.ui.file_actions import FileActions
from csdesk.ui.preferences import own_folder
from csdesk.ui.stage import Stage
from csdesk.ui.state import State

_EVERY_MS = 30_000


class Recovery(QObject):
    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state)
        self._state, self._files = state, files
        self._copy = own_folder() / f"unsaved-{secrets.token_hex(4)}{PROJECT_SUFFIX}"
        self._lock = _lock_of(self._copy)
        self._copied: Project | None = None
        self._saving: Stage[None] = Stage(self)
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self.keep_a_copy)

    def start(self) -> None:
        self._timer.start()
        copies = own_folder().glob(f"unsaved-*{PROJECT_SUFFIX}")
        if abandoned := [each for each in copies if _lock_of(each).tryLock(0)]:
            copy = max(abandoned, key=lambda each: each.stat().st_mtime)
            fixes = (
                Fix("Recover it", lambda _: self._recover(copy)),
                Fix("Discard it", lambda _: self._discard(copy)),
            )
            message = "csdesk did not close properly, and kept a copy of the unsaved work."
            self._files.reported.emit([Finding("recovery", Severity.WARNING, message, fixes=fixes)])

    def keep_a_copy(self) -> None:
        project = self._state.project
        if self._saving.running:
            return
        if not self._state.has_unsaved_work:
            self.drop_copy()
        elif project != self._copied and self._claim():
            save = partial(self._state.saver(with_model=False), self._copy)
            self._saving.start(save, partial(self._note_copied, project))

    def drop_copy(self) -> None:
        self._copied = None
        with suppress(OSError):
            self._copy.unlink(missing_ok=True)
        self._lock.unlock()

    def _note_copied(self, project: Project | None, _: None) -> None:
        self._copied = project

    def _claim(self) -> bool:
        with suppress(OSError):
            self._copy.parent.mkdir(parents=True, exist_ok=True)
        return self._lock.isLocked() or self._lock.tryLock(0)

    def _recover(self, copy: Path) -> None:
        def adopt(project: Project) -> None:
            self._files.adopt(project, None)
            if self._claim():
                copy.replace(self._copy)

        def offer(project: Project) -> None:
            self._files.leave(partial(adopt, project))

        self._files.reading.start(partial(load_project, copy), offer)

    def _discard(self, copy: Path) -> None:
        copy.unlink(missing_ok=True)
        self._files.reported.emit([])


def _lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(f"{copy}.lock")
    lock.setStaleLockTime(0)  # stale only once its process is gone
    return lock

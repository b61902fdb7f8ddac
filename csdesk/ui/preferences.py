"""What is remembered from one start to the next."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

HOME = "CSDESK_HOME"  # names a folder to use in place of the user's own
_MOST_RECENT = 8


def preferences() -> QSettings:
    if home := os.environ.get(HOME):
        return QSettings(str(Path(home, "csdesk.ini")), QSettings.Format.IniFormat)
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "csdesk", "csdesk")


def own_folder() -> Path:
    """For the log and for recovery."""
    usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get(HOME) or usual, "csdesk")


def recent_files() -> list[Path]:
    return [Path(each) for each in str(preferences().value("recent", "")).splitlines()]


def remember_file(path: Path) -> None:
    paths = list(dict.fromkeys([path.absolute(), *recent_files()]))
    preferences().setValue("folder", str(paths[0].parent))
    preferences().setValue("recent", "\n".join(map(str, paths[:_MOST_RECENT])))

"""What is remembered from one start to the next."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

HOME = "CSDESK_HOME"  # names a folder to use in place of the user's own
_MOST_RECENT = 8


def preferences() -> QSettings:
    """Return the user's stored settings."""
    if home := os.environ.get(HOME):
        return QSettings(str(Path(home, "csdesk.ini")), QSettings.Format.IniFormat)
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "csdesk", "csdesk")


def app_data_folder() -> Path:
    """Return the folder for the error log and the safety copies. It may not exist yet."""
    usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get(HOME) or usual, "csdesk")


def recent_files() -> list[Path]:
    """Return the files that were last opened or saved, the latest first. Some may be gone."""
    return [Path(line) for line in str(preferences().value("recent", "")).splitlines()]


def remember_file(path: Path) -> None:
    """Put a file first among the recent ones, and start the next file dialog in its folder."""
    paths = list(dict.fromkeys([path.absolute(), *recent_files()]))
    preferences().setValue("folder", str(paths[0].parent))
    preferences().setValue("recent", "\n".join(map(str, paths[:_MOST_RECENT])))

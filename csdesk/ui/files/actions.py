"""All that can be done with files, in one object for the pages and the menus."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from csdesk.engine.storage.model_file import MODEL_SUFFIX
from csdesk.engine.storage.project_file import PROJECT_SUFFIX
from csdesk.ui.files.cases import NewCaseFiles
from csdesk.ui.files.checks import CheckFiles
from csdesk.ui.files.choosers import TABLE_PATTERNS, ask_for_input
from csdesk.ui.files.models import ModelFiles
from csdesk.ui.files.projects import ProjectFiles
from csdesk.ui.files.recovery import Recovery
from csdesk.ui.files.tables import TableFiles
from csdesk.ui.files.transfers import Transfers
from csdesk.ui.preferences import remember_file
from csdesk.ui.state.project import State

_OPENABLE_FILES = (
    f"Tables, projects and models ({TABLE_PATTERNS} *{PROJECT_SUFFIX} *{MODEL_SUFFIX})"
)


class FileActions:
    """Groups the file actions by kind. All of them read and write through `transfers`."""

    def __init__(self, state: State, owner: QWidget) -> None:
        self.transfers = transfers = Transfers(state, owner)
        self.projects = ProjectFiles(state, transfers)
        self.tables = TableFiles(state, transfers, self.projects)
        self.models = ModelFiles(state, transfers)
        self.cases = NewCaseFiles(state, transfers)
        self.checks = CheckFiles(state, transfers, self.models)
        self.recovery = Recovery(state, transfers, self.projects)

    def ask_to_open(self) -> None:
        ask_for_input(
            self.transfers.owner, "Open a table, a project or a model", _OPENABLE_FILES, self.open
        )

    def open(self, path: Path) -> None:
        """Open a file as a project, a model or a table, according to its suffix."""
        path = path.absolute()
        remember_file(path)
        if path.suffix.lower() == PROJECT_SUFFIX:
            self.projects.open(path)
        elif path.suffix.lower() == MODEL_SUFFIX:
            self.models.open(path)
        else:
            self.tables.open(path)


def is_model_or_project(path: Path) -> bool:
    """Return whether the file's suffix is that of a csdesk model or project."""
    return path.suffix.lower() in (MODEL_SUFFIX, PROJECT_SUFFIX)

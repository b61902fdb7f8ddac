"""Asking for a file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from csdesk.ui.preferences import preferences

TABLE_PATTERNS = (
    "*.csv *.tsv *.tab *.txt *.xlsx *.xlsm *.xls *.ods *.parquet *.arff *.sav *.zsav *.dta "
    "*.sas7bdat *.xpt *.gz *.zip"
)
TABLES = f"Tables ({TABLE_PATTERNS})"
CSV_FILES = "CSV files (*.csv)"
TABLE_OUTPUTS = f"{CSV_FILES};;Excel workbooks (*.xlsx);;Parquet files (*.parquet)"

_ANY_FILE = "All files (*)"


def ask_for_input(parent: QWidget, title: str, kind: str, then: Callable[[Path], None]) -> None:
    """Ask for an existing file, and call `then` with its path unless the user cancels.

    `kind` is a Qt name filter, such as "CSV files (*.csv)". This returns at once.
    """
    dialog = _dialog(parent, title, f"{kind};;{_ANY_FILE}", then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def ask_for_output(
    parent: QWidget, title: str, kind: str, suggestion: Path, then: Callable[[Path], None]
) -> None:
    """Ask where to save, and call `then` with the path unless the user cancels.

    `kind` holds Qt name filters. A name without a suffix gets the suggestion's, or that of the
    filter that the user picks. This returns at once.
    """
    dialog = _dialog(parent, title, kind, then)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.selectFile(str(suggestion))
    dialog.filterSelected.connect(
        lambda chosen: dialog.setDefaultSuffix(chosen.rpartition("*")[2].rstrip(")"))
    )
    dialog.open()


def _dialog(parent: QWidget, title: str, kinds: str, then: Callable[[Path], None]) -> QFileDialog:
    """Make a file dialog that starts in the last folder used, and remembers the new one."""
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setViewMode(QFileDialog.ViewMode.List)  # where Qt draws it, the details are cut short
    dialog.setDirectory(str(preferences().value("folder", QDir.currentPath())))
    dialog.accepted.connect(
        lambda: preferences().setValue("folder", dialog.directory().absolutePath())
    )
    dialog.accepted.connect(lambda: then(Path(dialog.selectedFiles()[0])))
    return dialog

"""The licences of what csdesk is built on, and the credits of its example data."""

import re
import sys
from importlib import metadata
from pathlib import Path

from PySide6.QtWidgets import QDialog, QListWidget, QPlainTextEdit, QWidget

from csdesk.engine.base.resources import RESOURCES
from csdesk.ui.widgets.basics import prepare_dialog, row

_REQUIREMENT = re.compile(r"[\w.-]+")


class NoticesWindow(QDialog):
    """A list of the parts that csdesk is built on, beside the chosen one's licence."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Licences and credits", 900)
        self.resize(900, 560)
        notices = _shipped_notices() or _installed_notices()
        self.names = QListWidget()
        self.text = QPlainTextEdit(readOnly=True)
        self.names.setAccessibleName("Parts")
        self.text.setAccessibleName("Licence")
        self.names.setFixedWidth(240)
        self.names.addItems(sorted(notices, key=str.lower))
        self.names.currentTextChanged.connect(lambda name: self.text.setPlainText(notices[name]))
        self.names.setCurrentRow(0)
        self.setLayout(row(self.names, self.text, margin=12))


def _shipped_notices() -> dict[str, str]:
    """Return the licence texts that the self-contained folder has beside its program, by name."""
    files = Path(sys.executable).with_name("licences").glob("*.txt")
    return {file.stem: file.read_text("utf-8") for file in files}


def _installed_notices() -> dict[str, str]:
    """Return the examples' credits and each required package's licence text, by name."""
    notices = {"Example data": (RESOURCES / "examples" / "CREDITS.md").read_text("utf-8")}
    for requirement in metadata.requires("csdesk") or ():
        if "extra" not in requirement:
            package = metadata.distribution(_REQUIREMENT.findall(requirement)[0])
            about = package.metadata
            stated = "".join(about.get_all("License-Expression") or about.get_all("License") or ())
            files = (file for file in package.files or () if file.name.upper().startswith("LICEN"))
            texts = (file.read_binary().decode(errors="replace") for file in files)
            notices[f"{package.name} {package.version}"] = "\n\n".join([stated, *texts])
    return notices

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
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Licences and credits", 900)
        self.resize(900, 560)
        notices = _shipped() or _installed()
        self.names, self.text = QListWidget(), QPlainTextEdit(readOnly=True)
        self.names.setAccessibleName("Parts")
        self.text.setAccessibleName("Licence")
        self.names.setFixedWidth(240)
        self.names.addItems(sorted(notices, key=str.lower))
        self.names.currentTextChanged.connect(lambda name: self.text.setPlainText(notices[name]))
        self.names.setCurrentRow(0)
        self.setLayout(row(self.names, self.text, margin=12))


def _shipped() -> dict[str, str]:
    """The self-contained folder has them beside its program."""
    files = Path(sys.executable).with_name("licences").glob("*.txt")
    return {each.stem: each.read_text("utf-8") for each in files}


def _installed() -> dict[str, str]:
    notices = {"Example data": (RESOURCES / "examples" / "CREDITS.md").read_text("utf-8")}
    for requirement in metadata.requires("csdesk") or ():
        if "extra" not in requirement:
            package = metadata.distribution(_REQUIREMENT.findall(requirement)[0])
            about = package.metadata
            stated = "".join(about.get_all("License-Expression") or about.get_all("License") or ())
            files = (each for each in package.files or () if each.name.upper().startswith("LICEN"))
            texts = (each.read_binary().decode(errors="replace") for each in files)
            notices[f"{package.name} {package.version}"] = "\n\n".join([stated, *texts])
    return notices

"""Choosing the language in which the decision leaves csdesk."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.export.engines import TABLE, find_engine
from csdesk.engine.export.targets import TARGETS, Target
from csdesk.ui.widgets.basics import column, combo_box, label
from csdesk.ui.widgets.dialogs import accept_or_cancel

_PURPOSES = {
    ".sql": "One query that adds the decision and the chances to a table in your database.",
    ".py": "One file that needs nothing but Python, to call or to run over a CSV file.",
    ".onnx": "For ONNX Runtime, in nearly any programming language.",
    ".pmml": "For scoring servers that read PMML 4.4.",
}


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, then: Callable[[Target, str], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export the decision")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumSize(440, 220)
        self.format = combo_box("Format", (each.title for each in TARGETS.values()), self._describe)
        self.table = QLineEdit(TABLE)
        self.purpose = label(kind="muted")
        self._form = QFormLayout()
        self._form.addRow("Format", self.format)
        self._form.addRow("Table in the database", self.table)
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Save)
        self.accepted.connect(lambda: then(self._target, self.table.text().strip() or TABLE))
        self.setLayout(column(self._form, self.purpose, None, buttons, margin=16))
        self._describe()

    @property
    def _target(self) -> Target:
        return list(TARGETS.values())[self.format.currentIndex()]

    def _describe(self) -> None:
        target = self._target
        self.table.setEnabled(target.suffix == ".sql")
        check = (
            "It will be run here and compared with csdesk."
            if find_engine(target.key)
            else "It cannot be checked: its engine is not installed here."
        )
        self.purpose.setText(f"{_PURPOSES[target.suffix]} {check}")

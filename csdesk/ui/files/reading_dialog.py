"""Settling how a file is read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from csdesk.engine.data.summary import DECIMAL_MARKS, SEPARATORS
from csdesk.engine.data.tables.options import DETECT, ENCODINGS, DateOrder, Reading
from csdesk.ui.widgets.basics import accept_or_cancel, column, spin_box

_HEADERS = ("Detect", "There is none", "On this line")
_LAST_HEADER_LINE = 200


class ReadingDialog(QDialog):
    """Asks how to read a table's file, and passes the new `Reading` to `then`."""

    def __init__(
        self,
        parent: QWidget,
        reading: Reading,
        then: Callable[[Reading], None],
        detected: Reading = DETECT,
        sheets: Sequence[str] = (),
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("How to read the file")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._reading = reading
        self._detected = detected
        self._form = QFormLayout()
        self.choices: dict[str, QComboBox] = {}
        self._add_choice("Sheet", "sheet", {name: name for name in sheets})
        self._add_choice("Encoding", "encoding", ENCODINGS)
        self._add_choice("Separator", "separator", SEPARATORS)
        self._add_choice("Decimal mark", "decimal", DECIMAL_MARKS)
        self._add_choice("Order of dates", "dates", {order: order.value for order in DateOrder})
        self._form.setRowVisible(self.choices["sheet"], len(sheets) > 1)

        self.header_line = spin_box(1, _LAST_HEADER_LINE, lambda _: None)
        self.header_line.setValue(reading.header or detected.header or 1)
        self.header = QComboBox()
        self.header.currentIndexChanged.connect(
            lambda choice: self.header_line.setEnabled(choice == 2)
        )
        self.header.addItems(_HEADERS)
        if reading.header is None:
            self.header.setCurrentIndex(0)
        else:
            self.header.setCurrentIndex(2 if reading.header else 1)
        self.missing = QLineEdit(
            "; ".join(reading.missing), placeholderText="such as -999; unknown"
        )
        self.not_missing = QLineEdit(
            "; ".join(reading.not_missing), placeholderText="such as NA; null"
        )
        self.exact_labels = QCheckBox("Keep labels apart that differ in case or spacing")
        self.exact_labels.setChecked(reading.exact_labels)
        self.loose_labels = QCheckBox("Merge labels that differ only by punctuation")
        self.loose_labels.setChecked(reading.loose_labels)
        self.keep_all_rows = QCheckBox("Keep rows that look like totals, notes or headings")
        self.keep_all_rows.setChecked(reading.keep_all_rows)
        self._form.addRow("Header", self.header)
        self._form.addRow("Header line", self.header_line)
        self._form.addRow("Also missing", self.missing)
        self._form.addRow("Real labels", self.not_missing)

        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.accepted.connect(lambda: then(self._chosen()))
        switches = self.exact_labels, self.loose_labels, self.keep_all_rows
        self.setLayout(column(self._form, *switches, buttons, margin=16))

    def _add_choice(self, title: str, field: str, names: Mapping[Any, str]) -> None:
        """Add a list for one field of `Reading`: "Detect", and then each value under its name."""
        chosen = vars(self._reading)[field]
        found = vars(self._detected)[field]
        box = self.choices[field] = QComboBox()
        box.addItem("Detect" if chosen or not found else f"Detect: {names.get(found, found)}")
        for value, name in names.items():
            box.addItem(name, str(value))
        box.setCurrentIndex(max(0, box.findData(str(chosen))) if chosen else 0)
        self._form.addRow(title, box)

    def _chosen(self) -> Reading:
        """Return the reading that the form describes."""

        def words(field: QLineEdit) -> tuple[str, ...]:
            return tuple(filter(None, map(str.strip, field.text().split(";"))))

        chosen = {field: box.currentData() for field, box in self.choices.items()}
        chosen["dates"] = chosen["dates"] and DateOrder(chosen["dates"])
        reading = replace(
            self._reading,
            **chosen,
            header=(None, 0, self.header_line.value())[self.header.currentIndex()],
            keep_all_rows=self.keep_all_rows.isChecked(),
            missing=words(self.missing),
            not_missing=words(self.not_missing),
            exact_labels=self.exact_labels.isChecked(),
            loose_labels=self.loose_labels.isChecked(),
        )
        # Types are set by name, and these can change the names.
        may_rename_columns = any(
            vars(reading)[name] != vars(self._reading)[name]
            for name in ("sheet", "encoding", "separator", "header")
        )
        return replace(reading, types=()) if may_rename_columns else reading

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
from csdesk.engine.data.tables.options import DETECT, DateOrder, Reading
from csdesk.ui.widgets.basics import accept_or_cancel, column, spin_box

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (1252)",
    "mac_roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "cp1250": "Central European (1250)",
    "iso8859_2": "Central European (ISO)",
    "cp1251": "Cyrillic (1251)",
    "koi8_r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (1253)",
    "cp1254": "Turkish (1254)",
    "cp1255": "Hebrew (1255)",
    "cp1256": "Arabic (1256)",
    "cp1257": "Baltic (1257)",
    "cp874": "Thai (874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (949)",
}
_HEADERS = ("Detect", "There is none", "On this line")
_LAST_HEADER_LINE = 200


class ReadingDialog(QDialog):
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
        self._reading, self._detected, self._form = reading, detected, QFormLayout()
        self.choices: dict[str, QComboBox] = {}
        self._add_choice("Sheet", "sheet", {name: name for name in sheets})
        self._add_choice("Encoding", "encoding", _ENCODINGS)
        self._add_choice("Separator", "separator", SEPARATORS)
        self._add_choice("Decimal mark", "decimal", DECIMAL_MARKS)
        self._add_choice("Order of dates", "dates", {order: order.value for order in DateOrder})
        self._form.setRowVisible(self.choices["sheet"], len(sheets) > 1)

        self.header_line = spin_box(1, _LAST_HEADER_LINE, lambda _: None)
        self.header_line.setValue(reading.header or detected.header or 1)
        self.header = QComboBox()
        self.header.currentIndexChanged.connect(lambda at: self.header_line.setEnabled(at == 2))
        self.header.addItems(_HEADERS)
        self.header.setCurrentIndex(0 if reading.header is None else 1 + bool(reading.header))
        self.missing = QLineEdit(
            "; ".join(reading.missing), placeholderText="such as -999; unknown"
        )
        self.not_missing = QLineEdit(
            "; ".join(reading.not_missing), placeholderText="such as NA; null"
        )
        self.exact_labels = QCheckBox("Keep labels apart that differ in case or spacing")
        self.exact_labels.setChecked(reading.exact_labels)
        self.keep_all_rows = QCheckBox("Keep rows that look like totals or notes")
        self.keep_all_rows.setChecked(reading.keep_all_rows)
        self._form.addRow("Header", self.header)
        self._form.addRow("Header line", self.header_line)
        self._form.addRow("Also missing", self.missing)
        self._form.addRow("Real labels", self.not_missing)

        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.accepted.connect(lambda: then(self._chosen()))
        self.setLayout(
            column(self._form, self.exact_labels, self.keep_all_rows, buttons, margin=16)
        )

    def _add_choice(self, title: str, field: str, names: Mapping[Any, str]) -> None:
        chosen, found = vars(self._reading)[field], vars(self._detected)[field]
        box = self.choices[field] = QComboBox()
        box.addItem("Detect" if chosen or not found else f"Detect: {names.get(found, found)}")
        for value, name in names.items():
            box.addItem(name, str(value))
        box.setCurrentIndex(max(0, box.findData(str(chosen))) if chosen else 0)
        self._form.addRow(title, box)

    def _chosen(self) -> Reading:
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
        )
        # Types are set by name, and these can change the names.
        renames = any(
            vars(reading)[each] != vars(self._reading)[each]
            for each in ("sheet", "encoding", "separator", "header")
        )
        return replace(reading, types=()) if renames else reading

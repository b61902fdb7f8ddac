"""Qt's number fields and lists, without the ways in which they change a value unasked."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QFocusEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QDoubleSpinBox, QSpinBox

if TYPE_CHECKING:
    _Field = QAbstractSpinBox
else:
    _Field = object  # a class can have only one of Qt's for a base


class ComboBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the page scrolls instead


class _NumberField(_Field):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Typing replaces words such as "no limit", to which no digit could be added."""
        super().focusInEvent(event)
        if self.text() == self.specialValueText():
            QTimer.singleShot(0, self, self.selectAll)  # after the click has placed the cursor

    def fixup(self, text: str) -> str:
        """An emptied field goes back to such words, where Qt would bring back the number."""
        is_emptied = not any(map(str.isdigit, text))
        return (is_emptied and self.specialValueText()) or super().fixup(text)


class SpinBox(_NumberField, QSpinBox):
    pass


class DecimalBox(_NumberField, QDoubleSpinBox):
    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        """Qt would pass over a thousands mark, and so read 2.5 as 25 where 2,5 is usual."""
        if self.decimals() and text != self.specialValueText():
            mark = self.locale().decimalPoint()
            text = text.replace(",", mark).replace(".", mark)
        return super().validate(text, position)

    def sizeHint(self) -> QSize:
        """Qt measures the ends of the range, which are shown with no decimals."""
        decimals = self.fontMetrics().horizontalAdvance("0" * self.decimals())
        return super().sizeHint() + QSize(decimals, 0)

    def textFromValue(self, value: float) -> str:
        text, locale = super().textFromValue(value), self.locale()
        if not self.decimals():
            return text
        return text.rstrip(locale.zeroDigit()).removesuffix(locale.decimalPoint())

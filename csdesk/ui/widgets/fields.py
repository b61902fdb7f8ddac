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
    """A drop-down list that the mouse wheel does not change."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the page scrolls instead


class _NumberField(_Field):
    """What both number fields share: no mouse wheel, and words such as "no limit" for a value."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Select words such as "no limit", so that typing replaces them."""
        super().focusInEvent(event)
        if self.text() == self.specialValueText():
            QTimer.singleShot(0, self, self.selectAll)  # after the click has placed the cursor

    def fixup(self, text: str) -> str:
        """Turn an emptied field into its special words, where Qt would bring back the number."""
        is_emptied = not any(map(str.isdigit, text))
        return (is_emptied and self.specialValueText()) or super().fixup(text)


class SpinBox(_NumberField, QSpinBox):
    """A field for a whole number."""


class DecimalBox(_NumberField, QDoubleSpinBox):
    """A field for a decimal number, which is shown without trailing zeros."""

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        """Read both a point and a comma as the decimal mark.

        Qt would pass over a thousands mark, and so read 2.5 as 25 where 2,5 is usual.
        """
        if self.decimals() and text != self.specialValueText():
            mark = self.locale().decimalPoint()
            text = text.replace(",", mark).replace(".", mark)
        return super().validate(text, position)

    def sizeHint(self) -> QSize:
        """Add room for the decimals. Qt measures the ends of the range, which show none."""
        decimals = self.fontMetrics().horizontalAdvance("0" * self.decimals())
        return super().sizeHint() + QSize(decimals, 0)

    def textFromValue(self, value: float) -> str:
        text = super().textFromValue(value)
        locale = self.locale()
        if not self.decimals():
            return text
        return text.rstrip(locale.zeroDigit()).removesuffix(locale.decimalPoint())

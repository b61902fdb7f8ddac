"""The list of steps on the left, with how each one stands."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.icons import picture


class Standing(StrEnum):
    """How a step stands. The value is what a screen reader says."""

    TO_DO = "to do"
    WORKING = "working"
    DONE = "done"
    STALE = "stale"
    ATTENTION = "needs attention"
    FAILED = "has an error"


class Status(NamedTuple):
    """How a step stands, and the few words to show under its title."""

    standing: Standing
    caption: str = ""


class Rail(QListWidget):
    """The list of steps, each with a badge and a caption for its status."""

    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self.statuses = [Status(Standing.TO_DO)] * len(titles)
        self.setObjectName("rail")
        self.setAccessibleName("Steps")
        self.setFixedWidth(200)
        self.addItems(titles)
        self.setItemDelegate(_StepPainter(self))

    def show_statuses(self, statuses: Sequence[Status]) -> None:
        """Show a status for each step, in the steps' order."""
        self.statuses = list(statuses)
        for position, status in enumerate(statuses):
            item = self.item(position)
            spoken = f"{item.text()}, {status.standing}. {status.caption}"
            item.setData(Qt.ItemDataRole.AccessibleTextRole, spoken)
        self.viewport().update()


class _StepPainter(QStyledItemDelegate):
    """Draws one step of the rail: its badge, its title and its caption."""

    def __init__(self, rail: Rail) -> None:
        super().__init__(rail)
        self._rail = rail

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(0, 2 * self._rail.fontMetrics().height() + 30)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        theme = current_theme()
        area = self._rail.visualRect(index)
        metrics = self._rail.fontMetrics()
        standing, caption = self._rail.statuses[index.row()]
        icon, colour = {
            Standing.TO_DO: ("", theme.muted),
            Standing.WORKING: ("working", theme.accent),
            Standing.DONE: ("done", theme.good),
            Standing.STALE: ("stale", theme.warning),
            Standing.ATTENTION: ("attention", theme.warning),
            Standing.FAILED: ("failed", theme.error),
        }[standing]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, tint(theme.accent))
            painter.fillRect(QRect(area.left(), area.top(), 3, area.height()), theme.accent)
        has_focus = option.state & QStyle.StateFlag.State_HasFocus
        by_keyboard = Qt.WidgetAttribute.WA_KeyboardFocusChange
        if has_focus and self._rail.window().testAttribute(by_keyboard):
            painter.setPen(theme.accent)
            painter.drawRect(area.adjusted(1, 1, -1, -1))

        text_area = area.adjusted(50, 14, -6, -14)
        painter.setPen(theme.muted)
        caption = metrics.elidedText(caption, Qt.TextElideMode.ElideRight, text_area.width())
        painter.drawText(text_area, Qt.AlignmentFlag.AlignBottom, caption)

        bold = QFont(self._rail.font())
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(theme.text)
        alignment = Qt.AlignmentFlag.AlignTop if caption else Qt.AlignmentFlag.AlignVCenter
        painter.drawText(text_area, alignment, index.data())

        badge = QRect(area.left() + 15, area.center().y() - 11, 24, 24)
        painter.setPen(colour)
        painter.setBrush(tint(colour))
        painter.drawEllipse(badge)
        if icon:
            painter.drawPixmap(badge.adjusted(5, 5, -4, -4), picture(icon, colour))
        else:
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(index.row() + 1))
        painter.restore()

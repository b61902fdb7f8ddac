"""One tree as boxes from left to right, which open and close on a click."""

import html
import itertools
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QGraphicsRectItem,
    QGraphicsScene,
    QGraphicsSimpleTextItem,
    QGraphicsView,
)

from csdesk.engine.analysis.nodes import NodeReader
from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.wording import count
from csdesk.engine.forest.flat import LEAF
from csdesk.ui.theme import current_theme, series_colour, tint

_NARROWEST, _WIDEST, _HEIGHT, _GAP, _BETWEEN = 224, 460, 44, 6, 16
_BAR, _PADDING, _MARGINS = 5, 6, 80
_LEVELS_AT_FIRST = 3  # which a small window shows without scrolling
_NODE = 0  # the key under which an item holds its node


class TreeDiagram(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.setAccessibleName("The tree")
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setBackgroundBrush(QColor(current_theme().panel))
        self._font = self.font()
        self._font.setPixelSize(11)
        self._reader: NodeReader | None = None
        self._root, self._is_kept = 0, np.zeros(0, np.bool_)
        self._open: set[int] = set()
        self._width = _NARROWEST  # of a box

    @property
    def _step(self) -> int:
        return self._width + _BETWEEN

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._reader and self._fitting_width() != self._width:
            self._draw()

    def _fitting_width(self) -> int:
        """Share the view's width among the levels that are drawn."""

        def levels(node: int) -> int:
            if node in self._open:
                return 1 + max(map(levels, self._children(node)))
            return 1 + bool(self._children(node) and not self._is_kept[node])

        room = (self.width() - _MARGINS) // levels(self._root) - _BETWEEN
        return max(_NARROWEST, min(_WIDEST, room))

    def show_tree(self, reader: NodeReader, tree: int, is_kept: Bools) -> None:
        """`is_kept` marks the splits that stay."""
        self._reader, self._is_kept = reader, is_kept
        self._root = int(reader.forest.tree_starts[tree])
        self._open_levels(_LEVELS_AT_FIRST + (self.height() > 2**4 * (_HEIGHT + _GAP)))

    def open_all(self) -> None:
        """As far as the tree is kept."""
        self._open_levels(len(self._is_kept))

    def _open_levels(self, levels: int) -> None:
        self._open, level = set(), [self._root]
        while levels and (splits := [node for node in level if self._is_kept[node]]):
            self._open.update(splits)
            level, levels = [child for node in splits for child in self._children(node)], levels - 1
        self._draw()
        self.centerOn(0, self.sceneRect().center().y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        node = item.topLevelItem().data(_NODE) if item else None
        if node is not None and self._is_kept[node] and event.button() == Qt.MouseButton.LeftButton:
            self._open ^= {node}
            self._draw()

    def _children(self, node: int) -> tuple[int, ...]:
        assert self._reader
        right = int(self._reader.forest.splits.right[node])
        return () if right == LEAF else (node + 1, right)

    def _draw(self) -> None:
        self.scene().clear()
        self._width = self._fitting_width()
        self._place(self._root, 0, itertools.count(0, _HEIGHT + _GAP))
        self.setSceneRect(self.scene().itemsBoundingRect().adjusted(-12, -8, 12, 8))

    def _place(self, node: int, depth: int, tops: Iterator[int]) -> float:
        """Draw a node with all that is open below it. Gives the top of its box."""
        left, children = depth * self._step, self._children(node)
        if node in self._open:
            below = [self._place(child, depth + 1, tops) for child in children]
            top, ends = sum(below) / 2, [each + _HEIGHT / 2 for each in below]
        else:
            top, ends = next(tops), []
            for at, child in enumerate(() if self._is_kept[node] else children):
                area = QRectF(
                    left + self._step, top + at * (_HEIGHT / 2 + 1), self._width, _HEIGHT / 2 - 2
                )
                self._add_cut(child, area)
                ends.append(area.center().y())
        theme, bend = current_theme(), left + (self._width + self._step) / 2
        for end in ends:
            line = QPainterPath(QPointF(left + self._width, top + _HEIGHT / 2))
            for corner in ((bend, top + _HEIGHT / 2), (bend, end), (left + self._step, end)):
                line.lineTo(*corner)
            self.scene().addPath(
                line, QPen(QColor(theme.muted if node in self._open else theme.line))
            )
        self._add_kept(node, QRectF(left, top, self._width, _HEIGHT))
        return top

    def _add_kept(self, node: int, area: QRectF) -> None:
        reader, theme, is_leaf = self._reader, current_theme(), not self._is_kept[node]
        assert reader
        cases, chance = count(round(reader.cases(node)), "case"), reader.chance(node)
        fill = tint(theme.accent) if is_leaf else QColor(theme.panel)
        box = self._add_box(node, area, theme.accent if is_leaf else theme.muted, fill)
        self._add_text(box, reader.branch(node), 2, theme.text)
        if is_leaf:
            self._add_text(box, f"{reader.action(node)} · {chance}", 19, theme.text, is_bold=True)
        else:
            self._add_text(box, f"{cases} · {chance}", 19, theme.muted)
            box.setCursor(Qt.CursorShape.PointingHandCursor)
        if not (is_leaf or node in self._open):
            more = QGraphicsSimpleTextItem("+ more", box)
            more.setFont(self._font)
            more.setBrush(QColor(theme.accent))
            more.setPos(area.right() + _PADDING, area.center().y() - 8)
        left = area.left() + 1
        for at, width in enumerate(reader.shares(node) * (self._width - 2)):
            part = QGraphicsRectItem(left, area.bottom() - _BAR - 1, width, _BAR, box)
            part.setPen(Qt.PenStyle.NoPen)
            part.setBrush(QColor(series_colour(at)))
            left += width

    def _add_cut(self, node: int, area: QRectF) -> None:
        assert self._reader
        theme = current_theme()
        box = self._add_box(node, area, theme.line, QColor(theme.page))
        self._add_text(box, self._reader.branch(node), 3, theme.muted)

    def _add_box(self, node: int, area: QRectF, edge: str, fill: QColor) -> QGraphicsRectItem:
        reader, box = self._reader, self.scene().addRect(area, QPen(QColor(edge)), fill)
        assert reader
        facts = f"{count(round(reader.cases(node)), 'case')}, {reader.chance(node)}"
        text = html.escape(f"{reader.rule(node)}\n{facts}: {reader.action(node)}")
        box.setToolTip(f'<p style="white-space: pre-wrap">{text}</p>')
        box.setData(_NODE, node)
        return box

    def _add_text(
        self, box: QGraphicsRectItem, text: str, down: int, colour: str, is_bold: bool = False
    ) -> None:
        font = QFont(self._font)
        font.setBold(is_bold)
        room, middle = self._width - 2 * _PADDING, Qt.TextElideMode.ElideMiddle
        item = QGraphicsSimpleTextItem(
            QFontMetrics(font).elidedText(" ".join(text.split()), middle, room), box
        )
        item.setFont(font)
        item.setBrush(QColor(colour))
        item.setPos(box.rect().topLeft() + QPointF(_PADDING, down))

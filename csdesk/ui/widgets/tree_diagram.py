"""One tree as boxes from left to right, which open and close on a click."""

import html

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

# Sizes are in pixels.
_NARROWEST_BOX = 184
_WIDEST_BOX = 460
_LEAST_BOX_HEIGHT = 45
_GAP_BELOW_BOX = 6
_GAP_BETWEEN_LEVELS = 16
_LINE_HEIGHT = 14
_BAR_HEIGHT = 5
_PADDING = 6
_MARGINS = 80

_MOST_LINES = 4
_LEVELS_AT_FIRST = 4, 3, 2  # the most that need no scrolling
_NODE = 0  # the key under which an item holds its node


class TreeDiagram(QGraphicsView):
    """Draws one tree of a forest, with the first branches that pruning cut off in grey."""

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
        self._root = 0
        self._is_kept = np.zeros(0, np.bool_)
        self._open: set[int] = set()
        self._width = _NARROWEST_BOX  # of a box
        self._bottom = 0.0  # of what has been drawn so far

    @property
    def _level_width(self) -> int:
        """The distance in pixels from one level's boxes to the next one's."""
        return self._width + _GAP_BETWEEN_LEVELS

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Draw the tree again if its boxes should now have another width."""
        super().resizeEvent(event)
        if self._reader and self._fitting_width() != self._width:
            self._draw()

    def _fitting_width(self) -> int:
        """Return the width of a box that shares the view among the levels that are drawn."""

        def levels(node: int) -> int:
            if node in self._open:
                return 1 + max(map(levels, self._children(node)))
            shows_cut_branches = self._children(node) and not self._is_kept[node]
            return 2 if shows_cut_branches else 1

        room = (self.width() - _MARGINS) // levels(self._root) - _GAP_BETWEEN_LEVELS
        return max(_NARROWEST_BOX, min(_WIDEST_BOX, room))

    def show_tree(self, reader: NodeReader, tree: int, is_kept: Bools) -> None:
        """Show the tree at this position in the forest, opened to as many levels as fit.

        `is_kept` marks, among all the forest's nodes, the splits that pruning leaves.
        """
        self._reader = reader
        self._is_kept = is_kept
        self._root = int(reader.forest.tree_starts[tree])
        for levels in _LEVELS_AT_FIRST:
            if 2**levels * _LEAST_BOX_HEIGHT > self.height() and levels > min(_LEVELS_AT_FIRST):
                continue
            self._open_levels(levels)
            if self.sceneRect().height() <= self.height():
                break

    def open_all(self) -> None:
        """Open every split that is kept."""
        self._open_levels(len(self._is_kept))

    def _open_levels(self, levels: int) -> None:
        """Open the kept splits in this many levels from the root, close the rest, and draw."""
        self._open = set()
        level = [self._root]
        while levels and (splits := [node for node in level if self._is_kept[node]]):
            self._open.update(splits)
            level = [child for node in splits for child in self._children(node)]
            levels = levels - 1
        self._draw()
        self.centerOn(0, self.sceneRect().center().y())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Open or fold the node that was clicked."""
        item = self.itemAt(event.position().toPoint())
        node = item.topLevelItem().data(_NODE) if item else None
        if node is not None and self._is_kept[node] and event.button() == Qt.MouseButton.LeftButton:
            self._open ^= {node}
            self._draw()

    def _children(self, node: int) -> tuple[int, ...]:
        """Return a node's two children in the unpruned tree, or none for a leaf of that."""
        assert self._reader
        right = int(self._reader.forest.splits.right[node])
        return () if right == LEAF else (node + 1, right)

    def _draw(self) -> None:
        self.scene().clear()
        self._width = self._fitting_width()
        self._bottom = 0.0
        self._place(self._root, 0)
        self.setSceneRect(self.scene().itemsBoundingRect().adjusted(-12, -8, 12, 8))

    def _wrap(self, text: str, is_bold: bool = False) -> list[str]:
        """Break a text into lines that fit a box. Only a very long one is cut short."""
        metrics = QFontMetrics(self._font_for(is_bold))
        room = self._width - 2 * _PADDING
        lines = [""]
        for word in text.split():
            longer = f"{lines[-1]} {word}".strip()
            is_full = metrics.horizontalAdvance(longer) > room and len(lines) < _MOST_LINES
            if lines[-1] and is_full:
                lines.append(word)
            else:
                lines[-1] = longer
        return [metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, room) for line in lines]

    def _font_for(self, is_bold: bool) -> QFont:
        font = QFont(self._font)
        font.setBold(is_bold)
        return font

    def _texts(self, node: int) -> tuple[list[str], list[str]]:
        """Return the lines of a node's condition, and those of its action or its size."""
        reader = self._reader
        assert reader
        is_leaf = not self._is_kept[node]
        subject = reader.action(node) if is_leaf else count(round(reader.cases(node)), "case")
        figures = self._wrap(f"{subject} · {reader.chance(node)}", is_bold=is_leaf)
        return self._wrap(reader.branch(node)), figures

    def _place(self, node: int, depth: int) -> float:
        """Draw a node with all that is open below it, and return the y of its middle."""
        assert self._reader
        left = depth * self._level_width
        children = self._children(node)
        texts = self._texts(node)
        height = _LINE_HEIGHT * sum(map(len, texts)) + _BAR_HEIGHT + _PADDING
        top = self._bottom
        child_middles = []
        if node in self._open:
            child_middles = [self._place(child, depth + 1) for child in children]
            top = max(top, sum(child_middles) / 2 - height / 2)
        elif not self._is_kept[node]:
            for child in children:
                lines = self._wrap(self._reader.branch(child))
                size = self._width, _LINE_HEIGHT * len(lines) + _PADDING / 2
                area = QRectF(left + self._level_width, self._bottom, *size)
                self._add_cut(child, area, lines)
                child_middles.append(area.center().y())
                self._bottom = area.bottom() + 2
        middle = top + height / 2
        self._bottom = max(self._bottom, top + height + _GAP_BELOW_BOX)
        theme = current_theme()
        bend = left + (self._width + self._level_width) / 2
        for child_middle in child_middles:
            line = QPainterPath(QPointF(left + self._width, middle))
            for corner in (
                (bend, middle),
                (bend, child_middle),
                (left + self._level_width, child_middle),
            ):
                line.lineTo(*corner)
            self.scene().addPath(
                line, QPen(QColor(theme.muted if node in self._open else theme.line))
            )
        self._add_kept(node, QRectF(left, top, self._width, height), *texts)
        return middle

    def _add_kept(self, node: int, area: QRectF, condition: list[str], figures: list[str]) -> None:
        """Draw the box of a node that pruning leaves, with a bar of its outcomes' shares."""
        reader = self._reader
        theme = current_theme()
        is_leaf = not self._is_kept[node]
        assert reader
        fill = tint(theme.accent) if is_leaf else QColor(theme.panel)
        box = self._add_box(node, area, theme.accent if is_leaf else theme.muted, fill)
        self._add_text(box, condition, 2, theme.text)
        down = 3 + _LINE_HEIGHT * len(condition)
        if is_leaf:
            self._add_text(box, figures, down, theme.text, is_bold=True)
        else:
            self._add_text(box, figures, down, theme.muted)
            box.setCursor(Qt.CursorShape.PointingHandCursor)
        if not (is_leaf or node in self._open):
            more = QGraphicsSimpleTextItem("+ more", box)
            more.setFont(self._font)
            more.setBrush(QColor(theme.accent))
            more.setPos(area.right() + _PADDING, area.center().y() - 8)
        left = area.left() + 1
        for outcome, width in enumerate(reader.shares(node) * (self._width - 2)):
            part = QGraphicsRectItem(left, area.bottom() - _BAR_HEIGHT - 1, width, _BAR_HEIGHT, box)
            part.setPen(Qt.PenStyle.NoPen)
            part.setBrush(QColor(series_colour(outcome)))
            left += width

    def _add_cut(self, node: int, area: QRectF, lines: list[str]) -> None:
        """Draw the grey box of a branch that was cut off."""
        theme = current_theme()
        box = self._add_box(node, area, theme.line, QColor(theme.page))
        self._add_text(box, lines, 2, theme.muted)

    def _add_box(self, node: int, area: QRectF, edge: str, fill: QColor) -> QGraphicsRectItem:
        """Add and return a node's empty box, with its whole rule as the tooltip."""
        reader = self._reader
        box = self.scene().addRect(area, QPen(QColor(edge)), fill)
        assert reader
        facts = f"{count(round(reader.cases(node)), 'case')}, {reader.chance(node)}"
        text = html.escape(f"{reader.rule(node)}\n{facts}: {reader.action(node)}")
        box.setToolTip(f'<p style="white-space: pre-wrap">{text}</p>')
        box.setData(_NODE, node)
        return box

    def _add_text(
        self,
        box: QGraphicsRectItem,
        lines: list[str],
        down: int,
        colour: str,
        is_bold: bool = False,
    ) -> None:
        """Write lines in a box, starting `down` pixels below its top."""
        item = QGraphicsSimpleTextItem("\n".join(lines), box)
        item.setFont(self._font_for(is_bold))
        item.setBrush(QColor(colour))
        item.setPos(box.rect().topLeft() + QPointF(_PADDING, down))

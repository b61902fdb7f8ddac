"""One tree of the forest, as branches with the cut ones in grey, or as a list of rules."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QAbstractItemModel, QModelIndex, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeView, QWidget

from csdesk.engine.analysis.nodes import NodeReader
from csdesk.engine.forest.flat import LEAF
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.basics import STRETCH, column, label, row, spin_box
from csdesk.ui.widgets.tables import NO_PARENT, Index, RowsTable, TextColumn

_OPEN_LEVELS = 4
_Role = Qt.ItemDataRole


def node_columns(reader: NodeReader) -> list[TextColumn]:
    """Their texts are looked up by node."""
    figures = [
        TextColumn("Cases", reader.cases, is_number=True),
        TextColumn(reader.chance_title, reader.chance, is_number=True),
    ]
    return [TextColumn("Action", reader.action), *figures] if reader.decides else figures


class _TreeModel(QAbstractItemModel):
    """An index holds the number of its node. Nothing is looked up until it is on screen."""

    def __init__(self, reader: NodeReader, tree: int, splits: Callable[[int], bool]) -> None:
        super().__init__()
        self._reader, self._root = reader, int(reader.forest.tree_starts[tree])
        self._right, self._splits = reader.forest.splits.right, splits
        self._columns = [TextColumn("Branch", reader.branch), *node_columns(reader)]

    def index(self, row: int, column: int, parent: Index = NO_PARENT) -> QModelIndex:
        if not self.hasIndex(row, column, parent):
            return NO_PARENT
        above = parent.internalId()
        node = (above + 1, int(self._right[above]))[row] if parent.isValid() else self._root
        return self.createIndex(row, column, node)

    def parent(self, child: Index = NO_PARENT) -> QModelIndex:  # type: ignore[override]
        above = self._reader.parent(child.internalId()) if child.isValid() else None
        if above is None:
            return NO_PARENT
        return self.createIndex(int(self._reader.parent(above) not in (None, above - 1)), 0, above)

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        if not parent.isValid():
            return 1
        return 2 if parent.column() == 0 and self._right[parent.internalId()] != LEAF else 0

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return len(self._columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        node, shown = index.internalId(), self._columns[index.column()]
        if role == _Role.DisplayRole:
            return shown.text(node)
        if role == _Role.TextAlignmentRole:
            return shown.alignment
        if role == _Role.ForegroundRole and self._is_cut(node):
            return tint(current_theme().muted, 0.8)
        if role == _Role.BackgroundRole and not (self._is_cut(node) or self._splits(node)):
            return tint(current_theme().accent)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> object:
        return self._columns[section].title if role == _Role.DisplayRole else None

    def _is_cut(self, node: int) -> bool:
        above = self._reader.parent(node)
        return above is not None and not self._splits(above)


class TreeTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._reader: NodeReader | None = None
        self._model: _TreeModel | None = None
        self._splits: Callable[[int], bool] = lambda _: True
        self.number = spin_box(1, 1, lambda _: self._show_tree())
        self.number.setPrefix("Tree ")
        self.number.setAccessibleName("Which tree")
        self.view = QTreeView(uniformRowHeights=True, indentation=16)
        self.view.setAccessibleName("The tree's branches")
        self.view.setHorizontalScrollMode(QTreeView.ScrollMode.ScrollPerPixel)
        self.view.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.view.header().setResizeContentsPrecision(0)  # only the rows in sight
        hint = label("Shaded rows are the leaves that are kept. Grey rows are cut.", "muted", False)
        self.setLayout(column(row(self.number, hint, STRETCH), self.view, spacing=6))

    def show_forest(self, reader: NodeReader) -> None:
        self.view.setModel(None)  # it would look up the last forest's nodes in this one
        self._reader, self._model, self._splits = reader, None, lambda _: True
        self.number.setMaximum(reader.forest.trees)
        self.number.setVisible(reader.forest.trees > 1)
        if self.isVisible():
            self._show_tree()

    def showEvent(self, event: QShowEvent) -> None:
        if self._reader and self._model is None:
            self._show_tree()

    def show_cut(self, splits: Callable[[int], bool]) -> None:
        """`splits` says of a node whether it is kept as a split."""
        self._splits = splits
        self.view.viewport().update()

    def _show_tree(self) -> None:
        assert self._reader
        model = _TreeModel(self._reader, self.number.value() - 1, lambda node: self._splits(node))
        self.view.setModel(model)
        self._model = model
        # The branches go last, where a deep tree pushes no figure out of sight.
        header = self.view.header()
        header.moveSection(header.visualIndex(0), model.columnCount() - 1)
        self.view.expandToDepth(_OPEN_LEVELS - 1)


class RulesTab(RowsTable):
    def __init__(self) -> None:
        super().__init__("The tree's rules")
        self.setWordWrap(True)
        self.horizontalHeader().setStretchLastSection(True)
        self._fitting = QTimer(self, singleShot=True, interval=0)
        self._fitting.timeout.connect(self._fit_rows_in_sight)
        self.verticalScrollBar().valueChanged.connect(lambda: self._fitting.start())
        self.horizontalHeader().sectionResized.connect(lambda: self._fitting.start())

    def show_rules(self, reader: NodeReader | None) -> None:
        """The rules with the most cases come first. With no reader there are none yet."""
        if reader is None:
            self.fill([], [])
            return
        leaves = np.flatnonzero(reader.forest.is_leaf)
        leaves = leaves[np.argsort(-reader.forest.class_weights[leaves].sum(axis=1), kind="stable")]

        def by_row(shown: TextColumn) -> TextColumn:
            return replace(shown, text=lambda row: shown.text(int(leaves[row])))

        columns = *node_columns(reader), TextColumn("When", reader.rule)
        self.fill(list(map(by_row, columns)), range(1, len(leaves) + 1))
        self.setColumnWidth(len(columns) - 1, 0)  # so that it takes just the space that is left
        self._fitting.start()

    def _fit_rows_in_sight(self) -> None:
        """Fitting all the rows of an unpruned tree would take too long."""
        row = max(self.rowAt(0), 0)
        while row < self.model().rowCount() and self.rowViewportPosition(row) < self.height():
            self.resizeRowToContents(row)
            self.setRowHeight(row, self.rowHeight(row) + 8)
            row += 1

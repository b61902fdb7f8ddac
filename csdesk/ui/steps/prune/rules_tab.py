"""A single tree as a list of rules, one for each leaf that is kept."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QTimer

from csdesk.engine.analysis.nodes import NodeReader
from csdesk.ui.steps.prune.tree_tab import node_columns
from csdesk.ui.widgets.tables import RowsTable, TextColumn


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

"""Tables whose cells are fetched only when they are on screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QSizePolicy, QTableView, QWidget

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.wording import amounts_like
from csdesk.engine.data.summary import short_number
from csdesk.engine.data.tables.cells import Cells, arrow
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Made
from csdesk.ui.stage import Stage
from csdesk.ui.theme import current_theme, tint
from csdesk.ui.widgets.basics import label, tooltip

Index = QModelIndex | QPersistentModelIndex
Titles = Sequence[object] | Ints | Cells
NO_PARENT = QModelIndex()

_PADDING = 18
_WIDEST_COLUMN, _WIDEST_NAME = 420, 280
_SORTED_AT_ONCE = 50_000
_MOST_COPIED = 200
_LONG_TEXT = 24
_SORTING_KEYS = {
    Qt.Key.Key_Up: Qt.SortOrder.AscendingOrder,
    Qt.Key.Key_Down: Qt.SortOrder.DescendingOrder,
}
_ROWS_MEASURED = 30
_TEXT, _TIP, _ALIGNMENT, _FILL, _INK = _ROLES = (
    int(Qt.ItemDataRole.DisplayRole),
    int(Qt.ItemDataRole.ToolTipRole),
    int(Qt.ItemDataRole.TextAlignmentRole),
    int(Qt.ItemDataRole.BackgroundRole),
    int(Qt.ItemDataRole.ForegroundRole),
)
_MOST_SPARE = 40  # pixels that a row takes of a table's spare height
_MOST_COLUMNS_MEASURED = 100


@dataclass(frozen=True)
class TextColumn:
    title: str
    text: Callable[[int], str]  # given the row
    is_number: bool = False
    highlighted: bool = False
    dimmed: bool = False
    keys: Callable[[], Floats | Ints] | None = None  # to sort by

    @cached_property
    def alignment(self) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.is_number else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


def text_reader(cells: Callable[[], Cells]) -> Callable[[int], str]:
    """Return a function that gives one cell, many times faster than pandas does."""
    texts = cache(lambda: arrow(cells()))
    return lambda row: str(texts()[row].as_py() or "")


def own_column(source: Column, names: Names) -> TextColumn:
    """Show the user's own cells, under their names for the column and its codes."""
    codes = {source.value_of(code): name for code, name in names.codes_of(source.name).items()}
    is_number = source.type is ColumnType.NUMBER

    cell_at = text_reader(lambda: source.cells)

    def text(row: int) -> str:
        value, cell = float(source.values[row]), cell_at(row)
        is_computed = is_number and cell and source.made is not Made.IN_FILE
        return codes.get(value) or (short_number(value) if is_computed else cell)

    return TextColumn(
        names.column(source.name), text, is_number and not codes, keys=lambda: source.values
    )


def money_column(
    title: str, values: Sequence[float | None], unit: str, highlighted: bool = False
) -> TextColumn:
    spell = amounts_like((each for each in values if each is not None), unit)
    texts = ["" if each is None else spell(each) for each in values]
    return TextColumn(title, texts.__getitem__, is_number=True, highlighted=highlighted)


class ColumnsModel(QAbstractTableModel):
    """It sorts and filters with numpy, since Qt's proxy would take minutes on a long table."""

    def __init__(self) -> None:
        super().__init__()
        self._columns: Sequence[TextColumn] = ()
        self._row_titles: Titles = ()
        self._sorting = -1, Qt.SortOrder.AscendingOrder
        self.rows: Ints = np.arange(0)  # those that are shown, in order
        self._wanted = self.rows
        self._sorter: Stage[Ints] = Stage(self)

    def fill(
        self, columns: Sequence[TextColumn], row_titles: Titles, rows: Ints | None = None
    ) -> None:
        self.beginResetModel()
        self._columns, self._row_titles = columns, row_titles
        self.rows = np.arange(len(row_titles)) if rows is None else rows
        self.endResetModel()
        self.show_only(self.rows)

    def show_only(self, rows: Ints) -> None:
        """In this order, unless the user has sorted by a column."""
        self._wanted, (position, order) = rows, self._sorting
        keys = self._columns[position].keys if 0 <= position < len(self._columns) else None
        self._sorter.clear()
        if keys is None:
            self._show(rows)
        elif len(rows) <= _SORTED_AT_ONCE:
            self._show(_sorted(rows, keys, order))
        else:
            self._sorter.start(lambda _: _sorted(rows, keys, order), self._show)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.show_only(self._wanted)

    def _show(self, rows: Ints) -> None:
        if rows is not self.rows:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return len(self._columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in _ROLES:  # Qt asks for many more, for every cell that it draws
            return None
        column = self._columns[index.column()]
        if role == _TEXT:
            return column.text(int(self.rows[index.row()]))
        if role == _TIP and len(text := str(index.data())) > _LONG_TEXT:
            return tooltip(text)  # which its column may have cut short
        if role == _ALIGNMENT:
            return column.alignment
        if role == _FILL and column.highlighted:
            return tint(current_theme().accent)
        if role == _INK and column.dimmed:
            return QColor(current_theme().muted)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        if role not in (_TEXT, _ALIGNMENT):
            return None
        across = orientation == Qt.Orientation.Horizontal
        if not 0 <= section < len(self._columns if across else self.rows):
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return (
                self._columns[section].title
                if across
                else str(self._row_titles[self.rows[section]])
            )
        if role == Qt.ItemDataRole.TextAlignmentRole and across:
            return self._columns[section].alignment
        return None


def _sorted(rows: Ints, keys: Callable[[], Floats | Ints], order: Qt.SortOrder) -> Ints:
    """Missing values come last either way, and equal ones keep their order."""
    sign = 1 if order is Qt.SortOrder.AscendingOrder else -1
    return rows[np.argsort(sign * keys()[rows], kind="stable")]


class RowsTable(QTableView):
    """For any number of rows."""

    def __init__(
        self, name: str, model: ColumnsModel | None = None, sortable: bool = False
    ) -> None:
        super().__init__()
        self._model = model or ColumnsModel()
        self._model.setParent(self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        # Selecting a whole column of a long table takes seconds.
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().setResizeContentsPrecision(_ROWS_MEASURED)
        self.horizontalHeader().setHighlightSections(False)
        if sortable:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            self.horizontalHeader().setSortIndicatorClearable(True)
            self.setSortingEnabled(True)

    def copy(self) -> None:
        """The selected cells, or else as much of the table as is quick, for a spreadsheet."""
        model, cells = self._model, self.selectedIndexes()
        rows = sorted({cell.row() for cell in cells}) or range(min(model.rowCount(), _MOST_COPIED))
        columns = sorted({cell.column() for cell in cells}) or range(model.columnCount())
        lines = [[model.data(model.index(row, at)) for at in columns] for row in rows]
        if not cells:
            titles = [model.headerData(at, Qt.Orientation.Horizontal) for at in columns]
            names = ["", *(model.headerData(row, Qt.Orientation.Vertical) for row in rows)]
            lines = [[name, *line] for name, line in zip(names, [titles, *lines], strict=True)]
        text = "\n".join("\t".join(" ".join(str(each).split()) for each in line) for line in lines)
        QApplication.clipboard().setText(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        order = _SORTING_KEYS.get(Qt.Key(event.key()))
        with_alt = event.modifiers() & Qt.KeyboardModifier.AltModifier
        if order is not None and with_alt and self.isSortingEnabled():
            position = self.currentIndex().column()
            self.sortByColumn(position, order)
            self.setCurrentIndex(self._model.index(0, position))
        else:
            super().keyPressEvent(event)

    def show_only(self, rows: Ints) -> None:
        self._model.show_only(rows)

    def selected_row(self) -> int | None:
        """As it was numbered before any sorting."""
        selected = self.selectionModel().selection()
        return None if selected.isEmpty() else int(self._model.rows[selected.first().top()])

    def fill(self, columns: Sequence[TextColumn], row_titles: Titles) -> None:
        self.fill_with(columns, row_titles, np.arange(len(row_titles)))

    def fill_with(self, columns: Sequence[TextColumn], row_titles: Titles, shown: Ints) -> None:
        self._model.fill(columns, row_titles, shown)
        metrics, header = self.fontMetrics(), self.horizontalHeader()
        rows = self._model.rows[:_ROWS_MEASURED].tolist()
        # Qt's own measuring asks for every role of every cell, and is several times slower.
        for position, column in enumerate(columns[:_MOST_COLUMNS_MEASURED]):
            widths = (metrics.horizontalAdvance(column.text(row)) + _PADDING for row in rows)
            widest = max([header.sectionSizeHint(position), *widths])
            self.setColumnWidth(position, min(widest + 12, _WIDEST_COLUMN))


class NamedRowsTable(RowsTable):
    """Its row titles are names, which stay in view under a heading of their own."""

    def __init__(self, name: str) -> None:
        super().__init__(name, sortable=True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setCornerButtonEnabled(False)
        self.verticalHeader().setHighlightSections(False)
        self.verticalHeader().setStyleSheet(
            f"QHeaderView::section {{ color: {current_theme().text}; }}"
        )
        self.corner = label(kind="muted", wrap=False)
        self.corner.setParent(self)

    def title_rows(self, title: str) -> None:
        self.corner.setText(
            self.fontMetrics().elidedText(
                title, Qt.TextElideMode.ElideRight, _WIDEST_NAME - _PADDING
            )
        )
        self.corner.adjustSize()
        spare = self.horizontalHeader().sizeHint().height() - self.corner.height()
        self.corner.move(_PADDING // 2, spare // 2 + 1)
        self.verticalHeader().setMinimumWidth(self.corner.width() + _PADDING)
        self.verticalHeader().setMaximumWidth(_WIDEST_NAME)
        self.updateGeometries()


class WrappingTable(RowsTable):
    """For a few rows of long texts, each of which is shown whole."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setWordWrap(True)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        later = Qt.ConnectionType.QueuedConnection  # the signal comes before the new width
        self.horizontalHeader().sectionResized.connect(self._fit_rows, later)

    def fill(self, columns: Sequence[TextColumn], row_titles: Titles) -> None:
        super().fill(columns, row_titles)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._fit_rows()

    def _fit_rows(self) -> None:
        # Qt's own measuring leaves out the style sheet's padding, and so cuts some texts short.
        room, metrics = QRect(0, 0, self.columnWidth(0) - _PADDING, 0), self.fontMetrics()
        texts = (str(self._model.index(row, 0).data()) for row in range(self._model.rowCount()))
        heights = [
            metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text).height() + _PADDING // 2
            for text in texts
        ]
        spare = (self.viewport().height() - sum(heights)) // (len(heights) or 1)
        for row, height in enumerate(heights):
            self.setRowHeight(row, height + min(max(spare, 0), _MOST_SPARE))


class FiguresTable(RowsTable):
    """For a few figures: it fills the width, and is no taller than its rows."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self.setSizeAdjustPolicy(QTableView.SizeAdjustPolicy.AdjustToContents)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._needed: list[int] = []

    def fill(self, columns: Sequence[TextColumn], row_titles: Titles) -> None:
        self._model.fill(columns, row_titles)
        self._needed = [
            max(self.sizeHintForColumn(at) + 12, self.horizontalHeader().sectionSizeHint(at))
            for at in range(len(columns))
        ]
        self._share_width()

    def widen(self, panel: QWidget) -> None:
        """Give its panel room for the figures. It never shrinks, so a plot beside it stays put."""
        panel.setFixedWidth(max(panel.minimumWidth(), self.needed_width))

    @property
    def needed_width(self) -> int:
        titles = 0 if self.verticalHeader().isHidden() else self.verticalHeader().sizeHint().width()
        return sum(self._needed) + titles + 2 * self.frameWidth()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()
        super().resizeEvent(event)

    def _share_width(self) -> None:
        # Qt's stretching makes all columns alike, so one long title would push the last one out.
        spare = max(self.viewport().width() - sum(self._needed), 0)
        for at, needed in enumerate(self._needed):
            self.setColumnWidth(at, needed + (spare + at) // len(self._needed))

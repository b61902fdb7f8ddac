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
_WIDEST_COLUMN = 420
_WIDEST_NAME = 280
_SORTED_AT_ONCE = 50_000
_MOST_COPIED = 200
_LONG_TEXT = 24
_SORTING_KEYS = {
    Qt.Key.Key_Up: Qt.SortOrder.AscendingOrder,
    Qt.Key.Key_Down: Qt.SortOrder.DescendingOrder,
}
_ROWS_MEASURED = 30
_TEXT, _TOOLTIP, _ALIGNMENT, _BACKGROUND, _FOREGROUND = _ROLES = (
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
    """One column of a table on screen: its title, how to get a cell's text, and its look."""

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
    """Return a function from a row to its cell's text, which is "" for a missing cell.

    `cells` is called only on first use. This is many times faster than asking pandas.
    """
    texts = cache(lambda: arrow(cells()))
    return lambda row: str(texts()[row].as_py() or "")


def table_column(source: Column, names: Names) -> TextColumn:
    """Return a column that shows the user's cells, under their names for it and its codes."""
    codes = {source.value_of(code): name for code, name in names.codes_of(source.name).items()}
    is_number = source.type is ColumnType.NUMBER

    cell_at = text_reader(lambda: source.cells)

    def text(row: int) -> str:
        value = float(source.values[row])
        cell = cell_at(row)
        is_computed = is_number and cell and source.made is not Made.IN_FILE
        return codes.get(value) or (short_number(value) if is_computed else cell)

    return TextColumn(
        names.column(source.name), text, is_number and not codes, keys=lambda: source.values
    )


def money_column(
    title: str, values: Sequence[float | None], unit: str, highlighted: bool = False
) -> TextColumn:
    """Return a column of amounts that are all written alike. None gives an empty cell."""
    spell = amounts_like((value for value in values if value is not None), unit)
    texts = ["" if value is None else spell(value) for value in values]
    return TextColumn(title, texts.__getitem__, is_number=True, highlighted=highlighted)


class ColumnsModel(QAbstractTableModel):
    """A table model over `TextColumn`s.

    It sorts and filters with numpy, since Qt's proxy would take minutes on a long table.
    """

    def __init__(self) -> None:
        super().__init__()
        self._columns: Sequence[TextColumn] = ()
        self._row_titles: Titles = ()
        self._sorting = -1, Qt.SortOrder.AscendingOrder
        self.rows: Ints = np.arange(0)  # those that are shown, in order
        self._unsorted_rows = self.rows
        self._sorter: Stage[Ints] = Stage(self)

    def fill(
        self, columns: Sequence[TextColumn], row_titles: Titles, rows: Ints | None = None
    ) -> None:
        """Replace the content. `rows` are those to show, in order, and by default all."""
        self.beginResetModel()
        self._columns = columns
        self._row_titles = row_titles
        self.rows = np.arange(len(row_titles)) if rows is None else rows
        self.endResetModel()
        self.show_only(self.rows)

    def show_only(self, rows: Ints) -> None:
        """Show only these rows, in this order unless the user has sorted by a column.

        Many rows are sorted in the background.
        """
        self._unsorted_rows = rows
        position, order = self._sorting
        keys = self._columns[position].keys if 0 <= position < len(self._columns) else None
        self._sorter.clear()
        if keys is None:
            self._show(rows)
        elif len(rows) <= _SORTED_AT_ONCE:
            self._show(_sort_rows(rows, keys, order))
        else:
            self._sorter.start(lambda _: _sort_rows(rows, keys, order), self._show)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.show_only(self._unsorted_rows)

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
        if role == _TOOLTIP and len(text := str(index.data())) > _LONG_TEXT:
            return tooltip(text)  # which its column may have cut short
        if role == _ALIGNMENT:
            return column.alignment
        if role == _BACKGROUND and column.highlighted:
            return tint(current_theme().accent)
        if role == _FOREGROUND and column.dimmed:
            return QColor(current_theme().muted)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        if role not in (_TEXT, _ALIGNMENT):
            return None
        is_column = orientation == Qt.Orientation.Horizontal
        if not 0 <= section < len(self._columns if is_column else self.rows):
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return (
                self._columns[section].title
                if is_column
                else str(self._row_titles[self.rows[section]])
            )
        if role == Qt.ItemDataRole.TextAlignmentRole and is_column:
            return self._columns[section].alignment
        return None


def _sort_rows(rows: Ints, keys: Callable[[], Floats | Ints], order: Qt.SortOrder) -> Ints:
    """Return the rows in the order of their keys.

    Missing values come last either way, and equal ones keep their order.
    """
    sign = 1 if order is Qt.SortOrder.AscendingOrder else -1
    return rows[np.argsort(sign * keys()[rows], kind="stable")]


class RowsTable(QTableView):
    """A view of `TextColumn`s that stays quick with any number of rows."""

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
        """Copy the selected cells for a spreadsheet, or else the first rows with their titles."""
        model = self._model
        cells = self.selectedIndexes()
        rows = sorted({cell.row() for cell in cells}) or range(min(model.rowCount(), _MOST_COPIED))
        columns = sorted({cell.column() for cell in cells}) or range(model.columnCount())
        lines = [[model.data(model.index(row, column)) for column in columns] for row in rows]
        if not cells:
            titles = [model.headerData(column, Qt.Orientation.Horizontal) for column in columns]
            names = ["", *(model.headerData(row, Qt.Orientation.Vertical) for row in rows)]
            lines = [[name, *line] for name, line in zip(names, [titles, *lines], strict=True)]
        text = "\n".join(
            "\t".join(" ".join(str(value).split()) for value in line) for line in lines
        )
        QApplication.clipboard().setText(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Sort by the current column on Alt+Up or Alt+Down."""
        order = _SORTING_KEYS.get(Qt.Key(event.key()))
        with_alt = event.modifiers() & Qt.KeyboardModifier.AltModifier
        if order is not None and with_alt and self.isSortingEnabled():
            position = self.currentIndex().column()
            self.sortByColumn(position, order)
            self.setCurrentIndex(self._model.index(0, position))
        else:
            super().keyPressEvent(event)

    def show_only(self, rows: Ints) -> None:
        """Show only these rows, in this order unless the user has sorted by a column."""
        self._model.show_only(rows)

    def selected_row(self) -> int | None:
        """Return the selected row's number before any sorting or filtering, or None."""
        selected = self.selectionModel().selection()
        return None if selected.isEmpty() else int(self._model.rows[selected.first().top()])

    def fill(self, columns: Sequence[TextColumn], row_titles: Titles) -> None:
        """Replace the content, and show a row for each title."""
        self.fill_with(columns, row_titles, np.arange(len(row_titles)))

    def fill_with(self, columns: Sequence[TextColumn], row_titles: Titles, shown: Ints) -> None:
        """Replace the content, show the rows in `shown`, and fit the columns to the first few."""
        self._model.fill(columns, row_titles, shown)
        metrics = self.fontMetrics()
        header = self.horizontalHeader()
        rows = self._model.rows[:_ROWS_MEASURED].tolist()
        # Qt's own measuring asks for every role of every cell, and is several times slower.
        for position, column in enumerate(columns[:_MOST_COLUMNS_MEASURED]):
            widths = (metrics.horizontalAdvance(column.text(row)) + _PADDING for row in rows)
            widest = max([header.sectionSizeHint(position), *widths])
            self.setColumnWidth(position, min(widest + 12, _WIDEST_COLUMN))


class NamedRowsTable(RowsTable):
    """A sortable table whose row titles are names, which stay in view under a heading."""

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
        """Put a heading over the rows' names, in the table's corner."""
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
    """A table for a few rows whose first column has long texts, which wrap to show whole."""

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
        """Make each row as tall as its wrapped text, and share out some of the spare height."""
        # Qt's own measuring leaves out the style sheet's padding, and so cuts some texts short.
        room = QRect(0, 0, self.columnWidth(0) - _PADDING, 0)
        metrics = self.fontMetrics()
        texts = (str(self._model.index(row, 0).data()) for row in range(self._model.rowCount()))
        heights = [
            metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text).height() + _PADDING // 2
            for text in texts
        ]
        spare = (self.viewport().height() - sum(heights)) // (len(heights) or 1)
        for row, height in enumerate(heights):
            self.setRowHeight(row, height + min(max(spare, 0), _MOST_SPARE))


class FiguresTable(RowsTable):
    """A table for a few figures, which fills the width and is no taller than its rows."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self.setSizeAdjustPolicy(QTableView.SizeAdjustPolicy.AdjustToContents)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._needed_widths: list[int] = []

    def fill(self, columns: Sequence[TextColumn], row_titles: Titles) -> None:
        self._model.fill(columns, row_titles)
        self._needed_widths = [
            max(
                self.sizeHintForColumn(position) + 12,
                self.horizontalHeader().sectionSizeHint(position),
            )
            for position in range(len(columns))
        ]
        self._share_width()

    def widen(self, panel: QWidget) -> None:
        """Give its panel room for the figures. It never shrinks, so a plot beside it stays put."""
        panel.setFixedWidth(max(panel.minimumWidth(), self.needed_width))

    @property
    def needed_width(self) -> int:
        """The width in pixels at which no column is cut short."""
        titles = 0 if self.verticalHeader().isHidden() else self.verticalHeader().sizeHint().width()
        return sum(self._needed_widths) + titles + 2 * self.frameWidth()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()
        super().resizeEvent(event)

    def _share_width(self) -> None:
        """Give each column the width that it needs, and an equal share of the rest."""
        # Qt's stretching makes all columns alike, so one long title would push the last one out.
        spare = max(self.viewport().width() - sum(self._needed_widths), 0)
        for position, needed in enumerate(self._needed_widths):
            self.setColumnWidth(position, needed + (spare + position) // len(self._needed_widths))

"""Tables whose cells are fetched only when they are on screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView

from csdesk.ui.theme import current_theme, tint

Index = QModelIndex | QPersistentModelIndex
NO_PARENT = QModelIndex()

_WIDEST_COLUMN = 280
_ROWS_MEASURED = 30
_MOST_COLUMNS_MEASURED = 100


@dataclass(frozen=True)
class TextColumn:
    title: str
    text: Callable[[int], str]  # given the row
    is_number: bool = False
    highlighted: bool = False
    dimmed: bool = False

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.is_number else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


class ColumnsModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self._columns: Sequence[TextColumn] = ()
        self._row_titles: Sequence[object] = ()

    def fill(self, columns: Sequence[TextColumn], row_titles: Sequence[object]) -> None:
        self.beginResetModel()
        self._columns, self._row_titles = columns, row_titles
        self.endResetModel()

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return len(self._row_titles)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return len(self._columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        column = self._columns[index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return column.text(index.row())
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return column.alignment
        if role == Qt.ItemDataRole.BackgroundRole and column.highlighted:
            return tint(current_theme().accent)
        if role == Qt.ItemDataRole.ForegroundRole and column.dimmed:
            return QColor(current_theme().muted)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        across = orientation == Qt.Orientation.Horizontal
        if not 0 <= section < len(self._columns if across else self._row_titles):
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return self._columns[section].title if across else str(self._row_titles[section])
        if role == Qt.ItemDataRole.TextAlignmentRole and across:
            return self._columns[section].alignment
        return None


class RowsTable(QTableView):
    """For any number of rows."""

    def __init__(self, name: str, model: ColumnsModel | None = None) -> None:
        super().__init__()
        self._model = model or ColumnsModel()
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        # Selecting a whole column of a long table takes seconds.
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().setResizeContentsPrecision(_ROWS_MEASURED)
        self.horizontalHeader().setHighlightSections(False)

    def fill(self, columns: Sequence[TextColumn], row_titles: Sequence[object]) -> None:
        self._model.fill(columns, row_titles)
        for position in range(min(len(columns), _MOST_COLUMNS_MEASURED)):
            self.resizeColumnToContents(position)
            self.setColumnWidth(position, min(self.columnWidth(position) + 12, _WIDEST_COLUMN))


class FiguresTable(RowsTable):
    """For a few figures: it fills the width, and is no taller than its rows."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self.setSizeAdjustPolicy(QTableView.SizeAdjustPolicy.AdjustToContents)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def fill(self, columns: Sequence[TextColumn], row_titles: Sequence[object]) -> None:
        self._model.fill(columns, row_titles)
        widest = max(map(self.sizeHintForColumn, range(len(columns))), default=0)
        self.horizontalHeader().setMinimumSectionSize(widest + 12)

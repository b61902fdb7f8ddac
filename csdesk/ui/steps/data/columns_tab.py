"""A row for each column of the data, in which its role and its type can be changed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QShowEvent
from PySide6.QtWidgets import QMenu, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.wording import percents_like
from csdesk.engine.data.roles import ONE_COLUMN_ONLY, Role
from csdesk.engine.data.summary import describe_values, spread_by_class
from csdesk.engine.data.tables.options import ColumnType
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.theme import series_colour
from csdesk.ui.widgets.basics import STRETCH, column, label, menu_button, row
from csdesk.ui.widgets.choice_editor import ChoiceEditor
from csdesk.ui.widgets.plot import legend_entry
from csdesk.ui.widgets.tables import ColumnsModel, Index, RowsTable, TextColumn

_ROLE, _TYPE, _SPREAD = 1, 2, 4
_CLASSES_IN_COLOUR = 8


class ColumnsTab(QWidget):
    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__()
        self._state, self._files = state, files
        self._shown: object = None
        self._spread: Callable[[int], Floats] | None = None
        self.table = RowsTable("Columns", _ColumnsModel())
        self.table.setSelectionMode(RowsTable.SelectionMode.ExtendedSelection)
        self.table.setSelectionBehavior(RowsTable.SelectionBehavior.SelectRows)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.verticalHeader().hide()
        self.table.setItemDelegateForColumn(
            _SPREAD, _Bars(self.table, lambda at: self._spread(at) if self._spread else None)
        )
        self.roles, self.types = QMenu(self), QMenu(self)
        self._add_choices(_ROLE, list(Role), self._set_role)
        self._add_choices(_TYPE, list(ColumnType), self._set_type)
        for role in (each for each in Role if each not in ONE_COLUMN_ONLY):
            self.roles.addAction(role.value, partial(self._set_selected, self._set_role, role))
        for kind in ColumnType:
            self.types.addAction(kind.value, partial(self._set_selected, self._set_type, kind))
        self._buttons = (
            menu_button("Role of the selected", self.roles),
            menu_button("Type of the selected", self.types),
        )
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._enable_buttons())
        self._legend = label(wrap=False)
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._legend.setMinimumWidth(1)
        self.setLayout(column(6, row(*self._buttons, STRETCH, self._legend), self.table, spacing=4))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        """Only while it is in sight, since it sums up every column."""
        data, dataset = self._state.data, self._state.dataset.value
        if not (data and self.isVisible()) or (data, dataset) == self._shown:
            return
        columns = data.table.columns
        self._shown, scrolled = (data, dataset), self.table.verticalScrollBar().value()
        self._spread = cache(lambda at: spread_by_class(columns[at], dataset)) if dataset else None
        names = dataset.classes if dataset and len(dataset.classes) <= _CLASSES_IN_COLOUR else ()
        self._legend.setText(
            " &nbsp; ".join(legend_entry(name, series_colour(at)) for at, name in enumerate(names))
            or ("The colours stand for the classes." if dataset else "")
        )
        missing = percents_like(each.missing / data.table.rows for each in columns)
        self.table.fill(
            [
                TextColumn("Column", lambda at: columns[at].name),
                TextColumn("Role (click)", lambda at: data.roles[columns[at].name].value),
                TextColumn("Type (click)", lambda at: columns[at].type.value),
                TextColumn(
                    "Missing", lambda at: missing(columns[at].missing / data.table.rows), True
                ),
                TextColumn("Spread by class", lambda _: ""),
                TextColumn("Values", cache(lambda at: describe_values(columns[at])), dimmed=True),
            ],
            range(len(columns)),
        )
        self.table.setColumnWidth(_SPREAD, 170)
        self.table.verticalScrollBar().setValue(scrolled)
        self._enable_buttons()

    def _add_choices(
        self, position: int, values: list[Any], apply: Callable[[list[str], Any], None]
    ) -> None:
        def choose(index: Index, choice: int) -> None:
            apply([index.sibling(index.row(), 0).data()], values[choice])

        self.table.setItemDelegateForColumn(
            position, ChoiceEditor(self.table, lambda: list(map(str, values)), choose)
        )

    def _enable_buttons(self) -> None:
        for each in self._buttons:
            each.setEnabled(self.table.selectionModel().hasSelection())

    def _set_selected(self, apply: Callable[[list[str], Any], None], value: object) -> None:
        apply([index.data() for index in self.table.selectionModel().selectedRows()], value)

    def _set_role(self, names: list[str], role: Role) -> None:
        if data := self._state.data:
            roles = data.roles
            for name in names:
                roles = roles.assign(name, role)
            self._state.set_roles(roles)

    def _set_type(self, names: list[str], kind: ColumnType) -> None:
        if data := self._state.data:
            types = dict(data.table.reading.types) | dict.fromkeys(names, kind)
            self._files.tables.read_again(replace(data.table.reading, types=tuple(types.items())))


class _ColumnsModel(ColumnsModel):
    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() in (_ROLE, _TYPE) else flags


class _Bars(QStyledItemDelegate):
    """A small histogram, stacked by class."""

    def __init__(self, parent: QWidget, heights: Callable[[int], Floats | None]) -> None:
        super().__init__(parent)
        self._heights = heights

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.fillRect(option.rect, option.palette.base())  # a selection would hide the bars
        if (heights := self._heights(index.row())) is None:
            return
        frame = QRectF(option.rect).adjusted(6, 3, -6, -2)
        width = frame.width() / len(heights)
        for position, stack in enumerate(heights * frame.height()):
            top = frame.bottom()
            for outcome, height in enumerate(stack):
                top -= height
                bar = QRectF(frame.left() + position * width, top, width - 1, height)
                painter.fillRect(bar, QColor(series_colour(outcome)))

"""A row for each column of the data, in which its role and its type can be changed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QShowEvent
from PySide6.QtWidgets import QMenu, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.wording import listing, percents_like, quote
from csdesk.engine.costs.exchange.notation import as_typed
from csdesk.engine.data.recipe.history import describe_summary
from csdesk.engine.data.recipe.recipe import Recipe
from csdesk.engine.data.roles import ONE_COLUMN_ONLY, Role
from csdesk.engine.data.summary import describe_values, spread_by_class
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Made
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.steps.data.editing import ColumnEditing
from csdesk.ui.theme import series_colour
from csdesk.ui.widgets.basics import STRETCH, button, column, label, menu_button, row
from csdesk.ui.widgets.choice_editor import ChoiceEditor
from csdesk.ui.widgets.plot import legend_entry
from csdesk.ui.widgets.tables import ColumnsModel, Index, RowsTable, TextColumn

_ROLE, _TYPE, _SPREAD = 1, 2, 4
_CLASSES_IN_COLOUR = 8


class ColumnsTab(QWidget):
    """The table of the data's columns, with buttons that act on the selected ones."""

    def __init__(self, state: State, files: FileActions, editing: ColumnEditing) -> None:
        super().__init__()
        self._state = state
        self._files = files
        self._shown: object = None
        self._listed_names: set[str] = set()
        self._spread: Callable[[int], Floats] | None = None
        self.table = RowsTable("Columns", _ColumnsModel())
        self.table.setSelectionMode(RowsTable.SelectionMode.ExtendedSelection)
        self.table.setSelectionBehavior(RowsTable.SelectionBehavior.SelectRows)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.verticalHeader().hide()
        self.table.setItemDelegateForColumn(
            _SPREAD, _Bars(self.table, lambda at: self._spread(at) if self._spread else None)
        )
        self.roles = QMenu(self)
        self.types = QMenu(self)
        self._add_choices(_ROLE, list(Role), editing.set_role)
        self._add_choices(_TYPE, list(ColumnType), self._set_type)
        for role in (role for role in Role if role not in ONE_COLUMN_ONLY):
            self.roles.addAction(role.value, partial(self._set_selected, editing.set_role, role))
        for kind in ColumnType:
            self.types.addAction(kind.value, partial(self._set_selected, self._set_type, kind))
        self._buttons = (
            menu_button("Role of the selected", self.roles),
            menu_button("Type of the selected", self.types),
        )
        self.name_button = button("Name…", lambda: editing.ask_for_names(self._selected()[0]))
        self.edit_button = button("Edit…", lambda: editing.ask_to_edit(self._selected()[0]))
        self.remove_button = button("Remove", lambda: editing.remove(self._selected()))
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._enable_buttons())
        self._legend = label(wrap=False)
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        self._legend.setMinimumWidth(1)
        self.setLayout(
            column(
                6,
                row(
                    *self._buttons,
                    self.name_button,
                    self.edit_button,
                    self.remove_button,
                    STRETCH,
                    self._legend,
                ),
                self.table,
                spacing=4,
            )
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        """List the columns anew if the data changed.

        It waits until the tab is in sight, since it summarises every column.
        """
        data = self._state.data
        dataset = self._state.dataset.value
        titles = self._state.names
        if not (data and self.isVisible()) or (data, dataset, titles) == self._shown:
            return
        columns = data.table.columns
        roles = (dataset or data).roles
        self._shown = (data, dataset, titles)
        scrolled = self.table.verticalScrollBar().value()
        self._spread = cache(lambda at: spread_by_class(columns[at], dataset)) if dataset else None
        classes = dataset.classes if dataset and len(dataset.classes) <= _CLASSES_IN_COLOUR else ()
        self._legend.setText(
            " &nbsp; ".join(
                legend_entry(name, series_colour(at)) for at, name in enumerate(classes)
            )
            or ("The colours stand for the classes." if dataset else "")
        )
        spell_missing = percents_like(
            data_column.missing / data.table.rows for data_column in columns
        )
        self.table.fill(
            [
                TextColumn("Column", lambda at: _title(columns[at].name, titles)),
                TextColumn("Role (click)", lambda at: roles[columns[at].name].value),
                TextColumn("Type (click)", lambda at: columns[at].type.value),
                TextColumn(
                    "Missing", lambda at: spell_missing(columns[at].missing / data.table.rows), True
                ),
                TextColumn("Spread by class", lambda _: ""),
                TextColumn(
                    "Values",
                    cache(lambda at: _describe(columns[at], data.recipe, titles)),
                    dimmed=True,
                ),
            ],
            range(len(columns)),
        )
        self.table.setColumnWidth(_SPREAD, 170)
        self.table.verticalScrollBar().setValue(scrolled)
        added = [at for at, name in enumerate(data.table.names) if name not in self._listed_names]
        if len(added) == 1:
            self.table.scrollTo(self.table.model().index(added[0], 0))
        self._listed_names = set(data.table.names)
        self._enable_buttons()

    def _add_choices(
        self, position: int, values: list[Any], apply: Callable[[list[str], Any], None]
    ) -> None:
        """Let the cells of the table's column at `position` be edited by picking one of `values`.

        `apply` gets a list with the name of the row's data column, and the value that was picked.
        """

        def choose(index: Index, choice: int) -> None:
            if data := self._state.data:
                apply([data.table.names[index.row()]], values[choice])

        self.table.setItemDelegateForColumn(
            position, ChoiceEditor(self.table, lambda: list(map(str, values)), choose)
        )

    def _enable_buttons(self) -> None:
        for control in self._buttons:
            control.setEnabled(self.table.selectionModel().hasSelection())
        data = self._state.data
        made = [data.table.column(name).made for name in self._selected()] if data else []
        self.name_button.setEnabled(len(made) == 1)
        self.edit_button.setVisible(len(made) == 1 and made != [Made.IN_FILE])
        self.remove_button.setVisible(set(made) == {Made.BY_FORMULA})

    def _selected(self) -> list[str]:
        """Return the names of the selected columns."""
        names = self._state.data.table.names if self._state.data else []
        rows = (index.row() for index in self.table.selectionModel().selectedRows())
        return [names[row] for row in rows if row < len(names)]

    def _set_selected(self, apply: Callable[[list[str], Any], None], value: object) -> None:
        apply(self._selected(), value)

    def _set_type(self, names: list[str], kind: ColumnType) -> None:
        """Read the file again with this type for these columns. Added columns are refused."""
        if not (data := self._state.data):
            return
        if added := [name for name in names if data.table.column(name).made is not Made.IN_FILE]:
            self._files.transfers.refuse(
                f"The type of {listing(added)} follows from how it is made."
            )
        else:
            types = dict(data.table.reading.types) | dict.fromkeys(names, kind)
            self._files.tables.read_again(replace(data.table.reading, types=tuple(types.items())))


def _title(name: str, names: Names) -> str:
    """Return a column's name, after the analyst's name for it if there is one."""
    title = names.column(name)
    return name if title == name else f"{title} ({name})"


def _describe(described: Column, recipe: Recipe, names: Names) -> str:
    """Say how an added column is made, or what a column of the file holds."""
    if step := recipe.step(described.name):
        return f"= {as_typed(step.formula)}"
    if history := recipe.history:
        for summary in history.summaries:
            if summary.name == described.name:
                return names.in_text(describe_summary(summary, history))
    if codes := names.codes_of(described.name):
        return ", ".join(f"{code} is {quote(name)}" for code, name in codes.items())
    return describe_values(described)


class _ColumnsModel(ColumnsModel):
    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() in (_ROLE, _TYPE) else flags


class _Bars(QStyledItemDelegate):
    """Draws a small histogram in a cell, stacked by class."""

    def __init__(self, table: RowsTable, heights: Callable[[int], Floats | None]) -> None:
        super().__init__(table)
        self._table = table
        self._heights = heights

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell = self._table.visualRect(index)
        painter.fillRect(cell, self._table.palette().base())  # a selection would hide the bars
        if (heights := self._heights(index.row())) is None:
            return
        frame = QRectF(cell).adjusted(6, 3, -6, -2)
        width = frame.width() / len(heights)
        for position, stack in enumerate(heights * frame.height()):
            top = frame.bottom()
            for outcome, height in enumerate(stack):
                top -= height
                bar = QRectF(frame.left() + position * width, top, width - 1, height)
                painter.fillRect(bar, QColor(series_colour(outcome)))

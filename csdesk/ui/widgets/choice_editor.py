"""Table cells that open a list of choices at one click."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QAbstractItemModel, QPersistentModelIndex, Qt, QTimer
from PySide6.QtWidgets import (
    QComboBox,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from csdesk.ui.widgets.tables import Index


class ChoiceEditor(QStyledItemDelegate):
    def __init__(
        self,
        view: QTableView,
        choices: Callable[[], list[str]],
        on_choice: Callable[[Index, int], None],
    ) -> None:
        super().__init__(view)
        self._view, self._choices, self._on_choice = view, choices, on_choice
        view.clicked.connect(self._open)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = QComboBox(parent)
        editor.addItems(self._choices())
        editor.activated.connect(partial(self._choose, editor, QPersistentModelIndex(index)))
        QTimer.singleShot(0, editor, editor.showPopup)
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        editor.setProperty("currentText", index.data())

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        """Only a choice changes anything; leaving the cell does not."""

    def _open(self, index: Index) -> None:
        is_mine = self._view.itemDelegateForIndex(index) is self
        is_editable = Qt.ItemFlag.ItemIsEditable in index.flags()
        if is_mine and is_editable and not self._view.indexWidget(index):
            self._view.edit(index)

    def _choose(self, editor: QWidget, index: Index, choice: int) -> None:
        self.closeEditor.emit(editor)
        self._on_choice(index, choice)

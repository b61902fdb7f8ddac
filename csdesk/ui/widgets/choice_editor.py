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
    """Edits a cell with a drop-down list of `choices()`, and leaves the model alone.

    `on_choice` gets the cell and the position of the chosen item.
    """

    def __init__(
        self,
        view: QTableView,
        choices: Callable[[], list[str]],
        on_choice: Callable[[Index, int], None],
    ) -> None:
        super().__init__(view)
        self._view = view
        self._choices = choices
        self._on_choice = on_choice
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
        """Do nothing, since only a choice changes anything and leaving the cell does not."""

    def _open(self, index: Index) -> None:
        """Open the list on a clicked cell, if this delegate edits it and it is not open yet."""
        is_mine = self._view.itemDelegateForIndex(index) is self
        is_editable = Qt.ItemFlag.ItemIsEditable in index.flags()
        if is_mine and is_editable and not self._view.indexWidget(index):
            self._view.edit(index)

    def _choose(self, editor: QWidget, index: Index, choice: int) -> None:
        self.closeEditor.emit(editor)
        self._on_choice(index, choice)

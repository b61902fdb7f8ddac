"""The dialogs that name and merge the classes, and that filter the rows."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, figure, quote
from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.data.dataset import DataChoices
from csdesk.engine.data.shaping import Condition, Relation, Shaping
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import name_class
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    button,
    column,
    combo_box,
    label,
    offer,
    prepare_dialog,
    row,
    scrolling,
)
from csdesk.ui.widgets.fields import ComboBox

_MOST_LABELS_OFFERED = 200


class ClassesDialog(QDialog):
    def __init__(
        self, parent: QWidget, state: State, labels: tuple[str, ...], names: Mapping[str, str]
    ) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Name the classes", 460)
        self.fields, form = {}, QFormLayout()
        for text in labels:
            self.fields[text] = field = QLineEdit(name_class(text, names), maxLength=60)
            field.setAccessibleName(f"The name of {text}")
            form.addRow(label(f"Call {quote(text)}", wrap=False), field)
        self._state, self.fault = state, label()
        about = label(
            "Give each outcome the name that you use for it, such as fraud. "
            "Outcomes that get the same name become one class."
        )
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(about, scrolling(form), self.fault, buttons, margin=16))

    def accept(self) -> None:
        names = {text: field.text().strip() or text for text, field in self.fields.items()}
        if len(set(map(label_key, names.values()))) < 2:
            self.fault.setText("A model needs at least two classes, so give two different names.")
        else:
            self._state.name_classes(names)
            super().accept()


class ConditionRow(QWidget):
    def __init__(
        self,
        table: Table,
        on_change: Callable[[], None],
        on_remove: Callable[["ConditionRow"], None],
    ) -> None:
        super().__init__()
        self._table, self._on_change = table, on_change
        self.column = combo_box("The column to test", table.names, self._follow_column)
        self.relation = combo_box("The test", [], self._follow_relation)
        self.value = ComboBox(editable=True)
        self.value.setFixedWidth(190)
        self.value.setAccessibleName("The value to test against")
        self.value.editTextChanged.connect(lambda _: on_change())
        self.column.setFixedWidth(190)
        self.relation.setFixedWidth(130)
        self.remove_button = button("Remove", partial(on_remove, self), kind="link")
        self.setLayout(row(self.column, self.relation, self.value, self.remove_button, spacing=6))

    @property
    def condition(self) -> Condition:
        name, relation, text = (
            self.column.currentText(),
            Relation(self.relation.currentText()),
            self.value.currentText().strip(),
        )
        if self._table.column(name).type is ColumnType.NUMBER:
            text = standardise_typed(text)
        return Condition(name, relation, text * relation.takes_a_value)

    def show_condition(self, condition: Condition) -> None:
        own = self._table.column(condition.column)
        with QSignalBlocker(self.value):
            self.column.setCurrentText(own.name)
            offer(
                self.relation,
                [each for each in Relation if each.suits(own.type)],
                condition.relation,
            )
            offer(self.value, own.levels[:_MOST_LABELS_OFFERED])
            is_number = own.type is ColumnType.NUMBER
            self.value.setEditText(as_typed(condition.value) if is_number else condition.value)
        self._follow_relation()

    def _follow_column(self) -> None:
        own = self._table.column(self.column.currentText())
        self.show_condition(
            Condition(
                own.name, Relation.IS if own.levels else Relation.AT_LEAST, "".join(own.levels[:1])
            )
        )

    def _follow_relation(self) -> None:
        self.value.setEnabled(Relation(self.relation.currentText()).takes_a_value)
        self._on_change()


class FilterDialog(QDialog):
    def __init__(self, parent: QWidget, state: State, data: DataChoices) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Filter the rows", 660)
        self.resize(660, 340)
        self._state, self._table = state, data.table
        self.rows: list[ConditionRow] = []
        self.tally, self._list = label(), column(spacing=6)
        self.add_button = button("Add a condition", self._add_blank, kind="link")
        self._buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        about = label(
            "Only the rows that meet every condition are learned from and tested. Several "
            "conditions that say what one column “is” are alternatives."
        )
        listed = scrolling(column(self._list, row(self.add_button, STRETCH), STRETCH))
        self.setLayout(column(about, listed, self.tally, self._buttons, margin=16))
        for each in data.shaping.conditions:
            if find_label(each.column, self._table.names):  # a newer table may lack it
                self._add(each)
        if not data.shaping.conditions:
            self._add_blank()
        self._count()

    @property
    def _conditions(self) -> tuple[Condition, ...]:
        """Without those that have no value yet."""
        every = (each.condition for each in self.rows)
        return tuple(each for each in every if each.value or not each.relation.takes_a_value)

    def accept(self) -> None:
        self._state.set_conditions(self._conditions)
        super().accept()

    def _add_blank(self) -> None:
        self._add(Condition(self._table.names[0], Relation.IS))

    def _add(self, condition: Condition) -> None:
        self.rows.append(own := ConditionRow(self._table, self._count, self._remove))
        self._list.addWidget(own)
        own.show_condition(condition)

    def _remove(self, own: ConditionRow) -> None:
        self.rows.remove(own)
        own.hide()
        own.deleteLater()
        self._count()

    def _count(self) -> None:
        try:
            kept = int(Shaping(self._conditions).kept_rows(self._table).sum())
            self.tally.setText(
                f"This keeps {figure(kept)} of the {count(self._table.rows, 'row')}."
            )
        except InputError as error:
            kept = 0
            self.tally.setText(str(error))
        self._buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(kept > 0)

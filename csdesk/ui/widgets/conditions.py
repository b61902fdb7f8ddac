"""Choosing columns under the analyst's names, and building a condition on one without typing."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QWidget

from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.data.shaping import Condition, Relation
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import usual_bound
from csdesk.ui.widgets.basics import combo_box, offer, row
from csdesk.ui.widgets.fields import ComboBox

_MOST_LABELS_OFFERED = 200


def offer_columns(
    box: QComboBox,
    columns: Iterable[str],
    names: Names,
    chosen: str | None = None,
    if_none: str | None = None,
) -> None:
    """List columns by their titles. The item's data is the column's own name, or "" for none.

    The present choice stays, if it is still offered and no other is named.
    """
    chosen = box.currentData() if chosen is None else chosen
    items = [(if_none, "")] if if_none else []
    items += ((names.column(name), name) for name in columns)
    if items != [
        (box.itemText(position), box.itemData(position)) for position in range(box.count())
    ]:
        box.clear()
        for title, name in items:
            box.addItem(title, name)
    box.setCurrentIndex(max(box.findData(chosen), 0))


class ConditionRow(QWidget):
    """Three fields that make a condition: a column, a test and a value."""

    def __init__(self, table: Table, names: Names, on_change: Callable[[], None]) -> None:
        super().__init__()
        self._table = table
        self._names = names
        self._on_change = on_change
        self.column = combo_box("The column to test", [], self._follow_column)
        offer_columns(self.column, (column.name for column in table.shown_columns), names)
        self.relation = combo_box("The test", [], self._follow_relation)
        self.value = ComboBox(editable=True)
        self.value.setFixedWidth(190)
        self.value.setAccessibleName("The value to test against")
        self.value.editTextChanged.connect(lambda _: on_change())
        self.column.setFixedWidth(190)
        self.relation.setFixedWidth(130)
        self.fields = row(self.column, self.relation, self.value, spacing=6)
        self.setLayout(self.fields)

    @property
    def condition(self) -> Condition:
        """The condition in the fields, with its value as a code or a number in standard form."""
        name = self.column.currentData()
        text = self.value.currentText().strip()
        relation = Relation(self.relation.currentText())
        codes = {title: code for code, title in self._names.codes_of(name).items()}
        if text in codes:
            text = codes[text]
        elif self._table.column(name).type is ColumnType.NUMBER:
            text = standardise_typed(text)
        return Condition(name, relation, text if relation.takes_a_value else "")

    def show_condition(self, condition: Condition) -> None:
        """Fill the fields with a condition, and offer the tests and labels of its column."""
        column = self._table.column(condition.column)
        labels = column.levels[:_MOST_LABELS_OFFERED] or self._names.codes_of(column.name)
        text = self._names.code(column.name, condition.value)
        with QSignalBlocker(self.value):
            self.column.setCurrentIndex(self.column.findData(column.name))
            relations = [relation for relation in Relation if relation.suits(column.type)]
            offer(self.relation, relations, condition.relation)
            offer(self.value, [self._names.code(column.name, label) for label in labels])
            is_number = column.type is ColumnType.NUMBER and text == condition.value
            self.value.setEditText(as_typed(text) if is_number else text)
        self._follow_relation()

    def start_on(self, name: str) -> None:
        """Show a usual condition on a column: its first label, or above its middle value."""
        column = self._table.column(name)
        if column.levels or column.missing == self._table.rows:
            self.show_condition(Condition(name, Relation.IS, "".join(column.levels[:1])))
        else:
            self.show_condition(Condition(name, Relation.ABOVE, column.label(usual_bound(column))))

    def _follow_column(self) -> None:
        """Start a new condition on the column that the user chose."""
        column = self._table.column(self.column.currentData())
        relation = Relation.IS if column.levels else Relation.AT_LEAST
        self.show_condition(Condition(column.name, relation, "".join(column.levels[:1])))

    def _follow_relation(self) -> None:
        """Enable the value only if the test takes one, and report the change."""
        self.value.setEnabled(Relation(self.relation.currentText()).takes_a_value)
        self._on_change()

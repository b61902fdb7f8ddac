"""The dialogs that name and merge the classes, and that filter the rows."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, figure, quote
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.shaping import Condition, Relation, Shaping
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.target import NOT_KNOWN, name_class
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    button,
    column,
    label,
    prepare_dialog,
    row,
    scrolling,
)
from csdesk.ui.widgets.conditions import ConditionRow


class ClassesDialog(QDialog):
    """Asks for the class name of each label of the target. `names` holds those given so far."""

    def __init__(
        self, parent: QWidget, state: State, labels: tuple[str, ...], names: Mapping[str, str]
    ) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Name the classes", 560)
        self.fields = {}
        self.not_known = {}
        form = QFormLayout()
        for text in labels:
            self.fields[text] = field = QLineEdit(name_class(text, names) or text, maxLength=60)
            field.setMinimumWidth(180)
            field.setAccessibleName(f"The name of {text}")
            self.not_known[text] = box = QCheckBox("Not known yet")
            box.toggled.connect(field.setDisabled)
            box.setChecked(name_class(text, names) == NOT_KNOWN)
            form.addRow(label(f"Call {quote(text)}", wrap=len(text) > 24), row(field, box))
        self._state = state
        self.fault = label()
        about = label(
            "Give each outcome the name that you use for it, such as fraud. "
            "Outcomes that get the same name become one class. Rows whose outcome is not known "
            "yet, such as a loan that is still running, are left out."
        )
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(about, scrolling(form), self.fault, buttons, margin=16))

    def accept(self) -> None:
        """Store the names and close, unless they leave fewer than two classes."""
        names = {text: field.text().strip() or text for text, field in self.fields.items()}
        names |= {text: NOT_KNOWN for text, box in self.not_known.items() if box.isChecked()}
        if len(set(map(label_key, names.values())) - {NOT_KNOWN}) < 2:
            self.fault.setText("A model needs at least two classes, so give two different names.")
        else:
            self._state.name_classes(names)
            super().accept()


class FilterDialog(QDialog):
    """Asks for the conditions that a row must meet to be used."""

    def __init__(self, parent: QWidget, state: State, data: DataChoices) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Filter the rows", 660)
        self.resize(660, 340)
        self._state = state
        self._table = data.table
        self.rows: list[ConditionRow] = []
        self.tally = label()
        self._list = column(spacing=6)
        self.add_button = button("Add a condition", self._add_empty_condition, kind="link")
        self._buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        about = label(
            "Only the rows that meet every condition are learned from and tested. Several "
            "conditions that say what one column “is” are alternatives."
        )
        listed = scrolling(column(self._list, row(self.add_button, STRETCH), STRETCH))
        self.setLayout(column(about, listed, self.tally, self._buttons, margin=16))
        for condition in data.shaping.conditions:
            if find_label(condition.column, self._table.names):  # a newer table may lack it
                self._add(condition)
        if not data.shaping.conditions:
            self._add_empty_condition()
        self._count()

    @property
    def _conditions(self) -> tuple[Condition, ...]:
        """The conditions as entered, without those that still lack their value."""
        entered = (condition_row.condition for condition_row in self.rows)
        return tuple(
            condition
            for condition in entered
            if condition.value or not condition.relation.takes_a_value
        )

    def accept(self) -> None:
        self._state.set_conditions(self._conditions)
        super().accept()

    def _add_empty_condition(self) -> None:
        self._add(Condition(self._table.names[0], Relation.IS))

    def _add(self, condition: Condition) -> None:
        condition_row = ConditionRow(self._table, self._state.names, self._count)
        self.rows.append(condition_row)
        condition_row.fields.addWidget(
            button("Remove", partial(self._remove, condition_row), kind="link")
        )
        self._list.addWidget(condition_row)
        condition_row.show_condition(condition)

    def _remove(self, condition_row: ConditionRow) -> None:
        self.rows.remove(condition_row)
        condition_row.hide()
        condition_row.deleteLater()
        self._count()

    def _count(self) -> None:
        """Say how many rows the conditions keep, and allow OK only if they keep some."""
        try:
            kept = int(Shaping(self._conditions).kept_rows(self._table).sum())
            self.tally.setText(
                f"This keeps {figure(kept)} of the {count(self._table.rows, 'row')}."
            )
        except InputError as error:
            kept = 0
            self.tally.setText(str(error))
        self._buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(kept > 0)

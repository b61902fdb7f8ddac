"""The questions of a check: how two files match, and what was done to the cases."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.effects import acted_for
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.model import Model
from csdesk.engine.monitoring.intake import CheckOptions
from csdesk.engine.monitoring.matching import Key
from csdesk.ui.widgets.acted_form import ActedForm
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    column,
    combo_box,
    label,
    prepare_dialog,
)


class KeyDialog(QDialog):
    """Asks which columns identify a case, and what became of the cases that are not listed."""

    def __init__(
        self,
        parent: QWidget,
        tables: tuple[Table, Table],
        keys: Sequence[Key],
        target: str,
        classes: Sequence[str],
        then: Callable[[str, str | None], None],
    ) -> None:
        """Offer the columns of `tables`, which are the cases and then their outcomes.

        The first of `keys` is suggested. `classes` are those that the unlisted cases may have. On
        OK, `then` gets the key as text, and the unlisted cases' class or None if they have no
        outcome yet.
        """
        super().__init__(parent)
        prepare_dialog(self, "Match the outcomes to the cases", 480)
        form = QFormLayout()
        self.key, self.other_key = choices = [
            combo_box(f"The identifier in {table.name}", table.names, lambda: None)
            for table in tables
        ]
        for side, (table, choice) in enumerate(zip(tables, choices, strict=True)):
            choice.setCurrentText(keys[0][side] if keys else "")
            form.addRow(label(f"In {quote(table.name)}", wrap=False), choice)
        self.key.activated.connect(
            lambda _: self.other_key.setCurrentText(dict(keys).get(self.key.currentText(), ""))
        )
        self.unlisted = combo_box("The other cases", ["have no outcome yet"], lambda: None)
        for name in classes:
            self.unlisted.addItem(f"all turned out {quote(name)}", name)
        if classes and not tables[1].has(target):  # it can mean nothing else
            self.unlisted.setCurrentIndex(1)
        form.addRow("The cases that it does not list", self.unlisted)
        form.setRowVisible(self.unlisted, bool(classes))
        self.accepted.connect(
            lambda: then(
                str(Key(self.key.currentText(), self.other_key.currentText())),
                self.unlisted.currentData(),
            )
        )
        question = label("Which column identifies a case in each file?")
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(question, form, STRETCH, buttons, margin=16))


class ActedDialog(QDialog):
    """Asks which column of the checked cases says what was done to them."""

    def __init__(
        self,
        parent: QWidget,
        model: Model,
        table: Table,
        options: CheckOptions,
        then: Callable[[CheckOptions], None],
    ) -> None:
        super().__init__(parent)
        prepare_dialog(self, "What was done", 460)
        self._options = options
        self._then = then
        acted = acted_for(model.costs, options.acted or "", options.acted_as)
        self.form = ActedForm(
            table, model.predictor.target, acted, model.names, "the list's own record, if any"
        )
        self.fault = label()
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(self.form, self.fault, STRETCH, buttons, margin=16))

    def accept(self) -> None:
        """Pass on the changed options and close, or stay open and say what is missing."""
        try:
            name, mapped = self.form.read()
        except InputError as error:
            self.fault.setText(str(error))
            return
        self._then(replace(self._options, acted=name or None, acted_as=mapped, left_alone=False))
        super().accept()

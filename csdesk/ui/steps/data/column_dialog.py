"""The dialog that adds or edits a computed column, and that makes an outcome by a rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.recipe.formula import FUNCTIONS, spell_column, spell_text
from csdesk.engine.data.recipe.recipe import Computed
from csdesk.engine.data.roles import Role
from csdesk.engine.data.summary import describe_result
from csdesk.engine.data.tables.labels import unique_name
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.target import MOST_CLASSES
from csdesk.ui.state.project import State
from csdesk.ui.steps.data.previewing import PreviewDialog
from csdesk.ui.widgets.basics import (
    STRETCH,
    column,
    combo_box,
    label,
    panel,
    prepare_dialog,
    row,
    stretching,
)
from csdesk.ui.widgets.conditions import ConditionRow, offer_columns
from csdesk.ui.widgets.formula_edit import FormulaEdit

_DAYS = "The days between two dates"
_RATIO = "One number divided by another"
_DATE = "A date from a year, a month and a day"
_CONDITION = "Yes or no, by a condition"
_FORMULA = "A formula"
_ABOUT_FORMULAS = (
    'Use + - * / ^, comparisons, and, or, not, text in "quotes", blank, and these functions: '
    f"{', '.join(FUNCTIONS)}."
)


class ColumnDialog(PreviewDialog):
    """Adds a computed column, or changes the one given as `edited`.

    The fields of each usual kind of column write the formula, which can then be changed by hand.
    """

    def __init__(
        self, parent: QWidget, state: State, data: DataChoices, edited: Computed | None = None
    ) -> None:
        super().__init__(parent, state, data)
        prepare_dialog(self, "Edit the column" if edited else "Add a column", 720)
        self.resize(760, 580)
        self._edited = edited
        self._is_named = edited is not None
        self._is_ready = False
        self.name = QLineEdit(edited.name if edited else "", maxLength=80)
        self.name.textEdited.connect(self._take_name)
        self.formula = FormulaEdit(self, data.table.names, FUNCTIONS, state.names)
        self.formula.setText(as_typed(edited.formula) if edited else "")
        self.formula.textEdited.connect(self._take_formula)
        self.about = label()
        self.about.hide()
        self._parts = self._make_parts()
        self.kind = combo_box("The kind of column", self._parts, self._follow_kind)
        self.kind.setMaximumWidth(400)
        self.form = QFormLayout(verticalSpacing=8)
        self.form.addRow("Kind", row(self.kind, STRETCH))
        self.form.addRow("", column(*self._parts.values(), spacing=0))
        self.form.addRow("Formula", self.formula)
        self.form.addRow("Name", self.name)
        layout = column(self.about, self.form, self.results, self.buttons, margin=16)
        self.setLayout(stretching(layout, 0, 0, 1))
        self._is_ready = True
        self.kind.setCurrentText(_FORMULA if edited else next(iter(self._parts)))
        self._follow_kind()

    def plan(self) -> Callable[[Runner], DataChoices]:
        formula = standardise_typed(self.formula.text())
        if not formula:
            raise InputError("Type a formula, such as amount / income.")
        step = Computed(self.name.text().strip(), formula)
        return partial(_with_step, self.data, step, self._edited)

    def describe(self, made: DataChoices) -> tuple[str, Sequence[str]]:
        name = self._name_in(made)
        shown = dict.fromkeys([name, *made.recipe.reads(name)])
        return describe_result(made.table.column(name)), list(shown)

    def adopt(self, made: DataChoices) -> None:
        """Put the new table into the project, and tell it if the column was renamed."""
        name = self._name_in(made)
        old = self._edited.name if self._edited else None
        self.state.edit_data(made, renamed=(old, name) if old and old != name else None)

    def _name_in(self, made: DataChoices) -> str:
        """Return the name that the added or edited column has in the new table."""
        steps = self.data.recipe.steps
        return made.recipe.steps[steps.index(self._edited) if self._edited else -1].name

    def _make_parts(self) -> dict[str, QWidget]:
        """Make the fields of each kind of column that this table allows, by the kind's title."""
        table = self.data.table
        by_type = {
            kind: [candidate.name for candidate in table.columns if candidate.type is kind]
            for kind in ColumnType
        }
        numbers = by_type[ColumnType.NUMBER]
        dates = sorted(by_type[ColumnType.DATE], key=lambda name: table.column(name).middle)
        parts_of_dates = [name for name in table.names if name not in dates]
        self.start = self._picker("From", dates)
        self.end = self._picker("To", dates, dates[-1:])
        self.top = self._picker("Divide", numbers)
        self.bottom = self._picker("By", numbers, numbers[1:2])
        self.year, self.month, self.day = (
            self._picker(word, parts_of_dates, _named_like(word, parts_of_dates))
            for word in ("year", "month", "day")
        )
        self.condition = ConditionRow(table, self.state.names, self._write_formula)
        self.condition.start_on((numbers or table.names)[0])
        self.if_so, self.otherwise = self._label_field("yes"), self._label_field("no")

        def line(*parts: str | QWidget) -> QWidget:
            fields = (label(part, wrap=False) if isinstance(part, str) else part for part in parts)
            return panel(row(*fields, STRETCH, spacing=6))

        outcomes = line("Then it is", self.if_so, "and otherwise", self.otherwise)
        parts = {
            _DAYS: line("From", self.start, "to", self.end),
            _RATIO: line("Divide", self.top, "by", self.bottom),
            _DATE: line("Year", self.year, "month", self.month, "day", self.day),
            _CONDITION: panel(column(line("When", self.condition), outcomes, spacing=6)),
            _FORMULA: label(_ABOUT_FORMULAS, "muted"),
        }
        is_possible = {_DAYS: len(dates) > 1, _RATIO: len(numbers) > 1, _DATE: bool(numbers)}
        for kind in (kind for kind, possible in is_possible.items() if not possible):
            parts.pop(kind).deleteLater()
        return parts

    def _picker(self, title: str, columns: Sequence[str], usual: Sequence[str] = ()) -> QComboBox:
        """Make a combo box of the columns that starts on the first of `usual`, if there is one."""
        box = combo_box(title, [], self._write_formula)
        box.setMaximumWidth(200)
        offer_columns(box, columns, self.state.names, next(iter(usual), None))
        return box

    def _label_field(self, text: str) -> QLineEdit:
        """Make a field for one of the two labels that a condition gives."""
        field = QLineEdit(text, maxLength=60)
        field.setAccessibleName(f"The label for {text}")
        field.setFixedWidth(130)
        field.textEdited.connect(lambda _: self._write_formula())
        return field

    def _follow_kind(self) -> None:
        """Show the fields of the chosen kind, and preview the column that they make."""
        for kind, part in self._parts.items():
            part.setVisible(kind == self.kind.currentText())
        self._write_formula()
        self.make_now()

    def _write_formula(self) -> None:
        """Write the formula from the fields, and suggest a name unless the user gave one."""
        if not self._is_ready:
            return
        formula, name = self._formula_and_name()
        if self.kind.currentText() != _FORMULA:
            self.formula.setText(as_typed(formula))
        if not self._is_named:
            self.name.setText(unique_name(name, self.data.table.names))
        self.follow_typing()

    def _formula_and_name(self) -> tuple[str, str]:
        """Return the formula that the chosen kind's fields make, and a name for its column."""

        def chosen(*boxes: QComboBox) -> list[str]:
            return [spell_column(box.currentData()) for box in boxes]

        kind = self.kind.currentText()
        if kind == _DAYS:
            return f"days({', '.join(chosen(self.start, self.end))})", "days_between"
        if kind == _RATIO:
            name = f"{self.top.currentData()}_per_{self.bottom.currentData()}"
            return " / ".join(chosen(self.top, self.bottom)), name
        if kind == _DATE:
            return f"date({', '.join(chosen(self.year, self.month, self.day))})", "date"
        if kind == _CONDITION:
            condition = self.condition.condition
            labels = ", ".join(spell_text(field.text()) for field in (self.if_so, self.otherwise))
            words = f"{condition.column} {condition.relation} {condition.value}"
            name = "_".join(words.replace(" is a", " a").replace(" is b", " b").split())
            return f"if({condition.as_formula(self.data.table)}, {labels})", name
        return "", "new_column"

    def _take_name(self, text: str) -> None:
        """Note whether the user has typed a name, which no suggestion may then replace."""
        self._is_named = bool(text)
        self.follow_typing()

    def _take_formula(self) -> None:
        """Switch to the free formula, since the user has typed in it."""
        self.kind.setCurrentText(_FORMULA)
        for kind, part in self._parts.items():
            part.setVisible(kind == _FORMULA)
        self.follow_typing()


class OutcomeDialog(ColumnDialog):
    """Turns an amount that was chosen as the target into an outcome: yes when it is above this."""

    def __init__(self, parent: QWidget, state: State, data: DataChoices, amount: str) -> None:
        super().__init__(parent, state, data)
        self.setWindowTitle("Make the outcome by a rule")
        self.about.setText(
            state.in_words(
                f"{quote(amount)} is an amount, and a decision is about an outcome. Say when the "
                "outcome is “yes”. The costs can still use the amount."
            )
        )
        self.about.show()
        self.kind.setCurrentText(_CONDITION)
        self.form.setRowVisible(0, False)
        self.condition.start_on(amount)
        self.condition.value.setFocus()
        self._follow_kind()
        if len(data.table.column(amount).distinct_values()) <= MOST_CLASSES:
            role = QDialogButtonBox.ButtonRole.ResetRole
            as_classes = self.buttons.addButton("Make each value a class", role)
            as_classes.clicked.connect(partial(self._use_as_classes, amount))

    def adopt(self, made: DataChoices) -> None:
        """Put the new table into the project, with the new column as the target."""
        roles = made.roles.assign(self._name_in(made), Role.TARGET)
        self.state.edit_data(replace(made, roles=roles))

    def _use_as_classes(self, amount: str) -> None:
        """Close without adding a column, and make the amount itself the target."""
        self.reject()
        self.state.set_roles(self.data.roles.assign(amount, Role.TARGET))


def _with_step(
    data: DataChoices, step: Computed, edited: Computed | None, _: Runner
) -> DataChoices:
    return data.with_step(step, edited.name if edited else None)


def _named_like(word: str, columns: Sequence[str]) -> list[str]:
    """Return the columns whose names suggest this part of a date: year, month or day.

    “day_of_month” is the day, and not the month.
    """
    others = {"year": ("day", "week"), "month": ("day",), "day": ("week", "days")}[word]
    return [
        name
        for name in columns
        if word in name.lower() and not any(other in name.lower() for other in others)
    ]

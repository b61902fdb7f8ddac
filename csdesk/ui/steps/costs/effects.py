"""The dialog for how an action changes the outcome, and whether the table is a past campaign."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QLineEdit, QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.effects import acted_for, asks_to_measure, to_be_measured
from csdesk.engine.costs.exchange.notation import as_typed, standardise_typed
from csdesk.engine.costs.table import MEASURED, CostTable, Effect
from csdesk.engine.data.campaign import Acted
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.recipe.formula import try_formula
from csdesk.engine.data.roles import Role
from csdesk.ui.state.project import State
from csdesk.ui.widgets.acted_form import ActedForm
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    button,
    column,
    combo_box,
    label,
    prepare_dialog,
    row,
)

_ABOUT = (
    "An offer keeps some customers who would have left. Say so here, and put into the table the "
    "plain money for each outcome as it is seen. An empty share means no effect."
)
_ABOUT_CAMPAIGN = (
    "If some cases of this table got the action, csdesk must know which. It learns the risk from "
    "the others, and measures the gain against them."
)


class EffectRow(QWidget):
    """One effect, as a sentence to fill in."""

    def __init__(self, table: CostTable, effect: Effect) -> None:
        super().__init__()
        self.action = combo_box("The action", table.actions, lambda: None)
        self.source = combo_box("The outcome that it changes", table.outcomes, lambda: None)
        self.target = combo_box("The outcome that this becomes", table.outcomes, lambda: None)
        self.action.setCurrentText(effect.action)
        self.source.setCurrentText(effect.source)
        self.target.setCurrentText(effect.target)
        self.share = QLineEdit(as_typed(effect.share), placeholderText="e.g. 35%")
        self.share.setAccessibleName("The share that it changes")
        turns, of, into = (label(word, wrap=False) for word in ("turns", "of", "into"))
        self.setLayout(row(self.action, turns, self.share, of, self.source, into, self.target))

    def read(self, if_empty: str) -> Effect:
        """Return the effect as entered, with `if_empty` as its share if none was typed."""
        share = standardise_typed(self.share.text()) or if_empty
        formula = try_formula(share)
        if formula and (formula.constant or 0) > 1 and "%" not in share:
            share += "%"  # 35 can only mean 35%
        choices = self.action, self.source, self.target
        action, source, target = (choice.currentText() for choice in choices)
        return Effect(action, source, target, share)


class EffectsDialog(QDialog):
    """Asks for the effects of the actions, and for the column that says who got an action."""

    def __init__(self, parent: QWidget, state: State, table: CostTable, dataset: Dataset) -> None:
        super().__init__(parent)
        prepare_dialog(self, "What an action changes", 620)
        self._state = state
        self._table = table
        self._dataset = dataset
        self.rows: list[EffectRow] = []
        self._rows = column(spacing=6)
        for effect in table.effects or [None]:
            self._add_row(effect)
        acted = acted_for(
            table, dataset.roles.column(Role.ACTED) or "", dataset.shaping.acted.mapped
        )
        self.campaign = ActedForm(
            dataset.train.table, dataset.target, acted, state.names, "no column: it is no campaign"
        )
        self.measure = QCheckBox("Measure the effect from this campaign")
        self.measure.setChecked(
            not dataset.shaping.acted.column
            or any(asks_to_measure(effect, table) for effect in table.effects)
        )
        self.campaign.changed.connect(self._follow_column)
        self.fault = label()
        more = button("Another effect", self._add_row, "link")
        self.setLayout(
            column(
                label(_ABOUT),
                self._rows,
                row(more, STRETCH),
                label("A past campaign", "heading"),
                label(_ABOUT_CAMPAIGN),
                self.campaign,
                self.measure,
                self.fault,
                STRETCH,
                accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok),
                margin=16,
            )
        )
        self._follow_column()

    def accept(self) -> None:
        """Store the effects and the campaign and close, or else show what is wrong with them."""
        try:
            acted_column, mapped = self.campaign.read()
            is_measured = bool(acted_column) and self.measure.isChecked()
            if_empty = MEASURED if is_measured else ""
            entered = (effect_row.read(if_empty) for effect_row in self.rows)
            effects = tuple(effect for effect in entered if effect.share)
            table = replace(self._table, effects=effects)
            if acted_column and not table.effects:
                raise InputError("Enter the share that the action changes, or have it measured.")
        except InputError as error:
            self.fault.setText(str(error))
            return
        table = to_be_measured(table) if is_measured else table
        self._state.set_costs(table)
        self._state.set_campaign(
            acted_for(table, acted_column, mapped) if acted_column else Acted()
        )
        super().accept()

    def _add_row(self, effect: Effect | None = None) -> None:
        """Add a row for the effect, or for a guess at one.

        The guess is that the last action turns the rarest outcome into the commonest.
        """
        table = self._table
        rarest, *_, commonest = map(table.find_outcome, self._dataset.rarest_first)
        self.rows.append(
            EffectRow(table, effect or Effect(table.actions[-1], rarest, commonest, ""))
        )
        self._rows.addWidget(self.rows[-1])

    def _follow_column(self) -> None:
        """Offer to measure the effect only while a campaign's column is chosen."""
        self.measure.setVisible(self.campaign.column.currentIndex() > 0)

"""The controls around the cost grid."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QMenu, QWidget

from csdesk.engine.costs.editing import (
    add_action,
    add_assumption,
    remove_action,
    restate,
    set_spend,
)
from csdesk.engine.costs.table import Accounting
from csdesk.ui.state.project import State
from csdesk.ui.steps.costs.assumptions import Assumptions
from csdesk.ui.steps.costs.exchange import CostExchange
from csdesk.ui.steps.costs.grid import CostGrid
from csdesk.ui.widgets.basics import STRETCH, button, combo_box, label, menu_button, row
from csdesk.ui.widgets.fields import ComboBox

_UNITS = ("", "€", "$", "£", "hours")


class EditingBar(QWidget):
    """The controls above the grid: add, remove, undo, costs or profit, and the unit."""

    wants_effects = Signal()

    def __init__(self, state: State, grid: CostGrid, assumptions: Assumptions) -> None:
        super().__init__()
        self._state = state
        self._grid = grid
        self._assumptions = assumptions
        self.adding = QMenu(self)
        self.adding.addAction("An action", self._add_action)
        self.adding.addAction(
            "An assumption, such as a rate to use in formulas", self._add_assumption
        )
        self.adding.addAction("An effect of an action on the outcome…", self.wants_effects.emit)
        self._spend = self.adding.addAction(
            "What each action spends from a budget", self._toggle_spend
        )
        self._spend.setCheckable(True)
        self.add_button = menu_button("Add", self.adding)
        self.remove_button = button("Remove", self._remove_action)
        self.undo_button = button("", state.undo, icon="undo")
        self.redo_button = button("", state.redo, icon="redo")
        for control, purpose in (
            (self.remove_button, "Remove the selected action"),
            (self.undo_button, "Undo the last change of the costs"),
            (self.redo_button, "Redo it"),
        ):
            control.setAccessibleName(purpose)
            control.setToolTip(purpose)
        kinds = "costs", "profit"
        self.accounting = combo_box("Show as costs or as profit", kinds, self._restate)
        self.accounting.setToolTip("Switching changes every sign, and so no decision.")
        self.unit = ComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.unit.setAccessibleName("Unit")
        self.unit.addItems(_UNITS)
        self.unit.setMinimumContentsLength(7)
        self.unit.activated.connect(self._set_unit)
        self._unit_text = self.unit.lineEdit()
        assert self._unit_text
        self._unit_text.setPlaceholderText("currency")
        self._unit_text.editingFinished.connect(self._set_unit)
        grid.selectionModel().currentChanged.connect(self.refresh)
        editing = self.add_button, self.remove_button, 12, self.undo_button, self.redo_button
        view = label("Show as", wrap=False), self.accounting, label("in", wrap=False), self.unit
        self.setLayout(row(*editing, STRETCH, *view, spacing=6))

    def refresh(self) -> None:
        """Enable and fill the controls to suit the table and the current cell."""
        costs = self._grid.costs
        self.undo_button.setEnabled(self._state.can_undo)
        self.redo_button.setEnabled(self._state.can_redo)
        is_on_action = 0 <= self._grid.currentIndex().row() < costs.actions
        rows_are_actions = not costs.table.is_transposed(costs.classes)
        self.add_button.setEnabled(rows_are_actions)
        self.remove_button.setEnabled(rows_are_actions and is_on_action and costs.actions > 2)
        self._spend.setChecked(bool(costs.table.spend))
        self.accounting.setCurrentIndex(list(Accounting).index(costs.table.accounting))
        if not (self._unit_text and self._unit_text.isModified()):
            self.unit.setEditText(costs.table.unit)

    def _add_action(self) -> None:
        costs = self._grid.costs
        self._state.set_costs(add_action(costs.table))
        name_cell = costs.index(costs.actions - 1, 0)
        self._grid.setCurrentIndex(name_cell)
        self._grid.edit(name_cell)

    def _add_assumption(self) -> None:
        self._state.set_costs(add_assumption(self._grid.costs.table))
        self._assumptions.name_the_last()

    def _toggle_spend(self) -> None:
        table = self._grid.costs.table
        self._state.set_costs(replace(table, spend=()) if table.spend else set_spend(table, 0, "0"))

    def _remove_action(self) -> None:
        table = self._grid.costs.table
        self._state.set_costs(remove_action(table, table.actions[self._grid.currentIndex().row()]))

    def _restate(self) -> None:
        """Restate the table as costs or as profit, whichever is now chosen."""
        accounting = list(Accounting)[self.accounting.currentIndex()]
        self._state.set_costs(restate(self._grid.costs.table, accounting))

    def _set_unit(self) -> None:
        table = self._grid.costs.table
        unit = self.unit.currentText().strip()
        self.unit.setEditText(unit)  # which marks the text as no longer being typed
        if unit != table.unit:
            self._state.set_costs(replace(table, unit=unit))


class ExchangeBar(QWidget):
    """The menu button that opens, saves, copies and pastes the cost table."""

    def __init__(self, exchange: CostExchange) -> None:
        super().__init__()
        self.transfers = QMenu(self)
        add = self.transfers.addAction
        add("Open a CSV or Weka file…", exchange.ask_to_open)
        add("Save as CSV…", partial(exchange.ask_to_save, "."))
        add("Save with semicolons and decimal commas…", partial(exchange.ask_to_save, ","))
        self.transfers.addSeparator()
        add("Copy the table", exchange.copy_table)
        add("Paste", exchange.paste)
        self.transfers.addSeparator()
        add("Start from ordered grades…", exchange.offer_grades)
        self.setLayout(row(menu_button("Open, save, copy", self.transfers)))

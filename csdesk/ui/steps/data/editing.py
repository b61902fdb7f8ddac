"""What the Data step can do to a column: add, edit, name and remove it, and give it a role."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from csdesk.engine.base.findings import InputError
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.table import Made
from csdesk.engine.data.target import is_amount
from csdesk.ui.files.transfers import Transfers
from csdesk.ui.state.project import State
from csdesk.ui.steps.data.column_dialog import ColumnDialog, OutcomeDialog
from csdesk.ui.steps.data.history_dialog import HistoryDialog
from csdesk.ui.steps.data.names_dialog import NamesDialog


class ColumnEditing:
    def __init__(self, state: State, transfers: Transfers) -> None:
        self._state, self._transfers = state, transfers

    @property
    def _window(self) -> QWidget:
        return self._transfers.owner.window()

    def ask_to_add(self) -> None:
        if data := self._state.data:
            ColumnDialog(self._window, self._state, data).open()

    def ask_for_history(self) -> None:
        if data := self._state.data:
            dialog = HistoryDialog(self._window, self._state, data)
            dialog.adopted.connect(self._offer_outcome)
            dialog.open()

    def ask_to_edit(self, name: str) -> None:
        """Open a column's formula, or the history that it summarises."""
        if not (data := self._state.data):
            return
        if step := data.recipe.step(name):
            ColumnDialog(self._window, self._state, data, step).open()
        elif data.table.column(name).made is Made.BY_HISTORY:
            self.ask_for_history()

    def ask_for_names(self, name: str) -> None:
        if data := self._state.data:
            with_codes = data.roles[name] is not Role.TARGET  # its classes have names of their own
            NamesDialog(self._window, self._state, data.table, name, with_codes).open()

    def remove(self, names: Sequence[str]) -> None:
        if data := self._state.data:
            self._transfers.read(lambda _: data.without_steps(names), self._state.edit_data)

    def set_target(self, name: str) -> None:
        """An amount leads to the rule that makes an outcome of it."""
        if not (data := self._state.data):
            return
        if is_amount(data.table.column(name)):
            OutcomeDialog(self._window, self._state, data, name).open()
        else:
            self._state.set_roles(data.roles.assign(name, Role.TARGET))

    def set_role(self, names: Sequence[str], role: Role) -> None:
        if role is Role.TARGET:
            self.set_target(names[0])
        elif data := self._state.data:
            roles, afterwards = data.roles, (self._state.roles or data.roles).afterwards
            try:
                for name in (name for name in roles.recipe.lineage(names) if name in names):
                    roles = roles.assign(name, role)
                    if role is Role.FEATURE and (name in roles.afterwards or name in afterwards):
                        roles = roles.as_known(name)
            except InputError as error:
                self._transfers.refuse(str(error))
            else:
                self._state.set_roles(roles)

    def _offer_outcome(self) -> None:
        """A history with days for the outcome is there to give the target."""
        data = self._state.data
        history = data.recipe.history if data else None
        if data and history and history.outcome_days and not data.roles.column(Role.TARGET):
            self.set_target(next(each.name for each in history.summaries if each.is_later))

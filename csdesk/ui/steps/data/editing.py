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
    """The commands that change the table's columns, most of them through a dialog."""

    def __init__(self, state: State, transfers: Transfers) -> None:
        self._state = state
        self._transfers = transfers

    @property
    def _window(self) -> QWidget:
        return self._transfers.owner.window()

    def ask_to_add(self) -> None:
        """Open the dialog that adds a computed column."""
        if data := self._state.data:
            ColumnDialog(self._window, self._state, data).open()

    def ask_for_history(self) -> None:
        """Open the dialog that summarises a history."""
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
        """Open the dialog that names a column and its codes."""
        if data := self._state.data:
            with_codes = data.roles[name] is not Role.TARGET  # its classes have names of their own
            NamesDialog(self._window, self._state, data.table, name, with_codes).open()

    def remove(self, names: Sequence[str]) -> None:
        """Remove these computed columns, in the background."""
        if data := self._state.data:
            self._transfers.read(lambda _: data.without_steps(names), self._state.edit_data)

    def set_target(self, name: str) -> None:
        """Make a column the target. For an amount, ask for the rule that makes an outcome of it."""
        if not (data := self._state.data):
            return
        if is_amount(data.table.column(name)):
            OutcomeDialog(self._window, self._state, data, name).open()
        else:
            self._state.set_roles(data.roles.assign(name, Role.TARGET))

    def set_role(self, names: Sequence[str], role: Role) -> None:
        """Give the columns this role, or report why they cannot have it.

        Only the first can become the target. A column that counted as known only afterwards is
        confirmed as known when it is made a feature.
        """
        if role is Role.TARGET:
            self.set_target(names[0])
        elif data := self._state.data:
            roles = data.roles
            afterwards = (self._state.roles or data.roles).afterwards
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
        """Make the target from the history's first later summary, if there is no target yet.

        A history has days for the outcome only in order to give the target.
        """
        data = self._state.data
        history = data.recipe.history if data else None
        if data and history and history.outcome_days and not data.roles.column(Role.TARGET):
            self.set_target(next(summary.name for summary in history.summaries if summary.is_later))

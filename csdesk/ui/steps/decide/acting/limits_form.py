"""The limits, each as a sentence with fields in it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from csdesk.engine.costs.table import CostTable
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.policy import Policy
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    count_box,
    label,
    menu_button,
    offer,
    panel,
    percent_box,
    row,
    show_value,
)

_KINDS = {
    LimitKind.CASES: "At most so many cases in a batch",
    LimitKind.SHARE: "At most a share of the cases",
    LimitKind.BUDGET: "A budget for a batch",
    LimitKind.RECALL: "At least a share of one outcome",
}
_FIRST_AMOUNTS = {
    LimitKind.CASES: 100.0,
    LimitKind.SHARE: 0.1,
    LimitKind.BUDGET: 1000.0,
    LimitKind.RECALL: 0.9,
}


class LimitRow(QWidget):
    """One limit, as a sentence with fields in it."""

    def __init__(
        self, kind: LimitKind, on_change: Callable[[], None], on_remove: Callable[[], None]
    ) -> None:
        super().__init__()
        self.kind = kind
        self._scale = 100 if kind in (LimitKind.SHARE, LimitKind.RECALL) else 1
        self.action = combo_box("The limited action", [], on_change)
        self.outcome = combo_box("The outcome to catch", [], on_change)
        is_percentage = self._scale > 1
        decimals = 0 if kind is LimitKind.CASES else 2
        most = 100 if is_percentage else 1e12
        self.amount = percent_box("The limit's amount", decimals, on_change, most=most)
        self.amount.setSuffix("%" if is_percentage else "")
        self.amount.setFixedWidth(80 if is_percentage else 110)
        self.remove_button = button("Remove", on_remove, kind="link")
        sentences: dict[LimitKind, Sequence[QWidget | str]] = {
            LimitKind.CASES: (self.action, "for at most", self.amount, "cases"),
            LimitKind.SHARE: (self.action, "for at most", self.amount, "of the cases"),
            LimitKind.BUDGET: ("Spend at most", self.amount),
            LimitKind.RECALL: (self.action, "for at least", self.amount, "of", self.outcome),
        }
        parts = (
            label(part, wrap=False) if isinstance(part, str) else part for part in sentences[kind]
        )
        self.setLayout(row(*parts, STRETCH, self.remove_button, spacing=6))
        for choice in (self.action, self.outcome):
            choice.setMaximumWidth(140)

    @property
    def limit(self) -> Limit:
        """The limit as its fields now state it."""
        size = self.amount.value() / self._scale
        return Limit(self.kind, self.action.currentText(), size, self.outcome.currentText())

    def show_limit(self, limit: Limit, table: CostTable) -> None:
        """Fill in the fields, and offer the table's actions and outcomes."""
        offer(self.action, table.actions, limit.action)
        offer(self.outcome, table.outcomes, limit.outcome)
        show_value(self.amount, round(limit.amount * self._scale, 2))


class LimitsForm(QWidget):
    """The list of limits, with a menu that adds one and a field for the size of a batch."""

    edited = Signal(object)  # changes to the scenario

    def __init__(self) -> None:
        super().__init__()
        self._policy: Policy | None = None
        self._limits: tuple[Limit, ...] = ()  # with the edits that have no result yet
        self.rows: list[LimitRow] = []
        self.adding = QMenu(self)
        for kind, text in _KINDS.items():
            self.adding.addAction(text, partial(self._add, kind))
        self.batch = count_box(
            "The cases in a batch",
            "how many?",
            lambda cases: self.edited.emit({"batch": cases or None}),
        )
        self._batch_row = panel(
            row(
                label("One batch, such as a week, has", wrap=False),
                self.batch,
                label("cases", wrap=False),
                STRETCH,
                spacing=6,
            )
        )
        self._list = column(spacing=4)
        top = row(
            label("Is an action limited?", "heading"), menu_button("Add a limit", self.adding)
        )
        top.setStretch(0, 1)
        self.setLayout(column(top, self._list, self._batch_row, spacing=4))

    def show_policy(self, policy: Policy) -> None:
        """Show the policy's limits. The rows are made anew only if their kinds have changed."""
        self._policy = policy
        self._limits = policy.limits
        shown_kinds = [limit_row.kind for limit_row in self.rows]
        if shown_kinds != [limit.kind for limit in policy.limits]:
            for outdated in self.rows:
                outdated.hide()
                outdated.deleteLater()
            self.rows = [
                LimitRow(limit.kind, partial(self._edit, at), partial(self._remove, at))
                for at, limit in enumerate(policy.limits)
            ]
            for limit_row in self.rows:
                self._list.addWidget(limit_row)
        for limit_row, limit in zip(self.rows, policy.limits, strict=True):
            limit_row.show_limit(limit, policy.rule.table)
        self._batch_row.setVisible(any(limit.is_per_batch for limit in policy.limits))
        show_value(self.batch, min(policy.batch or 0, self.batch.maximum()))

    def _add(self, kind: LimitKind) -> None:
        """Add a limit of this kind, on the action that is likeliest to need one."""
        if self._policy:
            rule = self._policy.rule
            limited = {limit.action for limit in self._limits}
            actions = [rule.table.actions[index] for index in rule.action_priority]
            # The usual action is the last to need a limit, and one that has a limit is next.
            usual = rule.table.actions[rule.right_actions[rule.class_priority[-1]]]
            action = min(actions, key=lambda name: (name == usual, name in limited))
            self.edited.emit({"limits": (*self._limits, Limit(kind, action, _FIRST_AMOUNTS[kind]))})

    def _edit(self, index: int) -> None:
        self._limits = *self._limits[:index], self.rows[index].limit, *self._limits[index + 1 :]
        self.edited.emit({"limits": self._limits})

    def _remove(self, index: int) -> None:
        self.edited.emit({"limits": self._limits[:index] + self._limits[index + 1 :]})

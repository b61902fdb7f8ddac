"""How the cases to come differ from the table: in their class shares, or by a limit."""

from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QFrame, QScrollArea

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.evaluation.verdict import describe_limit
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.tab import Tab
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.basics import (
    STRETCH,
    column,
    combo_box,
    label,
    offer,
    panel,
    percent_box,
    row,
    show_value,
)
from csdesk.ui.widgets.plot import Plot

_KINDS = {
    None: "No limit",
    LimitKind.CASES: "At most so many cases in a file",
    LimitKind.SHARE: "At most a share of the cases",
    LimitKind.RECALL: "At least a share of one outcome",
}
_FIRST_AMOUNTS = {LimitKind.CASES: 100.0, LimitKind.SHARE: 0.1, LimitKind.RECALL: 0.9}
_NO_LIMIT = "Without one, every case gets the action that is cheapest for it."


class RealityTab(Tab):
    title = "Shares and limits"

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.rates: dict[str, QDoubleSpinBox] = {}
        self._rates_form, self._rates_for = QFormLayout(), object()
        self.plot = Plot("The adjusted chance against the forest's")
        self.kind = combo_box("Kind of limit", _KINDS.values(), self._change_kind)
        self.action = combo_box("The limited action", [], self._apply_limit)
        self.outcome = combo_box("The outcome to catch", [], self._apply_limit)
        self.amount = percent_box("Amount", 0, self._apply_limit)
        self.effect = label()

        self._limit_form = QFormLayout()
        for name, field in (
            ("Limit", self.kind),
            ("Action", self.action),
            ("Amount", self.amount),
            ("Outcome", self.outcome),
        ):
            self._limit_form.addRow(name, field)
        controls = QScrollArea(widgetResizable=True)
        controls.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        controls.setFrameShape(QFrame.Shape.NoFrame)
        controls.setWidget(
            panel(
                column(
                    label("Is an action limited?", "heading"),
                    self._limit_form,
                    self.effect,
                    10,
                    label("Is an outcome rarer or commoner in reality?", "heading"),
                    self._rates_form,
                    STRETCH,
                )
            )
        )
        sides = row(controls, column(self.plot, self.plot.legend, spacing=4), spacing=24)
        for side in (0, 1):
            sides.setStretch(side, 1)
        self.set_content(sides)

    def follow_run(self) -> None:
        self.plot.clear_all()
        self.effect.clear()
        if run := self.run:
            self.messages.show_findings([])
            self._show_rates(run)
            self._show_limit(run)
            self._draw(run)

    def _show_rates(self, run: Run) -> None:
        dataset = run.dataset
        shares = dict(zip(dataset.classes, dataset.class_shares.tolist(), strict=True))
        if shares != self._rates_for:
            self._rates_for, self.rates = shares, {}
            while self._rates_form.rowCount():
                self._rates_form.removeRow(0)
            for name in dataset.rarest_first[: 1 if len(shares) == 2 else None]:
                field = percent_box(f"The real share of {name}", 4, self._apply_rates, most=99.9999)
                field.setSpecialValueText("not stated")
                self.rates[name] = field
                text = f"{quote(name)}: {percent(shares[name])} here, and really"
                self._rates_form.addRow(label(text, wrap=False), field)
        for name, field in self.rates.items():
            show_value(field, round(100 * dict(run.spec.scenario.base_rates).get(name, 0), 4))

    def _show_limit(self, run: Run) -> None:
        model, limit, spending = run.model, run.model.policy.limit, run.card.evaluation.spending
        assert spending
        actions = [model.costs.actions[each] for each in model.policy.rule.action_priority]
        self.kind.setCurrentText(_KINDS[limit.kind if limit else None])
        offer(self.action, actions, limit.action if limit else None)
        offer(self.outcome, run.dataset.rarest_first, limit.outcome if limit else None)
        for field in (self.action, self.amount, self.outcome):
            is_needed = limit and (field is not self.outcome or limit.kind is LimitKind.RECALL)
            self._limit_form.setRowVisible(field, bool(is_needed))
        self.effect.setText(describe_limit(limit, spending, model.costs) if limit else _NO_LIMIT)
        if limit:
            in_cases = limit.kind is LimitKind.CASES
            with QSignalBlocker(self.amount):
                self.amount.setDecimals(0 if in_cases else 2)
                self.amount.setMaximum(1e9 if in_cases else 100)
                self.amount.setSuffix("" if in_cases else "%")
                self.amount.setValue(limit.amount * (1 if in_cases else 100))

    def _draw(self, run: Run) -> None:
        """Elkan's Figure 1, for the rarest class of those that have a rate."""
        dataset, population, theme = run.dataset, run.model.policy.population, current_theme()
        name = next(
            (name for name, field in self.rates.items() if field.value()), dataset.rarest_first[0]
        )
        chances = np.linspace(0, 1, 401)
        self.plot.add_curve(100 * chances, 100 * chances, "unchanged", theme.muted)
        if population:
            adjusted = population.against_the_rest(dataset.classes.index(name), chances)
            self.plot.add_curve(
                100 * chances, 100 * adjusted, "adjusted to the real shares", theme.accent
            )
        self.plot.title_axes(
            f"Chance of {quote(name)} in the table, in %", "Chance in reality, in %"
        )

    def _apply_rates(self) -> None:
        rates = tuple(
            (name, field.value() / 100) for name, field in self.rates.items() if field.value()
        )
        self._apply(base_rates=rates)

    def _change_kind(self) -> None:
        kind = list(_KINDS)[self.kind.currentIndex()]
        self._apply(limit=self._limit(kind, _FIRST_AMOUNTS[kind]) if kind else None)

    def _apply_limit(self) -> None:
        if limit := self._state.scenario.limit:
            amount = self.amount.value() / (1 if limit.kind is LimitKind.CASES else 100)
            self._apply(limit=self._limit(limit.kind, amount))

    def _limit(self, kind: LimitKind, amount: float) -> Limit:
        return Limit(kind, self.action.currentText(), amount, self.outcome.currentText())

    def _apply(self, **changes: Any) -> None:
        try:
            self._state.change_scenario(**changes)
        except InputError as error:
            message = f"{error} The result is still for the earlier ones."
            self.messages.show_findings([Finding("bad_input", Severity.ERROR, message)])
        else:
            self.messages.show_findings([])

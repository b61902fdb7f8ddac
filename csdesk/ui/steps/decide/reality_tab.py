"""How the cases to come differ from the table: in their class shares, or by a limit."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QFrame, QScrollArea

from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.scenarios import LimitCurve, vary_limit
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.costs.editing import set_spend
from csdesk.engine.evaluation.verdict import describe_effects, name_baseline
from csdesk.engine.model.limits import LimitKind
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.limits_form import LimitsForm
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

_NO_LIMIT = "Without one, every case gets the action that is cheapest for it."
_ADJUSTED = "The chances at the real shares"
_AXES = {
    LimitKind.CASES: "Most cases in a batch",
    LimitKind.SHARE: "Greatest share of the cases, in %",
    LimitKind.BUDGET: "Budget for a batch",
    LimitKind.RECALL: "Least share of the outcome, in %",
}


class RealityTab(Tab):
    title = "Shares and limits"

    wants_costs = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._curve: Stage[LimitCurve] = self.add_stage(self._draw)
        self.rates: dict[str, QDoubleSpinBox] = {}
        self._rates_form, self._rates_for = QFormLayout(), object()
        self.plot = Plot("The saving against a limit, or the adjusted chance")
        self.view = combo_box("What the plot shows", [], self._follow_view)
        self.view.setMaximumWidth(440)
        self.limits = LimitsForm()
        self.limits.edited.connect(self._edit_limits)
        self.effect = label()
        self.messages.fix_chosen.connect(self._add_spend)

        controls = QScrollArea(widgetResizable=True)
        controls.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        controls.setFrameShape(QFrame.Shape.NoFrame)
        controls.setWidget(
            panel(
                column(
                    self.limits,
                    self.effect,
                    10,
                    label("Is an outcome rarer or commoner in reality?", "heading"),
                    self._rates_form,
                    STRETCH,
                )
            )
        )
        sides = row(controls, column(self.view, self.plot, self.plot.legend, spacing=4), spacing=24)
        for side in (0, 1):
            sides.setStretch(side, 1)
        self.set_content(sides)

    def follow_run(self) -> None:
        self.effect.clear()
        if run := self.run:
            self.messages.show_findings([])
            self._show_rates(run)
            self._show_limits(run)
        self._follow_view()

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

    def _show_limits(self, run: Run) -> None:
        policy, spending = run.model.policy, run.card.evaluation.spending
        assert spending
        self.limits.show_policy(policy)
        effects = describe_effects(replace(policy, threshold=None), spending)
        self.effect.setText("\n".join(effects) or _NO_LIMIT)
        views = [
            f"Vary the limit: {each.describe(policy.rule.table.unit)}" for each in policy.limits
        ]
        at = self.view.currentIndex() if self.view.count() == len(views) + 1 else len(views) - 1
        offer(self.view, [*views, _ADJUSTED])
        self.view.setCurrentIndex(max(at, 0))
        self.view.setVisible(bool(views))

    def _follow_view(self) -> None:
        run, at = self.run, self.view.currentIndex()
        is_limit = run and at < len(run.model.policy.limits)
        self._curve.follow(
            partial(vary_limit, run.assessment, run.scenario, at) if run and is_limit else None
        )
        self._draw()

    def _draw(self) -> None:
        self.plot.clear_all()
        if self.run and self._curve.value:
            self._draw_limit(self.run, self._curve.value)
        elif self.run and self.view.currentText() == _ADJUSTED:
            self._draw_rates(self.run)

    def _draw_limit(self, run: Run, curve: LimitCurve) -> None:
        theme, limit, spending = current_theme(), curve.limit, run.card.evaluation.spending
        assert spending
        scale, volume = 1 if limit.is_per_batch else 100, spending.volume
        name = f"against {name_baseline(spending)}"
        self.plot.add_curve(scale * curve.amounts, curve.saved * (volume or 1), name, theme.accent)
        self.plot.add_line(scale * limit.amount, 90, "your limit", theme.warning)
        self.plot.title_axes(_AXES[limit.kind], "Saved a year" if volume else "Saved per case")

    def _draw_rates(self, run: Run) -> None:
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
        self.change(base_rates=rates)

    def _edit_limits(self, changes: dict[str, Any]) -> None:
        has_budget = any(each.kind is LimitKind.BUDGET for each in changes.get("limits", ()))
        if has_budget and self.state.costs and not self.state.costs.spend:
            message = "A budget needs to know what each action takes from it."
            fix = Fix("Enter that with the costs", partial(set_spend, row=0, text="0"))
            self.messages.show_findings([Finding("no_spend", Severity.NOTE, message, fixes=(fix,))])
        else:
            self.change(**changes)

    def _add_spend(self, fix: Fix) -> None:
        self.state.set_costs(fix.apply(self.state.costs))
        self.wants_costs.emit()

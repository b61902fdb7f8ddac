"""What follows if one cost is wrong."""

from functools import partial

import pyqtgraph as pg

from csdesk.engine.analysis.what_if import NEAR_THE_BEST, WhatIf, vary_cost
from csdesk.engine.base.wording import amount, figure, percent
from csdesk.engine.costs.table import CostTable
from csdesk.ui.stage import Stage
from csdesk.ui.steps.decide.tab import Tab
from csdesk.ui.theme import current_theme, series_colour, tint
from csdesk.ui.widgets.basics import STRETCH, column, combo_box, label, offer, row
from csdesk.ui.widgets.plot import Plot


class WhatIfTab(Tab):
    title = "What if"

    def __init__(self) -> None:
        super().__init__()
        self._varied: Stage[WhatIf] = self.add_stage(self._draw)
        self.action = combo_box("The action whose cost varies", [], self._follow_cell)
        self.outcome = combo_box("The outcome whose cost varies", [], self._follow_cell)
        self.savings = Plot("Saving as the cost varies")
        self.changes = Plot("Decisions that change")
        self.reading = label()
        cell = row(
            label("Vary the figure for", wrap=False),
            self.action,
            label("when it turns out", wrap=False),
            self.outcome,
            STRETCH,
        )
        plots = row(self.savings, self.changes)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self.set_content(column(cell, plots, self.savings.legend, self.reading, spacing=6))

    def follow_run(self) -> None:
        """It starts with missing the rarest outcome, which is most often the guess."""
        if self.run:
            rule = self.run.model.policy.rule
            usual = rule.right_actions[rule.class_priority[-1]]
            order = sorted(rule.action_priority, key=lambda action: action != usual)
            offer(self.action, [rule.table.actions[action] for action in order])
            offer(self.outcome, self.run.dataset.rarest_first)
        self._follow_cell()

    def _follow_cell(self) -> None:
        work = None
        if self.run:
            costs = self.run.model.costs
            cell = (
                costs.actions.index(self.action.currentText()),
                costs.outcomes.index(self.outcome.currentText()),
            )
            work = partial(vary_cost, self.run.assessment, *cell)
        self._varied.follow(work)

    def _draw(self) -> None:
        varied, theme = self._varied.value, current_theme()
        self.reading.clear()
        for plot in (self.savings, self.changes):
            plot.clear_all()
        if not (varied and self.run):
            return
        costs, values = self.run.model.costs, varied.values
        stated = f"its {costs.accounting}"
        bottom = (
            f"Times {stated} in the table"
            if varied.is_factor
            else f"{costs.accounting.capitalize()} of that case"
        )
        self.savings.add_curve(values, varied.saved_as_now, "deciding as now", theme.accent)
        self.savings.add_curve(values, varied.saved_anew, "deciding anew", series_colour(1))
        self.changes.add_curve(values, 100 * varied.changed, "", series_colour(1))
        for plot, left in (
            (self.savings, "Saved per case"),
            (self.changes, "Decisions that change, in %"),
        ):
            steady = values[list(varied.steady)]
            plot.addItem(
                pg.LinearRegionItem(
                    steady, brush=tint(theme.good), pen=pg.mkPen(None), movable=False
                )
            )
            plot.add_line(values[varied.stated], 90, "as in the table", theme.muted)
            plot.title_axes(bottom, left)
        self.savings.add_to_legend("where the present rule is near the best", theme.good)
        self.reading.setText(_describe(varied, costs))


def _describe(varied: WhatIf, costs: CostTable) -> str:
    low, high = sorted(varied.values[list(varied.steady)])
    if varied.is_factor:
        reach = f"from {figure(low, 'g')} to {figure(high, 'g')} times the formula"
    else:
        reach = f"from {amount(low, costs.unit)} to {amount(high, costs.unit)}"
    whole = ", which is all that was tried" if varied.steady == (0, len(varied.values) - 1) else ""
    return (
        f"The present rule is expected to keep {percent(1 - NEAR_THE_BEST)} of the possible saving "
        f"{reach}{whole}. Savings are against the best single action at each value."
    )

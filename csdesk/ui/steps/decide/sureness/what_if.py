"""What follows if an assumption or a cost is wrong."""

from functools import partial

import numpy as np
import pyqtgraph as pg

from csdesk.engine.analysis.what_if import (
    NEAR_THE_BEST,
    SWING,
    Swing,
    WhatIf,
    rank_quantities,
    vary,
)
from csdesk.engine.base.wording import amount, figure, percent
from csdesk.engine.costs.quantities import Quantity, list_quantities
from csdesk.engine.evaluation.verdict import name_period
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme, series_colour, tint
from csdesk.ui.widgets.bar_plots import SwingPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    column,
    combo_box,
    from_the_top,
    label,
    offer,
    panel,
    row,
)
from csdesk.ui.widgets.plot import Plot
from csdesk.ui.widgets.stack import Stack

_VIEWS = "Which assumptions matter most", "Vary one of them"
_VARYING = 1
_MOST_BARS = 8
_ABOUT_BARS = (
    "Each moves wherever it occurs in the costs, and the decisions stay as they are. Click a bar "
    "to vary it further. To vary another number, make it an assumption in the Costs step."
)


class WhatIfView(View):
    """Ranks the assumptions by how far they move the gain, and varies one of them."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._ranked: Stage[list[Swing]] = self.add_stage(self._draw_ranking)
        self._varied: Stage[WhatIf] = self.add_stage(self._draw)
        self._subjects: list[Quantity] = []
        self.view = combo_box("What to show", _VIEWS, self._follow_view)
        self.subject = combo_box("The assumption that varies", [], self._follow_view)
        self.swings = SwingPlot()
        self.swings.chosen.connect(self._vary_bar)
        self.savings = Plot("Saving as the figure varies")
        self.changes = Plot("Decisions that change")
        self.reading = label()

        plots = row(self.savings, self.changes)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self._pages = Stack()
        self._pages.addWidget(
            panel(from_the_top(self.swings, self.swings.legend, label(_ABOUT_BARS, "muted")))
        )
        self._pages.addWidget(panel(column(plots, self.savings.legend, self.reading, spacing=4)))
        self.setLayout(column(row(self.view, self.subject, STRETCH), self._pages, spacing=6))

    def follow_result(self) -> None:
        if run := self.run:
            self._subjects = list_quantities(run.model.costs)
            offer(self.subject, [run.model.in_words(quantity.title) for quantity in self._subjects])
        self._follow_view()

    def _follow_view(self) -> None:
        """Turn to the chosen view, and start the work that it needs."""
        run = self.run
        view = self.view.currentIndex()
        self._pages.setCurrentIndex(view)
        self.subject.setVisible(view == _VARYING)
        ranking = varying = None
        if run and view == _VARYING and self._subjects:
            varying = partial(
                vary, run.assessment, run.scenario, self._subjects[self.subject.currentIndex()]
            )
        elif run:
            ranking = partial(rank_quantities, run.assessment, run.scenario)
        self._ranked.follow(ranking)
        self._varied.follow(varying)

    def _vary_bar(self, index: int) -> None:
        """Vary the assumption whose bar was clicked. `index` counts the bars in ranked order."""
        if swings := self._ranked.value:
            self.subject.setCurrentIndex(self._subjects.index(swings[index].quantity))
            self.view.setCurrentIndex(_VARYING)
            self._follow_view()

    def _draw_ranking(self) -> None:
        swings = (self._ranked.value or [])[:_MOST_BARS]
        run = self.run
        self.swings.clear_all()
        if not (swings and run and (spending := run.card.evaluation.spending)):
            return
        scale = spending.decided_a_year or 1
        names = [run.model.in_words(swing.quantity.title) for swing in swings]
        lower, higher = scale * np.array([swing[1:] for swing in swings]).T
        ends = {
            f"if it is {percent(SWING)} smaller": lower,
            f"if it is {percent(SWING)} larger": higher,
        }
        self.swings.draw(
            names,
            scale * spending.against.saved,
            ends,
            run.model.in_words(f"Gain {name_period(spending)}"),
        )

    def _draw(self) -> None:
        """Plot the gain, and the share of decisions that change, as the assumption varies."""
        varied = self._varied.value
        theme = current_theme()
        self.reading.clear()
        for plot in (self.savings, self.changes):
            plot.clear_all()
        if not (varied and self.run):
            return
        quantity = varied.quantity
        scale = self.run.spending.decided_a_year or 1
        values = varied.values * (100 if quantity.is_share else 1)
        x_title = self.run.model.in_words(quantity.title)
        if quantity.constant is None:
            x_title += ", times its value"
        elif quantity.is_share:
            x_title += ", in %"
        self.savings.add_curve(
            values, scale * varied.saved_as_now, "the rule as it stands", theme.accent
        )
        self.savings.add_curve(values, scale * varied.saved_anew, "retuned", series_colour(1))
        self.changes.add_curve(values, 100 * varied.changed, "", series_colour(1))
        for plot, y_title in (
            (self.savings, self.run.model.in_words(f"Gain {name_period(self.run.spending)}")),
            (self.changes, "Decisions that change, in %"),
        ):
            steady = values[list(varied.steady)]
            plot.addItem(
                pg.LinearRegionItem(
                    steady, brush=tint(theme.good), pen=pg.mkPen(None), movable=False
                )
            )
            plot.add_line(values[varied.stated], 90, "as in the table", theme.muted)
            plot.title_axes(x_title, y_title)
        self.savings.add_to_legend("where the present rule is near the best", theme.good)
        self.reading.setText(_describe(varied))


def _describe(varied: WhatIf) -> str:
    """Say over which range of the assumption the rule needs no retuning."""
    low, high = sorted(varied.values[list(varied.steady)])
    if varied.quantity.constant is None:
        reach = f"from {figure(low, 'g')} to {figure(high, 'g')} times the value"
    elif varied.quantity.is_share:
        reach = f"from {percent(low)} to {percent(high)}"
    else:
        reach = f"from {amount(low)} to {amount(high)}"
    whole = ", which is all that was tried" if varied.steady == (0, len(varied.values) - 1) else ""
    return (
        f"The rule needs no retuning {reach}{whole}: there it is expected to earn at least "
        f"{percent(1 - NEAR_THE_BEST)} of what a retuned one would."
    )

"""The pictures that suit the current table, one at a time."""

from collections.abc import Sequence

from PySide6.QtWidgets import QTabWidget, QWidget

from csdesk.engine.costs.amounts import AmountFit
from csdesk.engine.costs.implications import Implications
from csdesk.engine.costs.sentences import describe_fit, describe_normal_form, describe_win
from csdesk.ui.widgets.basics import STRETCH, column, label, panel
from csdesk.ui.widgets.cost_plots import (
    AmountsPlot,
    ExpectedCostPlot,
    RegionsPlot,
    SwitchCurvePlot,
    SwitchHistogramPlot,
)
from csdesk.ui.widgets.tables import RowsTable, TextColumn


class Picture(QTabWidget):
    """Tabs with the plots and tables that show what the costs imply."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: Implications | None = None
        self.lines = ExpectedCostPlot()
        self.normal_form = label()
        self.curves = SwitchCurvePlot()
        self.histogram = SwitchHistogramPlot()
        self.regions = RegionsPlot()
        self.wins = RowsTable("When each action is chosen")
        self.wins.verticalHeader().hide()
        self.wins.horizontalHeader().setStretchLastSection(True)
        plots = self.curves, self.histogram, self.regions
        self._page_of = {plot: panel(column(plot.legend, plot, spacing=4)) for plot in plots}
        self.amounts = AmountsPlot()
        self.amounts_text = label(kind="muted")
        self._amounts_page = panel(
            column(self.amounts.legend, self.amounts, self.amounts_text, spacing=4)
        )
        self._lines_page = panel(column(self.lines.legend, self.lines, spacing=4))
        self._normal_form_page = panel(column(6, self.normal_form, STRETCH))

    def draw(self, implied: Implications, amounts: Sequence[AmountFit] = ()) -> None:
        """Draw each picture that applies to these implications, and offer it as a tab."""
        if implied is self._shown:
            return
        self._shown = implied
        table = implied.rule.table
        typical = ", typical case" if table.variables else ""
        pages: dict[str, QWidget] = {}
        if amounts:
            self.amounts.draw(amounts)
            self.amounts_text.setText(describe_fit(amounts[0], "training"))
            pages["Estimates"] = self._amounts_page
        if implied.bands:
            self.lines.draw(implied)
            self.normal_form.setText(describe_normal_form(implied))
            pages[f"Expected {table.accounting.word}"] = self._lines_page
        if implied.curves:
            self.curves.draw(implied, implied.curves)
            pages["Switch by case"] = self._page_of[self.curves]
        if implied.histogram:
            self.histogram.draw(implied, implied.histogram)
            pages["Spread"] = self._page_of[self.histogram]
        if implied.normal_form:
            pages["Simplest form"] = self._normal_form_page
        if len(table.outcomes) == 3:
            self.regions.draw(implied)
            pages[f"Regions{typical}"] = self._page_of[self.regions]
        if implied.wins:
            texts = [describe_win(win, table.outcomes) for win in implied.wins.values()]
            actions = TextColumn("Action", table.actions.__getitem__)
            self.wins.fill([actions, TextColumn("Is chosen", texts.__getitem__)], texts)
            pages[f"When each wins{typical}"] = self.wins
        self._show_pages(pages)

    def _show_pages(self, pages: dict[str, QWidget]) -> None:
        """Make these the tabs, by title, and stay on the current page if it is among them."""
        if list(pages) == [self.tabText(tab) for tab in range(self.count())]:
            return
        current = self.currentWidget()
        self.clear()
        for title, page in pages.items():
            self.addTab(page, title)
        self.setCurrentIndex(max(0, self.indexOf(current)))

"""How common each outcome is in reality, where that is not as in the table."""

import numpy as np
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.wording import percent, quote
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.basics import (
    STRETCH,
    column,
    label,
    percent_box,
    row,
    scrolling,
    show_value,
    stretching,
)
from csdesk.ui.widgets.plot import Plot

_ABOUT = (
    "If the table is a sample with more or less of an outcome, state its real share. "
    "The chances, the decisions and the saving then follow."
)


class SharesView(View):
    """Takes the real share of each outcome, and plots how that moves the chances."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.rates: dict[str, QDoubleSpinBox] = {}
        self._rates_form = QFormLayout()
        self._rates_for = object()
        self.plot = Plot("The chances at the real shares")
        controls = scrolling(column(label(_ABOUT, "muted"), self._rates_form, STRETCH))
        sides = row(controls, column(self.plot, self.plot.legend, spacing=4), spacing=24)
        self.setLayout(stretching(sides, 1, 1))

    def follow_result(self) -> None:
        self.plot.clear_all()
        if run := self.run:
            self._show_rates(run)
            self._draw_rates(run)

    def _show_rates(self, run: Run) -> None:
        """Show a field for each outcome's real share. Of two outcomes, only the rarer has one."""
        dataset = run.dataset
        shares = dict(zip(dataset.classes, dataset.class_shares.tolist(), strict=True))
        if shares != self._rates_for:
            self._rates_for = shares
            self.rates = {}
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

    def _draw_rates(self, run: Run) -> None:
        """Plot the adjusted chance against the table's, as in Elkan's Figure 1.

        It is for the rarest class that has a real share, or else the rarest of all.
        """
        dataset = run.dataset
        population = run.model.policy.population
        theme = current_theme()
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

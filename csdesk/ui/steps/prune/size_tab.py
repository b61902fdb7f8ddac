"""Accuracy and saving against the forest's size, and the ways to choose one."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from csdesk.engine.base.wording import amounts_like, count, figure, file_size
from csdesk.engine.report.figures import write_tradeoff
from csdesk.engine.selection.options import BY_SURVEY, Allowance, Exact, Pick
from csdesk.engine.selection.sentences import describe_candidate, describe_making
from csdesk.engine.selection.survey import Candidate
from csdesk.engine.selection.tradeoff import Means, Tradeoff
from csdesk.ui.state.pruning import PruningState
from csdesk.ui.steps.prune.axes import PANEL_WIDTH
from csdesk.ui.steps.prune.budget import BudgetField
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    label,
    panel,
    row,
    show_value,
)
from csdesk.ui.widgets.fields import DecimalBox
from csdesk.ui.widgets.path_plot import SizePlot
from csdesk.ui.widgets.pictures import Views
from csdesk.ui.widgets.plot import Plot
from csdesk.ui.widgets.stack import Stack
from csdesk.ui.widgets.tables import FiguresTable, TextColumn

_COMPARING = "csdesk is comparing forests of every size. Meanwhile you can look at the last tab."
_CANCELLED = "The comparison of the sizes was cancelled."
_NOT_HERE = "The kept model is not on this curve. Click the curve to keep a forest that is."
_UNITS = ("points of accuracy", "% of the saving")


class SizeTab(QWidget):
    """The plots of accuracy and saving against size, on which the user can pick a size.

    A candidate is an index into the tradeoff's candidates, where 0 is the full forest. A stop is an
    index into `stops`, which lists the candidates that lie on the curve.
    """

    previewed = Signal(str)  # the sentence for the size under the marker

    def __init__(self, pruning: PruningState) -> None:
        super().__init__()
        self._pruning = pruning
        self._tradeoff: Tradeoff | None = None
        self.stops: list[int] = []  # the candidates on the curve, from small to large
        self.accuracy = SizePlot("Accuracy against size")
        self.saving = SizePlot("Saving against size")
        for plot in (self.accuracy, self.saving):
            plot.previewed.connect(self._preview)
            plot.chosen.connect(self.choose)
        self.saving.hide()

        self.allowance = DecimalBox(decimals=2, minimum=-0.1, maximum=100, singleStep=0.1)
        self.allowance.setAccessibleName("The most to lose")
        self.allowance.setSpecialValueText("not set")
        self.allowance.setKeyboardTracking(False)
        self.allowance.valueChanged.connect(lambda _: self._choose_allowance())
        self.unit = combo_box("What may be lost", _UNITS, self._choose_allowance)
        self.budget = BudgetField(pruning, BY_SURVEY)
        self.figures = FiguresTable("The full forest against the one kept")
        self.reason = label(kind="muted")
        self.making = label(kind="muted")
        self.reset_button = button("Back to the recommended size", self._recommend, kind="link")
        choices = column(
            label("Lose at most"),
            row(self.allowance, self.unit, spacing=6),
            label("Keep at most"),
            self.budget,
            spacing=4,
        )
        reset = row(self.reset_button, STRETCH)
        side = panel(column(self.figures, self.making, choices, self.reason, reset, STRETCH))
        side.setFixedWidth(PANEL_WIDTH)
        self._side = side
        self.waiting = label(kind="muted")
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.resume_button = button("Resume", pruning.surveyed.restart)
        self._pages = Stack()
        resume = row(STRETCH, self.resume_button, STRETCH)
        self.so_far = Plot("The sizes that have been measured so far")
        self.so_far.getAxis("bottom").setLogMode(True)
        self.so_far.title_axes("Size of the forest, in leaves", "Accuracy in %")
        self.so_far.hide()
        pruning.surveyed.previewed.connect(self._draw_so_far)
        early = column(STRETCH, self.so_far, self.waiting, resume, STRETCH)
        early.setStretch(1, 20)
        self._pages.addWidget(panel(early))
        self._pages.addWidget(panel(column(self.accuracy, self.saving, spacing=4)))
        self.setLayout(row(self._pages, side, spacing=18))

    @property
    def views(self) -> Views:
        """The plots that saving a picture includes."""
        if not self._tradeoff:
            return []
        return [self.accuracy, self.saving] if self._tradeoff.has_costs else [self.accuracy]

    @property
    def source(self) -> str:
        """The footnote that says on which rows the sizes were measured, or "" until they are."""
        if not (tradeoff := self._tradeoff):
            return ""
        text = f"Measured on {count(tradeoff.rows, 'training row')}, held out in turn."
        if tradeoff.has_costs and tradeoff.baseline:
            text += f" Savings are against {tradeoff.baseline}."
        return f"{text} The band shows how far luck could move each point."

    def refresh(self) -> None:
        """Show the curves with the kept size, or else how the comparison of sizes stands."""
        pruning = self._pruning
        options = pruning.options
        tradeoff = pruning.weighed.value
        survey = pruning.surveyed
        selection = pruning.selected.value
        candidate = pruning.candidate
        failure = survey.error or pruning.weighed.error
        self.waiting.setText(failure or (_CANCELLED if survey.cancelled else _COMPARING))
        self.resume_button.setVisible(survey.cancelled)
        if not survey.running:
            self.so_far.hide()
        self._pages.setCurrentIndex(int(tradeoff is not None))
        self.budget.refresh()
        is_usual = options.pick is Pick.RECOMMENDED
        self.reset_button.setVisible(
            not is_usual or any((options.max_leaves, options.max_bytes, options.lose_at_most))
        )
        if not tradeoff:
            self._tradeoff = None
            self.stops = []
            self.figures.hide()
            self.reason.clear()
            self.making.clear()
            self._show_allowance(None)
            return
        if not selection and tradeoff is self._tradeoff:  # else the marker would jump away and back
            return
        stops = tradeoff.curve(candidate)
        if (tradeoff, stops) != (self._tradeoff, self.stops):
            self._show_allowance(tradeoff)
            self._tradeoff = tradeoff
            self.stops = stops
            self._draw(tradeoff)
        self._show_allowance(None)
        self._show(candidate)
        if selection:
            self.reason.setText(_NOT_HERE if candidate is None else selection.reason)
        else:
            self.reason.setText("")
        self.making.setText(
            "" if candidate is None else describe_making(tradeoff.candidates[candidate])
        )

    def choose(self, stop: int) -> None:
        """Keep the candidate at this index into `stops`."""
        if self._tradeoff:
            kept = self._tradeoff.candidates[self.stops[stop]]
            self._pruning.choose(pick=Exact(kept.family, kept.leaves), lose_at_most=None)

    def write_figures(self) -> Callable[[Path], None]:
        """Return a function that writes the candidates' figures to a CSV file."""
        assert self._tradeoff
        return partial(write_tradeoff, self._tradeoff)

    def _show_allowance(self, new: Tradeoff | None) -> None:
        """Show how much the user allows to be lost.

        With no allowance set, a `new` tradeoff suggests the unit.
        """
        allowance = self._pruning.options.lose_at_most
        show_value(self.allowance, allowance.per_cent if allowance else self.allowance.minimum())
        if allowance:
            self.unit.setCurrentIndex(int(allowance.of_saving))
        elif new:
            self.unit.setCurrentIndex(int(new.has_costs))

    def _choose_allowance(self) -> None:
        size = self.allowance.value()
        options = self._pruning.options
        allowance = Allowance(size, self.unit.currentIndex() == 1) if size >= 0 else None
        if allowance != options.lose_at_most:
            is_kept = options.pick in BY_SURVEY or not allowance
            self._pruning.choose(
                pick=options.pick if is_kept else Pick.RECOMMENDED, lose_at_most=allowance
            )

    def _recommend(self) -> None:
        """Go back to the recommended size, with no budget and no allowance."""
        self._pruning.choose(
            pick=Pick.RECOMMENDED, max_leaves=None, max_bytes=None, lose_at_most=None
        )

    def _preview(self, stop: int) -> None:
        """Show the figures and the sentence for a stop, without choosing it."""
        if self._tradeoff:
            self._show(self.stops[stop])
            self.previewed.emit(describe_candidate(self._tradeoff, self.stops[stop]))

    def _measures(self, tradeoff: Tradeoff) -> list[tuple[SizePlot, str, Means, float]]:
        """Return each plot with its title, its figures and the factor by which they are drawn."""
        unit = tradeoff.policy.rule.table.unit
        money = f"Saving per case in {unit}" if unit else "Saving per case"
        return [
            (self.accuracy, "Accuracy in %", tradeoff.accuracy, 100),
            (self.saving, money, tradeoff.saving, 1),
        ]

    def _draw_so_far(self, candidates: Sequence[Candidate]) -> None:
        """Plot the candidates that have been measured while the comparison is still running."""
        positions = np.log10([candidate.leaves for candidate in candidates])
        accuracies = 100 * np.array([candidate.accuracy for candidate in candidates])
        self.so_far.clear_all()
        self.so_far.add_points(positions, accuracies, "measured", current_theme().accent)
        self.so_far.setXRange(1, positions.max(), padding=0.05)
        self.so_far.setYRange(accuracies.min() - 1, accuracies.max() + 1)
        self.so_far.show()

    def _draw(self, tradeoff: Tradeoff) -> None:
        stops = self.stops
        figures = [_figures(tradeoff, candidate) for candidate in self.stops]
        notes = ["\n".join(f"{name}: {text}" for name, text in texts.items()) for texts in figures]
        full = figures[-1]["Accuracy"], figures[-1].get("Saving per case", "")
        self.saving.setVisible(tradeoff.has_costs)
        for (plot, title, means, factor), value in zip(self._measures(tradeoff), full, strict=True):
            values = factor * means.values[stops]
            noise = factor * means.noise()[stops]
            plot.show_sizes(tradeoff.leaves[stops], values, noise, f"full forest: {value}", notes)
            plot.title_axes("Size of the forest, in leaves", title)
            is_lowest = plot is self.views[-1]
            plot.getAxis("bottom").showLabel(is_lowest)
            plot.getAxis("bottom").setStyle(showValues=is_lowest)

    def _show(self, candidate: int | None) -> None:
        """Mark a candidate and show its figures beside the full forest's. None hides the marker."""
        tradeoff = self._tradeoff
        assert tradeoff
        for plot, _, means, factor in self._measures(tradeoff):
            place = np.log10(tradeoff.leaves[candidate or 0]), factor * means.values[candidate or 0]
            plot.show_kept(self.stops.index(candidate or 0), None if candidate is None else place)
            plot.marker.setVisible(candidate is not None)
        shown = {"Full": 0} if candidate is None else {"Full": 0, "Kept": candidate}
        figures = {title: _figures(tradeoff, index) for title, index in shown.items()}
        columns = [
            TextColumn(title, list(texts.values()).__getitem__, True, title == "Kept")
            for title, texts in figures.items()
        ]
        self.figures.fill(columns, list(figures["Full"]))
        self.figures.widen(self._side)
        self.figures.show()


def _figures(tradeoff: Tradeoff, candidate: int) -> dict[str, str]:
    """Return a candidate's figures as texts, by their titles."""
    figures = {
        "Leaves": figure(tradeoff.leaves[candidate]),
        "File size": file_size(tradeoff.candidates[candidate].bytes),
        "Accuracy": figure(tradeoff.accuracy.values[candidate], ".1%"),
    }
    spell = amounts_like(tradeoff.saving.values[:1], tradeoff.policy.rule.table.unit)
    saving = spell(tradeoff.saving.values[candidate])
    return figures | {"Saving per case": saving} if tradeoff.has_costs else figures

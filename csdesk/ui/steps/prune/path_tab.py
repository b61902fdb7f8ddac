"""The out-of-bag path: plain pruning as the poster has it, with each tree's alphas."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from csdesk.engine.base.wording import count, figure
from csdesk.engine.costs.table import CostTable
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.report.figures import write_path
from csdesk.engine.selection.options import Exact, Family
from csdesk.engine.selection.size_curve import EarlierPath, Point, SizeCurve
from csdesk.ui.state.project import State
from csdesk.ui.steps.prune.axes import LOSS_NAMES, Measure, SizeAxis, alpha_positions, measures_for
from csdesk.ui.steps.prune.path_panel import PathPanel
from csdesk.ui.theme import current_theme, series_colour
from csdesk.ui.widgets.basics import STRETCH, button, column, combo_box, label, menu_button, row
from csdesk.ui.widgets.path_plot import AlphaPlot, PathPlot
from csdesk.ui.widgets.pictures import Views

_COLOURS = {"training": series_colour(7), "test": series_colour(1)}
_FIRST_RUN_COLOUR = 4


class PathTab(QWidget):
    """The plot of the loss at each step of pruning, on which the user can pick a size.

    A step is an index into the path, where 0 is the full size.
    """

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._pruning = state.pruning
        self._view = state.pruning.view
        self._drawn: object = None
        self._alphas_drawn: SizeCurve | None = None
        self.plot = PathPlot("Pruning path")
        self.alphas = AlphaPlot()
        self.panel = PathPanel(state.pruning)
        self.measure = combo_box("What the plot shows", ["", "", ""], self._change_axes)
        self.scale = combo_box(
            "Against what", (scale.label for scale in SizeAxis), self._change_axes
        )
        self.measure.setCurrentIndex(self._view.measure)
        self.scale.setCurrentIndex(self._view.scale)
        self.reset_button = button("Reset zoom", self.plot.reset_zoom)
        self.plot.zoomed.connect(self._note_zoom)
        self.plot.previewed.connect(self._preview)
        self.plot.chosen.connect(self.choose)
        self.note = label(kind="heading")

        self.curves = QMenu(self)
        self._toggles = {
            rows: self._add_toggle(
                f"{rows.capitalize()} rows", partial(self._pruning.show_curve, rows)
            )
            for rows in _COLOURS
        }
        self._add_toggle("Each tree's alphas", self._show_alphas).setChecked(
            self._view.shows_alphas
        )
        self.curves.addSeparator()
        self._forget = self.curves.addAction(
            "Forget earlier runs", self._pruning.forget_earlier_paths
        )

        axes = self.measure, label("by", wrap=False), self.scale
        controls = row(
            *axes, STRETCH, self.reset_button, menu_button("Curves", self.curves), spacing=6
        )
        plots = column(controls, self.plot, self.plot.legend, self.alphas, self.note, spacing=6)
        self.setLayout(row(plots, self.panel, spacing=18))
        self._show_alphas(self._view.shows_alphas)

    @property
    def views(self) -> Views:
        """The plots that saving a picture includes."""
        return [self.plot, self.alphas] if self._view.shows_alphas else [self.plot]

    @property
    def step(self) -> int | None:
        """The step of the chosen size, or the nearest one. It is None while no size is chosen."""
        selection = self._pruning.selected.value
        leaves = self._pruning.leaves
        step = self._explored.step_of(selection.cut) if selection else None
        return self._explored.path.nearest_step(leaves) if step is None and leaves else step

    @property
    def source(self) -> str:
        """The footnote that says on which rows the path was measured."""
        losses = self._explored.path.losses
        rows = count(losses.rows, "training row")
        if self._pruning.options.is_single_tree:
            text = f"Cross-validated: each of {rows} is judged by a similar tree grown without it."
        else:
            text = f"Out of bag: each of {rows} is judged by the trees that never saw it."
        text += " Chances are not calibrated, and real shares and limits do not apply here."
        if losses.rows_without_voters:
            text += (
                f" Rows that every tree saw are not counted: {figure(losses.rows_without_voters)}."
            )
        if losses.undecided:
            text += f" Left undecided because their costs are unknown: {figure(losses.undecided)}."
        return text

    def refresh(self) -> None:
        """Update the controls and the marker, and redraw the plots if their content changed."""
        pruning = self._pruning
        dataset = self._state.dataset.value
        assert dataset
        for item, measure in enumerate(measures_for(self._costs)):
            self.measure.setItemText(item, measure.title)
        self._toggles["test"].setEnabled(dataset.test is not None)
        for rows, toggle in self._toggles.items():
            toggle.setChecked(rows in pruning.curves and toggle.isEnabled())
        self._forget.setEnabled(bool(self._earlier))
        self.panel.refresh()
        steps = [self._explored.best_step(pruning.options, one_se) for one_se in (False, True)]
        inputs = (
            self._explored,
            steps,
            self._other_rows(),
            self._earlier,
            self._axes()[0],
            self._view.measure,
        )
        # Thousands of points take time to draw, so the plots wait until their tab is turned to.
        if inputs != self._drawn and not self.isHidden():
            self._drawn = inputs
            self._draw()
        if pruning.selected.running or (step := self.step) is None:  # else the marker would jump
            return
        selection = pruning.selected.value
        if selection and isinstance(selection.cut, Cut):
            self._show(step, pruning.point, True, selection.cut.is_on_path)
        else:
            self._show(step, self._explored.point(step), False, True)

    def choose(self, step: int) -> None:
        """Keep the size at this step of the path."""
        if explored := self._pruning.explored.value:
            self._pruning.choose(pick=Exact(Family.PATH, explored.point(step).leaves))

    def write_figures(self) -> Callable[[Path], None]:
        """Return a function that writes the path's figures to a CSV file."""
        return partial(write_path, self._explored, self._other_rows())

    @property
    def _explored(self) -> SizeCurve:
        assert self._pruning.explored.value
        return self._pruning.explored.value

    @property
    def _costs(self) -> CostTable:
        assert self._state.rule.value
        return self._state.rule.value.table

    @property
    def _earlier(self) -> tuple[EarlierPath, ...]:
        """The paths of earlier runs that can be shown beside this one."""
        return self._pruning.earlier_paths(self._state.data)

    def _axes(self) -> tuple[SizeAxis, Measure]:
        """Return what the horizontal and the vertical axis show."""
        return list(SizeAxis)[self._view.scale], measures_for(self._costs)[self._view.measure]

    def _place(self, point: Point) -> tuple[float, float]:
        """Return a point's x and y on the current axes."""
        scale, measure = self._axes()
        return scale.position(self._explored, point), measure.of(point.losses)

    def _other_rows(self) -> dict[str, Losses]:
        """Return the losses on the "training" and "test" rows, for those that are worked out."""
        stages = self._pruning.other_rows
        return {name: stage.value for name, stage in stages.items() if stage.value}

    def _add_toggle(self, text: str, on_toggle: Callable[[bool], None]) -> QAction:
        action = self.curves.addAction(text)
        action.setCheckable(True)
        action.triggered.connect(lambda shown: on_toggle(shown))
        return action

    def _show_alphas(self, is_shown: bool) -> None:
        """Show or hide the panel of the trees' complexity prices (alphas)."""
        self._view.shows_alphas = is_shown
        self.alphas.setVisible(is_shown)

    def _note_zoom(self, is_zoomed: bool) -> None:
        self._view.zoom = self.plot.viewRange() if is_zoomed else None
        self.reset_button.setVisible(is_zoomed)

    def _change_axes(self) -> None:
        self._view.measure = self.measure.currentIndex()
        self._view.scale = self.scale.currentIndex()
        self._view.zoom = None
        self.refresh()

    def _preview(self, step: int) -> None:
        """Show a step's figures without choosing it.

        It only looks them up, so dragging is quick for any table.
        """
        if explored := self._pruning.explored.value:
            self._show(step, explored.point(step), True, True)

    def _show(self, step: int, point: Point | None, is_kept: bool, has_alpha: bool) -> None:
        """Show a point's figures in the panel, and move the markers of both plots to its step."""
        explored = self._explored
        self.panel.show_point(explored.point(0), point, is_kept, self._costs)
        if self.isHidden():
            return
        self.plot.show_kept(step, self._place(point) if point and is_kept else None)
        level = alpha_positions(explored, explored.path.alphas[step])
        self.alphas.show_level(float(level) if has_alpha else None)

    def _draw(self) -> None:
        pruning = self._pruning
        explored = self._explored
        plot = self.plot
        theme = current_theme()
        scale, measure = self._axes()
        losses = explored.path.losses
        positions = scale.positions(explored)
        values = measure.of(losses.means)
        plot.show_path(
            positions, values, abs(measure.factor) * losses.standard_errors[measure.loss]
        )
        rows = "cross-validated" if pruning.options.is_single_tree else "out of bag"
        plot.add_to_legend(pruning.path_name if self._earlier else rows, theme.accent, "━")
        plot.add_line(values[0], 0, "full size", theme.muted)
        plot.title_axes(scale.axis_title, measure.axis_title)
        best = f"best {LOSS_NAMES[pruning.options.path_loss]}"
        for name, symbol, one_se in ((best, "star", False), ("about as good", "t1", True)):
            step = explored.best_step(pruning.options, one_se)
            plot.add_mark(*self._place(explored.point(step)), name, symbol)
        if explored.independent:
            plot.add_mark(*self._place(explored.independent), "tree by tree", "s")
        for rows, other in self._other_rows().items():
            plot.add_curve(positions, measure.of(other.means), f"{rows} rows", _COLOURS[rows])

        notes = []
        if "test" in self._other_rows():
            notes.append("Choosing a size by the test curve spoils the test figure.")
        if not self._draw_earlier_paths():
            notes.append(
                "Earlier runs with other costs appear only for accuracy and forecast error."
            )
        self.note.setText(" ".join(notes))
        self.note.setVisible(bool(notes))
        if self._view.zoom:
            plot.setRange(xRange=self._view.zoom[0], yRange=self._view.zoom[1], padding=0)
            self.reset_button.show()
        else:
            plot.reset_zoom()
        if explored is not self._alphas_drawn:
            self._alphas_drawn = explored
            self.alphas.draw(
                [
                    (alpha_positions(explored, alphas), leaves)
                    for alphas, leaves in explored.sequences
                ]
            )

    def _draw_earlier_paths(self) -> bool:
        """Draw the paths of earlier runs, and return whether all could be drawn.

        A run with other costs is left out while the plot shows cost.
        """
        scale, measure = self._axes()
        runs = self._earlier
        comparable = [
            run for run in runs if measure.loss is not Loss.COST or run.costs == self._costs
        ]
        for run in comparable:
            values = measure.of(
                {loss: np.array(means, np.float64) for loss, means in run.losses.items()}
            )
            colour = series_colour(_FIRST_RUN_COLOUR + runs.index(run))
            self.plot.add_curve(scale.earlier_positions(run), values, run.name, colour)
        return len(comparable) == len(runs)

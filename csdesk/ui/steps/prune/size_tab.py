"""The path: how well the forest does at each size."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from csdesk.engine.base.files import write_bytes
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.report.figures import write_path
from csdesk.engine.selection.options import Family
from csdesk.engine.selection.size_curve import Point, SizeCurve
from csdesk.ui.files.choosers import CSV_FILES, ask_for_output
from csdesk.ui.files.transfers import Transfers
from csdesk.ui.state.pruning import PruningState
from csdesk.ui.steps.prune.axes import LOSS_NAMES, Measure, Scale, measures_for
from csdesk.ui.steps.prune.stops import Stops
from csdesk.ui.theme import series_colour
from csdesk.ui.widgets.basics import STRETCH, button, column, combo_box, label, menu_button, row
from csdesk.ui.widgets.path_plot import PathPlot
from csdesk.ui.widgets.pictures import as_png, as_svg
from csdesk.ui.widgets.plot import Plot

_COLOURS = {"training": series_colour(7), "test": series_colour(1)}
_TRACK_COLOURS = {Family.PRUNED: series_colour(3), Family.COMPACT: series_colour(2)}
_CSV_NAMES = {Family.PRUNED: "averaged", Family.COMPACT: "compact"}
_FIRST_RUN_COLOUR = 4


class SizeTab(QWidget):
    def __init__(self, pruning: PruningState, transfers: Transfers) -> None:
        super().__init__()
        self._pruning, self._transfers = pruning, transfers
        self._rule: CostRule | None = None
        self._stops: Stops | None = None
        self._kept: tuple[int, Point | None] = 0, None
        self._drawn: object = None
        self.plot = PathPlot()
        self.measure = combo_box("What the plot shows", ["", "", ""], self._change_axes)
        self.scale = combo_box("Against what", (each.label for each in Scale), self._change_axes)
        self.reset_button = button("Reset zoom", self.plot.reset_zoom)
        self.reset_button.hide()
        self.plot.zoomed.connect(self.reset_button.setVisible)
        self.note = label(kind="heading")

        self.curves = QMenu(self)
        self._training = self._add_toggle("Training rows", "training")
        self._test = self._add_toggle("Test rows", "test")
        self.curves.addSeparator()
        self._forget = self.curves.addAction("Forget earlier runs", pruning.forget_earlier_paths)
        self.saving = QMenu(self)
        self.saving.addAction("PNG picture…", partial(self._ask_to_save_picture, "png", as_png))
        self.saving.addAction("SVG picture…", partial(self._ask_to_save_picture, "svg", as_svg))
        self.saving.addAction("CSV figures…", self._ask_to_save_figures)

        axes = self.measure, label("by", wrap=False), self.scale
        menus = menu_button("Curves", self.curves), menu_button("Save", self.saving)
        controls = row(*axes, STRETCH, self.reset_button, *menus, spacing=6)
        self.setLayout(column(controls, self.plot, self.plot.legend, self.note, spacing=6))

    def refresh(self, stops: Stops, rule: CostRule, has_test_rows: bool) -> None:
        pruning, self._rule, self._stops = self._pruning, rule, stops
        for item, measure in enumerate(measures_for(rule.table)):
            self.measure.setItemText(item, measure.title)
        self._training.setChecked("training" in pruning.curves)
        self._test.setChecked("test" in pruning.curves and has_test_rows)
        self._test.setEnabled(has_test_rows)
        self._forget.setEnabled(bool(pruning.earlier_paths))
        steps = [self._explored.best_step(pruning.options, one_se) for one_se in (False, True)]
        inputs = stops, steps, self._other_rows(), pruning.earlier_paths
        if inputs != self._drawn:
            self._drawn = inputs
            self._draw()

    def show_kept(self, stop: int, point: Point | None) -> None:
        """A candidate has no alpha, so on that scale the marker stands at the step of its size."""
        self._kept = stop, point
        if point and self._axes()[0] is Scale.ALPHA and stop >= len(self._explored.bytes):
            stop = self._explored.path.nearest_step(point.leaves)
        self.plot.show_kept(stop, self._place(point) if point else None)

    @property
    def _explored(self) -> SizeCurve:
        assert self._pruning.explored.value
        return self._pruning.explored.value

    def _axes(self) -> tuple[Scale, Measure]:
        assert self._rule
        measure = measures_for(self._rule.table)[self.measure.currentIndex()]
        return list(Scale)[self.scale.currentIndex()], measure

    def _place(self, point: Point) -> tuple[float, float]:
        scale, measure = self._axes()
        return scale.position(self._explored, point), measure.of(point.losses)

    def _other_rows(self) -> dict[str, Losses]:
        stages = self._pruning.other_rows
        return {name: stage.value for name, stage in stages.items() if stage.value}

    def _add_toggle(self, text: str, rows: str) -> QAction:
        action = self.curves.addAction(text)
        action.setCheckable(True)
        action.triggered.connect(lambda shown: self._pruning.show_curve(rows, shown))
        return action

    def _change_axes(self) -> None:
        self._draw()
        self.plot.reset_zoom()
        self.show_kept(*self._kept)

    def _draw(self) -> None:
        pruning, explored, plot = self._pruning, self._explored, self.plot
        (scale, measure), losses = self._axes(), explored.path.losses
        positions = scale.positions(explored)
        spread = abs(measure.factor) * losses.standard_errors[measure.loss]
        rows = "cross-validated" if pruning.options.is_single_tree else "out of bag"
        name = pruning.path_name if pruning.earlier_paths else rows
        name += ", not calibrated, with its margin of error"
        plot.show_path(positions, measure.of(losses.means), spread, name)
        plot.title_axes(scale.axis_title, measure.axis_title)
        best = f"its best {LOSS_NAMES[pruning.options.loss]}"
        for name, symbol, one_se in ((best, "star", False), ("about as good", "t1", True)):
            step = explored.best_step(pruning.options, one_se)
            plot.add_mark(*self._place(explored.point(step)), name, symbol)
        if explored.independent:
            plot.add_mark(*self._place(explored.independent), "tree by tree", "s")

        if scale is not Scale.ALPHA:
            self._draw_candidates()

        notes = []
        for rows, other in self._other_rows().items():
            plot.add_curve(
                positions, measure.of(other.means), f"{rows} rows, not calibrated", _COLOURS[rows]
            )
        if "test" in self._other_rows():
            notes.append("Choosing a size by the test curve spoils the test figure.")
        if not self._draw_earlier_paths():
            notes.append(
                "Earlier runs with other costs appear only for accuracy and forecast error."
            )
        self.note.setText(" ".join(notes))
        self.note.setVisible(bool(notes))

    def _draw_candidates(self) -> None:
        assert self._stops
        stops, method = self._stops, self._pruning.options.calibrate
        state = "not calibrated" if method is Calibrate.NONE else "calibrated"
        refitted = "refitted" if method in (Calibrate.AUTO, Calibrate.NONE) else state
        for track, name in (
            (Family.PRUNED, f"pruned and {state}, held out"),
            (Family.COMPACT, f"compact and {refitted}, held out"),
        ):
            if places := [self._place(stops.point(stop)) for stop in stops.on_track(track)]:
                (positions, values), colour = np.array(places).T, _TRACK_COLOURS[track]
                self.plot.add_track(positions, values, name, colour, track is Family.COMPACT)

    def _draw_earlier_paths(self) -> bool:
        """Whether all could be drawn."""
        (scale, measure), runs = self._axes(), self._pruning.earlier_paths
        comparable = [
            run for run in runs if measure.loss is not Loss.COST or run.rule == self._rule
        ]
        for run in comparable:
            positions, losses = scale.positions(run.curve), run.curve.path.losses
            colour = series_colour(_FIRST_RUN_COLOUR + runs.index(run))
            self.plot.add_curve(positions, measure.of(losses.means), run.name, colour)
        return comparable == runs

    def _ask_to_save_picture(self, suffix: str, render: Callable[[Plot], bytes]) -> None:
        kind = f"{suffix.upper()} pictures (*.{suffix})"
        self._ask_to_save("the plot", kind, suffix, partial(write_bytes, render(self.plot)))

    def _ask_to_save_figures(self) -> None:
        assert self._stops
        candidates = {
            _CSV_NAMES[track]: list(map(self._stops.point, self._stops.on_track(track)))
            for track in _TRACK_COLOURS
        }
        save = partial(write_path, self._explored, self._other_rows(), candidates)
        self._ask_to_save("the figures", CSV_FILES, "csv", save)

    def _ask_to_save(self, what: str, kind: str, suffix: str, save: Callable[[Path], None]) -> None:
        suggestion = self._transfers.beside_the_data(f"_pruning.{suffix}")
        write = partial(self._transfers.write, what, lambda path, _: save(path))
        ask_for_output(self, f"Save {what}", kind, suggestion, write)

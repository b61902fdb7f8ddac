"""What each column is worth, how it moves the chance, and which way it must do that."""

from functools import partial

from csdesk.engine.analysis.effects import PartialDependence, trace_effect
from csdesk.engine.analysis.importance import price_columns
from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.pipeline.free_model import describe_price, price_directions
from csdesk.engine.pruning.directions import Direction, describe_directions
from csdesk.engine.report.charts import Bar, worth_bars
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    column,
    combo_box,
    from_the_top,
    label,
    offer,
    panel,
    row,
    stretching,
)
from csdesk.ui.widgets.conditions import offer_columns
from csdesk.ui.widgets.effect_plot import EffectPlot
from csdesk.ui.widgets.stack import Stack

_WAYS = {"may go either way": None, "must never fall": True, "must never rise": False}


class ColumnsView(View):
    """Shows what each column is worth and how one moves the chance, and takes its direction."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._worth: Stage[dict[str, float]] = self.add_stage(self._draw_worth)
        self.effect: Stage[PartialDependence] = self.add_stage(self._draw_effect)
        self._price: Stage[Baseline | None] = self.add_stage(self._describe)
        self._is_picked = False  # until the user picks a column, the most important is shown
        self.chart = BarPlot("What each column is worth", 130)
        self.column = combo_box("The column to plot", [], self._pick_column)
        self.outcome = combo_box("For which outcome", [], self._follow_effect)
        self.direction = combo_box("As the column rises, the chance", _WAYS, self._set_direction)
        self._way = panel(row(label("As it rises, the chance", wrap=False), self.direction))
        self.plot = EffectPlot("The chance against a column")
        self.levels = BarPlot("The chance for each label", 180)
        self._plots = Stack()
        self._plots.addWidget(panel(column(self.plot, self.plot.legend, spacing=4)))
        self._plots.addWidget(panel(from_the_top(self.levels)))
        self.reading = label()
        caution = label("Columns that can stand in for each other all look cheap.", "muted")
        controls = row(self.column, self.outcome, STRETCH, self._way)
        sides = row(
            from_the_top(self.chart, caution), column(controls, self._plots, spacing=4), spacing=16
        )
        self.setLayout(stretching(column(stretching(sides, 2, 3), self.reading, spacing=4), 1))

    def follow_result(self) -> None:
        run = self.run
        if run:
            features = run.dataset.features
            names = run.model.names
            titles = Names(
                {feature.name: names.feature(feature.name, feature.column) for feature in features}
            )
            offer_columns(self.column, titles.columns, titles)
            offer(self.outcome, run.dataset.rarest_first)
            self.outcome.setVisible(len(run.dataset.classes) > 2)
        self._worth.follow(partial(price_columns, run.model, run.assessment) if run else None)
        self._price.follow(partial(price_directions, run) if run else None)
        self._follow_effect()

    def _pick_column(self) -> None:
        self._is_picked = True
        self._follow_effect()

    def _follow_effect(self) -> None:
        """Show the chosen column's direction, and start tracing its effect on the chance."""
        run = self.run
        work = None
        self._way.setEnabled(run is not None)
        if run:
            dataset = run.dataset
            feature_index = self.column.currentIndex()
            if len(dataset.classes) == 2:
                self.outcome.setCurrentIndex(0)
            name = self.column.currentData()
            outcome = self.outcome.currentText()
            rises_by_column = {
                direction.column: direction.rises == (direction.outcome == outcome)
                for direction in run.spec.options.directions
            }
            self.direction.setCurrentIndex(list(_WAYS.values()).index(rises_by_column.get(name)))
            spec = dataset.features[feature_index].spec
            self._way.setVisible(
                len(dataset.classes) == 2 and spec.type is ColumnType.NUMBER and not spec.part_of
            )
            work = partial(
                trace_effect,
                run.model,
                dataset.train,
                feature_index,
                dataset.classes.index(outcome),
            )
        self.effect.follow(work)

    def _set_direction(self) -> None:
        """Store the chosen direction for the chosen column, in place of any that it had."""
        if run := self.run:
            name = self.column.currentData()
            rises = _WAYS[self.direction.currentText()]
            self._is_picked = True
            others = [
                direction for direction in run.spec.options.directions if direction.column != name
            ]
            declared = [] if rises is None else [Direction(name, rises, self.outcome.currentText())]
            self.state.pruning.choose(directions=(*others, *declared))

    def _draw_worth(self) -> None:
        """Draw each column's worth, and turn to the most important unless the user picked one."""
        extra_costs = self._worth.value or {}
        model = self.run.model if self.run else None
        bars = worth_bars(extra_costs, model.costs.unit, model.names) if model else []
        self.chart.draw(bars, "Extra cost if scrambled", current_theme().muted)
        if extra_costs and not self._is_picked:
            self.column.setCurrentIndex(self.column.findData(next(iter(extra_costs))))
            self._follow_effect()

    def _draw_effect(self) -> None:
        """Draw the chance against the column: as bars for labels, or else as a curve."""
        effect = self.effect.value
        outcome = quote(self.outcome.currentText())
        self.plot.clear_all()
        self.levels.draw([])
        if effect and len(effect.values):
            levels = [
                self.state.names.code(effect.feature.name, level) for level in effect.feature.levels
            ]
            self._plots.setCurrentIndex(int(bool(levels)))
            if levels:
                bars = [
                    Bar(
                        f"{levels[int(code)]} ({percent(share)} of cases)",
                        100 * mean,
                        figure(mean, ".1%"),
                    )
                    for code, share, mean in zip(
                        effect.values, effect.shares, effect.mean, strict=True
                    )
                ]
                self.levels.draw(bars, f"Chance of {outcome} if every case had this label, in %")
            else:
                self.plot.draw(effect, outcome, self.column.currentText())
        self._describe()

    def _describe(self) -> None:
        """Say what a missing value does, and which directions are set and what they cost."""
        run = self.run
        effect = self.effect.value
        price = self._price.value
        sentences = []
        if effect and effect.if_missing is not None:
            sentences.append(
                f"With no value, the chance is {percent(effect.if_missing)} on average."
            )
        if run and (directions := run.spec.options.directions):
            sentences.append(describe_directions(directions))
            if price:
                sentences.append(describe_price(price, run.model.costs.unit))
            else:
                sentences.append("Working out what that costs…" if self._price.running else "")
        self.reading.setText(self.state.in_words(" ".join(sentences)) if run else "Working…")

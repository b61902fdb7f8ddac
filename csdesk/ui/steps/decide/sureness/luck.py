"""The saving with its interval, on the test rows and on every row in turn."""

from functools import partial

from csdesk.engine.analysis.run import Run
from csdesk.engine.evaluation.summary import Evaluation
from csdesk.engine.evaluation.verdict import (
    describe_cross_validation,
    name_period,
    name_rows,
    savings_like,
)
from csdesk.engine.pipeline.cross_validation import cross_validate
from csdesk.engine.report.overview import policy_bars
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import button, from_the_top, label, row, stretching

_ABOUT = (
    "Cross-validating repeats all of the training five times, so that every row is tested once."
)


class LuckView(View):
    """Shows the gain with its interval, and cross-validates it on request."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._cross_validation: Stage[Evaluation] = self.add_stage(self._draw)
        self.chart = BarPlot("The saving and its interval")
        self.repeat_button = button("Cross-validate", self._cross_validate)
        self.reading = label()
        self.setLayout(
            from_the_top(self.chart, 4, stretching(row(self.reading, self.repeat_button), 1))
        )

    def follow_result(self) -> None:
        self._cross_validation.clear()

    def _cross_validate(self) -> None:
        if self.run:
            self._cross_validation.start(partial(cross_validate, self.run))

    def _draw(self) -> None:
        repeated = self._cross_validation.value
        run = self.run
        self.repeat_button.setEnabled(
            bool(run) and not (self._cross_validation.running or repeated)
        )
        if not run:
            self.chart.draw([])
            return
        bars = [
            bar._replace(
                name=f"Proposed, on {name_rows(evaluation)}", text=_with_interval(evaluation, run)
            )
            for evaluation in (run.card.evaluation, repeated)
            if evaluation and evaluation.spending
            for bar in policy_bars(evaluation.spending, run.model.costs)
            if bar.is_main
        ]
        others = policy_bars(run.spending, run.model.costs, with_intervals=True)
        bars += (bar for bar in others if not bar.is_main and bar.interval)
        title = f"Gain {name_period(run.spending)}, with the 95% interval"
        self.chart.draw(bars, run.model.in_words(title))
        self.reading.setText(
            describe_cross_validation(repeated, run.model.costs.unit) if repeated else _ABOUT
        )


def _with_interval(evaluation: Evaluation, run: Run) -> str:
    """Return the evaluation's saving as text, with its interval in brackets if it has one."""
    assert evaluation.spending
    against = evaluation.spending.against
    spell = savings_like([against.saved], run.spending, run.model.costs.unit)
    ends = " to ".join(map(spell, against.interval or ()))
    saving = spell(against.saved)
    return f"{saving} ({ends})" if ends else saving

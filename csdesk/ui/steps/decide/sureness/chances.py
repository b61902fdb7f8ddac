"""One outcome's chance: where to cut it, how many that catches, and how far to trust it."""

from functools import partial

from PySide6.QtWidgets import QMenu

from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.thresholds import ThresholdStudy, study_thresholds
from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.evaluation.hits import count_hits
from csdesk.engine.evaluation.verdict import describe_accuracy
from csdesk.engine.model.threshold import Threshold, can_take_threshold
from csdesk.engine.report.rule_table import describe_rates
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.widgets.basics import (
    STRETCH,
    column,
    combo_box,
    label,
    menu_button,
    offer,
    percent_box,
    row,
    show_value,
    stretching,
)
from csdesk.ui.widgets.plot import Plot
from csdesk.ui.widgets.threshold_plots import CostPlot, RankingPlot, ReliabilityPlot

_RATES = "Sensitivity", "Specificity", "Precision"


class _ChanceView(View):
    """A view of the study of one outcome, which the user picks."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._study: Stage[ThresholdStudy] = self.add_stage(self._redraw)
        self.outcome = combo_box("For which outcome", [], self._follow_study)
        self.reading = label()
        self.controls = row(label("For the outcome", wrap=False), self.outcome, STRETCH)

    def follow_result(self) -> None:
        if self.run:
            offer(self.outcome, self.run.dataset.rarest_first)
        self._follow_study()

    def draw(self, study: ThresholdStudy, run: Run, outcome: str) -> None:
        """Draw the finished study. `outcome` is the name of the chosen outcome, in quotes."""
        raise NotImplementedError

    def positive(self, run: Run) -> int:
        """Return the chosen outcome's index among the model's classes."""
        return run.model.predictor.classes.index(self.outcome.currentText())

    def right_action(self, run: Run) -> str:
        """Return the name of the right action for the chosen outcome, in quotes."""
        return quote(
            run.model.costs.actions[run.model.policy.rule.right_actions[self.positive(run)]]
        )

    def _follow_study(self) -> None:
        run = self.run
        self._study.follow(partial(study_thresholds, run, self.positive(run)) if run else None)

    def _redraw(self) -> None:
        for plot in self.findChildren(Plot):
            plot.clear_all()
        self.reading.clear()
        if self._study.value and self.run:
            self.draw(self._study.value, self.run, quote(self.outcome.currentText()))


class ReliabilityView(_ChanceView):
    """Shows whether the predicted chances match how often the outcome came about."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.plot = ReliabilityPlot()
        self.setLayout(column(self.controls, self.plot, self.plot.legend, self.reading, spacing=4))

    def draw(self, study: ThresholdStudy, run: Run, outcome: str) -> None:
        self.plot.draw(study, outcome)
        self.reading.setText(_describe_reliability(study, outcome))


class HitsView(_ChanceView):
    """Shows how many cases of the outcome are caught, as rates and as a gains or ROC curve."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.plot = RankingPlot("How many are caught at each threshold")
        self.view = combo_box("Which curve", ["Gains curve", "ROC curve"], self._redraw)
        self.rates = {name: label() for name in _RATES}
        figures = column(self.controls, spacing=4)
        for name, text in self.rates.items():
            figures.addSpacing(8)
            figures.addWidget(label(name, "heading"))
            figures.addWidget(text)
        curve = column(row(self.view, STRETCH), self.plot, self.plot.legend, spacing=4)
        self.setLayout(
            stretching(row(column(figures, self.reading, STRETCH), curve, spacing=24), 2, 3)
        )

    def draw(self, study: ThresholdStudy, run: Run, outcome: str) -> None:
        hits = count_hits(run.assessment, self.positive(run))
        for name, meaning in describe_rates(hits).items():
            self.rates[name].setText(run.model.in_words(meaning))
        sweep = study.sweep
        share, recall, alarms = study.operating_point
        is_roc = bool(self.view.currentIndex())
        curve_x = sweep.false_alarms if is_roc else sweep.share
        point_x = alarms if is_roc else share
        among = "Other" if is_roc else "All"
        self.plot.draw(
            curve_x,
            sweep.recall,
            (point_x, recall),
            run.model.in_words(f"{among} cases that are flagged, in %"),
            "Caught, in %",
        )
        area = figure(sweep.area_under_roc, ".3f")
        self.reading.setText(
            f"The area under the ROC curve is {area}. {describe_accuracy(run.card.evaluation)}"
        )


class ThresholdView(_ChanceView):
    """Shows the cost at each threshold, and lets the user try one and adopt it."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.plot = CostPlot()
        self.threshold = percent_box("A threshold to try", 3, self._show_threshold)
        self.plot.dragged.connect(lambda chance: self.threshold.setValue(100 * chance))
        self.adopting = QMenu(self)
        self.adopting.addAction("The threshold that I am trying", partial(self._adopt, False))
        self.adopting.addAction("The best on the training rows", partial(self._adopt, True))
        self._by_costs = self.adopting.addAction(
            "None: go by the costs", partial(self.change, threshold=None)
        )
        self.adopt_button = menu_button("Adopt", self.adopting)
        self.controls.addLayout(
            row(label("Try a threshold of", wrap=False), self.threshold, self.adopt_button)
        )
        self.setLayout(column(self.controls, self.plot, self.plot.legend, self.reading, spacing=4))

    def draw(self, study: ThresholdStudy, run: Run, outcome: str) -> None:
        start = study.p_star[1] if study.p_star else 0.5
        adopted = run.model.policy.threshold
        self.adopt_button.setVisible(can_take_threshold(run.model.costs))
        self._by_costs.setEnabled(adopted is not None)
        self.plot.draw(study, run.model.costs, outcome)
        if adopted:
            is_same = adopted.outcome == self.outcome.currentText()
            start = adopted.chance if is_same else 1 - adopted.chance
        show_value(self.threshold, 100 * start)
        self._show_threshold()

    def _adopt(self, is_empirical: bool) -> None:
        """Adopt the tried threshold, or if `is_empirical` the best on the training rows."""
        chance = 0.5 if is_empirical else self.threshold.value() / 100
        self.change(threshold=Threshold(chance, self.outcome.currentText(), is_empirical))

    def _show_threshold(self) -> None:
        """Mark the threshold that is being tried, and say what it would do."""
        study = self._study.value
        run = self.run
        if not (study and run):
            return
        threshold = self.threshold.value() / 100
        sweep = study.sweep
        costs = run.model.costs
        index = sweep.at(threshold)
        name = quote(self.outcome.currentText())
        self.plot.show_threshold(threshold)
        caution = " The curve ignores your limits." if run.model.policy.limits else ""
        if not run.model.policy.threshold:
            caution += " This is only a trial."
            if can_take_threshold(costs):
                caution += " A threshold that is read off this curve flatters the result."
        self.reading.setText(
            f"From {percent(threshold)} up, {self.right_action(run)} would go to "
            f"{percent(sweep.share[index])} of the cases and {percent(sweep.recall[index])} of the "
            f"{name} ones, at a {costs.accounting.word} of {costs.shown(sweep.costs[index])} "
            f"per case against {costs.shown(study.cost)} now.{caution}"
        )


def _describe_reliability(study: ThresholdStudy, name: str) -> str:
    """Say how to read the plot, and how well the chances near the switch point came true."""
    text = "Chances can be trusted where the bars cross the diagonal."
    if band := study.near_p_star:
        text += (
            f" The {figure(band.cases)} rows nearest to the switch point were given "
            f"{percent(band.predicted)} on average, and {percent(band.observed)} turned out "
            f"{name} ({percent(band.low)} to {percent(band.high)})."
        )
    return text

"""One outcome's probability: where to cut it, and how far to trust it."""

from functools import partial

from PySide6.QtWidgets import QMenu, QStackedWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.thresholds import ThresholdStudy, study_thresholds
from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.evaluation.verdict import describe_effects
from csdesk.engine.model.threshold import Threshold, can_take_threshold
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.tab import Tab
from csdesk.ui.widgets.basics import (
    STRETCH,
    column,
    combo_box,
    label,
    menu_button,
    offer,
    panel,
    percent_box,
    row,
    show_value,
)
from csdesk.ui.widgets.threshold_plots import CostPlot, RankingPlot, ReliabilityPlot

_VIEWS = ("Cost against threshold", "Reliability", "ROC curve", "Gains curve")
_RELIABILITY = 1


class ThresholdTab(Tab):
    title = "Threshold"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._study: Stage[ThresholdStudy] = self.add_stage(self._draw)
        self.cost, self.reliability = CostPlot(), ReliabilityPlot()
        self.roc, self.gains = RankingPlot("ROC curve"), RankingPlot("Gains curve")
        self._plots = QStackedWidget()
        for plot in (self.cost, self.reliability, self.roc, self.gains):
            self._plots.addWidget(panel(column(plot, plot.legend, spacing=4)))
        self.view = combo_box("What the plot shows", _VIEWS, self._show_threshold)
        self.outcome = combo_box("For which outcome", [], self._follow_study)
        self.threshold = percent_box("A threshold to try", 3, self._show_threshold)
        self.cost.dragged.connect(lambda chance: self.threshold.setValue(100 * chance))
        self.reading = label()
        self.adopting = QMenu(self)
        self.adopting.addAction("The threshold that I am trying", partial(self._adopt, False))
        self.adopting.addAction("The best on the training rows", partial(self._adopt, True))
        self._by_costs = self.adopting.addAction(
            "None: go by the costs", partial(self.change, threshold=None)
        )
        self.adopt_button = menu_button("Adopt", self.adopting)
        self._trying = panel(
            row(label("Try a threshold of", wrap=False), self.threshold, self.adopt_button)
        )
        controls = row(self.view, label("for", wrap=False), self.outcome, STRETCH, self._trying)
        self.set_content(column(controls, self._plots, self.reading, spacing=6))

    def follow_run(self) -> None:
        if self.run:
            offer(self.outcome, self.run.dataset.rarest_first)
            self.adopt_button.setVisible(can_take_threshold(self.run.model.costs))
            self._by_costs.setEnabled(self.run.model.policy.threshold is not None)
        self._follow_study()

    def _adopt(self, is_empirical: bool) -> None:
        chance = 0.5 if is_empirical else self.threshold.value() / 100
        self.change(threshold=Threshold(chance, self.outcome.currentText(), is_empirical))

    def _follow_study(self) -> None:
        run = self.run
        self._study.follow(partial(study_thresholds, run, self._positive(run)) if run else None)

    def _positive(self, run: Run) -> int:
        return run.model.predictor.classes.index(self.outcome.currentText())

    def _draw(self) -> None:
        study, run = self._study.value, self.run
        for plot in (self.cost, self.reliability, self.roc, self.gains):
            plot.clear_all()
        self.reading.clear()
        if not (study and run):
            return
        name, sweep = quote(self.outcome.currentText()), study.sweep
        share, recall, alarms = study.operating_point
        caught = f"{name} cases that get the action, in %"
        self.cost.draw(study, run.model.costs, name)
        self.reliability.draw(study, name)
        self.roc.draw(
            sweep.false_alarms,
            sweep.recall,
            (alarms, recall),
            "Other cases that get it, in %",
            caught,
        )
        self.gains.draw(
            sweep.share, sweep.recall, (share, recall), "All cases that get it, in %", caught
        )
        start, adopted = study.p_star[1] if study.p_star else 0.5, run.model.policy.threshold
        if adopted:
            start = (
                adopted.chance
                if adopted.outcome == self.outcome.currentText()
                else 1 - adopted.chance
            )
        show_value(self.threshold, 100 * start)
        self._show_threshold()

    def _show_threshold(self) -> None:
        study, run, view = self._study.value, self.run, self.view.currentIndex()
        self._plots.setCurrentIndex(view)
        self._trying.setEnabled(view != _RELIABILITY)
        if not (study and run):
            return
        threshold, sweep, costs = self.threshold.value() / 100, study.sweep, run.model.costs
        at, name = sweep.at(threshold), quote(self.outcome.currentText())
        self.cost.show_threshold(threshold)
        self.roc.show_tried(sweep.false_alarms[at], sweep.recall[at])
        self.gains.show_tried(sweep.share[at], sweep.recall[at])
        action = quote(costs.actions[run.model.policy.rule.right_actions[self._positive(run)]])
        if view == _RELIABILITY:
            self.reading.setText(_describe_reliability(study, name))
            return
        ignored = " The curve ignores your limits." if run.model.policy.limits else ""
        self.reading.setText(
            f"From {percent(threshold)} up, {action} would go to {percent(sweep.share[at])} of the "
            f"cases and {percent(sweep.recall[at])} of the {name} ones, at a {costs.accounting} of "
            f"{costs.shown(sweep.costs[at])} per case against {costs.shown(study.cost)} "
            f"now.{ignored} {_describe_adopted(run)} Area under the ROC curve: "
            f"{figure(sweep.area_under_roc, '.3f')}."
        )


def _describe_adopted(run: Run) -> str:
    policy, spending = run.model.policy, run.card.evaluation.spending
    if not (policy.threshold and spending):
        caution = " A threshold that is read off this curve flatters the result."
        return "This is only a trial." + caution * can_take_threshold(run.model.costs)
    adopted = f"You have adopted {percent(policy.threshold.chance)}."
    return f"{adopted} {describe_effects(policy, spending)[-1]}"


def _describe_reliability(study: ThresholdStudy, name: str) -> str:
    text = "Chances can be trusted where the bars cross the diagonal."
    if band := study.near_p_star:
        text += (
            f" The {figure(band.cases)} rows nearest to the switch point were given "
            f"{percent(band.predicted)} on average, and {percent(band.observed)} turned out "
            f"{name} ({percent(band.low)} to {percent(band.high)})."
        )
    return text

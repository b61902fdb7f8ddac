"""The pruning of the open project: the stages that follow from what the user chose.

forest -> ranked -> explored -> surveyed -> the selection -> pruned
                        |           `-> priced       `-> assessed, for a cut that neither has
                        `-> curves on other rows, when they are asked for
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from csdesk.engine.analysis.candidates import MeasuredSurvey, hold_and_measure, price_candidates
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pipeline import workflow
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.pruning.path import PruningPath
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.options import Recipe
from csdesk.engine.selection.selector import WITHIN_BUDGET, Choices, Pick, Selection
from csdesk.engine.selection.size_curve import Point, SizeCurve, assess, explore, trace_other_rows
from csdesk.engine.selection.survey import Search, Survey
from csdesk.ui.stage import Stage

_EARLIER_RUNS = 3


@dataclass(frozen=True)
class Subject:
    """The forest to prune."""

    data: object  # runs can be compared when theirs are equal
    dataset: Dataset
    settings: ForestSettings
    grown: GrownForest


@dataclass(frozen=True, eq=False)
class EarlierPath:
    """A path without its forest, so that keeping it takes little memory."""

    name: str
    data: object
    rule: CostRule
    exploration: SizeCurve


class PruningState(QObject):
    edited = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.choices = Choices()
        self.selection: Selection | None = None  # until what it is chosen from is known
        self._subject: Subject | None = None
        self.latest_survey: MeasuredSurvey | None = None  # for these trees, on any terms
        self._stored_survey: MeasuredSurvey | None = None  # the one that came with the project
        self._rule: CostRule | None = None
        self._runs: list[EarlierPath] = []  # the latest is last
        # The last path, with what it was traced for. Unless cost is the loss, it picks the same
        # size under any costs, so a new result need not wait for a new path.
        self._guide: tuple[GrownForest, CostRule | None, SizeCurve] | None = None

        self.ranked: Stage[GrownForest] = Stage(self)
        self.explored: Stage[SizeCurve] = Stage(self)
        self.surveyed: Stage[MeasuredSurvey] = Stage(self)
        self.priced: Stage[list[Point]] = Stage(self)
        self.pruned: Stage[workflow.Fitted] = Stage(self)
        self.assessed: Stage[Point] = Stage(self)
        self.training_curve: Stage[Losses] = Stage(self)
        self.test_curve: Stage[Losses] = Stage(self)
        self.stages: list[Stage[Any]] = [
            self.ranked,
            self.explored,
            self.surveyed,
            self.priced,
            self.pruned,
            self.assessed,
            self.training_curve,
            self.test_curve,
        ]

    @property
    def is_single_tree(self) -> bool:
        return bool(self._subject and self._subject.settings.kind is Kind.SINGLE_TREE)

    @property
    def smoothed(self) -> bool:
        return self.is_single_tree if self.choices.smoothed is None else self.choices.smoothed

    @property
    def can_collapse(self) -> bool:
        is_raw = self.choices.calibrate in (Calibrate.AUTO, Calibrate.NONE)
        return self.is_single_tree and is_raw and bool(self._rule and not self._rule.table.columns)

    @property
    def run_name(self) -> str:
        assert self._subject
        risk = self.choices.risk
        details = [] if risk is Risk.GINI else [f"{risk} risk"]
        if self.smoothed != self.is_single_tree:
            details.append("smoothed" if self.smoothed else "not smoothed")
        return ", ".join([self._subject.settings.describe(), *details])

    @property
    def earlier_runs(self) -> list[EarlierPath]:
        data = self._subject.data if self._subject else None
        return [run for run in self._runs if run.data == data and run.name != self.run_name]

    @property
    def point(self) -> Point | None:
        """The figures of the chosen forest, once they are known."""
        explored, selection = self.explored.value, self.selection
        if not (explored and selection):
            return None
        if selection.candidate is not None:
            return self.priced.value[selection.candidate] if self.priced.value else None
        if self.choices.pick is Pick.INDEPENDENT:
            return explored.independent
        return self.assessed.value if selection.needs_costs else explored.point(selection.step or 0)

    @property
    def usual_pick(self) -> Pick:
        assert self._subject
        return self.choices.usual_pick(self._subject.settings)

    @property
    def field(self) -> Survey | PruningPath | None:
        """What the selection was chosen from."""
        measured, explored = self.surveyed.value, self.explored.value
        if measured and self.selection and self.selection.candidate is not None:
            return measured.survey
        return explored.path if explored else None

    def recipe(self, leaves: int) -> Recipe:
        """What the user did, for doing again. A size chosen by hand becomes a budget."""
        assert self._subject
        choices = self.choices
        budget = choices.max_leaves if choices.pick in WITHIN_BUDGET else None
        if choices.pick is Pick.BY_HAND or (choices.pick in WITHIN_BUDGET and choices.max_bytes):
            budget = leaves
        return Recipe(
            self._subject.settings,
            choices.method,
            choices.risk,
            Loss.BRIER if choices.needs_survey else choices.loss,
            choices.calibrate,
            self.smoothed,
            budget,
            choices.pick is Pick.ONE_SE,
            choices.collapse and self.can_collapse,
        )

    def choose(self, **changes: Any) -> None:
        self.choices = choices = replace(self.choices, **changes)
        if changes.get("pick") is Pick.LAPLACE:
            self.choices = replace(choices, smoothed=True)
        elif (choices.pick is Pick.LAPLACE and not choices.smoothed) or (
            "loss" in changes and choices.needs_survey
        ):
            self.choices = replace(choices, pick=self.usual_pick)
        if "pick" in changes and self.choices.needs_survey and self.surveyed.cancelled:
            self.surveyed.restart()
        self.edited.emit()

    def forget_earlier_runs(self) -> None:
        self._runs = self._runs[-1:]
        self.edited.emit()

    def start_project(self, choices: Choices, survey: MeasuredSurvey | None) -> None:
        """The choices were made for the project's forest, and stay with it."""
        self.choices, self._runs, self._guide = choices, [], None
        self.latest_survey = self._stored_survey = survey

    def start_forest(self, settings: ForestSettings) -> None:
        """A size that was picked for another forest means nothing for this one."""
        self.choices = replace(self.choices, pick=self.choices.usual_pick(settings))
        self.latest_survey = self._stored_survey = self._guide = None

    def follow(self, subject: Subject | None, rule: CostRule | None) -> None:
        self._subject, self._rule, self.selection = subject, rule, None
        risk, loss = self.choices.risk, self.choices.loss
        ranking, priced_by = None, rule if risk is Risk.COST else None
        if subject and (rule or risk is not Risk.COST):
            inputs = subject.grown, subject.dataset.train, risk, self.smoothed, priced_by
            ranking = partial(workflow.rank_branches, *inputs)
        self.ranked.follow(ranking)

        ranked = self.ranked.value
        if not (subject and ranked):
            for stage in self.stages[1:]:
                stage.follow(None)
            return
        self.explored.follow(
            partial(explore, subject.dataset, ranked, rule, loss) if rule else None
        )
        self._follow_path(subject, ranked, rule)
        self._follow_survey(subject, ranked, priced_by)
        self._follow_cut(subject.dataset, ranked, rule)

    def _follow_path(self, subject: Subject, ranked: GrownForest, rule: CostRule | None) -> None:
        explored, dataset, choices = self.explored.value, subject.dataset, self.choices
        for stage, cases in (
            (self.training_curve, dataset.train if choices.training_curve else None),
            (self.test_curve, dataset.test if choices.test_curve else None),
        ):
            stage.follow(
                partial(trace_other_rows, ranked, explored.path, cases, rule)
                if explored and cases and rule
                else None
            )
        if explored and rule:
            self._guide = ranked, rule if choices.loss is Loss.COST else None, explored
            run = EarlierPath(self.run_name, subject.data, rule, explored)
            self._runs = [*self.earlier_runs[-_EARLIER_RUNS:], run]

    def _follow_survey(
        self, subject: Subject, ranked: GrownForest, priced_by: CostRule | None
    ) -> None:
        """A new one waits for the first path, so that there is soon something to look at."""
        choices = self.choices
        is_due = self._stored_survey or (self._guide and self._guide[0] is ranked)
        terms = Search(
            subject.settings, choices.risk, priced_by, choices.calibrate, choices.max_leaves
        )
        self.surveyed.follow(
            partial(hold_and_measure, subject.dataset, ranked, terms, self._stored_survey)
            if is_due and not self.is_single_tree
            else None
        )
        measured, rule = self.surveyed.value, self._rule
        self.latest_survey = measured or self.latest_survey
        self.priced.follow(partial(price_candidates, measured, rule) if measured and rule else None)

    def _follow_cut(self, dataset: Dataset, ranked: GrownForest, rule: CostRule | None) -> None:
        choices, measured = self.choices, self.surveyed.value
        traced_for = ranked, rule if choices.loss is Loss.COST else None
        if choices.needs_survey:
            self.selection = choices.select_candidate(measured) if measured else None
        elif self._guide and self._guide[:2] == traced_for:
            self.selection = choices.select_by_path(self._guide[2], self.can_collapse)

        selection, pruning, assessing = self.selection, None, None
        if selection and (rule or not selection.needs_costs):
            cut, priced_by = selection.cut, rule if selection.needs_costs else None
            pruning = partial(workflow.prune, dataset, ranked, cut, choices.calibrate, priced_by)
            # The figures of independent pruning come with the path.
            if priced_by and isinstance(cut, Cut) and choices.pick is not Pick.INDEPENDENT:
                assessing = partial(assess, dataset, ranked, cut, priced_by)
        self.pruned.follow(pruning)
        self.assessed.follow(assessing)

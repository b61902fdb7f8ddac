"""The pruning of the open project: what the user chose, and the stages that follow from it.

forest -> ranked -> explored -> the cut -> pruned
                        |          `-----> assessed, for a cut that the path lacks
                        `-> curves on other rows, when they are asked for
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from csdesk.engine import workflow
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.exploration import Exploration, Point, assess, explore, trace_other_rows
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.pruning.risks import Risk
from csdesk.ui.stage import Stage

_EARLIER_RUNS = 3


class Pick(Enum):
    BEST = auto()
    ONE_SE = auto()
    INDEPENDENT = auto()
    LAPLACE = auto()
    FULL = auto()
    BY_HAND = auto()


@dataclass(frozen=True)
class Choices:
    pick: Pick = Pick.BEST
    leaves_by_hand: int = 1
    max_leaves: int | None = None
    max_bytes: int | None = None
    risk: Risk = Risk.GINI
    loss: Loss = Loss.BRIER
    smoothed: bool | None = None  # None: for a single tree only
    collapse: bool = False
    training_curve: bool = False
    test_curve: bool = False


@dataclass(frozen=True)
class Subject:
    """The forest to prune."""

    data: object  # runs can be compared when theirs are equal
    dataset: Dataset
    settings: ForestSettings
    grown: GrownForest


@dataclass(frozen=True, eq=False)
class Run:
    """A path without its forest, so that keeping it takes little memory."""

    name: str
    data: object
    rule: CostRule
    exploration: Exploration


class PruningState(QObject):
    edited = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.choices = Choices()
        self._subject: Subject | None = None
        self._rule: CostRule | None = None
        self._runs: list[Run] = []  # the latest is last
        # The last path, with what it was traced for. Unless cost is the loss, it picks the same
        # size under any costs, so a new result need not wait for a new path.
        self._guide: tuple[object, Exploration] | None = None

        self.ranked: Stage[GrownForest] = Stage(self)
        self.explored: Stage[Exploration] = Stage(self)
        self.pruned: Stage[workflow.Pruned] = Stage(self)
        self.assessed: Stage[Point] = Stage(self)
        self.training_curve: Stage[Losses] = Stage(self)
        self.test_curve: Stage[Losses] = Stage(self)
        self.stages: list[Stage[Any]] = [
            self.ranked,
            self.explored,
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
        return self.is_single_tree and bool(self._rule and not self._rule.table.columns)

    @property
    def run_name(self) -> str:
        assert self._subject
        risk = self.choices.risk
        details = [] if risk is Risk.GINI else [f"{risk} risk"]
        if self.smoothed != self.is_single_tree:
            details.append("smoothed" if self.smoothed else "not smoothed")
        return ", ".join([self._subject.settings.describe(), *details])

    @property
    def earlier_runs(self) -> list[Run]:
        data = self._subject.data if self._subject else None
        return [run for run in self._runs if run.data == data and run.name != self.run_name]

    def budget(self, explored: Exploration) -> int | None:
        """In leaves. It can be too few for the forest."""
        size = self.choices.max_bytes
        return self.choices.max_leaves if size is None else explored.leaves_within(size)

    def step(self, explored: Exploration, pick: Pick) -> int | None:
        """Where on the path a pick lies, if it does."""
        path, budget = explored.path, self.budget(explored)
        if pick in (Pick.BEST, Pick.ONE_SE):
            possible = None if budget is None else max(budget, int(path.leaves[-1]))
            return path.best_step(self.choices.loss, possible, one_se=pick is Pick.ONE_SE)
        if pick is Pick.BY_HAND:
            return path.nearest_step(self.choices.leaves_by_hand)
        return 0 if pick is Pick.FULL else None

    def cut(self, explored: Exploration) -> Cut:
        choices, step = self.choices, self.step(explored, self.choices.pick)
        collapse = choices.collapse and self.can_collapse
        if step is not None:
            return Cut(alpha=float(explored.path.alphas[step]), collapse=collapse)
        method = Method.LAPLACE if choices.pick is Pick.LAPLACE else Method.INDEPENDENT
        return Cut(method, loss=choices.loss, collapse=collapse)

    @property
    def point(self) -> Point | None:
        """The figures of the chosen forest, once they are known."""
        explored = self.explored.value
        if explored is None:
            return None
        step, cut = self.step(explored, self.choices.pick), self.cut(explored)
        if step is not None and cut.is_on_path:
            return explored.point(step)
        return explored.independent if cut.method is Method.INDEPENDENT else self.assessed.value

    def choose(self, **changes: Any) -> None:
        choices = replace(self.choices, **changes)
        if changes.get("pick") is Pick.LAPLACE:
            choices = replace(choices, smoothed=True)
        elif choices.pick is Pick.LAPLACE and not choices.smoothed:
            choices = replace(choices, pick=Pick.BEST)
        self.choices = choices
        self.edited.emit()

    def forget_earlier_runs(self) -> None:
        self._runs = self._runs[-1:]
        self.edited.emit()

    def start_project(self) -> None:
        self.choices, self._runs, self._guide = Choices(), [], None

    def start_forest(self) -> None:
        self.choices = replace(self.choices, pick=Pick.BEST)

    def follow(self, subject: Subject | None, rule: CostRule | None) -> None:
        self._subject, self._rule = subject, rule
        risk, loss = self.choices.risk, self.choices.loss
        ranking = None
        if subject and (rule or risk is not Risk.COST):
            priced_by = rule if risk is Risk.COST else None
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
            run = Run(self.run_name, subject.data, rule, explored)
            self._runs = [*self.earlier_runs[-_EARLIER_RUNS:], run]

    def _follow_cut(self, dataset: Dataset, ranked: GrownForest, rule: CostRule | None) -> None:
        traced_for = ranked, rule if self.choices.loss is Loss.COST else None
        if self.explored.value:
            self._guide = traced_for, self.explored.value
        cut = self.cut(self._guide[1]) if self._guide and self._guide[0] == traced_for else None

        pruning = assessing = None
        if cut and cut.is_on_path:
            pruning = partial(workflow.prune, dataset, ranked, cut, None)
        elif cut and rule:
            pruning = partial(workflow.prune, dataset, ranked, cut, rule)
            if cut.method is not Method.INDEPENDENT:  # whose figures come with the path
                assessing = partial(assess, dataset, ranked, cut, rule)
        self.pruned.follow(pruning)
        self.assessed.follow(assessing)

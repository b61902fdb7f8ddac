"""The open project: what the user entered, and what follows from it. Steps talk only through this.

    data choices -> dataset -> review -> path -> result
                       `-----> forest ----^

Only the forest waits for a click. The rest is worked out again as soon as its inputs change.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from csdesk.engine import workflow
from csdesk.engine.costs.review import CostReview
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.table import Table
from csdesk.engine.forest.grow import ForestSettings, GrownForest
from csdesk.engine.model import Decisions, Model
from csdesk.engine.pruning.path import Loss, PruningPath
from csdesk.engine.runner import Runner
from csdesk.ui.stage import Stage


@dataclass(frozen=True)
class DataChoices:
    table: Table
    roles: Roles
    plan: SplitPlan


@dataclass(frozen=True, eq=False)
class Result:
    model: Model
    test_decisions: Decisions | None = None
    path: Path | None = None  # of a model that was opened rather than trained


@dataclass(frozen=True, eq=False)
class _Training:
    data: DataChoices
    settings: ForestSettings
    grown: GrownForest


class State(QObject):
    changed = Signal()
    trained = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.data: DataChoices | None = None
        self.settings = ForestSettings()
        self.opened: Result | None = None
        # By target and classes, so that trying another target loses nothing that was typed.
        self._cost_tables: dict[tuple[str, frozenset[str]], CostTable] = {}
        self._training: _Training | None = None
        self._chosen_step: int | None = None

        self.dataset: Stage[Dataset] = Stage(self)
        self.review: Stage[CostReview] = Stage(self)
        self.growing: Stage[_Training] = Stage(self)
        self.path: Stage[PruningPath] = Stage(self)
        self.result: Stage[Result] = Stage(self)
        self.dataset.changed.connect(self._review_costs)
        self.review.changed.connect(self._trace_path)
        self.path.changed.connect(self._build_model)
        self.result.changed.connect(self.changed)
        self.growing.changed.connect(self.changed)

    @property
    def automatic_stages(self) -> list[Stage[Any]]:
        return [self.dataset, self.review, self.path, self.result]

    @property
    def entered_costs(self) -> CostTable | None:
        dataset = self.dataset.value
        if dataset is None:
            return None
        return self._cost_tables.get((dataset.target, frozenset(dataset.classes)))

    @property
    def costs(self) -> CostTable | None:
        dataset = self.dataset.value
        return (self.entered_costs or every_error_costs_one(dataset.classes)) if dataset else None

    @property
    def forest(self) -> GrownForest | None:
        """The forest, unless it is stale. Undoing the change that outdated it brings it back."""
        last = self._training
        if last and (last.data, last.settings) == (self.data, self.settings):
            return last.grown
        return None

    @property
    def forest_is_stale(self) -> bool:
        return self._training is not None and self.forest is None

    @property
    def recommended_step(self) -> int:
        return self.path.value.best_step(Loss.BRIER) if self.path.value else 0

    @property
    def step(self) -> int:
        """The point of the pruning path that the model is built at."""
        return self.recommended_step if self._chosen_step is None else self._chosen_step

    @property
    def shown_result(self) -> Result | None:
        return self.opened or self.result.value

    def start_project(self, table: Table, roles: Roles, costs: CostTable | None = None) -> None:
        if costs and (target := roles.column(Role.TARGET)):
            self._cost_tables[target, frozenset(costs.outcomes)] = costs
        self._training = None
        self._set_data(DataChoices(table, roles, SplitPlan(seed=self.settings.seed)))

    def set_roles(self, roles: Roles) -> None:
        if self.data:
            self._set_data(replace(self.data, roles=roles))

    def set_plan(self, plan: SplitPlan) -> None:
        if self.data:
            self._set_data(replace(self.data, plan=plan))

    def set_costs(self, costs: CostTable) -> None:
        if dataset := self.dataset.value:
            self._cost_tables[dataset.target, frozenset(dataset.classes)] = costs
            self.opened = None
            self._review_costs()

    def set_settings(self, settings: ForestSettings) -> None:
        self.settings = settings
        self.growing.clear()
        if self.data and self.data.plan.seed != settings.seed:
            self.set_plan(replace(self.data.plan, seed=settings.seed))
        else:
            self._trace_path()

    def train(self) -> None:
        data, dataset, settings = self.data, self.dataset.value, self.settings
        if data and dataset:
            self.growing.start(
                lambda runner: _Training(data, settings, workflow.grow(dataset, settings, runner)),
                then=self._adopt_forest,
            )

    def choose_step(self, step: int | None) -> None:
        """None stands for the recommended step."""
        self._chosen_step, self.opened = step, None
        self._build_model()

    def show_saved_model(self, opened: Result | None) -> None:
        """The project stays as it is behind the saved model, and None goes back to it."""
        self.opened = opened
        self.changed.emit()

    def _set_data(self, data: DataChoices) -> None:
        self.data, self.opened = data, None
        if data.roles.column(Role.TARGET):
            self.dataset.start(
                lambda _: workflow.prepare_dataset(data.table, data.roles, data.plan)
            )
        else:
            self.dataset.clear()
        self.growing.clear()

    def _review_costs(self) -> None:
        dataset, costs = self.dataset.value, self.costs
        if dataset and costs:
            self.review.start(lambda _: workflow.review_costs(costs, dataset))
        else:
            self.review.clear()

    def _adopt_forest(self, training: _Training) -> None:
        self._training = training
        self._chosen_step = self.opened = None
        self._trace_path()
        self.trained.emit()

    def _trace_path(self) -> None:
        dataset, review, grown = self.dataset.value, self.review.value, self.forest
        if dataset and grown and review and review.rule:
            self.path.start(partial(workflow.trace_path, grown, dataset.train, review.rule))
        else:
            self.path.clear()

    def _build_model(self) -> None:
        dataset, review, grown = self.dataset.value, self.review.value, self.forest
        if not (dataset and grown and review and self.path.value):
            self.result.clear()
            return
        rule, alpha = review.require_rule(), float(self.path.value.alphas[self.step])

        def build(runner: Runner) -> Result:
            model = workflow.build_model(dataset, grown, rule, alpha, runner)
            return Result(model, model.decide_cases(dataset.test, runner) if dataset.test else None)

        self.result.start(build)

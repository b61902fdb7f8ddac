"""The open project, and the stages that follow from it.

    data -> dataset -> review ---------.----------.
               `-----> forest -> pruning (its own stages) -> result

Only the forest waits for a click. The rest is worked out again as soon as its inputs change.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.review import CostReview
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.table import Table
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.learning_curve import LearningCurve
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.model import Model
from csdesk.engine.model.scenario import AS_IN_THE_TABLE, Scenario
from csdesk.engine.pipeline import workflow
from csdesk.engine.storage.project_file import DataChoices, Project
from csdesk.ui.stage import Stage
from csdesk.ui.state.cost_book import CostBook
from csdesk.ui.state.history import History
from csdesk.ui.state.pruning import PruningState, Subject


@dataclass(frozen=True, eq=False)
class Result:
    model: Model
    trial: Run | None = None
    path: Path | None = None  # of a model that was opened rather than trained


@dataclass(frozen=True, eq=False)
class _Training:
    data: DataChoices
    settings: ForestSettings
    grown: GrownForest
    curve: LearningCurve | None


class State(QObject):
    changed = Signal()
    edited = Signal()  # something that the user entered
    trained = Signal()
    saved = Signal()
    project_opened = Signal()
    model_opened = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.data: DataChoices | None = None
        self.settings = ForestSettings()
        self._conditions: dict[str, Scenario] = {}  # by target
        self.project_file: Path | None = None
        self._saved: Project | None = None
        self.threads: int | None = None
        self.opened: Result | None = None
        self.draft_costs: CostTable | None = None  # with the cell that is still being typed
        self._cost_book = CostBook()
        self._training: _Training | None = None
        self._growing_curve: LearningCurve | None = None
        self._updating = False

        self.warming: Stage[None] = Stage(self)
        self.dataset: Stage[Dataset] = Stage(self)
        self.review: Stage[CostReview] = Stage(self)
        self.growing: Stage[GrownForest] = Stage(self)
        self.pruning = PruningState(self)
        self.pruning.edited.connect(self._edited)
        self.result: Stage[Result] = Stage(self)
        self.automatic_stages: list[Stage[Any]] = [
            self.dataset,
            self.review,
            *self.pruning.stages,
            self.result,
        ]
        for stage in (*self.automatic_stages, self.growing, self.warming):
            stage.changed.connect(self._update)

    @property
    def _cost_history(self) -> History[CostTable] | None:
        dataset = self.dataset.value
        return self._cost_book.history_for(dataset) if dataset else None

    @property
    def costs(self) -> CostTable | None:
        return self._cost_history.current if self._cost_history else None

    @property
    def can_undo_costs(self) -> bool:
        return bool(self._cost_history and self._cost_history.can_undo)

    @property
    def can_redo_costs(self) -> bool:
        return bool(self._cost_history and self._cost_history.can_redo)

    @property
    def conditions(self) -> Scenario:
        """As they were entered. A result leaves out any that the data or costs no longer allow."""
        dataset = self.dataset.value
        return self._conditions.get(dataset.target, AS_IN_THE_TABLE) if dataset else AS_IN_THE_TABLE

    @property
    def forest(self) -> GrownForest | None:
        """The forest, unless it is stale. Undoing the change that outdated it brings it back."""
        last = self._training
        if last and (last.data, last.settings) == (self.data, self.settings):
            return last.grown
        return None

    @property
    def learning_curve(self) -> LearningCurve | None:
        """Of the forest that is growing, or else of the current one."""
        if self.growing.running:
            return self._growing_curve
        return self._training.curve if self._training and self.forest else None

    @property
    def forest_is_stale(self) -> bool:
        return self._training is not None and self.forest is None

    @property
    def shown_result(self) -> Result | None:
        return self.opened or self.result.value

    @property
    def has_content(self) -> bool:
        return bool(self.data or self.opened)

    @property
    def project(self) -> Project | None:
        if self.data is None:
            return None
        return Project(
            self.data,
            self._cost_book.entered,
            self._conditions.copy(),
            self.settings,
            self.pruning.choices,
            self.forest,
            self.pruning.latest_survey,
        )

    @property
    def has_unsaved_work(self) -> bool:
        return self.project != self._saved

    def start_project(self, table: Table, roles: Roles, costs: CostTable | None = None) -> None:
        """Costs that were typed for another table stay, in case this one has the same target."""
        entered, target = self._cost_book.entered, roles.column(Role.TARGET)
        if costs and target:
            entered = (*entered, (target, costs))
        settings = replace(self.settings, class_weights=())
        data = DataChoices(table, roles, SplitPlan(seed=settings.seed))
        self._adopt_project(Project(data, entered, {}, settings))
        self.mark_saved(self.project, None)  # there is nothing to lose yet
        self.project_opened.emit()

    def open_project(self, project: Project, path: Path | None) -> None:
        """With no path it counts as unsaved."""
        self._adopt_project(project)
        self.mark_saved(self.project if path else None, path)
        self.project_opened.emit()

    def mark_saved(self, project: Project | None, path: Path | None) -> None:
        self._saved, self.project_file = project, path
        self.saved.emit()
        self.changed.emit()

    def replace_table(self, table: Table, suggested: Roles) -> None:
        """All else is kept, as far as the new table has the same columns."""
        if self.data:
            self._set_data(
                replace(self.data, table=table, roles=self.data.roles.carried_to(suggested))
            )

    def set_roles(self, roles: Roles) -> None:
        if self.data:
            if roles.column(Role.TARGET) != self.data.roles.column(Role.TARGET):
                self.settings = replace(self.settings, class_weights=())
            self._set_data(replace(self.data, roles=roles))

    def change_plan(self, **changes: Any) -> None:
        if self.data:
            self._set_data(replace(self.data, plan=replace(self.data.plan, **changes)))

    def set_settings(self, settings: ForestSettings) -> None:
        self.settings = settings
        self.change_plan(seed=settings.seed)

    def set_costs(self, costs: CostTable) -> None:
        if self._cost_history:
            self._cost_history.record(costs)
        self._edited()

    def change_conditions(self, **changes: Any) -> None:
        """Raises InputError, and changes nothing, if they are impossible."""
        dataset, review = self.dataset.value, self.review.value
        if dataset and review and review.rule:
            conditions = replace(self.conditions.fitted_to(dataset, review.rule), **changes)
            conditions.check(dataset, review.rule)
            self._conditions[dataset.target] = conditions
            self._edited()

    def undo_costs(self) -> None:
        if self._cost_history:
            self._cost_history.undo()
        self._edited()

    def redo_costs(self) -> None:
        if self._cost_history:
            self._cost_history.redo()
        self._edited()

    def try_costs(self, draft: CostTable | None) -> None:
        """Follow a table without entering it. None goes back to the entered one."""
        if draft != self.draft_costs:
            self.draft_costs = draft
            self._update()

    def train(self) -> None:
        data, dataset, settings = self.data, self.dataset.value, self.settings
        if data and dataset:
            self._growing_curve = curve = LearningCurve(dataset)
            self.growing.start(
                partial(_grow, dataset, settings, self.threads, curve),
                then=lambda grown: self._adopt_forest(_Training(data, settings, grown, curve)),
            )

    def show_saved_model(self, opened: Result | None) -> None:
        """The project stays as it is behind the saved model, and None goes back to it."""
        self.opened = opened
        self._update()
        if opened:
            self.model_opened.emit()

    def _adopt_project(self, project: Project) -> None:
        self._cost_book, self._conditions = CostBook(project.costs), project.conditions.copy()
        self.settings, grown = project.settings, project.grown
        self._training = _Training(project.data, project.settings, grown, None) if grown else None
        self.pruning.start_project(project.choices, project.survey)
        self._set_data(project.data)

    def _set_data(self, data: DataChoices) -> None:
        self.data = data
        self._edited()
        self.growing.clear()

    def _adopt_forest(self, training: _Training) -> None:
        self._training = training
        self.pruning.start_forest(training.settings)
        self._edited()
        self.trained.emit()

    def _edited(self) -> None:
        self.opened = self.draft_costs = None
        self.edited.emit()
        self._update()

    def _update(self) -> None:
        if self._updating:  # a stage that this pass has just started
            return
        self._updating = True
        try:
            self._follow_inputs()
        finally:
            self._updating = False
        self.changed.emit()

    def _follow_inputs(self) -> None:
        data = self.data if self.data and self.data.roles.column(Role.TARGET) else None
        self.dataset.follow(partial(DataChoices.prepare, data) if data else None)

        dataset, costs, grown = self.dataset.value, self.draft_costs or self.costs, self.forest
        self.review.follow(partial(workflow.review_costs, costs, dataset) if costs else None)

        rule = self.review.value.rule if self.review.value else None
        subject = Subject(data, dataset, self.settings, grown) if dataset and grown else None
        self.pruning.follow(subject, rule)

        pruned = self.pruning.pruned.value
        self.result.follow(
            partial(_decide, dataset, pruned, rule, self.conditions)
            if dataset and pruned and rule
            else None
        )


def _grow(
    dataset: Dataset,
    settings: ForestSettings,
    threads: int | None,
    curve: LearningCurve,
    runner: Runner,
) -> GrownForest:
    runner.threads = threads or runner.threads
    return workflow.grow_forest(dataset, settings, runner, curve.add_tree)


def _decide(
    dataset: Dataset, pruned: workflow.Fitted, rule: CostRule, conditions: Scenario, _: Runner
) -> Result:
    trial = workflow.try_model(dataset, pruned, rule, conditions.fitted_to(dataset, rule))
    return Result(trial.model, trial)

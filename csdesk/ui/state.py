"""The open project: what the user entered, and what follows from it. Steps talk only through this.

    data -> dataset -> review ---------.----------.
               `-----> forest -> pruning (its own stages) -> result

Only the forest waits for a click. The rest is worked out again as soon as its inputs change.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from csdesk.engine import workflow
from csdesk.engine.costs.review import CostReview
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.table import Table
from csdesk.engine.decisions.conditions import AS_IN_THE_TABLE, Conditions
from csdesk.engine.decisions.evaluation import Evaluation
from csdesk.engine.evidence.cross_validation import cross_validate
from csdesk.engine.evidence.trial import Trial, open_trial
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.learning_curve import LearningCurve
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.memo.compile import with_dossier
from csdesk.engine.model import Model
from csdesk.engine.project import DataChoices, Project, save_project
from csdesk.engine.runner import Runner
from csdesk.ui.history import History
from csdesk.ui.pruning_state import PruningState, Subject
from csdesk.ui.stage import Stage


@dataclass(frozen=True, eq=False)
class Result:
    model: Model
    trial: Trial | None = None
    path: Path | None = None  # of a model that was opened rather than trained


@dataclass(frozen=True, eq=False)
class _Training:
    data: DataChoices
    settings: ForestSettings
    grown: GrownForest
    curve: LearningCurve | None


class State(QObject):
    changed = Signal()
    trained = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.data: DataChoices | None = None
        self.settings = ForestSettings()
        self._conditions: dict[str, Conditions] = {}  # by target
        self.project_file: Path | None = None
        self._saved: Project | None = None
        self.threads: int | None = None
        self.opened: Result | None = None
        self.draft_costs: CostTable | None = None  # with the cell that is still being typed
        # By target and classes, so that trying another target loses nothing that was typed.
        self._cost_histories: dict[tuple[str, frozenset[str]], History[CostTable]] = {}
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
    def cost_history(self) -> History[CostTable] | None:
        dataset = self.dataset.value
        if dataset is None:
            return None
        key = dataset.target, frozenset(dataset.classes)
        if key not in self._cost_histories:
            self._cost_histories[key] = History(every_error_costs_one(dataset.classes))
        return self._cost_histories[key]

    @property
    def costs(self) -> CostTable | None:
        return self.cost_history.current if self.cost_history else None

    @property
    def conditions(self) -> Conditions:
        """Without any part that the present data or costs no longer allow."""
        dataset, review = self.dataset.value, self.review.value
        if not (dataset and review and review.rule):
            return AS_IN_THE_TABLE
        return self._conditions.get(dataset.target, AS_IN_THE_TABLE).fitted_to(dataset, review.rule)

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
    def project(self) -> Project | None:
        if self.data is None:
            return None
        costs = ((target, each.current) for (target, _), each in self._cost_histories.items())
        entered = tuple(
            each for each in costs if each[1] != every_error_costs_one(each[1].outcomes)
        )
        return Project(
            self.data,
            entered,
            self._conditions.copy(),
            self.settings,
            self.pruning.choices,
            self.forest,
        )

    @property
    def has_unsaved_work(self) -> bool:
        return self.project != self._saved

    def start_project(self, table: Table, roles: Roles, costs: CostTable | None = None) -> None:
        """Costs that were typed for another table stay, in case this one has the same target."""
        earlier, target = self.project.costs if self.project else (), roles.column(Role.TARGET)
        settings = replace(self.settings, class_weights=())
        data = DataChoices(table, roles, SplitPlan(seed=settings.seed))
        self.open_project(
            Project(
                data, (*earlier, (target, costs)) if costs and target else earlier, {}, settings
            )
        )
        self.mark_saved(self.project, None)  # there is nothing to lose yet

    def open_project(self, project: Project) -> None:
        self._cost_histories = {
            (target, frozenset(each.outcomes)): History(each) for target, each in project.costs
        }
        self._conditions, self.settings, self._saved = (
            project.conditions.copy(),
            project.settings,
            None,
        )
        self._training = (
            _Training(project.data, project.settings, project.grown, None)
            if project.grown
            else None
        )
        self.pruning.start_project(project.choices, project.grown)
        self._set_data(project.data)

    def mark_saved(self, project: Project | None, path: Path | None) -> None:
        self._saved, self.project_file = project, path
        self.changed.emit()

    def saver(self, with_model: bool = True) -> Callable[[Path, Runner], None]:
        """The work of saving the project as it is now."""
        project, dataset = self.project, self.dataset.value
        model = self.whole_model() if with_model and self.result.value and not self.opened else None
        assert project

        def save(path: Path, runner: Runner) -> None:
            own = dataset or (_prepare(project.data, runner) if project.grown else None)
            save_project(project, own, model(runner) if model else None, path)

        return save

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

    def set_plan(self, plan: SplitPlan) -> None:
        if self.data:
            self._set_data(replace(self.data, plan=plan))

    def set_settings(self, settings: ForestSettings) -> None:
        self.settings = settings
        if self.data:
            self.set_plan(replace(self.data.plan, seed=settings.seed))

    def set_costs(self, costs: CostTable) -> None:
        if self.cost_history:
            self.cost_history.record(costs)
        self._edited()

    def set_conditions(self, conditions: Conditions) -> None:
        """Raises InputError, and changes nothing, if they are impossible."""
        dataset, review = self.dataset.value, self.review.value
        if dataset and review and review.rule:
            conditions.check(dataset, review.rule)
            self._conditions[dataset.target] = conditions
            self._edited()

    def cross_validation(self) -> Callable[[Runner], Evaluation] | None:
        """The work of repeating all that led to the result."""
        data, result = self.data, self.result.value
        if not (data and result):
            return None
        model, conditions = result.model, self.conditions
        recipe = self.pruning.recipe(model.forest.leaves)

        def work(runner: Runner) -> Evaluation:
            whole = workflow.prepare_dataset(data.table, data.roles, SplitPlan(0))
            return cross_validate(whole, recipe, model.rule, conditions, runner)

        return work

    def whole_model(self) -> Callable[[Runner], Model]:
        """The work of giving the shown model its dossier. A saved one has that already."""
        result, data, review, pruning = (
            self.shown_result,
            self.data,
            self.review.value,
            self.pruning,
        )
        assert result
        if not (result.trial and data and review):
            return lambda _: result.model
        selection, measured, explored = (
            pruning.selection,
            pruning.contested.value,
            pruning.explored.value,
        )
        is_finalist = selection and selection.finalist is not None
        sizes = (
            measured.contest if measured and is_finalist else explored.path if explored else None
        )
        recipe, reason = (
            pruning.recipe(result.model.forest.leaves),
            selection.reason if selection else "",
        )
        return partial(with_dossier, result.trial, data.roles, review, recipe, reason, sizes)

    def undo_costs(self) -> None:
        if self.cost_history:
            self.cost_history.undo()
        self._edited()

    def redo_costs(self) -> None:
        if self.cost_history:
            self.cost_history.redo()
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

    def _set_data(self, data: DataChoices) -> None:
        self.data = data
        self._edited()
        self.growing.clear()

    def _adopt_forest(self, training: _Training) -> None:
        self._training = training
        self._edited()
        self.trained.emit()

    def _edited(self) -> None:
        self.opened = self.draft_costs = None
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
        self.dataset.follow(partial(_prepare, data) if data else None)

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


def _prepare(data: DataChoices, _: Runner) -> Dataset:
    return workflow.prepare_dataset(data.table, data.roles, data.plan)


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
    dataset: Dataset, pruned: workflow.Pruned, rule: CostRule, conditions: Conditions, _: Runner
) -> Result:
    model = workflow.build_model(dataset, pruned, rule, conditions)
    return Result(model, open_trial(model, dataset, pruned, conditions))

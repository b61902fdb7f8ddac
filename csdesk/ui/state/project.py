"""The open project: what the user entered, and the results of the pipeline's stages.

After every edit the pipeline is wired again, which starts the stages whose inputs changed. Only the
forest waits for a click.
"""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from csdesk.engine.analysis.inquiry import Inquiry, Leading, inquire
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import Finding, Fix, InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.campaign import Acted
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.shaping import Condition
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.target import name_class
from csdesk.engine.evaluation.check_record import CheckRecord
from csdesk.engine.forest.grow import GrownForest, grow_forest
from csdesk.engine.forest.learning_curve import LearningCurve
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.monitoring.intake import CheckOptions
from csdesk.engine.monitoring.records import Records
from csdesk.engine.pipeline.stages import (
    STORED_STAGES,
    conclude,
    prepare,
    require_rule,
    review,
    wire,
    wire_inputs,
)
from csdesk.engine.scoring.opening import NewCases
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.spec import Spec
from csdesk.engine.storage.model_file import SavedModel
from csdesk.engine.storage.project_file import Project
from csdesk.engine.storage.results import Results
from csdesk.ui.stage import Stage
from csdesk.ui.state.calls import PENDING, StageCalls
from csdesk.ui.state.history import DataEdit, Histories, Terms, UndoHistory
from csdesk.ui.state.pruning import PruningState


@dataclass(frozen=True, eq=False)
class _Training:
    """The last forest that was grown, and what it was grown from."""

    data: DataChoices
    settings: ForestSettings
    results: Results
    curve: LearningCurve | None = None
    inquiry: Inquiry | None = None  # unless the forest came from a file


class State(QObject):
    """All that the user entered and all that follows from it, for the pages to draw and edit."""

    changed = Signal()
    edited = Signal()  # something that the user entered
    trained = Signal()
    saved = Signal()
    project_opened = Signal()
    model_opened = Signal()
    cases_opened = Signal()
    records_opened = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.data: DataChoices | None = None
        self.project_file: Path | None = None
        self._saved: Project | None = None
        self.threads: int | None = None
        self.opened: SavedModel | None = None  # a model file that is shown in front of the project
        self.opened_file: Path | None = None
        self.new_cases: NewCases | None = None  # which the shown model decides
        self.page: tuple[str, ...] = ()  # the open step's title, and the place within it
        self.records: Records | None = None  # on which the shown model is checked
        self.check_options = CheckOptions()
        self.checks: tuple[CheckRecord, ...] = ()  # of the project's models, the latest last
        self.draft_costs: CostTable | None = None  # with the cell that is still being typed
        self.seen_baseline: str | None = None  # the one that the Decide step last showed
        self._histories = Histories()
        self._entered_names = NO_NAMES
        self.confirmed = frozenset[str]()  # suspect columns that are known when deciding
        self.comparison: Finding | None = None  # what a file of new cases showed
        self._should_regrow = False  # whether to train as soon as the dataset is ready
        self.data_edits: UndoHistory[DataEdit] | None = None
        self._training: _Training | None = None
        self._growing_curve: LearningCurve | None = None
        self._is_updating = self._is_outdated = False

        self.warming: Stage[None] = Stage(self)
        self.growing: Stage[_Training] = Stage(self)
        self._call = call = StageCalls(self)
        self.dataset = call.add(prepare)
        self.review = call.add(review)
        self.rule = call.add(require_rule)
        call.add(grow_forest)
        self.inquiry = call.add(inquire)
        self.pruning = PruningState(self, call)
        self.pruning.edited.connect(self._edited)
        self.pruning.needed.connect(self._update)
        self.result = call.add(conclude)
        self.automatic_stages = list(call.stages.values())
        for stage in (*self.automatic_stages, self.growing, self.warming):
            stage.changed.connect(self._update)

    @property
    def settings(self) -> ForestSettings:
        """The settings for growing the forest."""
        return self.pruning.options.growing

    @property
    def _history(self) -> UndoHistory[Terms] | None:
        """The undo history of the current target's costs and scenario, once there is a dataset."""
        dataset = self.dataset.value
        return self._histories.history_for(dataset) if dataset else None

    @property
    def costs(self) -> CostTable | None:
        """The cost table as entered, or None until the dataset is ready."""
        return self._history.current.costs if self._history else None

    @property
    def scenario(self) -> Scenario:
        """The scenario as entered. A result leaves out what the data or costs no longer allow."""
        return self._history.current.scenario if self._history else Scenario()

    @property
    def names(self) -> Names:
        """The analyst's names for the project's columns and codes, over those of the file."""
        return (self.data.table.given_names if self.data else NO_NAMES) | self._entered_names

    def in_words(self, text: str) -> str:
        """Put the analyst's names into a sentence about what is shown."""
        if self.opened:
            return self.opened.model.in_words(text)
        costs = self.costs
        return self.names.in_text(text, (*costs.actions, *costs.outcomes) if costs else ())

    @property
    def can_undo(self) -> bool:
        """Whether a change of the costs or the scenario can be undone."""
        return bool(self._history and self._history.can_undo)

    @property
    def can_redo(self) -> bool:
        """Whether a change of the costs or the scenario can be redone."""
        return bool(self._history and self._history.can_redo)

    @property
    def forest(self) -> GrownForest | None:
        """The grown forest, or None if there is none or it is stale.

        Undoing the change that outdated it brings it back.
        """
        training = self._training
        is_current = training and (training.data, training.settings) == (self.data, self.settings)
        return training.results.grown if training and is_current else None

    @property
    def roles(self) -> Roles | None:
        """The roles as they count in training, with what csdesk found in the table."""
        source = self.dataset.value or self.data
        return source.roles if source else None

    @property
    def questions(self) -> list[Leading]:
        """The suspect columns that the user must answer for before any figure is shown."""
        return self.inquiry.value.open_questions(self.confirmed) if self.inquiry.value else []

    @property
    def learning_curve(self) -> LearningCurve | None:
        """The curve of the forest that is growing, or else of the current one."""
        if self.growing.running:
            return self._growing_curve
        return self._training.curve if self._training and self.forest else None

    @property
    def forest_is_stale(self) -> bool:
        """Whether a forest was grown, but the data or the settings have changed since."""
        return self._training is not None and self.forest is None

    @property
    def shown_result(self) -> SavedModel | Run | None:
        """The opened model file if there is one, or else the project's result once it is ready."""
        return self.opened or self.result.value

    @property
    def has_content(self) -> bool:
        """Whether a table or a model file is open."""
        return bool(self.data or self.opened)

    @property
    def project(self) -> Project | None:
        """The project as it would be saved now, or None without a table."""
        if self.data is None:
            return None
        stages = self._call.stages
        results = self._training.results if self._training and self.forest else None
        if results and not self.draft_costs:  # else later stages may have read unentered costs
            later_results: dict[str, Any] = {
                name: stages[stage].value for name, stage in STORED_STAGES.items()
            }
            results = replace(results, **later_results)
        return Project(
            data=self.data,
            costs=self._histories.costs,
            scenarios=self._histories.scenarios,
            options=self.pruning.options,
            curves=self.pruning.curves,
            results=results,
            earlier_paths=self.pruning.earlier_paths(self.data),
            names=self._entered_names,
            confirmed=self.confirmed,
            new_cases=self.new_cases,
            checks=self.checks,
            page=self.page,
            is_accepted=self.pruning.is_accepted,
        )

    @property
    def has_unsaved_work(self) -> bool:
        return self.project != self._saved

    def start_project(self, data: DataChoices, costs: CostTable | None = None) -> None:
        """Start on a new table. Earlier costs stay, in case it has the same target."""
        entered = self._histories.costs
        target = data.roles.column(Role.TARGET)
        if costs and target:
            entered = (*entered, (target, costs))
        settings = replace(self.settings, class_weights=())
        data = replace(data, plan=SplitPlan(seed=settings.seed))
        self._adopt_project(Project(data, entered, {}, Options(settings)))
        self.mark_saved(self.project, None)  # there is nothing to lose yet
        self.project_opened.emit()

    def open_project(self, project: Project, path: Path | None) -> None:
        """Open a stored project. With no path it counts as unsaved."""
        self._adopt_project(project)
        self.mark_saved(self.project if path else None, path)
        self.project_opened.emit()

    def mark_saved(self, project: Project | None, path: Path | None) -> None:
        """Record the project as it was saved, and its file. Any difference is unsaved work."""
        self._saved = project
        self.project_file = path
        self.saved.emit()
        self.changed.emit()

    def replace_table(self, data: DataChoices) -> None:
        """Go on with a table that was read anew. The edits of the old one cannot be undone."""
        if self.data:
            self.data_edits = UndoHistory(DataEdit(data, self._entered_names))
            self._show_edit(self.data_edits.current, None)

    def edit_data(self, data: DataChoices, renamed: tuple[str, str] | None = None) -> None:
        """Change the columns, roles or filter as one step that can be undone.

        `renamed` is a column's old and new name, if the step renames one.
        """
        names = self._entered_names.renamed(*renamed) if renamed else self._entered_names
        self._record_edit(DataEdit(data, names, renamed))

    def add_names(self, names: Names) -> None:
        """Name columns or codes. That changes no forest."""
        if self.data:
            self._record_edit(DataEdit(self.data, self._entered_names | names))

    def undo_data(self) -> None:
        """Undo the last edit of the columns, roles, filter or names."""
        if (edits := self.data_edits) and edits.can_undo:
            renamed = edits.current.renamed
            edits.undo()
            self._show_edit(edits.current, renamed and (renamed[1], renamed[0]))

    def redo_data(self) -> None:
        """Redo the last undone edit of the columns, roles, filter or names."""
        if (edits := self.data_edits) and edits.can_redo:
            edits.redo()
            self._show_edit(edits.current, edits.current.renamed)

    def _record_edit(self, edit: DataEdit) -> None:
        if self.data_edits:
            self.data_edits.record(edit)
            self._show_edit(edit, edit.renamed)

    def set_roles(self, roles: Roles) -> None:
        if self.data:
            self.edit_data(replace(self.data, roles=roles))

    def answer(self, roles: Roles, known: Set[str], comparison: Finding | None = None) -> None:
        """Record the user's answer on which columns are known when deciding.

        The columns in `known` are confirmed. If the roles change and there was a forest, it is
        grown again. `comparison` is what a file of new cases showed, if the answer came from one.
        """
        self.confirmed |= known
        had_forest = self.forest is not None
        if self.data and roles != self.data.roles:
            self.set_roles(roles)
            self._should_regrow = had_forest
        self.comparison = comparison
        self._edited()
        if self.forest and not self.questions:
            self.trained.emit()

    def apply_fix(self, fix: Fix) -> Any:
        """Apply a fix of the roles or the test rows, and return None.

        Any other fix is left to the caller, who gets the changes that it asks for.
        """
        if not self.data:
            return None
        fixed = fix.apply(self.data.plan if fix.changes_plan else self.data.roles)
        if isinstance(fixed, Roles):
            self.set_roles(fixed)
        elif isinstance(fixed, SplitPlan):
            self.change_plan(**vars(fixed))
        else:
            return fixed
        return None

    def set_conditions(self, conditions: tuple[Condition, ...]) -> None:
        """Set the conditions that filter the table's rows."""
        if data := self.data:
            self.edit_data(replace(data, shaping=replace(data.shaping, conditions=conditions)))

    def set_campaign(self, acted: Acted) -> None:
        """Say which column records what was done, and how. With no column, none does."""
        if data := self.data:
            roles = data.roles.release(Role.ACTED)
            roles = roles.assign(acted.column, Role.ACTED) if acted.column else roles
            changed = replace(data, roles=roles, shaping=replace(data.shaping, acted=acted))
            if (acted, acted.column) != (data.shaping.acted, data.roles.column(Role.ACTED) or ""):
                self.edit_data(changed)

    def name_classes(self, names: dict[str, str]) -> None:
        """Give each of the target's labels a name. Unless classes merge, the costs follow."""
        data = self.data
        dataset = self.dataset.value
        if not (data and (target := data.roles.column(Role.TARGET))):
            return
        earlier = data.shaping.names_for(target)
        changed = {label: name for label, name in names.items() if name != label}
        if changed == earlier:
            return
        renamed = [(name_class(label, earlier), name) for label, name in names.items() if name]
        if dataset:
            self._histories.follow_names(dataset, renamed)
        self.pruning.rename_classes(dict(renamed))
        by_column = {**data.shaping.class_names, target: changed}
        class_names = {column: given for column, given in by_column.items() if given}
        self._set_data(replace(data, shaping=replace(data.shaping, class_names=class_names)))

    def change_plan(self, **changes: Any) -> None:
        """Change these fields of the `SplitPlan`, which chooses the test rows."""
        if self.data:
            self._set_data(replace(self.data, plan=replace(self.data.plan, **changes)))

    def set_settings(self, settings: ForestSettings) -> None:
        """Set how the forest is grown. The split takes the same seed."""
        self.pruning.set_growing(settings)
        self.change_plan(seed=settings.seed)

    def set_costs(self, costs: CostTable) -> None:
        """Enter a cost table as one step that can be undone, and adapt the scenario to it."""
        earlier = self.costs
        scenario = self.scenario
        if earlier and earlier != costs and earlier != every_error_costs_one(earlier.outcomes):
            scenario = self._with_seen_baseline(scenario)
        self.seen_baseline = None
        self._record(Terms(costs, scenario.following(earlier, costs) if earlier else scenario))

    def change_scenario(self, costs: CostTable | None = None, **changes: Any) -> None:
        """Change the scenario, and perhaps the assumptions with it in one step.

        If that is impossible, raise InputError and change nothing.
        """
        dataset = self.dataset.value
        rule = self.rule.value
        if dataset and self.costs and (not rule or (costs and costs.actions != self.costs.actions)):
            # Nothing can be checked against costs that are unfinished. A result will do that.
            self.seen_baseline = None
            self._record(Terms(costs or self.costs, replace(self.scenario, **changes)))
        elif dataset and rule and self.costs:
            usable, _ = self._with_seen_baseline(self.scenario).fitted_to(dataset, rule)
            scenario = replace(usable, **changes)
            if misfits := scenario.fitted_to(dataset, rule)[1]:
                raise InputError(" ".join(reason for _, reason in misfits))
            scenario = scenario.resolved_as(scenario.policy(dataset, rule))
            self._record(Terms(costs or self.costs, scenario))
            today = changes.get("today")
            if self.data and today and today.column in dataset.feature_columns:
                # New cases will lack today's decision, so the model must do without it.
                self.answer(self.data.roles.assign(today.column, Role.IGNORED), set())

    def undo(self) -> None:
        """Undo the last change of the costs or the scenario."""
        if self._history:
            self._history.undo()
        self.seen_baseline = None
        self._edited()

    def redo(self) -> None:
        """Redo the last undone change of the costs or the scenario."""
        if self._history:
            self._history.redo()
        self.seen_baseline = None
        self._edited()

    def try_costs(self, draft: CostTable | None) -> None:
        """Show the results for a cost table without entering it. None goes back to the entered."""
        if draft != self.draft_costs:
            self.draft_costs = draft
            self._call.stored = {}
            self._update()

    def train(self) -> None:
        """Start to grow the forest in the background, if the dataset is ready."""
        data = self.data
        dataset = self.dataset.value
        settings = self.settings
        if data and dataset:
            self._growing_curve = curve = LearningCurve(dataset)
            work = partial(_grow, data, dataset, settings, self.threads, curve)
            self.growing.start(work, then=self._adopt_forest)

    def show_saved_model(self, opened: SavedModel | None, path: Path | None = None) -> None:
        """Show a saved model in front of the project, or with None go back to the project."""
        self.opened = opened
        self.opened_file = path
        self.records = None
        self._update()
        if opened:
            self.model_opened.emit()

    def show_new_cases(self, cases: NewCases) -> None:
        """Keep these cases with the project, for the shown model to decide."""
        self.new_cases = cases
        self.cases_opened.emit()
        self.edited.emit()
        self.changed.emit()

    def show_records(self, records: Records) -> None:
        """Check the shown model on these records. Other cases than before reset the options."""
        if not self.records or self.records.sources.files != records.sources.files:
            self.check_options = CheckOptions()
        self.records = records
        self.records_opened.emit()

    def close_records(self) -> None:
        self.records = None
        self.records_opened.emit()

    def set_check_options(self, options: CheckOptions) -> None:
        self.check_options = options
        self.records_opened.emit()

    def keep_check(self, record: CheckRecord) -> None:
        """Keep a check of the project's model, in place of any on the same file."""
        if not self.opened and record not in self.checks:
            others = [kept for kept in self.checks if not kept.is_about(record)]
            self.checks = (*others, record)
            self.edited.emit()
            self.changed.emit()

    def _adopt_project(self, project: Project) -> None:
        """Replace all that is held with a project, and reuse the results that it stored."""
        self._histories = Histories(project.costs, project.scenarios)
        self.seen_baseline = None
        self.pruning.start_project(project)
        self.data = self._training = self.new_cases = self.records = None
        self._edited()  # which clears every stage
        self.data = project.data
        self._entered_names = project.names
        self.confirmed = project.confirmed
        self._should_regrow = False
        self.comparison = None
        self.new_cases = project.new_cases
        self.checks = project.checks
        self.page = project.page
        self.data_edits = UndoHistory(DataEdit(project.data, project.names))
        if results := project.results:
            self._training = _Training(
                project.data, self.settings, Results(results.dataset, results.grown)
            )
            self._call.stored = {
                stage: vars(results)[name] for name, stage in STORED_STAGES.items()
            }
        self.growing.clear()

    def _record(self, terms: Terms) -> None:
        """Enter the costs and the scenario as one step that can be undone."""
        if self._history:
            self._history.record(terms)
        self._edited()

    def _with_seen_baseline(self, scenario: Scenario) -> Scenario:
        """Return the scenario with the baseline that was last shown, unless it names one.

        Once a headline has been read, no edit may change what it is measured against.
        """
        return replace(scenario, baseline=scenario.baseline or self.seen_baseline)

    def _show_edit(self, edit: DataEdit, renamed: tuple[str, str] | None) -> None:
        """Make a step of the Data page's history current.

        The test rows and class names stay. `renamed` is the old and new name of a column that is
        renamed on the way there.
        """
        assert self.data
        shaping = self.data.shaping
        target = self.data.roles.column(Role.TARGET)
        if renamed:
            self._histories.follow_column(*renamed)
            self.pruning.follow_column(*renamed)
            shaping = shaping.renamed(*renamed)
            target = renamed[1] if target == renamed[0] else target
        if edit.data.roles.column(Role.TARGET) != target:
            self.pruning.rename_classes({})
        shaping = replace(edit.data.shaping, class_names=shaping.class_names)
        data = replace(edit.data, plan=self.data.plan, shaping=shaping)
        self._entered_names = edit.names
        if data == self.data:
            self._edited()
        else:
            self._set_data(data)

    def _set_data(self, data: DataChoices) -> None:
        """Take these choices of data, and stop any forest that is growing."""
        if data != self.data:
            self.comparison = None
        self.data = data
        self.seen_baseline = None
        self._should_regrow = False
        self._edited()
        self.growing.clear()

    def _adopt_forest(self, training: _Training) -> None:
        self._training = training
        self.pruning.start_forest()
        self._edited()
        self.trained.emit()

    def _edited(self) -> None:
        """Close any opened model, drop draft costs and stored results, and update the stages."""
        self.opened = self.opened_file = self.draft_costs = None
        self._call.stored = {}
        self.edited.emit()
        self._update()

    def _update(self) -> None:
        """Wire the pipeline until no stage changes, and then emit `changed`.

        A stage that changes meanwhile calls this again, which only asks for one more pass.
        """
        self._is_outdated = True
        if self._is_updating:
            return
        self._is_updating = True
        try:
            while self._is_outdated:
                self._is_outdated = False
                if self.data and self.data.roles.column(Role.TARGET):
                    self._wire(self.data)
                self._call.clear_uncalled()
        finally:
            self._is_updating = False
        if self._should_regrow and self.dataset.value:
            self._should_regrow = False
            self.train()
        self.changed.emit()

    def _wire(self, data: DataChoices) -> None:
        """Make one pass over the pipeline. While questions may be open, stop before pruning."""
        call = self._call
        pruning = self.pruning
        training = self._training
        call.supplied = {grow_forest: self.forest, **pruning.supplied}
        if (
            training and training.data == data
        ):  # a forest fits only the split and features that it grew on
            call.supplied[prepare] = training.results.dataset
        if training and training.inquiry and self.forest:
            call.supplied[inquire] = training.inquiry
        if (dataset := call(prepare, data)) is PENDING:
            return
        costs = self.draft_costs or self.costs
        names = self._entered_names
        spec = Spec(
            data=data,
            costs=costs,
            options=pruning.options,
            scenario=self.scenario,
            positive=None,
            names=names,
            confirmed=self.confirmed,
        )
        if self.forest and (call(inquire, dataset, self.forest) is PENDING or self.questions):
            wire_inputs(spec, call)
        else:
            wire(spec, call, always_survey=not spec.options.is_single_tree)
            pruning.follow(call, spec)


def _grow(
    data: DataChoices,
    dataset: Dataset,
    settings: ForestSettings,
    threads: int | None,
    curve: LearningCurve,
    runner: Runner,
) -> _Training:
    """Grow the forest and look for suspect columns in it. This runs in the background."""
    runner.threads = threads or runner.threads
    grown = grow_forest(dataset, settings, runner, curve.add_tree)
    inquiry = inquire(dataset, grown, runner)
    return _Training(data, settings, Results(dataset, grown), curve, inquiry)

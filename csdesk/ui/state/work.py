"""Work for a job, on the project as it stands now. Later edits do not reach it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from csdesk.engine.analysis.card import with_dossier
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.evaluation.summary import Evaluation
from csdesk.engine.model.model import Model
from csdesk.engine.pipeline import workflow
from csdesk.engine.pipeline.cross_validation import cross_validate
from csdesk.engine.storage.project_file import save_project
from csdesk.ui.state.project import Result, State


def completing(state: State, result: Result) -> Callable[[Runner], Model]:
    """Giving a model its dossier. A saved one has that already."""
    data, review, pruning = state.data, state.review.value, state.pruning
    if not (result.trial and data and review):
        return lambda _: result.model
    recipe = pruning.recipe(result.model.forest.leaves)
    reason = pruning.selection.reason if pruning.selection else ""
    return partial(with_dossier, result.trial, data.roles, review, recipe, reason, pruning.field)


def saving(state: State, with_model: bool = True) -> Callable[[Path, Runner], None]:
    project, dataset, result = state.project, state.dataset.value, state.result.value
    assert project
    complete = completing(state, result) if with_model and result else None

    def save(path: Path, runner: Runner) -> None:
        save_project(project, dataset, complete(runner) if complete else None, path, runner)

    return save


def cross_validating(state: State, result: Result) -> Callable[[Runner], Evaluation]:
    """Repeating all that led to the result."""
    data, trial = state.data, result.trial
    assert data
    assert trial
    recipe = state.pruning.recipe(result.model.forest.leaves)

    def repeat(runner: Runner) -> Evaluation:
        whole = workflow.prepare_dataset(data.table, data.roles, SplitPlan(0))
        return cross_validate(whole, recipe, result.model.rule, trial.conditions, runner)

    return repeat

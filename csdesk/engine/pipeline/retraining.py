"""A new forest from a check's cases, made as the old one was and offered only if it is as good."""

from dataclasses import replace

import numpy as np
import pandas as pd

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.confidence import Z
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amount, count
from csdesk.engine.data.choices import DataChoices, start_choices
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.preparing import prepare_choices
from csdesk.engine.data.recipe.fitting import Extract
from csdesk.engine.data.roles import Role
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Made, Table
from csdesk.engine.evaluation.assessment import Assessment, assess
from csdesk.engine.evaluation.intervals import mean_and_error
from csdesk.engine.evaluation.verdict import span
from csdesk.engine.model.predictions import Predictions
from csdesk.engine.monitoring.check import Check
from csdesk.engine.monitoring.intake import usable_shaping
from csdesk.engine.pipeline.like import roles_like
from csdesk.engine.pipeline.stages import Immediate, ask_first, package, prepare, wire
from csdesk.engine.selection.spec import Spec, Template
from csdesk.engine.storage.model_file import SavedModel

_MOST_AT_RISK = 0.5  # of the old model's saving, where the new one learned from fewer rows


def retrain(check: Check, earlier: Dataset | None, runner: Runner) -> SavedModel:
    """Train a new model on the checked cases, some of which are set aside to test it.

    Given `earlier`, the old model's dataset, it also trains on old and new rows together, and keeps
    whichever does better on the new training rows. Raise `InputError` if the new model is not as
    good as the old one.
    """
    judged = check.require_outcomes("Retraining")
    saved = check.saved
    if (like := saved.template) is None:
        raise InputError(
            "This model does not say how its forest was grown, so it cannot be retrained."
        )
    cases = judged.predictions.cases
    extract, recipe = check.records.for_training(like.recipe)
    table = extract.table.take(cases.rows)
    new_rows_only = _choices_like(like, check, start_choices(Extract(table), recipe))
    split = prepare_choices(new_rows_only)
    # The control group stands for all who were chosen, in the new model's test as in the check.
    weights = cases.weights if check.trial.is_as_listed else None
    runs = [_train(check, like, new_rows_only, _with_test_weights(split, weights), runner)]
    positions = [np.arange(table.rows)]  # of each training table's rows among the checked cases
    if earlier and split.test:
        old_rows = _rows_of(earlier)
        together = stack(earlier.train.table.take(old_rows), table.take(split.train.rows))
        data = _choices_like(like, check, start_choices(Extract(together), recipe))
        data = replace(data, plan=replace(data.plan, test_table=table.take(split.test.rows)))
        test_weights = None if weights is None else weights[split.test.rows]
        dataset = _with_test_weights(prepare_choices(data), test_weights)
        runs.append(_train(check, like, data, dataset, runner))
        positions.append(np.append(np.full(len(old_rows), -1), split.train.rows))

    def validated(at: int) -> Floats:
        return _cost_by_checked_case(
            runs[at].fitted.validation, runs[at], positions[at], table.rows
        )

    spent = np.array([validated(at) for at in range(len(runs))])
    is_shared = ~np.isnan(spent).any(axis=0)
    # The runs are reversed so that a tie goes to the one that learned from more rows.
    reversed_totals = spent[::-1, is_shared] @ cases.weights[is_shared]
    best = len(runs) - 1 - int(reversed_totals.argmin())
    run = runs[best]
    unseen = spent[best]
    if split.test and run.fitted.test:
        test_positions = split.test.rows if best else positions[0]
        tested = _cost_by_checked_case(run.fitted.test, run, test_positions, table.rows)
        unseen = np.where(np.isnan(tested), unseen, tested)
    _require_as_good(check, judged, unseen, len(run.dataset.train.rows))
    run.model.policy.require(run.assessment.choice)
    new = package(run, runner)
    template = new.template and replace(new.template, test_share=like.test_share, test_file=None)
    return replace(new, template=template)


def stack(first: Table, second: Table) -> Table:
    """Put the second table's rows under the first's, in the file columns that both have."""

    def join(upper: Column, lower: Column) -> Column:
        cells = pd.concat([upper.cells, lower.cells], ignore_index=True)
        if upper.type is ColumnType.CATEGORY:
            column = read_column(upper.name, cells, Clues(known=upper.spec))[0]
            return replace(column, made=upper.made)
        values = np.append(upper.values, lower.values)
        unreadable = np.append(upper.unreadable, lower.unreadable)
        return replace(upper, text=cells, values=values, unreadable=unreadable)

    pairs = (
        (column, second.column(column.name))
        for column in first.columns
        if column.made is not Made.BY_FORMULA and second.has(column.name)
    )
    columns = (
        join(upper, lower)
        for upper, lower in pairs
        if upper.type in (lower.type, ColumnType.CATEGORY)
    )
    return replace(second, name=f"{first.name} and {second.name}", columns=tuple(columns))


def _rows_of(dataset: Dataset) -> Ints:
    """Return the rows of a dataset's own table that it learned from or was tested on."""
    sides = filter(None, (dataset.train, dataset.test))
    rows = [side.rows for side in sides if side.table is dataset.train.table]
    return np.sort(np.concatenate(rows))


def _choices_like(like: Template, check: Check, data: DataChoices) -> DataChoices:
    """Give a table the earlier roles. Its rows were all left alone, so it needs no actions."""
    table = data.table
    absent = [name for name in like.roles if not table.has(name)]
    roles = roles_like(like, data, {}, absent)[0].release(Role.ACTED)
    acted = [name for name, role in like.roles.items() if role is Role.ACTED and table.has(name)]
    if acted:
        roles = roles.assign(table.column(acted[0]).name, Role.IGNORED)
    share = like.test_share or SplitPlan.test_share
    plan = SplitPlan(share, None, like.options.growing.seed, like.waived)
    return replace(data, roles=roles, plan=plan, shaping=usable_shaping(check.saved, table))


def _train(
    check: Check, like: Template, data: DataChoices, dataset: Dataset, runner: Runner
) -> Run:
    """Run the pipeline on a prepared dataset, with the earlier model's options."""
    judged = check.require_outcomes("Retraining")
    scenario = replace(
        like.scenario,
        base_rates=like.scenario.base_rates if judged.policy.population else (),
        today=check.scenario.today,
        baseline=check.scenario.baseline,
    )
    costs = like.costs and check.model.costs
    spec = Spec(data, costs, like.options, scenario, like.positive, like.names)
    call = Immediate(runner, {prepare: dataset})
    ask_first(spec, call)
    return wire(spec, call)


def _with_test_weights(dataset: Dataset, weights: Floats | None) -> Dataset:
    """Give the test cases these weights, which are by row of their table. None changes nothing."""
    if weights is None or dataset.test is None:
        return dataset
    return replace(dataset, test=replace(dataset.test, weights=weights[dataset.test.rows]))


def _cost_by_checked_case(
    predictions: Predictions, run: Run, positions: Ints, case_count: int
) -> Floats:
    """Return what a run's decisions cost in each checked case, or NaN if it is not predicted.

    `positions` gives each row of the predictions' table its place among the checked cases, or -1.
    """
    assessment = assess(predictions, run.model.policy)
    places = positions[assessment.cases.rows]
    spent = np.full(case_count, np.nan)
    spent[places[places >= 0]] = assessment.spent(assessment.actions)[places >= 0]
    return spent


def _require_as_good(check: Check, old: Assessment, new_spent: Floats, rows: int) -> None:
    """Refuse a model that costs measurably more, or that learned from too few rows to tell."""
    decided = old.under(old.policy)  # by the model itself, whatever was done
    new_spent = new_spent[decided.is_counted]
    is_compared = ~np.isnan(new_spent)
    cases: Cases = decided.cases.select(is_compared)
    extra_costs = new_spent - decided.spent(decided.actions)
    loss, error = mean_and_error(extra_costs[is_compared], cases)
    saving = float(decided.single_action_costs.min()) - decided.cost(decided.actions)
    earlier_rows = check.model.predictor.training_rows
    unit = check.model.costs.unit
    is_risky = rows < earlier_rows and loss > 0 and loss + Z * error > _MOST_AT_RISK * saving
    if loss > Z * error or is_risky:
        remedy = ""
        if rows < earlier_rows:
            remedy = " Wait for more cases, or check the project, which has the old rows too."
        raise InputError(
            f"A model retrained on {count(rows, 'row')} costs {amount(loss, unit)} more per case "
            f"({span((loss - Z * error, loss + Z * error), unit)}) than the old one, on cases that "
            f"neither learned from. It was not saved.{remedy}"
        )

"""`csdesk train`"""

import time
from argparse import Namespace

from csdesk.cli.inputs import read_inputs
from csdesk.cli.printing import print_result, terminal_runner
from csdesk.engine.analysis.card import with_dossier
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.evaluation.summary import Baseline, Evaluation
from csdesk.engine.evaluation.verdict import (
    certainty,
    describe_cross_validation,
    describe_limit,
    describe_size,
    describe_today,
    headline,
    provenance,
)
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import Source
from csdesk.engine.pipeline import workflow
from csdesk.engine.pipeline.cross_validation import cross_validate
from csdesk.engine.pipeline.warm_up import warm_up_growing
from csdesk.engine.pruning.methods import Cut


def run(options: Namespace) -> None:
    started = time.perf_counter()
    runner = terminal_runner(options.threads)
    inputs = read_inputs(options, runner)
    dataset = inputs.dataset
    rule = inputs.rule
    recipe = inputs.recipe
    conditions = inputs.conditions

    warm_up_growing(recipe.settings, runner.quietly())  # so that compiling is not timed as growing
    growing = time.perf_counter()
    grown = workflow.grow_forest(dataset, recipe.settings, runner)
    seconds_growing = time.perf_counter() - growing

    grown = recipe.rank(dataset, grown, rule, runner)
    cut, sizes, reason = recipe.choose(dataset, grown, rule, runner)
    pruned = workflow.prune(dataset, grown, cut, recipe.calibrate, rule, runner)
    unpruned = workflow.prune(dataset, grown, Cut(), recipe.calibrate, rule, runner)
    full = workflow.build_model(dataset, unpruned, rule, conditions)
    trial = workflow.try_model(dataset, pruned, rule, conditions)
    model = with_dossier(trial, inputs.roles, inputs.review, recipe, reason, sizes, runner)
    lines = [inputs.review.summary, reason, *_describe(model)]
    repeated = None
    if options.cross_validate:
        whole = workflow.prepare_dataset(dataset.train.table, inputs.roles, SplitPlan(0))
        repeated = cross_validate(whole, recipe, rule, conditions, runner)
        lines.append(describe_cross_validation(repeated, rule.table.unit))
    workflow.save_model(model, options.output)
    lines.append(f"Saved {options.output}: {describe_size(model.forest, model.unpruned_leaves)}.")

    is_tested = model.evaluation.source is Source.TEST
    facts: dict[str, object] = {
        "trees": model.forest.trees,
        "leaves": model.forest.leaves,
        "unpruned_leaves": model.unpruned_leaves,
        "recommendation": reason or None,
        "seconds": {"grow": seconds_growing, "total": time.perf_counter() - started},
        "test": _facts(model.evaluation) if is_tested else None,
        "unpruned_test": _facts(full.evaluation) if is_tested else None,
        "cross_validation": _facts(repeated) if repeated else None,
    }
    print_result(options.json, facts, filter(None, lines), inputs.findings)


def _describe(model: Model) -> list[str]:
    evaluation, costs, spending = model.evaluation, model.rule.table, model.evaluation.spending
    return [
        headline(evaluation, costs.unit),
        certainty(evaluation, costs.unit),
        describe_today(spending.today, costs.unit) if spending and spending.today else "",
        describe_limit(model.limit, spending, costs) if spending and model.limit else "",
        provenance(evaluation),
    ]


def _facts(evaluation: Evaluation) -> dict[str, object]:
    def saved(baseline: Baseline | None) -> float | None:
        return baseline.saved if baseline else None

    spending = evaluation.spending
    return {
        "rows": evaluation.rows,
        "effective_rows": evaluation.effective_rows,
        "undecided": evaluation.undecided,
        "accuracy": evaluation.accuracy,
        "cost": spending and spending.cost,
        "saved_per_case": spending and spending.saved_per_case,
        "saved_interval": spending and spending.single.interval,
        "savings": spending and spending.savings,
        "best_single_action": spending and spending.single_action,
        "saved_against_half_cut": spending and saved(spending.half_cut),
        "saved_against_today": spending and saved(spending.today),
        "cost_without_limit": spending and spending.unlimited and spending.unlimited.cost,
    }

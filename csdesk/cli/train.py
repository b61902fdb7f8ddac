"""`csdesk train`"""

import time
from argparse import Namespace

from csdesk.cli.printing import print_findings, print_result, terminal_runner
from csdesk.cli.pruning import PruningOptions
from csdesk.engine import workflow
from csdesk.engine.costs.table import every_error_costs_one
from csdesk.engine.data.roles import Role, Roles, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.table import Table
from csdesk.engine.decisions.evaluation import Evaluation, Source
from csdesk.engine.decisions.verdict import describe_size, headline, provenance
from csdesk.engine.files import check_output
from csdesk.engine.findings import InputError
from csdesk.engine.forest.settings import Criterion, Engine, ForestSettings, Kind
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.warm_up import warm_up_growing
from csdesk.engine.wording import quote


def run(options: Namespace) -> None:
    started = time.perf_counter()
    settings = _forest_settings(options)
    pruning = PruningOptions(options)
    check_output(options.output, [options.data, options.costs, options.test])
    runner = terminal_runner(options.threads)

    costs = workflow.read_cost_table(options.costs) if options.costs else None
    table = workflow.read_table(options.data, runner)
    roles = _assign_roles(table, options)
    second = workflow.read_table(options.test, runner, table.specs) if options.test else None
    plan = SplitPlan(options.test_share, second, options.seed)
    dataset = workflow.prepare_dataset(table, roles, plan)
    costs = costs or every_error_costs_one(dataset.classes)
    review = workflow.review_costs(costs, dataset, runner, options.positive)
    rule = review.require_rule()
    pruning.check(rule)
    findings = [*table.findings, *roles.findings(), *dataset.findings, *review.findings]
    print_findings(findings)

    warm_up_growing(settings, runner.quietly())  # so that compiling does not count as growing
    growing = time.perf_counter()
    grown = workflow.grow_forest(dataset, settings, runner)
    seconds_growing = time.perf_counter() - growing

    grown = workflow.rank_branches(
        grown, dataset.train, pruning.risk, pruning.smoothed, rule, runner
    )
    cut, reason = pruning.choose(dataset, grown, settings, rule, runner)
    model, full = (
        workflow.build_model(
            dataset, workflow.prune(dataset, grown, each, pruning.calibrate, rule, runner), rule
        )
        for each in (cut, Cut())
    )
    workflow.save_model(model, options.output)

    facts: dict[str, object] = {
        "trees": model.forest.trees,
        "leaves": model.forest.leaves,
        "unpruned_leaves": model.unpruned_leaves,
        "recommendation": reason,
        "seconds": {"grow": seconds_growing, "total": time.perf_counter() - started},
        "test": _test_facts(model.evaluation),
        "unpruned_test": _test_facts(full.evaluation),
    }
    lines = [
        review.summary,
        *([reason] if reason else []),
        headline(model.evaluation, costs.unit),
        provenance(model.evaluation),
        f"Saved {options.output}: {describe_size(model.forest, model.unpruned_leaves)}.",
    ]
    print_result(options.json, facts, lines, findings)


def _forest_settings(options: Namespace) -> ForestSettings:
    return ForestSettings(
        options.trees,
        Criterion(options.criterion),
        options.seed,
        Kind(options.forest),
        Engine(options.engine),
        options.features_per_split,
        options.max_depth,
        options.min_leaf or 1,
        options.sample_share,
        tuple(options.class_weight),
    )


def _assign_roles(table: Table, options: Namespace) -> Roles:
    roles = suggest_roles(table)
    for name in options.ignore:
        roles = roles.assign(table.column(name).name, Role.IGNORED)
    for role in (Role.TARGET, Role.GROUP, Role.TIME, Role.WEIGHT):
        if (name := getattr(options, role)) is None:
            continue
        name = table.column(name).name
        earlier = roles.chosen.get(name)
        # Ignoring a group, time or weight column is no conflict: none of them is a feature.
        if earlier and (earlier is not Role.IGNORED or role is Role.TARGET):
            raise InputError(f"The column {quote(name)} cannot be both {earlier} and {role}.")
        roles = roles.assign(name, role)
    return roles


def _test_facts(evaluation: Evaluation) -> dict[str, object] | None:
    if evaluation.source is not Source.TEST:
        return None
    spending = evaluation.spending
    return {
        "rows": evaluation.rows,
        "undecided": evaluation.undecided,
        "accuracy": evaluation.accuracy,
        "cost": spending and spending.cost,
        "saved_per_case": spending and spending.saved_per_case,
        "savings": spending and spending.savings,
        "best_single_action": spending and spending.single_action,
        "saved_against_half_cut": spending and spending.saved_against_half_cut,
    }

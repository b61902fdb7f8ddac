"""The data, costs and recipe that the training options describe."""

from argparse import Namespace
from dataclasses import dataclass, replace

from csdesk.cli.printing import print_findings
from csdesk.cli.reading_arguments import reading_of
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, InputError
from csdesk.engine.base.memory import release_unused
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.review import CostReview
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import every_error_costs_one
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, Roles, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.table import Table
from csdesk.engine.forest.settings import Criterion, Engine, ForestSettings, Kind
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline import workflow
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.options import Recipe


@dataclass(frozen=True)
class Inputs:
    roles: Roles
    dataset: Dataset
    review: CostReview
    rule: CostRule
    recipe: Recipe
    conditions: Scenario
    findings: list[Finding]


def read_inputs(options: Namespace, runner: Runner, needs_text: bool = False) -> Inputs:
    """All that can be wrong with the input is found here, before any tree is grown."""
    recipe = _recipe(options)
    conditions = Scenario(tuple(options.base_rate), _limit(options), options.today)
    if options.output:
        check_output(options.output, [options.data, options.costs, options.test])
    costs = workflow.read_cost_table(options.costs) if options.costs else None
    table = workflow.read_table(options.data, runner, reading=reading_of(options))
    if not needs_text:
        table = table.without_number_text()
        release_unused()
    roles = _assign_roles(table, options)
    test_table = None
    if options.test:
        alike = replace(table.reading, sheet=None, types=())
        test_table = workflow.read_table(options.test, runner, table.specs, alike)
    plan = SplitPlan(options.test_share, test_table, options.seed)
    dataset = workflow.prepare_dataset(table, roles, plan)
    costs = costs or every_error_costs_one(dataset.classes)
    review = workflow.review_costs(costs, dataset, runner, options.positive)
    rule = review.require_rule()
    recipe.check(rule)
    conditions.check(dataset, rule)
    findings = [*table.findings, *roles.findings(), *dataset.findings, *review.findings]
    print_findings(findings)
    return Inputs(roles, dataset, review, rule, recipe, conditions, findings)


def _recipe(options: Namespace) -> Recipe:
    return Recipe(
        _forest_settings(options),
        options.prune,
        Risk(options.risk),
        Loss(options.loss),
        Calibrate(options.calibrate),
        None if options.smoothing == "auto" else options.smoothing == "laplace",
        options.max_leaves,
        options.one_se,
        options.collapse,
    )


def _limit(options: Namespace) -> Limit | None:
    outcome = options.positive or ""
    if options.recall:
        action, share = options.recall
        return Limit(LimitKind.RECALL, action, share, outcome)
    if options.at_most:
        action, most, is_share = options.at_most
        return Limit(LimitKind.SHARE if is_share else LimitKind.CASES, action, most, outcome)
    return None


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
    for name in options.feature:
        roles = roles.assign(table.column(name).name, Role.FEATURE)
    ignored = [*options.ignore, options.today] if options.today else options.ignore
    for name in ignored:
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

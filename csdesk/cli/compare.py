"""`csdesk compare`"""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

from csdesk.cli.inputs import read_inputs
from csdesk.cli.printing import print_result, terminal_runner
from csdesk.engine.analysis.learners import usual_learners
from csdesk.engine.analysis.rebalancing import Rebalance, find_balance, rebalance, write_rebalanced
from csdesk.engine.analysis.strategies import Comparison, Plan, compare_strategies
from csdesk.engine.model.population import find_population
from csdesk.engine.pipeline import workflow


def run(options: Namespace) -> None:
    runner = terminal_runner(options.threads)
    plan = Plan(options.p0, options.stratify, options.seed)
    inputs = read_inputs(options, runner, needs_text=bool(options.output))
    dataset, rule, conditions = inputs.dataset, inputs.rule, inputs.conditions
    if plan.strata:
        dataset.train.table.column(plan.strata)  # a wrong name fails before any tree is grown
    rebalanced = None
    if options.output:
        population = find_population(dataset, conditions.base_rates)
        balance = find_balance(dataset, rule, population, plan.p0)
        how = Rebalance(options.by)
        rebalanced = rebalance(dataset.train, balance, how, plan.strata, plan.seed)

    pruned = inputs.recipe.follow(dataset, rule, runner)
    trial = workflow.try_model(dataset, pruned, rule, conditions)
    comparison = compare_strategies(trial, usual_learners(inputs.recipe.settings), plan, runner)
    if rebalanced:
        write_rebalanced(rebalanced, options.output, runner)
    title = "Saved per test row against the best single action, with 95% intervals:\n"
    lines = [title, *_as_markdown(comparison, rule.table.unit), "", *comparison.left_out]
    if comparison.balance:
        lines.append(comparison.balance.describe(dataset))
    print_result(options.json, asdict(comparison), lines, inputs.findings)


def _as_markdown(comparison: Comparison, unit: str) -> Iterator[str]:
    rows = [["Strategy", *comparison.learners], ["---"] * (1 + len(comparison.learners))]
    for strategy in comparison.strategies:
        cells = (comparison.cell(each, strategy, unit) for each in comparison.learners)
        rows.append([strategy, *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)

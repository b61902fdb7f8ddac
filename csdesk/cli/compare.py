"""`csdesk compare`: compare the ways of taking costs into account."""

from argparse import Namespace
from collections.abc import Iterator

from csdesk.cli.inputs import read_spec
from csdesk.cli.printing import pick_fields, print_result, terminal_runner
from csdesk.engine.analysis.learners import usual_learners
from csdesk.engine.analysis.rebalancing import Rebalance, find_balance, rebalance, write_rebalanced
from csdesk.engine.analysis.strategies import Comparison, RebalancingPlan, compare_strategies
from csdesk.engine.evaluation.verdict import name_baseline
from csdesk.engine.model.population import find_population
from csdesk.engine.pipeline.stages import Immediate, ask_first, wire, wire_inputs


def run(options: Namespace) -> None:
    """Train a model, compare the strategies, and print a table of what each saves.

    With `--output`, also write the rebalanced training rows.
    """
    runner = terminal_runner(options.threads)
    call = Immediate(runner)
    spec, findings = read_spec(options, call, runner, needs_text=bool(options.output))
    plan = RebalancingPlan(options.p0, options.stratify, spec.options.growing.seed)
    dataset, _, rule = wire_inputs(spec, call)
    if plan.strata:
        dataset.train.table.column(plan.strata)  # a wrong name fails before any tree is grown
    rebalanced = None
    if options.output:
        scenario, _ = spec.scenario.fitted_to(dataset, rule)
        population = find_population(dataset, scenario.base_rates)
        balance = find_balance(dataset, rule, population, plan.p0)
        method = Rebalance(options.by)
        rebalanced = rebalance(dataset.train, balance, method, plan.strata, plan.seed)

    ask_first(spec, call)
    trained = wire(spec, call)
    if options.max_leaves:
        trained.selection.require_budget()
    comparison = compare_strategies(trained, usual_learners(spec.options.growing), plan, runner)
    if rebalanced:
        write_rebalanced(rebalanced, options.output, runner)
    title = f"Saved per test row against {name_baseline(trained.spending)}, with 95% intervals:\n"
    lines = [
        comparison.verdict(rule.table.unit),
        title,
        *_as_markdown(comparison, rule.table.unit),
        "",
        *comparison.left_out,
    ]
    if comparison.balance:
        lines.append(comparison.balance.describe(dataset))
    entries = [
        pick_fields(entry, "learner strategy cost saved interval") for entry in comparison.entries
    ]
    balanced = pick_fields(comparison.balance, "positive p_star p0 factor")
    facts = {"entries": entries, "balance": balanced, "left_out": comparison.left_out}
    print_result(options.json, facts, lines, findings)


def _as_markdown(comparison: Comparison, unit: str) -> Iterator[str]:
    """Return the lines of a Markdown table of strategies by learners."""
    rows = [["Strategy", *comparison.learners], ["---"] * (1 + len(comparison.learners))]
    for strategy in comparison.strategies:
        cells = (comparison.cell(learner, strategy, unit) for learner in comparison.learners)
        rows.append([strategy, *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)

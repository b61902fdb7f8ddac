"""`csdesk costs`: check a cost table and show the rule that it implies."""

from argparse import Namespace
from functools import reduce

from csdesk.cli.inputs import without_estimated
from csdesk.cli.printing import print_findings, print_result, terminal_runner
from csdesk.cli.reading_arguments import reading_of
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import InputError, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.costs.editing import mark_no_cashflow, set_assumptions
from csdesk.engine.costs.exchange.files import read_cost_table, write_cost_table
from csdesk.engine.costs.implications import Implications
from csdesk.engine.costs.review import CostReview, review_costs
from csdesk.engine.costs.sentences import describe_fit, describe_normal_form, describe_win
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.reading import read_table


def run(options: Namespace) -> None:
    """Review the cost table with the changes asked for, save it if asked, and print its rule."""
    if options.output:
        check_output(options.output, [options.costs, options.data])
    table = reduce(mark_no_cashflow, options.no_cashflow, read_cost_table(options.costs))
    table = set_assumptions(table, options.set or ())
    dataset = _read_dataset(options, table)
    runner = terminal_runner()
    review = review_costs(table, dataset, runner, options.positive)
    for code in options.fix:
        table = _fix(table, review, code)
        dataset = _read_dataset(options, table, dataset)
        review = review_costs(table, dataset, runner, options.positive)
    if review.rule and options.output:
        write_cost_table(table, options.output)

    # Findings are this command's result, so scripts get them even when one is an error.
    if review.rule or options.json:
        print_result(options.json, _facts(table, review), _lines(review), review.findings)
    review.require_rule()
    print_findings(review.findings)


def _read_dataset(
    options: Namespace, costs: CostTable, earlier: Dataset | None = None
) -> Dataset | None:
    """Return the dataset of `--data`, or None without it. The table of `earlier` is reused."""
    if (options.data is None) != (options.target is None):
        raise InputError("--data and --target must be given together.")
    if options.data is None:
        return None
    if earlier:
        table = earlier.train.table
    else:
        table = read_table(options.data, terminal_runner(), reading=reading_of(options))
        print_findings(table.findings)
    roles = suggest_roles(table).assign(table.column(options.target).name, Role.TARGET)
    return prepare_dataset(table, without_estimated(roles, costs), SplitPlan(test_share=0))


def _fix(table: CostTable, review: CostReview, code: str) -> CostTable:
    """Return the table with the first fix of the finding that has this code."""
    # A note's fixes are answers to a question, and only the user has the answer.
    fixable = [
        finding
        for finding in review.findings
        if finding.fixes and finding.severity is not Severity.NOTE
    ]
    for finding in fixable:
        if finding.code == code:
            repaired: CostTable = finding.fixes[0].apply(table)
            return repaired
    others = listing(dict.fromkeys(finding.code for finding in fixable)) or "none"
    raise InputError(f"No finding {quote(code)} has a fix. Those that have one: {others}.")


def _facts(table: CostTable, review: CostReview) -> dict[str, object]:
    """Return the result as `--json` prints it."""
    implied = review.implied
    switch_points = []
    form = None
    if implied and not table.variables:
        switch_points = [band.start for band in implied.bands[1:]]
        form = implied.normal_form
    is_two_by_two = len(table.actions) == len(table.outcomes) == 2
    return {
        "actions": table.actions,
        "outcomes": table.outcomes,
        "cells": table.cells,
        "accounting": table.accounting,
        "unit": table.unit,
        "assumptions": dict(table.assumptions),
        "spend": table.spend or None,
        "positive": implied and implied.positive,
        "rule": review.summary or None,
        "switch_points": switch_points,
        "threshold": switch_points[0] if is_two_by_two and switch_points else None,
        "threshold_range": implied and implied.threshold_range,
        "normal_form": form and {"c01": form.c01, "c11": form.c11},
    }


def _lines(review: CostReview) -> list[str]:
    """Return the result as lines of text."""
    details = _describe_details(review.implied) if review.implied else []
    fits = (describe_fit(fit, "training") for fit in review.amounts)
    return [review.summary, *filter(None, details), *fits]


def _describe_details(implied: Implications) -> list[str]:
    outcomes = implied.rule.table.outcomes
    wins = implied.wins or {}
    return [
        describe_normal_form(implied),
        *(f"  {action}: {describe_win(win, outcomes)}" for action, win in wins.items()),
    ]

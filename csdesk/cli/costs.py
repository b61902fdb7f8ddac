"""`csdesk costs`"""

from argparse import Namespace
from functools import reduce

from csdesk.cli.printing import print_findings, print_result, terminal_runner
from csdesk.engine import workflow
from csdesk.engine.costs.editing import mark_no_cashflow
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.findings import InputError


def run(options: Namespace) -> None:
    table = reduce(mark_no_cashflow, options.no_cashflow, workflow.read_cost_table(options.costs))
    review = workflow.review_costs(table, _read_dataset(options), options.positive)
    facts: dict[str, object] = {
        "actions": table.actions,
        "outcomes": table.outcomes,
        "positive": review.positive,
        "rule": review.summary or None,
        "switch_points": review.switch_points,
        "threshold": review.threshold,
    }
    # Findings are this command's result, so scripts get them even when one is an error.
    if review.rule or options.json:
        print_result(options.json, facts, [review.summary], review.findings)
    review.require_rule()
    print_findings(review.findings)


def _read_dataset(options: Namespace) -> Dataset | None:
    if (options.data is None) != (options.target is None):
        raise InputError("--data and --target must be given together.")
    if options.data is None:
        return None
    table = workflow.read_table(options.data, terminal_runner())
    print_findings(table.findings)
    roles = suggest_roles(table).assign(table.column(options.target).name, Role.TARGET)
    return workflow.prepare_dataset(table, roles, SplitPlan(test_share=0))

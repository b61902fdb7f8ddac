"""Findings about a result that must stand beside its headline."""

from collections.abc import Iterator, Sequence
from functools import partial

from csdesk.engine.base.findings import Finding, Fix, InputError, Severity
from csdesk.engine.base.wording import amount, count, figure, listing, quote
from csdesk.engine.data.campaign import NOT_AT_RANDOM
from csdesk.engine.data.checks import EVEN_CLASSES
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.split_checks import UNFIT_TEST_ROWS
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.summary import Evaluation, Spending
from csdesk.engine.evaluation.verdict import name_baseline
from csdesk.engine.model.scenario import Scenario

LIMITS_NOT_MET = "limits_not_met"
LEFT_OUT = "setting_left_out"
_SETTINGS = {
    "limits": "a limit",
    "base_rates": "the base rates",
    "threshold": "the threshold",
    "today": "today's decisions",
    "baseline": "the chosen baseline",
    "directions": "a direction",
}


def doubt_input(
    dataset: Dataset, scenario: Scenario, misfits: Sequence[tuple[str, str]]
) -> Iterator[Finding]:
    """Yield the doubts about the table, and about the settings that had to be left out.

    `misfits` pairs each such setting with the reason. The findings' fixes take and return `Roles`.
    """
    codes = [*UNFIT_TEST_ROWS, NOT_AT_RANDOM]
    if not scenario.base_rates:
        codes.append(EVEN_CLASSES)
    yield from (finding for finding in dataset.findings if finding.code in codes)
    for setting, reason in misfits:
        yield Finding(LEFT_OUT, Severity.WARNING, f"Left out {_SETTINGS[setting]}. {reason}")
    recorded = scenario.today.column if scenario.today else ""
    if recorded and (name := find_label(recorded, dataset.feature_columns)):
        message = (
            f"The model predicts from today's decision, {quote(name)}, which new cases will lack."
        )
        fix = Fix(
            f"Do not use {quote(name)}", partial(Roles.assign, column=name, role=Role.IGNORED)
        )
        yield Finding("today_is_a_feature", Severity.WARNING, message, (name,), fixes=(fix,))


def find_doubts(assessment: Assessment, evaluation: Evaluation) -> Iterator[Finding]:
    """Yield the doubts about the result. Their fixes return changes to the scenario."""
    policy = assessment.policy
    spending = evaluation.spending
    try:
        policy.require(assessment.choice)
    except InputError as error:
        yield Finding(LIMITS_NOT_MET, Severity.ERROR, str(error))
    if policy.lacks_batch:
        message = (
            "A count or a budget is for one batch, but the size of a batch is not stated "
            f"(--batch). The saving holds only for batches of {count(evaluation.rows, 'case')}, as "
            "many as were tested, and there is no yearly total."
        )
        yield Finding("batch_not_stated", Severity.WARNING, message)
    if evaluation.unpriced:
        remedy = "The other rows with the same outcome stand in for them"
        if lacking := [policy.rule.table.outcomes[at] for at in assessment.unpriced_outcomes]:
            remedy = f"Too few that are {listing(lacking)} have one, so test on older cases"
        names = listing(dict.fromkeys(estimated.column for estimated in policy.rule.table.amounts))
        message = (
            f"{count(evaluation.unpriced, 'row')} had no real amount in {names} to be priced at. "
            f"{remedy}. If a blank means nothing, write 0 there."
        )
        yield Finding("amounts_missing", Severity.WARNING, message)
    if spending:
        yield from _check_baseline(assessment, spending)


def _check_baseline(assessment: Assessment, spending: Spending) -> Iterator[Finding]:
    """Yield a finding if the baseline has blanks, breaks a limit, or hides a better rival."""
    table = assessment.rule.table
    rows = len(assessment.actions)
    if blank := spending.without_today:
        message = (
            f"Today's decision is blank in {figure(blank)} of {count(rows, 'row')}. They are left "
            f"out of the comparison with today, which rests on the other {figure(rows - blank)}."
        )
        yield Finding("today_blank", Severity.WARNING, message)
    everyone = f"choosing {quote(spending.single_action)} for everyone"
    rivals = {"today's decisions": spending.today, everyone: spending.single}
    for name, rival in rivals.items():
        is_worse = rival and rival.is_clear and rival.saved < 0 and amount(rival.saved) != "0"
        if rival and is_worse and name != name_baseline(spending):
            loss = amount(-rival.saved, table.unit)
            message = f"These decisions cost {loss} more per case than {name}."
            yield Finding("worse_than_another", Severity.WARNING, message)
    allowed = [table.actions[action] for action in assessment.allowed_actions]
    if allowed and not (spending.is_against_today or spending.baseline in allowed):
        message = (
            f"The limits would not allow the baseline. Against {everyone}, which they do allow, "
            f"the saving is {amount(spending.single.saved, table.unit)} per case (--baseline)."
        )
        fix = Fix("Measure against that", lambda _: {"baseline": spending.single_action})
        yield Finding("baseline_beyond_limits", Severity.NOTE, message, fixes=(fix,))

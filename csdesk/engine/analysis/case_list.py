"""Test cases or new ones with their decisions, to be ranked, filtered and looked at."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Bools, Ints
from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amount, count, figure, quote
from csdesk.engine.data.tables.cells import Cells
from csdesk.engine.evaluation.gains import expected_gains, ranking_keys
from csdesk.engine.model.model import Model
from csdesk.engine.scoring.batch import Batch, Decided, describe_counts
from csdesk.engine.scoring.opening import CaseFiles, NewCases, open_cases
from csdesk.engine.scoring.reasons import find_reasons

REASONS = 4


@dataclass(frozen=True, eq=False)
class CaseList:
    """Decided cases, with their real outcomes if they are test cases."""

    decided: Decided
    row_numbers: Ints  # in their file, from 1
    findings: tuple[Finding, ...] = ()
    outcomes: Ints | None = None  # of test cases
    is_mistake: Bools | None = None  # likewise: another action would have cost less


class CaseFilter(NamedTuple):
    """Which of the cases to show."""

    action: int | None = None
    only_mistakes: bool = False
    text: str = ""  # in any cell or reason
    most: int | None = None


def read_new_cases(model: Model, files: CaseFiles, runner: Runner) -> NewCases:
    """Open files of new cases, and note the recipe and columns that they were read for."""
    return NewCases(open_cases(model, files, runner), files, (model.recipe, tuple(model.columns)))


def list_new_cases(model: Model, cases: NewCases, runner: Runner) -> CaseList:
    """Decide new cases as one batch. A model with other columns reads their files again."""
    table = cases.table
    recipe, columns = cases.read_for
    if model.recipe != recipe or not set(model.columns) <= set(columns):
        table = open_cases(model, cases.files, runner)
    elif not table.has(*(spec.name for spec in model.used)):  # as a project keeps them
        table = model.prepare(table)
    batch = Batch(model, REASONS)
    decided = batch.decide(table, runner)
    return CaseList(decided, np.arange(1, table.rows + 1), tuple(batch.findings()))


def list_test_cases(run: Run, runner: Runner) -> CaseList:
    """List the judged rows, with the same decisions that the headline counts."""
    model = run.model
    assessment = run.assessment
    known = run.fitted.reported_predictions.known()
    cases = known.cases
    choice = assessment.choice._replace(keeps_limits=True)
    decisions = model.policy.decide(known.probabilities, model.policy.rule.known_of(cases), choice)
    table = cases.table.take(cases.rows)
    reasons = find_reasons(model, table, cases.matrix, decisions, REASONS, runner)
    is_mistake = np.zeros(table.rows, np.bool_)
    realised = assessment.rule.realised(assessment.cases)
    spent = realised[assessment.actions, np.arange(len(assessment.actions))]
    is_mistake[assessment.is_counted] = spent > realised.min(axis=0)
    is_mistake &= cases.shows_class
    return CaseList(
        Decided(table, decisions, reasons), cases.rows + 1, (), cases.outcomes, is_mistake
    )


def rank_cases(listed: CaseList, default: int, wishes: CaseFilter, runner: Runner) -> Ints:
    """Return the positions of the wanted cases, by falling gain over the `default` action."""
    decided = listed.decided
    wanted = np.ones(decided.table.rows, np.bool_)
    if wishes.only_mistakes and listed.is_mistake is not None:
        wanted &= listed.is_mistake
    if wishes.action is not None:
        wanted &= decided.decisions.actions == wishes.action
    if wishes.text:

        def has_text(cells: Cells) -> Bools:
            return cells.str.contains(wishes.text, case=False, regex=False).to_numpy()

        searched = [*(column.cells for column in decided.table.columns), *decided.reasons.columns]
        wanted &= np.any(list(runner.map("Searching", has_text, searched)), axis=0)
    order = np.lexsort(ranking_keys(decided.decisions, default))
    return order[wanted[order]][: wishes.most]


def describe_list(listed: CaseList, rows: Ints, default: int) -> str:
    """Say how many cases get each action, and what those in `rows` are expected to gain."""
    table = listed.decided.table
    decisions = listed.decided.decisions
    costs = decisions.rule.table
    is_test = listed.is_mistake is not None
    if is_test:
        cases = count(table.rows, "past case")
    else:
        cases = f"{count(table.rows, 'case')} of {quote(table.name)}"
    text = f"{cases}: {describe_counts(decisions.tally(), decisions.undecided)}."
    gain = float(np.nansum(expected_gains(decisions, default)[rows]))
    if amount(gain) == "0":
        return text
    shown = "they" if len(rows) == table.rows > 1 else f"the {figure(len(rows))} shown"
    return (
        f"{text} The model forecasts that {shown} gain {amount(gain, costs.unit)} over "
        f"{quote(costs.actions[default])}, which is what they would get if nobody acted."
    )

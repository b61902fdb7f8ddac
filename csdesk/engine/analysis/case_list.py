"""The decision for each judged row, in arrays that can be sorted and filtered."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.tables.table import Column


@dataclass(frozen=True, eq=False)
class CaseList:
    cases: Cases
    probabilities: Floats
    expected_costs: Floats
    actions: Ints
    margins: Floats  # by how much the best other action is dearer; negative if a limit barred it
    is_mistake: Bools  # in hindsight, another action would have cost less


def list_cases(run: Run, _: Runner) -> CaseList:
    assessment, rule = run.assessment, run.assessment.rule
    cases, probabilities = assessment.predictions.cases, assessment.predictions.probabilities
    actions = assessment.choice.actions
    expected = rule.choose(probabilities, rule.price(cases))[1]
    is_mistake = np.zeros(len(actions), np.bool_)
    is_mistake[assessment.is_counted] = assessment.spent(
        assessment.actions
    ) > assessment.realised.min(axis=0)
    is_taken = actions[:, None] == np.arange(expected.shape[1])
    margins = np.where(is_taken, np.inf, expected).min(axis=1) - (expected * is_taken).sum(axis=1)
    return CaseList(cases, probabilities, expected, actions, margins, is_mistake)


def filter_cases(
    listed: CaseList, action: int | None, only_mistakes: bool, text: str, runner: Runner
) -> Ints:
    """The positions of the cases with this action and with the text in any of their cells."""
    wanted = listed.is_mistake | (not only_mistakes)
    if action is not None:
        wanted &= listed.actions == action
    if text:

        def has_text(column: Column) -> Bools:
            cells = column.cells.take(listed.cases.rows)
            return cells.str.contains(text, case=False, regex=False).to_numpy()

        found = runner.map("Searching", has_text, listed.cases.table.columns)
        wanted &= np.any(list(found), axis=0)
    return np.flatnonzero(wanted)

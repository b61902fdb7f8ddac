"""What follows if an assumption or a cell is not what the table says."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.editing import set_assumptions, set_cell
from csdesk.engine.costs.rewriting import as_factor
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.baselines import baseline_actions, saving_against
from csdesk.engine.model.scenario import Scenario

NEAR_THE_BEST = 0.05  # of the saving that deciding anew is expected to give
SWING = 0.25  # by which each is moved, to rank them
_FACTORS = np.round(np.arange(0, 4.01, 0.1), 2)
_MOST_CELLS = 12

Subject = str | tuple[int, int]  # an assumption's name, or a cell's action and outcome


@dataclass(frozen=True, eq=False)
class WhatIf:
    """The result at each value of one assumption or cell, against the headline's baseline."""

    values: Floats  # as the table would state them, or factors on a cell's formula
    is_factor: bool
    stated: int  # the table's own value
    saved_as_now: Floats
    saved_anew: Floats
    changed: Floats  # the share of the decisions
    steady: tuple[int, int]  # the first and last value at which today's rule is near the best


class Swing(NamedTuple):
    """The saving of the present decisions if one figure is lower or higher than stated."""

    subject: Subject
    if_lower: float
    if_higher: float


def name_subject(subject: Subject, table: CostTable) -> str:
    if isinstance(subject, str):
        return subject
    return f"{quote(table.actions[subject[0]])} when {quote(table.outcomes[subject[1]])}"


def is_share(subject: Subject, table: CostTable) -> bool:
    return isinstance(subject, str) and table.assumptions[subject].endswith("%")


def rank_subjects(assessment: Assessment, scenario: Scenario, runner: Runner) -> list[Swing]:
    """The assumptions, and the cells with the most money, by how far they move the saving."""
    table, baseline = assessment.rule.table, baseline_actions(assessment, scenario)
    money = np.zeros((len(table.actions), len(table.outcomes)))
    for actions in (assessment.actions, baseline.clip(0)):
        spent = np.abs(assessment.spent(actions)) * assessment.shares
        np.add.at(money, (actions, assessment.cases.outcomes), spent)
    largest = np.argsort(-money, axis=None, kind="stable")[
        : min(_MOST_CELLS, np.count_nonzero(money))
    ]
    cells = (divmod(at, len(table.outcomes)) for at in largest.tolist())

    def swing(subject: Subject) -> Swing:
        values = _stated(subject, table) * np.array([1 - SWING, 1 + SWING])
        if is_share(subject, table) and _stated(subject, table) <= 1:
            values = values.clip(max=1)
        tables = (_with_value(table, subject, each) for each in values.tolist())
        repriced = (_reprice(assessment, each) for each in tables)
        lower, higher = (saving_against(each, baseline, assessment.actions) for each in repriced)
        return Swing(subject, lower, higher)

    subjects: list[Subject] = [*table.assumptions, *cells]
    swings = [
        each
        for each in runner.map("Ranking the figures", swing, subjects)
        if np.isfinite(each[1:]).all()
    ]
    return sorted(swings, key=lambda each: -abs(each.if_higher - each.if_lower))


def vary(assessment: Assessment, scenario: Scenario, subject: Subject, runner: Runner) -> WhatIf:
    """Vary a figure from 0 to four times its value, or a 0 both ways."""
    table, now = assessment.rule.table, assessment.actions
    baseline, stated = baseline_actions(assessment, scenario), _stated(subject, table)
    values = _FACTORS * stated
    if is_share(subject, table) and 0 <= stated <= 1:
        values = np.unique([stated, *np.linspace(0, min(4 * stated, 1) or 1, len(_FACTORS))])
    elif not stated:
        spread = (
            1.0
            if isinstance(subject, str)
            else np.ptp(assessment.costs[:, :, subject[1]], axis=1).mean()
        )
        values = (spread or np.abs(assessment.costs).mean() or 1) * (_FACTORS / 2 - 1)

    def try_value(value: float) -> tuple[float, ...] | None:
        varied = assessment.under(assessment.policy.with_costs(_with_value(table, subject, value)))
        if (varied.is_counted != assessment.is_counted).any():  # as when it divides by the value
            return None
        saved = (saving_against(varied, baseline, each) for each in (now, varied.actions))
        return value, *saved, varied.shares[now != varied.actions].sum(), _is_near(varied, now)

    tried = list(filter(None, runner.map("Varying the figure", try_value, values.tolist())))
    values, saved_as_now, saved_anew, changed, near = np.array(tried).T
    at, far = int(np.abs(values - stated).argmin()), np.flatnonzero(near == 0)
    steady = int(far[far < at].max(initial=-1)) + 1, int(far[far > at].min(initial=len(near))) - 1
    return WhatIf(values, _is_factor(subject, table), at, saved_as_now, saved_anew, changed, steady)


def _is_factor(subject: Subject, table: CostTable) -> bool:
    return not isinstance(subject, str) and table.formulas[subject[0]][subject[1]].constant is None


def _stated(subject: Subject, table: CostTable) -> float:
    if isinstance(subject, str):
        return table.assumed(subject)
    constant = table.formulas[subject[0]][subject[1]].constant
    return 1.0 if constant is None else constant


def _with_value(table: CostTable, subject: Subject, value: float) -> CostTable:
    if isinstance(subject, str):
        return set_assumptions(table, [(subject, repr(value))])
    formula = f" * {as_factor(table.cells[subject[0]][subject[1]])}" * _is_factor(subject, table)
    return set_cell(table, *subject, f"{value!r}{formula}")


def _reprice(assessment: Assessment, table: CostTable) -> Assessment:
    """The same decisions, at another table's costs."""
    policy = assessment.policy.with_costs(table)
    return replace(assessment, policy=policy, realised=policy.rule.realised(assessment.cases))


def _is_near(varied: Assessment, actions: Ints) -> bool:
    """Whether the actions are near the best by expected costs, which luck does not move."""
    weighted = varied.rule.choose(varied.probabilities, varied.costs)[1] * varied.shares[:, None]
    now, anew = (weighted[np.arange(len(each)), each].sum() for each in (actions, varied.actions))
    singles = weighted.sum(axis=0)[varied.allowed_actions or varied.single_actions]
    saving = max(0, singles.min() - anew)
    return bool(now - anew <= NEAR_THE_BEST * saving + 1e-12 * abs(anew))

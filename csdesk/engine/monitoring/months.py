"""The result month by month."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.baselines import baseline_actions, compare_with
from csdesk.engine.evaluation.intervals import Bootstrap, Interval
from csdesk.engine.model.scenario import Scenario


@dataclass(frozen=True)
class Month:
    month: str  # as 2025-12
    rows: int
    saved: float  # per case, against the baseline
    interval: Interval | None
    predicted: float  # the mean chance of the rarest class
    observed: float


def split_by_month(assessment: Assessment, scenario: Scenario, date: str) -> list[Month]:
    cases, positive = assessment.cases, assessment.rule.class_priority[0]
    days, baseline = (
        cases.table.column(date).values[cases.rows],
        baseline_actions(assessment, scenario),
    )
    months = np.floor(days).astype("datetime64[D]").astype("datetime64[M]")
    seen_weights = cases.weights
    if cases.campaign:
        seen_weights = cases.campaign.standing_for_all(cases.rows, cases.weights)
    bootstrap, found = Bootstrap(assessment), []
    for month in np.unique(months[~np.isnan(days) & (baseline != UNDECIDED)]):
        rows = months == month
        own = compare_with(assessment, np.where(rows, baseline, UNDECIDED), bootstrap)
        rates = assessment.probabilities[rows, positive], cases.outcomes[rows] == positive
        weights = seen_weights[rows]
        means = (float(each @ weights / (weights.sum() or 1)) for each in rates)
        found.append(Month(str(month), int(rows.sum()), own.saved, own.interval, *means))
    return found

"""The result month by month."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.confidence import Interval
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.baselines import baseline_actions, compare_with
from csdesk.engine.evaluation.intervals import Bootstrap
from csdesk.engine.model.scenario import Scenario


@dataclass(frozen=True)
class Month:
    """The saving and the rate of the rarest class, for the cases of one calendar month."""

    month: str  # as 2025-12
    rows: int
    saved: float  # per case, against the baseline
    interval: Interval | None
    predicted: float  # the mean chance of the rarest class
    observed: float


def split_by_month(assessment: Assessment, scenario: Scenario, date: str) -> list[Month]:
    """Return the result for each month of the `date` column, the earliest first."""
    cases = assessment.cases
    positive = assessment.rule.class_priority[0]
    days = cases.table.column(date).values[cases.rows]
    baseline = baseline_actions(assessment, scenario)
    months = np.floor(days).astype("datetime64[D]").astype("datetime64[M]")
    seen_weights = cases.weights
    if cases.campaign:
        seen_weights = cases.campaign.control_weights(cases.rows, cases.weights)
    bootstrap = Bootstrap(assessment)
    found = []
    for month in np.unique(months[~np.isnan(days) & (baseline != UNDECIDED)]):
        rows = months == month
        comparison = compare_with(assessment, np.where(rows, baseline, UNDECIDED), bootstrap)
        rates = assessment.probabilities[rows, positive], cases.outcomes[rows] == positive
        weights = seen_weights[rows]
        means = (float(values @ weights / (weights.sum() or 1)) for values in rates)
        found.append(
            Month(str(month), int(rows.sum()), comparison.saved, comparison.interval, *means)
        )
    return found

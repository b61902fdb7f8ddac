"""The result month by month."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.baselines import baseline_actions, compare_with
from csdesk.engine.evaluation.intervals import Bootstrap, Interval
from csdesk.engine.model.scenario import Scenario

_MOST_MONTHS = 60  # a longer span is more likely one of births than of decisions


@dataclass(frozen=True)
class Month:
    month: str  # as 2025-12
    rows: int
    saved: float  # per case, against the baseline
    interval: Interval | None
    predicted: float  # the mean chance of the rarest class
    observed: float


def find_date(table: Table, roles: Mapping[str, Role]) -> str | None:
    """The column that ordered the training rows, or else the dates that span the least time."""
    dates = {each.name: each for each in table.columns if each.type is ColumnType.DATE}
    for name, role in roles.items():
        if role is Role.TIME and (found := find_label(name, list(dates))):
            return found
    spans = {
        name: np.ptp(days)
        for name, each in dates.items()
        if len(days := each.distinct_values()) > 1
    }
    return min(
        (name for name in spans if spans[name] < 31 * _MOST_MONTHS),
        key=spans.__getitem__,
        default=None,
    )


def split_by_month(assessment: Assessment, scenario: Scenario, date: str) -> list[Month]:
    cases, positive = assessment.cases, assessment.rule.class_priority[0]
    days, baseline = (
        cases.table.column(date).values[cases.rows],
        baseline_actions(assessment, scenario),
    )
    months = np.floor(days).astype("datetime64[D]").astype("datetime64[M]")
    bootstrap, found = Bootstrap(assessment), []
    for month in np.unique(months[~np.isnan(days) & (baseline != UNDECIDED)]):
        rows = months == month
        own = compare_with(assessment, np.where(rows, baseline, UNDECIDED), bootstrap)
        rates = assessment.probabilities[rows, positive], cases.outcomes[rows] == positive
        means = (float(np.average(each, weights=cases.weights[rows])) for each in rates)
        found.append(Month(str(month), int(rows.sum()), own.saved, own.interval, *means))
    return found

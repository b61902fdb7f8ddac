"""The result for each part of the cases."""

import re
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.tables.labels import words_of
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.baselines import baseline_actions
from csdesk.engine.model.scenario import Scenario

_MOST_LEVELS = 20
_RANGES = 5
_MOST_CODES = 30  # more whole numbers are taken for amounts, such as ages, unless named as codes
_CODES = re.compile("code|group|ethnic|race|nation|countr|relig|region|language")


@dataclass(frozen=True)
class Segment:
    """The result for the cases that have one value, or one range of values, of a column."""

    name: str
    rows: int
    cost: float  # per case
    saved: float  # per case, against the headline's baseline
    saved_in_total: float
    actions: tuple[float, ...]  # the share that gets each


def split_result(
    assessment: Assessment, scenario: Scenario, column: str, names: Names, _: Runner
) -> list[Segment]:
    """Return the result for each part into which `divide` cuts a column, except empty ones."""
    titles, parts = divide(assessment.cases, column, names)
    spent = assessment.spent(assessment.actions)
    baseline = baseline_actions(assessment, scenario)
    compared = assessment.cases.weights * (baseline != UNDECIDED)
    saved = compared * (assessment.spent(baseline.clip(0)) - spent)
    segments = []
    for part, name in enumerate(titles):
        if (rows := parts == part).any():
            weights = assessment.cases.weights[rows]
            total = weights.sum()
            shares = tuple(
                np.bincount(assessment.actions[rows], weights, len(assessment.realised)) / total
            )
            cost = float(np.average(spent[rows], weights=weights))
            in_total = float(saved[rows].sum())
            saving = in_total / float(compared[rows].sum() or np.nan)
            segments.append(Segment(name, len(weights), cost, saving, in_total, shares))
    return segments


def divide(
    cases: Cases, name: str, names: Names, most_levels: int = _MOST_LEVELS
) -> tuple[list[str], Ints]:
    """Divide the cases by a column: by value if it has few, or else by range.

    Return the titles of the parts, and each case's position among those titles.
    """
    column = cases.table.column(name)
    values = column.values[cases.rows]
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    are_codes = column.type is ColumnType.CATEGORY or bool(names.codes_of(column.name))
    most = most_levels if _CODES.search(words_of(name)) else min(most_levels, _MOST_CODES)
    are_codes = are_codes or (len(distinct) <= most and not (distinct % 1).any())
    if (are_codes and column.type is not ColumnType.DATE) or len(distinct) <= 2 * _RANGES:
        named = np.sort(distinct[np.argsort(-counts, kind="stable")[:most_levels]])
        titles = [*(column.shown(value, names) for value in named), "(all others)"]
        parts = np.where(np.isin(values, named), np.searchsorted(named, values), len(named))
    else:
        quantiles = np.arange(1, _RANGES + 1) / _RANGES
        tops = np.unique(np.nanquantile(values, quantiles, method="lower"))
        bottoms = distinct[np.append(0, np.searchsorted(distinct, tops[:-1], side="right"))]
        spans = (dict.fromkeys(map(column.shown, ends)) for ends in zip(bottoms, tops, strict=True))
        titles = list(map(" to ".join, spans))
        parts = np.searchsorted(tops, values)
    return [*titles, "(missing)"], np.where(np.isnan(values), len(titles), parts)

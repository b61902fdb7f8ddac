"""Everything there is to say about a cost table, and the rule if it can be used."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.costs.coherence import check_coherence
from csdesk.engine.costs.rule import CostRule, has_costs, make_rule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.costs.thresholds import Band, describe_rule, find_bands
from csdesk.engine.costs.validity import check_cells, check_outcomes
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.target import find_class
from csdesk.engine.findings import Finding, InputError, Severity
from csdesk.engine.wording import listing, quote


@dataclass(frozen=True)
class CostReview:
    findings: tuple[Finding, ...]
    rule: CostRule | None = None  # None if a finding is an error
    summary: str = ""
    positive: str | None = None  # the outcome that the summary and the bands speak of
    bands: tuple[Band, ...] = ()  # only for constant costs and two outcomes

    @property
    def switch_points(self) -> list[float]:
        return [band.start for band in self.bands[1:]]

    @property
    def threshold(self) -> float | None:
        is_two_by_two = self.rule and len(self.rule.table.actions) == 2
        return self.switch_points[0] if is_two_by_two and self.switch_points else None

    def require_rule(self) -> CostRule:
        if self.rule is None:
            raise InputError(" ".join(finding.message for finding in self.findings))
        return self.rule


def review_costs(
    table: CostTable, dataset: Dataset | None, positive: str | None = None
) -> CostReview:
    """Without a dataset, the last outcome is taken for the rarest and formulas go unchecked."""
    errors = (check_outcomes(table, dataset) if dataset else []) + check_cells(table, dataset)
    if errors:
        return CostReview(tuple(errors))

    if dataset:
        table = table.for_classes(dataset.classes)
        costs = table.evaluate(dataset.train.table.numbers)
        training_costs = table.evaluate(dataset.train.numbers)
        if not has_costs(training_costs).any():
            message = (
                f"The formulas over {listing(table.columns)} have no finite value for any training "
                "row. Do they divide by zero?"
            )
            return CostReview((Finding("unknown_costs", Severity.ERROR, message),))
    else:
        costs = training_costs = table.evaluate(lambda _: np.array([np.nan]))

    rarest_first = dataset.rarest_first if dataset else table.outcomes[::-1]
    rule = make_rule(table, training_costs, rarest_first)
    positive = _find_outcome(positive, table) if positive else rarest_first[0]
    column = table.outcomes.index(positive)

    if table.columns and not dataset:
        message = f"The formulas read {listing(table.columns)} and can only be checked with data."
        findings = [Finding("formulas_unchecked", Severity.NOTE, message)]
    else:
        findings = check_coherence(rule, costs)
    has_bands = len(table.outcomes) == 2 and not table.columns
    bands = find_bands(rule, costs[0], column) if has_bands else []
    return CostReview(
        tuple(findings), rule, describe_rule(rule, costs, column), positive, tuple(bands)
    )


def _find_outcome(name: str, table: CostTable) -> str:
    if found := find_class(name, table.outcomes):
        return found
    raise InputError(f"There is no outcome {quote(name)}, only {listing(table.outcomes)}.")

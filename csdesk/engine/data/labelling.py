"""Reading each row's outcome and weight, and finding the rows that can be used."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import count, figure, quote
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.encoding import Feature, encode
from csdesk.engine.data.precautions import number_groups
from csdesk.engine.data.shaping import UNSHAPED, Shaping
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import NO_OUTCOME, read_outcomes

_MOST_WEIGHT = 1e30


@dataclass(frozen=True, eq=False)
class Labelled:
    """A table's outcomes and weights, and the rows that have both."""

    table: Table
    outcomes: Ints
    weights: Floats
    usable: Ints
    findings: list[Finding]

    def cases(
        self, rows: Ints, features: Sequence[Feature], groups: Ints | None, times: Floats | None
    ) -> Cases:
        """Encode these rows of the table as cases."""
        matrix = encode(self.table, features, rows).matrix
        return Cases(
            table=self.table,
            rows=rows,
            matrix=matrix,
            outcomes=self.outcomes[rows],
            weights=self.weights[rows],
            groups=groups,
            times=times,
        )


def label_cases(
    table: Table,
    target: str,
    classes: tuple[str, ...],
    features: tuple[Feature, ...],
    weight: str | None = None,
    group: str | None = None,
    shaping: Shaping = UNSHAPED,
) -> tuple[Cases, list[Finding]]:
    """Return the rows of another table that have an outcome, and notes on those left out."""
    needed = [target, *(feature.spec.name for feature in features), *filter(None, [weight])]
    table.require(list(dict.fromkeys(needed)))
    labelled = label_rows(table, target, classes, weight, shaping)
    cases = labelled.cases(labelled.usable, features, number_groups(table, group), None)
    return cases, labelled.findings


def kept_rows(table: Table, shaping: Shaping) -> Bools:
    """Mark the rows that meet the filter. Raise InputError if none does."""
    kept = shaping.kept_rows(table)
    if not kept.any():
        raise InputError(
            f"No row of {quote(table.name)} meets the filter, that {shaping.describe_filter()}."
        )
    return kept


def label_rows(
    table: Table, target: str, classes: tuple[str, ...], weight: str | None, shaping: Shaping
) -> Labelled:
    """Read and check each row's outcome and weight, and note which rows are left out."""
    kept = kept_rows(table, shaping)
    outcomes = read_outcomes(table.column(target), classes, kept, shaping.names_for(target))
    weights = table.numbers(weight) if weight else np.ones(table.rows)
    if weight and (faulty := int((~(weights >= 0) & (outcomes != NO_OUTCOME)).sum())):
        raise InputError(
            f"The weight {quote(weight)} is missing or negative in {count(faulty, 'row')} of "
            f"{quote(table.name)}."
        )
    most = np.nanmax(weights, initial=0) if weight else 0
    if weight and most and not 1 / _MOST_WEIGHT < most < _MOST_WEIGHT:
        raise InputError(
            f"The weights in {quote(weight)} reach {figure(most, '.0e')}, which is too extreme to "
            "work with. Scale them all by the same factor."
        )
    findings = []
    if shaping.conditions:
        message = (
            f"Using {figure(kept.sum())} of the {count(table.rows, 'row')} of {quote(table.name)}: "
            f"those where {shaping.describe_filter()}."
        )
        findings.append(Finding("filtered_rows", Severity.NOTE, message))
    is_blank = np.isnan(table.column(target).values)
    for code, rows, reason in (
        ("missing_target", is_blank, f"no value for {quote(target)}"),
        ("not_known_yet", (outcomes == NO_OUTCOME) & ~is_blank, "an outcome that is not known yet"),
        ("zero_weight", weights == 0, "a weight of 0"),
    ):
        if left_out := int((rows & kept).sum()):
            message = f"Left out {count(left_out, 'row')} of {quote(table.name)} with {reason}."
            findings.append(Finding(code, Severity.NOTE, message))
    usable = np.flatnonzero((outcomes != NO_OUTCOME) & (weights > 0))
    if not len(usable):
        raise InputError(" ".join([*(found.message for found in findings), "No rows remain."]))
    return Labelled(table, outcomes, weights, usable, findings)

"""Deciding a batch of new cases, whole or in pieces, and what there is to say about it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, percent, quote
from csdesk.engine.data.drift import DriftMonitor
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import LIMITED, Choice, Decisions, Policy
from csdesk.engine.scoring.reasons import Reasons, find_reasons

LIMIT_APPLIED = "limit_applied"
_SIZE_TOLERANCE = 1.25  # the factor by which a file may be larger or smaller than the stated batch
_MOST_ACTIONS_NAMED = 7
_ROWS_RECOGNISED = 100_000  # the first of a file, among which training rows are looked for


@dataclass(frozen=True, eq=False)
class Decided:
    """Some cases, with their decisions and the reasons for those."""

    table: Table
    decisions: Decisions
    reasons: Reasons

    def take(self, rows: Ints) -> "Decided":
        return Decided(self.table.take(rows), self.decisions.take(rows), self.reasons.take(rows))


class Batch:
    """A batch of new cases, which decides its pieces in turn and counts what came of them.

    Limits span the batch, so with limits and several pieces it needs the choice for them all.
    """

    def __init__(
        self,
        model: Model,
        reasons: int = 0,
        choice: Choice | None = None,
        notes: Sequence[Finding] = (),
    ) -> None:
        """Start a batch that gives up to `reasons` reasons for each case.

        The `notes` about the cases' history may be filled in until the last piece has come.
        """
        self._notes = notes
        self._model = model
        self._most_reasons = reasons
        self._choice = choice
        self.rows = 0
        self._undecided = 0
        self._has_weights = False
        self._share_seen = 0.0
        self._actions: Counter[str] = Counter()
        self._flagged: Counter[str] = Counter()
        self._findings: list[Finding] = []
        predictor = model.predictor
        self._drift = DriftMonitor(predictor.features, predictor.profiles, predictor.training_rows)

    def decide(self, table: Table, runner: Runner) -> Decided:
        """Decide the next piece, which must have the model's columns, and add it to the counts."""
        model = self._model
        choice = self._choice
        if choice:
            choice = choice._replace(actions=choice.actions[self.rows : self.rows + table.rows])
        encoded = model.encode(table)
        decisions = model.decide_encoded(table, encoded, runner, choice)
        self._drift.add(encoded)
        if self.rows < _ROWS_RECOGNISED:
            self._share_seen = max(
                self._share_seen, model.predictor.sketch.share_seen(encoded.matrix)
            )
        self._count(table, decisions)
        reasons = find_reasons(model, table, encoded.matrix, decisions, self._most_reasons, runner)
        return Decided(table, decisions, reasons)

    def describe(self) -> str:
        """Say how many of the cases so far got each action."""
        return describe_counts(self._actions, self._undecided)

    def findings(self) -> Iterator[Finding]:
        """Yield the findings about the cases so far: their reading, limits, flags and drift."""
        yield from self._findings
        yield from self._notes
        if self._share_seen:
            message = (
                f"About {percent(round(self._share_seen, 2))} of these cases are rows that the "
                "model was trained on. Their chances lean towards how they really turned out."
            )
            yield Finding("training_rows", Severity.WARNING, message)
        policy = self._model.policy
        if policy.limits:
            changed = count(self._flagged[LIMITED], "decision")
            message = f"Keeping to {policy.describe_limits()} changed {changed} in this file."
            yield Finding(LIMIT_APPLIED, Severity.NOTE, message)
        if policy.limits and policy.weight and not self._has_weights:
            message = f"With no weight {quote(policy.weight)}, each row counts once in the limits."
            yield Finding("limit_counts_rows", Severity.NOTE, message)
        if is_other_size(policy, self.rows):
            message = (
                f"This file of {count(self.rows, 'row')} was taken as one batch and got the whole "
                "of each limit. The saving was measured for batches of "
                f"{figure(policy.batch or 0)}."
            )
            yield Finding("other_batch_size", Severity.WARNING, message)
        for flag, rows in self._flagged.items():
            if flag != LIMITED:
                message = f"Flagged {count(rows, 'row')}: {flag}."
                yield Finding("flagged_rows", Severity.WARNING, message)
        classes = len(self._model.predictor.classes)
        yield from self._drift.findings(
            policy.population.factors if policy.population else np.ones(classes)
        )

    def _count(self, table: Table, decisions: Decisions) -> None:
        self.rows += table.rows
        self._has_weights = table.has(self._model.policy.weight)
        self._undecided += decisions.undecided
        self._actions.update(decisions.tally())
        self._flagged.update({flag: int(rows.sum()) for flag, rows in decisions.flags.items()})
        used = {table.column(spec.name).name for spec in self._model.columns}
        self._findings += (
            finding
            for finding in table.findings
            if not finding.columns or used & set(finding.columns)
        )


def is_other_size(policy: Policy, rows: int) -> bool:
    """Say whether so many rows are far from the batch that a count or a budget is meant for."""
    batch = policy.batch if any(limit.is_per_batch for limit in policy.limits) else None
    return bool(batch and not batch / _SIZE_TOLERANCE <= rows <= batch * _SIZE_TOLERANCE)


def describe_counts(actions: Mapping[str, int], undecided: int) -> str:
    """Say how many cases got each action. Of many actions, it names the commonest."""
    named = [(quote(name), times) for name, times in actions.items() if times]
    if len(named) > _MOST_ACTIONS_NAMED + 1:
        named.sort(key=lambda pair: -pair[1])
        others = sum(times for _, times in named[_MOST_ACTIONS_NAMED:])
        named[_MOST_ACTIONS_NAMED:] = [("others", others)]
    return ", ".join(
        f"{figure(times)} {name}" for name, times in (*named, ("undecided", undecided)) if times
    )

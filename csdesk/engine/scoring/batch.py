"""Deciding a batch of new cases, whole or in pieces, and what there is to say about it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, percent, quote
from csdesk.engine.data.drift import DriftWatch
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import LIMITED, Choice, Decisions, Policy
from csdesk.engine.scoring.reasons import Reasons, find_reasons

LIMIT_APPLIED = "limit_applied"
_OTHER_SIZE = 1.25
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
    """It decides its pieces in turn, and keeps count of what came of them.

    Limits span the batch, so with limits and several pieces it needs the choice for them all.
    """

    def __init__(
        self,
        model: Model,
        reasons: int = 0,
        choice: Choice | None = None,
        notes: Sequence[Finding] = (),
    ) -> None:
        """The `notes` about the cases' history may be filled in until the last piece has come."""
        self._notes = notes
        self._model, self._reasons, self._choice = model, reasons, choice
        self.rows = 0
        self._undecided, self._has_weights = 0, False
        self._share_seen = 0.0
        self._actions: Counter[str] = Counter()
        self._flagged: Counter[str] = Counter()
        self._findings: list[Finding] = []
        own = model.predictor
        self._drift = DriftWatch(own.features, own.profiles, own.training_rows)

    def decide(self, table: Table, runner: Runner) -> Decided:
        model, choice = self._model, self._choice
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
        reasons = find_reasons(model, table, encoded.matrix, decisions, self._reasons, runner)
        return Decided(table, decisions, reasons)

    def describe(self) -> str:
        return describe_counts(self._actions, self._undecided)

    def findings(self) -> Iterator[Finding]:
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
            each for each in table.findings if not each.columns or used & set(each.columns)
        )


def is_other_size(policy: Policy, rows: int) -> bool:
    """Whether a batch is far from the size for which a count or a budget was stated."""
    batch = policy.batch if any(limit.is_per_batch for limit in policy.limits) else None
    return bool(batch and not batch / _OTHER_SIZE <= rows <= batch * _OTHER_SIZE)


def describe_counts(actions: Mapping[str, int], undecided: int) -> str:
    """How many cases got each action. Of many actions, it names the commonest."""
    named = [(quote(name), times) for name, times in actions.items() if times]
    if len(named) > _MOST_ACTIONS_NAMED + 1:
        named.sort(key=lambda each: -each[1])
        named[_MOST_ACTIONS_NAMED:] = [
            ("others", sum(times for _, times in named[_MOST_ACTIONS_NAMED:]))
        ]
    return ", ".join(
        f"{figure(times)} {name}" for name, times in (*named, ("undecided", undecided)) if times
    )

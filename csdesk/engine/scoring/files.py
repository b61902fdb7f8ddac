"""Deciding every row of a file, however large, and the columns of the scored file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, quote
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.drift import DriftWatch
from csdesk.engine.data.formula import Amount
from csdesk.engine.data.tables.labels import unique_name
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.pieces import is_one_piece, read_pieces
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import LIMITED, Decisions, join_claims

_OTHER_SIZE = 1.25


@dataclass(frozen=True)
class ScoredFile:
    summary: str
    findings: tuple[Finding, ...]


class _Tally:
    """What there is to say about a file, gathered piece by piece."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.rows = 0
        self._undecided = 0
        self._actions: Counter[str] = Counter()
        self._flagged: Counter[str] = Counter()
        self._findings: list[Finding] = []

    def add(self, table: Table, decisions: Decisions) -> None:
        self.rows += table.rows
        self._undecided += decisions.undecided
        self._actions.update(decisions.tally())
        self._flagged.update({flag: int(rows.sum()) for flag, rows in decisions.flags.items()})
        used = {table.column(spec.name).name for spec in self._model.columns}
        self._findings += (
            each for each in table.findings if not each.columns or used & set(each.columns)
        )

    def describe(self) -> str:
        counts = [(quote(action), times) for action, times in self._actions.items()]
        counts.append(("undecided", self._undecided))
        return ", ".join(f"{figure(times)} {decision}" for decision, times in counts if times)

    def findings(self) -> Iterator[Finding]:
        yield from self._findings
        policy = self._model.policy
        if policy.limits:
            changed = count(self._flagged[LIMITED], "decision")
            message = f"Keeping to {policy.describe_limits()} changed {changed} in this file."
            yield Finding("limit_applied", Severity.NOTE, message)
        batch = policy.batch if any(each.is_per_batch for each in policy.limits) else None
        if batch and not batch / _OTHER_SIZE <= self.rows <= batch * _OTHER_SIZE:
            message = (
                f"This file of {count(self.rows, 'row')} was taken as one batch and got the whole "
                f"of each limit. The saving was measured for batches of {figure(batch)}."
            )
            yield Finding("other_batch_size", Severity.WARNING, message)
        for flag, rows in self._flagged.items():
            if flag != LIMITED:
                message = f"Flagged {count(rows, 'row')}: {flag}."
                yield Finding("flagged_rows", Severity.WARNING, message)


def score_file(
    model: Model, source: Path, output: Path, runner: Runner, reading: Reading = DETECT
) -> ScoredFile:
    check_output(output, [source])
    whole = None
    if is_one_piece(source, reading):
        whole = read_table(source, runner, model.columns, reading)

    def pieces() -> Iterable[Table]:
        return [whole] if whole else read_pieces(source, runner, model.columns, reading)

    predictor, policy = model.predictor, model.policy

    actions = None
    if policy.limits and not whole:  # they span the file, so they take a pass of their own
        claims = join_claims(model.claims(each, runner.quietly()) for each in pieces())
        actions = policy.require(policy.choose(claims))
    tally = _Tally(model)
    drift = DriftWatch(predictor.features, predictor.profiles, predictor.training_rows)

    def score(table: Table) -> pd.DataFrame:
        encoded = model.encode(table)
        chosen = None if actions is None else actions[tally.rows : tally.rows + table.rows]
        decisions = model.decide_encoded(table, encoded, runner.quietly(), chosen)
        drift.add(encoded.matrix)
        tally.add(table, decisions)
        return scored_frame(table, decisions)

    write_table(map(score, pieces()), output, runner)
    summary = f"Wrote {count(tally.rows, 'row')} to {output.name}: {tally.describe()}."
    factors = policy.population.factors if policy.population else np.ones(len(predictor.classes))
    return ScoredFile(summary, (*tally.findings(), *drift.findings(factors)))


def scored_frame(table: Table, decisions: Decisions) -> pd.DataFrame:
    costs = decisions.rule.table
    choices = pd.Series([*costs.actions, ""], dtype="str")  # UNDECIDED is -1, the last
    added = {
        "decision": choices.take(decisions.actions).reset_index(drop=True),
        **{f"p_{name}": decisions.probabilities[:, at] for at, name in enumerate(costs.outcomes)},
        **{
            f"cost_{name}": decisions.expected_costs[:, at] for at, name in enumerate(costs.actions)
        },
        **{_title(each, costs): values for each, values in decisions.estimates.items()},
        "flags": _join_flags(decisions.flags, table.rows),
    }
    own: dict[str, object] = {}
    for column in table.columns:
        name = column.name
        if name in added:
            name = unique_name(f"{name}_input", [*table.names, *added, *own])
        own[name] = column.cells
    return pd.DataFrame(own | added)


def _title(estimated: Amount, costs: CostTable) -> str:
    is_only = [each.column for each in costs.amounts].count(estimated.column) == 1
    return f"expected_{estimated.column}" + ("" if is_only else f"_{estimated.outcome}")


def _join_flags(flags: dict[str, Bools], rows: int) -> "pd.Series[str]":
    joined = pd.Series([""] * rows, dtype="str")
    for flag, flagged in flags.items():
        joined[flagged] += f"; {flag}"
    return joined.str.removeprefix("; ")

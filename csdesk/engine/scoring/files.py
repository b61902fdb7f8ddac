"""Deciding every row of a file, however large."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, quote
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.drift import DriftWatch
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.pieces import is_one_piece, read_pieces
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.model.limits import Claims, Limit
from csdesk.engine.model.model import Decisions, Model
from csdesk.engine.scoring.frame import scored_frame

_LIMITED = "changed by the limit"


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
        if limit := self._model.limit:
            changed = count(self._flagged[_LIMITED], "decision")
            message = f"The limit of {limit.describe()} changed {changed} in this file."
            yield Finding("limit_applied", Severity.NOTE, message)
        for flag, rows in self._flagged.items():
            if flag != _LIMITED:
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

    limited = None
    if model.limit:  # it spans the file, so it takes a pass of its own
        first_pass = ((table, model.decide(table, runner.quietly())) for table in pieces())
        limited = _actions_under(model.limit, model.rule, first_pass)

    tally = _Tally(model)
    drift = DriftWatch(model.features, model.profiles, model.training_rows)

    def score(table: Table) -> pd.DataFrame:
        decisions = model.decide(table, runner.quietly(), drift.add)
        if limited is not None:
            decisions = _overruled(decisions, limited[tally.rows : tally.rows + table.rows])
        tally.add(table, decisions)
        return scored_frame(table, decisions)

    write_table(map(score, pieces()), output, runner)
    summary = f"Wrote {count(tally.rows, 'row')} to {output.name}: {tally.describe()}."
    return ScoredFile(summary, (*tally.findings(), *drift.findings()))


def decide_batch(model: Model, table: Table, runner: Runner) -> Decisions:
    decisions = model.decide(table, runner)
    if model.limit is None:
        return decisions
    return _overruled(decisions, _actions_under(model.limit, model.rule, [(table, decisions)]))


def _overruled(decisions: Decisions, actions: Ints) -> Decisions:
    flags = decisions.flags | {_LIMITED: actions != decisions.actions}
    return replace(decisions, actions=actions, flags=flags)


def _actions_under(
    limit: Limit, rule: CostRule, decided: Iterable[tuple[Table, Decisions]]
) -> Ints:
    by_piece = []
    for table, decisions in decided:
        costs = rule.table.evaluate(table.numbers)
        by_piece.append(limit.claims(rule, decisions.actions, decisions.probabilities, costs))
    claims = Claims._make(map(np.concatenate, zip(*by_piece, strict=True)))
    return limit.enforce(rule, claims)

"""Deciding every row of a file, however large, and the columns of the scored file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, quote
from csdesk.engine.data.drift import DriftWatch
from csdesk.engine.data.tables.labels import unique_name
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.pieces import is_one_piece, read_pieces
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import LIMITED, Decisions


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
        if limit := self._model.policy.limit:
            changed = count(self._flagged[LIMITED], "decision")
            message = f"The limit of {limit.describe()} changed {changed} in this file."
            yield Finding("limit_applied", Severity.NOTE, message)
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

    def price(table: Table) -> tuple[Floats, Floats]:
        probabilities = predictor.predict(model.encode(table).matrix, runner.quietly())
        return policy.adjust(probabilities), model.costs.evaluate(table.numbers)

    # A limit spans the file, so it takes a pass of its own.
    actions = policy.choose(map(price, pieces())) if policy.limit else None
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
        "flags": _join_flags(decisions.flags, table.rows),
    }
    own: dict[str, object] = {}
    for column in table.columns:
        name = column.name
        if name in added:
            name = unique_name(f"{name}_input", [*table.names, *added, *own])
        own[name] = column.cells
    return pd.DataFrame(own | added)


def _join_flags(flags: dict[str, Bools], rows: int) -> "pd.Series[str]":
    joined = pd.Series([""] * rows, dtype="str")
    for flag, flagged in flags.items():
        joined[flagged] += f"; {flag}"
    return joined.str.removeprefix("; ")

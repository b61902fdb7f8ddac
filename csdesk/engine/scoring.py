"""Deciding every row of a file, however large."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.arrays import Ints
from csdesk.engine.data.drift import DriftWatch
from csdesk.engine.data.options import DETECT, Reading
from csdesk.engine.data.pieces import is_one_piece, read_pieces
from csdesk.engine.data.reading import read_table
from csdesk.engine.data.table import Table
from csdesk.engine.decisions.limits import Claims
from csdesk.engine.files import check_output
from csdesk.engine.findings import Finding, Severity
from csdesk.engine.model import Decisions, Model
from csdesk.engine.runner import Runner
from csdesk.engine.storage.scored_file import scored_frame
from csdesk.engine.storage.table_files import write_table
from csdesk.engine.wording import count, figure, quote

_LIMITED = "changed by the limit"


@dataclass(frozen=True)
class ScoredFile:
    summary: str
    findings: tuple[Finding, ...]


def score_file(
    model: Model, source: Path, output: Path, runner: Runner, reading: Reading = DETECT
) -> ScoredFile:
    check_output(output, [source])
    whole = (
        [read_table(source, runner, model.columns, reading)]
        if is_one_piece(source, reading)
        else None
    )
    tally: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    findings: list[Finding] = []
    drift = DriftWatch(model.features, model.profiles, model.training_rows)

    def pieces() -> Iterable[Table]:
        return whole or read_pieces(source, runner, model.columns, reading)

    def decide_pieces() -> Iterator[pd.DataFrame]:
        # A limit spans the file, so it takes a pass of its own.
        first_pass = (
            ((each, model.decide(each, runner.quietly())) for each in pieces())
            if model.limit
            else ()
        )
        limited = _actions_under_limit(model, first_pass)
        for table in pieces():
            decisions = model.decide(table, runner.quietly(), drift.add)
            if limited is not None:
                decisions = _overruled(decisions, limited[tally.total() :][: table.rows])
            tally.update({quote(action): times for action, times in decisions.tally().items()})
            tally["undecided"] += decisions.undecided
            flagged.update({flag: int(rows.sum()) for flag, rows in decisions.flags.items()})
            used = {table.column(spec.name).name for spec in model.columns}
            findings.extend(
                each for each in table.findings if not each.columns or used & set(each.columns)
            )
            yield scored_frame(table, decisions)

    write_table(decide_pieces(), output, runner)
    if model.limit:
        changed = count(flagged.pop(_LIMITED), "decision")
        message = f"The limit of {model.limit.describe()} changed {changed} in this file."
        findings.append(Finding("limit_applied", Severity.NOTE, message))
    findings += (
        Finding("flagged_rows", Severity.WARNING, f"Flagged {count(rows, 'row')}: {flag}.")
        for flag, rows in flagged.items()
    )
    decided = ", ".join(f"{figure(times)} {decision}" for decision, times in tally.items() if times)
    summary = f"Wrote {count(tally.total(), 'row')} to {output.name}: {decided}."
    return ScoredFile(summary, (*findings, *drift.findings()))


def decide_batch(model: Model, table: Table, runner: Runner) -> Decisions:
    decisions = model.decide(table, runner)
    limited = _actions_under_limit(model, [(table, decisions)])
    return decisions if limited is None else _overruled(decisions, limited)


def _overruled(decisions: Decisions, actions: Ints) -> Decisions:
    return replace(
        decisions, actions=actions, flags=decisions.flags | {_LIMITED: actions != decisions.actions}
    )


def _actions_under_limit(model: Model, decided: Iterable[tuple[Table, Decisions]]) -> Ints | None:
    if model.limit is None:
        return None
    claims = []
    for table, decisions in decided:
        costs = model.rule.table.evaluate(table.numbers)
        claims.append(
            model.limit.claims(model.rule, decisions.actions, decisions.probabilities, costs)
        )
    return model.limit.enforce(
        model.rule, Claims._make(map(np.concatenate, zip(*claims, strict=True)))
    )

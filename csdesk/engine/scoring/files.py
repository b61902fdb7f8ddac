"""Deciding every row of a file, however large."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.pieces import is_one_piece, read_pieces
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import join_claims
from csdesk.engine.scoring.batch import Batch, Decided
from csdesk.engine.scoring.columns import scored_frame


@dataclass(frozen=True)
class ScoredFile:
    summary: str
    findings: tuple[Finding, ...]


def score_file(
    model: Model, source: Path, output: Path, runner: Runner, reading: Reading = DETECT
) -> ScoredFile:
    check_output(output, [source])
    batch, pieces = decide_file(model, source, runner, reading)
    write_table((scored_frame(each.table, each.decisions) for each in pieces), output, runner)
    return describe_output(batch, output)


def decide_file(
    model: Model, source: Path, runner: Runner, reading: Reading, reasons: int = 0
) -> tuple[Batch, Iterator[Decided]]:
    """The file as one batch, and its pieces, which are decided as they are asked for."""
    whole = None
    if is_one_piece(source, reading):
        whole = read_table(source, runner, model.columns, reading)

    def pieces() -> Iterable[Table]:
        return [whole] if whole else read_pieces(source, runner, model.columns, reading)

    policy, choice = model.policy, None
    if policy.limits and not whole:  # they span the file, so they take a pass of their own
        choice = policy.choose(
            join_claims(model.claims(each, runner.quietly()) for each in pieces())
        )
    batch = Batch(model, reasons, choice)
    return batch, (batch.decide(each, runner.quietly()) for each in pieces())


def describe_output(batch: Batch, output: Path) -> ScoredFile:
    summary = f"Wrote {count(batch.rows, 'row')} to {output.name}: {batch.describe()}."
    return ScoredFile(summary, tuple(batch.findings()))

"""Deciding every row of a file, however large."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import join_case_costs
from csdesk.engine.scoring.batch import Batch, Decided
from csdesk.engine.scoring.columns import scored_frame
from csdesk.engine.scoring.control import ControlGroup, record_plan
from csdesk.engine.scoring.opening import CaseFiles, CasePieces


@dataclass(frozen=True)
class ScoredFile:
    """What there is to tell the user about a file of decisions that was written."""

    summary: str
    findings: tuple[Finding, ...]


def score_file(
    model: Model,
    files: CaseFiles,
    output: Path,
    runner: Runner,
    control: ControlGroup | None = None,
) -> ScoredFile:
    """Write every row of a file with its decision, and perhaps its place in a control group."""
    check_output(output, files.paths)
    batch, pieces = decide_file(model, files, runner)

    def frame(piece: Decided) -> pd.DataFrame:
        record = record_plan(model, piece.decisions, control) if control else {}
        by_name = {name: cells for (name, _), cells in record.items()}
        return scored_frame(piece.table, piece.decisions, by_name)

    write_table(map(frame, pieces), output, runner)
    return describe_output(batch, output)


def decide_file(
    model: Model, files: CaseFiles, runner: Runner, reasons: int = 0
) -> tuple[Batch, Iterator[Decided]]:
    """Return a file's batch, and its pieces, which are decided only as they are asked for.

    `reasons` is the most to give for a case. The batch's counts are complete after the last piece.
    """
    pieces = CasePieces(model, files, runner)
    policy = model.policy
    choice = None
    if policy.limits and not pieces.whole:  # they span the file, so they take a pass of their own
        choice = policy.choose(
            join_case_costs(model.case_costs(piece, runner.quietly()) for piece in pieces)
        )
    batch = Batch(model, reasons, choice, pieces.findings)
    return batch, (batch.decide(piece, runner.quietly()) for piece in pieces)


def describe_output(batch: Batch, output: Path) -> ScoredFile:
    """Sum up a finished batch that was written to `output`."""
    summary = f"Wrote {count(batch.rows, 'row')} to {output.name}: {batch.describe()}."
    return ScoredFile(summary, tuple(batch.findings()))

"""Deciding every row of a file, however large."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from csdesk.engine.data.pieces import read_pieces
from csdesk.engine.data.table import Table
from csdesk.engine.files import check_output
from csdesk.engine.findings import Finding, Severity
from csdesk.engine.model import Decisions, Model
from csdesk.engine.runner import Runner
from csdesk.engine.storage.scored_file import write_scored
from csdesk.engine.wording import count, quote


@dataclass(frozen=True)
class ScoredFile:
    summary: str
    findings: tuple[Finding, ...]


def score_file(model: Model, source: Path, output: Path, runner: Runner) -> ScoredFile:
    check_output(output, [source])
    tally: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    findings: list[Finding] = []

    def decide_pieces() -> Iterator[tuple[Table, Decisions]]:
        for table in read_pieces(source, runner, like=model.columns):
            decisions = model.decide(table, runner.quietly())
            tally.update({quote(action): times for action, times in decisions.tally().items()})
            tally["undecided"] += decisions.undecided
            flagged.update({flag: int(rows.sum()) for flag, rows in decisions.flags.items()})
            used = {table.column(spec.name).name for spec in model.columns}
            findings.extend(
                each for each in table.findings if not each.columns or used & set(each.columns)
            )
            yield table, decisions

    write_scored(decide_pieces(), output, runner)
    findings += (
        Finding("flagged_rows", Severity.WARNING, f"Flagged {count(rows, 'row')}: {flag}.")
        for flag, rows in flagged.items()
    )
    decided = ", ".join(f"{times:,} {decision}" for decision, times in tally.items() if times)
    summary = f"Wrote {count(tally.total(), 'row')} to {output.name}: {decided}."
    return ScoredFile(summary, tuple(findings))

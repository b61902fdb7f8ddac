"""Results go to standard output; progress and findings go to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence

from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import Runner


def print_result(
    as_json: bool, facts: Mapping[str, object], lines: Iterable[str], findings: Sequence[Finding]
) -> None:
    """Print the lines, or with `as_json` one JSON object of the facts and the findings."""
    if not as_json:
        print(*lines, sep="\n")
        return
    listed = [
        {"code": finding.code, "severity": finding.severity, "message": finding.message}
        for finding in findings
    ]
    print(json.dumps(dict(facts) | {"findings": listed}, indent=2, allow_nan=False))


def print_findings(findings: Iterable[Finding]) -> None:
    """Print each finding with its severity to standard error."""
    for finding in findings:
        print(f"{finding.severity}: {finding.message}", file=sys.stderr)


def terminal_runner(threads: int | None = None) -> Runner:
    """Return a runner that shows progress on one line, if standard error is a terminal."""

    def show(task: str, fraction: float) -> None:
        line = f"{task}: {fraction:.0%}" if fraction < 1 else ""
        print(f"\r{line:<70.70}\r", end="", file=sys.stderr, flush=True)

    return Runner(show if sys.stderr.isatty() else None, threads)


def pick_fields(source: object, names: str) -> dict[str, object] | None:
    """Return the attributes in the space-separated `names` as a dict, or None for no source.

    They are listed by name so that no change to a class changes the JSON.
    """
    return None if source is None else {name: getattr(source, name) for name in names.split()}

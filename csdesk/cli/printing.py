"""Results go to standard output; progress and findings go to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence

from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import Runner


def print_result(
    as_json: bool, facts: Mapping[str, object], lines: Iterable[str], findings: Sequence[Finding]
) -> None:
    if not as_json:
        print(*lines, sep="\n")
        return
    listed = [
        {"code": each.code, "severity": each.severity, "message": each.message} for each in findings
    ]
    print(json.dumps(dict(facts) | {"findings": listed}, indent=2, allow_nan=False))


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        print(f"{finding.severity}: {finding.message}", file=sys.stderr)


def terminal_runner(threads: int | None = None) -> Runner:
    """Shows progress on one line of a terminal, and nowhere if standard error is redirected."""

    def show(task: str, fraction: float) -> None:
        line = f"{task}: {fraction:.0%}" if fraction < 1 else ""
        print(f"\r{line:<70.70}\r", end="", file=sys.stderr, flush=True)

    return Runner(show if sys.stderr.isatty() else None, threads)


def keys_of(source: object, names: str) -> dict[str, object] | None:
    """These fields alone, so that no change to a class changes the JSON."""
    return None if source is None else {name: getattr(source, name) for name in names.split()}

"""Writing an export, after checking it wherever its engine is installed."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from csdesk.engine.base.files import write_bytes
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure, listing
from csdesk.engine.data.tables.table import Table
from csdesk.engine.export.check import (
    Agreement,
    compare,
    describe_conversions,
    explain,
    with_unread_rows,
)
from csdesk.engine.export.engines import TABLE, Engine, find_engine
from csdesk.engine.export.pmml import write_pmml
from csdesk.engine.export.program import BY_CUTOFFS, LIMIT_NOT_CARRIED, Program, batch_caveats
from csdesk.engine.export.python import write_python
from csdesk.engine.export.samples import Sample, make_up_cases, select_rows
from csdesk.engine.export.sql import write_sql
from csdesk.engine.export.sql_dialects import DIALECTS
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import Policy

_MOST_ROWS_IN_A_WORKBOOK = 2000


@dataclass(frozen=True)
class Target:
    """A format that a model can be exported to."""

    key: str
    title: str
    suffix: str
    most_leaves: int
    repeats_trees: bool = True  # for each class, when there are more than two

    @property
    def engine(self) -> str:
        """The name of the program in which the export is checked."""
        return {"excel": "LibreOffice", "mysql": "MariaDB"}.get(self.key, self.title)

    @property
    def sees_batches(self) -> bool:
        """Whether the export gets all the rows at once, rather than one case at a time."""
        return self.suffix in (".sql", ".py")

    def is_exact_for(self, policy: Policy) -> bool:
        """Return whether the export decides a batch under this policy just as `score` does."""
        return len(policy.limits) <= self.sees_batches


TARGETS = {
    target.key: target
    for target in (
        *(
            Target(key, dialect.title, ".sql", dialect.most_leaves)
            for key, dialect in DIALECTS.items()
        ),
        Target("python", "Python", ".py", 500_000, repeats_trees=False),
        Target("excel", "Excel", ".xlsx", 4000, repeats_trees=False),
        Target("onnx", "ONNX", ".onnx", 2_000_000, repeats_trees=False),
        Target("pmml", "PMML", ".pmml", 100_000),
    )
}


class MisreadingError(InputError):
    """An export is sound, but cannot read some columns as they are written."""


def export_model(
    model: Model,
    target: Target,
    path: Path,
    table_name: str,
    cases: Table | None,
    runner: Runner,
    is_plain: bool = False,
) -> tuple[Agreement | None, list[Finding]]:
    """Write an export, unless it disagrees with csdesk on the cases or, with none, made-up ones.

    Made-up cases are written as in training, unless `is_plain` says that the export will get only
    plain numbers and dates. Return the agreement and the findings. The agreement is None if the
    target's engine is not installed.
    """
    program = Program(model, target.sees_batches)
    if reason := why_too_large(model, target):
        raise InputError(reason)
    _check_names(program, target, table_name)
    runner.report(f"Writing {target.title}", 0.0)
    content = write_export(program, target, table_name)
    agreement = None
    findings = [_report_unchecked(target)]
    # Every dialect reads its columns by the same steps, so SQLite can show what those misread.
    stand_in = TARGETS["sqlite"] if target.key in DIALECTS and not is_plain else None
    checked_target = target if find_engine(target.key) else stand_in
    if checked_target and (engine := find_engine(checked_target.key)):
        runner.report(f"Checking it in {checked_target.engine}", 0.0)
        sample = cases or make_up_cases(model, target.key == "excel", is_plain)
        check_agreement, check_findings = _check(
            program, checked_target, engine, runner, sample, cases is None
        )
        if not check_agreement.is_whole:
            # If plain cases pass, then only the way in which these are written is at fault.
            reads_plain_cases = False
            if not is_plain:
                plain_cases = make_up_cases(model, target.key == "excel", True)
                plain_agreement, _ = _check(
                    program, checked_target, engine, runner, plain_cases, True
                )
                reads_plain_cases = plain_agreement.is_whole
            if not reads_plain_cases:
                raise InputError(f"{check_findings[0].message} It was not written.")
            raise MisreadingError(
                f"{check_findings[0].message} It was not written. If its numbers and dates will be "
                "loaded in plain form, say so (--plain)."
            )
        if checked_target is target:
            agreement = check_agreement
            findings = check_findings
    runner.stop_if_cancelled()
    write_bytes(content, path)
    return agreement, [*findings, *_report_limits(model, target)]


def _check(
    program: Program, target: Target, engine: Engine, runner: Runner, cases: Table, is_made_up: bool
) -> tuple[Agreement, list[Finding]]:
    """Run the export on the cases. Return the agreement, and the findings with its report first."""
    model = program.model
    is_workbook = target.key == "excel"
    if is_workbook:
        cases = select_rows(model, cases, slice(_MOST_ROWS_IN_A_WORKBOOK))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"export{target.suffix}")
        sample = Sample(cases, Path(folder))
        file.write_bytes(write_export(program, target, TABLE, sample))
        try:
            result = engine(file, sample)
        except Exception as error:  # each engine has errors of its own
            raise InputError(
                f"{target.engine} could not run the export: {str(error)[:300]}"
            ) from error
    _check_outputs(program, target, result)
    agreement = compare(model, cases, result, runner, target.is_exact_for(model.policy))
    if is_made_up:
        agreement = with_unread_rows(agreement, model, cases, result, program.flags)
    finding = _report(agreement, target, cases, model.policy)
    if not agreement.is_whole:
        message = f"{finding.message} {explain(model, cases, result, program.flags, agreement)}"
        finding = Finding("export_differs", Severity.WARNING, message)
    return agreement, [finding, *describe_conversions(cases, target.key in ("onnx", "pmml"))]


def _report_limits(model: Model, target: Target) -> Iterator[Finding]:
    if not (policy := model.policy).limits:
        return
    if target.is_exact_for(policy):
        batch = "Each query" if target.suffix == ".sql" else "Each file or call of decide_batch"
        message = f"{batch} is one batch, and keeps exactly to {policy.describe_limits()}."
        if target.suffix == ".py":
            way = "goes by a cut-off" if policy.cutoffs else "knows no limit"
            message += f" A single call of decide {way}."
        yield Finding("limit_exported", Severity.NOTE, message)
        for caveat in batch_caveats(model):
            yield Finding("limit_counts_rows", Severity.WARNING, caveat)
    elif policy.cutoffs:
        yield Finding("limits_as_cutoffs", Severity.WARNING, BY_CUTOFFS)
    else:
        yield Finding("limit_not_exported", Severity.WARNING, LIMIT_NOT_CARRIED)


def most_leaves(model: Model, target: Target) -> int:
    """Return how many leaves the model's forest may have for the target to take it."""
    classes = len(model.predictor.classes)
    copies = classes if target.repeats_trees and classes > 2 else 1
    for_amounts = sum(amount.forest.leaves for amount in model.policy.rule.amounts)
    return max(0, target.most_leaves - for_amounts) // copies


def why_too_large(model: Model, target: Target) -> str:
    """Return a sentence if the model has too many leaves for the target, and else ""."""
    leaves = model.predictor.forest.leaves
    most = most_leaves(model, target)
    if leaves <= most:
        return ""
    return f"This model has {figure(leaves)} leaves, and {target.title} takes {figure(most)}."


def _check_names(program: Program, target: Target, table_name: str) -> None:
    """Raise InputError if an input has the name of an output, or if the table has no name."""
    taken = {"decision", *program.outputs} & {source.spec.name for source in program.inputs}
    if taken and target.key not in ("python", "excel"):
        raise InputError(
            f"The model reads {listing(taken)}, the name of an output. "
            "Rename the column and train again."
        )
    if not all(table_name.split(".")):
        raise InputError("The table needs a name.")


def _check_outputs(program: Program, target: Target, result: pd.DataFrame) -> None:
    """Raise InputError if the engine's result lacks an output.

    PostgreSQL cuts long names short, and DuckDB renames one that repeats in any case.
    """
    if lost := [
        name for name in ("decision", *program.outputs, program.flags) if name not in result
    ]:
        raise InputError(
            f"{target.title} cannot call an output {listing(lost)}. Shorten the class's name, or "
            "rename the column that is called so, and train again."
        )


def write_export(
    program: Program, target: Target, table_name: str, sample: Sample | None = None
) -> bytes:
    """Return the content of the export's file, unchecked. Only a workbook holds the `sample`."""
    if target.key == "excel":
        from csdesk.engine.export.excel import write_excel  # slow to import

        return write_excel(program, sample.pasted() if sample else ())
    if target.key in DIALECTS:
        return write_sql(program, DIALECTS[target.key], table_name)
    if target.key == "onnx":
        from csdesk.engine.export.onnx_graph import write_onnx  # slow to import

        return write_onnx(program)
    return write_pmml(program) if target.key == "pmml" else write_python(program)


def _report_unchecked(target: Target) -> Finding:
    message = f"It was not checked: no engine for {target.title} is installed here."
    if target.key == "sqlserver":
        message = (
            "It was not checked in SQL Server, which csdesk cannot run. It keeps to that engine's "
            "documented limits. Compare it with a scored file before you rely on it."
        )
    return Finding("export_unchecked", Severity.WARNING, message)


def _report(agreement: Agreement, target: Target, cases: Table, policy: Policy) -> Finding:
    """Return the note that says how well the export agreed with csdesk."""
    message = (
        f"Checked in {target.engine} on {cases.name}: {figure(agreement.matching)} of "
        f"{figure(agreement.rows)} decisions match, and chances differ by "
        f"{figure(agreement.greatest_gap, '.0e')} at most."
    )
    if agreement.matching_alone is not None:
        pairs = zip(policy.limits, agreement.used, strict=True)
        uses = (limit.describe_use(used, policy.rule.table.unit) for limit, used in pairs)
        message += (
            f" That is against these rows as one batch under the limits. Against each case "
            f"decided alone, {figure(agreement.matching_alone)} match, and {' and '.join(uses)}."
        )
    return Finding("export_checked", Severity.NOTE, message)

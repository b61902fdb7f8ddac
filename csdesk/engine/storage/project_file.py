"""The .csdesk file: all that the user has entered, and what was computed from it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.amounts import adopt_amount
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.recipe.fitting import Extract, make_table
from csdesk.engine.data.recipe.recipe import Recipe
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.shaping import Shaping
from csdesk.engine.data.split import Precaution, SplitPlan
from csdesk.engine.data.tables.cells import arrow, as_cells
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.tables.options import ColumnType, DateOrder, Reading
from csdesk.engine.data.tables.table import Column, ColumnSpec, Made, Table
from csdesk.engine.evaluation.check_record import CheckRecord
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.scoring.opening import CaseFiles, NewCases
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.size_curve import EarlierPath
from csdesk.engine.selection.spec import Template
from csdesk.engine.storage import schema
from csdesk.engine.storage.archive import (
    MODEL_MEMBERS,
    Members,
    as_member,
    convert,
    pack_document,
    read_archive,
    reporting_damage,
    unpack_document,
    write_archive,
)
from csdesk.engine.storage.model_file import SavedModel, pack_model, unpack_saved_model
from csdesk.engine.storage.results import Results, pack_results, unpack_results
from csdesk.engine.storage.validation import check_specs, require

PROJECT_SUFFIX = ".csdesk"


@dataclass(frozen=True)
class Project:
    """All that a project file holds, apart from its model."""

    data: DataChoices
    costs: tuple[tuple[str, CostTable], ...] = ()  # each with its target
    scenarios: dict[str, Scenario] = field(default_factory=dict)  # by target
    options: Options = field(default_factory=Options)
    curves: tuple[str, ...] = ()  # the rows for which the Prune step draws further curves
    results: Results | None = None
    earlier_paths: tuple[EarlierPath, ...] = ()
    names: Names = NO_NAMES
    confirmed: frozenset[str] = frozenset()  # suspect columns that are known when deciding
    new_cases: NewCases | None = None
    checks: tuple[CheckRecord, ...] = ()
    # Neither turning a page nor reading the result is work to be saved.
    page: tuple[str, ...] = field(default=(), compare=False)
    is_accepted: bool = field(default=False, compare=False)  # then its model stays as it is


def save_project(project: Project, saved: SavedModel | None, path: Path, runner: Runner) -> None:
    """Write a project. With its model, the file serves as a model file too."""
    data = project.data
    plan = project.data.plan
    raw = data.extract.table
    log = data.extract.history
    members = pack_model(saved.model, saved.card, saved.template) if saved else {}
    entry = vars(project) | {
        "table": _pack_table(raw, "table", members),
        "history_table": log and _pack_table(log, "history_table", members),
        "test_table": plan.test_table and _pack_table(plan.test_table, "test_table", members),
        "roles": data.roles,
        "shaping": data.shaping,
        "test_share": plan.test_share,
        "split_seed": plan.seed,
        "waived": plan.waived,
        "complete_until": plan.complete_until,
        "new_cases": project.new_cases and _pack_new_cases(project.new_cases, members),
        "results": project.results and pack_results(project.results, members),
    }
    write_archive(pack_document("project", convert(entry, schema.Project)) | members, path, runner)


def load_project(path: Path, runner: Runner) -> tuple[Project, list[Finding]]:
    """Open a project, and return it with any warnings.

    If its results cannot be used, it opens without them and warns of that.
    """
    members = read_archive(path, runner)
    entry = unpack_document("project", schema.Project, members, path.name)
    with reporting_damage(path.name):
        raw = _unpack_table(entry.table, members, "table", runner)
        log, test_table = (
            _unpack_table(stored, members, folder, runner) if stored else None
            for folder, stored in (
                ("history_table", entry.history_table),
                ("test_table", entry.test_table),
            )
        )
        roles = convert(entry.roles, Roles)
        extract = Extract(raw, log)
        table, recipe = make_table(roles.recipe, extract)
        roles = replace(roles, recipe=recipe)
        do_roles_fit = (
            list(roles.suggested) == table.names and roles.chosen.keys() <= roles.suggested.keys()
        )
        require(do_roles_fit, "its roles do not fit its table")
        waived = frozenset(map(Precaution, entry.waived))
        plan = SplitPlan(
            entry.test_share, test_table, entry.split_seed, waived, entry.complete_until
        )
        shaping = convert(entry.shaping, Shaping)
        project = Project(
            DataChoices(table, roles, plan, shaping, None if table is raw else extract),
            convert(entry.costs, tuple[tuple[str, CostTable], ...]),
            convert(entry.scenarios, dict[str, Scenario]),
            convert(entry.options, Options),
            entry.curves,
            earlier_paths=convert(entry.earlier_paths, tuple[EarlierPath, ...]),
            names=convert(entry.names, Names),
            confirmed=frozenset(entry.confirmed),
            new_cases=_unpack_new_cases(entry.new_cases, members, runner)
            if entry.new_cases
            else None,
            checks=convert(entry.checks, tuple[CheckRecord, ...]),
            page=entry.page,
            is_accepted=entry.is_accepted,
        )
    if entry.results is None:
        return project, []
    try:
        with reporting_damage(path.name):
            project.options.check()
            is_impossible = project.options.is_single_tree and project.options.needs_survey
            require(not is_impossible, "its pruning is impossible")
            stored = convert(entry.results, schema.Results)
            results = unpack_results(stored, members, project.data, runner)
            if any(name.startswith("amounts/") for name in members):
                # A later release might grow them otherwise, and so decide otherwise.
                for amount in unpack_saved_model(members, path.name).model.policy.rule.amounts:
                    adopt_amount(amount, results.dataset, runner)
    except InputError as error:
        message = f"{error} Its table, roles and costs are whole. The forest must be grown again."
        return project, [Finding("results_lost", Severity.WARNING, message)]
    return replace(project, results=results), []


def load_training_rows(path: Path, runner: Runner) -> Dataset | None:
    """Return the rows that a project's model was made from.

    Return None for a model file, and for a project without usable results.
    """
    if "project.json" not in read_archive(path, prefixes=("project.json",)):
        return None
    results = load_project(path, runner)[0].results
    return results.dataset if results else None


def load_template(path: Path) -> Template:
    """Return how a model was made, or how a project is set to make one. No table is read."""
    members = read_archive(path, prefixes=MODEL_MEMBERS)
    if "project.json" not in members:
        if template := unpack_saved_model(members, path.name).template:
            return template
        raise InputError(
            f"{quote(path.name)} does not say how its forest was grown. Use the project that "
            "it came from, or give the options again."
        )
    entry = unpack_document("project", schema.Project, members, path.name)
    saved = None
    with suppress(InputError):  # it has no model, or none that can be used
        saved = unpack_saved_model(members, path.name)
    if saved and saved.template:
        return saved.template
    roles = entry.roles.suggested | entry.roles.chosen
    target = next((name for name, role in roles.items() if role == "target"), "")
    fields = {
        "columns": entry.table.columns,
        "roles": roles,
        "reading": entry.table.reading,
        "test_share": 0.0 if entry.test_table else entry.test_share,
        "test_file": entry.test_table and entry.test_table.name,
        "costs": saved.model.costs if saved else dict(entry.costs).get(target),
        "options": entry.options,
        "shaping": entry.shaping,
        "recipe": entry.roles.recipe,
        "known": [*entry.roles.known, *entry.confirmed],
        "waived": entry.waived,
        "names": entry.names,
        "scenario": entry.scenarios.get(target, Scenario()),
    }
    with reporting_damage(path.name):
        return convert(fields, Template)


def name_of_table(path: Path) -> str:
    """Return the name of a project's table, read quickly, or if that fails the file's name."""
    with suppress(InputError):
        members = read_archive(path, prefixes=("project.json",))
        return unpack_document("project", schema.Project, members, path.name).table.name
    return path.name


def _pack_new_cases(cases: NewCases, members: Members) -> schema.NewCases:
    """Return the new cases' entry in the document, and add their cells to the members.

    Their summaries are kept too, so that the work list needs none of its files.
    """
    table = cases.table.keeping(lambda column: column.made is not Made.BY_FORMULA)
    recipe, columns = cases.read_for
    history = cases.files.history
    entry = vars(cases.files) | {
        "table": _pack_table(table, "new_cases", members),
        "summaries": [column.name for column in table.columns if column.made is Made.BY_HISTORY],
        "history": str(history.absolute()) if isinstance(history, Path) else None,
        "recipe": recipe,
        "columns": columns,
    }
    return convert(entry, schema.NewCases)


def _unpack_new_cases(entry: schema.NewCases, members: Members, runner: Runner) -> NewCases:
    table = _unpack_table(entry.table, members, "new_cases", runner)
    columns = (
        replace(column, made=Made.BY_HISTORY) if column.name in entry.summaries else column
        for column in table.columns
    )
    files = CaseFiles(
        table.origin or Path(table.name),
        convert(entry.reading, Reading),
        Path(entry.history) if entry.history else None,
        convert(entry.history_reading, Reading),
        entry.as_of,
    )
    read_for = convert(entry.recipe, Recipe), convert(entry.columns, tuple[ColumnSpec, ...])
    return NewCases(replace(table, columns=tuple(columns)), files, read_for)


def _pack_table(table: Table, folder: str, members: Members) -> schema.Table:
    """Return the table's entry in the document, and add its cells to the members."""
    if isinstance(table.origin, Pasted):
        members[f"{folder}/pasted"] = table.origin.content
    for at, column in enumerate(table.columns):
        text = pa.concat_arrays(arrow(column.cells).chunks)
        ends = np.frombuffer(text.buffers()[1], np.int64)[: len(text) + 1]
        members[f"{folder}/{at}/lengths"] = as_member(np.diff(ends), "<u4")
        members[f"{folder}/{at}/text"] = memoryview(text.buffers()[2][: ends[-1]]).cast("B")
    path = table.path and str(table.path.absolute())
    return convert(vars(table) | {"path": path, "columns": table.specs}, schema.Table)


def _unpack_table(entry: schema.Table, members: Members, folder: str, runner: Runner) -> Table:
    """Build the table in this folder of the archive, reading its cells by their stored specs."""
    reading = convert(entry.reading, Reading)
    specs = convert(entry.columns, list[ColumnSpec])
    check_specs(specs)

    def read(at: int) -> Column:
        spec = specs[at]
        lengths = np.frombuffer(members[f"{folder}/{at}/lengths"], "<u4")
        ends = np.append(0, lengths.cumsum(dtype=np.int64))
        text = pa.LargeStringArray.from_buffers(
            len(lengths), pa.py_buffer(ends), pa.py_buffer(members[f"{folder}/{at}/text"])
        )
        text.validate(full=True)
        dates = DateOrder(spec.notation) if spec.type is ColumnType.DATE else None
        clues = Clues(spec.notation, spec, reading=replace(reading, dates=dates))
        column, _ = read_column(spec.name, as_cells(text), clues)
        return replace(column, spec=spec)

    columns = tuple(runner.map("Opening the table", read, range(len(specs))))
    lengths = {len(column.values) for column in columns}
    if len(lengths) != 1 or 0 in lengths or len({spec.name for spec in specs}) != len(specs):
        raise ValueError("its columns do not make a table.")
    pasted = members.get(f"{folder}/pasted")
    origin: Path | Pasted | None = None
    if entry.path:
        origin = Path(entry.path)
    elif pasted:
        origin = Pasted(entry.name, bytes(pasted))
    findings = tuple(
        Finding(finding.code, Severity(finding.severity), finding.message, finding.columns)
        for finding in entry.findings
    )
    detected = convert(entry.detected, Reading)
    names = convert(entry.given_names, Names)
    return Table(
        name=entry.name,
        columns=columns,
        findings=findings,
        origin=origin,
        reading=reading,
        detected=detected,
        sheets=entry.sheets,
        repeated=(),
        given_names=names,
    )

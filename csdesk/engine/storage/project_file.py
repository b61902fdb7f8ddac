"""The .csdesk file: all that the user has entered, and what was computed from it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import DataChoices
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.spec import Template
from csdesk.engine.storage import schema
from csdesk.engine.storage.archive import (
    MODEL_MEMBERS,
    convert,
    pack_document,
    read_archive,
    reporting_damage,
    unpack_document,
    write_archive,
)
from csdesk.engine.storage.model_file import SavedModel, load_model, pack_model
from csdesk.engine.storage.results import Results, pack_results, unpack_results
from csdesk.engine.storage.stored_table import pack_table, unpack_table
from csdesk.engine.storage.validation import require

PROJECT_SUFFIX = ".csdesk"


@dataclass(frozen=True)
class Project:
    data: DataChoices
    costs: tuple[tuple[str, CostTable], ...] = ()  # each with its target
    scenarios: dict[str, Scenario] = field(default_factory=dict)  # by target
    options: Options = field(default_factory=Options)
    curves: tuple[str, ...] = ()  # the rows for which the Prune step draws further curves
    results: Results | None = None


def save_project(project: Project, saved: SavedModel | None, path: Path, runner: Runner) -> None:
    """Write a project. With its model, the file serves as a model file too."""
    data, plan = project.data, project.data.plan
    members = pack_model(saved.model, saved.card, saved.template) if saved else {}
    entry = vars(project) | {
        "table": pack_table(data.table, "table", members),
        "test_table": plan.test_table and pack_table(plan.test_table, "test_table", members),
        "roles": data.roles,
        "test_share": plan.test_share,
        "split_seed": plan.seed,
        "results": project.results and pack_results(project.results, members),
    }
    write_archive(pack_document("project", convert(entry, schema.Project)) | members, path, runner)


def load_project(path: Path, runner: Runner) -> tuple[Project, list[Finding]]:
    """Open a project. If its results cannot be used it opens without them, with a warning."""
    members = read_archive(path, runner)
    entry = unpack_document("project", schema.Project, members, path.name)
    with reporting_damage(path.name):
        table, roles = (
            unpack_table(entry.table, members, "table", runner),
            convert(entry.roles, Roles),
        )
        second = (
            unpack_table(entry.test_table, members, "test_table", runner)
            if entry.test_table
            else None
        )
        fit = list(roles.suggested) == table.names and roles.chosen.keys() <= roles.suggested.keys()
        require(fit, "its roles do not fit its table")
        project = Project(
            DataChoices(table, roles, SplitPlan(entry.test_share, second, entry.split_seed)),
            convert(entry.costs, tuple[tuple[str, CostTable], ...]),
            convert(entry.scenarios, dict[str, Scenario]),
            convert(entry.options, Options),
            entry.curves,
        )
    if entry.results is None:
        return project, []
    try:
        with reporting_damage(path.name):
            project.options.check()
            is_impossible = project.options.is_single_tree and project.options.needs_survey
            require(not is_impossible, "its pruning is impossible")
            stored = convert(entry.results, schema.Results)
            return replace(
                project, results=unpack_results(stored, members, project.data, runner)
            ), []
    except InputError as error:
        message = (
            f"{error} Its table, roles and costs are whole, but the forest must be grown again."
        )
        return project, [Finding("results_lost", Severity.WARNING, message)]


def load_template(path: Path) -> Template:
    """How a model was made, or how a project is set to make one. No table is read."""
    members = read_archive(path, prefixes=MODEL_MEMBERS)
    if "project.json" not in members:
        if template := load_model(path).template:
            return template
        raise InputError(
            f"{quote(path.name)} does not say how it was made: csdesk did not grow it."
        )
    entry = unpack_document("project", schema.Project, members, path.name)
    used = None
    with suppress(InputError):  # it has no model, or none that can be used
        used = load_model(path)
    if used and used.template and used.template.is_whole:
        return used.template
    roles = entry.roles.suggested | entry.roles.chosen
    target = next((name for name, role in roles.items() if role == "target"), "")
    fields = {
        "columns": entry.table.columns,
        "roles": roles,
        "reading": entry.table.reading,
        "test_share": 0.0 if entry.test_table else entry.test_share,
        "test_file": entry.test_table and entry.test_table.name,
        "costs": used.model.costs if used else dict(entry.costs).get(target),
        "options": entry.options,
        "scenario": entry.scenarios.get(target, Scenario()),
    }
    with reporting_damage(path.name):
        return convert(fields, Template)


def name_of_table(path: Path) -> str:
    """The name of a project's table, read quickly. If that fails, the file's own name."""
    with suppress(InputError):
        members = read_archive(path, prefixes=("project.json",))
        return unpack_document("project", schema.Project, members, path.name).table.name
    return path.name

"""All that the user has entered, with the forest, and its .csdesk file."""

import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from csdesk.engine.analysis.candidates import MeasuredSurvey
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset, prepare_dataset
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.table import Table
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.model.model import Model
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.selection.selector import Choices
from csdesk.engine.storage.archive import (
    Format,
    Members,
    as_array,
    as_member,
    read_archive,
    write_archive,
)
from csdesk.engine.storage.documents import restore
from csdesk.engine.storage.forest_arrays import pack_forest, unpack_forest
from csdesk.engine.storage.model_checks import check_forest, require
from csdesk.engine.storage.model_file import pack_model
from csdesk.engine.storage.results import pack_survey, unpack_survey
from csdesk.engine.storage.stored_table import pack_table, unpack_table

PROJECT_SUFFIX = ".csdesk"

_FORMAT = Format("project", version=1)


@dataclass(frozen=True)
class DataChoices:
    table: Table
    roles: Roles
    plan: SplitPlan

    def prepare(self, _: Runner) -> Dataset:
        return prepare_dataset(self.table, self.roles, self.plan)


@dataclass(frozen=True)
class Project:
    data: DataChoices
    costs: tuple[tuple[str, CostTable], ...] = ()  # each with its target
    conditions: dict[str, Scenario] = field(default_factory=dict)  # by target
    settings: ForestSettings = field(default_factory=ForestSettings)
    choices: Choices = field(default_factory=Choices)
    grown: GrownForest | None = None
    # It follows from the rest, so its arrival is no unsaved work.
    survey: MeasuredSurvey | None = field(default=None, compare=False)


def save_project(
    project: Project, dataset: Dataset | None, model: Model | None, path: Path, runner: Runner
) -> None:
    """`dataset` only spares preparing it again. With a model, the file serves as a model file."""
    data, plan, grown = project.data, project.data.plan, project.grown
    members = pack_model(model) if model else {}

    def include(entry: dict[str, object], more: Members) -> dict[str, object]:
        members.update(more)
        return entry

    document = {
        "table": include(*pack_table(data.table, "table")),
        "test_table": plan.test_table and include(*pack_table(plan.test_table, "test_table")),
        "roles": asdict(data.roles),
        "test_share": plan.test_share,
        "split_seed": plan.seed,
        "costs": [(target, asdict(each)) for target, each in project.costs],
        "conditions": {target: asdict(each) for target, each in project.conditions.items()},
        "settings": asdict(project.settings),
        "pruning": asdict(project.choices),
        "grown_on": grown and _checksum(dataset or data.prepare(runner)),
        "contest": grown and project.survey and include(*pack_survey(project.survey)),
    }
    members |= _pack_grown(grown, "grown") | _pack_grown(grown and grown.folds, "folds")
    write_archive(_FORMAT.pack(document) | members, path, runner)


def load_project(path: Path, runner: Runner) -> Project:
    members = read_archive(path, runner)
    with _FORMAT.unpack(members, path) as document:
        project = Project(
            _unpack_data(document, members, runner),
            restore(tuple[tuple[str, CostTable], ...], document["costs"]),
            restore(dict[str, Scenario], document["conditions"]),
            restore(ForestSettings, document["settings"]),
            restore(Choices, document["pruning"]),
        )
        if document["grown_on"] is None:
            return project
        dataset, survey = project.data.prepare(runner), document["contest"]
        require(document["grown_on"] == _checksum(dataset), "its forest was grown on other rows")
        is_single_tree = project.settings.kind is Kind.SINGLE_TREE
        require(not (is_single_tree and project.choices.needs_survey), "its pruning is impossible")
        has_folds = is_single_tree and "folds/counts" in members
        folds = _unpack_grown(members, "folds", dataset) if has_folds else None
        grown = replace(_unpack_grown(members, "grown", dataset), folds=folds)
        if survey is not None:
            survey = unpack_survey(survey, members, dataset, grown.forest)
        return replace(project, grown=grown, survey=survey)


def name_of_table(path: Path) -> str:
    """Without opening the project. If even this cannot be read, the file's own name."""
    with (
        suppress(InputError),
        _FORMAT.unpack(read_archive(path, prefixes=(_FORMAT.document,)), path) as document,
    ):
        return str(document["table"]["name"])
    return path.name


def _unpack_data(document: dict[str, Any], members: Members, runner: Runner) -> DataChoices:
    table, test_table = unpack_table(document["table"], members, "table", runner), None
    if document["test_table"] is not None:
        test_table = unpack_table(document["test_table"], members, "test_table", runner)
    roles = restore(Roles, document["roles"])
    fit = list(roles.suggested) == table.names and roles.chosen.keys() <= roles.suggested.keys()
    require(fit, "its roles do not fit its table")
    share, seed = restore(float, document["test_share"]), restore(int, document["split_seed"])
    return DataChoices(table, roles, SplitPlan(share, test_table, seed))


def _checksum(dataset: Dataset) -> int:
    return zlib.crc32(as_member(dataset.train.rows, "<i8"))


def _pack_grown(grown: GrownForest | None, folder: str) -> Members:
    if grown is None:
        return {}
    return pack_forest(grown.forest, folder) | {f"{folder}/counts": as_member(grown.counts.T, "u1")}


def _unpack_grown(members: Members, folder: str, dataset: Dataset) -> GrownForest:
    forest = unpack_forest(members, folder, len(dataset.classes))
    check_forest(forest, dataset.features)
    counts = as_array(members[f"{folder}/counts"], "u1")
    return GrownForest(forest, counts.reshape(forest.trees, len(dataset.train.rows)).T)

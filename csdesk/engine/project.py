"""All that the user has entered, with the forest, and its .csdesk file."""

import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset, prepare_dataset
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.table import Table
from csdesk.engine.decisions.conditions import Conditions
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.model import Model
from csdesk.engine.recommending.selection import Choices
from csdesk.engine.runner import Runner
from csdesk.engine.storage.archive import Format, Members, read_archive, write_archive
from csdesk.engine.storage.documents import restore
from csdesk.engine.storage.forest_arrays import pack_forest, unpack_forest
from csdesk.engine.storage.model_checks import check_forest
from csdesk.engine.storage.model_file import pack_model
from csdesk.engine.storage.stored_table import pack_table, unpack_table

PROJECT_SUFFIX = ".csdesk"

_FORMAT = Format("project", version=1)


@dataclass(frozen=True)
class DataChoices:
    table: Table
    roles: Roles
    plan: SplitPlan


@dataclass(frozen=True)
class Project:
    data: DataChoices
    costs: tuple[tuple[str, CostTable], ...] = ()  # each with its target
    conditions: dict[str, Conditions] = field(default_factory=dict)  # by target
    settings: ForestSettings = field(default_factory=ForestSettings)
    choices: Choices = field(default_factory=Choices)
    grown: GrownForest | None = None


def save_project(
    project: Project, dataset: Dataset | None, model: Model | None, path: Path
) -> None:
    """A forest needs its dataset. With the model, the file also serves as a model file."""
    data, plan = project.data, project.data.plan
    table, members = pack_table(data.table, "table")
    test_table, more = pack_table(plan.test_table, "test_table") if plan.test_table else (None, {})
    members |= more | (pack_model(model) if model else {})
    for folder, grown in (
        ("grown", project.grown),
        ("folds", project.grown and project.grown.folds),
    ):
        if grown:
            members |= pack_forest(grown.forest, folder) | {
                f"{folder}/counts": grown.counts.T.tobytes()
            }
    document = {
        "table": table,
        "test_table": test_table,
        "roles": asdict(data.roles),
        "test_share": plan.test_share,
        "split_seed": plan.seed,
        "costs": [(target, asdict(each)) for target, each in project.costs],
        "conditions": {target: asdict(each) for target, each in project.conditions.items()},
        "settings": asdict(project.settings),
        "pruning": asdict(project.choices),
        "grown_on": _checksum(dataset) if project.grown and dataset else None,
    }
    write_archive(_FORMAT.pack(document) | members, path)


def load_project(path: Path, runner: Runner) -> Project:
    members = read_archive(path)
    with _FORMAT.unpack(members, path) as document:
        table, second = (
            document[key] and unpack_table(document[key], members, key, runner)
            for key in ("table", "test_table")
        )
        roles = restore(Roles, document["roles"])
        if (
            list(roles.suggested) != table.names
            or not roles.chosen.keys() <= roles.suggested.keys()
        ):
            raise ValueError("its roles do not fit its table.")
        plan = SplitPlan(
            restore(float, document["test_share"]), second, restore(int, document["split_seed"])
        )
        data, settings = (
            DataChoices(table, roles, plan),
            restore(ForestSettings, document["settings"]),
        )
        return Project(
            data,
            restore(tuple[tuple[str, CostTable], ...], document["costs"]),
            restore(dict[str, Conditions], document["conditions"]),
            settings,
            restore(Choices, document["pruning"]),
            _unpack_grown(data, settings, document["grown_on"], members),
        )


def _checksum(dataset: Dataset) -> int:
    return zlib.crc32(dataset.train.rows.astype("<i8").tobytes())


def _unpack_grown(
    data: DataChoices, settings: ForestSettings, grown_on: Any, members: Members
) -> GrownForest | None:
    if grown_on is None:
        return None
    dataset = prepare_dataset(data.table, data.roles, data.plan)
    if grown_on != _checksum(dataset):
        raise ValueError("its forest was grown on other rows.")

    def unpack(folder: str, folds: GrownForest | None = None) -> GrownForest:
        forest = unpack_forest(members, folder, len(dataset.classes))
        check_forest(forest, dataset.features)
        counts = np.frombuffer(members[f"{folder}/counts"], np.uint8).copy()
        return GrownForest(forest, counts.reshape(forest.trees, len(dataset.train.rows)).T, folds)

    return unpack(
        "grown",
        unpack("folds")
        if settings.kind is Kind.SINGLE_TREE and "folds/counts" in members
        else None,
    )

"""Stored files stay readable while the code changes."""

import json
import zipfile
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pyarrow as pa
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.amounts import AmountFit
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.drift import Profile
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.shaping import Condition, Shaping
from csdesk.engine.data.tables.labels import find_levels
from csdesk.engine.data.tables.options import Reading
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.evaluation.card import Assumption, Group, Grouping, ModelCard
from csdesk.engine.evaluation.intervals import Share
from csdesk.engine.evaluation.summary import Evaluation, LimitEffect, Spending
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.model import Predictor
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.population import Population
from csdesk.engine.model.scenario import NamedScenario, Scenario
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.model.today import Today
from csdesk.engine.pruning.directions import Direction
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.selector import Selection
from csdesk.engine.selection.spec import Template
from csdesk.engine.storage import schema
from csdesk.engine.storage.archive import read_archive, write_archive
from csdesk.engine.storage.model_file import load_model, save_model
from csdesk.engine.storage.project_file import Project, load_project, save_project
from tests.formats.stored import RELEASED, decide, reopened_run
from tests.support import codes

PROJECTS = sorted(set(RELEASED.glob("*.csdesk")) - set(RELEASED.glob("unfinished-*")))


def with_document(members, name, change):
    document = json.loads(bytes(members[name]))
    change(document)
    return members | {name: json.dumps(document).encode()}


def test_a_new_stored_field_leaves_files_readable_in_both_directions(monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class NewerCard(ModelCard):
        author: str = ""

    class StoredCard(schema.Card):
        author: str = "unknown"

    class StoredModel(schema.Model):
        card: StoredCard | None = None

    older, newer = load_model(RELEASED / "forest-1.csmodel"), tmp_path / "newer"
    save_model(older, tmp_path / "older")
    with monkeypatch.context() as release:
        release.setattr(schema, "Model", StoredModel)
        release.setattr("csdesk.engine.storage.model_file.ModelCard", NewerCard)
        for path in (RELEASED / "forest-1.csmodel", tmp_path / "older"):
            saved = load_model(path)
            assert vars(saved.card) == vars(older.card) | {"author": "unknown"}
        save_model(replace(saved, card=replace(saved.card, author="Risk team")), newer)
        assert load_model(newer).card.author == "Risk team"
    assert load_model(newer).card == older.card


@pytest.mark.parametrize(
    "working",
    [
        ColumnSpec,
        Feature,
        Profile,
        Reading,
        Roles,
        CostTable,
        CostRule,
        Limit,
        Threshold,
        Today,
        NamedScenario,
        LimitEffect,
        AmountFit,
        Population,
        Policy,
        Predictor,
        Scenario,
        ForestSettings,
        Options,
        Template,
        ModelCard,
        Evaluation,
        Spending,
        Cut,
        Selection,
        Shaping,
        Condition,
        Assumption,
        Direction,
        Group,
        Grouping,
        Share,
    ],
)
def test_no_field_of_a_stored_class_is_missing_from_the_schema(working):
    names = {
        ColumnSpec: "Column",
        CostTable: "Costs",
        CostRule: "Rule",
        ForestSettings: "Growing",
        ModelCard: "Card",
    }
    stored = getattr(schema, names.get(working, working.__name__))
    assert {field.name for field in fields(working)} == set(stored.__struct_fields__)


@pytest.mark.parametrize("file", PROJECTS, ids=lambda file: file.name)
def test_a_project_outlives_another_splitter_and_order_of_levels(file, monkeypatch):
    def backwards(*arguments):
        return find_levels(*arguments)[::-1]

    monkeypatch.setattr("csdesk.engine.data.tables.columns.find_levels", backwards)
    for name in ("split_rows", "plan_split", "find_giveaways", "learn_features", "find_classes"):
        monkeypatch.delattr(f"csdesk.engine.data.preparing.{name}")
    project, findings = load_project(file, Runner())
    run, then = reopened_run(project), load_model(file)
    assert (findings, run.dataset.features) == ([], then.model.predictor.features)
    assert decide(run.model).probabilities == pytest.approx(decide(then.model).probabilities)
    assert run.card.evaluation.spending.cost == pytest.approx(then.card.evaluation.spending.cost)


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("forest-1.csdesk", lambda document: document.update(grown_on=1)),
        ("forest-1.csdesk", lambda document: document["contest"].pop("terms")),
        ("picked-2.csdesk", lambda document: document.update(results="from elsewhere")),
        ("picked-2.csdesk", lambda document: document["results"]["selection"].update(candidate=99)),
    ],
)
def test_the_table_roles_and_costs_open_when_the_results_cannot(file, change, tmp_path):
    write_archive(
        with_document(read_archive(RELEASED / file), "project.json", change), tmp_path / file
    )
    (whole, _), (project, findings) = (
        load_project(folder / file, Runner()) for folder in (RELEASED, tmp_path)
    )
    assert (project.results, codes(findings)) == (None, ["results_lost"])
    assert replace(project, data=None) == replace(whole, data=None, results=None)
    assert (project.data.roles, project.data.table.rows) == (whole.data.roles, 160)


def test_a_failed_checksum_in_the_forest_loses_only_the_results(write):
    content = bytearray((RELEASED / "picked-2.csdesk").read_bytes())
    content[content.index(b"grown/threshold") + 40] ^= 0xFF
    project, findings = load_project(write(bytes(content)), Runner())
    assert (project.costs[0][0], codes(findings)) == ("status", ["results_lost"])


def test_a_path_that_is_no_utf8_is_stored(tmp_path):
    project, _ = load_project(RELEASED / "forest-1.csdesk", Runner())
    table = replace(project.data.table, name="caf\udce9", origin=Path("/caf\udce9.csv"))
    save_project(Project(replace(project.data, table=table)), None, tmp_path / "work", Runner())
    assert load_project(tmp_path / "work", Runner())[0].data.table.path.name == "caf\udce9.csv"


def test_large_members_come_back_and_a_model_stays_plain_zip(monkeypatch, tmp_path):
    monkeypatch.setattr("csdesk.engine.storage.archive._PIECE", 500)
    members, path = read_archive(RELEASED / "picked-2.csdesk"), tmp_path / "work"
    write_archive(members, path)
    assert read_archive(path) == members
    with zipfile.ZipFile(path) as archive:
        assert archive.read("forest/threshold") == members["forest/threshold"]
        size = len(members["grown/right"])
        assert (
            pa.decompress(archive.read(f"grown/right.{size}.zst"), size, "zstd", True)
            == members["grown/right"]
        )

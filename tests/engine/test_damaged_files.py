import random
from contextlib import suppress

import numpy as np
import pytest

from csdesk.engine import workflow
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.findings import InputError
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.project import DataChoices, Project, load_project, save_project
from csdesk.engine.recommending.recipe import Recipe
from csdesk.engine.runner import Runner
from csdesk.engine.storage.archive import read_archive, write_archive
from tests.support import BY_AMOUNT, costs_of, loans, rule_of, table_of


@pytest.fixture
def saved(tmp_path):
    table, settings = (
        table_of(loans(60).assign(day="13/01/2024")),
        ForestSettings(kind=Kind.SINGLE_TREE),
    )
    data = DataChoices(
        table, suggest_roles(table).assign("status", Role.TARGET), SplitPlan(test_table=table)
    )
    dataset = workflow.prepare_dataset(table, data.roles, data.plan)
    rule, grown = rule_of(BY_AMOUNT, dataset), workflow.grow_forest(dataset, settings, Runner())
    model = workflow.build_model(dataset, Recipe(settings).follow(dataset, rule, Runner()), rule)
    project = Project(data, (("status", costs_of(BY_AMOUNT)),), settings=settings, grown=grown)
    save_project(project, dataset, model, tmp_path / "project", Runner())
    return project, tmp_path / "project"


def test_a_project_is_stored_whole(saved):
    project, opened = saved[0], load_project(saved[1], Runner())
    assert (opened.costs, opened.settings, opened.data.roles) == (
        project.costs,
        project.settings,
        project.data.roles,
    )
    np.testing.assert_array_equal(opened.grown.folds.counts, project.grown.folds.counts)
    for before, after in zip(
        project.data.table.columns, opened.data.plan.test_table.columns, strict=True
    ):
        assert (before.spec, list(before.cells)) == (after.spec, list(after.cells))
        np.testing.assert_array_equal(before.values, after.values)


def test_truncated_and_altered_files_are_refused_clearly_or_load_soundly(saved, tmp_path):
    (project, path), broken, refused = saved, tmp_path / "broken", 0
    content, members = path.read_bytes(), read_archive(path)
    for seed in range(500):
        pick = random.Random(seed)
        name = pick.choice([pick.choice(list(members)), "model.json", "project.json", None])
        part = bytearray(members[name] if name else content)
        at = pick.randrange(len(part) + 1)
        part[at : pick.choice([at + 1, at + 1, None])] = pick.choice([b"", b"9", b"\xff", b"-"])
        write_archive(members | {name: bytes(part)}, broken) if name else broken.write_bytes(part)
        refused += 1
        with suppress(InputError):
            if name == "project.json" or not (name or "").startswith(("model", "forest")):
                load_project(broken, Runner())
            else:
                assert (
                    len(workflow.load_model(broken).decide(project.data.table, Runner()).actions)
                    == 60
                )
            refused -= 1
    assert 250 < refused < 500

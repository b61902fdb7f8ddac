import pandas as pd
import pytest

from csdesk.cli.main import main
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.exchange.files import read_cost_table
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.roles import Role
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.model.today import Today
from csdesk.engine.selection.options import Options
from csdesk.engine.storage.project_file import load_project
from tests.formats.stored import RELEASED

COSTS = CostTable(
    ("approve", "review", "deny"),
    ("good", "bad"),
    (("-0.1*amount", "min(0.6*amount, 2000)"), ("20-0.1*amount", "150"), ("0", "0")),
    right_actions={"good": "approve", "bad": "deny"},
    no_cashflow=frozenset({"deny"}),
    unit="€",
)


WITH_A_MODEL = sorted(set(RELEASED.glob("*.cs[dm]*")) - set(RELEASED.glob("unfinished-*")))


@pytest.mark.parametrize("file", WITH_A_MODEL, ids=lambda file: file.name)
def test_a_released_file_still_decides_reports_and_exports(file, tmp_path):
    decided, memo = tmp_path / "decided.csv", tmp_path / "memo.html"
    assert main(["score", str(file), str(RELEASED / "cases.csv"), "-o", str(decided)]) == 0
    then = RELEASED / f"{file.name.partition('-')[0]}-decisions.csv"
    pd.testing.assert_frame_equal(pd.read_csv(decided), pd.read_csv(then), rtol=1e-9)
    assert main(["report", str(file), "-o", str(memo)]) == 0
    assert "Simulated loans" in memo.read_text("utf-8")
    assert main(["export", str(file), "--format", "python", "-o", str(tmp_path / "rule.py")]) == 0


def test_a_first_format_model_has_no_cutoffs_and_its_exports_say_so(tmp_path, capsys):
    export = ["export", str(RELEASED / "forest-1.csmodel"), "-o", str(tmp_path / "out"), "--format"]
    assert (main([*export, "sql"]), "keeps exactly" in capsys.readouterr().out) == (0, True)
    assert (main([*export, "onnx"]), "has no cut-offs" in capsys.readouterr().out) == (0, True)


def test_the_released_cost_file_is_read_whole():
    assert read_cost_table(RELEASED / "costs-1.csv") == COSTS


def test_a_released_project_keeps_all_that_was_entered():
    project, _ = load_project(RELEASED / "forest-1.csdesk", Runner())
    limit = Limit(LimitKind.SHARE, "review", 0.25, "bad")
    assert project.costs == (("status", COSTS),)
    assert project.scenarios == {
        "status": Scenario((("bad", 0.2),), (limit,), today=Today("today"))
    }
    assert project.options == Options(ForestSettings(trees=6, seed=3))
    assert project.data.roles.chosen == {"status": Role.TARGET, "today": Role.IGNORED}
    assert (project.data.table.rows, project.results.grown.forest.leaves) == (160, 127)

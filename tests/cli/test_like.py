import html
import re
from pathlib import Path

import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.selection.options import Exact, Family, Pick
from csdesk.engine.storage.archive import read_archive
from csdesk.engine.storage.model_file import load_model
from csdesk.engine.storage.project_file import load_project
from tests.formats.stored import RELEASED
from tests.support import CREDIT, costs_of, loans

TRAIN = "train loans.csv --target status --trees 8 --costs costs.csv -o m.csmodel"
AGAIN = "train loans.csv --like m.csmodel -o again.csmodel"


@pytest.fixture(autouse=True)
def _files(write):
    write(loans(300).assign(now="deny").to_csv(index=False), "loans.csv")
    write(CREDIT, "costs.csv")


def template(name="again.csmodel"):
    return load_model(Path(name)).template


@pytest.mark.parametrize(
    "options",
    [
        "--base-rate bad=0.1 --at-most deny=30% --today now --positive good --seed 7",
        "--max-leaves 37 --group branch --weight amount --test-share 0.4",
        "--prune compact --leaves 33 --calibrate isotonic --type branch=category --missing 50.0",
        "--prune global --leaves 77 --risk cost --feature id --ignore job",
        "--one-se --loss cost --time amount --forest et --class-weight bad=2",
        "--prune independent --loss error",
        "--prune laplace",
        "--prune none --forest tree --collapse",
    ],
)
def test_the_same_data_gives_the_same_file(csdesk, options):
    assert (csdesk(f"{TRAIN} {options}").status, csdesk(AGAIN).status) == (0, 0)
    assert Path("again.csmodel").read_bytes() == Path("m.csmodel").read_bytes()


@pytest.mark.parametrize(("method", "leaves"), [("global", 76), ("compact", 32), ("auto", 50)])
def test_leaves_is_a_size_and_not_a_budget(csdesk, method, leaves):
    assert csdesk(f"{TRAIN} --prune {method} --leaves {leaves} --json").json["leaves"] == leaves
    assert "nearest size" in csdesk(f"{TRAIN} --prune {method} --leaves 99999").err


def test_the_memos_command_makes_the_model_again_with_its_test_file(csdesk, write):
    write(loans(80, seed=1).assign(now="deny").to_csv(index=False), "later.csv")
    csdesk(f"{TRAIN} --test later.csv --prune global --leaves 90")
    csdesk("report m.csmodel -o memo.html")
    (command,) = re.findall("<code>csdesk (.*)</code>", Path("memo.html").read_text("utf-8"))
    files = {"DATA": "loans.csv", "TEST": "later.csv", "OUT": "again.csmodel"}
    csdesk(" ".join(files.get(word, word) for word in html.unescape(command).split()))
    assert Path("again.csmodel").read_bytes() == Path("m.csmodel").read_bytes()
    assert "was tested on “later.csv”" in csdesk(AGAIN).err
    before, after = (
        read_archive(Path(name), prefixes=("forest/",)) for name in ("m.csmodel", "again.csmodel")
    )
    assert before == after


@pytest.mark.parametrize(
    ("first", "then", "pick", "budget"),
    [
        ("--max-leaves 40", "--trees 5", Pick.RECOMMENDED, 40),
        ("--max-leaves 40", "--prune global", Pick.BEST, 40),
        ("--max-leaves 40", "--prune none", Pick.FULL, None),
        ("--max-leaves 40", "--forest tree", Pick.BEST, 40),
        ("--max-leaves 40", "--loss error", Pick.RECOMMENDED, 40),
        ("--prune compact --leaves 33", "--prune auto", Pick.RECOMMENDED, None),
        ("--prune compact --leaves 33", "--max-leaves 60", Pick.COMPACT, 60),
        ("--prune compact --leaves 32", "--loss cost", Exact(Family.COMPACT, 32), 32),
        ("--prune compact", "--one-se", Pick.ONE_SE, None),
        ("--one-se", "--max-leaves 60", Pick.ONE_SE, 60),
        ("--one-se", "--leaves 60", Exact(Family.PATH, 60), None),
        ("--prune none", "--max-leaves 60", Pick.RECOMMENDED, 60),
    ],
)
def test_other_options_override_and_the_rest_stay(csdesk, first, then, pick, budget):
    csdesk(f"{TRAIN} --seed 3 --test-share 0.8 {first}")
    assert csdesk(f"{AGAIN} {then}").status == 0
    options = template().options
    assert (options.pick, options.max_leaves, options.growing.seed) == (pick, budget, 3)
    assert template().costs == template("m.csmodel").costs == costs_of(CREDIT)


def test_next_months_table_may_differ_in_its_columns(csdesk, write):
    first = loans(300).assign(now="deny", code=lambda frame: "0" + (frame.branch % 3).astype(str))
    write(first.to_csv(index=False), "loans.csv")
    csdesk(f"{TRAIN} --prune global --today now --group branch")
    newer = loans(200, seed=1).assign(code=lambda frame: frame.branch % 3, lost=range(0, 400, 2))
    write(newer.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=","), "loans.csv")
    codes = {finding["code"] for finding in csdesk(f"{AGAIN} --json").json["findings"]}
    assert {"new_columns", "setting_left_out"} <= codes
    model = load_model(Path("again.csmodel")).model
    types = {column.name: column.type for column in model.columns}
    assert types == {"INCOME": "number", "AMOUNT": "number", "JOB": "category", "CODE": "category"}
    assert template().roles["BRANCH"] == "group"

    write(newer.drop(columns="job").to_csv(index=False), "loans.csv")
    refused = csdesk(AGAIN)
    assert (refused.status, "lacks “job”" in refused.err) == (2, True)
    assert csdesk(f"{AGAIN} --ignore job --feature lost --time branch").status == 0
    assert (template().roles["lost"], template().roles["branch"]) == ("feature", "time")


def train_like_released(csdesk, write, name, options=""):
    for file in (name, "loans.csv", "cases.csv"):
        write((RELEASED / file).read_bytes(), file)
    assert csdesk(f"train loans.csv --like {name} -o again.csmodel {options}").status == 0


@pytest.mark.parametrize("name", ["groups", "candidate", "unfinished", "forest", "times"])
def test_a_format_1_project_is_trained_again_with_its_settings(csdesk, write, name):
    project, _ = load_project(RELEASED / f"{name}-1.csdesk", Runner())
    train_like_released(csdesk, write, f"{name}-1.csdesk")
    now, roles = template(), project.data.roles
    assert (now.options.pick, now.options.growing) == (
        project.options.pick,
        project.options.growing,
    )
    assert {name: now.roles[name] for name in roles.chosen} == roles.chosen


def test_a_format_1_model_points_to_its_project(csdesk):
    run = csdesk("train loans.csv -o again.csmodel --like", str(RELEASED / "groups-1.csmodel"))
    assert (run.status, "Use the project" in run.err) == (2, True)


def test_an_inherited_option_of_reading_is_named_and_can_be_replaced(csdesk, write):
    write(loans(300).to_csv(index=False, sep=";", decimal=","), "loans.csv")
    csdesk(f"{TRAIN} --prune none --separator semicolon --decimal comma")
    write(loans(300).to_csv(index=False), "loans.csv")
    assert "with the earlier model's “--separator” and “--decimal”" in csdesk(AGAIN).err
    again = csdesk(f"{AGAIN} --separator comma --decimal point")
    assert (again.status, "earlier model's" in again.err) == (0, False)


def test_the_earlier_model_is_never_overwritten(csdesk):
    csdesk(f"{TRAIN} --prune none")
    assert "would be overwritten" in csdesk("train loans.csv --like m.csmodel -o m.csmodel").err

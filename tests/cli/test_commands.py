import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from tests.support import BY_AMOUNT, CREDIT, loans

TRAIN = "train loans.csv --target status --trees 20 -o m.csmodel"

pytestmark = pytest.mark.usefixtures("loans_file")


def test_inspect(csdesk):
    frame, facts = loans(), csdesk("inspect loans.csv --json").json
    columns = {column.pop("name"): column for column in facts["columns"]}
    assert facts["rows"] == 600
    assert columns["income"] == {
        "type": "number",
        "missing": frame.income.isna().sum(),
        "sum": pytest.approx(frame.income.sum()),
    }
    assert columns["job"]["levels"] == ["clerk", "farmer", "nurse", "pilot"]


def test_scoring_reproduces_the_figures_that_training_reported(csdesk, write):
    write(BY_AMOUNT, "costs.csv")
    trained = csdesk(f"{TRAIN} --costs costs.csv --seed 4 --json").json
    assert csdesk("score m.csmodel loans.csv -o out.csv").status == 0

    scored = pd.read_csv("out.csv")
    pd.testing.assert_frame_equal(scored.iloc[:, :7], pd.read_csv("loans.csv"))
    _, test = train_test_split(scored, stratify=scored.status, random_state=4)
    approving = 0.6 * test.amount * (test.status == "bad")
    denying = 0.15 * test.amount * (test.status == "good")
    cost = np.where(test.decision == "approve", approving, denying).mean()
    single = min(approving.mean(), denying.mean())
    expected = {
        "rows": 150,
        "undecided": 0,
        "accuracy": ((test.p_bad >= 0.5) == (test.status == "bad")).mean(),
        "cost": cost,
        "saved_per_case": single - cost,
        "savings": 1 - cost / single,
    }
    assert {key: trained["test"][key] for key in expected} == pytest.approx(expected)
    assert trained["test"]["savings"] > 0.2
    assert trained["leaves"] < trained["unpruned_leaves"] / 2


def test_three_classes_or_more_with_the_default_costs(csdesk):
    test = csdesk("train loans.csv --target job --trees 10 -o m.csmodel --json").json["test"]
    assert test["cost"] == pytest.approx(1 - test["accuracy"])


def test_pruning_options(csdesk):
    unpruned = csdesk(f"{TRAIN} --prune none --json").json
    assert unpruned["leaves"] == unpruned["unpruned_leaves"]
    small = csdesk(f"{TRAIN} --max-leaves 50 --risk error --loss cost --json").json
    assert small["leaves"] <= 50
    assert small["unpruned_test"] == unpruned["test"]


@pytest.mark.parametrize(
    "options",
    [
        "--forest et --prune independent --loss error",
        "--forest bagged --risk cost --loss cost --one-se",
        "--prune laplace",
        "--engine sklearn --criterion entropy --min-leaf 3",
        "--criterion sqrt --class-weight bad=4 --max-depth 9 --sample-share 0.5",
        "--smoothing laplace",
        "--forest tree",
        "--forest tree --calibrate sigmoid",
        "--prune compact --calibrate isotonic --risk cost",
        "--prune global --calibrate none",
        "--time amount",
    ],
)
def test_each_learner_and_method_gives_a_smaller_model_that_saves(csdesk, write, options):
    write(BY_AMOUNT, "costs.csv")
    trained = csdesk(f"{TRAIN} --costs costs.csv {options} --json").json
    assert trained["leaves"] < trained["unpruned_leaves"]
    assert trained["trees"] <= (1 if "tree" in options else 20)
    assert trained["test"]["savings"] > 0


def test_collapsing_shrinks_a_tree_and_changes_no_decision(csdesk, write):
    write(CREDIT, "costs.csv")
    trained = csdesk(f"{TRAIN} --costs costs.csv --forest tree --prune none --collapse --json").json
    assert trained["leaves"] < trained["unpruned_leaves"]
    assert trained["test"]["cost"] == trained["unpruned_test"]["cost"]


def test_with_no_test_rows_the_figures_are_out_of_bag(csdesk):
    assert csdesk(f"{TRAIN} --test-share 0 --json").json["test"] is None
    assert "training rows, as no test rows" in csdesk(f"{TRAIN} --test-share 0 --prune global").out
    assert "is optimistic" in csdesk(f"{TRAIN} --test-share 0 --prune compact").out


def test_the_test_rows_choose_nothing(csdesk, write):
    later, models = loans(200, seed=1), []
    for labels in (later.status, later.status.to_numpy()[::-1]):
        write(later.assign(status=labels).to_csv(index=False), "later.csv")
        accuracy = csdesk(f"{TRAIN} --test later.csv --json").json["test"]["accuracy"]
        with zipfile.ZipFile("m.csmodel") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        document = json.loads(members.pop("model.json"))
        assert document.pop("card")["evaluation"]["accuracy"] == accuracy
        models.append((accuracy, members, document))
    assert models[0][0] > models[1][0]
    assert models[0][1:] == models[1][1:]


def test_a_budget_below_the_number_of_trees_drops_trees(csdesk):
    trained = csdesk(f"{TRAIN} --max-leaves 12 --json").json
    assert trained["leaves"] <= 12
    assert "within the budget" in trained["recommendation"]


@pytest.mark.parametrize("rows", [4, 12])
def test_a_tiny_table_gets_a_model_too(csdesk, write, rows):
    write(
        "x,status\n" + "".join(f"{row},{'ab'[2 * row // rows]}\n" for row in range(rows)),
        "loans.csv",
    )
    assert csdesk(f"{TRAIN} --test-share 0").status == 0
    assert csdesk("score m.csmodel loans.csv -o out.csv").status == 0
    assert pd.read_csv("out.csv").decision.iloc[[0, -1]].tolist() == ["a", "b"]


def test_a_second_file_as_the_test_rows(csdesk, write):
    write(loans(70, seed=1).to_csv(index=False), "later.csv")
    assert csdesk(f"{TRAIN} --test later.csv --json").json["test"]["rows"] == 70


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (TRAIN.replace("loans", "absent"), "absent.csv does not exist"),
        (TRAIN.replace("loans", "empty"), "“empty.csv” is empty"),
        (TRAIN.replace("status", "staus"), "no column “staus”. Did you mean “status”?"),
        (TRAIN.replace("status", "country"), "only one class"),
        (f"{TRAIN} --costs other.csv", "outcomes are “yes” and “no”, but the classes"),
        (f"{TRAIN} --ignore income amount job branch", "No column is left"),
        (f"{TRAIN} --group status", "cannot be both"),
        (f"{TRAIN} --test-share 1", "test share"),
        (f"{TRAIN} --criterion sqrt --engine sklearn", "scikit-learn cannot"),
        (f"{TRAIN} --criterion sqrt --target job", "for two classes, and there are 4"),
        (f"{TRAIN} --class-weight ugly=2", "no class “ugly”"),
        (f"{TRAIN} --class-weight bad=0", "must be above 0"),
        (f"{TRAIN} --sample-share 2", "sample share"),
        (f"{TRAIN} --collapse", "Only a single tree"),
        (f"{TRAIN} --forest tree --prune independent", "learns from every row"),
        (f"{TRAIN} --prune laplace --smoothing none", "needs Laplace smoothing"),
        (f"{TRAIN} --prune independent --max-leaves 50", "--max-leaves cannot go with"),
        (f"{TRAIN} --prune compact --forest tree", "--forest tree cannot go with"),
        (f"{TRAIN} --forest tree --collapse --calibrate sigmoid", "cannot be calibrated"),
        (f"{TRAIN} --prune global --max-leaves 9", "has 20 leaves"),
        (f"{TRAIN} --prune none --leaves 50", "--leaves cannot go with"),
        (f"{TRAIN} --max-leaves 50 --leaves 50", "--leaves cannot go with"),
        (TRAIN.replace("--target status", ""), "--target"),
        (f"{TRAIN} --trees 0", "whole number"),
        (f"{TRAIN} -o loans.csv", "would be overwritten"),
        (f"{TRAIN} -o nowhere/m.csmodel", "does not exist"),
        ("score loans.csv loans.csv -o out.csv", "not a csdesk model"),
    ],
)
def test_bad_input_names_the_cause_and_writes_nothing(csdesk, write, tmp_path, line, cause):
    write("", "empty.csv")
    write("cost,yes,no\na,0,5\nb,1,0\n", "other.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = csdesk(line)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_commands_load_no_qt(loans_file):
    command = [sys.executable, "-X", "importtime", "-m", "csdesk", "inspect", loans_file]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pandas" in imports
    assert "PySide6" not in imports

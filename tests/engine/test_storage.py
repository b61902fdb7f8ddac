import csv
import json
import zipfile
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest

from csdesk.engine.base.files import write_atomically
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.scoring.files import score_file
from csdesk.engine.scoring.opening import CaseFiles
from csdesk.engine.selection.options import Exact, Family, Options
from csdesk.engine.storage.model_file import SavedModel, load_model, save_model
from tests.support import (
    BY_AMOUNT,
    costs_of,
    dataset_of,
    loans,
    ranked_forest,
    rule_of,
    run_at,
    table_of,
)


@pytest.fixture(scope="module")
def run():
    dataset = dataset_of(loans())
    grown = ranked_forest(dataset, ForestSettings(5), smoothed=True)
    rule = rule_of(replace(costs_of(BY_AMOUNT), unit="€"), dataset)
    return run_at(dataset, grown, Cut(alpha=0.003), Calibrate.AUTO, rule)


@pytest.fixture
def model(run):
    return run.model


@pytest.fixture
def saved(run, tmp_path):
    save_model(SavedModel(run.model, run.card), tmp_path / "loans.csmodel")
    return tmp_path / "loans.csmodel"


@pytest.fixture
def score(model, write, tmp_path):
    def score_text(text):
        score_file(model, CaseFiles(write(text)), tmp_path / "out.csv", Runner())
        with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return score_text


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def with_field(path, value):
    def change(content):
        *parents, name = path.split(".")
        document = json.loads(content)
        reduce(dict.get, parents, document)[name] = value
        return json.dumps(document)

    return change


def with_first(number):
    return lambda content: np.int32(number).tobytes() + content[4:]


@pytest.mark.parametrize("target", ["status", "job"])
@pytest.mark.parametrize("calibrate", [Calibrate.NONE, Calibrate.SIGMOID, Calibrate.ISOTONIC])
def test_refitted_leaves_and_calibrations_are_stored_whole(target, calibrate, tmp_path):
    options = Options(ForestSettings(3), Exact(Family.COMPACT, 20), calibrate=calibrate)
    run = train_on(dataset_of(loans(200), target), options, Runner())
    save_model(SavedModel(run.model, run.card), tmp_path / "model")
    reopened, test = load_model(tmp_path / "model").model.predictor, run.fitted.test
    assert reopened.forest.is_refitted
    assert (reopened.predict(test.cases.matrix, Runner()) == test.probabilities).all()


def test_a_reopened_model_is_the_same_model(run, saved):
    reopened, table = load_model(saved), table_of(loans(seed=9))
    before, after = (result.model.decide(table, Runner()) for result in (run, reopened))
    np.testing.assert_array_equal(after.probabilities, before.probabilities)
    np.testing.assert_array_equal(after.actions, before.actions)
    assert (reopened.model.policy, reopened.card) == (run.model.policy, run.card)
    assert reopened.model.predictor.profiles == run.model.predictor.profiles


SIGMOID = {"method": "sigmoid", "slope": 1, "floor": 0, "offsets": [0, 0]}


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("model.json", with_field("version", 99), "newer csdesk"),
        ("model.json", with_field("format", "other"), "not a csdesk model"),
        ("model.json", with_field("predictor.features", []), "unknown column"),
        ("model.json", with_field("policy.rule.action_priority", [0, 7]), "tie rules"),
        ("model.json", with_field("predictor.forest.is_refitted", True), "lacks 'forest/scores'"),
        ("model.json", with_field("predictor.forest.smoothing", np.inf), "smoothing"),
        ("model.json", with_field("predictor.calibration", {"method": "magic"}), "'magic'"),
        ("model.json", with_field("predictor.calibration", SIGMOID), "calibration is impossible"),
        ("forest/right", with_first(0), "leads out of its tree"),
        ("forest/right", with_first(10**6), "leads out of its tree"),
        ("forest/feature", with_first(99), "unknown column"),
        ("forest/threshold", lambda content: content[:-8], "differ in length"),
    ],
)
def test_an_inconsistent_model_is_refused(saved, member, change, cause):
    rewrite(saved, member, change)
    with pytest.raises(InputError, match=cause):
        load_model(saved)


def test_a_truncated_model_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        load_model(saved)


def test_a_failed_write_leaves_the_earlier_file_whole(write):
    def fill_the_disk():
        with write_atomically(path) as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")

    path = write("earlier")
    with pytest.raises(InputError, match="No space left"):
        fill_the_disk()
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_scoring_keeps_the_users_cells_and_guards_formulas(score):
    (row,) = score("decision;job;branch;amount;income;note\nold;clerk;3;1.000,50;-4,5;=1+1\n")
    assert list(row.items())[:6] == [
        ("decision_input", "old"),
        ("job", "clerk"),
        ("branch", "3"),
        ("amount", "1.000,50"),
        ("income", "-4,5"),
        ("note", "'=1+1"),
    ]
    assert list(row)[6:] == ["decision", "p_bad", "p_good", "cost_approve", "cost_deny", "flags"]
    assert float(row["cost_approve"]) == pytest.approx(0.6 * 1000.5 * float(row["p_bad"]))


def test_scoring_flags_what_it_could_not_use(score):
    unseen, missing, no_amount = score(
        "income,amount,job,branch\n50,900,astronaut,1\n50,900,,1\n50,,clerk,1\n"
    )
    assert (unseen["flags"], missing["flags"]) == ("unseen category in job", "")
    assert unseen["p_bad"] == missing["p_bad"]
    assert (no_amount["decision"], no_amount["flags"]) == ("", "undecided: no value for amount")


def test_scoring_names_the_columns_that_a_file_lacks(score):
    with pytest.raises(InputError, match="lacks the columns “job” and “branch”"):
        score("income,amount\n1,2\n")

import csv
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from csdesk.engine.base.files import write_atomically
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import error_rule
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pipeline import workflow
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.selection.survey import Search
from tests.support import BY_AMOUNT, costs_of, dataset_of, loans, ranked_forest, rule_of, table_of


@pytest.fixture(scope="module")
def model():
    dataset = dataset_of(loans())
    grown = ranked_forest(dataset, ForestSettings(5), smoothed=True)
    rule = rule_of(replace(costs_of(BY_AMOUNT), unit="€"), dataset)
    pruned = workflow.prune(dataset, grown, Cut(alpha=0.003), Calibrate.AUTO, rule, Runner())
    return workflow.build_model(dataset, pruned, rule)


@pytest.fixture
def saved(model, tmp_path):
    workflow.save_model(model, tmp_path / "loans.csmodel")
    return tmp_path / "loans.csmodel"


@pytest.fixture
def score(model, write, tmp_path):
    def score_text(text):
        workflow.score_file(model, write(text), tmp_path / "out.csv", Runner())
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


def with_fields(**fields):
    return lambda content: json.dumps(json.loads(content) | fields)


def with_first(number):
    return lambda content: np.int32(number).tobytes() + content[4:]


@pytest.mark.parametrize("target", ["status", "job"])
@pytest.mark.parametrize("calibrate", [Calibrate.NONE, Calibrate.SIGMOID, Calibrate.ISOTONIC])
def test_refitted_leaves_and_calibrations_are_stored_whole(target, calibrate, tmp_path):
    dataset, settings, runner = dataset_of(loans(200), target), ForestSettings(3), Runner()
    grown, rule = (
        ranked_forest(dataset, settings),
        error_rule(dataset.classes, dataset.rarest_first),
    )
    cut = workflow.survey_sizes(dataset, grown, Search(settings), runner).candidates[-2].cut
    pruned = workflow.prune(dataset, grown, cut, calibrate, rule, runner)
    workflow.save_model(workflow.build_model(dataset, pruned, rule), tmp_path / "model")
    reopened = workflow.load_model(tmp_path / "model")
    assert reopened.forest.scores is not None
    assert (reopened.predict(dataset.test.matrix, runner) == pruned.test.probabilities).all()


def test_a_reopened_model_is_the_same_model(model, saved):
    reopened, table = workflow.load_model(saved), table_of(loans(seed=9))
    before, after = model.decide(table, Runner()), reopened.decide(table, Runner())
    np.testing.assert_array_equal(after.probabilities, before.probabilities)
    np.testing.assert_array_equal(after.actions, before.actions)
    assert (reopened.rule, reopened.evaluation) == (model.rule, model.evaluation)


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("model.json", with_fields(version=99), "newer csdesk"),
        ("model.json", with_fields(format="other"), "not a csdesk model"),
        ("model.json", with_fields(features=[]), "unknown column"),
        ("model.json", with_fields(action_priority=[0, 7]), "tie rules"),
        ("model.json", with_fields(refitted=True), "lacks 'forest/scores'"),
        ("model.json", with_fields(calibration={"method": "magic"}), "unknown kind"),
        (
            "model.json",
            with_fields(
                calibration={"method": "sigmoid", "slope": 1, "floor": 0, "offsets": [0, 0]}
            ),
            "calibration is impossible",
        ),
        ("forest/right", with_first(0), "leads out of its tree"),
        ("forest/right", with_first(10**6), "leads out of its tree"),
        ("forest/feature", with_first(99), "unknown column"),
        ("forest/threshold", lambda content: content[:-8], "differ in length"),
    ],
)
def test_an_inconsistent_model_is_refused(saved, member, change, cause):
    rewrite(saved, member, change)
    with pytest.raises(InputError, match=cause):
        workflow.load_model(saved)


def test_a_truncated_model_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        workflow.load_model(saved)


def test_a_failed_write_leaves_the_earlier_file_whole(write):
    def fill_the_disk():
        with write_atomically(path) as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")

    path = write("earlier")
    with pytest.raises(InputError, match="No space left"):
        fill_the_disk()
    assert [each.read_text() for each in path.parent.iterdir()] == ["earlier"]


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

"""A release may add to what the first one offered, but may take nothing away."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

from tests.formats import interface
from tests.formats.interface import RELEASED

PINNED = json.loads((RELEASED / "interface-1.json").read_text("utf-8"))


def test_every_option_is_still_there_and_takes_the_same_values():
    now = interface.options()
    for option, then in PINNED["options"].items():
        values, *choices = then.split()
        assert now[option].split()[0] == values, option
        assert set(choices) <= set(now[option].split()[1:]), option


def test_every_json_key_is_still_there_with_its_type(tmp_path):
    now = interface.json_keys(tmp_path)
    assert {key: now.get(key) for key in PINNED["json"]} == PINNED["json"]


def test_every_python_name_and_parameter_is_still_there():
    now = interface.python_names()
    assert {name: now.get(name) for name in PINNED["python"]} == PINNED["python"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    ("version", "name"),
    [(1, "compact"), (1, "sigmoid"), (1, "isotonic"), (1, "ties"), (2, "sigmoid")],
)
def test_a_pickled_estimator_predicts_as_it_did_and_can_be_pickled_again(version, name):
    estimator = pickle.loads((RELEASED / f"estimators-{version}.pickle").read_bytes())[name]
    cases = pd.read_csv(RELEASED / "loans.csv")[["income", "amount", "branch"]][:40]
    then = pd.read_csv(RELEASED / "estimators-decisions.csv").query("estimator == @name")
    for copy in (estimator, pickle.loads(pickle.dumps(estimator))):
        # The first release left a tie to rounding, which CHANGELOG.md mentions.
        costs = copy.predict_proba(cases) @ copy._cost_matrix().T
        is_open = (np.ptp(costs, axis=1) < 1e-9) & (version == 1)
        assert copy.predict(cases)[~is_open].tolist() == then.decision[~is_open].tolist()
        assert len(set(copy.predict(cases)[is_open])) <= 1
        assert copy.predict_proba(cases)[:, 0] == pytest.approx(then.chance.to_numpy(), rel=1e-9)

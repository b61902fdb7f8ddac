"""A declared direction holds for every input, although the data go against it."""

import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.runner import Runner
from csdesk.engine.storage.model_file import load_model
from tests.support import CREDIT, loans, table_of

TRAIN = "train loans.csv --target status --trees 8 --costs costs.csv -o m.csmodel"
DECLARED = "--monotone income=down amount=up"
CASES, STEPS = 40, 50


@pytest.fixture(autouse=True)
def _files(write):
    frame = loans(900)
    frame.loc[frame.amount.between(1500, 2200) | frame.income.between(62, 66), "status"] = "bad"
    write(frame.to_csv(index=False), "loans.csv")
    write(CREDIT, "costs.csv")


def worst_step(chances_of):
    """The largest move against a direction, as a column rises in otherwise equal cases."""
    random, cases = np.random.default_rng(0), loans(CASES, seed=5).drop(columns="status")
    steps = []
    for column, sign, top in (("income", -1, 120), ("amount", 1, 6000)):
        frame = cases.loc[cases.index.repeat(STEPS)].reset_index(drop=True)
        frame[column] = np.sort(random.uniform(-10, top, (CASES, STEPS))).ravel()
        steps.append(-sign * np.diff(np.asarray(chances_of(frame)).reshape(CASES, STEPS)))
    return np.max(steps)


def by_model(frame):
    return load_model(Path("m.csmodel")).model.decide(table_of(frame), Runner()).probabilities[:, 0]


def test_the_free_model_goes_against_them(csdesk):
    csdesk(TRAIN)
    assert worst_step(by_model) > 0.05


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--prune compact --leaves 60 --base-rate bad=0.05",
        "--prune global --calibrate isotonic",
        "--prune independent --calibrate none",
        "--prune none --engine sklearn",
        "--prune laplace",
        "--forest tree",
        "--rules 8",
    ],
)
def test_the_model_obeys(csdesk, options):
    assert csdesk(f"{TRAIN} {DECLARED} --positive bad {options}").status == 0
    assert worst_step(by_model) < 1e-12


def test_exports_and_a_recalibrated_model_obey(csdesk):
    def by_python(frame):
        decide = runpy.run_path("decide.py")["decide"]
        return [decide(row)["p_bad"] for row in frame.to_dict("records")]

    def by_sqlite(frame):
        with closing(sqlite3.connect(":memory:")) as engine:
            frame.to_sql("cases", engine)
            return pd.read_sql(Path("decide.sql").read_text("utf-8"), engine).p_bad

    csdesk(f"{TRAIN} {DECLARED} --positive bad")
    loans(seed=1).to_csv("newer.csv", index=False)
    assert csdesk("evaluate m.csmodel newer.csv --recalibrate r.csmodel").status == 0
    Path("r.csmodel").replace("m.csmodel")
    csdesk("export m.csmodel --format python -o decide.py")
    csdesk("export m.csmodel --format sql --dialect sqlite -o decide.sql")
    assert max(map(worst_step, (by_model, by_python, by_sqlite))) < 1e-12


def test_the_cost_of_the_directions_is_against_the_free_model(csdesk):
    free, bound = (csdesk(f"{TRAIN} {flags} --json").json for flags in ("", DECLARED))
    extra = bound["test"]["cost"] - free["test"]["cost"]
    assert bound["against_free"]["saved"] == pytest.approx(-extra)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--monotone job=up", "does not hold numbers"),
        ("--monotone amount=up --ignore amount", "is not a feature"),
        ("--monotone amount=sideways", "up"),
    ],
)
def test_an_impossible_direction_is_refused(csdesk, options, cause):
    run = csdesk(f"{TRAIN} {options}")
    assert (run.status, cause in run.err) == (2, True)

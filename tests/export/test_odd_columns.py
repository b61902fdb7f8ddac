"""Columns whose names or values an engine takes in its own way."""

import math
import runpy
import sqlite3
from calendar import isleap
from contextlib import closing
from datetime import date

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.options import Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.export.engines import find_engine
from csdesk.engine.export.sql_reading import _count_days
from csdesk.engine.export.targets import TARGETS, export_model
from tests.support import CREDIT, dataset_of, loans, run_of

NO_END = "9999-12-31"


def contracts():
    frame = loans(300)
    ends = (pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.amount, "D")).astype(str)
    return frame[["income", "status"]].assign(end=ends.mask(frame.income < 40, NO_END))


def export(model, key, path):
    if not find_engine(key):
        pytest.skip(f"no engine for {TARGETS[key].title} is installed")
    return export_model(model, TARGETS[key], path, "cases", None, Runner())[0]


def test_the_year_9999_can_be_checked_in_onnx(tmp_path):
    model = run_of(dataset_of(contracts()), CREDIT, prune="none").model
    assert export(model, "onnx", tmp_path / "out").is_whole


def test_a_date_that_marks_a_gap_is_missing_in_the_export_too(write, tmp_path):
    frame = contracts()
    reading = Reading(missing=(NO_END,))
    table = read_table(write(frame.to_csv(index=False)), Runner(), reading=reading)
    roles = suggest_roles(table).assign("status", Role.TARGET)
    model = run_of(prepare_dataset(table, roles, SplitPlan()), CREDIT).model
    export(model, "python", tmp_path / "out.py")
    decide = runpy.run_path(str(tmp_path / "out.py"))["decide"]
    exported = [decide(row)["p_bad"] for row in frame.to_dict("records")]
    np.testing.assert_allclose(exported, model.decide(table, Runner()).probabilities[:, 0])


def test_an_output_that_the_engine_renames_is_reported(tmp_path):
    model = run_of(dataset_of(loans().rename(columns={"job": "Decision"})), CREDIT).model
    with pytest.raises(InputError, match="cannot call an output “decision”"):
        export(model, "duckdb", tmp_path / "out")


@pytest.mark.parametrize("year", [1900, 2000, 2023, 2024, 2100])
def test_sql_knows_which_years_have_a_leap_day(year):
    with closing(sqlite3.connect(":memory:")) as engine:
        engine.create_function("floor", 1, math.floor)
        (days,) = engine.execute(f"SELECT {_count_days(str(year), '2', '29')}").fetchone()
    assert days == ((date(year, 2, 29) - date(1970, 1, 1)).days if isleap(year) else None)

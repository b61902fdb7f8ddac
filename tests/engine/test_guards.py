"""Small rules that no whole path reaches: refusals of odd input, and limits on long texts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.data.recipe.suggestions import varying_columns
from csdesk.engine.data.split import latest_rows
from csdesk.engine.export.program import Program
from csdesk.engine.export.sql import write_sql
from csdesk.engine.export.sql_dialects import DIALECTS
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.population import find_population
from csdesk.engine.model.today import labels_of_decisions
from csdesk.engine.monitoring.intake import check_dates
from csdesk.engine.scoring.batch import describe_counts
from csdesk.engine.scoring.opening import CaseMaker
from tests.support import CREDIT, codes, dataset_of, loans, run_of, table_of


def test_a_folder_is_no_output(tmp_path):
    with pytest.raises(InputError, match="it is a folder"):
        check_output(tmp_path, [])


def test_a_long_quotation_is_shortened():
    assert quote("a" * 60) == f"“{'a' * 60}”"
    assert quote("a" * 61) == f"“{'a' * 59}…”"


def test_one_moment_cannot_be_split_by_time():
    with pytest.raises(InputError, match="a single value"):
        latest_rows(np.full(100, 7.0), 0.25)


def test_only_columns_that_change_within_a_key_are_worth_summarising():
    keys = np.repeat(np.arange(40), 5)
    spent = np.random.default_rng(0).normal(size=200)
    log = table_of(pd.DataFrame({"key": keys, "born": 1950 + keys, "spent": spent}))
    assert varying_columns(log, "key", ["born", "spent"]) == ["spent"]


def test_a_forest_needs_a_tree():
    with pytest.raises(InputError, match="trees, not 0"):
        ForestSettings(trees=0)


def test_a_class_has_only_one_base_rate():
    with pytest.raises(InputError, match="two base rates"):
        find_population(dataset_of(loans()), [("bad", 0.1), ("bad", 0.2)])


def test_a_column_of_few_values_can_hold_decisions():
    late_variety = np.append(np.zeros(1000), np.arange(200))
    table = table_of(pd.DataFrame({"few": np.arange(1200) % 3, "many": late_variety}))
    assert labels_of_decisions(table.column("few")) == ["0", "1", "2"]
    assert labels_of_decisions(table.column("many")) == []


@pytest.mark.parametrize(("undated", "found"), [(20, []), (200, ["undated_cases"])])
def test_only_many_undated_cases_get_a_warning(undated, found):
    frame = loans()
    days = pd.Series(pd.date_range("2024-01-01", periods=600)).mask(frame.index < undated)
    cases = replace(dataset_of(frame).train, table=table_of(frame.assign(day=days)))
    assert codes(check_dates(cases, "day")) == found


def test_a_model_without_a_history_takes_no_moment_of_deciding():
    model = run_of(dataset_of(loans()), CREDIT).model
    with pytest.raises(InputError, match="summarises no history"):
        CaseMaker(model, "2024-01-01", has_history=False)


def test_of_many_actions_the_commonest_are_named():
    said = describe_counts({f"a{times}": times for times in range(1, 11)}, 0)
    assert said.startswith("10 “a10”, 9 “a9”")
    assert said.endswith("4 “a4”, 6 others")


def test_a_query_with_more_steps_than_the_engine_can_join_is_refused():
    program = Program(run_of(dataset_of(loans()), CREDIT).model, True)
    assert write_sql(program, DIALECTS["mysql"], "cases")
    with pytest.raises(InputError, match="can join 2"):
        write_sql(program, replace(DIALECTS["mysql"], most_steps=2), "cases")

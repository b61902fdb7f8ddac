"""What csdesk finds in a table unasked, and what it must leave alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.analysis.inquiry import inquire, like_named
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.choices import start_choices
from csdesk.engine.data.folds import hold_out
from csdesk.engine.data.precautions import Precautions
from csdesk.engine.data.recipe.fitting import Extract
from csdesk.engine.data.roles import Role
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.settings import ForestSettings
from tests.support import booked_visits, dataset_of, loans, repaid_loans, table_of

RANDOM = np.random.default_rng(0)


def suspects(dataset):
    grown = grow_forest(dataset, ForestSettings(trees=15), Runner())
    return [question.column for question in inquire(dataset, grown, Runner()).open_questions(())]


@pytest.mark.parametrize(
    "frame",
    [
        loans().assign(arrival_week_number=RANDOM.integers(1, 53, 600)),
        loans().assign(months_since_oldest_acct=RANDOM.integers(1, 200, 600)),
        loans().assign(town=[f"T{code}" for code in RANDOM.integers(0, 60, 600)]),
        loans(3000).assign(branch=lambda rows: rows.branch // 8)[["job", "branch", "status"]],
        loans().assign(
            born=pd.Timestamp("1950") + pd.to_timedelta(RANDOM.integers(0, 18000, 600), "D")
        ),
    ],
    ids=["week number", "a count", "towns", "alike but separate", "births"],
)
def test_no_false_alarm(frame):
    dataset = dataset_of(frame)
    assert (dataset.precautions, suspects(dataset)) == (Precautions(), [])


def test_no_group_and_no_future_is_on_both_sides_of_the_test_or_of_a_fold():
    frame = booked_visits().assign(patient_nbr=RANDOM.integers(0, 900, 1500))
    dataset = dataset_of(frame, "y")
    rows = dataset.train.rows
    sides = [(rows, dataset.test.rows), *((rows[a], rows[b]) for a, b in hold_out(dataset, 0))]
    assert len(sides) == 4
    for learned, judged in ((frame.iloc[a], frame.iloc[b]) for a, b in sides):
        assert learned.visit.max() < judged.visit.min()
        assert not set(learned.patient_nbr) & set(judged.patient_nbr)
        assert len(judged) > 100


def test_groups_are_drawn_so_that_a_rare_class_has_its_share():
    frame = loans(2000).assign(customer_id=np.arange(2000) // 2)
    frame["status"] = np.where(frame.customer_id < 20, "bad", "good")
    dataset = dataset_of(frame, group="customer_id")
    assert (frame.status[dataset.test.rows] == "bad").sum() == 10


def test_an_ignored_date_orders_the_rows_and_gives_no_feature():
    dataset = dataset_of(booked_visits().drop(columns="booked"), "y", ignored="visit")
    assert (dataset.precautions.time, dataset.feature_columns) == ("visit", ["age"])


def test_a_state_in_which_an_outcome_never_occurs_is_asked_about():
    frame = loans(2000)
    frame["parking"] = (frame.status == "good") & (RANDOM.random(2000) < 0.25)
    assert suspects(dataset_of(frame)) == ["parking"]


def test_after_one_leak_a_very_strong_column_is_asked_about():
    frame = repaid_loans()[["score", "size", "collected", "y"]]
    frame["rating"] = RANDOM.normal(size=len(frame)) + 2.5 * (frame.y == "bad")
    assert suspects(dataset_of(frame.drop(columns="collected"), "y")) == []
    assert "rating" in suspects(dataset_of(frame, "y"))


def test_like_names_share_as_many_first_words_as_they_can():
    names = ["total_rec_int", "TotalRecPrncp", "total_acc", "no_claims", "no_calls"]
    assert like_named("total_rec_int", names) == ("TotalRecPrncp",)
    assert like_named("no_claims", names) == ()


def test_a_newer_file_keeps_roles_under_other_capitals_and_brings_no_new_feature():
    data = start_choices(Extract(table_of(loans())))
    roles = data.roles.assign("status", Role.TARGET).assign("job", Role.PROTECTED)
    newer = loans().rename(columns=str.title).assign(clerk=RANDOM.integers(0, 3, 600))
    roles = replace(data, roles=roles).with_newer(table_of(newer)).roles
    assert [roles[name] for name in ("Status", "Job", "clerk")] == [
        "target",
        "protected",
        "ignored",
    ]

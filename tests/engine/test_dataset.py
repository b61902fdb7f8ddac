import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from csdesk.engine.base.findings import InputError
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import RANDOM_SPLIT, SplitPlan
from csdesk.engine.data.split_checks import SHARED_ROWS
from tests.support import codes, dataset_of, loans, table_of


def test_identifiers_and_constants_are_not_features():
    assert [feature.spec.name for feature in dataset_of(loans()).features] == [
        "income",
        "amount",
        "job",
        "branch",
    ]


def test_a_new_target_frees_the_old_one():
    roles = suggest_roles(table_of(loans())).assign("job", Role.TARGET)
    assert roles.assign("status", Role.TARGET)["job"] is Role.FEATURE


def test_the_stratified_split_is_scikit_learns():
    frame = loans()
    _, expected = train_test_split(frame.index, stratify=frame.status, random_state=3)
    assert dataset_of(frame, plan=SplitPlan(seed=3)).test.rows.tolist() == sorted(expected)


def test_no_group_is_on_both_sides():
    frame = loans()
    dataset = dataset_of(frame, group="branch")
    assert not set(frame.branch[dataset.train.rows]) & set(frame.branch[dataset.test.rows])
    assert len(dataset.test.rows) == pytest.approx(150, abs=15)


def test_a_split_by_time_tests_on_the_latest_rows():
    frame = loans()
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.branch, unit="D")
    dataset = dataset_of(frame, time="day")
    assert frame.day[dataset.train.rows].max() < frame.day[dataset.test.rows].min()


def test_a_second_file_is_encoded_with_the_training_levels():
    second = loans(3, seed=1).assign(job=["pilot", "astronaut", "CLERK"])
    dataset = dataset_of(loans(), plan=SplitPlan(test_table=table_of(second)))
    assert len(dataset.train.rows) == 600
    np.testing.assert_array_equal(dataset.test.matrix[:, 2], [3, np.nan, 0])


def test_rows_without_a_target_or_a_weight_are_left_out_and_counted():
    frame = loans().assign(weight=2.0)
    frame.loc[:4, "status"] = None
    frame.loc[5:6, "weight"] = 0
    dataset = dataset_of(frame, weight="weight", plan=SplitPlan(test_share=0))
    assert dataset.train.rows.tolist() == list(range(7, 600))
    assert codes(dataset.findings) == ["missing_target", "zero_weight"]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"target": "country"}, "only one class, “NL”"),
        ({"target": "amount"}, "looks like an amount"),
        ({"weight": "income"}, "“income” is missing or negative"),
        ({"time": "job"}, "neither dates nor numbers"),
        ({"group": "country"}, "single value"),
    ],
)
def test_unusable_roles_are_refused_with_the_cause(choices, cause):
    with pytest.raises(InputError, match=cause):
        dataset_of(loans(), **choices)


def test_test_rows_that_are_training_rows_are_noticed_and_chance_repeats_are_not():
    def found(frame, test=None):
        plan = SplitPlan(test_table=None if test is None else table_of(test), waived=RANDOM_SPLIT)
        return [
            finding.message
            for finding in dataset_of(frame, plan=plan).findings
            if finding.code == SHARED_ROWS
        ]

    frame, new = loans(), loans(200, seed=1)
    assert found(frame, pd.concat([new, frame[:15]]))[0].startswith("15 of the 215 test rows")
    assert found(pd.concat([frame, frame], ignore_index=True))
    coarse = ["job", "branch", "status"]
    assert found(frame, new) == found(frame[coarse], new[coarse]) == found(frame[coarse]) == []


def test_a_lopsided_time_split_and_a_class_without_test_rows_are_noticed():
    frame = loans().assign(year=np.where(np.arange(600) < 60, 2022, 2023), day=range(600))
    assert "uneven_split" in codes(dataset_of(frame, time="year").findings)
    assert "uneven_split" not in codes(dataset_of(frame, time="day").findings)
    plan = SplitPlan(test_table=table_of(loans(seed=1).query("status == 'good'")))
    assert "class_not_in_test" in codes(dataset_of(loans(), plan=plan).findings)

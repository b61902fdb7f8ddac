import numpy as np
import pytest

from csdesk.engine.data.roles import Role, suggest_roles
from tests.support import codes, dataset_of, loans, table_of

IS_BAD = loans().status == "bad"
RANDOM = np.random.default_rng(0)


def warnings(frame, *arguments, **roles):
    return [
        (finding.code, *finding.columns)
        for finding in dataset_of(frame, *arguments, **roles).findings
    ]


def test_an_honest_table_raises_nothing():
    assert warnings(loans()) == []


@pytest.mark.parametrize(
    "values",
    [
        np.where(IS_BAD, RANDOM.random(600) * 900, np.nan),
        np.where(
            IS_BAD,
            RANDOM.choice(["court", "written off"], 600),
            RANDOM.choice(["open", "repaid"], 600),
        ),
        np.where(IS_BAD, RANDOM.choice(["agency", "bailiff"], 600), ""),
        np.where(IS_BAD, 50, RANDOM.choice([10, 90], 600)) + RANDOM.random(600),
    ],
)
def test_a_column_that_gives_the_target_away(values):
    assert warnings(loans().assign(later=values)) == [("target_leak", "later")]


def test_rare_classes_and_a_continuous_target():
    assert warnings(loans().assign(status=["odd"] * 4 + list(loans().status[4:]))) == [
        ("rare_classes", "status")
    ]
    assert codes(dataset_of(loans(), "branch").findings) == ["continuous_target"]


def test_numbers_that_only_name_the_rows_are_identifiers():
    frame = loans().assign(
        line=range(600), LoanID=RANDOM.permutation(9000)[:600], paid=RANDOM.permutation(9000)[:600]
    )
    assert suggest_roles(table_of(frame)).columns(Role.IDENTIFIER) == ["id", "line", "LoanID"]


def test_equally_common_classes_suggest_a_sample():
    frame = loans(1200)
    assert "even_classes" in codes(dataset_of(frame.groupby("status").head(200)).findings)
    assert "even_classes" not in codes(dataset_of(frame).findings)

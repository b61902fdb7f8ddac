import pytest

from csdesk.engine.costs.editing import mark_no_cashflow
from csdesk.engine.costs.review import review_costs
from tests.support import BY_AMOUNT, CREDIT, REVIEW, codes, costs_of, dataset_of, loans


@pytest.fixture(scope="module")
def dataset():
    return dataset_of(loans())


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (CREDIT, set()),
        (REVIEW, set()),
        (BY_AMOUNT, set()),
        ("cost,good,bad\ngood,5,0\nbad,0,1", {"labels_swapped", "wrong_is_cheaper"}),
        (
            "cost,good,bad\ngood,2,5\nbad,1,0",
            {"wrong_is_cheaper", "dominated_action", "always_same_action"},
        ),
        (CREDIT + "sue,2,6", {"dominated_action"}),
        ("cost,good,bad\napprove,0,2+abs(income)\ndeny,1,0", {"unknown_costs"}),
    ],
)
def test_warnings_leave_the_table_usable(dataset, table, expected):
    review = review_costs(costs_of(table), dataset)
    assert set(codes(review.findings)) == expected
    assert review.rule


def test_german_credit_mixes_baselines(dataset):
    review = review_costs(mark_no_cashflow(costs_of(CREDIT), "deny"), dataset)
    assert codes(review.findings) == ["mixed_baselines"]


@pytest.mark.parametrize(
    ("table", "code", "cause"),
    [
        ("cost,yes,no\na,0,5\nb,1,0", "outcomes_not_classes", "“bad” and “good”"),
        ("cost,approve,deny\ngood,0,1\nbad,5,0", "transposed", "actions go in the rows"),
        (CREDIT.replace("5", "amout"), "bad_formula", "Did you mean “amount”"),
        (CREDIT.replace("5", "job"), "bad_formula", "does not hold numbers"),
        (CREDIT.replace("5", "status"), "bad_formula", "is the outcome"),
        (CREDIT.replace("5", "1/0"), "bad_formula", "divide by zero"),
        (CREDIT.replace("5", "amount/0"), "unknown_costs", "any training row"),
    ],
)
def test_errors_leave_no_rule(dataset, table, code, cause):
    review = review_costs(costs_of(table), dataset)
    assert codes(review.findings) == [code]
    assert cause in review.findings[0].message
    assert review.rule is None

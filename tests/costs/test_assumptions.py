"""Assumptions, spend and estimated amounts in a cost table and its file."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from csdesk.engine.costs.amounts import rows_with
from csdesk.engine.costs.editing import remove_assumption, rename_assumption, set_assumptions
from csdesk.engine.costs.exchange.files import read_cost_table, write_cost_table
from csdesk.engine.data.recipe.formula import Amount, parse_formula
from tests.support import MAILING, codes, cost_file, costs_of, dataset_of, donors, loans, review_of

OFFER = (
    "cost (€),silent,gives,spend,no cashflow\n"
    "mail,postage,'-works*expected(gift),postage+km/100,\n"
    "skip,0,0,0,yes\n"
    "right action,skip,mail,,\n"
    "let,postage,0.68,,\n"
    "let,works,35%,,\n"
)


@pytest.fixture(scope="module")
def past():
    return dataset_of(donors(), ignored="gift")


@pytest.mark.parametrize(("text", "value"), [("35%", 0.35), ("-2.5 %*200", -5), ("50%^2", 0.25)])
def test_a_per_cent_sign_divides_by_100(text, value):
    assert parse_formula(text).constant == pytest.approx(value)


@pytest.mark.parametrize("mark", ".,")
def test_a_file_keeps_it_all(tmp_path, mark):
    table = cost_file(OFFER)
    assert (table.assumptions, table.spend) == (
        {"postage": "0.68", "works": "35%"},
        ("postage+km/100", "0"),
    )
    assert (table.columns, table.amounts) == ([], [Amount("gift", "gives")])
    write_cost_table(table, tmp_path / "costs.csv", mark)
    assert read_cost_table(tmp_path / "costs.csv") == table


@pytest.mark.parametrize(
    "text",
    [
        MAILING.replace("3,\n", "3\n"),
        MAILING.replace(",", ";").replace("3", "3,00 €"),
        MAILING.replace("let,postage", "\nLet , Postage ").replace("spend", "Spend"),
        "benefit,silent,gives,spend\nlet,postage,3,\n" + "\n".join(MAILING.split("\n")[1:3]),
    ],
)
def test_a_file_as_people_type_it(text):
    assert cost_file(text).formulas == cost_file(MAILING).formulas


def test_an_action_called_let_and_a_class_called_spend_stay_what_they_are():
    for rows in (
        "let,-900,4000\nrefuse,0,0",
        "let,rent,-4000\nrefuse,0,0",
        "let,rent,4\nask,1,1\nno,0,0",
    ):
        assert cost_file(f"cost,pays,defaults\n{rows}").actions[0] == "let"
    frame = loans().assign(status=np.resize(["save", "invest", "spend"], 600))
    table = cost_file("cost,save,invest,spend\na,0,1,7\nb,2,0,1\n")
    assert review_of(table, dataset_of(frame)).rule.table.cells[0] == ("1", "0", "7")


def test_renaming_or_removing_an_assumption_changes_no_cost():
    table = set_assumptions(cost_file(OFFER), [("works", "1 - 65%")])
    renamed = rename_assumption(table, "postage", "a stamp")
    assert renamed.spend[0] == "[a stamp]+km/100"
    for edited in (renamed, remove_assumption(table, "works")):
        assert edited.evaluate(lambda _: np.ones(1)) == pytest.approx(
            table.evaluate(lambda _: np.ones(1))
        )


@pytest.mark.parametrize(
    ("old", "new", "code", "cause"),
    [
        ("35%", "miles", "bad_assumption", "must be a number or a column"),
        ("35%", "3 of 4", "bad_assumption", "must be a number"),
        ("35%", "", "bad_assumption", "is empty"),
        ("works", "age", "bad_assumption", "both an assumption and a column"),
        ("expected(gift)", "expected(2*gift)", "bad_formula", "takes one column"),
        ("expected(gift)", "expected(area)", "bad_formula", "does not hold numbers"),
        ("km/100", "expected(gift)", "bad_formula", "its spend"),
        ("km/100", "gift", "gives_away_outcome", "what an action spends"),
        ("mail,postage", "mail,expected(gift)", "no_amounts", "that is “silent”"),
        ("expected(gift)", "abs(expected(gift))", "approximate_estimate", "approximate"),
    ],
)
def test_faults_name_their_cause(past, old, new, code, cause):
    (found,) = review_of(cost_file(OFFER.replace(old, new)), past).findings
    assert (found.code, cause in found.message) == (code, True)


def test_the_fix_estimates_a_gift_only_where_there_is_one(past):
    table = costs_of("benefit,silent,gives\nmail,gift - 0.68,gift - 0.68\nskip,0,0")
    fixed = review_of(table, past).findings[0].fixes[0].apply(table)
    assert fixed.cells[0] == ("-0.68", "expected(gift) - 0.68")


def test_estimates_are_as_good_as_scikit_learns_and_never_see_their_own_row(past):
    (fitted,) = review_of(cost_file(MAILING), past).rule.amounts
    train, test = (rows_with(fitted.amount, side, past.classes) for side in (past.train, past.test))
    peer = RandomForestRegressor(min_samples_leaf=20, random_state=0).fit(
        train.matrix, train.numbers("gift")
    )
    ours, theirs = (
        np.std(estimate(test.matrix) - test.numbers("gift"))
        for estimate in (fitted.estimate, peer.predict)
    )
    assert ours < 1.1 * theirs

    frame = donors()
    frame.loc[train.rows[0], "gift"] = 1e5
    changed = dataset_of(frame, ignored="gift")
    (swayed,) = review_of(cost_file(MAILING), changed).rule.amounts
    first = rows_with(fitted.amount, changed.train, past.classes).select([0])
    assert swayed.estimate_cases(first)[0] < 100 < swayed.estimate(first.matrix)[0]


BODY = "good,bad\ngood,0,1\nbad,5,0\n"


@pytest.mark.parametrize(
    ("text", "is_turned"),
    [
        (f"cost (actual \\ predicted),{BODY}", True),
        (f"cost (predicted / true),{BODY}", False),
        (f"Rows are the actual class and columns the predicted class,,\ncost,{BODY}", True),
        (f"True class in rows,,\ncost,{BODY}", True),
        (f"Columns: prediction,,\ncost,{BODY}", True),
        (f"Actual class in the columns; predicted in the rows,,\ncost,{BODY}", False),
        (f"Real costs of 2024,,\ncost,{BODY}", False),
        (f"cost (real),{BODY}", False),
        ("cost,Predicted good,Predicted bad\nActual: good,0,1\nActual: bad,5,0\n", True),
        ("cost,actual good,actual bad\npredict good,0,1\npredict bad,5,0\n", False),
    ],
)
def test_a_file_that_says_its_rows_are_actual_is_turned_with_a_warning(dataset, text, is_turned):
    for data in (None, dataset):
        review = review_of(cost_file(text), data, "bad")
        assert codes(review.findings) == ["transposed"] * is_turned
        assert review.implied.bands[1].start == pytest.approx(1 / 6 if is_turned else 5 / 6)

import numpy as np
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import amounts_to_step, step_of
from csdesk.engine.costs.exchange.files import read_cost_table, write_cost_table
from csdesk.engine.costs.interview import (
    answer_with_column,
    answer_with_text,
    find_trade,
    sought_outcome,
    start_table,
    swap_outcomes,
)
from csdesk.engine.costs.quantities import formula_in_words, list_quantities, with_value
from csdesk.engine.costs.rewriting import break_formula, split_terms
from csdesk.engine.costs.trades import TRADES
from csdesk.engine.data.recipe.formula import parse_formula
from csdesk.engine.data.tables.names import Names
from tests.support import cost_file, dataset_of, donors, loans, review_of

BY_TITLE = {trade.title: trade for trade in TRADES}


def answered(trade, dataset, **columns):
    table = start_table(trade, dataset, "$")
    for question in trade.questions:
        if question.name in columns:
            table = answer_with_column(table, question, columns[question.name], dataset)
        else:
            table = answer_with_text(table, question, question.example)
    return table


@pytest.mark.parametrize("title", BY_TITLE)
def test_the_examples_give_a_coherent_table_that_a_file_keeps(title, tmp_path):
    dataset = dataset_of(loans())
    assert (
        review_of(start_table(BY_TITLE[title], dataset), dataset).rule is None
    )  # no made-up figure
    table = answered(BY_TITLE[title], dataset)
    review = review_of(table, dataset)
    assert not review.findings
    assert [band.action for band in review.implied.bands] == list(table.actions)
    write_cost_table(table, tmp_path / "costs.csv")
    assert find_trade(read_cost_table(tmp_path / "costs.csv")) is BY_TITLE[title]


def test_retention_prices_each_customer_by_the_answers():
    dataset = dataset_of(loans())
    rule = review_of(answered(BY_TITLE["Retention"], dataset, monthly_worth="amount"), dataset).rule
    amount, is_bad = dataset.test.numbers("amount"), dataset.test.outcomes == 0
    lost = 12 * amount * is_bad
    assert rule.realised(dataset.test) == pytest.approx(np.array([lost, 50 + 0.7 * lost]))


def test_a_column_that_is_known_only_afterwards_is_estimated():
    dataset = dataset_of(donors())
    table = answered(BY_TITLE["Mailing"], dataset, response_worth="gift")
    assert table.assumptions["response_worth"] == "expected(gift)"
    assert [str(fitted.amount.outcome) for fitted in review_of(table, dataset).rule.amounts] == [
        "gives"
    ]


def test_an_answer_that_gives_the_outcome_away_is_caught_and_mended():
    dataset = dataset_of(donors())
    costs = cost_file("profit,silent,gives\nmail,-1,worth - 1\nskip,0,0\nlet,worth,gift\n")
    (finding,) = review_of(costs, dataset).findings
    assert review_of(finding.fixes[0].apply(costs), dataset).rule.amounts


def test_the_outcomes_can_be_swapped_and_a_column_keeps_its_name():
    dataset = dataset_of(loans().rename(columns={"amount": "loan_size"}))
    table = answered(BY_TITLE["Lending"], dataset, loan_size="loan_size")
    assert review_of(table, dataset).rule.table.columns == ["loan_size"]
    assert (sought_outcome(table), sought_outcome(swap_outcomes(table))) == ("bad", "good")


@pytest.mark.parametrize(
    ("typed", "kept"),
    [("30", "30%"), ("30 %", "30 %"), ("-3", None), ("130", None), ("a lot", None)],
)
def test_a_share_is_typed_in_per_cent(typed, kept):
    trade = BY_TITLE["Retention"]
    table = start_table(trade, dataset_of(loans()))
    if kept:
        assert answer_with_text(table, trade.questions[1], typed).assumptions["offer_works"] == kept
    else:
        with pytest.raises(InputError, match=typed):
            answer_with_text(table, trade.questions[1], typed)


FORMULAS = "2*x - 3 + x/4", "-(x + 5)", "-x^2 - -3", "x > 2", "min(x, 1 - x) - 5% * x", "(1-x)*-2"


@pytest.mark.parametrize("text", FORMULAS)
def test_terms_add_up_to_their_formula(text):
    def value(formula):
        return parse_formula(formula).evaluate(lambda _: np.array([0.3, 7.0]))

    joined = " ".join(f"{sign} ({term})" for sign, term in split_terms(text))
    assert value(joined) == pytest.approx(value(text))


def test_a_quantity_at_its_stated_value_changes_no_cost():
    table = cost_file(
        "profit,a,b\nact,-5 - fee,0.3*expected(gift) - 5 - fee\nwait,-x,-(x + 2)\nlet,fee,2*x\n"
    )

    def costs(cost_table):
        return cost_table.evaluate(lambda _: np.array([3.0, 8.0]))

    quantities = list_quantities(table)
    assert {"fee", "gift", "x", "5", "2"} <= {quantity.key for quantity in quantities}
    for quantity in quantities:
        assert costs(with_value(table, quantity, quantity.stated)) == pytest.approx(costs(table))
        assert costs(with_value(table, quantity, 3 * quantity.stated)) != pytest.approx(
            costs(table)
        )


@pytest.mark.parametrize("reduced", ["0.7*60", "60 * (1 - 0.3)", "60 - 30%*60"])
def test_a_number_is_varied_in_its_multiples_too(reduced):
    table = cost_file(f"cost,came,missed\nremind,3,3 + {reduced}\nleave,0,60\n")
    quantities = {quantity.constant: quantity for quantity in list_quantities(table)}
    assert set(quantities) == {3, 60}
    costs = with_value(table, quantities[60], 80.0).evaluate(lambda _: np.zeros(1))
    assert np.ravel(costs) == pytest.approx([3, 59, 0, 80])


def test_a_formula_breaks_between_its_terms_and_reads_as_words():
    text = "fee + (1 - works) * [monthly bill] - 3"
    assert break_formula(text, lambda line: len(line) < 32) == [
        "fee",
        "+ (1 - works) * [monthly bill]",
        "- 3",
    ]
    table = cost_file("cost,a,b\nact,0,1\nwait,1,0\nlet,the_fee,2\n")
    words = formula_in_words("the_fee*expected([a*b])", table)
    assert words == "the fee \N{MULTIPLICATION SIGN} the estimated “a*b”"


@pytest.mark.parametrize(
    ("value", "unit", "spelled"),
    [
        (98_400_000, "NT$", "NT$98M"),
        (-1_240_000, "$", "-$1.2M"),
        (996_000, "€", "€1.0M"),
        (451_000, "$", "$450,000"),
        (2.5e9, "hours", "2.5B hours"),
        (0.0316, "$", "$0.032"),
    ],
)
def test_large_sums_are_brief(value, unit, spelled):
    assert amounts_to_step(step_of(value), unit)(value) == spelled


def test_cases_take_their_name_but_the_users_own_text_stays():
    text = "A case of cases.csv is in “open case”. Cases differ, as do a case's costs."
    assert Names(case="enquiry").for_cases(text) == (
        "An enquiry of cases.csv is in “open case”. Enquiries differ, as do an enquiry's costs."
    )
    assert Names(case="child/children").for_cases("1 case, 2 cases") == "1 child, 2 children"

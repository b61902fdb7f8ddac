import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.exchange.clipboard import copy_block, copy_table, paste
from csdesk.engine.costs.exchange.files import read_cost_table, write_cost_table
from csdesk.engine.costs.exchange.matching import match_by_name, offer_grades
from csdesk.engine.costs.exchange.weka import read_weka_costs
from csdesk.engine.costs.table import Accounting, CostTable
from tests.support import CREDIT, costs_of, dataset_of, loans

AWKWARD = CostTable(
    actions=("=call, then; write", "prüfen", "do nothing"),
    outcomes=("-1", "+1"),
    cells=(("1.125", "-0.5*[a;b 1,5]"), ("min(1.125*x2, 3, 0.5)", "-1e-07"), ("", "2 *")),
    accounting=Accounting.BENEFIT,
    right_actions={"+1": "=call, then; write"},
    no_cashflow=frozenset({"do nothing"}),
    unit="€ (net)",
)
WEKA = "% Rows\tColumns\n2\t2\n% Matrix elements\n0.0\t1.0\t\n5.0\t0.0\t % true class 2\n"


def test_the_optional_row_and_column(write):
    text = "Benefit,good,bad,no cashflow\napprove,1,-5,\ndeny,0,0,yes\nright action,approve,deny,\n"
    table = read_cost_table(write(text))
    assert table.cells == (("1", "-5"), ("0", "0"))
    assert table.accounting == "benefit"
    assert table.no_cashflow == {"deny"}
    assert table.right_actions == {"good": "approve", "bad": "deny"}


def test_semicolons_and_decimal_commas(write):
    table = read_cost_table(write('cost;a;b\nx;0;1.200,50 €\ny;0,5*v;"min(0,5; v)"\n'))
    assert table.cells == (("0", "1200.5"), ("0.5*v", "min(0.5, v)"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("action,a,b\nx,0,1\ny,1,0\n", "top left cell"),
        ("cost,a,b\nx,0,1\n", "at least two actions"),
        ("cost,a,b\nx,0,1\nX,1,0\n", "both called"),
        ('cost,a,b\nx,0,"1,000*v"\ny,1,0\n', "ambiguous"),
        ("cost;a;b\nx;0;1,200\ny;1;0\n", "ambiguous"),
        ("cost,a,b\nx,0,1\ny,1,0\nright action,x,z\n", "no action “z”"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_cost_table(write(text))


def test_other_cells_settle_an_ambiguous_number(write):
    table = read_cost_table(write("cost;a;b\nx;0,5;1.200\ny;1.000*v;0\n"))
    assert table.cells == (("0.5", "1200"), ("1000*v", "0"))


@pytest.mark.parametrize("decimal_mark", ".,")
def test_a_saved_or_copied_table_comes_back_whole(tmp_path, decimal_mark):
    write_cost_table(AWKWARD, tmp_path / "costs.csv", decimal_mark)
    assert read_cost_table(tmp_path / "costs.csv") == AWKWARD
    assert paste(costs_of(CREDIT), copy_table(AWKWARD, decimal_mark), 1, 1) == AWKWARD


def test_a_saved_formula_is_not_one_that_a_spreadsheet_would_run(tmp_path):
    write_cost_table(costs_of("cost,a,b\nx,-0.5,-v\ny,1,0"), tmp_path / "costs.csv", ",")
    assert (tmp_path / "costs.csv").read_text() == "cost;a;b\nx;-0,5;'-v\ny;1;0\n"


def test_copying_a_block():
    assert copy_block(costs_of(CREDIT), slice(0, 2), slice(2, 3), ".") == "5\n0\n"
    assert copy_block(AWKWARD, slice(2, 4), slice(0, 4), ".") == "do nothing\t\t2 *\n"


@pytest.mark.parametrize(
    ("text", "at", "expected"),
    [
        ("7", (0, 2), "cost,good,bad\napprove,0,7\ndeny,1,0"),
        ("0\t1.200,50 €\r\n(3)\t0\r\n", (0, 0), "cost,good,bad\napprove,0,1200.5\ndeny,-3,0"),
        ("deny\t2\t0\nask\t1\t1", (1, 1), "cost,good,bad\napprove,0,5\ndeny,2,0\nask,1,1"),
        ("2\t0\n1\t1", (1, 1), "cost,good,bad\napprove,0,5\ndeny,2,0\naction 3,1,1"),
        ("\tbad\tgood\nno\t0\t2\nyes\t9\t0", (1, 2), "cost,bad,good\nno,0,2\nyes,9,0"),
        ("Decision\tgood\tbad\nyes\t0\t9\nno\t2\t0", (1, 1), "cost,good,bad\nyes,0,9\nno,2,0"),
        ("Bad\tGood\n9\t0\n0\t2", (1, 2), "cost,good,bad\napprove,0,9\ndeny,2,0"),
        ("benefit,bad,good\nno,0,0\nyes,-9,2", (0, 0), "benefit,bad,good\nno,0,0\nyes,-9,2"),
    ],
)
def test_pasting(text, at, expected):
    assert paste(costs_of(CREDIT), text, *at) == costs_of(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "no text"),
        ("1\t2\t3\t4", "4 columns"),
        ("1\n" * 999, "too long"),
        ("1,200", "ambiguous"),
    ],
)
def test_what_cannot_be_pasted(text, cause):
    with pytest.raises(InputError, match=cause):
        paste(costs_of(CREDIT), text, 0, 1)


def test_a_weka_file_has_a_row_for_each_true_class(write, dataset):
    offer = read_weka_costs(write(WEKA, "credit.cost"), dataset)
    by_default, other_way = (offer.match(variant, ["good", "bad"]) for variant in offer.variants)
    assert by_default == costs_of("cost,good,bad\ngood,0,5\nbad,1,0")
    assert other_way == costs_of("cost,good,bad\ngood,0,1\nbad,5,0")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a Weka"),
        ("2 2\n0 1\n", "not a Weka"),
        ("2 2\n0 1\n5\n", "not a Weka"),
        ("3 3\n0 1 1\n1 0 1\n1 1 0\n", "is for 3 classes, but “status” has 2"),
    ],
)
def test_an_unusable_weka_file(write, dataset, text, cause):
    with pytest.raises(InputError, match=cause):
        read_weka_costs(write(text, "credit.cost"), dataset)


def test_outcomes_with_other_names_are_offered_for_matching(dataset):
    offer = match_by_name(costs_of(CREDIT.replace("bad", "default")), dataset)
    assert offer.match("", offer.guess) == costs_of(CREDIT)


def test_ordered_grades_follow_the_order_given():
    offer = offer_grades(dataset_of(loans(), "job").classes)
    table = offer.match("", ["pilot", "clerk", "nurse", "farmer"])
    assert (table.actions[1], table.cells[1]) == ("clerk", ("1", "0", "1", "2"))

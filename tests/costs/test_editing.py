import numpy as np
import pytest

from csdesk.engine.costs.editing import mark_no_cashflow, rename_action, restate, set_right_action
from csdesk.engine.costs.rewriting import negate, replace_column, subtract
from csdesk.engine.costs.table import Accounting, every_error_costs_one
from csdesk.engine.data.recipe.formula import parse_formula, spell_column
from tests.support import FRAUD, costs_of

FORMULAS = ["0", "5", "-2.5", "x", "-x", "0.02*x", "-x^2", "x^-2", "x - 3", "-x + 3", "x > 1"]
FORMULAS += ["-(x + 1)", "(x + 1)*(x - 1)", "-(x + 1)*(x - 1)", "-(x) + (1)", "min(x, 2)", "[a)]/x"]
FORMULAS += ["-(x > 1)"]


def value(text):
    return parse_formula(text).evaluate(lambda _: np.array([0.5, 2.0, -7.0]))


@pytest.mark.parametrize("text", FORMULAS)
def test_negating(text):
    np.testing.assert_array_equal(value(negate(text)), -value(text))
    assert negate(negate(text)) == text


@pytest.mark.parametrize("text", ["", "2 *", "1 + amout("])
def test_a_cell_that_is_not_yet_valid_stays_so(text):
    assert text in negate(text)


@pytest.mark.parametrize("text", FORMULAS)
def test_subtracting(text):
    for other in FORMULAS:
        np.testing.assert_allclose(
            *np.broadcast_arrays(value(subtract(text, other)), value(text) - value(other))
        )


def test_switching_to_costs_reads_naturally():
    as_costs = restate(costs_of(FRAUD), Accounting.COST)
    assert as_costs.cells == (("-20", "20"), ("amount", "-0.02*amount"))
    assert restate(as_costs, Accounting.BENEFIT) == costs_of(FRAUD)


@pytest.mark.parametrize(
    ("text", "column", "replacement", "expected"),
    [
        ("x + x2 + [X]", "x", "y", "y + x2 + y"),
        ("min(min, y)", "min", "3", "min(3, y)"),
        ("x^2", "x", "-3", "9"),
        ("2*x", "x", spell_column("size [m]"), "2*[size [m]]]"),
    ],
)
def test_replacing_a_column(text, column, replacement, expected):
    assert replace_column(text, column, replacement) == expected


def test_marks_follow_a_renamed_action():
    table = set_right_action(mark_no_cashflow(costs_of(FRAUD), "refuse"), "fraud", "refuse")
    table = rename_action(table, 0, "block")
    assert (table.right_actions, table.no_cashflow) == ({"fraud": "block"}, {"block"})


def test_renaming_a_default_action_does_not_guess_what_it_is_right_for():
    assert rename_action(every_error_costs_one(("bad", "good")), 0, "approve").right_actions == {}

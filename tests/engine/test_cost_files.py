import pytest

from csdesk.engine.costs.reading import read_cost_table
from csdesk.engine.findings import InputError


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
        ("cost;a;b\nx;0;1,200\ny;1;0\n", "ambiguous"),
        ("cost,a,b\nx,0,1\ny,1,0\nright action,x,z\n", "no action “z”"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_cost_table(write(text))

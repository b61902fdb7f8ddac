import numpy as np
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.data.recipe.formula import DEEPEST_NESTING, LONGEST_FORMULA, parse_formula

COLUMNS = {"x": np.array([0.0, 4.0, np.nan]), "loan size": np.array([1.0, 2.0, 3.0])}
UNKNOWN = np.nan


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3", [7]),
        ("10 - 4 - 3", [3]),
        ("-2^2", [-4]),
        ("2^3^2", [512]),
        ("=1.5e2 / (1 + 2)", [50]),
        ("2 * [loan size]", [2, 4, 6]),
        ("MAX(x, 1, [loan size])", [1, 4, UNKNOWN]),
        ("abs(1 - x)", [1, 3, UNKNOWN]),
        ("8 / x", [UNKNOWN, 2, UNKNOWN]),
        ("if(x = 0, 9, 8 / x)", [9, 2, UNKNOWN]),
        ("x > 1", [0, 1, UNKNOWN]),
        ("x ^ 0", [1, 1, UNKNOWN]),
        ("min(1 / x, 5)", [UNKNOWN, 0.25, UNKNOWN]),
    ],
)
def test_values(text, expected):
    np.testing.assert_array_equal(parse_formula(text).evaluate(COLUMNS.__getitem__), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("1 +", "ends where"),
        ("(1 + 2", "not closed"),
        ("2 x", "Multiply with"),
        ("abs(1, 2)", "takes 1 value, not 2"),
        ("1e999", "too large"),
        ("x.__class__", "not expected"),
        ("__import__(os)", "no function"),
        ("x[0]", "not expected"),
        ("(lambda: 1)()", "not expected"),
        ("1+" * LONGEST_FORMULA + "1", "at most 1,000 characters"),
        ("(" * (DEEPEST_NESTING + 1) + "1" + ")" * (DEEPEST_NESTING + 1), "nested at most"),
        ("-" * 900 + "1", "nested at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_formula_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_formula(text)

import datetime

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.choices import start_choices
from csdesk.engine.data.recipe.fitting import Extract, make_table
from csdesk.engine.data.recipe.recipe import Computed, Recipe
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.reading import table_from_frame
from tests.recipe.random_formulas import Formulas, cases, rows_of
from tests.support import codes, loans, table_of


def recipe_of(**formulas):
    return Recipe(tuple(Computed(*step) for step in formulas.items()))


def computed(formula, **columns):
    table, _ = make_table(recipe_of(new=formula), Extract(table_of(pd.DataFrame(columns))))
    return table.column("new").cells.tolist()


@pytest.mark.parametrize("seed", range(6))
def test_random_formulas_equal_their_twins_on_new_cases(seed):
    formulas = Formulas(seed)
    drawn = {f"f{at}": formulas.any() for at in range(40)}
    recipe = recipe_of(**{name: text for name, (text, _) in drawn.items()})
    _, fitted = make_table(recipe, Extract(table_of(cases(300, seed))))
    new = cases(120, seed + 100, is_new=True)
    table = fitted.apply(table_from_frame("new", new, Runner(), fitted.specs))
    for name, (text, twin) in drawn.items():
        column, expected = table.column(name), [twin(row) for row in rows_of(new)]
        if column.type is ColumnType.CATEGORY:
            assert column.cells.tolist() == [label or "" for label in expected], text
            continue
        if column.type is ColumnType.DATE:
            epoch, day = datetime.datetime(1970, 1, 1), datetime.timedelta(1)
            expected = [moment and (moment - epoch) / day for moment in expected]
        wanted = np.array(expected, dtype=float)
        np.testing.assert_allclose(column.values, wanted, rtol=1e-12, atol=1e-12, err_msg=text)


def test_the_calendar_is_that_of_pandas_over_five_centuries():
    days = pd.Series(pd.date_range("1700-01-01", "2200-12-31", freq="11D"))
    frame = pd.DataFrame({"d": days})
    recipe = recipe_of(
        y="year(d)", m="month(d)", w="weekday(d)", n="days(date(y, m, 1), d) + 1", e="date(y, m, n)"
    )
    table, _ = make_table(recipe, Extract(table_of(frame)))
    for name, part in {"y": "year", "m": "month", "w": "dayofweek", "n": "day"}.items():
        assert table.numbers(name).tolist() == getattr(days.dt, part).tolist()
    assert table.column("e").values.tolist() == table.column("d").values.tolist()


@pytest.mark.parametrize(
    ("formula", "columns", "expected"),
    [
        ("days(a, b)", {"a": ["2016-04-29T18:38:08Z"], "b": ["2016-04-29T00:00:00Z"]}, ["0"]),
        ("date(2023, m, 29)", {"m": ["Februar", "März", "Mai"]}, ["", "2023-03-29", "2023-05-29"]),
        ("date(2023, m, d)", {"m": ["02", "11"], "d": ["01", "30"]}, ["2023-02-01", "2023-11-30"]),
        ("date(y, 1, 1)", {"y": [23, 2023]}, ["", "2023-01-01"]),
        ("round(x, 2)", {"x": [1.005, -2.675, 0.004]}, ["1.01", "-2.68", "0"]),
        ("round(x, -2)", {"x": [1250, 49]}, ["1300", "0"]),
        ("term / 12", {"term": [" 36 months", " 60 months"]}, ["3", "5"]),
        ('term = "36 months"', {"term": ["36 months", "60 months"]}, ["1", "0"]),
        ("code = 7", {"code": ["007", "010"]}, ["1", "0"]),
        ('g = "F"', {"g": ["f", "N", "M"]}, ["1", "0", "0"]),
        ("job = “head chef”", {"job": ["Head  Chef", "cook"]}, ["1", "0"]),
        ('if(x > 1, "say ""hi""", "")', {"x": [2, 0]}, ['say "hi"', ""]),
        ("blank + not", {"blank": [1, 2], "not": [3, 5]}, ["4", "7"]),
        ("10 ^ x", {"x": [2, 400, -400]}, ["100", "", "0"]),
        ('d >= "1997-02-01"', {"d": [19970131, 19970201]}, ["0", "1"]),
    ],
)
def test_worked_values(formula, columns, expected):
    assert computed(formula, **columns) == expected


@pytest.mark.parametrize(
    ("formulas", "cause"),
    [
        ({"x": "y + 1", "y": "x * 2"}, "“x” reads “y” reads “x”"),
        ({"x": "incme * 2"}, "The column “x”: .* no column “incme”. Did you mean “income”"),
        ({"Income": "amount"}, "a column “Income” already"),
        ({"x": "job * 2"}, "needs a number, but “job” is a label"),
        ({"x": 'job < "m"'}, "no order"),
        ({"x": "job = amount"}, "cannot be compared"),
        ({"x": 'amount > "much"'}, "“much” is not one"),
        ({"x": "days(amount, income)"}, "needs a date"),
        ({"x": 'if(amount > 5, "big", 0)'}, "a label in one case and a number"),
        ({"x": "income = blank"}, r"missing\("),
        ({"x": "expected(amount)"}, "only for costs"),
        ({"x": "job = 'clerk'"}, "double quotes"),
        ({"x": "date(2020, job, 1)"}, "needs a month"),
        ({"x": "round(amount, income)"}, "whole number of decimals"),
    ],
)
def test_a_faulty_column_is_refused_with_the_cause(formulas, cause):
    with pytest.raises(InputError, match=cause):
        make_table(recipe_of(**formulas), Extract(table_of(loans())))


def test_a_misspelled_label_and_a_division_by_zero_are_reported():
    recipe = recipe_of(x='job = "clerc"', y="amount / branch")
    table, _ = make_table(recipe, Extract(table_of(loans())))
    assert codes(table.findings) == ["label_not_found", "no_result"]
    assert f"in {(loans().branch == 0).sum()} of the 600 rows" in table.findings[1].message


def test_the_labels_of_free_text_are_not_recorded():
    _, fitted = make_table(recipe_of(x='missing(id) or id = "L7"'), Extract(table_of(loans())))
    assert [(source.levels, source.flag) for source in fitted.sources] == [(("L7",), "")]


def test_what_the_target_reads_is_known_only_afterwards_and_so_is_what_is_made_of_it():
    recipe = recipe_of(
        y='if(income < amount / 50, "bad", "good")', half="income / 2", twice="2 * amount"
    )
    roles = start_choices(Extract(table_of(loans())), recipe).roles.assign("y", Role.TARGET)
    assert roles.columns(Role.AFTERWARDS) == ["income", "amount", "half", "twice"]
    assert roles.assign("half", Role.FEATURE)["half"] is Role.AFTERWARDS
    assert roles.as_known("amount").columns(Role.AFTERWARDS) == ["income", "half"]
    with pytest.raises(InputError, match="computed from “income”"):
        roles.as_known("half")


def test_a_column_made_from_a_protected_one_is_no_feature_unless_asked_for():
    data = start_choices(Extract(table_of(loans())), recipe_of(farms='job = "farmer"'))
    roles = data.roles.assign("job", Role.PROTECTED)
    assert (roles["farms"], "withheld_columns" in codes(roles.findings())) == (Role.IGNORED, True)
    assert roles.assign("farms", Role.FEATURE)["farms"] is Role.FEATURE


def test_renaming_follows_through_and_a_source_cannot_be_removed():
    data = start_choices(Extract(table_of(loans())), recipe_of(r="amount / income", big="r > 50"))
    renamed = data.with_step(Computed("loan ratio", "amount / income"), "r")
    assert renamed.recipe.step("big").formula == "[loan ratio] > 50"
    with pytest.raises(InputError, match="“big” reads “loan ratio”"):
        renamed.without_steps(["loan ratio"])
    assert renamed.without_steps(["big", "loan ratio"]).table is data.extract.table

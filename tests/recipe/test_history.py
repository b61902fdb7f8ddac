from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.data.choices import start_choices
from csdesk.engine.data.recipe.fitting import Extract, make_table, plan_history
from csdesk.engine.data.recipe.history import History
from csdesk.engine.data.recipe.recipe import Computed, Recipe
from csdesk.engine.data.roles import Role
from tests.support import codes, table_of

START, DAY = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1)
BY_WHO = History("who", "who", "when")


def events(seed, rows=400, with_hours=False):
    random = np.random.default_rng(seed)
    hours = random.integers(0, 24, rows) * with_hours
    return pd.DataFrame(
        {
            "who": [f"k{number}" for number in random.integers(0, 40, rows)],
            "when": START + pd.to_timedelta(24 * random.integers(0, 90, rows) + hours, "h"),
            "paid": pd.Series(random.integers(1, 9000, rows) / 100).mask(random.random(rows) < 0.2),
            "late": pd.Series(random.choice(["yes", "no"], rows)).mask(random.random(rows) < 0.2),
        }
    )


def summarised(cases, log, history=BY_WHO, moment="decided", steps=()):
    extract = Extract(table_of(cases), None if log is None else table_of(log))
    planned = plan_history(steps, history, moment, extract)
    return make_table(Recipe(steps, planned), extract)[0]


def twin(log, who, moment, days):
    """A date with no time of day stands for the end of that day."""
    ends = log.when.where(log.when != log.when.dt.normalize(), log.when + DAY - pd.Timedelta("1s"))
    is_theirs = log.who == who
    earlier = log[is_theirs & (ends < moment)]
    later = log[is_theirs & (ends >= moment) & (ends < moment + days * DAY)]
    since = (moment.normalize() - earlier.when.dt.normalize()) / DAY
    return {
        "earlier_rows": len(earlier),
        "days_since_first": since.max(),
        "days_since_last": since.min(),
        "earlier_sum_paid": earlier.paid.sum(),
        "earlier_mean_paid": earlier.paid.mean(),
        "earlier_share_late": (earlier.late.dropna() == "yes").mean(),
        "later_rows": len(later),
        "later_sum_paid": later.paid.sum(),
    }


def random_cases(seed, with_hours):
    cases = events(seed + 50, 80, with_hours)[["who", "when"]].rename(columns={"when": "decided"})
    return cases[cases.decided < START + 75 * DAY].replace({"who": {"k3": "stranger"}})


@pytest.mark.parametrize("seed", range(4))
def test_summaries_equal_a_naive_twin(seed):
    log, cases = events(seed, with_hours=seed % 2), random_cases(seed, seed > 1)
    table = summarised(cases, log, replace(BY_WHO, outcome_days=10))
    expected = pd.DataFrame(twin(log, *case, 10) for case in cases.itertuples(index=False))
    assert table.names == [*cases.columns, *expected.columns]
    for name in expected:
        np.testing.assert_allclose(table.numbers(name), expected[name], rtol=1e-10, err_msg=name)


@pytest.mark.parametrize("way", ["second table", "own rows", "one per key"])
@pytest.mark.parametrize("seed", range(5))
def test_changing_rows_from_the_moment_on_changes_no_feature(way, seed):
    random, log = np.random.default_rng(seed), events(seed, with_hours=seed % 2)
    moment = log.when.iloc[0] if way == "own rows" else START + int(random.integers(20, 70)) * DAY
    history = replace(BY_WHO, is_one_per_key=way == "one per key", outcome_days=10)
    steps = (Computed("per_day", "earlier_sum_paid / days_since_first"),)

    def features(log):
        if way == "second table":
            cases = pd.DataFrame({"who": [f"k{number}" for number in range(40)], "decided": moment})
            table = summarised(cases, log, history, steps=steps)
        else:
            table = summarised(
                log, None, history, "when" if way == "own rows" else str(moment), steps
            )
        rows = slice(1) if way == "own rows" else slice(None)
        made = [name for name in table.names if name.startswith(("earlier", "days", "per_"))]
        assert len(made) == 7
        return pd.DataFrame({name: table.numbers(name)[rows] for name in made})

    changed, is_later = log.copy(), log.when >= moment
    changed.loc[is_later, ["paid", "late"]] = events(seed + 9)[["paid", "late"]][is_later]
    kept = changed[~is_later | (random.random(len(log)) < 0.7) | (log.index == 0)]
    extra = events(seed + 20, 60).assign(when=lambda rows: moment + (rows.when - START))
    at_the_moment = events(seed + 30, 40).assign(when=moment)
    other = pd.concat([kept, extra, at_the_moment], ignore_index=True)
    pd.testing.assert_frame_equal(features(log), features(other), check_exact=True)


def test_a_case_never_sees_its_own_outcome():
    """A visit has no time of day, so on the day itself it seems to come before its booking."""
    visits = pd.DataFrame(
        {
            "who": ["a", "a", "a"],
            "booked": ["2024-03-01 14:00", "2024-03-02 09:00", "2024-03-03 09:00"],
            "when": ["2024-03-01", "2024-03-05", "2024-03-06"],
            "late": ["yes", "no", "no"],
        }
    )
    assert summarised(visits, None, moment="booked").numbers("earlier_rows").tolist() == [0, 1, 1]
    by_booking = summarised(visits, None, replace(BY_WHO, log_date="booked"), "2024-04-01")
    assert by_booking.numbers("earlier_rows").tolist() == [0, 1, 2]
    assert "history_dated_early" in codes(by_booking.findings)


def test_keys_match_however_a_spreadsheet_left_them_and_strangers_are_counted():
    log = pd.DataFrame({"who": ["007", " 007", "010", "", "099"], "when": "2024-01-01"})
    cases = pd.DataFrame({"who": ["7", "10.0", "11", ""], "decided": "2024-01-09"})
    table = summarised(cases, log)
    assert table.column("earlier_rows").cells.tolist() == ["2", "1", "0", ""]
    said = {finding.code: finding.message for finding in table.findings}
    assert "1 of the 4 cases, such as “11”" in said["unmatched_keys"]
    assert "Of the 3 keys in “table”, 1 had no case" in said["keys_without_case"]
    assert {"history_rows_left_out", "cases_without_key"} <= said.keys()
    with pytest.raises(InputError, match="No “who” of “table”, such as “x”"):
        summarised(cases.assign(who="x"), log)


def test_an_outcome_whose_days_are_not_over_is_blank():
    log, history = events(0), replace(BY_WHO, outcome_days=30)
    cases = pd.DataFrame({"who": "k1", "decided": ["2024-02-01", "2024-03-20"]})
    assert np.isnan(summarised(cases, log, history).numbers("later_rows")).tolist() == [False, True]
    with pytest.raises(InputError, match="ends on 2024-03-30, before the 30 days"):
        summarised(log, None, replace(history, is_one_per_key=True), "2024-03-20")


def test_one_case_for_each_key_does_not_depend_on_the_order_of_the_log():
    log, history = events(1), replace(BY_WHO, is_one_per_key=True)
    steps = (Computed("net", "paid / 2"),)
    one, other = (summarised(rows, None, history, "2024-01-10", steps) for rows in (log, log[::-1]))
    earlier = log[log.when < "2024-01-10"].groupby("who").paid.sum()
    assert dict(
        zip(one.column("who").cells, 2 * one.numbers("earlier_sum_net"), strict=True)
    ) == pytest.approx(earlier.to_dict())
    assert [column.cells.tolist() for column in one.columns] == [
        column.cells.tolist() for column in other.columns
    ]


def test_a_repeated_key_stays_together_and_the_later_columns_are_no_features():
    extract = Extract(table_of(events(2)))
    history = plan_history((), replace(BY_WHO, outcome_days=5), "when", extract)
    roles = start_choices(extract, Recipe((), history)).roles.assign("paid", Role.PROTECTED)
    assert roles.column(Role.GROUP) == "who"
    assert roles.columns(Role.AFTERWARDS) == ["later_rows", "later_sum_paid"]
    assert roles.columns(Role.IGNORED) == ["earlier_sum_paid", "earlier_mean_paid"]
    assert roles.assign("late", Role.GROUP).columns(Role.GROUP) == ["late"]

"""The time that summarising a history takes against pandas, and that added columns add to scoring.

Run as `python benchmarks/recipes.py`. It needs no data and takes about five minutes.
"""

import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from tables import synthetic
from timing import alternate, run_python

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.recipe.fitting import Extract, make_table, plan_history
from csdesk.engine.data.recipe.history import History
from csdesk.engine.data.recipe.recipe import Recipe
from csdesk.engine.data.tables.reading import table_from_frame

LOG_ROWS, KEYS = 5_000_000, 500_000
SCORED_ROWS, TRAINING_ROWS = 1_000_000, 50_000
START, AS_OF = pd.Timestamp("2023-01-01"), pd.Timestamp("2024-07-01")
FORMULAS = (
    "{0} / {1}",
    "{2} / ({3} + 20)",
    "{4} * {5} - {6}",
    "ln(abs({7}) + 1)",
    "round({8} - {9}, 1)",
    "min({10}, {11}, {12})",
    "if({13} > 0 and not {14} < 1, {15}, blank)",
    'if({16} > 1, "high", if({16} < -1, "low", "usual"))',
    "missing({17}) or {18} > {19}",
    "{20} ^ 2",
)


def by_groupby(log: pd.DataFrame) -> pd.DataFrame:
    """Make the same five summaries as someone would in pandas."""
    summaries = (
        log[log["day"] < AS_OF]
        .groupby("customer")
        .agg(
            earlier_rows=("day", "size"),
            first=("day", "min"),
            last=("day", "max"),
            earlier_sum_amount=("amount", "sum"),
            earlier_mean_amount=("amount", "mean"),
        )
    )
    return summaries.assign(
        days_since_first=(AS_OF - summaries.pop("first")).dt.days,
        days_since_last=(AS_OF - summaries.pop("last")).dt.days,
    )


def time_summaries() -> None:
    """Both sides start from a table in memory whose keys are text, in a random order."""
    random = np.random.default_rng(0)
    keys = pd.Series([f"C{number:06}" for number in range(KEYS)], dtype="str")
    log = pd.DataFrame(
        {
            "customer": keys.take(random.integers(0, KEYS, LOG_ROWS)).array,
            "day": START + pd.to_timedelta(random.integers(0, 730, LOG_ROWS), "D"),
            "amount": random.lognormal(3, 1, LOG_ROWS).round(2),
        }
    )
    cases = keys.to_frame("customer")
    log_table, case_table = (table_from_frame("table", frame, Runner()) for frame in (log, cases))
    history = History("customer", "customer", "day")
    ways = {
        "one case for each key": (
            Extract(log_table),
            replace(history, is_one_per_key=True),
            lambda: by_groupby(log),
        ),
        "joined to a table of cases": (
            Extract(case_table, log_table),
            history,
            lambda: cases.join(by_groupby(log), on="customer"),
        ),
    }
    for title, (extract, wanted, in_pandas) in ways.items():
        recipe = Recipe((), plan_history((), wanted, str(AS_OF.date()), extract))
        (ours, theirs), ((table, _), frame) = alternate(
            [lambda: make_table(recipe, extract), in_pandas],  # noqa: B023
            repeats=5,
        )
        expected = frame["earlier_sum_amount"].fillna(0)
        np.testing.assert_allclose(table.numbers("earlier_sum_amount"), expected)
        print(f"{title}: {ours:.2f} s against {theirs:.2f} s, {ours / theirs:.2f} times")


def time_scoring() -> None:
    """From file to file. The added columns are features, and are written to the scored file."""
    frame = synthetic(TRAINING_ROWS + SCORED_ROWS).round(4)
    columns = [f"[{name}]" for name in frame.columns if name != "target"]
    added = [f"--add=new{at}={formula.format(*columns)}" for at, formula in enumerate(FORMULAS)]
    rows = pa.Table.from_pandas(frame)
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(rows[:TRAINING_ROWS], f"{folder}/past.csv")
        pyarrow.csv.write_csv(rows[TRAINING_ROWS:], f"{folder}/new.csv")

        def csdesk(line: str, *more: str) -> None:
            run_python(["-m", "csdesk", *line.split(), *more], folder)

        csdesk("train past.csv --target target --leaves 2000 -o plain")
        csdesk("train past.csv --target target --leaves 2000 -o added", *added)
        (plain, with_added), _ = alternate(
            [
                lambda: csdesk("score plain new.csv -o out.csv"),
                lambda: csdesk("score added new.csv -o out.csv"),
            ],
            repeats=3,
        )
    ratio = with_added / plain
    print(f"ten added columns: {with_added:.1f} s against {plain:.1f} s, {ratio:.2f} times")


if __name__ == "__main__":
    time_summaries()
    time_scoring()

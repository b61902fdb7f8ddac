"""CSDESK_FUZZ sets how many cases each test tries."""

import csv
import io
import os
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.exchange.files import read_cost_table
from csdesk.engine.data.recipe.formula import parse_formula
from tests.reading.test_formats import ARFF, CSV
from tests.support import FRAUD, review_of

CASES = int(os.environ.get("CSDESK_FUZZ", "80"))
LABELS = [
    "plain",
    "two words",
    "a,b",
    "semi;colon",
    'say "hi"',
    "line\nbreak",
    "Zürich",
    "tab\there",
    "a|b",
]
DATES = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d %H:%M"]
SCRAPS = [
    *",;\t|\"'\n\r .-+e%()[]{}=^*/?@\\09é€",
    "\0",
    "\ufeff",
    "1e999",
    "9" * 400,
    "if(",
    "sep=",
    "@data",
    "2024-13-01",
]


def spell(value, style):
    group, point, dress = style
    digits = f"{abs(value):,.2f}".replace(",", "_").replace(".", point).replace("_", group)
    return dress[int(value < 0)].format(digits)


@pytest.mark.parametrize("seed", range(CASES))
def test_a_random_table_survives_a_random_dialect(read, seed):
    pick, rows = random.Random(seed), np.random.default_rng(seed)
    count = pick.randint(4, 30)
    numbers = (rows.normal(size=count) * 10.0 ** rows.integers(0, 7, count)).round(2)
    days = pd.Timestamp("2023-01-25") + pd.to_timedelta(
        np.append(0, rows.integers(0, 700, count - 1)), "D"
    )
    labels = [pick.choice(LABELS) for _ in range(count)]
    dress = pick.choice([("{}", "-{}"), ("${}", "(${})"), ("{} €", "-{} €"), (" {} ", "{}-")])
    style = (
        *pick.choice([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]),
        dress,
    )
    cells = list(map(spell, numbers, [style] * count))
    cells[2], numbers[2] = pick.choice(["", "NA", "#N/A", "?", "-"]), np.nan
    columns = [["amount", *cells], ["day", *days.strftime(pick.choice(DATES))], ["label", *labels]]
    pick.shuffle(columns)

    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=pick.choice(",;\t|"),
        lineterminator=pick.choice(["\n", "\r\n"]),
        quoting=pick.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows(pick.choice([[], [["Export"], []], [["Export", "", ""]]]))
    writer.writerows(zip(*columns, strict=True))
    writer.writerows(pick.choice([[], [["", "", ""]], [[], ["Source: us"]]]))
    encoding = pick.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
    told = None if encoding.startswith("utf") else encoding  # one word cannot show a code page
    table = read(text.getvalue().encode(encoding), encoding=told)

    np.testing.assert_array_equal(table.numbers("amount"), numbers)
    assert table.column("day").values.tolist() == (days - pd.Timestamp(0)).days.tolist()
    assert list(map(table.column("label").label, table.column("label").values)) == labels


def damaged(text, seed):
    pick, parts = random.Random(seed), list(text)
    for _ in range(pick.randint(1, 8)):
        at = pick.randrange(len(parts) + 1)
        parts[at : at + pick.choice([0, 0, 1, 1, 5, 40])] = [pick.choice(SCRAPS)] * pick.choice(
            [0, 1, 1, 3]
        )
    return "".join(parts)


def test_damaged_input_gives_a_result_or_a_clear_error(read, write):
    def formula(text):
        return parse_formula(text).evaluate(lambda _: np.array([1.0, np.nan]))

    parsers = [
        (CSV, read),
        ("Title\n\na;b;c\n1.234,5 €;15. März 2024;(7%)\n-3;1.2.24 13:00;8 %\nSumme;;\n", read),
        (ARFF, read),
        (FRAUD, lambda text: review_of(read_cost_table(write(text)))),
        ("if([a b] > 2, max(a, 1e3) ^ 2, -abs(b) / 4)", formula),
    ]
    results = 0
    for seed in range(CASES):
        for text, parse in parsers:
            with suppress(InputError):
                results += parse(damaged(text, seed)) is not None
    assert 0 < results < CASES * len(parsers)

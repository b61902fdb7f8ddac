import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from csdesk.engine.export import targets
from tests.support import BY_AMOUNT, loans

TRAIN = "train loans.csv --target status --trees 10 --costs costs.csv -o m.csmodel"


@pytest.fixture(autouse=True)
def _model(csdesk, write):
    write(loans().rename(columns={"income": "<b>income</b>"}).to_csv(index=False), "loans.csv")
    write(BY_AMOUNT.replace("deny", "<i>deny"), "costs.csv")
    csdesk(TRAIN)


def test_the_python_file_and_the_query_work_without_csdesk(csdesk):
    csdesk("score m.csmodel loans.csv -o own.csv")
    assert (
        "600 of 600 decisions match"
        in csdesk("export m.csmodel --format python -o m.py --check loans.csv").out
    )
    subprocess.run([sys.executable, "-I", "-S", "m.py", "loans.csv", "theirs.csv"], check=True)
    csdesk("export m.csmodel --format sql --table main.loans -o m.sql")
    with closing(sqlite3.connect(":memory:")) as engine:
        pd.read_csv("loans.csv").to_sql("loans", engine, index=False)
        queried = pd.read_sql(Path("m.sql").read_text(), engine)
    for theirs in (pd.read_csv("theirs.csv"), queried):
        ours = pd.read_csv("own.csv").iloc[:, :10]
        pd.testing.assert_frame_equal(theirs.drop(columns="flags"), ours, atol=1e-9)


def test_an_export_says_what_it_does_not_carry_or_check(csdesk, monkeypatch):
    csdesk(f"{TRAIN} --at-most approve=5")
    monkeypatch.setattr(targets, "find_engine", lambda _: None)
    facts = csdesk("export m.csmodel --format pmml -o m.pmml --json").json
    assert (facts["check"], [finding["code"] for finding in facts["findings"]]) == (
        None,
        ["export_unchecked", "limits_as_cutoffs"],
    )
    assert "by cut-offs" in Path("m.pmml").read_text()


def test_a_model_that_is_too_large_is_refused_with_the_size_that_fits(csdesk, monkeypatch):
    monkeypatch.setitem(
        targets.TARGETS, "sqlite", replace(targets.TARGETS["sqlite"], most_leaves=3)
    )
    run = csdesk("export m.csmodel --format sql -o m.sql")
    assert (run.status, "SQLite takes 3" in run.err, Path("m.sql").exists()) == (2, True, False)


@pytest.mark.usefixtures("qapp")
def test_the_memo_has_the_figures_and_shows_markup_as_text(csdesk):
    headline = next(line for line in csdesk(TRAIN).out.splitlines() if " against " in line)
    assert [
        csdesk(f"report m.csmodel -o m.{suffix}").status for suffix in ("html", "pdf", "doc")
    ] == [
        0,
        0,
        2,
    ]
    html = Path("m.html").read_text()
    assert headline.replace("<", "&lt;").replace(">", "&gt;") in html
    assert ("&lt;b&gt;income" in html, "<i>" in html, html.count("<img")) == (True, False, 5)
    assert Path("m.pdf").read_bytes().count(b"/Type /Page\n") >= 2


def test_the_memo_spells_settings_without_pythons_brackets(csdesk):
    csdesk(f"{TRAIN} --prune global --class-weight bad=2 --type branch=category")
    csdesk("report m.csmodel -o memo.html")
    memo = Path("memo.html").read_text("utf-8")
    assert "class weights bad=2.0" in memo
    assert "types branch=category" in memo

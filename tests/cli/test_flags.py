"""What `score` flags, and how an exported Python file treats real files."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import MAILING, donors, loans

TRAIN = (
    "train past.csv --target status --trees 5 --prune none --all-known --random-split -o m.csmodel"
)


@pytest.fixture
def score(csdesk, write):
    """Trains on a column of these cells, and scores a file of those."""

    def run(past, new):
        cells = (past * 80)[:80]
        frame = pd.DataFrame({"x": cells, "age": np.arange(80) % 9, "status": ["good", "bad"] * 40})
        write(frame.to_csv(index=False), "past.csv")
        write(
            pd.DataFrame({"id": range(len(new)), "x": new, "age": 4}).to_csv(index=False), "new.csv"
        )
        assert (csdesk(TRAIN).status, csdesk("score m.csmodel new.csv -o out.csv").status) == (0, 0)
        return pd.read_csv("out.csv", keep_default_na=False)

    return run


@pytest.mark.parametrize(
    ("past", "new", "flags"),
    [
        (["5%", "38%"], ["12", "30%"], ["per cent sign lost in x", ""]),
        (["5%", "38%"], ["0.12", "0.3"], ["", ""]),
        (["0", "38"], ["12%", "12"], ["per cent sign gained in x", ""]),
        (["$5", "$900"], ["¥850", "$850", "850"], ["¥ in place of $ in x", "", "$ lost in x"]),
        (
            ["900", "6000"],
            ["-999", "7000", "99999"],
            ["value far outside training in x", "", "value far outside training in x"],
        ),
        (
            ["2022-01-05", "2023-07-01"],
            ["19494", "2026-03-01"],
            ["value far outside training in x", ""],
        ),
        (
            ["2023-01-05T01:00-05:00", "2023-02-01T09:00Z"],
            ["2023-01-09 01:00", "2023-01-09 01:00Z"],
            ["time zone lost in x", ""],
        ),
        (
            ["2023-01-05 01:00", "2023-02-01 09:00"],
            ["2023-01-09 01:00+02", "2023-01-09"],
            ["time zone gained in x", ""],
        ),
        (["3", "8"], ["", ""], ["no values in x"] * 2),
        (["3", "", "8"], ["", ""], ["", ""]),
    ],
)
def test_a_value_that_may_mean_something_else_is_flagged(score, past, new, flags):
    assert score(past, new)["flags"].tolist() == flags


@pytest.mark.parametrize("past", [["FALSE", "TRUE"], ["0", "1"], ["no", "yes"]])
@pytest.mark.parametrize("new", [["false", "true"], ["0", "1"], ["FALSCH", "WAHR"]])
def test_truth_values_are_the_same_however_they_are_written(score, past, new):
    scored = score(past, new)
    assert (scored.decision.tolist(), set(scored["flags"])) == (["good", "bad"], {""})


def test_a_blank_case_is_flagged_and_a_column_that_comes_twice_is_refused(score, csdesk, write):
    score(["3", "8"], ["3"])
    write("id,x,age\nA,3,4\nB,,\n", "new.csv")
    csdesk("score m.csmodel new.csv -o out.csv")
    assert pd.read_csv("out.csv")["flags"].fillna("").tolist() == ["", "blank case"]
    write("x,age,x\n3,4,8\n8,5,3\n", "new.csv")
    assert "more than one column called “x”" in csdesk("score m.csmodel new.csv -o out.csv").err


def test_a_scored_file_can_be_scored_again(score, csdesk):
    first = score(["+ve", "-ve"], ["+ve", "-ve"])
    csdesk("score m.csmodel out.csv -o again.csv")
    again = pd.read_csv("again.csv", keep_default_na=False)
    assert again[["x", "decision", "flags"]].equals(first[["x", "decision", "flags"]])


def test_a_large_file_has_one_order_of_dates(score, monkeypatch):
    monkeypatch.setattr("csdesk.engine.data.tables.pieces.PIECE_BYTES", 400)
    new = [f"01/{day:02}/2024" for day in range(2, 21) for _ in range(15)]
    assert set(score(["2024-01-10", "2024-03-01"], new).decision) == {"good"}


def test_a_check_says_what_an_export_cannot_read(score, csdesk):
    score(["2024-01-10", "2024-03-01"], ["10 Jan 2024", "1 Mar 2024"])
    run = csdesk("export m.csmodel --format sql -o q.sql --check new.csv")
    assert (run.status, Path("q.sql").exists()) == (2, False)
    assert re.search("cannot read “x” in 2 rows.*year-month-day", run.err)


def test_the_python_file_takes_a_windows_csv_and_guards_its_output(score, csdesk, write):
    score(["Café", "Medical coding: error"], ["Café"])
    csdesk(TRAIN.replace("status", "x"))
    assert csdesk("export m.csmodel --format python -o decide.py").status == 0
    csdesk(TRAIN)
    csdesk("export m.csmodel --format python -o decide.py")
    write("X ;age;note\r\nCafé;4;=1+1\r\n".encode("cp1252"), "new.csv")
    command = [sys.executable, "decide.py", "new.csv", "out.csv"]
    assert "--encoding cp1252" in subprocess.run(command, capture_output=True, text=True).stderr
    subprocess.run([*command, "--encoding", "cp1252"], check=True)
    assert pd.read_csv("out.csv").loc[0, ["note", "decision"]].tolist() == ["'=1+1", "good"]


@pytest.mark.parametrize("options", ["", "--engine sklearn --prune global", "--rules 6"])
def test_the_order_of_the_columns_does_not_change_the_model(csdesk, write, options):
    write(MAILING, "costs.csv")
    for name, frame in (("a", donors(400)), ("b", donors(400).iloc[:, ::-1])):
        write(frame.to_csv(index=False), f"{name}.csv")
        csdesk(f"train {name}.csv --target status --costs costs.csv --trees 6 {options} -o {name}")
        csdesk(f"score {name} a.csv -o {name}_out.csv")
    pd.testing.assert_frame_equal(pd.read_csv("a_out.csv"), pd.read_csv("b_out.csv"))


def test_scikit_learn_keeps_large_values_that_are_close(csdesk, write):
    values = 1.7e12 + np.random.default_rng(0).permutation(1000)[:300]
    write(
        pd.DataFrame({"x": values, "status": values > 1.7e12 + 500}).to_csv(index=False), "past.csv"
    )
    assert csdesk(f"{TRAIN} --engine sklearn --json").json["test"]["accuracy"] > 0.97


def test_extreme_weights_and_a_folder_that_takes_no_file_are_refused(csdesk, write, monkeypatch):
    write(loans().assign(w=1e200).to_csv(index=False), "past.csv")
    assert "too extreme" in csdesk(f"{TRAIN} --weight w").err

    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)
    assert "Cannot write m.csmodel" in csdesk(TRAIN.replace("past", "absent")).err

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest

from csdesk.engine.data.tables import pieces, sorting
from tests.support import BY_AMOUNT, CREDIT, loans

TRAIN = "train loans.csv --target status --costs costs.csv --trees 10 --prune global -o m.csmodel"
SCORE = "score m.csmodel new.csv"


@pytest.fixture(autouse=True)
def _files(write):
    write(loans().assign(now="approve").to_csv(index=False), "loans.csv")
    write(BY_AMOUNT, "costs.csv")
    cases = loans(400, seed=1)
    write(
        cases.assign(amount=cases.amount.mask(cases.index == 7), rank="A").to_csv(index=False),
        "new.csv",
    )


def read(name):
    return pd.read_csv(name, keep_default_na=False, na_values={"gain": ""})


@pytest.mark.parametrize(
    ("costs", "options", "default"),
    [
        (BY_AMOUNT, "--at-most approve=50%", "deny"),
        (BY_AMOUNT, "--baseline deny", "approve"),
        (BY_AMOUNT, "--baseline deny --at-most deny=10%", "approve"),
        ("benefit,good,bad\napprove,amount,-amount\ndeny,0,0", "--today now", "approve"),
        ("cost,good,bad\napprove,0,amount\ndeny,amount,0", "--today now", "approve"),
    ],
)
def test_gain_is_against_the_default_action_and_sets_the_rank(
    csdesk, write, costs, options, default
):
    write(costs, "costs.csv")
    csdesk(f"{TRAIN} {options}")
    csdesk(f"{SCORE} -o plain.csv")
    assert f"against “{default}”" in csdesk(f"{SCORE} --rank -o ranked.csv").out
    plain, ranked = (
        pd.read_csv("plain.csv", index_col="id"),
        pd.read_csv("ranked.csv", index_col="id"),
    )
    chosen_costs = np.where(plain.decision == "deny", plain.cost_deny, plain.cost_approve)
    assert ranked.gain[plain.index].tolist() == pytest.approx(
        plain[f"cost_{default}"] - chosen_costs, nan_ok=True
    )
    assert ranked["rank"].tolist() == list(range(1, 401))
    assert (ranked.gain[:-1].is_monotonic_decreasing, ranked.index[-1]) == (True, "L7")
    same = ranked.drop(columns="rank").rename(columns={"rank_input": "rank"})
    pd.testing.assert_frame_equal(same.loc[plain.index, plain.columns], plain)


def test_without_the_flags_the_file_has_the_released_columns_and_order(csdesk):
    csdesk(TRAIN)
    csdesk(f"{SCORE} -o plain.csv")
    header = "id,income,amount,job,branch,country,status,rank,"
    header += "decision,p_bad,p_good,cost_approve,cost_deny,flags"
    assert Path("plain.csv").read_bytes().startswith(f"{header}\r\nL0,".encode())
    csdesk(f"{SCORE} --reasons 2 --columns job -o why.csv")
    why = read("why.csv")
    assert why.id.tolist() == read("plain.csv").id.tolist()
    assert ({"reason_2", "job"} <= set(why), {"rank", "gain", "income"} & set(why)) == (True, set())
    assert why.reason_1[7] == ""


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_in_pieces_gives_the_same_list(csdesk, monkeypatch, suffix):
    csdesk(f"{TRAIN} --at-most deny=30 --batch 400")
    csdesk(f"{SCORE} --rank --reasons 3 -o whole.{suffix}")
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2000)
    monkeypatch.setattr(sorting, "_ROWS_IN_A_BATCH", 7)
    csdesk(f"{SCORE} --rank --reasons 3 -o pieces.{suffix}")
    load = read if suffix == "csv" else pd.read_parquet
    pd.testing.assert_frame_equal(load(f"pieces.{suffix}"), load(f"whole.{suffix}"))


def test_a_file_as_a_german_spreadsheet_saves_it_gets_the_same_reasons_and_real_numbers(csdesk):
    csdesk(TRAIN)
    cases = pd.read_csv("new.csv")
    cases.assign(job=cases.job.str.upper() + " ").to_csv(
        "german.csv", sep=";", decimal=",", index=False
    )
    csdesk(f"{SCORE} --rank --reasons 4 -o a.xlsx")
    csdesk("score m.csmodel german.csv --rank --reasons 4 -o b.xlsx")
    pd.testing.assert_frame_equal(
        *(pd.read_excel(file).drop(columns="job") for file in ("a.xlsx", "b.xlsx"))
    )


def test_the_workbook_is_ready_to_send(csdesk, write):
    write(BY_AMOUNT.replace("cost,", "cost (NT$),"), "costs.csv")
    csdesk(f"{TRAIN} --baseline approve")
    csdesk(f"{SCORE} --rank --reasons 2 --columns job -o list.xlsx")
    sheet, summary = openpyxl.load_workbook("list.xlsx")
    formats = {
        top.value: first.number_format for top, first in zip(sheet[1], sheet[2], strict=True)
    }
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("C2", sheet.dimensions)
    assert (formats["gain"], formats["p_bad"]) == ('"NT$"#,##0.00;-"NT$"#,##0.00', "0.0%")
    listed, lines = pd.read_excel("list.xlsx"), {line[0]: line[1:3] for line in summary.values}
    assert lines["In all"] == (400, pytest.approx(listed.gain.sum()))
    assert (lines["deny"][0], lines["(undecided)"][0]) == ((listed.decision == "deny").sum(), 1)
    assert "no value for amount" in lines["Warning"][0]
    assert "10 trees" in lines["The model"][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--columns phone", "no column “phone”"),
        ("--baseline deny", "--rank"),
        ("--rank --baseline nap", "no action “nap”"),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(csdesk, options, cause):
    csdesk(TRAIN)
    refused = csdesk(f"{SCORE} {options} -o out.csv")
    assert (refused.status, cause in refused.err, Path("out.csv").exists()) == (2, True, False)


@pytest.mark.usefixtures("qapp")
def test_the_memos_first_page_stands_alone_even_with_many_cautions(csdesk, write):
    write(CREDIT.replace("5", "loss") + "let,loss,5\n", "costs.csv")
    limits = (
        "--at-most deny=40 --recall approve=50% --base-rate bad=0.4 --baseline deny --today now"
        " --batch 150"
    )
    tested = csdesk(f"{TRAIN} {limits} --json").json["test"]
    for name, more in (("short", "--one-page"), ("long", "")):
        csdesk(f"report m.csmodel --volume 90000 --title Loans --author Risk {more} -o {name}.pdf")
    (only,), whole = pypdf.PdfReader("short.pdf").pages, pypdf.PdfReader("long.pdf").pages
    text = " ".join(only.extract_text().split())
    yearly = float(f"{abs(90_000 * tested['saved_against_baseline']):.2g}")
    for part in (
        "Loans From Risk",
        "asked for",
        f"{yearly:,.0f} a year",
        "At most 40",
        "Loss 5",
        "unfair",
    ):
        assert part in text
    assert (len(only.images), whole[0].extract_text()) == (2, only.extract_text())
    assert "The cost of each decision" in " ".join(whole[1].extract_text().split())

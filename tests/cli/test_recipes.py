"""From a raw extract to decisions, with each figure worked out again in pandas."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from csdesk import load_model
from tests.support import invoices, purchases

RULE = '--add=y=if(days_late>50,"late","prompt")'
COLUMNS = "--add=use=amount/limit --add=wait=days(sent,due)"
RAW = f"{RULE} {COLUMNS} --target y --ignore sent due customer_id --trees 20"
COSTS = 'cost,prompt,late\nwait,0,"if(region=""west"",0.02,0.01)*amount*term"\nchase,15,15\n'
BY_CUSTOMER = "--key customer_id --history-date day --as-of 2024-09-01 --outcome-days 90"
MAILING = "benefit,no,yes\nsend,-4,0.1*expected(later_sum_spent)-4\nskip,0,0\n"
LOG = f'{BY_CUSTOMER} --one-per-key --add=y=if(later_rows>0,"yes","no") --target y --trees 20'


def save(frame, name):
    frame.to_csv(name, index=False)
    return frame


def real_cost(scored):
    loss = np.where(scored.region == "west", 0.02, 0.01) * scored.amount
    loss *= scored.term.str.split().str[0].astype(int) * (scored.days_late > 50)
    return np.where(scored.decision == "chase", 15, loss).mean()


@pytest.fixture
def trained(csdesk, write):
    write(COSTS, "costs.csv")
    save(invoices(), "past.csv")
    save(invoices(400, 1), "new.csv")
    run = csdesk(
        f"train past.csv {RAW} --costs costs.csv --test new.csv --random-split -o m --json"
    )
    assert run.status == 0, run.err
    return run


def test_raw_cases_get_the_decisions_of_columns_made_in_pandas(csdesk, trained):
    for name in ("past", "new"):
        frame = pd.read_csv(f"{name}.csv", parse_dates=["sent", "due"])
        frame["y"] = np.where(frame.days_late > 50, "late", "prompt")
        frame["use"], frame["wait"] = frame.amount / frame.limit, (frame.due - frame.sent).dt.days
        save(frame.drop(columns=["sent", "due", "customer_id", "days_late"]), f"made_{name}.csv")
    csdesk(
        "train made_past.csv --target y --trees 20 --costs costs.csv --test made_new.csv -o made"
    )
    csdesk("score made made_new.csv -o made.csv")
    assert csdesk("score m new.csv -o out.csv").status == 0
    scored, made = pd.read_csv("out.csv"), pd.read_csv("made.csv")
    for name in ("decision", "p_late", "use", "wait"):
        pd.testing.assert_series_equal(scored[name], made[name])
    assert trained.json["test"]["cost"] == pytest.approx(real_cost(scored))
    assert "days_late" not in load_model("m").columns


def test_the_check_and_like_make_the_outcome_from_raw_files(csdesk, trained):
    cost = trained.json["test"]["cost"]
    assert csdesk("evaluate m new.csv --json").json["result"]["cost"] == pytest.approx(cost)
    new = invoices(400, 1).assign(invoice_no=range(400))
    save(new.drop(columns="days_late"), "open.csv")
    save(new[["invoice_no", "days_late"]][::-1], "outcomes.csv")
    joined = csdesk(
        "evaluate m open.csv --outcomes outcomes.csv --retrain newer --against m --json"
    )
    assert joined.json["result"]["cost"] == pytest.approx(cost)
    assert joined.json["against"]["disagree"] == 0
    assert load_model("newer").columns == load_model("m").columns
    again = csdesk("train past.csv --like m --test new.csv -o again --json")
    assert again.json["test"] == trained.json["test"]


def test_the_api_and_an_export_take_raw_rows(csdesk, trained):
    new = pd.read_csv("new.csv").drop(columns="days_late").replace({"region": {"north": "east"}})
    with pytest.warns(UserWarning, match="unseen category in region"):
        decided = load_model("m").decide(new)
    assert (decided.decision != "").all()
    assert csdesk("export m --format python -o rule.py").status == 0
    exported = pd.DataFrame(runpy.run_path("rule.py")["decide_batch"](new.to_dict("records")))
    assert exported.decision.tolist() == decided.decision.tolist()


def test_a_lost_source_is_named(csdesk, trained):
    save(invoices().drop(columns="due"), "short.csv")
    assert "lacks the column “due”" in csdesk("score m short.csv -o out.csv").err
    run = csdesk("train short.csv --like m -o again")
    assert (run.status, "The column “wait”" in run.err, "“due”" in run.err) == (2, True, True)


def test_a_cost_cannot_read_what_the_outcome_is_made_of(csdesk, write):
    save(invoices(), "past.csv")
    write("cost,prompt,late\nwait,0,amount/50\nchase,15,15\n", "costs.csv")
    line = "train past.csv --target y --costs costs.csv --trees 5 -o m"
    rule = '--add=y=if(days_late > amount / 50, "late", "prompt")'
    refused = csdesk(line, rule)
    assert (refused.status, "--known" in refused.err) == (2, True)
    assert csdesk(f"{line} --known amount", rule).status == 0
    assert csdesk("train past.csv --like m -o again").status == 0
    assert {"amount", "days_late"} & set(load_model("again").columns) == {"amount"}


def test_an_amount_as_the_target_leads_to_a_rule(csdesk):
    save(invoices(), "past.csv")
    rule = re.search(r"if\(.*\) ", csdesk("train past.csv --target amount -o m").err)[0]
    assert csdesk("train past.csv --target y --trees 5 -o m", f"--add=y={rule}").status == 0


def test_outcomes_that_are_not_known_yet_are_left_out_and_counted(csdesk):
    frame = invoices()
    status = np.where(
        frame.sent > "2024-10-01", "Open", np.where(frame.days_late > 50, "late", "ok")
    )
    save(frame.drop(columns="days_late").assign(status=status), "past.csv")
    run = csdesk("train past.csv --target status --not-known open --trees 5 -o m")
    assert f"Left out {(status == 'Open').sum()} rows of “past.csv” with an outcome that" in run.err
    assert load_model("m").classes == ["late", "ok"]
    newer = invoices(400, 1)
    status = np.where(newer.index % 5 == 0, "Open", np.where(newer.days_late > 50, "late", "ok"))
    save(newer.drop(columns="days_late").assign(status=status), "new.csv")
    assert csdesk("evaluate m new.csv --json").json["result"]["rows"] == (status != "Open").sum()


def test_todays_rule_can_be_an_added_column(csdesk, trained):
    rule = '--add=rule=if(amount > 3000, "chase", "wait")'
    run = csdesk("train past.csv --like m --test new.csv --today rule -o again --json", rule)
    new = invoices(400, 1)
    today = real_cost(new.assign(decision=np.where(new.amount > 3000, "chase", "wait")))
    assert run.json["test"]["saved_against_today"] == pytest.approx(
        today - run.json["test"]["cost"]
    )
    checked = csdesk("evaluate again new.csv --json").json["result"]
    assert checked["saved_against_today"] == pytest.approx(run.json["test"]["saved_against_today"])


def test_a_log_becomes_one_case_for_each_customer(csdesk, write):
    log = save(purchases(), "log.csv")
    write(MAILING, "costs.csv")
    assert csdesk(f"train log.csv {LOG} --costs costs.csv -o m").status == 0
    assert "--as-of" in csdesk("score m log.csv -o out.csv").err
    assert csdesk("score m log.csv --as-of 2024-10-01 -o out.csv").status == 0
    scored = pd.read_csv("out.csv", dtype={"customer_id": str}).set_index("customer_id")
    earlier = log[log.day < "20241001"].groupby("customer_id").spent.sum()
    assert scored.earlier_sum_spent.to_dict() == pytest.approx(earlier.to_dict())

    later = log[log.day.between("20241001", "20241229")].groupby("customer_id").spent.sum()
    profit = (0.1 * later.reindex(scored.index, fill_value=0) - 4) * (scored.decision == "send")
    checked = csdesk("evaluate m log.csv --as-of 2024-10-01 --retrain newer --json")
    assert checked.json["result"]["cost"] == pytest.approx(-profit.mean())
    assert csdesk("score newer log.csv --as-of 2025-01-01 -o newer.csv").status == 0

    from_python = load_model("m").decide(log, as_of="2024-10-01")
    assert from_python.decision.to_dict() == scored.decision.to_dict()
    assert csdesk("export m --format sql -o m.sql --check out.csv").status == 0
    assert '"earlier_sum_spent" is the sum of "spent"' in Path("m.sql").read_text()
    assert "2024-09-01" in csdesk("train log.csv --like m -o again").err


def test_a_second_table_is_summarised_alike_in_pieces_and_under_a_limit(csdesk, monkeypatch):
    log = save(purchases().rename(columns={"customer_id": "who"}), "log.csv")
    buys = log[log.day >= "20240901"].who
    cases = pd.DataFrame({"customer_id": range(520), "on": "2024-09-01", "note": "x" * 40})
    save(cases.assign(y=cases.customer_id.isin(buys.astype(int))), "cases.csv")
    options = "--key customer_id --history-key who --history-date day --as-of on --at-most True=0.2"
    run = csdesk(f"train cases.csv --history log.csv {options} --target y --trees 10 -o m")
    assert "of 20 of the 520 cases" in run.err
    assert "--history" in csdesk("score m cases.csv -o out.csv").err
    assert "would be" in csdesk("score m cases.csv --history log.csv -o log.csv").err
    csdesk("score m cases.csv --history log.csv -o whole.csv")
    monkeypatch.setattr("csdesk.engine.data.tables.pieces.PIECE_BYTES", 5000)
    assert "of 20 of the 520" in csdesk("score m cases.csv --history log.csv -o pieces.csv").err
    pd.testing.assert_frame_equal(pd.read_csv("pieces.csv"), pd.read_csv("whole.csv"))


def test_own_history_is_the_same_in_training_and_in_the_check(csdesk):
    frame = invoices().assign(settled=lambda rows: rows.due + pd.Timedelta(days=120))
    save(frame[frame.sent < "2024-07-01"], "past.csv")
    save(frame[frame.sent >= "2024-07-01"], "new.csv")
    save(frame, "all.csv")
    history = "--history past.csv --key customer_id --history-date settled --as-of sent"
    run = csdesk(
        f"train past.csv {RULE} --target y {history} --test new.csv --trees 20 -o m --json"
    )
    assert "earlier_share_y" in load_model("m").columns
    checked = csdesk("evaluate m new.csv --history all.csv --json")
    assert checked.json["result"]["cost"] == pytest.approx(run.json["test"]["cost"])
    assert run.json["test"]["accuracy"] > 0.8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--history log.csv --key customer_id", "also needs “--history-date” and “--as-of”"),
        (f"{BY_CUSTOMER} --one-per-key --as-of 01/09/2024", "such as 2025-12-31"),
        (f"{BY_CUSTOMER} --one-per-key --as-of 2020-01-01", "Its dates run from 2024-01-01"),
        (f"{BY_CUSTOMER} --one-per-key --history-date spent", "does not hold dates"),
        (f"{LOG} --feature later_rows", "cannot be known when deciding"),
        (f"{LOG} --add=mix=spent/earlier_rows", "Read a summary"),
    ],
)
def test_a_history_that_cannot_be_made_is_refused(csdesk, options, cause):
    save(purchases(), "log.csv")
    run = csdesk(f"train log.csv --target y -o m {options}")
    assert (run.status, cause in run.err) == (2, True), run.err


def test_people_read_the_analysts_names_and_programs_the_files(csdesk, tmp_path):
    frame = invoices().assign(y=lambda rows: (rows.SEX == 1) ^ (rows.days_late > 80))
    titles = {"SEX": "Sex of <the> owner", "region": "Sales area"}
    codes = {"SEX": {1: "male"}}
    frame = frame[["SEX", "region", "amount", "y"]].astype({"y": int})
    pyreadstat.write_sav(frame, "past.sav", column_labels=titles, variable_value_labels=codes)
    names = "--name-code SEX:2=female --name y=Lateness --protected region"
    run = csdesk(f"train past.sav --target y {names} --rules 2 -o m --json")
    assert run.json["rules"][0]["when"] == ["Sex of <the> owner is “male”"]
    assert run.json["test"]["groups"][0]["column"] == "region"
    csdesk("score m past.sav --reasons 1 -o out.csv")
    scored = pd.read_csv("out.csv")
    assert set(scored.SEX) == {1, 2}
    assert set(scored.reason_1) == {"Sex of <the> owner is male", "Sex of <the> owner is female"}
    csdesk("report m -o memo.html")
    memo = (tmp_path / "memo.html").read_text("utf-8")
    assert ("“Lateness”" in memo, "“Sales area”" in memo, "“region”" in memo) == (True, True, False)
    assert "<the>" not in memo

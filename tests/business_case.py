"""A credit job whose figures are worked out again from its scored file, without csdesk."""

import io
import re

import numpy as np
import pandas as pd
import pytest

VOLUME = 5000
THREE = "cost ($),good,bad\napprove,-300,1500\nrefer,-200,450\ndeny,0,0\n"
TWO = "cost ($),good,bad\napprove,-300,1500\ndeny,0,0\n"
BY_AMOUNT = "cost ($),good,bad\napprove,-0.1*amount,0.5*amount\ndeny,20,20\n"
WITH_SPEND = "cost ($),good,bad,spend\napprove,-300,1500,0\nrefer,-200,450,40\ndeny,0,0,0\n"
# Each is a cost file, and the options that go with it.
SETTINGS = {
    "no limit": (THREE, ""),
    "a limit": (THREE, "--at-most refer=5%"),
    "two limits": (THREE, "--at-most refer=8% --at-most deny=30%"),
    "a budget": (WITH_SPEND, "--budget 2000 --batch 1000"),
    "a floor": (TWO, "--recall deny=95%"),
    "a threshold": (TWO, "--threshold 0.4"),
    "a threshold and a limit": (TWO, "--threshold 0.1 --at-most deny=200 --batch 1000"),
    "costs by row": (BY_AMOUNT, ""),
    "costs by row and a limit": (BY_AMOUNT, "--at-most deny=25%"),
}


def applicants(rows, seed):
    random = np.random.default_rng(seed)
    score, debt = random.normal(size=(2, rows)).round(3)
    is_bad = random.random(rows) < 1 / (1 + np.exp(1.6 + 1.5 * score - debt))
    return pd.DataFrame(
        {
            "score": score,
            "debt": debt,
            "amount": random.choice([1000, 3000, 3000, 8000], rows),
            "today": np.where(score < -1.2, "deny", "approve"),
            "status": np.where(is_bad, "bad", "good"),
        }
    )


def outcome_of(scored, costs):
    """Add what each action, the decision and today's decision really cost."""
    table = pd.read_csv(io.StringIO(costs), index_col=0, dtype=str)
    for action, cells in table.iterrows():
        good, bad = (scored.eval(cells[outcome]) for outcome in ("good", "bad"))
        scored[f"real {action}"] = np.where(scored.status == "bad", bad, good)
    for name, column in (("cost_proposed", "decision"), ("cost_today", "today")):
        scored[name] = [scored.at[row, f"real {action}"] for row, action in scored[column].items()]
    return scored


def number_in(text):
    digits = float(re.sub(r"[^-\d.]", "", text))
    return digits * (1e6 if text.endswith("M") else 1)


def assert_lines_hold(lines, scored):
    """The overview's lines are by their titles: today's figure, the proposed one, the change."""
    per_row = VOLUME / len(scored)
    for action in set(scored.decision):
        before, after = (
            (scored[column] == action).sum() * per_row for column in ("today", "decision")
        )
        assert list(map(number_in, lines[f"Get “{action}”"])) == [before, after, after - before]
    missed = ((scored.decision == "approve") & (scored.status == "bad")).sum() * per_row
    assert number_in(lines["Get “approve” but turn out “bad”"][1]) == missed
    before, after, change = map(number_in, lines["Profit in all"])
    gain = (scored.cost_today - scored.cost_proposed).sum() * per_row
    assert change == float(f"{gain:.2g}") == pytest.approx(after - before)
    assert before == pytest.approx(-scored.cost_today.sum() * per_row, abs=abs(gain) / 10)

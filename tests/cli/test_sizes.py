from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import CREDIT, loans

pytestmark = pytest.mark.usefixtures("loans_file")
TRAIN = "train loans.csv --target status --trees 15 --json -o m.csmodel"


def test_lose_at_most_in_points_or_in_per_cent_of_the_saving(csdesk, write):
    write(CREDIT, "costs.csv")
    for text, words in (("40", "40 points of accuracy"), ("90%", "90% of the saving")):
        trained = csdesk(f"{TRAIN} --costs costs.csv --lose-at-most {text}").json
        assert trained["leaves"] <= 10
        assert f"loses at most {words}" in trained["recommendation"]
    again = csdesk("train loans.csv --like m.csmodel --json -o again.csmodel").json
    assert again["recommendation"] == trained["recommendation"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--lose-at-most much", "points of accuracy"),
        ("--lose-at-most nan", "points of accuracy"),
        ("--lose-at-most 1 --prune none", "cannot go with"),
        ("--rules 5 --max-leaves 9", "--rules chooses the size itself"),
    ],
)
def test_a_size_that_makes_no_sense_is_refused(csdesk, flags, cause):
    refused = csdesk(f"{TRAIN} {flags}")
    assert (refused.status, cause in refused.err) == (2, True)


def test_the_rules_find_a_planted_policy_and_their_figures_are_the_test_rows(csdesk, write):
    frame = loans(2400)[["amount", "job", "branch"]].dropna()
    is_bad = (frame.amount > 3000) & (frame.job != "pilot")
    flipped = np.random.default_rng(0).random(len(frame)) < 0.1
    frame["status"] = np.where(is_bad ^ flipped, "bad", "good")
    write(frame[:1800].to_csv(index=False), "loans.csv")
    write(frame[1800:].to_csv(index=False), "test.csv")
    first, *others = csdesk(f"{TRAIN} --test test.csv --rules 12").json["rules"]
    csdesk("score m.csmodel test.csv -o scored.csv")
    scored = pd.read_csv("scored.csv")
    is_met, is_bad = scored.decision == "bad", scored.status == "bad"
    assert [limit["action"] for limit in (first, *others)] == ["bad", "good", "good"]
    assert [first[key] for key in ("cases", "rate", "sensitivity", "specificity")] == pytest.approx(
        [is_met.sum(), is_bad[is_met].mean(), is_met[is_bad].mean(), 1 - is_met[~is_bad].mean()]
    )
    csdesk("report m.csmodel -o memo.html")
    memo = Path("memo.html").read_text()
    assert ("Sensitivity" in memo, "trees" in memo) == (True, False)

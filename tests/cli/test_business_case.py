"""The stated rule, counts and gains are those of the scored file, in the JSON and in the memo."""

import docx
import numpy as np
import pandas as pd
import pytest
from lxml import html

from tests.business_case import SETTINGS, VOLUME, applicants, assert_lines_hold, outcome_of
from tests.support import MAILING, donors

TRAIN = (
    "train past.csv --target status --test test.csv --costs costs.csv --trees 12 --prune global "
    f"--today today --volume {VOLUME} --case-name applicant -o m.csmodel --json"
)


@pytest.fixture(params=SETTINGS)
def case(request, csdesk, write):
    """The JSON of training, and the test file as it is scored, with what each case really cost."""
    costs, options = SETTINGS[request.param]
    write(costs, "costs.csv")
    applicants(2400, seed=0).to_csv("past.csv", index=False)
    applicants(1000, seed=1).to_csv("test.csv", index=False)
    trained = csdesk(f"{TRAIN} {options}")
    assert trained.status == 0, trained.err
    assert csdesk("score m.csmodel test.csv -o scored.csv").status == 0
    return trained.json, outcome_of(pd.read_csv("scored.csv"), costs), costs


def test_the_bands_counts_and_gains_are_those_of_the_scored_file(csdesk, case):
    facts, scored, costs = case
    starts = [band["from"] for band in facts["applied_rule"]]
    actions = np.array([band["action"] for band in facts["applied_rule"]])
    by_bands = actions[np.searchsorted(starts, scored.p_bad + 1e-9) - 1]
    # Where the costs vary, the bands are for a case of the middle amount.
    is_typical = (scored.amount == scored.amount.median()) | ("amount" not in costs)
    is_at_a_switch = np.isclose(scored.p_bad.to_numpy()[:, None], starts, atol=1e-6).any(axis=1)
    assert is_typical.sum() > 200
    assert len(starts) > 1
    assert ((by_bands == scored.decision) | is_at_a_switch)[is_typical].all()

    policies = {
        policy["name"].partition(",")[0]: policy for policy in facts["test"]["policies"][::-1]
    }
    for name, decisions in {
        "Proposed": scored.decision,
        "Today": scored.today,
        "Ignoring the costs": np.where(scored.p_bad >= 0.5, "deny", "approve"),
        "“deny” for everyone": np.full(len(scored), "deny"),
    }.items():
        cost = np.mean([scored.at[row, f"real {action}"] for row, action in enumerate(decisions)])
        assert policies[name]["cost"] == pytest.approx(cost)
        assert policies[name]["gain"] == pytest.approx(scored.cost_today.mean() - cost)
        assert policies[name]["action_shares"]["deny"] == pytest.approx(
            np.mean(decisions == "deny")
        )
    assert [policies[name]["kind"] for name in ("Proposed", "Today")] == ["proposed", "baseline"]

    assert csdesk("report m.csmodel --one-page -o memo.html").status == 0
    page = html.parse("memo.html")
    rows = [[cell.text_content().strip() for cell in row] for row in page.xpath("//tr[td]")]
    assert_lines_hold({row[0]: row[1:] for row in rows}, scored)
    text = " ".join(page.getroot().text_content().split())
    if "amount" not in costs:
        for band in facts["applied_rule"][1:]:
            assert f"“{band['action']}” from {band['from']:.1%}".replace(".0%", "%") in text
    assert " case" not in text.replace("cases.csv", "")  # they are applicants throughout


def test_the_word_document_says_what_the_web_page_says(csdesk, write):
    write(SETTINGS["a limit"][0], "costs.csv")
    applicants(900, seed=0).to_csv("past.csv", index=False)
    applicants(400, seed=1).to_csv("test.csv", index=False)
    csdesk(f"{TRAIN} {SETTINGS['a limit'][1]}")
    title = "<b>A case</b> & more"
    for name in ("memo.html", "memo.docx"):
        assert csdesk(f"report m.csmodel -o {name} --title", title).status == 0
    page, document = html.parse("memo.html").getroot().body, docx.Document("memo.docx")
    in_word = "".join(document.element.body.xpath("//w:t/text()"))
    assert "".join(in_word.split()) == "".join(page.text_content().split())
    assert document.paragraphs[0].text == title
    assert len(document.inline_shapes) == len(page.xpath("//img")) >= 4
    assert "If times change" in in_word


def test_a_count_that_fills_its_limit_is_stated_as_the_limit(csdesk, write):
    write(SETTINGS["a limit"][0], "costs.csv")
    applicants(900, seed=0).to_csv("past.csv", index=False)
    applicants(377, seed=1).to_csv("test.csv", index=False)
    csdesk(f"{TRAIN} --at-most refer=200 --batch {VOLUME}")
    csdesk("report m.csmodel --one-page -o memo.html")
    page = html.parse("memo.html")
    assert page.xpath("//tr[td='Get “refer”']/td[3]/text()") == ["200"]
    assert "“refer” goes to 200 applicants" in page.getroot().text_content()


def test_those_to_mail_come_first_though_mailing_everyone_is_the_baseline(csdesk, write):
    write(MAILING.replace("postage,3", "postage,2.5"), "costs.csv")
    donors(3000).to_csv("past.csv", index=False)
    csdesk(
        "train past.csv --target status --costs costs.csv --trees 12 --baseline mail -o m.csmodel"
    )
    csdesk("score m.csmodel past.csv --rank --reasons 2 -o list.csv")
    listed = pd.read_csv("list.csv")
    assert listed.decision.drop_duplicates().tolist() == ["mail", "skip"]
    assert listed.decision.is_monotonic_increasing
    assert listed.gain.is_monotonic_decreasing
    assert listed.at_stake.str.startswith("gift is expected to be").all()

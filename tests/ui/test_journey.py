import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from csdesk.cli.main import main
from csdesk.engine.examples.catalogue import EXAMPLES
from csdesk.ui.widgets.rail import Standing
from tests.support import BY_AMOUNT
from tests.ui.analyst import cells


def number(text):
    return float(text.replace(",", ""))


def test_from_the_start_page_to_a_saved_model_and_a_scored_file(
    workspace, analyst, loans_file, tmp_path, write, capsys
):
    analyst.click(workspace.start_page.open_button)
    analyst.choose_file(loans_file)
    assert workspace.data.size_text.text().startswith("600 rows, 7 columns")
    analyst.pick(workspace.data.target, "status")
    analyst.click(workspace.data.next_button)

    for row, texts in enumerate([("deny", "0", "0.15*amount"), ("approve", "0.6*amount", "0")]):
        for column, text in enumerate(texts):
            analyst.type_cost(row, column, text)
    assert "“deny” from 20%" in workspace.costs.rule_text.text()
    analyst.click(workspace.costs.next_button)
    analyst.click(workspace.train.train_button)
    analyst.click(workspace.prune.next_button)
    assert [status.standing for status in workspace.rail.statuses] == [Standing.DONE] * 5

    analyst.click(workspace.decide.save_button)
    analyst.choose_file(tmp_path / "model")
    analyst.click(workspace.decide.score_button)
    analyst.choose_file(loans_file)
    analyst.save_work_list(tmp_path / "list.csv")
    main(["score", str(tmp_path / "model.csmodel"), str(loans_file), f"-o{tmp_path}/scored.csv"])
    capsys.readouterr()

    # The page's figures, worked out again from the scored file alone.
    scored = pd.read_csv(tmp_path / "scored.csv")
    listed = pd.read_csv(tmp_path / "list.csv", index_col="id")
    assert listed.Decision[scored.id].tolist() == scored.decision.tolist()
    assert ((scored.decision == "deny") == (scored.p_bad >= 0.2)).all()
    test = train_test_split(scored, stratify=scored.status, random_state=0)[1].sort_index()
    approving = 0.6 * test.amount * (test.status == "bad")
    denying = 0.15 * test.amount * (test.status == "good")
    ours = np.where(test.decision == "deny", denying, approving).mean()
    single, other = sorted([approving.mean(), denying.mean()])
    half_cut = np.where(test.p_bad >= 0.5, denying, approving).mean()
    shown = [number(row[0]) for row in analyst.figures()]
    assert shown == pytest.approx(sorted([ours, single, other, half_cut]), abs=0.005)
    assert f" {single - ours:,.2f} per case" in workspace.decide.headline.text()
    counts = [
        [int(cell.split()[0]) for cell in row]
        for row in analyst.figures("The cases by action and outcome")
    ]
    assert (
        counts == pd.crosstab(test.decision, test.status).loc[["deny", "approve"]].values.tolist()
    )
    assert analyst.listed_decisions() == test.decision.tolist()

    # The command line comes to the same model.
    costs, other = write(BY_AMOUNT, "costs.csv"), tmp_path / "other.csmodel"
    main(["train", str(loans_file), "--target=status", f"--costs={costs}", f"-o{other}", "--json"])
    trained = json.loads(capsys.readouterr().out)
    assert trained["test"]["cost"] == pytest.approx(ours)
    assert (
        number(cells(analyst.glance_at(workspace.prune).size_tab.figures)[0][1])
        == trained["leaves"]
    )

    headline = workspace.decide.headline.text()
    analyst.drop(tmp_path / "model.csmodel")
    assert workspace.decide.model_text.text().startswith("model.csmodel: ")
    assert workspace.decide.headline.text() == headline


@pytest.mark.parametrize("key", [example.key for example in EXAMPLES])
def test_five_clicks_lead_from_an_example_to_a_saving(workspace, analyst, key):
    analyst.click(workspace.start_page.example_buttons[key])
    analyst.click(workspace.data.next_button)
    analyst.click(workspace.costs.next_button)
    analyst.click(workspace.train.train_button)
    analyst.click(workspace.prune.next_button)
    assert workspace.decide.headline.isVisible()
    assert workspace.decide.headline.text().startswith(
        ("The proposed rule saves", "The proposed rule earns")
    )
    assert workspace.window().minimumSizeHint().width() <= 1280
    assert workspace.window().minimumSizeHint().height() <= 680


def test_a_saved_model_scores_with_no_project_open(workspace, analyst, loans_file, tmp_path):
    model = tmp_path / "loans.csmodel"
    main(["train", str(loans_file), "--target=status", "--trees=5", "-o", str(model)])
    analyst.drop(model)
    analyst.drop(loans_file)
    analyst.save_work_list(tmp_path / "list.csv")
    assert set(pd.read_csv(tmp_path / "list.csv").Decision) == {"bad", "good"}

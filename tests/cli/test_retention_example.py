"""The bundled retention files still give what docs/campaigns.md says of them."""

import json

import pytest

from csdesk.cli.main import main
from csdesk.engine.base.resources import RESOURCES
from tests.campaigns import WITH_EFFECT

FOLDER = RESOURCES / "examples" / "retention"


def test_the_sent_list_and_its_outcomes_measure_the_simulated_effect(tmp_path, capsys):
    costs, model = tmp_path / "costs.csv", str(tmp_path / "retention.csmodel")
    costs.write_text(WITH_EFFECT, "utf-8")
    main(["train", str(FOLDER / "past.csv"), "--target=status", f"--costs={costs}", "-o", model])
    capsys.readouterr()

    outcomes = [f"--outcomes={FOLDER / 'left.csv'}", "--unlisted=stays"]
    main(["evaluate", model, str(FOLDER / "sent_list.xlsx"), *outcomes, "--json"])
    check = json.loads(capsys.readouterr().out)
    assert check["effects"][0]["measured"] == pytest.approx(0.3, abs=0.01)
    assert check["earned"] == pytest.approx(54_000, abs=1000)
    assert check["verdict"] == "keep"

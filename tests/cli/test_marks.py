"""With a decimal comma, what people read changes and what programs read does not."""

import re
from base64 import b64decode
from pathlib import Path

import pytest

from csdesk.engine.analysis.segments import divide
from csdesk.engine.base import wording
from csdesk.engine.data.tables.names import NO_NAMES
from csdesk.engine.export import targets
from tests.support import BY_AMOUNT, dataset_of, loans

DATA = "loans.csv --target status --trees 5 --prune global --costs costs.csv"
COMMANDS = {
    "scored.csv": "score m.csmodel loans.csv",
    "fixed.csv": "costs costs.csv --data loans.csv --target status",
    "rebalanced.csv": f"compare {DATA} --stratify income --by stratified",
    **{kind: f"export m.csmodel --format {kind}" for kind in ("sql", "python", "pmml", "onnx")},
}


@pytest.fixture(autouse=True)
def _files_and_usual_marks(write, loans_file):
    write(BY_AMOUNT, "costs.csv")
    yield
    wording.use_marks(".", ",")


def test_files_for_programs_are_the_same_in_any_locale(csdesk, monkeypatch):
    monkeypatch.setattr(targets, "find_engine", lambda _: None)

    def written():
        assert csdesk(f"train {DATA} -o m.csmodel").status == 0
        for name, command in COMMANDS.items():
            assert csdesk(f"{command} -o {name}").status == 0
        columns = csdesk("inspect loans.csv --json").json["columns"]
        return columns, {name: Path(name).read_bytes() for name in COMMANDS}

    usual = written()
    wording.use_marks(",", ".")
    assert written() == usual


def test_the_memo_follows_the_locale_but_its_coordinates_do_not(csdesk):
    wording.use_marks(",", ".")
    csdesk(f"train {DATA} -o m.csmodel")
    csdesk("report m.csmodel -o memo.html")
    memo = Path("memo.html").read_text("utf-8")
    for text in ("0,6 \N{MULTIPLICATION SIGN} “amount”", "sample share 1,0"):
        assert text in memo
    chart = b64decode(re.findall('base64,([^"]+)', memo)[2]).decode()
    assert re.search(r'<circle cx="\d+\.\d"', chart)


def test_the_names_of_segments_follow_the_locale():
    wording.use_marks(",", ".")
    names, _ = divide(dataset_of(loans()).train, "income", NO_NAMES)
    assert "," in names[0]
    assert "." not in "".join(names)


@pytest.mark.parametrize(
    ("values", "unit", "texts"),
    [
        ([0.0486, 0.62, 3.28], "", ["0.049", "0.620", "3.280"]),
        ([0.0486, -0.62, 3.28], "NT$", ["NT$0.05", "-NT$0.62", "NT$3.28"]),
        ([25_000.4, 11_000, -0.2], "hours", ["25,000 hours", "11,000 hours", "0 hours"]),
        ([0, 5], "€", ["€0", "€5"]),
    ],
)
def test_sums_that_stand_together_have_the_same_decimals(values, unit, texts):
    assert list(map(wording.amounts_like(values, unit), values)) == texts

import gzip

import pytest

from csdesk.cli.main import main
from csdesk.engine.base import memory
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables import pieces
from tests.support import loans


def frame():
    notes = ["plain", 'two\nlines, "quoted"', "Müller, Jörg", ""]
    return loans().assign(note=["plain"] * 300 + notes * 75)


def with_totals():
    rows = frame()
    sums = f"Total,{rows.income.sum():.1f},{rows.amount.sum()},,{rows.branch.sum()},,,\n"
    return rows.to_csv(index=False) + sums


FILES = {
    "plain": lambda: frame().to_csv(index=False).encode(),
    "gzip": lambda: gzip.compress(frame().to_csv(index=False).encode()),
    "utf-16": lambda: frame().to_csv(index=False, sep="\t").encode("utf-16"),
    "late accents": lambda: frame().to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "parquet": lambda: frame().to_parquet(),
    "old line ends": lambda: loans().to_csv(index=False, lineterminator="\r").encode(),
    "title and totals": lambda: ("Loans of May\n\n" + with_totals()).encode(),
}


@pytest.fixture
def score(loans_file, tmp_path, capsys):
    model, output = str(tmp_path / "model"), tmp_path / "scored.csv"
    main(["train", str(loans_file), "--target=status", "--trees=5", "--prune=none", "-o", model])

    def run(path):
        capsys.readouterr()
        output.unlink(missing_ok=True)
        main(["score", model, str(path), "-o", str(output)])
        return output.exists() and output.read_bytes(), *capsys.readouterr()

    return run


@pytest.mark.parametrize("kind", FILES)
def test_scoring_in_pieces_gives_the_same_file(kind, write, score, monkeypatch):
    path = write(FILES[kind]())
    whole, summary, _ = score(path)
    assert "600 rows" in summary
    monkeypatch.setattr(pieces, "PIECE_BYTES", 8001 if kind == "utf-16" else 4001)
    assert len(list(pieces.read_pieces(path, Runner(), ()))) > 2
    assert score(path)[:2] == (whole, summary)


def test_a_late_fault_is_named_by_its_line_and_leaves_no_file(write, score, monkeypatch):
    lines = loans().to_csv(index=False).splitlines()
    lines[500] += ",one,too many"
    monkeypatch.setattr(pieces, "PIECE_BYTES", 4001)
    written, _, complaint = score(write("\n".join(lines)))
    assert "Line 501 " in complaint
    assert not written


def test_a_file_too_large_to_train_on_is_refused_but_scored(write, score, monkeypatch, capsys):
    large = write(loans(6000).to_csv(index=False))
    monkeypatch.setattr(pieces, "PIECE_BYTES", 40_001)
    monkeypatch.setattr(memory, "free_memory", lambda: 400_000)  # enough for the model alone
    assert main(["inspect", str(large)]) == 2
    assert "400 kB is free. Train on fewer rows" in capsys.readouterr().err
    assert "6,000 rows" in score(large)[1]

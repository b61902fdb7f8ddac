"""Builds dist/csdesk, a folder that runs with no Python and no network, and then trains in it.

Run as `python bundle/build.py`, in a fresh environment with `pip install ".[bundle]"`, on the kind
of system that the folder is for.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import PyInstaller.__main__
import pyreadstat

HERE = Path(__file__).resolve().parent
DIST = HERE.parent / "dist"
EXAMPLES = HERE.parent / "resources" / "examples"
WITH_SYMBOLS = (
    "llvmlite/binding/*.so",
    "libpython*",
    "python3*/lib-dynload/*.so",
    "pyarrow/*.so*",
    "pyreadstat/*.so",
)


def build(scratch: Path) -> Path:
    spec = HERE / "csdesk.spec"
    PyInstaller.__main__.run([str(spec), "-y", f"--distpath={DIST}", f"--workpath={scratch}"])
    (DIST / "csdesk" / "_internal" / "csdesk" / "resources" / "kernels").mkdir()
    if sys.platform == "linux":
        shrink(DIST / "csdesk" / "_internal")
    return DIST / "csdesk" / "csdesk"


def shrink(folder: Path) -> None:
    """Linux's wheels keep their symbols, and LLVM alone would be a quarter of the folder."""
    files = [
        file for pattern in WITH_SYMBOLS for file in folder.glob(pattern) if not file.is_symlink()
    ]
    subprocess.run(["strip", "--strip-unneeded", *files], check=True)
    llvm = folder / "llvmlite" / "binding" / "libllvmlite.so"
    llvm.with_suffix(".so.zst").write_bytes(pa.Codec("zstd", 19).compress(llvm.read_bytes()))
    llvm.write_bytes(b"")  # launch.py unpacks the other in its place


def write_samples(folder: Path) -> list[str]:
    """Write one table in each kind of file that users bring, and return their names."""
    days = pd.date_range("2024-01-01", periods=60, freq="5D")
    frame = pd.DataFrame({"opened": days, "town": ["Zürich", "Bern"] * 30, "age": range(20, 80)})
    # A word that no language knows makes the reader go through the month names of them all.
    with_a_word = frame.assign(opened=[*days.strftime("%d %b %Y")[1:], "pending"])
    writers = {
        "western.csv": partial(with_a_word.to_csv, index=False, sep=";", encoding="cp1252"),
        "unicode.txt": partial(frame.to_csv, index=False, sep="\t", encoding="utf-16"),
        "packed.csv.gz": partial(frame.to_csv, index=False),
        "table.xlsx": partial(frame.to_excel, index=False, engine="xlsxwriter"),
        "table.parquet": frame.to_parquet,
        "table.sav": partial(pyreadstat.write_sav, frame),
        "table.dta": partial(pyreadstat.write_dta, frame),
        "table.xpt": partial(pyreadstat.write_xport, frame),
    }
    for name, write in writers.items():
        write(folder / name)
    return list(writers)


def try_out(program: Path, scratch: Path) -> None:
    """PyInstaller cannot see every import, so each command that has its own is run.

    That also compiles the kernels, which stay in the folder.
    """
    environment = {name: value for name, value in os.environ.items() if "PYTHON" not in name}

    def run(*arguments: object) -> bytes:
        command = [program, *map(str, arguments)]
        return subprocess.check_output(command, cwd=scratch, env=environment | {"PATH": ""})

    table, costs = EXAMPLES / "german_credit.csv", EXAMPLES / "german_credit_costs.csv"
    train = "train", table, "--target", "creditability", "--costs", costs, "--json", "-o", "model"
    run(*train, "--engine", "sklearn", "--calibrate", "isotonic")
    for options in (
        "--risk cost --prune global",
        "--prune independent",
        "--prune laplace",
        "--rules 6 --monotone credit_amount=up",
        "--at-most deny=30% --recall deny=20%",
    ):
        run(*train, *options.split())
    run("train", table, "--target", "purpose", "--trees", 10, "-o", "model")
    trained = json.loads(run(*train))
    for name in write_samples(scratch):
        types = [column["type"] for column in json.loads(run("inspect", name, "--json"))["columns"]]
        if types != ["date", "category", "number"]:
            raise SystemExit(f"The bundle reads {name} as {types}.")
    for name in ("decided.xlsx", "decided.parquet"):
        run("score", "model", table, "--rank", "--reasons", 2, "-o", name)
        run("inspect", name)
    for kind in ("python", "onnx", "excel"):
        run("export", "model", "--format", kind, "--check", table, "-o", f"model.{kind}")
    run("export", "model", "--format", "sql", "--dialect", "sqlite", "--check", table, "-o", "sql")
    run("report", "model", "-o", "memo.pdf")
    frame = pd.read_csv(table)
    frame[:600].to_csv(scratch / "old.csv", index=False)
    frame[600:].to_csv(scratch / "new.csv", index=False)
    run("train", "old.csv", "--like", "model", "-o", "earlier")
    run("evaluate", "earlier", "new.csv", "--against-score", "age_in_years", "--report", "c.docx")
    size = sum(file.lstat().st_size for file in program.parent.rglob("*")) / 1e6
    print(f"{program.parent} takes {size:.0f} MB.")
    print(f"{program} works: it trained a forest of {trained['leaves']} leaves.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        try_out(build(Path(folder)), Path(folder))

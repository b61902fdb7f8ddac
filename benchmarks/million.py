"""A million rows from file to model and from file to file, against pandas and LightGBM.

Run as `python benchmarks/million.py`. It needs no data and takes about five minutes. Each figure is
one whole process.
"""

import json
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.datasets import make_classification
from timing import run_python

PEER_TRAINING = """
import lightgbm, pandas
from sklearn.model_selection import train_test_split
rows = pandas.read_csv("table.csv")
X, test_X, y, test_y = train_test_split(rows.drop(columns="target"), rows.target, random_state=0)
print(lightgbm.LGBMClassifier(n_estimators=500, verbose=-1).fit(X, y).score(test_X, test_y))
"""
PEER_SCORING = "import pandas; pandas.read_csv('table.csv').to_csv('copy.csv', index=False)"


def write_table(path: Path, rows: int) -> None:
    matrix, outcomes = make_classification(
        rows, 30, n_informative=15, flip_y=0.05, weights=[0.85], random_state=0
    )
    frame = pd.DataFrame(matrix.round(4)).add_prefix("x").assign(target=outcomes)
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path)


def main(folder: Path) -> None:
    def csdesk(line: str) -> tuple[float, float, str]:
        return run_python(["-m", "csdesk", *line.split()], folder)

    train = "train table.csv --target target --json -o model"
    write_table(folder / "table.csv", 1000)
    with tempfile.TemporaryDirectory() as cache:
        first, later = (
            run_python(["-m", "csdesk", *train.split()], folder, NUMBA_CACHE_DIR=cache)[0]
            for _ in range(2)
        )
    print(f"The first training after installing takes {first - later:.0f} s more than a later one")
    csdesk(train)  # compiles the kernels
    write_table(folder / "table.csv", 1_000_000)
    for title, line, peer in (
        ("Training", train, PEER_TRAINING),
        ("Scoring", "score model table.csv -o out.csv", PEER_SCORING),
    ):
        (seconds, peak, said), theirs = csdesk(line), run_python(["-c", peer], folder)
        print(
            f"{title}: {seconds:.1f} s and {peak:.2f} GB, {seconds / theirs[0]:.2f} times as long"
        )
        print(f"  The peer: {theirs[0]:.1f} s and {theirs[1]:.2f} GB")
        if line is train:
            facts = json.loads(said)
            accuracies = facts["test"]["accuracy"], float(theirs[2])
            print(facts["leaves"], "leaves, accuracy {:.4f} against {:.4f}".format(*accuracies))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

"""Opening a clean CSV file of 1,000,000 rows by 30 columns, against pandas."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from tables import synthetic
from timing import alternate

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.roles import Roles, suggest_roles
from csdesk.engine.data.tables.reading import read_table

ROWS = 1_000_000


def mixed(numbers: pd.DataFrame) -> pd.DataFrame:
    """Short decimals, whole numbers, labels and a date, as an office would have them."""
    words = np.array(["north", "south", "east", "west", "centre"])
    frame = numbers.round(2)
    for name in frame.columns[:8]:
        frame[name] = (100 * frame[name]).astype(int)
    for name in frame.columns[8:16]:
        frame[name] = words[(100 * frame[name]).astype(int) % len(words)]
    return frame.assign(x29=(np.datetime64("2022-01-01") + np.arange(ROWS) % 900).astype(str))


def load(path: Path) -> Roles:
    return suggest_roles(read_table(path, Runner()))


if __name__ == "__main__":
    precise = synthetic(ROWS).drop(columns="x0")
    for title, frame in (("Numbers in full", precise), ("Mixed columns", mixed(precise))):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "table.csv")
            pyarrow.csv.write_csv(
                pa.Table.from_pandas(frame), file, pyarrow.csv.WriteOptions(quoting_style="none")
            )
            (ours, peer), _ = alternate(
                [partial(load, file), lambda file=file: pd.read_csv(file).size], 3
            )
            print(f"{title}: {ours:.1f} s, {ours / peer:.2f} of the time of pandas.read_csv")

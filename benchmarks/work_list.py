"""The time and the memory that reasons and ranks add to scoring a large file.

Run as `python benchmarks/work_list.py`. It needs no data and takes about ten minutes.
"""

import tempfile

import pyarrow as pa
import pyarrow.csv
from tables import synthetic
from timing import run_python

ROWS = 1_000_000
TRAINING_ROWS = 50_000


def csdesk(line: str, folder: str) -> tuple[float, float]:
    """The seconds that the command takes, and its greatest resident memory in GB."""
    return run_python(["-m", "csdesk", *line.split()], folder)[:2]


def main() -> None:
    rows = pa.Table.from_pandas(synthetic(TRAINING_ROWS + ROWS).round(4))
    past, new = rows[:TRAINING_ROWS], rows[TRAINING_ROWS:]
    with tempfile.TemporaryDirectory() as folder:
        for name, table in (("past", past), ("new", new), ("twice", pa.concat_tables([new, new]))):
            pyarrow.csv.write_csv(table, f"{folder}/{name}.csv")
        for model, prune in (("recommended", "auto"), ("unpruned", "none")):
            csdesk(f"train past.csv --target target --prune {prune} -o {model}", folder)
            csdesk(f"score {model} past.csv --reasons 1 -o out.csv", folder)  # compiles the kernels
            options = "", "--reasons 4", "--rank --reasons 4"
            runs = [
                csdesk(f"score {model} new.csv {flags} -o out.csv", folder) for flags in options
            ]
            for given, (seconds, peak) in zip(options, runs, strict=True):
                ratio = seconds / runs[0][0]
                print(f"{model} {given}: {seconds:.0f} s, {ratio:.2f} times, {peak:.2f} GB")
        _, peak = csdesk("score recommended twice.csv --rank --reasons 4 -o out.csv", folder)
        print(f"recommended --rank --reasons 4 on twice the rows: {peak:.2f} GB")


if __name__ == "__main__":
    main()

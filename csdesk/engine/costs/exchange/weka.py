"""Weka's .cost files: the size, then a square of costs, with % before comments and no names."""

from pathlib import Path

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, quote
from csdesk.engine.costs.editing import transpose
from csdesk.engine.costs.exchange.matching import Unmatched
from csdesk.engine.costs.exchange.notation import standardise
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.tables.formats.text import read_utf8


def read_weka_costs(path: Path, dataset: Dataset) -> Unmatched:
    """Read a Weka cost file, whose orientation and classes the user has yet to confirm."""
    name = quote(path.name)
    classes = dataset.classes
    lines = (line.partition("%")[0].split() for line in read_utf8(path).decode().splitlines())
    size, *rows = [words for words in lines if words] or [[]]
    if size != [str(len(rows))] * 2 or any(len(row) != len(rows) for row in rows):
        raise InputError(
            f"{name} is not a Weka cost file. One starts with its size, such as “2 2”, and goes on "
            "with that many rows of that many costs."
        )
    if len(rows) != len(classes):
        raise InputError(
            f"{name} is for {count(len(rows), 'class', 'classes')}, but {quote(dataset.target)} "
            f"has {len(classes)}."
        )
    names = tuple(f"class {number}" for number in range(1, len(rows) + 1))
    cells = tuple(tuple(standardise(row, trust_points=True)) for row in rows)
    as_written = CostTable(names, names, cells)
    return Unmatched(
        f"{name} does not name its classes. Weka takes them in the order of the data file's "
        "header, and writes a row for each true class, although some of its documentation says "
        "the opposite. Check that the result below says what you mean.",
        {
            "the true class, as Weka has it": transpose(as_written),
            "the predicted class": as_written,
        },
        classes,
        question="Each row of the file is",
    )

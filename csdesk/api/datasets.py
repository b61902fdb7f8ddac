"""Arrays of numbers as the engine's dataset."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from csdesk.engine.arrays import Floats, Ints
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.options import ColumnType
from csdesk.engine.data.split import SplitMethod
from csdesk.engine.data.table import Column, ColumnSpec, Table


def dataset_of(
    matrix: Floats, names: Sequence[str], outcomes: Ints, classes: Sequence[str]
) -> Dataset:
    matrix, no_text = np.array(matrix, dtype=np.float64, order="C"), pd.Series([], dtype="str")
    specs = [ColumnSpec(name, ColumnType.NUMBER, ".") for name in names]
    readable = np.zeros(len(matrix), np.bool_)
    table = Table(
        "X",
        tuple(
            Column(spec, no_text, values, readable)
            for spec, values in zip(specs, matrix.T, strict=True)
        ),
    )
    train = Cases(
        table, np.arange(len(matrix)), matrix, outcomes.astype(np.int64), np.ones(len(matrix))
    )
    return Dataset(
        "y", tuple(classes), tuple(map(Feature, specs)), train, None, SplitMethod.NONE, ()
    )

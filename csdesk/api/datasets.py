"""Arrays of numbers as the engine's dataset."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.encoding import Feature, span_of
from csdesk.engine.data.split import SplitMethod
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.quantities import PLAIN
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table


def dataset_of(
    matrix: Floats, names: Sequence[str], outcomes: Ints, classes: Sequence[str]
) -> Dataset:
    """Wrap a matrix of numbers as a dataset in which every row is a training row.

    `names` are those of the columns, and `outcomes` has each row's position in `classes`.
    """
    matrix = np.array(matrix, dtype=np.float64, order="C")
    rows = len(matrix)
    specs = [ColumnSpec(name, ColumnType.NUMBER, ".", units=PLAIN) for name in names]
    no_text = pd.Series([], dtype="str")
    unreadable = np.zeros(rows, np.bool_)
    columns = (
        Column(spec, no_text, matrix[:, index], unreadable) for index, spec in enumerate(specs)
    )
    table = Table("X", tuple(columns))
    train = Cases(table, np.arange(rows), matrix, outcomes.astype(np.int64), np.ones(rows))
    features = tuple(
        Feature(spec, span=span_of(matrix[:, index])) for index, spec in enumerate(specs)
    )
    return Dataset(
        target="y",
        classes=tuple(classes),
        features=features,
        train=train,
        test=None,
        split=SplitMethod.NONE,
        findings=(),
    )


def check_max_leaves(most: object) -> None:
    """Raise `InputError` unless `max_leaves` was given as None or a whole number above 0."""
    if most is not None and not (isinstance(most, Integral) and int(most) > 0):
        raise InputError(f"max_leaves must be a whole number above 0, not {most!r}.")

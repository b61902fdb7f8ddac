"""Comparing an export with csdesk itself, row by row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.dates import SECONDS_PER_DAY
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table
from csdesk.engine.model.model import Model

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Agreement:
    rows: int
    matching: int
    greatest_gap: float  # in a probability

    @property
    def is_whole(self) -> bool:
        return self.matching == self.rows and self.greatest_gap <= TOLERANCE


def select_rows(model: Model, table: Table, rows: Ints | slice) -> Table:
    """These rows of the table, with the model's columns alone."""
    table.require([spec.name for spec in model.columns])

    def select(spec: ColumnSpec) -> Column:
        whole = table.column(spec.name)
        return Column(spec, whole.cells.iloc[rows], whole.values[rows], whole.unreadable[rows])

    return Table(table.name, tuple(map(select, model.columns)))


def typed_frame(table: Table) -> pd.DataFrame:
    """The table as a database would hold it."""

    def typed(column: Column) -> object:
        if column.type is ColumnType.CATEGORY:
            labels = column.cells.str.strip()
            return labels.mask(labels == "").array
        if column.type is ColumnType.DATE:
            milliseconds = np.round(column.values * (1000 * SECONDS_PER_DAY))
            return pd.to_datetime(milliseconds, unit="ms").as_unit("us")
        return column.values

    return pd.DataFrame({each.name: typed(each) for each in table.columns})


def compare(model: Model, table: Table, result: pd.DataFrame, runner: Runner) -> Agreement:
    own = model.without_limit().decide(table, runner)
    names = np.array([*model.costs.actions, ""], dtype=object)[own.actions]
    theirs: Floats = result[[f"p_{name}" for name in model.predictor.classes]].to_numpy(float)
    gap = np.nan_to_num(np.abs(theirs - own.probabilities), nan=1.0).max()
    matching = result["decision"].fillna("").to_numpy(object) == names
    return Agreement(table.rows, int(matching.sum()), float(gap))

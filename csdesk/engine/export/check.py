"""Comparing an export with csdesk itself, row by row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from csdesk.engine.arrays import Floats, Ints
from csdesk.engine.data.options import ColumnType
from csdesk.engine.data.table import Column, ColumnSpec, Table
from csdesk.engine.model import Model
from csdesk.engine.runner import Runner

TOLERANCE = 1e-9
_MADE_UP_ROWS = 300
_MILLISECONDS_PER_DAY = 86_400_000
_USUAL_DAY = 19_000.0


@dataclass(frozen=True)
class Agreement:
    rows: int
    matching: int
    greatest_gap: float  # in a probability

    @property
    def is_whole(self) -> bool:
        return self.matching == self.rows and self.greatest_gap <= TOLERANCE


def select_rows(model: Model, table: Table, rows: Ints | slice) -> Table:
    """Of the model's columns alone."""
    table.require([spec.name for spec in model.columns])
    own = ((spec, table.column(spec.name)) for spec in model.columns)
    return Table(
        table.name,
        tuple(
            Column(spec, each.cells.iloc[rows], each.values[rows], each.unreadable[rows])
            for spec, each in own
        ),
    )


def make_up_cases(model: Model) -> Table:
    """With values on the model's thresholds and beside them, gaps, and labels that it never saw."""
    random, splits = np.random.default_rng(0), model.forest.splits

    def make_up(spec: ColumnSpec) -> Column:
        at = next((at for at, each in enumerate(model.features) if each.spec == spec), None)
        cells = pd.Series([""] * _MADE_UP_ROWS, dtype="str")
        if spec.type is ColumnType.CATEGORY:
            levels = model.features[at or 0].levels
            cells = pd.Series(
                random.choice(
                    np.array([*levels, *levels, "", "never seen"], object), _MADE_UP_ROWS
                ),
                dtype="str",
            )
            values = np.where(cells == "", np.nan, 0.0)
        else:
            marks = splits.threshold[(splits.feature == at) & (np.abs(splits.threshold) < 1e30)]
            usual = [_USUAL_DAY] if spec.type is ColumnType.DATE else [1.0, 20.0, 500.0]
            values = random.choice(marks if len(marks) else np.array(usual), _MADE_UP_ROWS)
            values += random.choice([0, 0, 0, 0.3, -0.3, 1, -1, np.nan], _MADE_UP_ROWS)
            if spec.type is ColumnType.DATE:
                values = np.round(values * 86_400) / 86_400
            values[np.isin(values, spec.missing_values)] = np.nan
        return Column(spec, cells, values, np.zeros(_MADE_UP_ROWS, np.bool_))

    return Table("made-up cases", tuple(map(make_up, model.columns)))


def typed_frame(table: Table) -> pd.DataFrame:
    """As a database would hold it."""

    def typed(column: Column) -> object:
        if column.type is ColumnType.CATEGORY:
            return column.cells.str.strip().mask(column.cells.str.strip() == "").array
        if column.type is ColumnType.DATE:
            return pd.to_datetime(
                np.round(column.values * _MILLISECONDS_PER_DAY), unit="ms"
            ).as_unit("us")
        return column.values

    return pd.DataFrame({each.name: typed(each) for each in table.columns})


def compare(model: Model, table: Table, result: pd.DataFrame, runner: Runner) -> Agreement:
    own = model.decide(table, runner)
    names = np.array([*model.rule.table.actions, ""], dtype=object)[own.actions]
    theirs: Floats = result[[f"p_{name}" for name in model.classes]].to_numpy(float)
    gap = np.nan_to_num(np.abs(theirs - own.probabilities), nan=1.0).max()
    return Agreement(
        table.rows, int((result["decision"].fillna("").to_numpy(object) == names).sum()), float(gap)
    )

"""Cases to check an export on when the user gives none."""

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.tables.cells import Cells, as_cells
from csdesk.engine.data.tables.dates import SECONDS_PER_DAY
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table
from csdesk.engine.model.model import Model

_ROWS = 300
_USUAL_DAY = 19_000.0


def make_up_cases(model: Model) -> Table:
    """With values on the model's thresholds and beside them, gaps, and labels that it never saw."""
    random = np.random.default_rng(0)
    columns = []
    for spec in model.columns:
        make_up = _made_up_labels if spec.type is ColumnType.CATEGORY else _made_up_values
        columns.append(Column(spec, *make_up(model, spec, random), np.zeros(_ROWS, bool)))
    return Table("made-up cases", tuple(columns))


def _made_up_labels(
    model: Model, spec: ColumnSpec, random: np.random.Generator
) -> tuple[Cells, Floats]:
    levels = next((each.levels for each in model.predictor.features if each.spec == spec), ())
    labels = np.array([*levels, *levels, "", "never seen"], object)
    cells = as_cells(random.choice(labels, _ROWS))
    return cells, np.where(cells == "", np.nan, 0.0)


def _made_up_values(
    model: Model, spec: ColumnSpec, random: np.random.Generator
) -> tuple[Cells, Floats]:
    splits = model.predictor.forest.splits
    is_date = spec.type is ColumnType.DATE
    feature = next(
        (at for at, each in enumerate(model.predictor.features) if each.spec == spec), None
    )
    marks = splits.threshold[(splits.feature == feature) & (np.abs(splits.threshold) < 1e30)]
    if not len(marks):
        marks = np.array([_USUAL_DAY] if is_date else [1.0, 20.0, 500.0])
    values = random.choice(marks, _ROWS)
    values += random.choice([0, 0, 0, 0.3, -0.3, 1, -1, np.nan], _ROWS)
    if is_date:
        values = np.round(values * SECONDS_PER_DAY) / SECONDS_PER_DAY
    values[np.isin(values, spec.missing_values)] = np.nan
    return as_cells([""] * _ROWS), values

"""Comparing an export with csdesk itself, row by row, on the user's cases or on made-up ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.tables.cells import Cells, as_cells
from csdesk.engine.data.tables.dates import SECONDS_PER_DAY
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.model import Model

TOLERANCE = 1e-9
_ROWS = 300
_USUAL_DAY = 19_000.0


@dataclass(frozen=True)
class Agreement:
    rows: int
    matching: int  # the decisions that `score` writes for these rows as one batch
    greatest_gap: float  # in a probability
    # For an export that decides each case alone under limits, and so cannot match in every row:
    matching_alone: int | None = None  # csdesk's own decisions by the same cut-offs
    used: tuple[float, ...] = ()  # of each limit by the export, in the terms of its amount

    @property
    def is_whole(self) -> bool:
        matching = self.matching if self.matching_alone is None else self.matching_alone
        return matching == self.rows and self.greatest_gap <= TOLERANCE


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


def compare(
    model: Model, table: Table, result: pd.DataFrame, runner: Runner, is_exact: bool = True
) -> Agreement:
    """An exact export keeps these rows to the model's limits, as one batch."""
    policy, claims = model.policy, model.claims(table, runner)
    theirs: Floats = result[[f"p_{name}" for name in model.predictor.classes]].to_numpy(float)
    gap = float(np.nan_to_num(np.abs(theirs - claims.probabilities), nan=1.0).max())
    names = np.array([*model.costs.actions, ""], dtype=object)
    decisions = result["decision"].fillna("").to_numpy(object)
    matching = int((decisions == names[policy.choose(claims).actions]).sum())
    if is_exact or not policy.limits:
        return Agreement(table.rows, matching, gap)
    alone, problem = policy.choose_by_cutoffs(claims), policy.problem(claims)
    totals = problem.used(alone[alone != UNDECIDED]).tolist()

    def in_its_terms(limit: Limit, use: Floats, used: float) -> float:
        whole = use.sum() if limit.kind is LimitKind.RECALL else len(problem.sizes)
        return used if limit.is_per_batch else float(used / (whole or 1))

    used = tuple(map(in_its_terms, policy.limits, problem.uses, totals))
    return Agreement(table.rows, matching, gap, int((decisions == names[alone]).sum()), used)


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

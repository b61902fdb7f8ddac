"""The cases of a check, in the forms in which each engine's users would load them."""

import datetime
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from csdesk.engine.base.arrays import Ints
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.dates import (
    SECONDS_PER_DAY,
    SERIAL_OF_1970,
    ZONED,
    are_compact_dates,
)
from csdesk.engine.data.tables.formats.grid import cell_text
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.quantities import CLOCK
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table
from csdesk.engine.export.inputs import list_inputs
from csdesk.engine.model.model import Model

ROW = "csdesk_row_number"  # the column that numbers the rows, since SQL keeps no order
_MADE_UP_ROWS = 300
_MARKS_IN_A_SPAN = 20
_USUAL_DAY = 19_000.0
_DIGITS = 12  # of a made-up number in a spreadsheet


@dataclass(frozen=True, eq=False)
class Sample:
    """A table with the model's columns alone, and a folder for the engine's files."""

    table: Table
    folder: Path

    @cached_property
    def csv(self) -> Path:
        """The path of a CSV file with the cells as the user wrote them, and the row numbers."""
        cells = pd.DataFrame({column.name: column.cells.array for column in self.table.columns})
        path = self.folder / "cases.csv"
        cells.assign(**{ROW: range(len(cells))}).to_csv(path, index=False, lineterminator="\r\n")
        return path

    @cached_property
    def typed(self) -> Any:
        """The CSV file as an Arrow table, with the narrowest type that holds each column."""
        options = pyarrow.csv.ConvertOptions(
            null_values=[""],
            strings_can_be_null=True,
            true_values=["true", "True", "TRUE"],
            false_values=["false", "False", "FALSE"],
        )
        return pyarrow.csv.read_csv(
            self.csv, None, pyarrow.csv.ParseOptions(newlines_in_values=True), options
        )

    def column_types(self, names: Mapping[str, str]) -> dict[str, str]:
        """Return the engine's type for each column of `typed`.

        `names` has the engine's names for bool, int, double, date, timestamp, zoned and text.
        """

        def kind(arrow_type: Any) -> str:
            return (
                "zoned"
                if getattr(arrow_type, "tz", None)
                else re.split(r"\d|\[", str(arrow_type))[0]
            )

        return {
            field.name: names.get(kind(field.type), names["text"]) for field in self.typed.schema
        }

    def rows(self) -> list[tuple[Any, ...]]:
        """Return the rows with their numbers last. All but numbers and truth values is text."""
        columns = [
            [cell or None for cell in column.cells]
            if pa.types.is_temporal(typed.type)
            else typed.to_pylist()
            for column, typed in zip(self.table.columns, self.typed.columns, strict=False)
        ]
        return list(zip(*columns, range(self.table.rows), strict=True))

    def converted(self) -> dict[str, Any]:
        """Return the columns by name, with numbers and dates as doubles, for ONNX and PMML."""
        return {
            column.name: column.cells.to_numpy(object)
            if column.type is ColumnType.CATEGORY
            else column.values
            for column in self.table.columns
        }

    def pasted(self) -> list[tuple[object, ...]]:
        """Return the rows as a spreadsheet would hold them once pasted.

        It recognises every kind of value but a time with a zone.
        """

        def cells(column: Column, typed: Sequence[object]) -> Sequence[object]:
            if column.type is ColumnType.CATEGORY or ZONED in column.spec.units:
                return typed
            if column.type is ColumnType.DATE and are_compact_dates(column.cells):
                return typed
            values = column.values / 24 if CLOCK in column.spec.units else column.values
            values = values + SERIAL_OF_1970 * (column.type is ColumnType.DATE)
            return list(np.where(np.isnan(values), column.cells.to_numpy(object), values))

        typed_columns = zip(*self.rows(), strict=True)
        pasted_columns = map(cells, self.table.columns, typed_columns)
        return list(zip(*pasted_columns, strict=True))


def select_rows(model: Model, table: Table, rows: Ints | slice) -> Table:
    """Return these rows of the table, with only the model's columns, under its names for them."""
    table.require([spec.name for spec in model.columns])
    named = ((spec.name, table.column(spec.name)) for spec in model.columns)
    columns = tuple(replace(column, spec=replace(column.spec, name=name)) for name, column in named)
    return replace(table, columns=columns).take(np.arange(table.rows)[rows])


def make_up_cases(model: Model, is_rounded: bool = False, is_plain: bool = False) -> Table:
    """Make cases on the model's thresholds and beside them, with gaps and labels it never saw.

    Unless `is_plain`, half of a column is written in the forms that training had. `is_rounded`
    keeps numbers to the digits that a spreadsheet holds.
    """
    random = np.random.default_rng(0)

    def make_up(described: Feature) -> Column:
        spec = described.spec
        levels = described.levels
        mark = "."
        if spec.type is ColumnType.CATEGORY:
            labels = np.array([*levels, *levels, "", "never seen"], object)
            cells = list(random.choice(labels, _MADE_UP_ROWS))
        else:
            values = _near_thresholds(model, described, random)
            if CLOCK in spec.units and described.span:
                values = np.clip(values, *described.span).tolist()
            cells = [_spell(value, spec, is_rounded) for value in values]
            if spec.forms and not is_plain:
                if spec.notation == ",":
                    cells = [cell.replace(".", ",") for cell in cells]
                    mark = ","
                forms = islice(cycle(spec.forms), len(cells[::2]))
                cells[::2] = [_fill_in(form, described, random) for form in forms]
        return read_column(spec.name, as_cells(cells), Clues(mark, spec))[0]

    return Table("made-up cases", tuple(make_up(source.feature) for source in list_inputs(model)))


def _fill_in(form: str, described: Feature, random: np.random.Generator) -> str:
    """Put digits in place of a form's nines, such that a date or a time is a real one."""
    is_date = described.spec.type is ColumnType.DATE
    span = described.span or (0, _USUAL_DAY)

    def digits(nines: re.Match[str]) -> str:
        size = len(nines[0])
        if (
            is_date
            and size in (4, 5, 8)
            and not re.search(r":9+(\.|\S*[+-])$|:9+ [+-]$", form[: nines.start()])
        ):
            day = np.datetime64(int(random.uniform(*span)), "D")
            serial = str(day.astype(np.int64) + SERIAL_OF_1970).zfill(5)
            return serial if size == 5 else str(day).replace("-", "")[:size]
        if is_date or CLOCK in described.spec.units:
            return str(random.integers(1, 13 if size > 1 else 10)).zfill(size)
        return "".join(map(str, random.integers(1, 10, size)))

    return re.sub("9+", digits, form)


def _near_thresholds(model: Model, described: Feature, random: np.random.Generator) -> list[float]:
    """Draw values on and beside a feature's thresholds, and some that are missing."""
    spec = described.spec
    splits = model.predictor.forest.splits
    features = model.predictor.features
    feature = next((at for at, candidate in enumerate(features) if candidate.spec == spec), None)
    marks = splits.threshold[(splits.feature == feature) & (np.abs(splits.threshold) < 1e30)]
    if not len(marks) and described.span:
        marks = np.linspace(*described.span, _MARKS_IN_A_SPAN).round()
    elif not len(marks):
        marks = np.array([_USUAL_DAY] if spec.type is ColumnType.DATE else [1.0, 20.0, 500.0])
    steps = random.choice([0, 0, 0, 0.3, -0.3, 1, -1, np.nan], _MADE_UP_ROWS)
    return list(map(float, random.choice(marks, _MADE_UP_ROWS) + steps))


def _spell(value: float, spec: ColumnSpec, is_rounded: bool) -> str:
    """Write a number, a time or a date as the plain text of a cell."""
    if math.isnan(value):
        return ""
    if spec.type is ColumnType.DATE:
        moment = str(np.datetime64(round(value * SECONDS_PER_DAY), "s"))
        return moment + "Z" if ZONED in spec.units else moment
    if CLOCK in spec.units:
        return cell_text(datetime.timedelta(hours=abs(value)))
    return f"{value:.{_DIGITS - 1 if is_rounded else 16}e}"

"""The recipe: how the columns of a file, and of its history, become those that a model sees."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.data.recipe.evaluate import evaluate
from csdesk.engine.data.recipe.expressions import Steps
from csdesk.engine.data.recipe.formula import Formula, parse_formula, rename_column
from csdesk.engine.data.recipe.history import History
from csdesk.engine.data.recipe.log import Log, Matching
from csdesk.engine.data.recipe.lowering import Lowering, Operand
from csdesk.engine.data.recipe.sources import SourceColumn
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec, Made, Table, made_column


@dataclass(frozen=True)
class Computed:
    """A column that a formula gives."""

    name: str
    formula: str  # as typed, which is the stored form
    part_of: str = ""  # the date, if csdesk added this column as a part of one


@dataclass(frozen=True)
class Recipe:
    """The added columns and the summaries of a history. `fitting.py` finds their sources."""

    steps: tuple[Computed, ...] = ()
    history: History | None = None
    sources: tuple[
        SourceColumn, ...
    ] = ()  # what the steps read: columns of the file, and summaries

    @cached_property
    def _steps(self) -> dict[str, Computed]:
        return {step.name: step for step in self.steps}

    @cached_property
    def _sources(self) -> dict[str, SourceColumn]:
        return {source.spec.name: source for source in self.sources}

    @cached_property
    def _formulas(self) -> dict[str, Formula]:
        """Each step's formula, with the names in it spelled as the columns spell them."""
        names = [*self._sources, *self._steps]

        def parse(step: Computed) -> Formula:
            terms = parse_formula(step.formula, names).terms
            spelled = (
                (find_label(term, names) or term) if isinstance(term, str) else term
                for term in terms
            )
            return Formula(tuple(spelled))

        return {step.name: parse(step) for step in self.steps}

    def step(self, name: str) -> Computed | None:
        """Return the added column with this name, or None."""
        return self._steps.get(name)

    def reads(self, name: str) -> list[str]:
        """List the columns that a column's own formula names."""
        return self._formulas[name].columns if name in self._steps else []

    def lineage(self, names: Iterable[str]) -> list[str]:
        """List these columns and all that they come from, each after those that it reads."""
        found: dict[str, None] = {}

        def visit(name: str, readers: tuple[str, ...]) -> None:
            if name in readers:
                cycle = " reads ".join(map(quote, (*readers[readers.index(name) :], name)))
                raise InputError(f"A column cannot be computed from itself, but {cycle}.")
            if name not in found:
                for read in self.reads(name):
                    visit(read, (*readers, name))
                found[name] = None

        for name in names:
            visit(name, ())
        return list(found)

    def origins(self, *names: str) -> list[str]:
        """List the columns of the file, and the summaries, from which these columns come."""
        return [name for name in self.lineage(names) if name not in self._steps]

    def only(self, names: Iterable[str]) -> "Recipe":
        """Return the part of the recipe that these columns need."""
        needed = set(self.lineage(names))
        history = self.history
        if history:
            summaries = tuple(summary for summary in history.summaries if summary.name in needed)
            is_needed = summaries or history.is_one_per_key
            history = replace(history, summaries=summaries) if is_needed else None
        if history:
            needed.update(self.lineage([*history.case_columns, *self.added_to_log(history)]))
        return Recipe(
            tuple(step for step in self.steps if step.name in needed),
            history,
            tuple(source for source in self.sources if source.spec.name in needed),
        )

    def added_to_log(self, history: History) -> list[str]:
        """List the added columns that a history reads in its log."""
        return [name for name in history.log_columns if history.has_own_columns and self.step(name)]

    @property
    def specs(self) -> list[ColumnSpec]:
        """How the columns that it reads in a file of cases were read in training."""
        of_history = self.history.case_specs if self.history else ()
        return [*(source.spec for source in self.sources), *of_history]

    @property
    def log_specs(self) -> list[ColumnSpec]:
        """How the columns that it reads in the file of the history were read in training."""
        if self.history is None:
            return []
        origins = self.origins(*self.added_to_log(self.history))
        return [*self.history.log_specs, *(self._sources[name].spec for name in origins)]

    @property
    def history_origins(self) -> list[str]:
        """The columns that the file of the history must have."""
        if self.history is None:
            return []
        columns = self.history.log_columns
        return self.origins(*columns) if self.history.has_own_columns else columns

    def lower(
        self, names: Iterable[str], inputs: Mapping[str, Operand], lowering: Lowering
    ) -> dict[str, Operand]:
        """Add the steps that work out these columns from their origins, which are the inputs.

        Return the operands by name: the inputs, and every column that was worked out.
        """
        operands = dict(inputs)
        for name in filter(self.step, self.lineage(names)):
            try:
                result = self._formulas[name].lower(lambda read: operands[str(read)], lowering)
            except InputError as error:
                raise InputError(f"The column {quote(name)}: {error}") from None
            result = lowering.as_column(result)
            operands[name] = replace(
                result, spec=ColumnSpec(name, result.type or ColumnType.NUMBER)
            )
        return operands

    def compute(self, table: Table, names: Iterable[str] | None = None) -> Table:
        """Add these columns to the table, or by default all whose origins it has."""
        done = {column.name for column in table.columns if column.made is Made.BY_FORMULA}
        if names is None:
            names = (name for name in self._steps if table.has(*self.origins(name)))
        if not (wanted := [name for name in names if self.step(name) and name not in done]):
            return table
        table.require(origins := self.origins(*wanted))
        inputs = {
            f"input__{position}": self._sources[name] for position, name in enumerate(origins)
        }
        lowering = Lowering(Steps())
        operands = {source.spec.name: source.operand(key) for key, source in inputs.items()}
        operands = self.lower(wanted, operands, lowering)
        values = {key: source.values(table) for key, source in inputs.items()}
        results = evaluate(lowering.steps, values, [operands[name].value for name in wanted])
        return table.with_columns(
            _as_column(self._steps[name], operands[name], result, table.rows)
            for name, result in zip(wanted, results, strict=True)
        )

    def open_log(self, *tables: Table) -> Log:
        """Prepare the tables of the history for summarising."""
        assert self.history
        added = self.added_to_log(self.history)
        return Log(self.history, [self.compute(table, added) for table in tables])

    def apply(
        self, table: Table, log: Log | None = None, matching: Matching | None = None
    ) -> Table:
        """Add the summaries of the log, and then every column whose origins are there."""
        if log:
            history = log.history
            own_date = [history.log_date] if history.is_own else []
            dated = [name for name in own_date if table.has(*self.origins(name))]
            placed = self.compute(table, [*history.case_columns, *dated])
            table = table.with_columns(log.summarise(placed, matching or Matching()))
        return self.compute(table)

    def renamed(self, old: str, new: str) -> "Recipe":
        """Return the recipe with a new name for an added column, in every place that reads it."""

        def follow(name: str) -> str:
            return new if name == old else name

        steps = tuple(
            Computed(follow(step.name), rename_column(step.formula, old, new))
            for step in self.steps
        )
        if history := self.history:
            history = replace(
                history, key=follow(history.key), moment_column=follow(history.moment_column)
            )
        if history and history.has_own_columns:
            history = replace(
                history,
                log_key=follow(history.log_key),
                log_date=follow(history.log_date),
                summaries=tuple(
                    replace(summary, column=follow(summary.column)) for summary in history.summaries
                ),
            )
        return Recipe(steps, history)

    def with_steps(self, steps: Sequence[Computed]) -> "Recipe":
        """Return the recipe with these steps, each in the place of any that has its name."""
        merged = dict(self._steps)
        for step in steps:
            name = find_label(step.name, list(merged)) or step.name
            merged[name] = replace(step, name=name)
        return replace(self, steps=tuple(merged.values()))


NO_RECIPE = Recipe()


def _as_column(step: Computed, operand: Operand, result: Floats, rows: int) -> Column:
    """Make a step's result into a column. A single value is repeated for every row."""
    values = (result if len(result) == rows else np.repeat(result, rows)) + 0.0  # and -0 is 0
    kind = operand.type or ColumnType.NUMBER
    return made_column(step.name, values, Made.BY_FORMULA, kind, operand.labels, step.part_of)

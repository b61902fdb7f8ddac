"""What the user changes about a table before learning from it: which rows, and which classes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote, with_marks
from csdesk.engine.data.campaign import Acted
from csdesk.engine.data.recipe.formula import spell_column, spell_text, try_formula
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.dates import read_dates
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.tables.numbers import read_numbers
from csdesk.engine.data.tables.options import ColumnType, DateOrder
from csdesk.engine.data.tables.table import Column, Table
from csdesk.engine.data.target import find_class


class Relation(StrEnum):
    """How a condition of the row filter compares a column with a value."""

    IS = "is"
    IS_NOT = "is not"
    AT_LEAST = "is at least"
    AT_MOST = "is at most"
    ABOVE = "is above"
    BELOW = "is below"
    MISSING = "is missing"
    PRESENT = "is not missing"

    @property
    def takes_a_value(self) -> bool:
        return self not in (Relation.MISSING, Relation.PRESENT)

    def suits(self, kind: ColumnType) -> bool:
        """Whether the relation can test a column of this type. Labels have no order."""
        is_unordered = self in (Relation.IS, Relation.IS_NOT) or not self.takes_a_value
        return is_unordered or kind is not ColumnType.CATEGORY


_TESTS: dict[Relation, Callable[[Floats, float], Bools]] = {
    Relation.IS: np.equal,
    Relation.IS_NOT: np.not_equal,
    Relation.AT_LEAST: np.greater_equal,
    Relation.AT_MOST: np.less_equal,
    Relation.ABOVE: np.greater,
    Relation.BELOW: np.less,
    Relation.MISSING: lambda values, _: np.isnan(values),
    Relation.PRESENT: lambda values, _: ~np.isnan(values),
}


_SIGNS = {
    Relation.IS: "=",
    Relation.IS_NOT: "<>",
    Relation.AT_LEAST: ">=",
    Relation.AT_MOST: "<=",
    Relation.ABOVE: ">",
    Relation.BELOW: "<",
}


@dataclass(frozen=True)
class Condition:
    """One test of the row filter, such as "age is at least 18"."""

    column: str
    relation: Relation
    value: str = ""  # a label, a number with a decimal point, or a date as 2025-12-31

    def holds(self, table: Table) -> Bools:
        """Mark the rows that meet the condition.

        A missing cell meets only "is missing" and "is not".
        """
        column = table.column(self.column)
        if not self.relation.suits(column.type):
            raise InputError(
                f"The filter cannot test that {quote(column.name)} {self.relation} "
                f"{quote(self.value)}, because that column holds labels, which have no order."
            )
        value = self._read_value(column) if self.relation.takes_a_value else np.nan
        # A day includes all of its hours.
        is_day = column.type is ColumnType.DATE and value % 1 == 0
        return _TESTS[self.relation](np.floor(column.values) if is_day else column.values, value)

    def as_formula(self, table: Table) -> str:
        """Write the condition as a formula, which is blank where the column is."""
        name = spell_column(self.column)
        if not self.relation.takes_a_value:
            negation = "not " if self.relation is Relation.PRESENT else ""
            return f"{negation}missing({name})"
        formula = try_formula(self.value)
        is_number = table.column(self.column).type is ColumnType.NUMBER
        is_bare = is_number and formula and formula.constant is not None
        value = self.value if is_bare or not self.value else spell_text(self.value)
        return f"{name} {_SIGNS[self.relation]} {value}"

    def _read_value(self, column: Column) -> float:
        """Return the value as the column would hold it, or NaN for a label that it lacks."""
        if column.type is ColumnType.CATEGORY:
            level = find_class(self.value, column.levels)
            return np.nan if level is None else column.levels.index(level)
        text = as_cells([self.value])
        is_date = column.type is ColumnType.DATE
        value = (read_dates(text)[DateOrder.YEAR_FIRST] if is_date else read_numbers(text, "."))[0]
        if np.isnan(value):
            wanted = (
                "a date such as 2025-12-31" if is_date else f"a number such as {with_marks('1.5')}"
            )
            raise InputError(
                f"The filter on {quote(column.name)} needs {wanted}, not {quote(self.value)}."
            )
        return float(value)


@dataclass(frozen=True)
class Shaping:
    """The row filter, and new names for classes. Classes that get the same name are merged."""

    conditions: tuple[Condition, ...] = ()
    # By target, each renamed label with its name.
    class_names: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    acted: Acted = field(default_factory=Acted)  # for the column that has that role

    def names_for(self, target: str) -> Mapping[str, str]:
        """Return the new name of each renamed label of this target."""
        return self.class_names.get(find_label(target, list(self.class_names)) or "", {})

    def renamed(self, old: str, new: str) -> "Shaping":
        """Return the shaping with a column's new name wherever it had the old one."""
        conditions = (
            replace(condition, column=new) if condition.column == old else condition
            for condition in self.conditions
        )
        names = {
            new if name == old else name: renaming for name, renaming in self.class_names.items()
        }
        acted = replace(self.acted, column=new) if self.acted.column == old else self.acted
        return Shaping(tuple(conditions), names, acted)

    def kept_rows(self, table: Table) -> Bools:
        """Mark the rows that meet the filter."""
        kept = np.ones(table.rows, np.bool_)
        for alternatives in self._clauses():
            kept &= np.any([condition.holds(table) for condition in alternatives], axis=0)
        return kept

    def rows_outside(self, table: Table, target: str) -> Bools:
        """Mark the new cases that fail the filter, as far as their columns can tell.

        Conditions on the target, on blank cells and on absent columns are skipped.
        """
        outside = np.zeros(table.rows, np.bool_)
        for alternatives in (clause for clause in self._clauses() if clause[0].column != target):
            with suppress(InputError):
                is_known = ~np.isnan(table.column(alternatives[0].column).values)
                outside |= is_known & ~Shaping(tuple(alternatives)).kept_rows(table)
        return outside

    def describe_filter(self, names: Names = NO_NAMES) -> str:
        """Put the filter into words, with the given names for columns and labels."""

        def describe(alternatives: list[Condition]) -> str:
            first = alternatives[0]
            is_label = first.relation in (Relation.IS, Relation.IS_NOT)
            values = (
                quote(names.code(condition.column, condition.value))
                if is_label
                else condition.value
                for condition in alternatives
            )
            return f"{names.column(first.column)} {first.relation} {' or '.join(values)}".strip()

        return ", and ".join(map(describe, self._clauses()))

    def _clauses(self) -> list[list[Condition]]:
        """Group the conditions into clauses. A row must meet one condition of every clause.

        The "is" conditions on one column share a clause, and any other stands alone.
        """
        clauses: dict[object, list[Condition]] = {}
        for condition in self.conditions:
            key = condition.column if condition.relation is Relation.IS else condition
            clauses.setdefault(key, []).append(condition)
        return list(clauses.values())


UNSHAPED = Shaping()

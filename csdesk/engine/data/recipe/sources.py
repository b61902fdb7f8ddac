"""The columns that formulas read, as training found them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import quote
from csdesk.engine.data.encoding import FEWEST_ROWS_OF_A_LABEL, Feature, span_of, spellings_seen
from csdesk.engine.data.recipe.expressions import Expression, Steps
from csdesk.engine.data.recipe.lowering import Lowering, Operand
from csdesk.engine.data.tables.dates import ZONED, iso_date
from csdesk.engine.data.tables.labels import key_for, match_texts
from csdesk.engine.data.tables.numbers import spell_number
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table

_FEW_LABELS = 12
_MOST_LABELS = 1000
_MANY_ROWS = 50
_ONE_OFF_SHARE_OF_FREE_TEXT = 0.25
# Costs are worked out again after every edit, and matching a million labels takes a while.
_positions: WeakKeyDictionary[Column, dict[tuple[str, ...], Floats]] = WeakKeyDictionary()


@dataclass(frozen=True)
class SourceColumn(Feature):
    """A column that a formula reads. Its levels are the labels that the formula can tell apart."""

    typical: str = ""  # a cell for the form that decides one case
    is_free_text: bool = False  # then rare labels are not recorded, and a new one is no surprise

    @property
    def flag(self) -> str:
        """The text that flags a row with an unusable cell. It is empty for free text."""
        return "" if self.is_free_text else super().flag

    def operand(self, value: Expression) -> Operand:
        """Return the column as an operand whose values come from this expression."""
        label_columns = [self.spec.name] if self.spec.type is ColumnType.CATEGORY else []
        return Operand(value, self.spec.type, self.levels, self.spec, frozenset(label_columns))

    def values(self, table: Table) -> Floats:
        """Return the column as formulas take it. Any other label comes after the known ones."""
        column = table.column(self.spec.name)
        if self.spec.type is not ColumnType.CATEGORY:
            return (
                table.numbers(column.name) if self.spec.type is ColumnType.NUMBER else column.values
            )
        cached = _positions.setdefault(column, {})
        if self.levels not in cached:
            positions, is_other = self.encode(table)
            cached[self.levels] = np.where(is_other, len(self.levels), positions)
        return cached[self.levels]


def learn_sources(
    columns: Sequence[Column], lower: Callable[[Sequence[SourceColumn], Lowering], object]
) -> tuple[tuple[SourceColumn, ...], list[Finding]]:
    """Describe the columns, with every label that `lower` has its formulas look for in them.

    Also return a warning for each label that is looked for in vain, which may be a slip.
    """
    sources = [describe_source(column) for column in columns]
    trial = Lowering(Steps())
    lower(sources, trial)
    levels = {column.name: (column.levels, column.spec.notation) for column in columns}
    absent = [
        _report_absent(name, text)
        for name, text in dict.fromkeys(trial.absent_labels)
        if name not in levels or np.isnan(match_texts([text], *levels[name])[0])
    ]
    return tuple(_with_labels(source, trial.wanted_labels) for source in sources), absent


def describe_source(column: Column) -> SourceColumn:
    """Describe a column for formulas: its span or its common labels, and a typical value."""
    if column.type is not ColumnType.CATEGORY:
        return SourceColumn(column.spec, span=span_of(column.values), typical=_middle_value(column))
    codes = column.values[~np.isnan(column.values)].astype(np.int64)
    counts = np.bincount(codes, minlength=len(column.levels))
    are_one_offs = (counts == 1).sum() > max(_FEW_LABELS, _ONE_OFF_SHARE_OF_FREE_TEXT * len(codes))
    is_free_text = bool(are_one_offs or len(counts) > _MOST_LABELS)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LABELS]
    # Among many rows, a label that occurs once may be a name or a remark.
    fewest = 2 if len(codes) >= _MANY_ROWS else 1
    if is_free_text:
        fewest = FEWEST_ROWS_OF_A_LABEL
    kept = commonest[counts[commonest] >= fewest]
    levels = tuple(column.levels[code] for code in np.sort(kept))
    typical = column.levels[kept[0]] if len(kept) else ""
    spellings = spellings_seen(column, levels)
    return SourceColumn(column.spec, levels, spellings, typical=typical, is_free_text=is_free_text)


def _report_absent(column: str, text: str) -> Finding:
    message = f"A formula looks for {quote(text)} in {quote(column)}, but no row has that label."
    return Finding("label_not_found", Severity.WARNING, message, (column,))


def _with_labels(source: SourceColumn, wanted_by_column: Mapping[str, list[str]]) -> SourceColumn:
    """Return the source with the labels that formulas look for added to its levels."""
    wanted = list(dict.fromkeys(wanted_by_column.get(source.spec.name, ())))
    if not wanted:
        return source
    positions = match_texts(wanted, source.levels, source.spec.notation)
    key_of = key_for(source.spec.notation)
    new = {
        key_of(text): text
        for text, position in zip(wanted, positions, strict=True)
        if np.isnan(position)
    }
    return replace(source, levels=(*source.levels, *new.values()))


def typical_date(days: float, spec: ColumnSpec) -> str:
    """Spell a date as the column would have it, so that the form does not flag its own value."""
    text = iso_date(days)
    if spec.units != (ZONED,):
        return text
    midnight = "" if "T" in text else "T00:00:00"
    return f"{text}{midnight}Z"


def _middle_value(column: Column) -> str:
    """Spell a value near the column's median as a cell, or return "" if it is empty."""
    if np.isnan(middle := column.middle):
        return ""
    if column.type is ColumnType.DATE:
        return typical_date(middle, column.spec)
    return spell_number(middle).replace(".", column.spec.notation or ".")

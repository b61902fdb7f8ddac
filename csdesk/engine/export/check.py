"""Comparing an export with csdesk itself, row by row, on the user's cases or on made-up ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, listing, quote
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.tables.cells import as_cells, may_hold
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.labels import find_spellings, match_levels
from csdesk.engine.data.tables.numbers import read_plain
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Table
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.model import Model

TOLERANCE = 1e-9
_MOST_NAMED = 3
_LOADING_ADVICE = {
    ColumnType.NUMBER: "Load it as numbers, or write them as in training.",
    ColumnType.DATE: "Load it as dates, or write them as year-month-day.",
    ColumnType.CATEGORY: "Load it as text, with the labels spelled as in training.",
}
_LAYOUT_FINDING_CODES = {
    *("title_rows", "heading_rows", "total_row", "footer_rows", "repeated_header"),
    *("filled_down", "split_lines", "no_header", "encoding_guessed"),
}


@dataclass(frozen=True)
class Agreement:
    """How closely an export's results match csdesk's on the same rows."""

    rows: int
    matching: int  # the decisions that equal those of `score` for these rows as one batch
    greatest_gap: float  # in a probability
    differing: tuple[int, ...]  # the rows with other chances, or with another decision than is due
    # For an export that decides each case alone under limits, and so cannot match in every row:
    matching_alone: int | None = None  # the decisions that equal csdesk's by the same cut-offs
    used: tuple[float, ...] = ()  # of each limit by the export, in the terms of its amount

    @property
    def is_whole(self) -> bool:
        """Whether no row differs."""
        return not self.differing


def compare(
    model: Model, table: Table, result: pd.DataFrame, runner: Runner, is_exact: bool = True
) -> Agreement:
    """Compare an export's `result` for a table with what csdesk decides for it.

    With `is_exact`, the export must keep these rows to the model's limits as one batch. Otherwise
    it must decide each case alone, by the cut-offs.
    """
    policy = model.policy
    case_costs = model.case_costs(model.prepare(table), runner)
    case_costs = case_costs._replace(
        sizes=np.ones(table.rows)
    )  # an export knows no weight or filter
    exported_chances: Floats = result[[f"p_{name}" for name in model.predictor.classes]].to_numpy(
        float
    )
    gaps = np.nan_to_num(np.abs(exported_chances - case_costs.probabilities), nan=1.0).max(axis=1)
    names = np.array([*model.costs.actions, ""], dtype=object)
    decisions = result["decision"].fillna("").to_numpy(object)
    is_matching = decisions == names[policy.choose(case_costs).actions]
    batch_figures = table.rows, int(is_matching.sum()), float(gaps.max())

    def differing(is_right: Bools) -> tuple[int, ...]:
        return tuple(np.flatnonzero(~is_right | (gaps > TOLERANCE)).tolist())

    if is_exact or not policy.limits:
        return Agreement(*batch_figures, differing(is_matching))
    alone = policy.choose_by_cutoffs(case_costs)
    problem = policy.problem(case_costs)
    totals = problem.used(alone[alone != UNDECIDED]).tolist()

    def in_its_terms(limit: Limit, use: Floats, used: float) -> float:
        whole = use.sum() if limit.kind is LimitKind.RECALL else len(problem.sizes)
        return used if limit.is_per_batch else float(used / (whole or 1))

    used = tuple(map(in_its_terms, policy.limits, problem.uses, totals))
    is_alike = decisions == names[alone]
    return Agreement(*batch_figures, differing(is_alike), int(is_alike.sum()), used)


def with_unread_rows(
    agreement: Agreement, model: Model, table: Table, result: pd.DataFrame, flags: str
) -> Agreement:
    """Count as differing the rows whose number or date only csdesk can read.

    `flags` is the name of the result's column of flags.
    """
    flags_by_row = result[flags].fillna("").str.split("; ")
    rows = set(agreement.differing)
    for spec in (spec for spec in model.columns if spec.type is not ColumnType.CATEGORY):
        is_read = ~np.isnan(table.column(spec.name).values)
        rows |= {
            row
            for row, row_flags in enumerate(flags_by_row)
            if is_read[row] and Feature(spec).flag in row_flags
        }
    return replace(agreement, differing=tuple(sorted(rows)))


def explain(
    model: Model, table: Table, result: pd.DataFrame, flags: str, agreement: Agreement
) -> str:
    """Return sentences that say why some rows differ, and how to mend that.

    `flags` is the name of the result's column of flags.
    """
    rows = np.array(agreement.differing, np.int64)
    sentences = []
    flagged = result[flags].fillna("").iloc[rows].str.split("; ")
    prepared = model.prepare(table)
    encoded = model.encode(prepared)
    csdesk_flags = encoded.flags | model.flag_values(prepared, encoded)
    for spec in model.columns:
        column = table.column(spec.name)
        flag = Feature(spec).flag
        unread_rows = rows[[flag in row_flags for row_flags in flagged]]
        if flag in csdesk_flags:  # the export is not to blame for what csdesk cannot read either
            unread_rows = unread_rows[~csdesk_flags[flag][unread_rows]]
        if len(unread_rows):
            example = quote(column.cells.iat[unread_rows[0]])
            sentences.append(
                f"It cannot read {quote(spec.name)} in {count(len(unread_rows), 'row')}, such as "
                f"{example}, and flags those. {_LOADING_ADVICE[spec.type]}"
            )
        elif change := _changed_by_loading(column, result, rows):
            sentences.append(f"Loading {quote(spec.name)} turned {change}. Load it as text.")
        elif (
            column.spec.separator + column.spec.notation != spec.separator + spec.notation
            and not _is_plain(column)
        ):
            sentences.append(
                f"{quote(spec.name)} is not written as in training, as in "
                f"{quote(column.cells.iat[rows[0]])}. {_LOADING_ADVICE[spec.type]}"
            )
    return (
        " ".join(sentences[:_MOST_NAMED]) or "The cause lies in how the engine loaded or read them."
    )


def _is_plain(column: Column) -> bool:
    """Return whether a column has plain numbers or, if it is of another type, no separator."""
    if column.type is ColumnType.NUMBER:
        return read_plain(column.cells) is not None
    return not column.spec.separator


def _changed_by_loading(column: Column, result: pd.DataFrame, rows: Ints) -> str:
    """Say how the engine changed a cell of these rows in loading it, or return "" if it did not."""
    if column.name not in result:
        return ""
    loaded = as_cells(result[column.name].iloc[rows].astype("str").fillna("").array)
    reread, _ = read_column(column.name, loaded, Clues(known=column.spec))
    values = reread.values
    if column.type is ColumnType.CATEGORY:
        values, _ = match_levels(find_spellings(loaded), column.levels, column.spec.notation)
    is_changed = ~np.isclose(values, column.values[rows], rtol=1e-9, equal_nan=True)
    is_changed &= (loaded != column.cells.iloc[rows].array).to_numpy()
    at = int(is_changed.argmax())
    change = f"{quote(column.cells.iat[rows[at]])} into {quote(loaded.iat[at])}"
    return change if is_changed.any() else ""


def describe_conversions(table: Table, is_typed: bool) -> list[Finding]:
    """Warn of what csdesk did to the file before the engine got it, which the user must do too.

    `is_typed` says that the format takes only plain numbers.
    """
    messages = []
    if layout_findings := [
        finding for finding in table.findings if finding.code in _LAYOUT_FINDING_CODES
    ]:
        messages.append(
            f"The check used the table as csdesk found it in {quote(table.name)}, so the file "
            f"itself "
            f"needs tidying before it is loaded. {layout_findings[0].message_without_options}"
        )
    if is_typed and (
        formatted := [column.name for column in table.columns if _has_formatted_numbers(column)]
    ):
        messages.append(
            f"This format takes plain numbers, so its caller must convert {listing(formatted)}."
        )
    return [Finding("export_needs_preparing", Severity.WARNING, message) for message in messages]


def _has_formatted_numbers(column: Column) -> bool:
    """Return whether a column's numbers have a thousands mark, a unit or a decimal comma."""
    if column.type is not ColumnType.NUMBER:
        return False
    spec = column.spec
    return bool(
        spec.separator or any(spec.units) or (spec.notation == "," and may_hold(column.cells, b","))
    )

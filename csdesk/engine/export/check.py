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
_FORMS = {
    ColumnType.NUMBER: "Load it as numbers, or write them as in training.",
    ColumnType.DATE: "Load it as dates, or write them as year-month-day.",
    ColumnType.CATEGORY: "Load it as text, with the labels spelled as in training.",
}
_OF_THE_LAYOUT = {
    *("title_rows", "heading_rows", "total_row", "footer_rows", "repeated_header"),
    *("filled_down", "split_lines", "no_header", "encoding_guessed"),
}


@dataclass(frozen=True)
class Agreement:
    rows: int
    matching: int  # the decisions that `score` writes for these rows as one batch
    greatest_gap: float  # in a probability
    differing: tuple[int, ...]  # the rows with other chances, or with another decision than is due
    # For an export that decides each case alone under limits, and so cannot match in every row:
    matching_alone: int | None = None  # csdesk's own decisions by the same cut-offs
    used: tuple[float, ...] = ()  # of each limit by the export, in the terms of its amount

    @property
    def is_whole(self) -> bool:
        return not self.differing


def compare(
    model: Model, table: Table, result: pd.DataFrame, runner: Runner, is_exact: bool = True
) -> Agreement:
    """An exact export keeps these rows to the model's limits, as one batch."""
    policy, claims = model.policy, model.claims(model.prepare(table), runner)
    claims = claims._replace(sizes=np.ones(table.rows))  # an export knows no weight or filter
    theirs: Floats = result[[f"p_{name}" for name in model.predictor.classes]].to_numpy(float)
    gaps = np.nan_to_num(np.abs(theirs - claims.probabilities), nan=1.0).max(axis=1)
    names = np.array([*model.costs.actions, ""], dtype=object)
    decisions = result["decision"].fillna("").to_numpy(object)
    is_matching = decisions == names[policy.choose(claims).actions]
    figures = table.rows, int(is_matching.sum()), float(gaps.max())

    def differing(is_right: Bools) -> tuple[int, ...]:
        return tuple(np.flatnonzero(~is_right | (gaps > TOLERANCE)).tolist())

    if is_exact or not policy.limits:
        return Agreement(*figures, differing(is_matching))
    alone, problem = policy.choose_by_cutoffs(claims), policy.problem(claims)
    totals = problem.used(alone[alone != UNDECIDED]).tolist()

    def in_its_terms(limit: Limit, use: Floats, used: float) -> float:
        whole = use.sum() if limit.kind is LimitKind.RECALL else len(problem.sizes)
        return used if limit.is_per_batch else float(used / (whole or 1))

    used = tuple(map(in_its_terms, policy.limits, problem.uses, totals))
    is_alike = decisions == names[alone]
    return Agreement(*figures, differing(is_alike), int(is_alike.sum()), used)


def with_unread_rows(
    agreement: Agreement, model: Model, table: Table, result: pd.DataFrame, flags: str
) -> Agreement:
    """Count as differing the rows whose number or date only csdesk can read."""
    said = result[flags].fillna("").str.split("; ")
    rows = set(agreement.differing)
    for spec in (spec for spec in model.columns if spec.type is not ColumnType.CATEGORY):
        is_read = ~np.isnan(table.column(spec.name).values)
        rows |= {row for row, own in enumerate(said) if is_read[row] and Feature(spec).flag in own}
    return replace(agreement, differing=tuple(sorted(rows)))


def explain(
    model: Model, table: Table, result: pd.DataFrame, flags: str, agreement: Agreement
) -> str:
    """Why some rows differ, and how to mend that."""
    rows, sentences = np.array(agreement.differing, np.int64), []
    flagged, prepared = result[flags].fillna("").iloc[rows].str.split("; "), model.prepare(table)
    encoded = model.encode(prepared)
    lost = encoded.flags | model.flag_values(prepared, encoded)
    for each in model.columns:
        column, flag = table.column(each.name), Feature(each).flag
        own = rows[[flag in said for said in flagged]]
        if len(own := own[~lost[flag][own]] if flag in lost else own):
            sentences.append(
                f"It cannot read {quote(each.name)} in {count(len(own), 'row')}, such as "
                f"{quote(column.cells.iat[own[0]])}, and flags those. {_FORMS[each.type]}"
            )
        elif change := _changed_by_loading(column, result, rows):
            sentences.append(f"Loading {quote(each.name)} turned {change}. Load it as text.")
        elif (
            column.spec.separator + column.spec.notation != each.separator + each.notation
            and not _is_plain(column)
        ):
            sentences.append(
                f"{quote(each.name)} is not written as in training, as in "
                f"{quote(column.cells.iat[rows[0]])}. {_FORMS[each.type]}"
            )
    return (
        " ".join(sentences[:_MOST_NAMED]) or "The cause lies in how the engine loaded or read them."
    )


def _is_plain(column: Column) -> bool:
    if column.type is ColumnType.NUMBER:
        return read_plain(column.cells) is not None
    return not column.spec.separator


def _changed_by_loading(column: Column, result: pd.DataFrame, rows: Ints) -> str:
    if column.name not in result:
        return ""
    loaded = as_cells(result[column.name].iloc[rows].astype("str").fillna("").array)
    again, _ = read_column(column.name, loaded, Clues(known=column.spec))
    values = again.values
    if column.type is ColumnType.CATEGORY:
        values, _ = match_levels(find_spellings(loaded), column.levels, column.spec.notation)
    is_changed = ~np.isclose(values, column.values[rows], rtol=1e-9, equal_nan=True)
    is_changed &= (loaded != column.cells.iloc[rows].array).to_numpy()
    at = int(is_changed.argmax())
    return f"{quote(column.cells.iat[rows[at]])} into {quote(loaded.iat[at])}" * bool(
        is_changed.any()
    )


def describe_conversions(table: Table, is_typed: bool) -> list[Finding]:
    """What csdesk did to the file before the engine got it, which the user must do too."""
    messages = []
    if done := [each for each in table.findings if each.code in _OF_THE_LAYOUT]:
        messages.append(
            f"The check used the table as csdesk found it in {quote(table.name)}, so the file "
            f"itself "
            f"needs tidying before it is loaded. {done[0].message_without_options}"
        )
    if is_typed and (
        dressed := [
            each.name
            for each in table.columns
            if each.type is ColumnType.NUMBER
            and (
                each.spec.separator
                or any(each.spec.units)
                or (each.spec.notation == "," and may_hold(each.cells, b","))
            )
        ]
    ):
        messages.append(
            f"This format takes plain numbers, so its caller must convert {listing(dressed)}."
        )
    return [Finding("export_needs_preparing", Severity.WARNING, each) for each in messages]

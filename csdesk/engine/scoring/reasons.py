"""The reasons for each decision: why a case is at risk, what is at stake, and any limit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.base.wording import count, decimal_mark, quote
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.recipe.formula import Amount, Variable
from csdesk.engine.data.recipe.history import title_summary
from csdesk.engine.data.recipe.recipe import Computed
from csdesk.engine.data.tables.cells import Cells, arrow, as_cells
from csdesk.engine.data.tables.dates import iso_date
from csdesk.engine.data.tables.names import VALUE
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import Decisions, Policy
from csdesk.engine.scoring.pushes import deciles_of, find_pushes, values_of, weigh_stakes

_LEAST_PUSH = 0.1  # of the case's greatest; below it a push is mostly the noise of the trees
_DECILES_FOR_MOST = 6  # deciles that must lie on one side of a value, for "most" to be true
_LARGEST_BLOCK = 16_384
_CELLS_IN_A_BLOCK = 2_000_000
_NO_REASON = -1


@dataclass(frozen=True, eq=False)
class Reasons:
    """The reasons for some decisions, as columns of text. A part that does not apply is None."""

    of_chance: Sequence[Cells] = ()  # a column for each, the strongest first
    at_stake: Cells | None = None  # the amount in the costs that sets the case apart most
    limit: Cells | None = None  # what a limit changed

    def first(self, most: int) -> "Reasons":
        """Keep only the `most` strongest reasons for the chance. With 0, keep nothing at all."""
        return replace(self, of_chance=self.of_chance[:most]) if most else Reasons()

    def take(self, rows: Ints) -> "Reasons":
        def of_rows(texts: Cells) -> Cells:
            return texts.take(rows).reset_index(drop=True)

        notes = (None if texts is None else of_rows(texts) for texts in (self.at_stake, self.limit))
        return Reasons(list(map(of_rows, self.of_chance)), *notes)

    @property
    def columns(self) -> list[Cells]:
        """All the columns of text that there are, in the order of the fields."""
        return [
            texts for texts in (*self.of_chance, self.at_stake, self.limit) if texts is not None
        ]


def find_reasons(
    model: Model, table: Table, matrix: Floats, decisions: Decisions, most: int, runner: Runner
) -> Reasons:
    """Put into words up to `most` reasons for each case's chance, and its stakes and limit."""
    if not most:
        return Reasons()
    variables = model.costs.variables

    def explain(rows: slice) -> list[Any]:
        """Return an Arrow array of texts for each column of reasons, for one block of rows."""

        def state(subjects: Sequence[Variable], picks: Ints) -> list[Any]:
            """Put each column of `picks`, which index into `subjects`, into words."""
            # Each cell gets the position of its text among all the texts of the block.
            texts = [_texts([""])]
            places = np.zeros(picks.shape, np.int64)
            for subject in np.setdiff1d(picks, [_NO_REASON]).tolist():
                cases = np.nonzero(picks == subject)
                places[cases] = sum(map(len, texts)) + np.arange(len(cases[0]))
                positions = rows.start + cases[0]
                texts.append(state_values(model, table, decisions, subjects[subject], positions))
            joined = pa.concat_arrays(texts)
            return [joined.take(column) for column in places.T]

        pushes = find_pushes(model, table, matrix, decisions, rows)
        actions = decisions.actions[rows]
        columns = state(pushes.columns, _strongest(pushes.sizes, most))
        if variables:
            moves = weigh_stakes(model, values_of(model, table, decisions, rows), len(actions))
            picks = np.where(actions == UNDECIDED, _NO_REASON, moves.argmax(axis=1))
            columns += state(variables, picks[:, None])
        if model.policy.limits:
            pairs = np.column_stack([pushes.unlimited, actions])
            changes, which = np.unique(pairs, axis=0, return_inverse=True)
            notes = _texts([name_limits(model.policy, *change) for change in changes.tolist()])
            columns.append(notes.take(which.ravel()))
        return columns

    size = min(_LARGEST_BLOCK, _CELLS_IN_A_BLOCK // len(model.columns))
    blocks = runner.map("Finding the reasons", explain, row_blocks(table.rows, size))
    columns = [as_cells(pa.chunked_array(parts)) for parts in zip(*blocks, strict=True)]
    return Reasons(
        columns[:most],
        columns[most] if variables else None,
        columns[-1] if model.policy.limits else None,
    )


def name_limits(policy: Policy, unlimited: int, chosen: int) -> str:
    """Say what the limits did to a case, if they moved it from one action to another."""
    if unlimited == chosen:
        return ""
    wanted = policy.rule.table.actions[unlimited]
    given = policy.rule.table.actions[chosen]
    floors = (limit.action for limit in policy.limits if limit.kind is LimitKind.RECALL)
    if given in floors:
        return f"Gets {quote(given)} so that enough are caught"
    return f"Missed the limit for {quote(wanted)}"


def state_values(
    model: Model, table: Table, decisions: Decisions, subject: Variable, rows: Ints
) -> Any:
    """Return an Arrow array of texts that say what a column or an estimate is in these rows."""
    name = subject.column if isinstance(subject, Amount) else subject
    title = _title(model, name)
    if isinstance(subject, Amount):
        values = decisions.estimates[subject][rows]
        opening = f"{title} is expected to be "
        words = _spell_numbers(values, 3)
    elif distance := _distance_from(model, subject):
        return _state_distances(model, table, *distance, rows)
    else:
        selected = Table("", (table.column(subject),)).take(rows)
        values = selected.columns[0].values
        opening = f"{title} is "
        words = _spell_cells(model, subject, selected)

    deciles = np.array(deciles_of(model, subject))
    if model.names.codes_of(name) or np.isin(deciles, (0, 1)).all():  # codes have no size
        deciles = deciles[:0]
    deciles_above = (deciles > values[:, None]).sum(axis=1)
    deciles_below = (deciles < values[:, None]).sum(axis=1)
    sides = _texts(["", ", lower than most", ", higher than most"])
    side = sides.take(
        (deciles_above >= _DECILES_FOR_MOST) + 2 * (deciles_below >= _DECILES_FOR_MOST)
    )
    plain = pc.binary_join_element_wise(_text(opening), words.fill_null("missing"), side, _text(""))
    if not (wording := model.names.reason(name)):
        return plain
    parts = list(map(_text, wording.split(VALUE)))
    return pc.coalesce(pc.binary_join_element_wise(*parts, words), plain)


def _title(model: Model, column: str) -> str:
    """Return the analyst's name for a column, or else say what a summary of the history is."""
    history = model.recipe.history
    summaries = {summary.name: summary for summary in history.summaries} if history else {}
    title = model.names.column(column)
    if title == column and column in summaries:
        return title_summary(summaries[column], model.names.column)
    return title


def _distance_from(model: Model, column: str) -> tuple[Computed, str] | None:
    """Find the step that counts a date's days before the case's date, and that date's column.

    It returns None if the recipe has no such step for this column.
    """
    for step in (step for step in model.recipe.steps if step.part_of == column):
        if others := [name for name in model.recipe.reads(step.name) if name != column]:
            return step, others[0]
    return None


def _state_distances(model: Model, table: Table, step: Computed, case_date: str, rows: Ints) -> Any:
    """Say for each row how many days a date is before or after the case's date."""
    name = model.names.column(step.part_of)
    other = model.names.column(case_date)

    def state(days: float) -> str:
        if np.isnan(days):
            return f"{name} or {other} is missing"
        if days == 0:
            return f"{name} is the day of {other}"
        return (
            f"{name} is {count(int(abs(days)), 'day')} {'before' if days > 0 else 'after'} {other}"
        )

    distinct, positions = np.unique(table.column(step.name).values[rows], return_inverse=True)
    return _texts(list(map(state, distinct.tolist()))).take(positions)


def _spell_cells(model: Model, name: str, table: Table) -> Any:
    """Return a column's values as texts, the same however the file spells them; null if missing."""
    column = table.column(name)
    typed = pc.utf8_trim_whitespace(arrow(column.cells).combine_chunks())
    if column.type is ColumnType.NUMBER:  # a share keeps its sign, and so its scale
        words = pc.if_else(pc.ends_with(typed, "%"), typed, _spell_numbers(column.values, 4))
        for code, code_name in model.names.codes_of(name).items():
            words = pc.if_else(column.values == column.value_of(code), _text(code_name), words)
        return words
    if column.type is ColumnType.DATE:
        return _texts([None if np.isnan(day) else iso_date(day) for day in column.values.tolist()])
    feature = next(
        (candidate for candidate in model.predictor.features if candidate.spec.name == name), None
    )
    if feature is None:  # only the costs read it
        return pc.if_else(np.isnan(column.values), None, typed)
    codes, is_unseen = feature.encode(table)
    levels = [model.names.code(name, level) for level in feature.levels]
    known = _texts(levels).take(pa.array(codes, from_pandas=True).cast(pa.int64()))
    if feature.pools_rare:
        is_unseen = codes == len(levels) - 1
    remark = _text("which is rare" if feature.pools_rare else "which is new")
    return pc.if_else(is_unseen, pc.binary_join_element_wise(typed, remark, _text(", ")), known)


def _strongest(sizes: Floats, most: int) -> Ints:
    """Return the indices of the columns that pushed each case most, as cases by reasons.

    Only pushes the right way count, and _NO_REASON fills the rest.
    """
    order = np.argsort(-sizes, axis=1, kind="stable")[:, :most]
    ranked = np.take_along_axis(sizes, order, axis=1)
    picks = np.full((len(sizes), most), _NO_REASON)
    is_large_enough = ranked >= _LEAST_PUSH * np.abs(sizes).max(axis=1, keepdims=True)
    is_large_enough[:, 0] = True
    picks[:, : order.shape[1]] = np.where(is_large_enough & (ranked > 0), order, _NO_REASON)
    return picks


def _spell_numbers(values: Floats, digits: int) -> Any:
    """Spell numbers to two decimals, or to `digits` significant digits where that is finer."""
    with np.errstate(all="ignore"):
        decimals = np.nan_to_num(digits - 1 - np.floor(np.log10(np.abs(values)))).clip(2, 15)
        rounded = np.round(values * 10**decimals) / 10**decimals + 0.0
    numbers = pa.array(np.where(np.abs(values) < 1e12, rounded, values), from_pandas=True)
    spelled = numbers.cast(pa.large_string())
    return pc.replace_substring(spelled, ".", decimal_mark())


def _text(text: str) -> Any:
    return pa.scalar(text, pa.large_string())


def _texts(texts: Sequence[str | None]) -> Any:
    return pa.array(texts, pa.large_string())

"""The newer cases, with outcomes from their own file or from a second one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure, listing, quote
from csdesk.engine.data.roles import Role, is_named_as_identifier
from csdesk.engine.data.tables.cells import Cells, rewrite
from csdesk.engine.data.tables.labels import find_label, marks_a_gap
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Column, ColumnSpec, Table
from csdesk.engine.storage.model_file import SavedModel

_EXAMPLES = 3
_FAULTS = {
    "cases_without_outcome": ("cases", "no outcome in {}"),
    "outcomes_without_case": ("outcomes", "no case in {}"),
    "repeated_cases": ("cases", "an identifier that repeats. Each of them counts"),
    "repeated_outcomes": ("outcomes", "an identifier that repeats"),
    "conflicting": ("cases", "outcomes that disagree, of which none is used"),
}


@dataclass(frozen=True)
class Sources:
    """The files of a check."""

    cases: Path
    reading: Reading = DETECT
    outcomes: Path | None = None
    key: str | None = None  # by default the identifier that both files have
    outcomes_reading: Reading = DETECT


@dataclass(frozen=True)
class Join:
    """What came of matching two files by their identifiers, in rows."""

    key: str
    matched: int  # cases
    cases_without_outcome: int
    outcomes_without_case: int
    repeated_cases: int  # those that share their identifier with another
    repeated_outcomes: int
    conflicting: int  # cases whose identifier has different outcomes


@dataclass(frozen=True, eq=False)
class Records:
    sources: Sources
    like: tuple[ColumnSpec, ...]  # the columns of the model that they were read for
    table: Table
    join: Join | None = None


def known_columns(saved: SavedModel) -> tuple[ColumnSpec, ...]:
    """The columns to read as in training. An identifier is only ever text to match."""
    earlier = saved.template.columns if saved.template else ()
    used = (
        each
        for each in earlier
        if saved.roles.get(each.name) not in (Role.IDENTIFIER, Role.IGNORED)
    )
    return tuple({each.name: each for each in (*used, *saved.model.columns)}.values())


def read_records(saved: SavedModel, sources: Sources, runner: Runner) -> Records:
    like, model = known_columns(saved), saved.model
    table = read_table(sources.cases, runner, like, sources.reading)
    table.require([each.name for each in model.columns])
    if sources.outcomes is None:
        return Records(sources, like, table)
    outcomes = read_table(sources.outcomes, runner, like, sources.outcomes_reading)
    outcomes.require([model.predictor.target])
    key = sources.key or _find_key(saved, table, outcomes)
    wanted = model.predictor.target, *(each.column for each in model.costs.amounts)
    return Records(sources, like, *join_outcomes(table, outcomes, key, wanted))


def shared_columns(saved: SavedModel, table: Table, outcomes: Table) -> list[str]:
    """Those that could match the two files, identifiers first."""
    names = (name for name in table.names if find_label(name, outcomes.names))
    others = [name for name in names if not find_label(name, [saved.model.predictor.target])]
    return sorted(others, key=lambda name: not _is_identifier(saved, name))


def join_outcomes(
    table: Table, outcomes: Table, key: str, wanted: Sequence[str]
) -> tuple[Table, Join]:
    """The cases with the wanted columns of the second table, and with those that they lack."""
    own, theirs = _keys(table.column(key).cells, outcomes.column(key).cells)
    decisive = [outcomes.column(name) for name in wanted if find_label(name, outcomes.names)]
    given = pd.DataFrame({at: each.values for at, each in enumerate(decisive)}).assign(key=theirs)
    given = given[(theirs != "") & given[0].notna()].drop_duplicates()
    is_unclear = given["key"].duplicated(keep=False)
    found = pd.Series(given.index[~is_unclear], given["key"][~is_unclear])
    rows = own.map(found).fillna(-1).to_numpy(np.int64)
    if not own[own != ""].isin(theirs).any():
        raise InputError(
            f"No {quote(key)} of {quote(table.name)}, such as {quote(own.iat[0])}, is "
            "among those of "
            f"{quote(outcomes.name)}, such as {quote(theirs.iat[0])}."
        )
    added = [
        each
        for each in outcomes.columns
        if each in decisive or not find_label(each.name, table.names)
    ]
    kept = [each for each in table.columns if not find_label(each.name, [c.name for c in added])]
    is_conflicting = own.isin(given["key"][is_unclear]).to_numpy()
    kinds = {
        "cases_without_outcome": own[(rows < 0) & ~is_conflicting],
        "outcomes_without_case": theirs[~theirs.isin(own) | (theirs == "")],
        "repeated_cases": own[_is_repeated(own)],
        "repeated_outcomes": theirs[_is_repeated(theirs)],
        "conflicting": own[is_conflicting],
    }
    notes = (_describe(code, keys, table, outcomes) for code, keys in kinds.items() if len(keys))
    columns = *kept, *(_at_rows(each, rows) for each in added)
    joined = replace(table, columns=columns, findings=(*table.findings, *outcomes.findings, *notes))
    return joined, Join(table.column(key).name, int((rows >= 0).sum()), *map(len, kinds.values()))


def _describe(code: str, keys: Cells, table: Table, outcomes: Table) -> Finding:
    things, fault = _FAULTS[code]
    own, other = (table, outcomes) if things == "cases" else (outcomes, table)
    examples = listing(each or "(blank)" for each in keys.unique()[:_EXAMPLES])
    message = (
        f"{figure(len(keys))} of the {figure(own.rows)} {things}, such as {examples}, "
        f"{'has' if len(keys) == 1 else 'have'} {fault.format(quote(other.name))}."
    )
    return Finding(code, Severity.WARNING, message)


def _is_identifier(saved: SavedModel, name: str) -> bool:
    known = [each for each, role in saved.roles.items() if role is Role.IDENTIFIER]
    return bool(find_label(name, known)) or is_named_as_identifier(name)


def _find_key(saved: SavedModel, table: Table, outcomes: Table) -> str:
    shared = shared_columns(saved, table, outcomes)
    likely = [name for name in shared if _is_identifier(saved, name)] or shared
    if len(likely) != 1:
        choices = f"They share {listing(shared)}." if shared else "They share no column."
        raise InputError(
            f"Name the column that identifies a case in both {quote(table.name)} and "
            f"{quote(outcomes.name)} (--key). {choices}"
        )
    return likely[0]


def _keys(*columns: Cells) -> list[Cells]:
    """Capitals, leading zeros and a final .0 count only if they tell two identifiers apart."""
    exact = [each.str.strip().mask(marks_a_gap(each), "") for each in columns]
    loose = [rewrite(each.str.lower(), r"^0*([0-9]+)([.,]0*)?$", r"\1") for each in exact]
    is_safe = all(one.nunique() == other.nunique() for one, other in zip(exact, loose, strict=True))
    is_needed = loose[0].isin(loose[1]).sum() > exact[0].isin(exact[1]).sum()
    return loose if is_safe and is_needed else exact


def _is_repeated(keys: Cells) -> Bools:
    return (keys.duplicated(keep=False) & (keys != "")).to_numpy()


def _at_rows(column: Column, rows: Ints) -> Column:
    """Its cells in these rows, and a blank for -1."""
    cells = column.cells.take(rows).reset_index(drop=True).mask(rows < 0, "")
    values = np.where(rows < 0, np.nan, column.values[rows])
    return replace(
        column, cells=cells, values=values, unreadable=column.unreadable[rows] & (rows >= 0)
    )

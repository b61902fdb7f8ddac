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
from csdesk.engine.data.recipe.fitting import Extract
from csdesk.engine.data.recipe.keys import comparable_keys
from csdesk.engine.data.recipe.recipe import NO_RECIPE, Recipe
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.cells import Cells
from csdesk.engine.data.tables.labels import find_label, is_named_as_identifier
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Column, ColumnSpec, Made, Table
from csdesk.engine.scoring.opening import CaseFiles, open_maker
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

    files: CaseFiles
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
    table: Table  # with all the columns that the recipe could make
    join: Join | None = None
    recipe: Recipe = NO_RECIPE  # which made them

    def for_training(self, recipe: Recipe) -> tuple[Extract, Recipe]:
        """Return the cases and the part of a recipe with which a model can be trained on them.

        They keep their summaries, since their outcomes may have been joined to those.
        """
        table = self.table.keeping(lambda column: column.made is not Made.BY_FORMULA)
        made = [column.name for column in self.table.columns if column.made is Made.BY_FORMULA]
        steps = tuple(step for step in recipe.steps if step.name in made)
        if history := recipe.history:
            summaries = tuple(each for each in history.summaries if table.has(each.name))
            history = replace(history, summaries=summaries) if summaries else None
        if history:  # the steps that it makes in its log stay, for the next cases
            of_log = recipe.lineage(recipe.added_to_log(history))
            steps = tuple(step for step in recipe.steps if step.name in (*made, *of_log))
        return Extract(table), Recipe(steps, history, recipe.sources)


def known_columns(saved: SavedModel) -> tuple[ColumnSpec, ...]:
    """The columns to read as in training. An identifier is only ever text to match."""
    earlier = saved.template.columns if saved.template else ()
    used = (
        each
        for each in earlier
        if saved.roles.get(each.name) not in (Role.IDENTIFIER, Role.IGNORED)
    )
    needed = *saved.model.predictor.recipe.specs, *saved.model.columns
    return tuple({spec.name: spec for spec in (*used, *needed)}.values())


def read_records(saved: SavedModel, sources: Sources, runner: Runner) -> Records:
    like, model, files = known_columns(saved), saved.model, sources.files
    maker = open_maker(model, files, runner, with_outcomes=True)
    table = maker.make_whole(read_table(files.cases, runner, [*like, *maker.specs], files.reading))
    if sources.outcomes is None:
        return Records(sources, like, table, None, maker.recipe)
    outcomes = read_table(sources.outcomes, runner, like, sources.outcomes_reading)
    key = sources.key or _find_key(saved, table, outcomes)
    target, *origins = _outcome_columns(saved)
    wanted = [target] if outcomes.has(target) else [name for name in origins if outcomes.has(name)]
    outcomes.require(wanted or [target])
    wanted += maker.recipe.lineage(amount.column for amount in model.costs.amounts)
    inputs = table.keeping(lambda column: column.made is not Made.BY_FORMULA)
    joined, join = join_outcomes(inputs, outcomes, key, wanted)
    # What the second file gives is taken as it stands, even if a formula could make it.
    steps = (
        step.name
        for step in maker.recipe.steps
        if step.name not in wanted or not outcomes.has(step.name)
    )
    made = [name for name in steps if joined.has(*maker.recipe.origins(name))]
    return Records(sources, like, maker.recipe.compute(joined, made), join, maker.recipe)


def shared_columns(saved: SavedModel, table: Table, outcomes: Table) -> list[str]:
    """Those that could match the two files, identifiers first."""
    names = (name for name in table.names if find_label(name, outcomes.names))
    others = [name for name in names if not find_label(name, _outcome_columns(saved))]
    return sorted(others, key=lambda name: not _is_identifier(saved, name))


def join_outcomes(
    table: Table, outcomes: Table, key: str, wanted: Sequence[str]
) -> tuple[Table, Join]:
    """The cases with the wanted columns of the second table, and with those that they lack."""
    own, theirs = comparable_keys(table.column(key).cells, outcomes.column(key).cells)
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


def _outcome_columns(saved: SavedModel) -> list[str]:
    """List the target, and the columns of a file that a rule makes it from."""
    own = saved.model.predictor
    known = [spec.name for spec in saved.model.columns]
    return [own.target, *(name for name in own.recipe.origins(own.target) if name not in known)]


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


def _is_repeated(keys: Cells) -> Bools:
    return (keys.duplicated(keep=False) & (keys != "")).to_numpy()


def _at_rows(column: Column, rows: Ints) -> Column:
    """Its cells in these rows, and a blank for -1."""
    cells = column.cells.take(rows).reset_index(drop=True).mask(rows < 0, "")
    values = np.where(rows < 0, np.nan, column.values[rows])
    return replace(
        column, text=cells, values=values, unreadable=column.unreadable[rows] & (rows >= 0)
    )

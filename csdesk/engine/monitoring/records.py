"""The newer cases, with outcomes from their own file or from a second one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, listing, quote
from csdesk.engine.data.campaign import DECISION, LISTED, find_list_column
from csdesk.engine.data.recipe.fitting import Extract
from csdesk.engine.data.recipe.keys import comparable_keys
from csdesk.engine.data.recipe.recipe import NO_RECIPE, Recipe
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.cells import Cells, as_cells
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import DETECT, ColumnType, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Column, ColumnSpec, Made, Table
from csdesk.engine.data.target import find_class, name_class, require_class
from csdesk.engine.monitoring.matching import Key, named_key, only_key, possible_keys
from csdesk.engine.scoring.columns import INPUT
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
    key: str | None = None  # COL or COL=COL; by default the identifier that both files have
    outcomes_reading: Reading = DETECT
    unlisted: str | None = None  # the class of every case that has no outcome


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
    joined: tuple[str, ...] = ()  # the columns that came with the outcomes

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
    table = maker.make_whole(_read_cases(files, [*like, *maker.specs], runner))
    if sources.outcomes is None:
        return Records(sources, like, _fill_in(saved, table, sources.unlisted), None, maker.recipe)
    outcomes = read_table(sources.outcomes, runner, like, sources.outcomes_reading)
    if sources.key:
        key = named_key(sources.key, table, outcomes)
    else:
        key = only_key(find_keys(saved, table, outcomes), table, outcomes)
    target, *origins = _outcome_columns(saved)
    if not has_outcomes(saved, outcomes):
        outcomes = _as_outcomes(saved, outcomes, sources.unlisted)
    wanted = [target] if outcomes.has(target) else [name for name in origins if outcomes.has(name)]
    wanted += maker.recipe.lineage(amount.column for amount in model.costs.amounts)
    inputs = table.keeping(lambda column: column.made is not Made.BY_FORMULA)
    joined, join = join_outcomes(inputs, outcomes, key, wanted, bool(sources.unlisted))
    # What the second file gives is taken as it stands, even if a formula could make it.
    steps = (
        step.name
        for step in maker.recipe.steps
        if step.name not in wanted or not outcomes.has(step.name)
    )
    made = [name for name in steps if joined.has(*maker.recipe.origins(name))]
    whole = _fill_in(saved, maker.recipe.compute(joined, made), sources.unlisted)
    added = tuple(name for name in joined.names if not table.has(name))
    return Records(sources, like, whole, join, maker.recipe, added)


def _read_cases(files: CaseFiles, specs: Sequence[ColumnSpec], runner: Runner) -> Table:
    """Read the cases. If csdesk wrote the file, give back the names that its inputs gave up."""
    set_aside = {spec.name + INPUT: spec for spec in specs}
    suffixed = [replace(spec, name=name) for name, spec in set_aside.items()]
    table = read_table(files.cases, runner, [*specs, *suffixed], files.reading)
    known = {spec.name for spec in specs}
    moved = {name: set_aside[name].name for name in table.names if name in set_aside.keys() - known}
    if not (moved and find_list_column(table, DECISION)):
        return table

    def restored(column: Column) -> Column:
        if column.name in moved:
            return replace(column, spec=replace(column.spec, name=moved[column.name]))
        if not find_label(column.name, list(moved.values())):
            return column
        clues = Clues(type=ColumnType.CATEGORY)
        return read_column(column.name + LISTED, column.cells, clues)[0]

    of_the_inputs = (each for each in table.findings if not set(each.columns) & set(moved.values()))
    columns = tuple(map(restored, table.columns))
    return replace(table, columns=columns, findings=tuple(of_the_inputs), repeated=())


def find_keys(saved: SavedModel, table: Table, outcomes: Table) -> list[Key]:
    """List the columns that could match the two files."""
    roles = Role.IDENTIFIER, Role.GROUP
    identifiers = [name for name, role in saved.roles.items() if role in roles]
    return possible_keys(table, outcomes, identifiers, _outcome_columns(saved))


def has_outcomes(saved: SavedModel, table: Table) -> bool:
    """Whether a table has the target, or a column that it is made from."""
    return any(map(table.has, _outcome_columns(saved)))


def unlisted_classes(saved: SavedModel, outcomes: Table) -> list[str]:
    """List the classes that a file of outcomes never names, the commonest in training first."""
    predictor = saved.model.predictor
    classes = [predictor.classes[at] for at in reversed(saved.model.policy.rule.class_priority)]
    if not outcomes.has(predictor.target):
        return [] if has_outcomes(saved, outcomes) else classes
    column, names = outcomes.column(predictor.target), predictor.shaping.names_for(predictor.target)
    labels = (name_class(column.label(value), names) for value in column.distinct_values())
    named = {find_class(label, predictor.classes) for label in labels}
    return [name for name in classes if name not in named]


def _as_outcomes(saved: SavedModel, listed: Table, unlisted: str | None) -> Table:
    """Give a file that only names some cases the outcome that the others do not have."""
    predictor = saved.model.predictor
    if unlisted is None or len(predictor.classes) > 2:
        raise InputError(
            f"{quote(listed.name)} lacks the column {quote(predictor.target)}. If it lists only "
            "the cases with one of two outcomes, say which the others have (--unlisted)."
        )
    other = predictor.classes[1 - require_class(unlisted, predictor.classes)]
    cells = as_cells([_label_of(saved, other)] * listed.rows)
    return listed.with_columns([_target_column(saved, cells)])


def _fill_in(saved: SavedModel, table: Table, unlisted: str | None) -> Table:
    """Give every case without an outcome this one."""
    predictor = saved.model.predictor
    if unlisted is None:
        return table
    name = predictor.classes[require_class(unlisted, predictor.classes)]
    given = table.column(predictor.target)
    is_blank = np.isnan(given.values)
    filled = _target_column(saved, given.cells.mask(is_blank, _label_of(saved, name)))
    message = f"Took the {count(int(is_blank.sum()), 'case')} with no outcome for {quote(name)}."
    return replace(
        table,
        columns=tuple(filled if column is given else column for column in table.columns),
        findings=(*table.findings, Finding("unlisted_cases", Severity.NOTE, message)),
    )


def _label_of(saved: SavedModel, name: str) -> str:
    """Return a label that the training file had for a class."""
    predictor = saved.model.predictor
    names = predictor.shaping.names_for(predictor.target)
    return next((label for label, given in names.items() if given == name), name)


def _target_column(saved: SavedModel, cells: Cells) -> Column:
    target = saved.model.predictor.target
    known = next((spec for spec in known_columns(saved) if spec.name == target), None)
    return read_column(target, cells, Clues(known=known))[0]


def join_outcomes(
    table: Table, outcomes: Table, key: Key, wanted: Sequence[str], lists_only_some: bool = False
) -> tuple[Table, Join]:
    """Return the cases with the wanted columns of the second table, and those that they lack."""
    own, theirs = comparable_keys(table.column(key[0]).cells, outcomes.column(key[1]).cells)
    decisive = [outcomes.column(name) for name in wanted if find_label(name, outcomes.names)]
    given = pd.DataFrame({at: each.values for at, each in enumerate(decisive)}).assign(key=theirs)
    given = given[(theirs != "") & given[0].notna()].drop_duplicates()
    is_unclear = given["key"].duplicated(keep=False)
    found = pd.Series(given.index[~is_unclear], given["key"][~is_unclear])
    rows = own.map(found).fillna(-1).to_numpy(np.int64)
    if not own[own != ""].isin(theirs).any():
        raise InputError(
            f"No {quote(key.of_cases)} of {quote(table.name)}, such as {quote(own.iat[0])}, is "
            "among those of "
            f"{quote(outcomes.name)}, such as {quote(theirs.iat[0])}."
        )
    added = [
        each
        for each in outcomes.columns
        if each in decisive or not find_label(each.name, [*table.names, key.of_outcomes])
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
    faults = [code for code, keys in kinds.items() if len(keys)]
    if lists_only_some:
        faults = [code for code in faults if code != "cases_without_outcome"]
    notes = [_describe(code, kinds[code], table, outcomes) for code in faults]
    if key.of_cases != key.of_outcomes:
        message = f"Matched {quote(key.of_cases)} to {quote(key.of_outcomes)}."
        notes.append(Finding("matched_by", Severity.NOTE, message))
    columns = *kept, *(_at_rows(each, rows) for each in added)
    joined = replace(table, columns=columns, findings=(*table.findings, *outcomes.findings, *notes))
    return joined, Join(key.of_cases, int((rows >= 0).sum()), *map(len, kinds.values()))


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


def _is_repeated(keys: Cells) -> Bools:
    return (keys.duplicated(keep=False) & (keys != "")).to_numpy()


def _at_rows(column: Column, rows: Ints) -> Column:
    """Its cells in these rows, and a blank for -1."""
    cells = column.cells.take(rows).reset_index(drop=True).mask(rows < 0, "")
    values = np.where(rows < 0, np.nan, column.values[rows])
    return replace(
        column, text=cells, values=values, unreadable=column.unreadable[rows] & (rows >= 0)
    )

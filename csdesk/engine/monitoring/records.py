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
# By a finding's code: the file that it is about, and what its rows have. {} is the other file.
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
class JoinCounts:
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
    """The newer cases as they were read for a model, with any outcomes joined to them."""

    sources: Sources
    like: tuple[ColumnSpec, ...]  # the columns of the model that they were read for
    table: Table  # with all the columns that the recipe could make
    join: JoinCounts | None = None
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
            summaries = tuple(summary for summary in history.summaries if table.has(summary.name))
            history = replace(history, summaries=summaries) if summaries else None
        if history:  # the steps that it makes in its log stay, for the next cases
            of_log = recipe.lineage(recipe.added_to_log(history))
            steps = tuple(step for step in recipe.steps if step.name in (*made, *of_log))
        return Extract(table), Recipe(steps, history, recipe.sources)


def known_columns(saved: SavedModel) -> tuple[ColumnSpec, ...]:
    """Return the columns to read as in training.

    Identifiers are left out, as they are only ever text to match.
    """
    earlier = saved.template.columns if saved.template else ()
    used = (
        spec
        for spec in earlier
        if saved.roles.get(spec.name) not in (Role.IDENTIFIER, Role.IGNORED)
    )
    needed = *saved.model.predictor.recipe.specs, *saved.model.columns
    return tuple({spec.name: spec for spec in (*used, *needed)}.values())


def read_records(saved: SavedModel, sources: Sources, runner: Runner) -> Records:
    """Read the cases of a check, and join any file of outcomes to them."""
    like = known_columns(saved)
    model = saved.model
    files = sources.files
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
    """Read the cases. If csdesk wrote the file, restore the names of the inputs that it renamed."""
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

    of_the_inputs = (
        finding for finding in table.findings if not set(finding.columns) & set(moved.values())
    )
    columns = tuple(map(restored, table.columns))
    return replace(table, columns=columns, findings=tuple(of_the_inputs), repeated=())


def find_keys(saved: SavedModel, table: Table, outcomes: Table) -> list[Key]:
    """List the columns that could match the two files."""
    roles = Role.IDENTIFIER, Role.GROUP
    identifiers = [name for name, role in saved.roles.items() if role in roles]
    return possible_keys(table, outcomes, identifiers, _outcome_columns(saved))


def has_outcomes(saved: SavedModel, table: Table) -> bool:
    """Return whether a table has the target, or a column that it is made from."""
    return any(map(table.has, _outcome_columns(saved)))


def unlisted_classes(saved: SavedModel, outcomes: Table) -> list[str]:
    """List the classes that a file of outcomes never names, the commonest in training first."""
    predictor = saved.model.predictor
    classes = [predictor.classes[at] for at in reversed(saved.model.policy.rule.class_priority)]
    if not outcomes.has(predictor.target):
        return [] if has_outcomes(saved, outcomes) else classes
    column = outcomes.column(predictor.target)
    names = predictor.shaping.names_for(predictor.target)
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
    """Give the class `unlisted` to every case that has no outcome. None changes nothing."""
    predictor = saved.model.predictor
    if unlisted is None:
        return table
    name = predictor.classes[require_class(unlisted, predictor.classes)]
    given = table.column(predictor.target)
    is_blank = np.isnan(given.values)
    filled = _target_column(saved, given.cells.mask(is_blank, _label_of(saved, name)))
    message = f"Counted the {count(int(is_blank.sum()), 'case')} with no outcome as {quote(name)}."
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
    """Read these cells as the model's target column."""
    target = saved.model.predictor.target
    known = next((spec for spec in known_columns(saved) if spec.name == target), None)
    return read_column(target, cells, Clues(known=known))[0]


def join_outcomes(
    table: Table, outcomes: Table, key: Key, wanted: Sequence[str], lists_only_some: bool = False
) -> tuple[Table, JoinCounts]:
    """Add the columns of `outcomes` to the cases, and count how the rows matched.

    The `wanted` columns replace any of the same name, and the others are added only if the cases
    lack them. With `lists_only_some`, a case that has no outcome raises no warning.
    """
    case_keys, outcome_keys = comparable_keys(
        table.column(key[0]).cells, outcomes.column(key[1]).cells
    )
    decisive = [outcomes.column(name) for name in wanted if find_label(name, outcomes.names)]
    given = pd.DataFrame({at: column.values for at, column in enumerate(decisive)}).assign(
        key=outcome_keys
    )
    given = given[(outcome_keys != "") & given[0].notna()].drop_duplicates()
    is_unclear = given["key"].duplicated(keep=False)
    found = pd.Series(given.index[~is_unclear], given["key"][~is_unclear])
    rows = case_keys.map(found).fillna(-1).to_numpy(np.int64)
    if not case_keys[case_keys != ""].isin(outcome_keys).any():
        raise InputError(
            f"No {quote(key.of_cases)} of {quote(table.name)}, such as "
            f"{quote(case_keys.iat[0])}, is among those of {quote(outcomes.name)}, such as "
            f"{quote(outcome_keys.iat[0])}."
        )
    added = [
        column
        for column in outcomes.columns
        if column in decisive or not find_label(column.name, [*table.names, key.of_outcomes])
    ]
    added_names = [column.name for column in added]
    kept = [column for column in table.columns if not find_label(column.name, added_names)]
    is_conflicting = case_keys.isin(given["key"][is_unclear]).to_numpy()
    keys_by_fault = {
        "cases_without_outcome": case_keys[(rows < 0) & ~is_conflicting],
        "outcomes_without_case": outcome_keys[~outcome_keys.isin(case_keys) | (outcome_keys == "")],
        "repeated_cases": case_keys[_is_repeated(case_keys)],
        "repeated_outcomes": outcome_keys[_is_repeated(outcome_keys)],
        "conflicting": case_keys[is_conflicting],
    }
    faults = [code for code, keys in keys_by_fault.items() if len(keys)]
    if lists_only_some:
        faults = [code for code in faults if code != "cases_without_outcome"]
    notes = [_describe_fault(code, keys_by_fault[code], table, outcomes) for code in faults]
    if key.of_cases != key.of_outcomes:
        message = f"Matched {quote(key.of_cases)} to {quote(key.of_outcomes)}."
        notes.append(Finding("matched_by", Severity.NOTE, message))
    columns = *kept, *(_at_rows(column, rows) for column in added)
    joined = replace(table, columns=columns, findings=(*table.findings, *outcomes.findings, *notes))
    return joined, JoinCounts(
        key.of_cases, int((rows >= 0).sum()), *map(len, keys_by_fault.values())
    )


def _outcome_columns(saved: SavedModel) -> list[str]:
    """List the target, and the columns of a file that a rule makes it from."""
    predictor = saved.model.predictor
    known = [spec.name for spec in saved.model.columns]
    return [
        predictor.target,
        *(name for name in predictor.recipe.origins(predictor.target) if name not in known),
    ]


def _describe_fault(code: str, keys: Cells, table: Table, outcomes: Table) -> Finding:
    """Warn of the identifiers that have one of the `_FAULTS`, with a few examples."""
    things, fault = _FAULTS[code]
    faulty, other = (table, outcomes) if things == "cases" else (outcomes, table)
    examples = listing(key or "(blank)" for key in keys.unique()[:_EXAMPLES])
    message = (
        f"{figure(len(keys))} of the {figure(faulty.rows)} {things}, such as {examples}, "
        f"{'has' if len(keys) == 1 else 'have'} {fault.format(quote(other.name))}."
    )
    return Finding(code, Severity.WARNING, message)


def _is_repeated(keys: Cells) -> Bools:
    return (keys.duplicated(keep=False) & (keys != "")).to_numpy()


def _at_rows(column: Column, rows: Ints) -> Column:
    """Return a column with its cells at these rows, and a blank for each -1."""
    cells = column.cells.take(rows).reset_index(drop=True).mask(rows < 0, "")
    values = np.where(rows < 0, np.nan, column.values[rows])
    return replace(
        column, text=cells, values=values, unreadable=column.unreadable[rows] & (rows >= 0)
    )

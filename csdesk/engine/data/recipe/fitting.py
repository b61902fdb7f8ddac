"""Fitting a recipe to the table that a model is trained on, and making its columns there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import count, figure, listing, quote
from csdesk.engine.data.encoding import DISTANCE
from csdesk.engine.data.recipe.formula import (
    Formula,
    Text,
    operand_for,
    parse_formula,
    spell_column,
)
from csdesk.engine.data.recipe.history import History, plan_summaries
from csdesk.engine.data.recipe.log import Log, Matching
from csdesk.engine.data.recipe.lowering import Lowering
from csdesk.engine.data.recipe.recipe import Computed, Recipe
from csdesk.engine.data.recipe.sources import SourceColumn, describe_source, learn_sources
from csdesk.engine.data.tables.dates import iso_date
from csdesk.engine.data.tables.labels import find_label, label_key, unique_name
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Made, Table, find_column, made_column

# New cases lie beyond every date that a tree has split at, but these parts come round again.
# Each function has the words for its column, and the days in which it goes round.
_DATE_PARTS = {
    "weekday": ("weekday, 0 is Monday", 7),
    "season": ("day of the year", 365.25),
    "hour": ("hour", 1),
}
_CYCLES_TO_LEARN = 1.5
_MANY_UNFINISHED_ROWS = 0.1


@dataclass(frozen=True)
class Extract:
    """The tables as they were read: the one that was opened, and any second one of history."""

    table: Table
    history: Table | None = None

    def log_tables(self, history: History) -> list[Table]:
        """Return the table that holds the log, in a list: the second one, or else the first."""
        if self.history:
            return [self.history]
        if history.has_own_columns:
            return [self.table]
        raise InputError("The earlier model summarised a second table. Give that too (--history).")


def make_table(recipe: Recipe, extract: Extract) -> tuple[Table, Recipe]:
    """Return the table of cases with all the recipe's columns, and the recipe fitted to it."""
    raw = extract.table
    history = recipe.history
    if not (recipe.steps or history):
        return raw, Recipe()
    summaries = history.names if history else []
    is_summarised = bool(
        history and history.log_specs and not extract.history and raw.has(*summaries)
    )
    if history and is_summarised:
        return _make_from_summaries(recipe, history, raw)
    recipe, findings = _fit(recipe, raw, summaries)
    if history is None:
        table = recipe.apply(raw)
    else:
        recipe = _with_history_specs(recipe, history, extract)
        log = recipe.open_log(*extract.log_tables(history))
        matching = Matching()
        table = recipe.apply(log.list_cases() if history.is_one_per_key else raw, log, matching)
        _require_history(log, matching, raw)
        findings += [*_reading_findings(history, extract), *log.findings(matching)]
        findings += _check_date(history, table)
        sources = (
            describe_source(table.column(source.spec.name))
            if source.spec.name in summaries
            else source
            for source in recipe.sources
        )
        recipe = replace(recipe, sources=tuple(sources))
    findings += _check_steps(recipe, table, summaries)
    return replace(table, findings=(*raw.findings, *findings)), recipe


def _make_from_summaries(recipe: Recipe, history: History, raw: Table) -> tuple[Table, Recipe]:
    """Make the table of cases that have their summaries already. The history stays as it was."""
    log_columns = recipe.lineage(recipe.added_to_log(history)) if history.is_one_per_key else []
    steps = tuple(step for step in recipe.steps if step.name not in log_columns)
    table, fitted = make_table(Recipe(steps), Extract(raw))
    sources = {source.name: source for source in (*recipe.sources, *fitted.sources)}
    return table, Recipe(recipe.steps, history, tuple(sources.values()))


def make_test_table(recipe: Recipe, extract: Extract, second: Table) -> Table:
    """Make the columns in a second file of test cases, whose history the training file may hold."""
    history = recipe.history
    if history is None or second.has(*history.names):
        return recipe.apply(second)
    if history.is_one_per_key:
        log = recipe.open_log(second)
        return recipe.apply(log.list_cases(), log)
    own_rows = [] if extract.history else [second]
    return recipe.apply(second, recipe.open_log(*extract.log_tables(history), *own_rows))


def plan_history(
    steps: Sequence[Computed],
    history: History,
    moment: str,
    extract: Extract,
    columns: Sequence[str] | None = None,
) -> History:
    """Complete a history: its columns as the tables spell them, its moment and its summaries."""
    table = with_own_columns(steps, extract.table)
    holds_cases = extract.history is None or (
        extract.history.has(*extract.table.names) and table.has(history.log_date)
    )
    is_own = holds_cases and not history.is_one_per_key
    log = extract.history or table
    if is_own and extract.history:
        log = with_own_columns(steps, extract.history)
    planned = replace(
        history.as_of(moment, table.names),
        key=table.column(history.key).name,
        log_key=log.column(history.log_key).name,
        log_date=log.column(history.log_date).name,
        is_own=is_own,
    )
    return replace(planned, summaries=plan_summaries(planned, log, columns))


def with_own_columns(steps: Sequence[Computed], raw: Table) -> Table:
    """Return the table with the columns of those steps that need no summary of a history."""
    names = list(raw.names)
    usable = []
    for _ in steps:  # a step may read one that is listed after it
        for step in (step for step in steps if step not in usable):
            if all(find_label(name, names) for name in _parse(step, names).columns):
                usable.append(step)
                names.append(step.name)
    return make_table(Recipe(tuple(usable)), Extract(raw))[0]


def evaluate_condition(condition: str, table: Table) -> Column:
    """Work out a condition on a table as it stands: 1 where it holds, and 0 where it does not."""
    formula = parse_formula(condition, table.names)
    if formula.variables != formula.columns:
        raise InputError("expected() is only for costs.")

    def lower(sources: Sequence[SourceColumn], lowering: Lowering) -> None:
        formula.lower_to_number(lambda name: operand_for(name, "value", sources), lowering)

    columns = {column.name: column for column in map(table.column, formula.columns)}
    sources, absent = learn_sources(list(columns.values()), lower)
    if absent:
        raise InputError(absent[0].message)
    by_name = {source.name: source for source in sources}
    values = formula.evaluate(
        lambda name: by_name[table.column(str(name)).name].values(table), sources
    )
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError("A condition compares two things, as in score < 600.")
    return made_column(condition, np.broadcast_to(values, table.rows), Made.BY_FORMULA)


def date_parts(table: Table, name: str, rows: Ints) -> list[Computed]:
    """List the parts of a date that vary in these rows, and that go round more than once."""
    column = table.column(name)
    if column.type is not ColumnType.DATE:
        return []
    days = np.unique(column.values[rows])[:-1]  # the last is NaN if any date is missing
    if not len(days):
        return []
    steps = tuple(
        Computed(
            unique_name(f"{column.name} ({words})", table.names),
            f"{function}({spell_column(column.name)})",
            column.name,
        )
        for function, (words, period) in _DATE_PARTS.items()
        if np.ptp(days) > _CYCLES_TO_LEARN * period
    )
    distinct = Table(table.name, (replace(column, values=days),))
    parts = Recipe(steps, None, (SourceColumn(column.spec),)).compute(distinct)
    return [step for step in steps if np.ptp(parts.numbers(step.name)) >= 1]


def date_distance(table: Table, name: str, case_date: str) -> Computed:
    """Define a column of the days from another date to the case's own, such as a lead time."""
    formula = f"days({spell_column(name)}, {spell_column(case_date)})"
    return Computed(unique_name(f"{name} {DISTANCE}{case_date})", table.names), formula, name)


def with_parts(recipe: Recipe, parts: Sequence[Computed], table: Table) -> Recipe:
    """Add parts of the table's dates to a recipe that is fitted to it."""
    known = [source.spec.name for source in recipe.sources]
    read = (name for part in parts for name in parse_formula(part.formula).columns)
    dates = dict.fromkeys(name for name in read if not recipe.step(name))
    sources = (describe_source(table.column(name)) for name in dates if name not in known)
    return replace(recipe, steps=(*recipe.steps, *parts), sources=(*recipe.sources, *sources))


def _parse(step: Computed, names: Sequence[str]) -> Formula:
    """Parse an added column's formula. An error names that column."""
    if not step.formula.strip():
        raise InputError(f"The column {quote(step.name)} needs a formula.")
    try:
        formula = parse_formula(step.formula, names)
    except InputError as error:
        raise InputError(f"The column {quote(step.name)}: {error}") from None
    if formula.variables != formula.columns:
        raise InputError(f"The column {quote(step.name)}: expected() is only for costs.")
    return formula


def _fit(recipe: Recipe, raw: Table, summaries: Sequence[str]) -> tuple[Recipe, list[Finding]]:
    """Check the recipe's names and formulas. Return it with its sources, and any warnings."""
    added = [*summaries, *(step.name for step in recipe.steps)]
    _check_names(added, raw)
    names = [*raw.names, *added]
    read: list[str] = []
    for step in recipe.steps:
        reads = _parse(step, names).columns
        try:
            read += (names[find_column(name, names, raw.name)] for name in reads)
        except InputError as error:
            raise InputError(f"The column {quote(step.name)}: {error}") from None
    pending = [made_column(name, np.full(1, np.nan), Made.BY_HISTORY) for name in summaries]
    columns = [*(column for column in raw.columns if column.name in read), *pending]

    def lower(sources: Sequence[SourceColumn], lowering: Lowering) -> None:
        inputs = {source.spec.name: source.operand("value") for source in sources}
        replace(recipe, sources=tuple(sources)).lower(added, inputs, lowering)

    sources, findings = learn_sources(columns, lower)
    return replace(recipe, sources=sources), findings


def _check_names(added: Sequence[str], raw: Table) -> None:
    """Raise InputError if an added column has no name, or one that is taken."""
    taken = set(map(label_key, raw.names))
    for name in added:
        if not name.strip():
            raise InputError("An added column needs a name.")
        if label_key(name) in taken:
            raise InputError(
                f"There is a column {quote(name)} already. Give the added one another name, or "
                "rename the one in the file."
            )
        taken.add(label_key(name))


def _with_history_specs(recipe: Recipe, history: History, extract: Extract) -> Recipe:
    """Record how the history's columns were read, so that other files are read alike."""
    (log,) = extract.log_tables(history)
    needed = [*history.case_columns, *recipe.added_to_log(history)]
    if circular := [name for name in needed if set(recipe.origins(name)) & set(history.names)]:
        raise InputError(
            f"The history reads {listing(circular)}, which cannot be computed from its summaries."
        )
    added = recipe.added_to_log(history)
    log_columns = (name for name in history.log_columns[1:] if name not in added)
    dates = [history.moment_column, history.log_date if history.is_own else ""]
    case_columns = (name for name in dict.fromkeys(dates) if name and not recipe.step(name))
    history = replace(
        history,
        log_specs=tuple(log.column(name).spec for name in log_columns),
        case_specs=tuple(extract.table.column(name).spec for name in case_columns),
    )
    return replace(recipe, history=history)


def _require_history(log: Log, matching: Matching, raw: Table) -> None:
    """Raise InputError if no case can be matched to the log, or none can have its outcome yet."""
    history = log.history
    name = quote(log.name)
    placed = matching.cases - matching.unplaced
    if not placed:
        raise InputError(f"No row of {quote(raw.name)} has {listing(history.case_columns)}.")
    if matching.unmatched == placed:
        raise InputError(
            f"No {quote(history.key)} of {quote(raw.name)}, such as {listing(matching.examples)}, "
            f"is among the {quote(history.log_key)} of {name}."
        )
    if matching.unfinished >= placed:
        raise InputError(
            f"{name} ends on {iso_date(np.floor(log.span[1]))}, before the "
            f"{count(history.outcome_days, 'day')} for the outcome are over. Choose an earlier "
            "moment of deciding (--as-of), or fewer days (--outcome-days)."
        )


def _reading_findings(history: History, extract: Extract) -> list[Finding]:
    """Return the findings from reading the history's file that concern this history."""
    findings = extract.history.findings if extract.history else ()
    return findings_about(findings, history.log_columns)


def findings_about(findings: Sequence[Finding], columns: Sequence[str]) -> list[Finding]:
    """Pick a history's findings that concern the whole file, or one of these columns."""
    return [
        replace(finding, columns=(), fixes=())
        for finding in findings
        if not finding.columns or any(find_label(name, columns) for name in finding.columns)
    ]


def _check_date(history: History, table: Table) -> Iterator[Finding]:
    """Warn if rows often have a later date than the one from which they count as known."""
    if not (history.is_own and any(summary.column for summary in history.summaries)):
        return
    days = np.floor(table.column(history.log_date).values)

    def is_later(column: Column) -> bool:
        return column.type is ColumnType.DATE and bool(
            (np.floor(column.values) > days).mean() > _MANY_UNFINISHED_ROWS
        )

    if later := [column.name for column in table.columns if is_later(column)]:
        message = (
            f"A row counts as known from its {quote(history.log_date)}, but {listing(later)} can "
            "be later. If its outcome is known only then, date the history by that "
            "(--history-date), or the summaries hold what was not known yet."
        )
        yield Finding("history_dated_early", Severity.WARNING, message)


def _check_steps(recipe: Recipe, table: Table, summaries: Sequence[str]) -> Iterator[Finding]:
    """Note each formula that gives no result in rows which have all the values that it reads.

    Raise InputError for a formula that mixes summaries with the log's own columns.
    """
    history = recipe.history
    for step in recipe.steps:
        if not table.has(step.name):  # it is a column of the log, of which there is one case a key
            origins = recipe.origins(step.name)
            if set(origins) & set(summaries):
                log_columns = (name for name in origins if not table.has(name))
                raise InputError(
                    f"The column {quote(step.name)} reads {listing(log_columns)}, but there is one "
                    f"case for each {quote(history.key if history else '')}. Read a summary of it."
                )
            continue
        lacks_result = np.isnan(table.column(step.name).values)
        for name in recipe.reads(step.name):
            lacks_result &= ~np.isnan(table.column(name).values)
        if (rows := int(lacks_result.sum())) and Text("") not in parse_formula(step.formula).terms:
            message = (
                f"{quote(step.name)} has no result in {figure(rows)} of the "
                f"{count(table.rows, 'row')}, as with a division by zero. It is blank there."
            )
            yield Finding("no_result", Severity.NOTE, message, (step.name,))

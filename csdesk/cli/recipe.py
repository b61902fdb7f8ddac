"""From the options that add columns and summarise a history to the table of cases."""

from argparse import Namespace
from dataclasses import replace

from csdesk.cli.reading_arguments import history_reading_of, is_same_file
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.choices import DataChoices, start_choices
from csdesk.engine.data.recipe.fitting import Extract, plan_history
from csdesk.engine.data.recipe.history import History
from csdesk.engine.data.recipe.recipe import Computed, Recipe
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.selection.spec import Template


def make_cases(
    given: Namespace, like: Template, raw: Table, runner: Runner
) -> tuple[DataChoices, list[Finding]]:
    """Make the table by the earlier model's recipe, if there is one, and the given options."""
    steps = [Computed(name, formula) for name, formula in given.add or ()]
    keys = [label_key(step.name) for step in steps]
    if repeated := [step.name for step in steps if keys.count(label_key(step.name)) > 1]:
        raise InputError(f"--add gives {quote(repeated[0])} more than one formula.")
    recipe = like.recipe.with_steps(steps)
    extract = Extract(raw, _read_history(given, raw, recipe, runner))
    history = _history(given, recipe, extract)
    notes = []
    if history and history.moment_date and not given.as_of:
        message = f"The moment of deciding is the earlier model's, {history.moment_date} (--as-of)."
        notes.append(Finding("earlier_moment", Severity.NOTE, message))
    return start_choices(extract, replace(recipe, history=history)), notes


def _read_history(given: Namespace, raw: Table, recipe: Recipe, runner: Runner) -> Table | None:
    """Read the table of `--history`, or return None if there is none or it is DATA itself."""
    is_data = is_same_file(given.history, given.data) and given.history_sheet in (None, given.sheet)
    if given.history is None or is_data:
        return None
    if given.one_per_key or (recipe.history and recipe.history.is_one_per_key):
        raise InputError(
            "With --one-per-key, DATA is the history, so --history names no other file."
        )
    reading = history_reading_of(given, given.data)
    log = read_table(given.history, runner, recipe.log_specs, reading)
    if log.has(*raw.names):  # it holds earlier cases, so its columns must be read as theirs are
        differing = [spec for spec in raw.specs if log.column(spec.name).type is not spec.type]
        return read_table(given.history, runner, differing, reading) if differing else log
    return log


def _history(given: Namespace, recipe: Recipe, extract: Extract) -> History | None:
    """Return how to summarise the history, from the options and the recipe, or None without one."""
    earlier = recipe.history
    is_new = given.key or given.history_key or given.history_date or given.one_per_key
    if earlier and not (is_new or given.outcome_days):
        names = [*extract.table.names, *(step.name for step in recipe.steps)]
        return earlier.as_of(given.as_of, names) if given.as_of else earlier
    if not (is_new or given.outcome_days or given.history or given.as_of):
        return None
    defaults = earlier or History("", "", "")
    key = given.key or defaults.key
    date = given.history_date or defaults.log_date
    moment = given.as_of or defaults.moment_column or defaults.moment_date
    is_one_per_key = given.one_per_key or defaults.is_one_per_key
    needed = {
        "--history": given.history or is_one_per_key or defaults.is_own,
        "--key": key,
        "--history-date": date,
        "--as-of": moment,
    }
    if lacking := [option for option, value in needed.items() if not value]:
        raise InputError(f"Summarising a history also needs {listing(lacking)}.")
    history = History(
        key,
        given.history_key or given.key or defaults.log_key,
        date,
        is_one_per_key=is_one_per_key,
        outcome_days=given.outcome_days or defaults.outcome_days,
    )
    return plan_history(recipe.steps, history, moment, extract)

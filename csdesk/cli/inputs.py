"""From the training options to a spec. Each overrides the default, or the model of `--like`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from csdesk.cli.overrides import given_directions, given_options, given_scenario
from csdesk.cli.printing import print_findings
from csdesk.cli.reading_arguments import reading_of
from csdesk.cli.recipe import make_cases
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.memory import release_unused
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.costs.checks.baselines import CHECK_BASELINE
from csdesk.engine.costs.checks.hindsight import columns_unknown_when_deciding
from csdesk.engine.costs.editing import set_assumptions
from csdesk.engine.costs.effects import acted_for
from csdesk.engine.costs.exchange.files import read_cost_table
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.checks import EVEN_CLASSES
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.new_cases import compare_with_cases
from csdesk.engine.data.recipe.fitting import Extract
from csdesk.engine.data.recipe.formula import Amount, try_formula
from csdesk.engine.data.roles import ONE_COLUMN_ONLY, Role, Roles
from csdesk.engine.data.shaping import Shaping
from csdesk.engine.data.split import RANDOM_SPLIT, Precaution, SplitPlan
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import DETECT, ColumnType, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.data.target import NOT_KNOWN, find_labels, require_class
from csdesk.engine.evaluation.doubts import LEFT_OUT
from csdesk.engine.pipeline.like import roles_like
from csdesk.engine.pipeline.stages import StageCaller, wire_inputs
from csdesk.engine.pruning.directions import fit_directions
from csdesk.engine.selection.spec import Spec, Template
from csdesk.engine.storage.project_file import load_template

_FILE_LAYOUT_OPTIONS = "sheet", "encoding", "separator", "header", "decimal", "dates"


def read_spec(
    given: Namespace, call: StageCaller, runner: Runner, needs_text: bool = False
) -> tuple[Spec, list[Finding]]:
    """Read the files and options into a spec, and return it with its findings.

    The findings are also printed. Bad input fails here, before any growing. With `needs_text`,
    number columns keep the text of their cells.
    """
    if given.output:
        check_output(
            given.output,
            [given.data, given.costs, given.test, given.like, given.history, given.cases],
        )
    like = load_template(given.like) if given.like else Template()
    options = given_options(given, like.options)
    scenario = given_scenario(given, like)
    if not (given.target or Role.TARGET in like.roles.values()):
        raise InputError("Name the column to predict with --target.")
    costs = _costs(given, like)
    # The raw table gets no name here, so that its text can be freed below.
    data, notes = make_cases(
        given, like, _read_like(like, given.data, reading_of(given), runner), runner
    )
    if not (needs_text or data.recipe.history):  # a key is matched by its text
        raw = data.made_from and Extract(data.extract.table.without_number_text())
        data = replace(data, table=data.table.without_number_text(), made_from=raw)
        release_unused()
    table = data.table
    roles, role_notes = _assign_roles(data, given, like)
    notes += role_notes
    if costs:
        roles = without_estimated(roles, costs, given.feature or ())
    other_reading = replace(table.reading, sheet=None, types=())
    test_table = None
    confirmed = frozenset[str]()
    if given.cases:
        cases = read_table(given.cases, runner, data.extract.table.specs, other_reading)
        roles, confirmed, note = compare_with_cases(replace(data, roles=roles), cases)
        notes.append(note)
    if given.all_known:
        roles = roles.all_known()
    if given.test:
        test_table = read_table(given.test, runner, data.extract.table.specs, other_reading)
    elif like.test_file and given.test_share is None:
        message = (
            f"The earlier model was tested on {quote(like.test_file)}, so no rows are set aside. "
            "Give --test or --test-share."
        )
        notes.append(Finding("no_test_file", Severity.WARNING, message))
    plan = _plan(given, like, test_table, options.growing.seed)
    shaping = _with_open_outcomes(like.shaping, table, roles, given.not_known or ())
    shaping = _with_acted(shaping, roles, costs, given.acted_as)
    data = replace(data, roles=roles, plan=plan, shaping=shaping)
    positive = given.positive or like.positive
    options = replace(options, directions=given_directions(given, like, table))
    spec = Spec(
        data=data,
        costs=costs,
        options=options,
        scenario=replace(like.scenario, **scenario),
        positive=positive,
        names=like.names | _names(given, table),
        confirmed=confirmed,
    )

    dataset, checked, rule = wire_inputs(spec, call)
    notes += _check_settings(given, like, spec, set(scenario), dataset, rule)
    findings = [*notes, *table.findings, *roles.findings(), *dataset.findings, *checked.findings]
    # Only the `costs` command can answer the first, and base rates answer the second.
    needless = CHECK_BASELINE, spec.scenario.base_rates and EVEN_CLASSES
    findings = [finding for finding in findings if finding.code not in needless]
    print_findings(findings)
    return spec, findings


def _check_settings(
    given: Namespace,
    like: Template,
    spec: Spec,
    given_fields: set[str],
    dataset: Dataset,
    rule: CostRule,
) -> Iterator[Finding]:
    """Yield a warning for each setting of `--like` that does not fit, and so is left out.

    One that was given on the command line raises `InputError`. `given_fields` names the fields of
    the scenario that were.
    """
    options = spec.options
    _, misfits = spec.scenario.fitted_to(dataset, rule)
    for direction in options.directions:
        if direction not in like.options.directions:
            direction.resolved_for(dataset)  # raises if it does not fit
    _, direction_problems = fit_directions(options.directions, dataset)
    misfits += (("directions", problem) for problem in direction_problems)
    if options.collapse and (reason := options.why_not_collapse(rule)):
        misfits.append(("collapse", reason))
    for name, reason in misfits:
        if name in given_fields or (name == "collapse" and given.collapse):
            raise InputError(reason)
        message = f"Left out a setting of {quote(given.like.name)}. {reason}"
        yield Finding(LEFT_OUT, Severity.WARNING, message)


def _read_like(like: Template, path: Path, given: Reading, runner: Runner) -> Table:
    """Read the table with the earlier options, and so that its columns keep their types."""
    changes = {name: value for name, value in vars(given).items() if value != getattr(DETECT, name)}
    retyped = [name for name, _ in given.types]
    kept = [(name, kind) for name, kind in like.reading.types if not find_label(name, retyped)]
    reading = replace(replace(like.reading, **changes), types=(*kept, *given.types))
    if earlier := [
        name for name in _FILE_LAYOUT_OPTIONS if vars(reading)[name] != vars(given)[name]
    ]:
        # Said before reading, since a file that was saved in another way may fail because of it.
        flags = listing(f"--{name}" for name in earlier)
        message = f"Reading {quote(path.name)} with the earlier model's {flags}."
        print_findings([Finding("earlier_reading", Severity.NOTE, message)])
    table = read_table(path, runner, reading=reading)

    def is_read_otherwise(spec: ColumnSpec) -> bool:
        if not find_label(spec.name, table.names) or find_label(spec.name, retyped):
            return False
        now = table.column(spec.name).spec
        is_alike = now.type is spec.type and set(spec.missing) <= set(now.missing)
        may_differ = spec.type is ColumnType.NUMBER or not spec.notation  # as in a decimal mark
        return not (is_alike and (may_differ or now.notation == spec.notation))

    unlike = list(filter(is_read_otherwise, like.columns))
    return read_table(path, runner, unlike, reading) if unlike else table


def _costs(given: Namespace, like: Template) -> CostTable | None:
    """Return the cost table of `--costs` or else of `--like`, with `--set` applied, or None."""
    costs = read_cost_table(given.costs) if given.costs else like.costs
    if given.set and not costs:
        raise InputError(
            "--set changes an assumption of a cost table, and there is none (--costs)."
        )
    return costs and set_assumptions(costs, given.set or ())


def _with_open_outcomes(
    shaping: Shaping, table: Table, roles: Roles, labels: Sequence[str]
) -> Shaping:
    """Mark these labels of the target as outcomes that are not known yet."""
    if not labels:
        return shaping
    target = table.column(roles.column(Role.TARGET) or "")
    known = find_labels(target, np.ones(table.rows, np.bool_))
    marked = {known[require_class(label, known)]: NOT_KNOWN for label in labels}
    names = {**shaping.names_for(target.name), **marked}
    return replace(shaping, class_names={**shaping.class_names, target.name: names})


def _with_acted(
    shaping: Shaping, roles: Roles, costs: CostTable | None, mapped: Sequence[tuple[str, str]]
) -> Shaping:
    """Return the shaping with how to read the column of what was done, if there is one."""
    if not (column := roles.column(Role.ACTED)):
        if mapped:
            raise InputError("--acted-as needs --acted, which names the column.")
        return shaping
    if not costs:
        raise InputError("--acted needs a cost table with the action's effect (--costs).")
    return replace(shaping, acted=acted_for(costs, column, mapped or shaping.acted.mapped))


def _names(given: Namespace, table: Table) -> Names:
    """Return the names that were given for columns, codes, reasons and a case."""
    codes: dict[str, dict[str, str]] = {}
    for name, code, title in given.name_code or ():
        column = table.column(name)
        if np.isnan(value := column.value_of(code)):
            raise InputError(f"{quote(column.name)} has no code {quote(code)}.")
        codes.setdefault(column.name, {})[column.label(value)] = title
    columns, reasons = (
        {table.column(name).name: text for name, text in pairs or ()}
        for pairs in (given.name, given.reason)
    )
    return Names(columns, codes, reasons, (given.case_name or "").strip())


def without_estimated(roles: Roles, costs: CostTable, features: Sequence[str] = ()) -> Roles:
    """Return the roles with the columns that the costs estimate marked as known only afterwards.

    Those named in `features` stay features, which is later reported as an error.
    """
    texts = [*chain.from_iterable(costs.cells), *costs.assumptions.values()]
    formulas = filter(None, map(try_formula, texts))
    variables = [variable for formula in formulas for variable in formula.variables]
    names = (
        find_label(variable.column, list(roles.suggested))
        for variable in variables
        if isinstance(variable, Amount)
    )
    plain = [variable for variable in variables if isinstance(variable, str)]
    read = roles.recipe.lineage(roles.columns(Role.FEATURE))
    for name in columns_unknown_when_deciding(filter(None, names), plain, roles):
        if name in read and not find_label(name, features):
            roles = roles.assign(name, Role.AFTERWARDS)
    return roles


def _plan(given: Namespace, like: Template, test_table: Table | None, seed: int) -> SplitPlan:
    """Return the plan for setting test rows aside, with the precautions that are waived."""
    asked_for = {
        Precaution.GROUPS: given.group,
        Precaution.TIME: given.time,
        Precaution.MATURITY: given.complete_until,
    }
    waived = {precaution for precaution in like.waived if not asked_for.get(precaution)}
    if given.random_split:
        waived |= RANDOM_SPLIT
    if given.all_complete:
        waived.add(Precaution.MATURITY)
    share = like.test_share if given.test_share is None else given.test_share
    return SplitPlan(share, test_table, seed, frozenset(waived), str(given.complete_until or ""))


def _assign_roles(
    data: DataChoices, given: Namespace, like: Template
) -> tuple[Roles, list[Finding]]:
    """Return the columns' roles, from the options and `--like`, and the findings about them."""
    table = data.table
    chosen = _given_roles(data.table, given, like)
    roles = replace(data.roles, chosen=chosen)
    notes = list[Finding]()
    if given.like:
        added = [table.column(name).name for name, _ in given.add or ()]
        if given.history or given.one_per_key:
            added += data.recipe.history.names if data.recipe.history else ()
        roles, notes = roles_like(like, data, chosen, given.ignore or (), added)
    known = [table.column(name).name for name in (*(given.known or ()), *(given.feature or ()))]
    for name in (name for name in roles.recipe.lineage(known) if name in known):
        if chosen.get(name) is Role.AFTERWARDS:
            raise InputError(f"The column {quote(name)} cannot be both known and afterwards.")
        roles = roles.as_known(name)
    return roles, notes


def _given_roles(table: Table, given: Namespace, like: Template) -> dict[str, Role]:
    """Return the role of each column that an option names, or raise `InputError` on a conflict."""
    ignored = given.ignore or []
    chosen = {table.column(name).name: Role.FEATURE for name in given.feature or ()}
    for name in filter(None, [*ignored, given.today]):
        if not find_label(name, list(like.roles)) or find_label(name, table.names):
            chosen[table.column(name).name] = Role.IGNORED
    for role in (Role.AFTERWARDS, Role.PROTECTED):
        for name in (table.column(typed).name for typed in getattr(given, role) or ()):
            if chosen.get(name) is Role.FEATURE:
                raise InputError(f"The column {quote(name)} cannot be both feature and {role}.")
            chosen[name] = role
    named = (role for role in Role if role in ONE_COLUMN_ONLY and getattr(given, role) is not None)
    for role in named:
        name = table.column(getattr(given, role)).name
        earlier = chosen.get(name)
        # Ignoring a group, time or weight column is no conflict: none of them is a feature.
        if earlier and (earlier is not Role.IGNORED or role is Role.TARGET):
            raise InputError(f"The column {quote(name)} cannot be both {earlier} and {role}.")
        chosen[name] = role
    return chosen

"""From the training options to a spec. Each overrides the default, or the model of `--like`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from csdesk.cli.printing import print_findings
from csdesk.cli.reading_arguments import reading_of
from csdesk.cli.recipe import make_cases
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.memory import release_unused
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.costs.checks.baselines import CHECK_BASELINE
from csdesk.engine.costs.checks.hindsight import unknown_for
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
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import DETECT, ColumnType, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.data.target import NOT_KNOWN, find_labels, require_class
from csdesk.engine.evaluation.doubts import LEFT_OUT
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.model.today import Today
from csdesk.engine.pipeline.like import roles_like
from csdesk.engine.pipeline.stages import Call, wire_inputs
from csdesk.engine.pruning.directions import Direction, fit_directions
from csdesk.engine.selection.options import (
    BY_SURVEY,
    METHODS,
    WITHIN_BUDGET,
    Allowance,
    Options,
    Pick,
)
from csdesk.engine.selection.spec import Spec, Template
from csdesk.engine.storage.archive import convert
from csdesk.engine.storage.project_file import load_template

Settings = TypeVar("Settings")

_OF_THE_FILE = "sheet", "encoding", "separator", "header", "decimal", "dates"


def read_spec(
    given: Namespace, call: Call, runner: Runner, needs_text: bool = False
) -> tuple[Spec, list[Finding]]:
    """The spec and its findings, which are printed. Bad input fails here, before any growing."""
    if given.output:
        check_output(
            given.output,
            [given.data, given.costs, given.test, given.like, given.history, given.cases],
        )
    like = load_template(given.like) if given.like else Template()
    options, scenario = _options(given, like.options), _scenario(given, like)
    if not (given.target or Role.TARGET in like.roles.values()):
        raise InputError("Name the column to predict with --target.")
    costs = _costs(given, like)
    data, notes = make_cases(
        given, like, _read_like(like, given.data, reading_of(given), runner), runner
    )
    if not (needs_text or data.recipe.history):  # a key is matched by its text
        raw = data.made_from and Extract(data.extract.table.without_number_text())
        data = replace(data, table=data.table.without_number_text(), made_from=raw)
        release_unused()
    table = data.table
    roles, of_roles = _assign_roles(data, given, like)
    notes += of_roles
    if costs:
        roles = without_estimated(roles, costs, given.feature or ())
    alike, test_table = replace(table.reading, sheet=None, types=()), None
    confirmed = frozenset[str]()
    if given.cases:
        cases = read_table(given.cases, runner, data.extract.table.specs, alike)
        roles, confirmed, note = compare_with_cases(replace(data, roles=roles), cases)
        notes.append(note)
    if given.all_known:
        roles = roles.all_known()
    if given.test:
        test_table = read_table(given.test, runner, data.extract.table.specs, alike)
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
    options = replace(options, directions=_directions(given, like, table))
    spec = Spec(
        data,
        costs,
        options,
        replace(like.scenario, **scenario),
        positive,
        like.names | _names(given, table),
        confirmed,
    )

    dataset, checked, rule = wire_inputs(spec, call)
    notes += _check_settings(given, like, spec, set(scenario), dataset, rule)
    findings = [*notes, *table.findings, *roles.findings(), *dataset.findings, *checked.findings]
    # One asks what only the `costs` command can answer, and base rates answer the other.
    needless = CHECK_BASELINE, spec.scenario.base_rates and EVEN_CLASSES
    findings = [each for each in findings if each.code not in needless]
    print_findings(findings)
    return spec, findings


def _check_settings(
    given: Namespace, like: Template, spec: Spec, new: set[str], dataset: Dataset, rule: CostRule
) -> Iterator[Finding]:
    """A setting that does not fit is an error if it was given, and else is left out."""
    options, (_, misfits) = spec.options, spec.scenario.fitted_to(dataset, rule)
    for each in options.directions:
        if each not in like.options.directions:
            each.spelled_as(dataset)
    misfits += (("directions", each) for each in fit_directions(options.directions, dataset)[1])
    if options.collapse and (reason := options.why_not_collapse(rule)):
        misfits.append(("collapse", reason))
    for name, reason in misfits:
        if name in new or (name == "collapse" and given.collapse):
            raise InputError(reason)
        message = f"Left out a setting of {quote(given.like.name)}. {reason}"
        yield Finding(LEFT_OUT, Severity.WARNING, message)


def _read_like(like: Template, path: Path, given: Reading, runner: Runner) -> Table:
    """Read the table with the earlier options, and so that its columns keep their types."""
    changes = {name: each for name, each in vars(given).items() if each != getattr(DETECT, name)}
    retyped = [name for name, _ in given.types]
    kept = [each for each in like.reading.types if not find_label(each[0], retyped)]
    reading = replace(replace(like.reading, **changes), types=(*kept, *given.types))
    if earlier := [name for name in _OF_THE_FILE if vars(reading)[name] != vars(given)[name]]:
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
    """Say how to read the column of what was done, if there is one."""
    if not (column := roles.column(Role.ACTED)):
        if mapped:
            raise InputError("--acted-as needs --acted, which names the column.")
        return shaping
    if not costs:
        raise InputError("--acted needs a cost table with the action's effect (--costs).")
    return replace(shaping, acted=acted_for(costs, column, mapped or shaping.acted.mapped))


def _names(given: Namespace, table: Table) -> Names:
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


def _directions(given: Namespace, like: Template, table: Table) -> tuple[Direction, ...]:
    ways: dict[str, str] = {}
    for name, way in given.monotone or ():
        if ways.setdefault(table.column(name).name, way) != way:
            raise InputError(f"--monotone gives {quote(name)} two directions.")
    outcome = given.positive or like.positive or ""
    kept = (each for each in like.options.directions if not find_label(each.column, list(ways)))
    return *kept, *(
        Direction(name, way == "up", outcome) for name, way in ways.items() if way != "free"
    )


def _options(given: Namespace, like: Options) -> Options:
    smoothing = {"auto": None, "none": False, "laplace": True}.get(given.smoothing, like.smoothing)
    sizes = dict.fromkeys(("smoothing", "max_leaves", "lose_at_most", "rules"))
    options = _overridden(like, vars(given) | sizes)
    options = replace(options, growing=_overridden(like.growing, vars(given)), smoothing=smoothing)
    is_outdated = like.needs_survey and options.is_single_tree  # which has no survey
    is_sized = given.max_leaves or given.one_se or given.leaves or given.lose_at_most
    if given.rules and (is_sized or given.prune not in (None, "auto")):
        raise InputError("--rules chooses the size itself, and goes with no other way to do that.")
    if given.rules:
        options = options.with_rules(given.rules)
    elif given.prune or is_sized or is_outdated:
        options = _with_size(options, given, "auto" if is_outdated else like.method)
    options.check()
    return options


def _with_size(options: Options, given: Namespace, earlier: str) -> Options:
    """A new choice of size. It keeps the earlier method and budget, where they can still apply."""
    allowance = given.lose_at_most and Allowance(*given.lose_at_most)
    is_sized = given.max_leaves or given.leaves or allowance
    if given.one_se or (
        is_sized and METHODS[earlier] not in (BY_SURVEY if allowance else WITHIN_BUDGET)
    ):
        earlier = "auto"
    is_new_way = given.prune or given.leaves or allowance
    one_se = given.one_se or (options.pick is Pick.ONE_SE and not is_new_way)
    method = given.prune or earlier
    sized = options.with_method(method, given.max_leaves, one_se, given.leaves, allowance)
    if options.pick in WITHIN_BUDGET and sized.pick in WITHIN_BUDGET and not given.max_leaves:
        return replace(sized, max_leaves=options.max_leaves, max_bytes=options.max_bytes)
    return sized


def _overridden(usual: Settings, given: dict[str, object]) -> Settings:
    """A copy in which each field takes the given option of its name, converted to its type."""
    changes = {name: given[name] for name in vars(usual) if given.get(name) is not None}
    return convert(vars(usual) | changes, type(usual))


def _scenario(given: Namespace, like: Template) -> dict[str, Any]:
    """The fields of the scenario that were given."""
    outcome, earlier = given.positive or like.positive or "", like.scenario
    threshold, today = None, Today(given.today) if given.today else None
    if given.threshold is not None:
        is_empirical = given.threshold == "empirical"
        of_threshold = given.positive or (
            earlier.threshold.outcome if earlier.threshold else outcome
        )
        threshold = Threshold(0.5 if is_empirical else given.threshold, of_threshold, is_empirical)
    if given.today_as:
        if not (own := today or earlier.today):
            raise InputError("--today-as needs --today, which names the column.")
        today = Today(own.column, tuple(given.today_as))
    fields = {name: vars(given)[name] for name in ("batch", "baseline", "volume")} | {
        "base_rates": tuple(given.base_rate or ()),
        "limits": _limits(given, outcome, earlier.limits),
        "threshold": threshold,
        "today": today,
    }
    return {name: value for name, value in fields.items() if value}


def _limits(given: Namespace, outcome: str, earlier: tuple[Limit, ...]) -> tuple[Limit, ...]:
    """Return none if none is given. Each replaces only the earlier limit on the same thing."""
    on_actions = [
        Limit(LimitKind.SHARE if is_share else LimitKind.CASES, action, most, outcome)
        for action, most, is_share in given.at_most or ()
    ]
    on_actions += (
        Limit(LimitKind.RECALL, action, least, outcome) for action, least in given.recall or ()
    )
    budget = [] if given.budget is None else [Limit(LimitKind.BUDGET, "", given.budget)]
    if not (new := [*on_actions, *budget]):
        return ()

    def subject(limit: Limit) -> tuple[str, bool]:
        return label_key(limit.action), limit.kind is LimitKind.RECALL

    outcomes = {subject(limit): limit.outcome for limit in earlier if not given.positive}
    kept = (limit for limit in earlier if subject(limit) not in map(subject, new))
    return *kept, *(
        replace(each, outcome=outcomes.get(subject(each), each.outcome)) for each in new
    )


def without_estimated(roles: Roles, costs: CostTable, features: Sequence[str] = ()) -> Roles:
    """A column that is estimated is no feature, unless it was asked to be, which is an error."""
    texts = [*chain.from_iterable(costs.cells), *costs.assumptions.values()]
    formulas = filter(None, map(try_formula, texts))
    variables = [each for formula in formulas for each in formula.variables]
    names = (
        find_label(v.column, list(roles.suggested)) for v in variables if isinstance(v, Amount)
    )
    plain = [each for each in variables if isinstance(each, str)]
    read = roles.recipe.lineage(roles.columns(Role.FEATURE))
    for name in unknown_for(filter(None, names), plain, roles):
        if name in read and not find_label(name, features):
            roles = roles.assign(name, Role.AFTERWARDS)
    return roles


def _plan(given: Namespace, like: Template, test_table: Table | None, seed: int) -> SplitPlan:
    asked_for = {
        Precaution.GROUPS: given.group,
        Precaution.TIME: given.time,
        Precaution.MATURITY: given.complete_until,
    }
    waived = {each for each in like.waived if not asked_for.get(each)}
    waived |= RANDOM_SPLIT if given.random_split else set()
    waived |= {Precaution.MATURITY} if given.all_complete else set()
    share = like.test_share if given.test_share is None else given.test_share
    return SplitPlan(share, test_table, seed, frozenset(waived), str(given.complete_until or ""))


def _assign_roles(
    data: DataChoices, given: Namespace, like: Template
) -> tuple[Roles, list[Finding]]:
    table, chosen = data.table, _given_roles(data.table, given, like)
    roles, notes = replace(data.roles, chosen=chosen), list[Finding]()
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
    ignored = given.ignore or []
    chosen = {table.column(name).name: Role.FEATURE for name in given.feature or ()}
    for name in filter(None, [*ignored, given.today]):
        if not find_label(name, list(like.roles)) or find_label(name, table.names):
            chosen[table.column(name).name] = Role.IGNORED
    for role in (Role.AFTERWARDS, Role.PROTECTED):
        for name in (table.column(each).name for each in getattr(given, role) or ()):
            if chosen.get(name) is Role.FEATURE:
                raise InputError(f"The column {quote(name)} cannot be both feature and {role}.")
            chosen[name] = role
    single = (role for role in Role if role in ONE_COLUMN_ONLY)
    for role in (each for each in single if getattr(given, each) is not None):
        name = table.column(getattr(given, role)).name
        earlier = chosen.get(name)
        # Ignoring a group, time or weight column is no conflict: none of them is a feature.
        if earlier and (earlier is not Role.IGNORED or role is Role.TARGET):
            raise InputError(f"The column {quote(name)} cannot be both {earlier} and {role}.")
        chosen[name] = role
    return chosen

"""From the training options to a spec. Each overrides the default, or the model of `--like`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any, TypeVar

from csdesk.cli.like import read_like, roles_like
from csdesk.cli.printing import print_findings
from csdesk.cli.reading_arguments import reading_of
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.memory import release_unused
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.exchange.files import read_cost_table
from csdesk.engine.data.dataset import DataChoices
from csdesk.engine.data.roles import ONE_COLUMN_ONLY, Role, Roles, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.pipeline.stages import Call, wire_inputs
from csdesk.engine.selection.options import BY_SURVEY, METHODS, WITHIN_BUDGET, Options, Pick
from csdesk.engine.selection.spec import Spec, Template
from csdesk.engine.storage.archive import convert
from csdesk.engine.storage.project_file import load_template

Settings = TypeVar("Settings")


def read_spec(
    given: Namespace, call: Call, runner: Runner, needs_text: bool = False
) -> tuple[Spec, list[Finding]]:
    """The spec and its findings, which are printed. Bad input fails here, before any growing."""
    if given.output:
        check_output(given.output, [given.data, given.costs, given.test, given.like])
    like = load_template(given.like) if given.like else Template()
    options, scenario = _options(given, like.options), _scenario(given)
    if not (given.target or Role.TARGET in like.roles.values()):
        raise InputError("Name the column to predict with --target.")
    costs = read_cost_table(given.costs) if given.costs else like.costs
    table = read_like(like, given.data, reading_of(given), runner)
    if not needs_text:
        table = table.without_number_text()
        release_unused()
    roles, notes = _assign_roles(table, given, like)
    share, test_table = like.test_share if given.test_share is None else given.test_share, None
    if given.test:
        alike = replace(table.reading, sheet=None, types=())
        test_table = read_table(given.test, runner, table.specs, alike)
    elif like.test_file and given.test_share is None:
        message = (
            f"The earlier model was tested on {quote(like.test_file)}, so no rows are set aside. "
            "Give --test or --test-share."
        )
        notes.append(Finding("no_test_file", Severity.WARNING, message))
    data = DataChoices(table, roles, SplitPlan(share, test_table, options.growing.seed))
    positive = given.positive or like.positive
    spec = Spec(data, costs, options, replace(like.scenario, **scenario), positive)

    dataset, checked, rule = wire_inputs(spec, call)
    misfits = spec.scenario.misfits(dataset, rule)
    if options.collapse and (reason := options.why_not_collapse(rule)):
        misfits["collapse"] = reason
    for name, reason in misfits.items():
        if name in scenario or (name == "collapse" and given.collapse):
            raise InputError(reason)
        message = f"Left out a setting of {quote(given.like.name)}. {reason}"
        notes.append(Finding("setting_left_out", Severity.WARNING, message))
    findings = [*notes, *table.findings, *roles.findings(), *dataset.findings, *checked.findings]
    print_findings(findings)
    return spec, findings


def _options(given: Namespace, like: Options) -> Options:
    smoothing = {"auto": None, "none": False, "laplace": True}.get(given.smoothing, like.smoothing)
    options = _overridden(like, vars(given) | {"smoothing": None, "max_leaves": None})
    options = replace(options, growing=_overridden(like.growing, vars(given)), smoothing=smoothing)
    # A new kind of forest or a new loss can rule out the survey that the earlier size came from.
    is_outdated = like.needs_survey and options.is_single_tree
    is_outdated |= like.pick in BY_SURVEY and options.loss is not like.loss
    if given.prune or given.max_leaves or given.one_se or given.leaves or is_outdated:
        options = _with_size(options, given, "auto" if is_outdated else like.method)
    options.check()
    return options


def _with_size(options: Options, given: Namespace, earlier: str) -> Options:
    """A new choice of size. It keeps the earlier method and budget, where they can still apply."""
    is_sized = given.max_leaves or given.leaves
    if given.one_se or (is_sized and METHODS[earlier] not in WITHIN_BUDGET):
        earlier = "auto"
    one_se = given.one_se or (options.pick is Pick.ONE_SE and not (given.prune or given.leaves))
    sized = options.with_method(given.prune or earlier, given.max_leaves, one_se, given.leaves)
    if options.pick in WITHIN_BUDGET and sized.pick in WITHIN_BUDGET and not given.max_leaves:
        return replace(sized, max_leaves=options.max_leaves, max_bytes=options.max_bytes)
    return sized


def _overridden(usual: Settings, given: dict[str, object]) -> Settings:
    """A copy in which each field takes the given option of its name, converted to its type."""
    changes = {name: given[name] for name in vars(usual) if given.get(name) is not None}
    return convert(vars(usual) | changes, type(usual))


def _scenario(given: Namespace) -> dict[str, Any]:
    """The fields of the scenario that were given."""
    limit, outcome = None, given.positive or ""
    if given.recall:
        limit = Limit(LimitKind.RECALL, given.recall[0], given.recall[1], outcome)
    elif given.at_most:
        action, most, is_share = given.at_most
        limit = Limit(LimitKind.SHARE if is_share else LimitKind.CASES, action, most, outcome)
    fields = {"base_rates": tuple(given.base_rate or ()), "limit": limit, "today": given.today}
    return {name: value for name, value in fields.items() if value}


def _assign_roles(table: Table, given: Namespace, like: Template) -> tuple[Roles, list[Finding]]:
    ignored = given.ignore or []
    chosen = {table.column(name).name: Role.FEATURE for name in given.feature or ()}
    for name in filter(None, [*ignored, given.today]):
        if not find_label(name, list(like.roles)) or find_label(name, table.names):
            chosen[table.column(name).name] = Role.IGNORED
    single = (role for role in Role if role in ONE_COLUMN_ONLY)
    for role in (each for each in single if getattr(given, each) is not None):
        name = table.column(getattr(given, role)).name
        earlier = chosen.get(name)
        # Ignoring a group, time or weight column is no conflict: none of them is a feature.
        if earlier and (earlier is not Role.IGNORED or role is Role.TARGET):
            raise InputError(f"The column {quote(name)} cannot be both {earlier} and {role}.")
        chosen[name] = role
    if not given.like:
        return replace(suggest_roles(table), chosen=chosen), []
    return roles_like(like, table, chosen, ignored)

"""From the training options to a spec. Each overrides the default, or the model of `--like`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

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
from csdesk.engine.data.roles import Role, Roles, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.pipeline.stages import Call, wire_inputs
from csdesk.engine.selection.options import METHODS, WITHIN_BUDGET, Options, Pick
from csdesk.engine.selection.spec import Spec, Template
from csdesk.engine.storage.project_file import load_template

_GROWING = (
    "trees",
    "criterion",
    "seed",
    "engine",
    "features_per_split",
    "max_depth",
    "min_leaf",
    "sample_share",
)
Settings = TypeVar("Settings")
_ONE_COLUMN = Role.TARGET, Role.GROUP, Role.TIME, Role.WEIGHT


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
    spec = Spec(
        data, costs, options, replace(like.scenario, **scenario), given.positive or like.positive
    )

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
    growing = {name: getattr(given, name) for name in _GROWING}
    growing |= {"kind": given.forest, "class_weights": given.class_weight or None}
    options = _overridden(
        like,
        growing=_overridden(like.growing, **growing),
        risk=given.risk,
        loss=given.loss,
        calibrate=given.calibrate,
        collapse=given.collapse or None,
    )
    if given.smoothing:
        options = replace(options, smoothing={"none": False, "laplace": True}.get(given.smoothing))
    is_outdated = options.needs_survey and (options.is_single_tree or options.loss is not like.loss)
    if given.prune or given.max_leaves or given.one_se or given.leaves or is_outdated:
        options = _with_size(options, given, "auto" if is_outdated else like.method)
    options.check()
    return options


def _with_size(options: Options, given: Namespace, earlier: str) -> Options:
    """A new choice of size. It keeps the earlier method and budget, where they can still apply."""
    wants = (
        (Pick.BEST,)
        if given.one_se
        else WITHIN_BUDGET
        if given.max_leaves or given.leaves
        else Pick
    )
    method = given.prune or (earlier if METHODS[earlier] in wants else "auto")
    one_se = given.one_se or (options.pick is Pick.ONE_SE and not (given.prune or given.leaves))
    sized = options.with_method(method, given.max_leaves, one_se, given.leaves)
    if options.pick in WITHIN_BUDGET and sized.pick in WITHIN_BUDGET and not given.max_leaves:
        return replace(sized, max_leaves=options.max_leaves, max_bytes=options.max_bytes)
    return sized


def _overridden(usual: Settings, **given: object) -> Settings:
    """A copy with the values that are not None, each converted to its field's type."""
    changes = {name: value for name, value in given.items() if value is not None}
    return msgspec.convert(vars(usual) | changes, type(usual), from_attributes=True)


def _scenario(given: Namespace) -> dict[str, Any]:
    """The fields of the scenario that were given."""
    limit, outcome = None, given.positive or ""
    if given.recall:
        limit = Limit(LimitKind.RECALL, given.recall[0], given.recall[1], outcome)
    elif given.at_most:
        action, most, is_share = given.at_most
        limit = Limit(LimitKind.SHARE if is_share else LimitKind.CASES, action, most, outcome)
    fields = {"base_rates": tuple(given.base_rate), "limit": limit, "today": given.today}
    return {name: value for name, value in fields.items() if value}


def _assign_roles(table: Table, given: Namespace, like: Template) -> tuple[Roles, list[Finding]]:
    chosen = {table.column(name).name: Role.FEATURE for name in given.feature}
    replaced = [role for role in _ONE_COLUMN if getattr(given, role)]
    for name in filter(None, [*given.ignore, given.today]):
        if not find_label(name, list(like.roles)) or find_label(name, table.names):
            chosen[table.column(name).name] = Role.IGNORED
    for role in replaced:
        name = table.column(getattr(given, role)).name
        earlier = chosen.get(name)
        # Ignoring a group, time or weight column is no conflict: none of them is a feature.
        if earlier and (earlier is not Role.IGNORED or role is Role.TARGET):
            raise InputError(f"The column {quote(name)} cannot be both {earlier} and {role}.")
        chosen[name] = role
    if not given.like:
        return Roles(suggest_roles(table).suggested, chosen), []
    return roles_like(like, table, chosen, given.ignore)

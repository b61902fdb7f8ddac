"""Laying the options for the forest and the scenario over the defaults, or over `--like`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any, TypeVar

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.model.today import Today
from csdesk.engine.pruning.directions import Direction
from csdesk.engine.selection.options import (
    BY_SURVEY,
    METHODS,
    WITHIN_BUDGET,
    Allowance,
    Options,
    Pick,
)
from csdesk.engine.selection.spec import Template
from csdesk.engine.storage.archive import convert

Settings = TypeVar("Settings")


def given_directions(given: Namespace, like: Template, table: Table) -> tuple[Direction, ...]:
    """Return the directions of `--monotone`, after the earlier ones for other columns."""
    ways: dict[str, str] = {}
    for name, way in given.monotone or ():
        if ways.setdefault(table.column(name).name, way) != way:
            raise InputError(f"--monotone gives {quote(name)} two directions.")
    outcome = given.positive or like.positive or ""
    kept = (
        direction
        for direction in like.options.directions
        if not find_label(direction.column, list(ways))
    )
    added = (Direction(name, way == "up", outcome) for name, way in ways.items() if way != "free")
    return *kept, *added


def given_options(given: Namespace, like: Options) -> Options:
    """Return the earlier options for making the forest, overridden by those given."""
    smoothing = {"auto": None, "none": False, "laplace": True}.get(given.smoothing, like.smoothing)
    # These are converted below, so `_overridden` must take them as not given.
    set_apart = dict.fromkeys(("smoothing", "max_leaves", "lose_at_most", "rules"))
    options = _overridden(like, vars(given) | set_apart)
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
    """Return the options with the choice of size that was given.

    The `earlier` method and the earlier budget are kept where they can still apply.
    """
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


def _overridden(defaults: Settings, given: dict[str, object]) -> Settings:
    """Return a copy in which each field takes the given option of its name, as the field's type."""
    changes = {name: given[name] for name in vars(defaults) if given.get(name) is not None}
    return convert(vars(defaults) | changes, type(defaults))


def given_scenario(given: Namespace, like: Template) -> dict[str, Any]:
    """Return the fields of the scenario that were given, by name."""
    outcome = given.positive or like.positive or ""
    earlier = like.scenario
    threshold = None
    today = Today(given.today) if given.today else None
    if given.threshold is not None:
        is_empirical = given.threshold == "empirical"
        threshold_outcome = given.positive or (
            earlier.threshold.outcome if earlier.threshold else outcome
        )
        threshold = Threshold(
            0.5 if is_empirical else given.threshold, threshold_outcome, is_empirical
        )
    if given.today_as:
        named_today = today or earlier.today
        if not named_today:
            raise InputError("--today-as needs --today, which names the column.")
        today = Today(named_today.column, tuple(given.today_as))
    fields = {name: vars(given)[name] for name in ("batch", "baseline", "volume")} | {
        "base_rates": tuple(given.base_rate or ()),
        "limits": _limits(given, outcome, earlier.limits),
        "threshold": threshold,
        "today": today,
    }
    return {name: value for name, value in fields.items() if value}


def _limits(given: Namespace, outcome: str, earlier: tuple[Limit, ...]) -> tuple[Limit, ...]:
    """Return the given limits merged with the earlier ones, or none if none is given.

    Each replaces only the earlier limit on the same thing.
    """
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
    added = (replace(limit, outcome=outcomes.get(subject(limit), limit.outcome)) for limit in new)
    return *kept, *added

"""What the user says about the setting in which a model will work."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.costs.editing import set_assumptions
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.model.allocation.turns import choose_turn_terms
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.population import find_population
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.model.today import TODAY, Today

BaseRates = tuple[tuple[str, float], ...]
Names = Mapping[str, str]  # the new name by the old one
Setting = TypeVar("Setting", "Scenario", "NamedScenario")


@dataclass(frozen=True)
class NamedScenario:
    """Assumptions, base rates and limits that are kept for comparison, such as a recession's."""

    name: str
    assumptions: Mapping[str, str] = field(default_factory=dict)
    base_rates: BaseRates = ()
    limits: tuple[Limit, ...] = ()
    batch: int | None = None

    def costs(self, table: CostTable) -> CostTable:
        """Return the table with this scenario's values, for the assumptions that it still has."""
        return set_assumptions(table, self.values_for(table))

    def values_for(self, table: CostTable) -> list[tuple[str, str]]:
        """List the (name, formula) of each of these assumptions that the table still has."""
        known = list(table.assumptions)
        return [(name, text) for name, text in self.assumptions.items() if find_label(name, known)]

    def scenario(self, usual: "Scenario") -> "Scenario":
        """Return the `usual` scenario with this one's base rates, limits and batch."""
        return replace(usual, base_rates=self.base_rates, limits=self.limits, batch=self.batch)


@dataclass(frozen=True)
class Scenario:
    """The setting in which a model will work, as the user entered it.

    The first four fields change decisions, and the others only how they are reported.
    """

    base_rates: BaseRates = ()
    limits: tuple[Limit, ...] = ()
    batch: int | None = None  # the cases for which a count or a budget is meant
    threshold: Threshold | None = None
    today: Today | None = None
    baseline: str | None = None  # an action or TODAY; by default today, else the best action
    volume: int | None = None  # cases a year
    named: tuple[NamedScenario, ...] = ()

    def __post_init__(self) -> None:
        if any(cases is not None and cases < 1 for cases in (self.batch, self.volume)):
            raise InputError("A batch or a year has at least 1 case.")

    def for_choosing_a_size(self) -> "Scenario":
        """Return this scenario without its threshold, yearly volume and named scenarios.

        A threshold is set for the chances of one model, and so cannot compare several.
        """
        return replace(self, threshold=None, volume=None, named=())

    def resolved_as(self, policy: Policy) -> "Scenario":
        """Name the outcomes that were left to a default, which another table could change."""
        threshold = self.threshold
        limits = self.limits
        if threshold and policy.threshold:
            threshold = replace(threshold, outcome=policy.threshold.outcome)
        if len(limits) == len(policy.limits):
            pairs = zip(limits, policy.limits, strict=True)
            limits = tuple(replace(entered, outcome=used.outcome) for entered, used in pairs)
        return replace(self, threshold=threshold, limits=limits)

    def as_named(self, name: str, table: CostTable) -> NamedScenario:
        """Return the base rates, limits and batch, with the table's assumptions, under a name."""
        return NamedScenario(name, table.assumptions, self.base_rates, self.limits, self.batch)

    def following(self, earlier: CostTable, table: CostTable) -> "Scenario":
        """Return this scenario for a table that was edited from `earlier`.

        A renamed action or assumption keeps its settings.
        """
        assumptions = _renamed(tuple(earlier.assumptions), tuple(table.assumptions))
        return self.renamed(_renamed(earlier.actions, table.actions), assumptions, {})

    def renamed(self, actions: Names, assumptions: Names, classes: Names) -> "Scenario":
        """Return this scenario with new names, each mapping giving the new name by the old."""

        def follow(setting: Setting) -> Setting:
            limits = (
                replace(
                    limit,
                    action=actions.get(limit.action, limit.action),
                    outcome=classes.get(limit.outcome, limit.outcome),
                )
                for limit in setting.limits
            )
            rates = ((classes.get(name, name), rate) for name, rate in setting.base_rates)
            return replace(setting, limits=tuple(limits), base_rates=tuple(rates))

        def follow_named(named: NamedScenario) -> NamedScenario:
            values = {assumptions.get(name, name): text for name, text in named.assumptions.items()}
            return replace(follow(named), assumptions=values)

        threshold = self.threshold
        if threshold:
            threshold = replace(
                threshold, outcome=classes.get(threshold.outcome, threshold.outcome)
            )
        today = self.today
        if today:
            pairs = tuple((label, actions.get(action, action)) for label, action in today.mapped)
            today = replace(today, mapped=pairs)
        return replace(
            follow(self),
            threshold=threshold,
            today=today,
            baseline=actions.get(self.baseline or "", self.baseline),
            named=tuple(map(follow_named, self.named)),
        )

    def find_baseline(self, rule: CostRule) -> str | None:
        """Return the baseline as TODAY or an action's name, or None to take the best action."""
        if self.today and label_key(self.baseline or TODAY) == TODAY:
            return TODAY
        if self.baseline == TODAY and not find_label(TODAY, rule.table.actions):
            raise InputError(
                "Today's decisions are the baseline only if a column holds them (--today)."
            )
        return self.baseline and rule.table.find_action(self.baseline)

    def fitted_to(
        self, dataset: Dataset, rule: CostRule
    ) -> tuple["Scenario", list[tuple[str, str]]]:
        """Drop the parts of this scenario that the data or the costs do not allow.

        It returns what is left, and for each dropped part the name of its field and the reason.
        """
        misfits = []

        def fits(name: str, check: Callable[..., object], *arguments: object) -> bool:
            try:
                check(*arguments)
            except InputError as error:
                misfits.append((name, str(error)))
                return False
            return True

        limits = tuple(limit for limit in self.limits if fits("limits", limit.resolved_for, rule))
        fitted = replace(self, limits=limits)
        if not fits("base_rates", find_population, dataset, self.base_rates):
            fitted = replace(fitted, base_rates=())
        if self.threshold and not fits("threshold", self.threshold.resolved_for, rule):
            fitted = replace(fitted, threshold=None)
        if self.today and not fits("today", _check_today, self.today, dataset, rule):
            fitted = replace(fitted, today=None)
        if not fits("baseline", fitted.find_baseline, rule):
            fitted = replace(fitted, baseline=None)
        return fitted, misfits

    def policy(self, dataset: Dataset, rule: CostRule) -> Policy:
        """Return the policy that applies the rule here, before anything is learned for it."""
        policy = Policy(
            rule,
            population=find_population(dataset, self.base_rates),
            threshold=self.threshold and self.threshold.resolved_for(rule),
            limits=tuple(limit.resolved_for(rule) for limit in self.limits),
            batch=self.batch,
        )
        if policy.limits:
            weight = dataset.roles.column(Role.WEIGHT) or ""
            policy = replace(policy, turn_terms=choose_turn_terms(dataset), weight=weight)
        names = rule.table.columns + (rule.table.spend_columns if policy.has_budget else [])
        specs = dict.fromkeys(dataset.train.table.column(name).spec for name in names)
        return replace(policy, columns=tuple(specs))


def _renamed(earlier: tuple[str, ...], now: tuple[str, ...]) -> dict[str, str]:
    """Return {old name: new name} if exactly one name has changed, and otherwise nothing."""
    changes = {old: new for old, new in zip(earlier, now, strict=False) if old != new}
    return changes if len(changes) == 1 and len(earlier) == len(now) else {}


def _check_today(today: Today, dataset: Dataset, rule: CostRule) -> None:
    """Raise InputError if today's decisions cannot be read, or rest on hindsight."""
    for _, action in today.mapped:
        rule.table.find_action(action)
    if (today.actions(dataset.test or dataset.train, rule) == UNDECIDED).all():
        subject = quote(today.condition or today.column)
        raise InputError(f"{subject} is blank in every row that measures the result.")
    read = map(dataset.train.table.column, today.columns if today.condition else ())
    if late := [column.name for column in read if column.name in dataset.afterwards]:
        raise InputError(
            f"Today's rule cannot read {listing(late)}, which is known only afterwards."
        )

"""What is saved beside a model to describe it: figures and curves, and no rows of data."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from csdesk.engine.base.confidence import Interval
from csdesk.engine.base.wording import count
from csdesk.engine.costs.amounts import AmountFit
from csdesk.engine.costs.effects import MeasuredEffect
from csdesk.engine.evaluation.applied_rule import AppliedRule
from csdesk.engine.evaluation.hits import Hits
from csdesk.engine.evaluation.intervals import Share
from csdesk.engine.evaluation.policies import PolicyResult
from csdesk.engine.evaluation.summary import Evaluation

# Figures about fewer people than this are withheld, as they would reveal how it went for each.
FEWEST_SHOWN = 5


@dataclass(frozen=True)
class Curve:
    """A named line to plot."""

    name: str
    across: tuple[float, ...]  # the x values
    up: tuple[float, ...]  # the y values


@dataclass(frozen=True)
class SmallerModel:
    """A size to offer when the model is too large for an export."""

    leaves: int
    loss: str  # against the model, in words

    @property
    def offer(self) -> str:
        """The sentences that offer this size to the user."""
        size = count(self.leaves, "leaf", "leaves")
        return f"The best forest that fits has {size}. Against this one: {self.loss}."


@dataclass(frozen=True)
class LeafRule:
    """One leaf of a single tree, and how it fares on some rows. A share of no rows is None."""

    when: tuple[str, ...]
    action: str
    outcome: str  # the class that the shares speak of
    cases: int
    rate: float | None
    sensitivity: float | None
    specificity: float | None
    path: tuple[tuple[str, bool], ...] = ()  # each question from the top, with its answer


@dataclass(frozen=True)
class Assumption:
    """A figure of the cost table, and the saving per case if it is really lower or higher."""

    name: str
    value: str  # in words
    if_lower: float
    if_higher: float


@dataclass(frozen=True)
class ScenarioResult:
    """How the rule fares in other circumstances, per case: as deployed, and if it is retuned."""

    name: str
    changes: str  # in words
    deployed: PolicyResult
    retuned: PolicyResult


@dataclass(frozen=True)
class Group:
    """The cases with one value of a protected column. A share of no cases is None."""

    value: str
    rows: int
    actions: dict[str, Share]
    ratios: dict[str, Share]  # of each action's share to the highest group's, if any gets it
    misses: Share | None  # of the positive cases, those that lack their right action
    false_alarms: Share | None  # of the others, those that get it
    cost: float  # per case
    cost_interval: Interval | None


@dataclass(frozen=True)
class Grouping:
    """A protected column's groups, and the columns from which the model could tell them apart."""

    column: str
    groups: tuple[Group, ...]
    proxies: dict[str, float]  # each with its association, from 0 to 1
    withheld: int = 0  # the cases in groups that are too small to show


@dataclass(frozen=True)
class ModelCard:
    """A model's test figures, and the memo's parts, which `build_card` fills in."""

    evaluation: Evaluation
    unpruned_leaves: int
    doubts: tuple[str, ...] = ()  # which stand beside the headline
    rule: str = ""
    reason: str = ""  # why this size was chosen
    warnings: tuple[str, ...] = ()
    pruning: tuple[Curve, ...] = ()  # cost per case against leaves
    positive: str = ""
    reliability: Curve | None = None
    worth: dict[str, float] = field(default_factory=dict)  # of each column, from the greatest
    facts: dict[str, str] = field(default_factory=dict)  # how it was made, for people
    amounts: tuple[AmountFit, ...] = ()
    smaller: tuple[SmallerModel, ...] = ()  # from small to large
    leaf_rules: tuple[LeafRule, ...] = ()  # if it is one small tree
    assumptions: tuple[Assumption, ...] = ()  # those that matter most
    groupings: tuple[Grouping, ...] = ()
    ranking: float | None = None  # as `ranking_power` gives it
    applied: AppliedRule | None = None  # with two outcomes
    hits: Hits | None = None
    scenarios: tuple[ScenarioResult, ...] = ()
    typical_costs: tuple[tuple[float, ...], ...] = ()  # each cell's median
    effects: tuple[MeasuredEffect, ...] = ()


def best_that_fits(smaller: Sequence[SmallerModel], leaves: int) -> SmallerModel | None:
    """Return the largest model with at most `leaves`, or None. `smaller` must rise in size."""
    return next((model for model in reversed(smaller) if model.leaves <= leaves), None)

"""The one set of options that says how a predictor is made, for every front end."""

from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.forest.settings import ForestKind, ForestSettings
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pruning.directions import Direction
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.risks import Risk


class Pick(StrEnum):
    """A rule that chooses the size."""

    RECOMMENDED = auto()
    COMPACT = auto()
    BEST = auto()
    ONE_SE = auto()
    INDEPENDENT = auto()
    LAPLACE = auto()
    FULL = auto()
    RULES = auto()


class Family(StrEnum):
    """A series of sizes: the pruning path, or the survey's pruned or compact candidates."""

    PATH = auto()
    PRUNED = auto()
    COMPACT = auto()


@dataclass(frozen=True)
class Exact:
    """A size picked by hand: the member of a family that is nearest to so many leaves."""

    family: Family
    leaves: int


@dataclass(frozen=True)
class Allowance:
    """The most that may be lost against the full forest."""

    per_cent: float
    of_saving: bool  # or else points of accuracy

    def __post_init__(self) -> None:
        if not 0 <= self.per_cent <= 100:
            raise InputError(f"A forest can lose from 0 to 100, not {figure(self.per_cent, 'g')}.")

    def __str__(self) -> str:
        size = figure(self.per_cent, "g")
        points = "point" if self.per_cent == 1 else "points"
        return f"{size}% of the saving" if self.of_saving else f"{size} {points} of accuracy"


USUAL_RULES = 12
MOST_RULES = 100
BY_SURVEY = (Pick.RECOMMENDED, Pick.COMPACT)
WITHIN_BUDGET = (*BY_SURVEY, Pick.BEST, Pick.ONE_SE)
METHODS = {  # as `--prune` and the Python API name them
    "auto": Pick.RECOMMENDED,
    "none": Pick.FULL,
    "independent": Pick.INDEPENDENT,
    "global": Pick.BEST,
    "compact": Pick.COMPACT,
    "laplace": Pick.LAPLACE,
}


@dataclass(frozen=True)
class Options:
    """How a forest is grown, which size of it is kept, and how that is calibrated."""

    growing: ForestSettings = field(default_factory=ForestSettings)
    pick: Pick | Exact = Pick.RECOMMENDED
    max_leaves: int | None = None  # a budget, and one more size for the survey to try
    max_bytes: int | None = None
    risk: Risk = Risk.GINI
    loss: Loss | None = None  # None: the survey goes by cost, and the path by the Brier score
    calibrate: Calibrate = Calibrate.AUTO
    smoothing: bool | None = None  # None: for a single tree and for Laplace pruning
    collapse: bool = False
    lose_at_most: Allowance | None = None
    rules: int = USUAL_RULES  # the most that Pick.RULES may have
    directions: tuple[Direction, ...] = ()

    def __post_init__(self) -> None:
        exact = self.pick.leaves if isinstance(self.pick, Exact) else None
        if any(size is not None and size < 1 for size in (exact, self.max_leaves, self.max_bytes)):
            raise InputError("A forest has at least 1 leaf.")
        if not 1 <= self.rules <= MOST_RULES:
            raise InputError(f"There can be from 1 to {MOST_RULES} rules, not {self.rules}.")

    @property
    def path_loss(self) -> Loss:
        """The loss that chooses a size on the pruning path."""
        return self.loss or Loss.BRIER

    @property
    def is_single_tree(self) -> bool:
        return self.growing.kind is ForestKind.SINGLE_TREE

    @property
    def smoothed(self) -> bool:
        """Whether the leaves get Laplace smoothing."""
        usually = self.is_single_tree or self.pick is Pick.LAPLACE
        return usually if self.smoothing is None else self.smoothing

    @property
    def usual_pick(self) -> Pick:
        """The default pick. A single tree has no survey."""
        return Pick.BEST if self.is_single_tree else Pick.RECOMMENDED

    @property
    def method(self) -> str:
        """The name in METHODS of the method that the pick belongs to."""
        if isinstance(self.pick, Exact):
            return "compact" if self.pick.family is Family.COMPACT else "global"
        usual = "auto" if self.pick is Pick.RULES else "global"
        return next((name for name, pick in METHODS.items() if pick is self.pick), usual)

    @property
    def needs_survey(self) -> bool:
        """Whether the pick needs sizes to be compared on held-out rows."""
        if isinstance(self.pick, Exact):
            return self.pick.family is not Family.PATH
        return self.pick in (*BY_SURVEY, Pick.RULES)

    @property
    def needs_path(self) -> bool:
        """Whether the pick needs the out-of-bag loss along the pruning path."""
        return self.pick in (Pick.BEST, Pick.ONE_SE)

    @property
    def cuts_by_cost(self) -> bool:
        """Whether the chosen cut itself reads the costs."""
        by_loss = self.pick is Pick.INDEPENDENT and self.loss is Loss.COST
        return by_loss or self.pick is Pick.LAPLACE or (self.collapse and self.is_single_tree)

    def why_not_collapse(self, rule: CostRule | None) -> str | None:
        """Return why leaves with the same action cannot be merged, or None if they can."""
        if not self.is_single_tree:
            return (
                "Only a single tree can be collapsed: a forest averages its probabilities, so its "
                "decisions would change."
            )
        if rule is None or rule.table.variables:
            return "Collapsing needs constant costs: with formulas, a leaf has no one best action."
        if self.calibrate not in (Calibrate.AUTO, Calibrate.NONE):
            return "A collapsed tree cannot be calibrated: its decisions would change."
        return None

    def with_method(
        self,
        method: str,
        max_leaves: int | None = None,
        one_se: bool = False,
        leaves: int | None = None,
        lose_at_most: Allowance | None = None,
    ) -> "Options":
        """Return these options with a method of METHODS and its limits on size.

        Raises InputError for limits that do not go with the method, or with each other.
        """
        if lose_at_most and (self.is_single_tree or one_se):
            raise InputError("--lose-at-most cannot go with --forest tree or --one-se.")
        if method == "auto" and (one_se or self.usual_pick is Pick.BEST):
            method = "global"
        pick: Pick | Exact = Pick.ONE_SE if one_se else METHODS[method]
        for option, is_misplaced in {
            "--max-leaves": max_leaves and METHODS[method] not in WITHIN_BUDGET,
            "--leaves": leaves and METHODS[method] not in WITHIN_BUDGET,
            "--one-se": one_se and method != "global",
            "--forest tree": self.is_single_tree and method == "compact",
            "--lose-at-most": lose_at_most and METHODS[method] not in BY_SURVEY,
        }.items():
            if is_misplaced:
                raise InputError(f"{option} cannot go with --prune {method}.")
        if leaves and (max_leaves or one_se or lose_at_most):
            raise InputError("--leaves cannot go with --max-leaves, --lose-at-most or --one-se.")
        if leaves and method == "global":
            pick = Exact(Family.PATH, leaves)
        elif leaves:
            pick = Exact(Family.COMPACT, leaves)
            max_leaves = leaves
        return replace(
            self, pick=pick, max_leaves=max_leaves, max_bytes=None, lose_at_most=lose_at_most
        )

    def with_rules(self, most: int) -> "Options":
        """Return these options for one tree of at most so many leaves, to be read as rules."""
        if self.is_single_tree:
            return self.with_method("global", most)
        return replace(self.with_method("auto"), pick=Pick.RULES, rules=most)

    def check(self) -> None:
        """Refuse a pick that this kind of forest does not allow."""
        if self.pick is Pick.INDEPENDENT and self.is_single_tree:
            raise InputError(
                "A single tree learns from every row, so none is left for independent pruning. "
                "Global pruning chooses its alpha by cross-validation."
            )
        if self.pick is Pick.LAPLACE and not self.smoothed:
            raise InputError("Laplace pruning needs Laplace smoothing.")

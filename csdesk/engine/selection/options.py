"""The one set of options that says how a predictor is made, for every front end."""

from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.model.calibration import Calibrate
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
    growing: ForestSettings = field(default_factory=ForestSettings)
    pick: Pick | Exact = Pick.RECOMMENDED
    max_leaves: int | None = None  # a budget, and one more size for the survey to try
    max_bytes: int | None = None
    risk: Risk = Risk.GINI
    loss: Loss = Loss.BRIER  # the survey always goes by the Brier score
    calibrate: Calibrate = Calibrate.AUTO
    smoothing: bool | None = None  # None: for a single tree and for Laplace pruning
    collapse: bool = False

    def __post_init__(self) -> None:
        exact = self.pick.leaves if isinstance(self.pick, Exact) else None
        if any(size is not None and size < 1 for size in (exact, self.max_leaves, self.max_bytes)):
            raise InputError("A forest has at least 1 leaf.")

    @property
    def is_single_tree(self) -> bool:
        return self.growing.kind is Kind.SINGLE_TREE

    @property
    def smoothed(self) -> bool:
        usually = self.is_single_tree or self.pick is Pick.LAPLACE
        return usually if self.smoothing is None else self.smoothing

    @property
    def usual_pick(self) -> Pick:
        """The default pick. A single tree has no survey, and only the path goes by another loss."""
        return Pick.BEST if self.is_single_tree or self.loss is not Loss.BRIER else Pick.RECOMMENDED

    @property
    def method(self) -> str:
        """The name in METHODS of the method that the pick belongs to."""
        if isinstance(self.pick, Exact):
            return "compact" if self.pick.family is Family.COMPACT else "global"
        return next((name for name, pick in METHODS.items() if pick is self.pick), "global")

    @property
    def needs_survey(self) -> bool:
        pick = self.pick
        return pick.family is not Family.PATH if isinstance(pick, Exact) else pick in BY_SURVEY

    @property
    def needs_path(self) -> bool:
        return self.pick in (Pick.BEST, Pick.ONE_SE)

    @property
    def cuts_by_cost(self) -> bool:
        """Whether the chosen cut itself reads the costs."""
        by_loss = self.pick is Pick.INDEPENDENT and self.loss is Loss.COST
        return by_loss or self.pick is Pick.LAPLACE or (self.collapse and self.is_single_tree)

    def why_not_collapse(self, rule: CostRule | None) -> str | None:
        """The reason that leaves cannot be merged by their actions, if there is one."""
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
    ) -> "Options":
        """These options with one of METHODS in place of their pick and budget."""
        if method == "auto" and (one_se or self.usual_pick is Pick.BEST):
            method = "global"
        pick: Pick | Exact = Pick.ONE_SE if one_se else METHODS[method]
        for option, is_misplaced in {
            "--max-leaves": max_leaves and METHODS[method] not in WITHIN_BUDGET,
            "--leaves": leaves and METHODS[method] not in WITHIN_BUDGET,
            "--one-se": one_se and method != "global",
            "--forest tree": self.is_single_tree and method == "compact",
            f"--loss {self.loss}": self.loss is not Loss.BRIER and method == "compact",
        }.items():
            if is_misplaced:
                raise InputError(f"{option} cannot go with --prune {method}.")
        if leaves and (max_leaves or one_se):
            raise InputError("--leaves cannot go with --max-leaves or --one-se.")
        if leaves and method == "global":
            pick = Exact(Family.PATH, leaves)
        elif leaves:
            pick, max_leaves = Exact(Family.COMPACT, leaves), leaves
        return replace(self, pick=pick, max_leaves=max_leaves, max_bytes=None)

    def check(self) -> None:
        """Refuse a pick that this kind of forest does not allow."""
        if self.pick is Pick.INDEPENDENT and self.is_single_tree:
            raise InputError(
                "A single tree has no out-of-bag rows of its own for independent pruning. "
                "Global pruning chooses its alpha by cross-validation."
            )
        if self.pick is Pick.LAPLACE and not self.smoothed:
            raise InputError("Laplace pruning needs Laplace smoothing.")

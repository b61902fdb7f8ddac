"""The global pruning path: how the forest does on its out-of-bag rows as one alpha grows."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Cases
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.pruning.losses import Loss, Losses, trace_losses

# With more distinct alphas than this, the path visits a selection, evenly spaced in log size.
MOST_STEPS = 2000
_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class PruningPath:
    """One entry for each step, from the unpruned forest at step 0 to bare roots at the last."""

    alphas: Floats
    leaves: Ints
    losses: Losses

    def best_step(self, loss: Loss, max_leaves: int | None = None, one_se: bool = False) -> int:
        """The least loss within the budget, or the last step within a standard error of that."""
        losses = self.losses.means[loss]
        if np.isnan(losses).any():
            raise InputError("No out-of-bag row has known costs, so cost cannot choose the size.")
        first = 0 if max_leaves is None else int((self.leaves > max_leaves).sum())
        if first == len(losses):
            raise InputError(
                f"A forest of {figure(self.leaves[-1])} trees has at least that many leaves, so it "
                f"cannot be pruned to {figure(max_leaves or 0)}. Allow more leaves or grow fewer "
                "trees."
            )
        best = first + last_of_the_least(losses[first:])
        slack = self.losses.standard_errors[loss][best] if one_se else 0.0
        return best + last_of_the_least(losses[best:], slack)

    def nearest_step(self, leaves: float) -> int:
        """The step whose size is nearest on a logarithmic scale."""
        return int(np.abs(np.log(self.leaves / leaves)).argmin())


def last_of_the_least(losses: Floats, slack: float = 0.0) -> int:
    """Ties go to the later step, which is the smaller forest."""
    limit = losses.min() + slack + _ROUNDING * np.abs(losses).max()
    return int(np.flatnonzero(losses <= limit)[-1])


def trace_path(grown: GrownForest, train: Cases, rule: CostRule, runner: Runner) -> PruningPath:
    judge = grown.judge
    if not judge.out_of_bag.any():
        raise InputError(
            "Every tree saw every training row, so nothing is left to judge the pruning on. "
            "Grow more trees, or use more rows or groups."
        )
    alphas, leaves = _choose_steps(grown.forest)
    judged_at = judging_alphas(grown, alphas)
    losses = trace_losses(judge.forest, judged_at, train, judge.out_of_bag, rule, runner)
    return PruningPath(alphas, leaves, losses)


def judging_alphas(grown: GrownForest, alphas: Floats) -> Floats:
    """Stand-ins have other alphas, so as in CART they are cut at each step's geometric middle."""
    if grown.folds is None:
        return alphas
    distinct = np.append(np.unique(grown.forest.alphas), np.inf)
    following = distinct[np.searchsorted(distinct, alphas, side="right")]
    middles = np.sqrt(alphas * np.nan_to_num(following, posinf=0))
    return np.where(np.isinf(following), np.inf, middles)


def _choose_steps(forest: Forest) -> tuple[Floats, Ints]:
    """The alphas to visit and the number of leaves at each."""
    alphas, splits = np.unique(forest.alphas[~forest.is_leaf], return_counts=True)
    alphas = np.append(0.0, alphas)
    leaves = forest.leaves - np.append(0, np.cumsum(splits))
    if len(alphas) <= MOST_STEPS:
        return alphas, leaves
    sizes = np.round(np.geomspace(leaves[0], leaves[-1], MOST_STEPS))
    chosen = np.unique(np.searchsorted(-leaves, -sizes))
    return alphas[chosen], leaves[chosen]

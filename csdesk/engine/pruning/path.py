"""The global pruning path: how the forest does on its out-of-bag rows as one alpha grows."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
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
        """The step with the least loss within the budget, or the last within a standard error.

        If no step is within the budget, it is the last.
        """
        losses = self.losses.means[loss]
        if np.isnan(losses).any():
            raise InputError("No row that a tree left out has known costs to choose the size by.")
        first = 0 if max_leaves is None else int((self.leaves[:-1] > max_leaves).sum())
        best = first + last_of_the_least(losses[first:])
        slack = self.losses.standard_errors[loss][best] if one_se else 0.0
        return best + last_of_the_least(losses[best:], slack)

    def nearest_step(self, leaves: float) -> int:
        return nearest_size(self.leaves, leaves)


def nearest_size(sizes: Ints, wanted: float) -> int:
    """The position of the size that is nearest on a logarithmic scale; of equals, the first."""
    return int(np.abs(np.log(sizes / wanted)).argmin())


def last_of_the_least(losses: Floats, slack: float = 0.0) -> int:
    """Ties go to the later step, which is the smaller forest."""
    limit = losses.min() + slack + _ROUNDING * np.abs(losses).max()
    return int(np.flatnonzero(losses <= limit)[-1])


def trace_path(grown: GrownForest, train: Cases, rule: CostRule, runner: Runner) -> PruningPath:
    judge, (cases, voters) = grown.judge, grown.judging(train)
    if not voters.any():
        raise InputError(
            "Every tree saw every training row, so nothing is left to judge the pruning on. "
            "Grow more trees, or use more rows or groups."
        )
    alphas, leaves = spaced_sizes(grown.forest, MOST_STEPS)
    judged_at = judging_alphas(grown, alphas)
    losses = trace_losses(judge.forest, judged_at, cases, voters, rule, runner)
    return PruningPath(alphas, leaves, losses)


def judging_alphas(grown: GrownForest, alphas: Floats) -> Floats:
    """Stand-ins have other alphas, so as in CART they are cut at each step's geometric middle."""
    if grown.folds is None:
        return alphas
    distinct = np.append(np.unique(grown.forest.alphas), np.inf)
    following = distinct[np.searchsorted(distinct, alphas, side="right")]
    middles = np.sqrt(alphas * np.nan_to_num(following, posinf=0))
    return np.where(np.isinf(following), np.inf, middles)


def all_sizes(forest: Forest) -> tuple[Floats, Ints]:
    """Each alpha at which the forest shrinks, after 0, and the number of leaves there."""
    alphas, splits = np.unique(forest.alphas[~forest.is_leaf], return_counts=True)
    return np.append(0.0, alphas), forest.leaves - np.append(0, np.cumsum(splits))


def spaced_sizes(forest: Forest, most: int) -> tuple[Floats, Ints]:
    """At most so many of `all_sizes`, evenly spaced in log size."""
    alphas, leaves = all_sizes(forest)
    if len(alphas) <= most:
        return alphas, leaves
    sizes = np.round(np.geomspace(leaves[0], leaves[-1], most))
    chosen = np.unique(np.searchsorted(-leaves, -sizes))
    return alphas[chosen], leaves[chosen]

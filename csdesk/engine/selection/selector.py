"""Choosing one forest from the path or the survey, as the options ask."""

from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, file_size
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.forest.flat import Forest
from csdesk.engine.pruning.compaction.compactor import TreeSource
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.pruning.path import all_sizes, nearest_size
from csdesk.engine.selection.options import BY_SURVEY, Allowance, Exact, Family, Options, Pick
from csdesk.engine.selection.sentences import describe_loss
from csdesk.engine.selection.size_curve import Point, SizeCurve
from csdesk.engine.selection.survey import Candidate, CompactCut
from csdesk.engine.selection.tradeoff import Tradeoff

# A gap in score is measurable if it exceeds its standard error, kept within these shares of the
# best score. Nested forests differ so steadily that gaps of no value would count, and on few rows
# gaps that lose real money would not. Accuracy is steadier than money, and takes the least share.
_MEASURABLE = 0.002, 0.005
_LEAST_SCALE = 0.05  # of what is at stake, for a model that is nearly always right
# Databases run a forest of this size well. Each doubling beyond it must cut the score by a share,
# but to stay small no more than an allowance is given up.
SMALL_ENOUGH = 8_000
_PRICE_OF_DOUBLING = 0.05
_ACCURACY_TO_SPARE, _SAVING_TO_SPARE = Allowance(0.5, False), Allowance(0.5, True)
_SAME_SIZE = 0.1
_ROUNDING = 1e-12
ACCEPTED_EARLIER = "This size was accepted before the costs or the limits last changed."
_AIMS = {Loss.COST: "saves", Loss.ERROR: "classifies", Loss.BRIER: "predicts"}


@dataclass(frozen=True)
class Selection:
    """The chosen cut, and a sentence that says why, where csdesk had a choice to explain."""

    cut: Cut | CompactCut
    candidate: int | None = None  # its position in the survey
    reason: str = ""
    is_over_budget: bool = False

    def require_budget(self) -> None:
        """Raise InputError if even the smallest forest is over the budget."""
        if self.is_over_budget:
            raise InputError(f"{self.reason} Allow more leaves or grow fewer trees.")


def select(
    forest: Forest,
    curve: SizeCurve | None,
    tradeoff: Tradeoff | None,
    rules: Selection | None,
    options: Options,
    rule: CostRule | None,
    _: Runner,
) -> Selection:
    """Choose the forest to keep, as the options ask.

    The pruning path, the tradeoff and the rules are each given only if the options need them.
    """
    if chosen := rules or (tradeoff and _select_candidate(tradeoff, options)):
        return chosen
    pick = options.pick
    cut = Cut(collapse=options.collapse and not options.why_not_collapse(rule))
    if isinstance(pick, Exact):
        alphas, leaves = all_sizes(forest)
        return Selection(replace(cut, alpha=float(alphas[nearest_size(leaves, pick.leaves)])))
    if pick in (Pick.INDEPENDENT, Pick.LAPLACE):
        return Selection(replace(cut, method=Method(pick), loss=options.path_loss))
    if curve is None:
        return Selection(cut)
    step = curve.best_step(options, pick is Pick.ONE_SE)
    budget = curve.budget(options)
    chosen = Selection(replace(cut, alpha=float(curve.path.alphas[step])))
    is_within = budget is None or curve.path.leaves[step] <= budget
    return chosen if is_within else _over_budget(chosen, curve.point(step))


def find_better_size(tradeoff: Tradeoff, options: Options, kept: Selection) -> int | None:
    """Return the candidate that csdesk would choose now, if another was accepted earlier."""
    if options.pick not in BY_SURVEY or kept.candidate is None:
        return None
    fresh = _select_candidate(tradeoff, options)
    return fresh.candidate if fresh and fresh.candidate != kept.candidate else None


def _select_candidate(tradeoff: Tradeoff, options: Options) -> Selection | None:
    """Choose among the candidates. Return None for a size that only the pruning path has."""
    candidates = tradeoff.candidates
    leaves = tradeoff.leaves
    pick = options.pick
    families = np.array([candidate.family for candidate in candidates])
    if isinstance(pick, Exact):
        members = np.flatnonzero(families == pick.family)
        at = int(members[nearest_size(leaves[members], pick.leaves)])
        is_tried = pick.family is Family.COMPACT or abs(leaves[at] / pick.leaves - 1) < _SAME_SIZE
        return Selection(candidates[at].cut, at) if is_tried else None

    allowed = of_the_kind = (families == Family.COMPACT) | (pick is not Pick.COMPACT)
    field = count(int(allowed.sum()), "compact forest" if pick is Pick.COMPACT else "candidate")
    if budget := options.max_bytes or options.max_leaves:
        sizes = (
            np.array([candidate.bytes for candidate in candidates]) if options.max_bytes else leaves
        )
        allowed = allowed & (sizes <= budget)
        if not allowed.any():
            smallest = Selection(candidates[-1].cut, len(candidates) - 1)
            return _over_budget(smallest, candidates[-1])

    rows = count(tradeoff.rows, "held-out training row")
    allowance = options.lose_at_most
    scores = tradeoff.scores.values
    aim = _AIMS[tradeoff.goal]
    if allowance and (enough := allowed & tradeoff.within(allowance)).any():
        at = int(np.lexsort((scores, leaves, ~enough))[0])
        why = f"it is the smallest that loses at most {allowance} on {rows}"
    elif budget or allowance:
        at = _best(tradeoff, allowed, scores)
        why = f"none {'within the budget ' * bool(budget)}{aim} better on {rows}"
        why += f", though it loses more than {allowance}" if allowance else ""
    else:
        at = recommend(tradeoff, allowed)
        why = f"it is the smallest that {aim} about as well as the best on {rows}"
        why += ", by a score that evens out the luck of close calls"
        if not _as_good(tradeoff, allowed, scores)[at]:
            why = f"no larger one {aim} enough better on {rows} to be worth its size"
    reason = f"csdesk chose {_describe(candidates[at])}: of {field}, {why}."
    best = _best(tradeoff, of_the_kind, scores)
    if not allowance and not _as_good(tradeoff, of_the_kind, scores)[at]:
        size = count(leaves[best], "leaf", "leaves")
        reason += f" Against the best, of {size}, it {describe_loss(tradeoff, at, best)}."
    return Selection(candidates[at].cut, at, reason)


def recommend(tradeoff: Tradeoff, allowed: Bools | None = None) -> int:
    """Return the position of the smallest candidate that is not measurably worse than the best.

    A very large candidate is charged for its size. `allowed` marks those that may be chosen.
    """
    leaves = tradeoff.leaves
    scores = tradeoff.scores.values
    allowed = np.ones(len(leaves), np.bool_) if allowed is None else allowed
    best = _best(tradeoff, allowed, scores)
    to_spare = _SAVING_TO_SPARE if tradeoff.has_costs else _ACCURACY_TO_SPARE
    is_affordable = tradeoff.within(to_spare, best) | ~tradeoff.is_clearly_worse(best)
    allowed = allowed & (is_affordable | _as_good(tradeoff, allowed, scores))
    price = _PRICE_OF_DOUBLING * _scale(tradeoff, allowed)
    charged = scores + price * np.log2(leaves / SMALL_ENOUGH).clip(0)
    return int(np.lexsort((scores, leaves, ~_as_good(tradeoff, allowed, charged)))[0])


def _best(tradeoff: Tradeoff, allowed: Bools, scores: Floats) -> int:
    return int(np.lexsort((tradeoff.leaves, scores, ~allowed))[0])


def _as_good(tradeoff: Tradeoff, allowed: Bools, scores: Floats) -> Bools:
    """Mark the allowed candidates whose score is not measurably worse than the best."""
    best = _best(tradeoff, allowed, scores)
    least, most = _scale(tradeoff, allowed) * np.array(_MEASURABLE)
    slack = least if tradeoff.goal is Loss.ERROR else tradeoff.scores.errors[best].clip(least, most)
    return np.asarray(allowed & (scores <= scores[best] + slack + _ROUNDING))


def _scale(tradeoff: Tradeoff, allowed: Bools) -> float:
    """Return the score of which a measurable gap and the price of size are shares."""
    return float(max(tradeoff.scores.values[allowed].min(), _LEAST_SCALE * tradeoff.at_stake))


def _describe(candidate: Candidate) -> str:
    cut = candidate.cut
    leaves = count(candidate.leaves, "leaf", "leaves")
    if not isinstance(cut, Cut):
        kind = "boosted tree" if candidate.source is TreeSource.BOOSTING else "tree"
        return f"a compact forest of {count(cut.compacted.forest.trees, kind)} and {leaves}"
    if cut == Cut():
        return f"the unpruned forest of {leaves}"
    how = " tree by tree" if cut.method is Method.INDEPENDENT else ""
    return f"the forest pruned{how} to {leaves}"


def _over_budget(smallest: Selection, size: Point | Candidate) -> Selection:
    """Mark the smallest selection as over the budget, with a reason that gives its size."""
    reason = (
        "The budget cannot be met: the smallest forest of this kind has "
        f"{count(size.leaves, 'leaf', 'leaves')} and {file_size(size.bytes)}."
    )
    return replace(smallest, reason=reason, is_over_budget=True)

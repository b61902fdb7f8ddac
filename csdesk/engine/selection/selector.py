"""Choosing one forest from the path or the survey, as the options ask."""

from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, file_size
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.forest.flat import Forest
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.pruning.path import all_sizes, nearest_size
from csdesk.engine.selection.options import Exact, Family, Options, Pick
from csdesk.engine.selection.size_curve import Point, SizeCurve
from csdesk.engine.selection.survey import Candidate, CompactCut, Survey

# A gap in score is measurable if it exceeds its standard error, kept within these shares of the
# best score. Nested forests differ so steadily that gaps of no value would count, and on few rows
# gaps that lose real money would not.
_MEASURABLE = 0.002, 0.005
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Selection:
    """The chosen cut, and a sentence that says why, where csdesk had a choice to explain."""

    cut: Cut | CompactCut
    candidate: int | None = None  # its position in the survey
    reason: str = ""
    is_over_budget: bool = False

    def require_budget(self) -> None:
        if self.is_over_budget:
            raise InputError(f"{self.reason} Allow more leaves or grow fewer trees.")


def select(
    forest: Forest,
    curve: SizeCurve | None,
    survey: Survey | None,
    options: Options,
    rule: CostRule | None,
    _: Runner,
) -> Selection:
    """Choose from the curve or the survey, whichever the options need, or else from neither."""
    if survey:
        return _select_candidate(survey, options)
    pick, cut = options.pick, Cut(collapse=options.collapse and not options.why_not_collapse(rule))
    if isinstance(pick, Exact):
        alphas, leaves = all_sizes(forest)
        return Selection(replace(cut, alpha=float(alphas[nearest_size(leaves, pick.leaves)])))
    if pick in (Pick.INDEPENDENT, Pick.LAPLACE):
        return Selection(replace(cut, method=Method(pick), loss=options.loss))
    if curve is None:
        return Selection(cut)
    step, budget = curve.best_step(options, pick is Pick.ONE_SE), curve.budget(options)
    chosen = Selection(replace(cut, alpha=float(curve.path.alphas[step])))
    is_within = budget is None or curve.path.leaves[step] <= budget
    return chosen if is_within else _over_budget(chosen, curve.point(step))


def _select_candidate(survey: Survey, options: Options) -> Selection:
    candidates, pick = survey.candidates, options.pick
    leaves, sizes = np.array([(each.leaves, each.bytes) for each in candidates]).T
    if isinstance(pick, Exact):
        own = np.flatnonzero([each.family is pick.family for each in candidates])
        at = int(own[nearest_size(leaves[own], pick.leaves)])
        return Selection(candidates[at].cut, at)
    budget = options.max_bytes or options.max_leaves
    affordable = (sizes if options.max_bytes else leaves) <= budget if budget else None
    if affordable is not None and not affordable[-1]:
        return _over_budget(Selection(candidates[-1].cut, len(candidates) - 1), candidates[-1])
    return recommend(survey, pick is Pick.COMPACT, affordable)


def recommend(
    survey: Survey, only_compact: bool = False, affordable: Bools | None = None
) -> Selection:
    """The smallest candidate that is not measurably worse than the best, or the best affordable."""
    candidates, scores = survey.candidates, survey.scores
    leaves = np.array([each.leaves for each in candidates])
    allowed = np.array([each.family is Family.COMPACT or not only_compact for each in candidates])
    field = count(int(allowed.sum()), "compact forest" if only_compact else "candidate")
    if affordable is not None:
        allowed &= affordable

    best = int(np.lexsort((leaves, np.where(allowed, scores, np.inf)))[0])
    slack = survey.errors[best].clip(*scores[best] * np.array(_MEASURABLE)) * (affordable is None)
    as_good = allowed & (scores <= scores[best] + slack + _ROUNDING)
    chosen = int(np.lexsort((scores, leaves, ~as_good))[0])

    rows = count(len(candidates[0].held_out.cases.rows), "held-out training row")
    if affordable is not None:
        why = f"of {field}, none within the budget predicts {rows} better"
    elif chosen == best:
        why = f"it predicts {rows} best of {field}, and every smaller one is measurably worse"
    else:
        why = f"of {field}, it is the smallest that predicts {rows} about as well as the best"
    reason = f"csdesk chose {_describe(candidates[chosen])}: {why}."
    return Selection(candidates[chosen].cut, chosen, reason)


def _describe(candidate: Candidate) -> str:
    cut, leaves = candidate.cut, count(candidate.leaves, "leaf", "leaves")
    if not isinstance(cut, Cut):
        return f"a compact forest of {count(cut.compacted.forest.trees, 'tree')} and {leaves}"
    if cut == Cut():
        return f"the unpruned forest of {leaves}"
    how = " tree by tree" if cut.method is Method.INDEPENDENT else ""
    return f"the forest pruned{how} to {leaves}"


def _over_budget(smallest: Selection, size: Point | Candidate) -> Selection:
    reason = (
        "The budget cannot be met: the smallest forest of this kind has "
        f"{count(size.leaves, 'leaf', 'leaves')} and {file_size(size.bytes)}."
    )
    return replace(smallest, reason=reason, is_over_budget=True)

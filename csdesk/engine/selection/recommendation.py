"""The smallest candidate that is not measurably worse than the best."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.selection.survey import Candidate, Survey

# A gap in score is measurable if it exceeds its standard error, kept within these shares of the
# best score. Nested forests differ so steadily that gaps of no value would count, and on few rows
# gaps that lose real money would not.
_MEASURABLE = 0.002, 0.005
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Recommendation:
    position: int  # among the candidates
    reason: str


def recommend(
    survey: Survey, only_compact: bool = False, affordable: Bools | None = None
) -> Recommendation:
    """With a budget, which says what is affordable, it is the best within that."""
    candidates, scores = survey.candidates, survey.scores
    leaves = np.array([each.leaves for each in candidates])
    allowed = np.array([each.is_compact or not only_compact for each in candidates])
    field = count(int(allowed.sum()), "compact forest" if only_compact else "candidate")
    if affordable is not None and not (allowed := allowed & affordable).any():
        raise InputError("No forest is small enough for this budget.")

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
    return Recommendation(chosen, f"csdesk chose {_describe(candidates[chosen])}: {why}.")


def _describe(candidate: Candidate) -> str:
    cut, leaves = candidate.cut, count(candidate.leaves, "leaf", "leaves")
    if not isinstance(cut, Cut):
        return f"a compact forest of {count(candidate.trees, 'tree')} and {leaves}"
    if cut == Cut():
        return f"the unpruned forest of {leaves}"
    how = " tree by tree" if cut.method is Method.INDEPENDENT else ""
    return f"the forest pruned{how} to {leaves}"

"""What follows if one cost is not what the table says."""

from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.evaluation.assessment import Assessment

NEAR_THE_BEST = 0.05  # of the saving that deciding anew is expected to give
_FACTORS = np.round(np.arange(0, 4.01, 0.05), 2)
_STATED = int(np.flatnonzero(_FACTORS == 1)[0])


@dataclass(frozen=True, eq=False)
class WhatIf:
    """The result at each value of one cost, against the best single action at that value."""

    values: Floats  # of the cell as the table would state it, or of a factor on its formula
    is_factor: bool
    stated: int  # the table's own value
    saved_as_now: Floats
    saved_anew: Floats
    changed: Floats  # the share of the decisions
    steady: tuple[int, int]  # the first and last value at which today's rule is near the best


def vary_cost(assessment: Assessment, action: int, outcome: int, runner: Runner) -> WhatIf:
    """Vary a cell from 0 to four times its value, or a 0 both ways by its outcome's spread."""
    table = assessment.rule.table
    cell = assessment.costs[:, action, outcome]
    is_factor = bool(table.formulas[action][outcome].columns)
    factors, stated = _FACTORS, _STATED
    if not (is_factor or cell[0]):
        spread = np.ptp(assessment.costs[:, :, outcome], axis=1).mean()
        spread = spread or np.abs(assessment.costs).mean() or 1
        factors = np.linspace(-1, 1, len(_FACTORS))
        stated = len(_FACTORS) // 2
        cell = np.full_like(cell, table.accounting.sign * spread)

    def try_factor(factor: float) -> tuple[float, float, float, bool]:
        costs = assessment.costs.copy(order="K")
        costs[:, action, outcome] = factor * cell
        varied = replace(assessment, costs=costs)
        single = varied.single_action_costs[varied.single_actions[0]]
        now, anew = assessment.actions, varied.actions
        changed = float(assessment.shares[now != anew].sum())
        return single - varied.cost(now), single - varied.cost(anew), changed, _is_near(varied, now)

    tried = list(runner.map("Varying the cost", try_factor, factors.tolist()))
    saved_as_now, saved_anew, changed, near = np.array(tried).T
    far = np.flatnonzero(near == 0)
    steady = (
        int(far[far < stated].max(initial=-1)) + 1,
        int(far[far > stated].min(initial=len(near))) - 1,
    )
    values = factors if is_factor else factors * cell[0] * table.accounting.sign
    return WhatIf(values, is_factor, stated, saved_as_now, saved_anew, changed, steady)


def _is_near(varied: Assessment, actions: Ints) -> bool:
    """Whether the actions are near the best by expected costs, which luck does not move."""
    weighted = varied.rule.choose(varied.probabilities, varied.costs)[1] * varied.shares[:, None]
    now, anew = (weighted[np.arange(len(each)), each].sum() for each in (actions, varied.actions))
    saving = max(0, weighted.sum(axis=0)[varied.single_actions].min() - anew)
    return bool(now - anew <= NEAR_THE_BEST * saving + 1e-12 * abs(anew))

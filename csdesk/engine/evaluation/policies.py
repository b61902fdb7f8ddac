"""Each way to decide the judged cases, with its own gain over the baseline."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.confidence import Interval
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.recipe.formula import in_hindsight
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.intervals import Bootstrap, allow_for_unseen_losses


class PolicyKind(StrEnum):
    """The ways to decide that are compared, in the order in which they are listed."""

    PROPOSED = "proposed"
    BASELINE = "baseline"
    SINGLE = "single"  # one action for everyone
    HALF_CUT = "half_cut"  # the right action for the likeliest outcome
    UNLIMITED = "unlimited"  # the proposed rule without its limits
    TODAY = "today"  # where another baseline was chosen
    BY_COSTS = "by_costs"  # the proposed rule without its threshold


@dataclass(frozen=True)
class PolicyResult:
    """How one way to decide fares, per case, on the cases that the baseline decides too."""

    kind: PolicyKind
    action: str  # empty unless everyone gets the same one
    cost: float
    gain: float
    interval: Interval | None = None
    breaks_limits: bool = False
    # By action and outcome. Both are empty in a model from before format 4.
    shares: tuple[tuple[float, ...], ...] = ()
    costs: tuple[tuple[float, ...], ...] = ()  # which add up to `cost`
    spent: float | None = None  # from a budget, if the cost table says what each action takes

    @property
    def action_shares(self) -> list[float]:
        """The share of the cases that get each action."""
        return [sum(by_outcome) for by_outcome in self.shares]


class PolicyMeter:
    """Measures ways to decide the counted cases of an assessment against one baseline."""

    def __init__(self, assessment: Assessment, baseline: Ints, bootstrap: Bootstrap) -> None:
        self._assessment = assessment
        self._baseline = baseline
        self._bootstrap = bootstrap
        self._spend = _spend_by_action(assessment)

    def measure(
        self,
        kind: PolicyKind,
        actions: Ints | int,
        breaks_limits: bool = False,
        with_interval: bool = True,
    ) -> PolicyResult:
        """Return the cost and gain of an action for each case, or of one action for everyone."""
        assessment = self._assessment
        name = assessment.rule.table.actions[actions] if isinstance(actions, int) else ""
        chosen = np.broadcast_to(actions, self._baseline.shape)
        is_compared = (self._baseline != UNDECIDED) & (chosen != UNDECIDED)
        weights = assessment.shares * is_compared
        weights /= weights.sum() or 1
        chosen = chosen.clip(0)
        costs = assessment.spent(chosen)
        baseline_costs = assessment.spent(self._baseline.clip(0))
        gain = float(np.einsum("n,n->", baseline_costs - costs, weights))

        interval = None
        if with_interval:
            among = None if is_compared.all() else is_compared
            interval = self._bootstrap.saving(costs, [baseline_costs], among)
            baseline = np.where(is_compared, self._baseline, UNDECIDED)
            interval = allow_for_unseen_losses(interval, gain, assessment, baseline, chosen)

        spent = None
        if self._spend is not None:
            spent = float(self._spend[np.arange(len(chosen)), chosen] @ weights)
        return PolicyResult(
            kind,
            name,
            cost=float(np.einsum("n,n->", costs, weights)),
            gain=gain,
            interval=interval,
            breaks_limits=breaks_limits,
            shares=assessment.sum_by_cell(chosen, weights),
            costs=assessment.sum_by_cell(chosen, weights * costs),
            spent=spent,
        )


def _spend_by_action(assessment: Assessment) -> Floats | None:
    """Return what each action takes from a budget, by case, if that is known for all of them."""
    table = assessment.rule.table
    cases = assessment.cases
    if not (table.spend and cases.table.has(*table.spend_columns)):
        return None
    spend = table.evaluate_spend(in_hindsight(table.reader(cases.table, cases.rows)))
    if np.isnan(spend).any():
        return None
    return np.broadcast_to(spend, (len(cases.rows), len(table.actions)))

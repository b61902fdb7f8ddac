"""Other ways to decide the same cases, and the one that the headline is measured against."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.confidence import Interval, excludes_zero
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.intervals import Bootstrap, allow_for_unseen_losses
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.model.today import TODAY


@dataclass(frozen=True)
class Baseline:
    """What another way to decide the same cases costs per case, and what the model saves on it."""

    cost: float
    saved: float  # per case, by the model's decisions against it
    interval: Interval | None

    @property
    def is_clear(self) -> bool:
        """Whether the saving, or the loss, is more than luck. Every page goes by this."""
        return excludes_zero(self.interval)


def choose_baseline(assessment: Assessment, scenario: Scenario) -> str:
    """Name the baseline of the headline: TODAY, or an action that everyone would get.

    Unless the scenario names one, it is a control group's action, or else the cheapest for
    everyone. Limits are ignored, or a limit would seem to raise the saving.
    """
    table = assessment.rule.table
    idle = table.idle_action if assessment.cases.campaign else None
    usual = assessment.single_actions[0] if idle is None else idle
    return scenario.find_baseline(assessment.rule) or table.actions[usual]


def baseline_actions(assessment: Assessment, scenario: Scenario) -> Ints:
    """Return each counted case's action under the baseline, or UNDECIDED if none is recorded."""
    name = choose_baseline(assessment, scenario)
    rule = assessment.rule
    if scenario.today and name == TODAY:
        return scenario.today.actions(assessment.cases, rule)
    return np.full(len(assessment.actions), rule.table.actions.index(name))


def saving_against(assessment: Assessment, baseline: Ints, actions: Ints) -> float:
    """Return what `actions` save per case, among the cases that have an action in `baseline`."""
    shares = assessment.shares * (baseline != UNDECIDED)
    gaps = assessment.spent(baseline.clip(0)) - assessment.spent(actions)
    return float(np.einsum("n,n->", gaps, shares) / (shares.sum() or 1))


def compare_with(
    assessment: Assessment, baseline: Ints, bootstrap: Bootstrap, spent: Floats | None = None
) -> Baseline:
    """Compare the assessment's decisions with `baseline`, on the cases that have an action in it.

    `spent` takes the place of the decisions' costs in the interval.
    """
    is_compared = baseline != UNDECIDED
    baseline_costs = assessment.spent(baseline.clip(0))
    interval = None
    if is_compared.any():
        spent = assessment.spent(assessment.actions) if spent is None else spent
        interval = bootstrap.saving(
            spent, [baseline_costs], None if is_compared.all() else is_compared
        )
    compared_share = assessment.shares[is_compared].sum()
    cost = (baseline_costs * assessment.shares)[is_compared].sum() / (compared_share or 1)
    saved = saving_against(assessment, baseline, assessment.actions)
    interval = allow_for_unseen_losses(interval, saved, assessment, baseline)
    return Baseline(float(cost), saved, interval)

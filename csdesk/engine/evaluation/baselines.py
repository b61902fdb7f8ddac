"""Other ways to decide the same cases, and the one that the headline is measured against."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.intervals import Bootstrap, Interval, allow_for_unseen_losses
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.model.today import TODAY


@dataclass(frozen=True)
class Baseline:
    """Another way to decide the same cases."""

    cost: float
    saved: float  # per case, by the model's decisions against it
    interval: Interval | None

    @property
    def is_clear(self) -> bool:
        """Whether the saving, or the loss, is more than luck. Every page goes by this."""
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)


def choose_baseline(assessment: Assessment, scenario: Scenario) -> str:
    """Return TODAY or an action: by default a control group's, or the best for everyone.

    No limit changes that, or a limit would seem to raise the saving.
    """
    table = assessment.rule.table
    idle = table.idle_action if assessment.cases.campaign else None
    usual = assessment.single_actions[0] if idle is None else idle
    return scenario.find_baseline(assessment.rule) or table.actions[usual]


def baseline_actions(assessment: Assessment, scenario: Scenario) -> Ints:
    """Each counted case's action under the baseline, or UNDECIDED if none is recorded."""
    name, rule = choose_baseline(assessment, scenario), assessment.rule
    if scenario.today and name == TODAY:
        return scenario.today.actions(assessment.cases, rule)
    return np.full(len(assessment.actions), rule.table.actions.index(name))


def saving_against(assessment: Assessment, baseline: Ints, actions: Ints) -> float:
    """Per case, among those that have an action under the baseline."""
    shares = assessment.shares * (baseline != UNDECIDED)
    gaps = assessment.spent(baseline.clip(0)) - assessment.spent(actions)
    return float(np.einsum("n,n->", gaps, shares) / (shares.sum() or 1))


def compare_with(
    assessment: Assessment, baseline: Ints, bootstrap: Bootstrap, spent: Floats | None = None
) -> Baseline:
    """The decisions against a baseline, on the cases that have an action under it.

    `spent` takes the place of the decisions' costs in the interval.
    """
    among, own = baseline != UNDECIDED, assessment.spent(baseline.clip(0))
    interval = None
    if among.any():
        spent = assessment.spent(assessment.actions) if spent is None else spent
        interval = bootstrap.saving(spent, [own], None if among.all() else among)
    cost = (own * assessment.shares)[among].sum() / (assessment.shares[among].sum() or 1)
    saved = saving_against(assessment, baseline, assessment.actions)
    return Baseline(
        float(cost), saved, allow_for_unseen_losses(interval, saved, assessment, baseline)
    )

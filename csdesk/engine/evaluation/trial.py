"""Pricing every action for the cases of a campaign, each of which got only one.

Where the actions were drawn at random, a case's cost under an action is estimated as the mean of
the like cases that got it. A case that did get it adds its own deviation, scaled up to those that
did not. Means of these figures are the differences between the arms, and their spread gives the
intervals (augmented inverse probability weighting).
"""

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Cases

_FEWEST_IN_AN_ARM = 2


def price_campaign(rule: CostRule, cases: Cases, chances: Floats, actions: Ints) -> Floats:
    """Return what each action would have cost, as actions by cases.

    Cases are alike if they share a stratum and a decision. An action that none of them got is
    priced by the effect that the cost table assumes.
    """
    assert cases.campaign
    sets = _like_cases(cases, actions)
    done = cases.campaign.done[cases.rows]
    seen = rule.as_seen(cases)
    assumed = (rule.price(cases) @ estimate_classes(cases, chances, actions)[:, :, None])[:, :, 0].T
    costs = np.empty_like(seen)
    for action, money in enumerate(seen):
        estimates, is_measured = _estimate(money, (done == action) & ~np.isnan(money), sets, cases)
        costs[action] = np.where(is_measured, estimates, assumed[action])
    return costs


def estimate_classes(cases: Cases, chances: Floats, actions: Ints) -> Floats:
    """Return how far each case counts towards each class, which is its outcome if left alone."""
    assert cases.campaign
    sets, is_left_alone = _like_cases(cases, actions), cases.campaign.is_left_alone[cases.rows]
    classes = chances.copy()
    for outcome in range(chances.shape[1]):
        happened = (cases.outcomes == outcome).astype(np.float64)
        estimates, is_measured = _estimate(happened, is_left_alone, sets, cases)
        classes[is_measured, outcome] = estimates[is_measured]
    return classes


def _like_cases(cases: Cases, actions: Ints) -> Ints:
    assert cases.campaign
    kinds = len(cases.campaign.acted.actions) + 1  # with the undecided
    return np.asarray(cases.campaign.strata[cases.rows] * kinds + actions + 1)


def _estimate(values: Floats, is_seen: Bools, sets: Ints, cases: Cases) -> tuple[Floats, Bools]:
    """Estimate a value for every case from those in which it was seen, and say where that works."""
    values, weights = np.where(is_seen, values, 0), cases.weights * is_seen
    counts = np.bincount(sets, is_seen)
    is_measured = (counts >= _FEWEST_IN_AN_ARM) | (counts == np.bincount(sets))
    seen_weight = np.bincount(sets, weights).clip(min=np.finfo(float).tiny)
    means = np.bincount(sets, weights * values) / seen_weight
    scales = np.where(counts > 0, np.bincount(sets, cases.weights), 0) / seen_weight
    # Deviations from a mean of few understate the spread.
    scales *= np.sqrt(counts / (counts - 1).clip(min=1))
    return means[sets] + is_seen * (values - means[sets]) * scales[sets], is_measured[sets]

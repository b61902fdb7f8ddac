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
    groups = _number_like_cases(cases, actions)
    done = cases.campaign.done[cases.rows]
    seen = rule.as_seen(cases)
    assumed = (rule.price(cases) @ estimate_classes(cases, chances, actions)[:, :, None])[:, :, 0].T
    costs = np.empty_like(seen)
    for action, money in enumerate(seen):
        estimates, is_measured = _estimate(
            money, (done == action) & ~np.isnan(money), groups, cases
        )
        costs[action] = np.where(is_measured, estimates, assumed[action])
    return costs


def estimate_classes(cases: Cases, chances: Floats, actions: Ints) -> Floats:
    """Return how far each case counts towards each class, as cases by classes.

    A case's class is the outcome that it would have had if left alone.
    """
    assert cases.campaign
    groups = _number_like_cases(cases, actions)
    is_left_alone = cases.campaign.is_left_alone[cases.rows]
    classes = chances.copy()
    for outcome in range(chances.shape[1]):
        happened = (cases.outcomes == outcome).astype(np.float64)
        estimates, is_measured = _estimate(happened, is_left_alone, groups, cases)
        classes[is_measured, outcome] = estimates[is_measured]
    return classes


def _number_like_cases(cases: Cases, actions: Ints) -> Ints:
    """Give each case a group number, shared by those with the same stratum and decision."""
    assert cases.campaign
    kinds = len(cases.campaign.acted.actions) + 1  # with the undecided
    return np.asarray(cases.campaign.strata[cases.rows] * kinds + actions + 1)


def _estimate(values: Floats, is_seen: Bools, groups: Ints, cases: Cases) -> tuple[Floats, Bools]:
    """Estimate a value for every case, from the cases of its group in which it was seen.

    Return the estimates, and a mask of the cases whose group had enough seen values.
    """
    values = np.where(is_seen, values, 0)
    weights = cases.weights * is_seen
    counts = np.bincount(groups, is_seen)
    is_measured = (counts >= _FEWEST_IN_AN_ARM) | (counts == np.bincount(groups))
    seen_weight = np.bincount(groups, weights).clip(min=np.finfo(float).tiny)
    means = np.bincount(groups, weights * values) / seen_weight
    scales = np.where(counts > 0, np.bincount(groups, cases.weights), 0) / seen_weight
    # Deviations from a mean of few understate the spread.
    scales *= np.sqrt(counts / (counts - 1).clip(min=1))
    return means[groups] + is_seen * (values - means[groups]) * scales[groups], is_measured[groups]

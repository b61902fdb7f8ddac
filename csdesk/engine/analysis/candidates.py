"""The survey's candidates under a cost table."""

import numpy as np

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import brier_scores
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.selection.size_curve import Point
from csdesk.engine.selection.survey import Candidate, Survey


def price_candidates(survey: Survey, rule: CostRule, runner: Runner) -> list[Point]:
    """Each candidate's figures on the held-out rows."""
    unpruned = survey.candidates[0].held_out
    cases = unpruned.cases
    costs = rule.price(cases)
    unpruned_actions, _ = rule.choose(unpruned.probabilities, costs)

    def price(candidate: Candidate) -> Point:
        own, chances = assess(candidate.held_out, Policy(rule)), candidate.held_out.probabilities
        is_wrong, decided = rule.most_probable(chances) != cases.outcomes, len(own.actions)
        losses = {
            Loss.BRIER: float(np.average(brier_scores(chances, cases), weights=cases.weights)),
            Loss.ERROR: float(np.average(is_wrong, weights=cases.weights)),
            Loss.COST: own.cost(own.actions) if decided else np.nan,
        }
        changed = int((rule.choose(chances, costs)[0] != unpruned_actions).sum())
        return Point(candidate.leaves, candidate.depth, candidate.bytes, losses, changed, decided)

    return list(runner.map("Pricing the candidates", price, survey.candidates))

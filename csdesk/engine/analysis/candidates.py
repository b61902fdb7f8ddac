"""The candidates as the path viewer shows them."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.evaluation.assessment import open_assessment
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.walks import node_depths
from csdesk.engine.model.predictions import brier_scores
from csdesk.engine.pruning.cut import keep_splits
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut, remaining_splits
from csdesk.engine.selection.size_curve import Point
from csdesk.engine.selection.survey import Candidate, Search, Survey, survey_sizes
from csdesk.engine.storage.model_file import estimate_bytes


@dataclass(frozen=True, eq=False)
class MeasuredSurvey:
    terms: Search
    smoothed: bool
    survey: Survey
    depths: Ints
    bytes: Ints


def hold_and_measure(
    dataset: Dataset,
    grown: GrownForest,
    terms: Search,
    stored: MeasuredSurvey | None,
    runner: Runner,
) -> MeasuredSurvey:
    """`stored` is one that a project kept for these trees. It serves if its terms still hold."""
    smoothed = grown.forest.smoothing > 0
    if stored and (stored.terms, stored.smoothed) == (terms, smoothed):
        return stored
    survey = survey_sizes(dataset, grown, terms, runner)

    def measure(candidate: Candidate) -> tuple[int, int]:
        if isinstance(candidate.cut, Cut):
            remaining, _ = remaining_splits(
                grown, dataset.train, candidate.cut, None, runner.quietly()
            )
            forest = keep_splits(grown.forest, remaining)
        else:
            forest = candidate.cut.compacted.forest
        return int(node_depths(forest).max()), estimate_bytes(forest, dataset.features)

    sizes = list(runner.map("Measuring the files", measure, survey.candidates))
    return MeasuredSurvey(terms, smoothed, survey, *np.array(sizes).T)


def price_candidates(measured: MeasuredSurvey, rule: CostRule, runner: Runner) -> list[Point]:
    """Their figures on the held-out rows, under these costs."""
    candidates = measured.survey.candidates
    cases = candidates[0].held_out.cases
    costs = rule.table.evaluate(cases.numbers)
    unpruned_actions, _ = rule.choose(candidates[0].held_out.probabilities, costs)

    def price(at: int) -> Point:
        held_out = candidates[at].held_out
        assessment, chances = open_assessment(held_out, rule), held_out.probabilities
        is_wrong, decided = rule.most_probable(chances) != cases.outcomes, len(assessment.actions)
        losses = {
            Loss.BRIER: float(np.average(brier_scores(chances, cases), weights=cases.weights)),
            Loss.ERROR: float(np.average(is_wrong, weights=cases.weights)),
            Loss.COST: assessment.cost(assessment.actions) if decided else np.nan,
        }
        changed = int((rule.choose(chances, costs)[0] != unpruned_actions).sum())
        sizes = candidates[at].leaves, int(measured.depths[at]), int(measured.bytes[at])
        return Point(*sizes, losses, changed, decided)

    return list(runner.map("Pricing the candidates", price, range(len(candidates))))

"""The finalists as the path viewer shows them."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.arrays import Ints
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.decisions.ledger import open_ledger
from csdesk.engine.decisions.predictions import brier_scores
from csdesk.engine.exploration import Point
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.walks import node_depths
from csdesk.engine.pruning.cut import keep_splits
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut, remaining_splits
from csdesk.engine.recommending.contest import Contest, Finalist, Terms, hold_contest
from csdesk.engine.runner import Runner
from csdesk.engine.storage.model_file import estimate_bytes


@dataclass(frozen=True, eq=False)
class MeasuredContest:
    terms: Terms
    smoothed: bool
    contest: Contest
    depths: Ints
    bytes: Ints


def hold_and_measure(
    dataset: Dataset,
    grown: GrownForest,
    terms: Terms,
    stored: MeasuredContest | None,
    runner: Runner,
) -> MeasuredContest:
    """`stored` is one that a project kept for these trees. It serves if its terms still hold."""
    smoothed = grown.forest.smoothing > 0
    if stored and (stored.terms, stored.smoothed) == (terms, smoothed):
        return stored
    contest = hold_contest(dataset, grown, terms, runner)

    def measure(finalist: Finalist) -> tuple[int, int]:
        if isinstance(finalist.cut, Cut):
            remaining, _ = remaining_splits(
                grown, dataset.train, finalist.cut, None, runner.quietly()
            )
            forest = keep_splits(grown.forest, remaining)
        else:
            forest = finalist.cut.compacted.forest
        return int(node_depths(forest).max()), estimate_bytes(forest, dataset.features)

    sizes = list(runner.map("Measuring the files", measure, contest.finalists))
    return MeasuredContest(terms, smoothed, contest, *np.array(sizes).T)


def price_finalists(measured: MeasuredContest, rule: CostRule, runner: Runner) -> list[Point]:
    """Their figures on the held-out rows, under these costs."""
    finalists = measured.contest.finalists
    cases = finalists[0].held_out.cases
    costs = rule.table.evaluate(cases.numbers)
    unpruned_actions, _ = rule.choose(finalists[0].held_out.probabilities, costs)

    def price(at: int) -> Point:
        held_out = finalists[at].held_out
        ledger, chances = open_ledger(held_out, rule), held_out.probabilities
        is_wrong, decided = rule.most_probable(chances) != cases.outcomes, len(ledger.actions)
        losses = {
            Loss.BRIER: float(np.average(brier_scores(chances, cases), weights=cases.weights)),
            Loss.ERROR: float(np.average(is_wrong, weights=cases.weights)),
            Loss.COST: ledger.cost(ledger.actions) if decided else np.nan,
        }
        changed = int((rule.choose(chances, costs)[0] != unpruned_actions).sum())
        sizes = finalists[at].leaves, int(measured.depths[at]), int(measured.bytes[at])
        return Point(*sizes, losses, changed, decided)

    return list(runner.map("Pricing the candidates", price, range(len(finalists))))

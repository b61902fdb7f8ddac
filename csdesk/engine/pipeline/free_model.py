"""What a run's directions cost, found by making the same model without them."""

from dataclasses import replace

import numpy as np

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amount
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.evaluation.baselines import Baseline, compare_with
from csdesk.engine.evaluation.intervals import Bootstrap
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.pipeline.stages import Immediate, Ready, prepare, review, wire
from csdesk.engine.pruning.methods import rank_branches


def price_directions(run: Run, runner: Runner) -> Baseline | None:
    """Compare the run's decisions with those of the same model without directions.

    Both decide the same rows. Return None if the run has no directions, or no money figure.
    """
    if not (run.spec.options.directions and run.card.evaluation.spending):
        return None
    ready: Ready = {
        prepare: run.dataset,
        review: run.review,
        grow_forest: run.ranked,
        rank_branches: run.ranked,
    }
    spec = replace(run.spec, options=replace(run.spec.options, directions=()))
    free = wire(spec, Immediate(runner, ready)).assessment
    directed = run.assessment
    actions = np.full(directed.cases.table.rows, UNDECIDED)
    actions[free.cases.rows] = free.actions
    return compare_with(directed, actions[directed.cases.rows], Bootstrap(directed))


def describe_price(free: Baseline, unit: str) -> str:
    """Say what the directions cost, given the result of `price_directions`."""
    if amount(free.saved) == "0":
        return "That costs nothing against a model that is free of directions."
    verb = "costs" if free.saved < 0 else "happens to save"
    luck = "" if free.is_clear else ", which could be luck"
    return (
        f"That {verb} {amount(abs(free.saved), unit)} per case against a model that is free of "
        f"directions{luck}."
    )

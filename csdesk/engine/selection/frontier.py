"""Compact forests of falling size, each with what its stand-ins in the folds predict."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.dataset import Cases
from csdesk.engine.model.predictions import brier_scores
from csdesk.engine.pruning.compaction.compactor import Compacted, Compactor

StandIn = tuple[Compactor, Cases]  # with the rows that it never sees

_FEWEST_LEAVES = 10
_NOTICEABLY = 0.65
_SPREADS = 2.0 ** np.arange(-1, 7)


def round_sizes(least: int, below: int, budget: int | None) -> list[int]:
    """The sizes to try, from large to small: 10, 20, 50, 100 and so on, and the budget."""
    series = (digit * 10**power for power in range(10) for digit in (1, 2, 5))
    sizes = {size for size in series if least <= size < _NOTICEABLY * below} | {budget or below}
    return sorted((size for size in sizes if size < below), reverse=True)


def trace_frontier(
    whole: Compactor,
    stand_ins: Sequence[StandIn],
    budget: int | None,
    report: Callable[[float], None],
) -> Iterator[tuple[Compacted, Floats]]:
    spread = _choose_spread(stand_ins, lambda done: report(0.3 * done))
    whole.refit(spread)  # twice in all, as it starts from nothing
    largest = whole.result.forest.leaves
    sizes = [largest, *round_sizes(_FEWEST_LEAVES, largest, budget)]
    for done, size in enumerate(sizes, start=1):
        for compactor in (whole, *(each for each, _ in stand_ins)):
            if size < largest:
                compactor.shrink(size)
            compactor.refit(spread)
        report(0.3 + 0.7 * done / len(sizes))
        yield whole.result, np.concatenate([each.predict(cases) for each, cases in stand_ins])


def _choose_spread(stand_ins: Sequence[StandIn], report: Callable[[float], None]) -> float:
    """Ease the penalty until the held-out score worsens, then interpolate by a parabola."""
    losses: list[float] = []
    for spread in _SPREADS:
        losses.append(0.0)
        for compactor, cases in stand_ins:
            compactor.refit(spread)
            losses[-1] += (cases.weights * brier_scores(compactor.predict(cases), cases)).sum()
        report(len(losses) / len(_SPREADS))
        if len(losses) > 1 and losses[-1] >= losses[-2]:
            break
    best = int(np.argmin(losses))
    if not 0 < best < len(losses) - 1:
        return float(_SPREADS[best])
    before, least, after = losses[best - 1 : best + 2]
    return float(_SPREADS[best] * 2 ** ((before - after) / (2 * (before - 2 * least + after))))

"""Probabilities for cases whose outcomes are known."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.dataset import Cases


class Source(StrEnum):
    TEST = "test"
    OUT_OF_BAG = "out-of-bag"
    CROSS_VALIDATED = "cross-validated"
    HELD_OUT = "held-out"
    RECALIBRATION = "recalibration"  # newer rows, each calibrated by the others

    @property
    def in_words(self) -> str:
        if self is Source.RECALIBRATION:
            return "newer"
        return "training" if self in (Source.OUT_OF_BAG, Source.HELD_OUT) else self.value


@dataclass(frozen=True, eq=False)
class Predictions:
    cases: Cases
    source: Source
    probabilities: Floats  # NaN for a row that no tree left out of its bag

    def having(self, probabilities: Floats) -> "Predictions":
        return replace(self, probabilities=probabilities)

    def left_alone(self) -> "Predictions":
        """These predictions for only the cases that show their class."""
        if self.cases.campaign is None:
            return self
        chances = self.probabilities[self.cases.shows_class]
        return Predictions(self.cases.left_alone(), self.source, chances)

    def known(self) -> "Predictions":
        """These predictions without the rows that have no probabilities."""
        rows = ~np.isnan(self.probabilities[:, 0])
        if rows.all():
            return self
        return replace(self, cases=self.cases.select(rows), probabilities=self.probabilities[rows])


def brier_scores(probabilities: Floats, cases: Cases) -> Floats:
    """Each row's Brier score, summed over the classes."""
    truths = probabilities[np.arange(len(probabilities)), cases.outcomes]
    return np.asarray(np.einsum("nk,nk->n", probabilities, probabilities) - 2 * truths + 1)

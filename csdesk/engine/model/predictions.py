"""Probabilities for cases whose outcomes are known."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.dataset import Cases


class PredictedRows(StrEnum):
    """Which rows some predictions are for, and how the model was kept from seeing them."""

    TEST = "test"
    OUT_OF_BAG = "out-of-bag"
    CROSS_VALIDATED = "cross-validated"
    HELD_OUT = "held-out"
    RECALIBRATION = "recalibration"  # newer rows, each calibrated by the others

    @property
    def in_words(self) -> str:
        """The word that goes before "rows" in a sentence, such as "training"."""
        if self is PredictedRows.RECALIBRATION:
            return "newer"
        return (
            "training" if self in (PredictedRows.OUT_OF_BAG, PredictedRows.HELD_OUT) else self.value
        )


@dataclass(frozen=True, eq=False)
class Predictions:
    """The probabilities that a model gave to some cases with known outcomes."""

    cases: Cases
    source: PredictedRows
    probabilities: Floats  # NaN for a row that no tree left out of its bag

    def with_probabilities(self, probabilities: Floats) -> "Predictions":
        """Return these predictions with other probabilities for the same cases."""
        return replace(self, probabilities=probabilities)

    def left_alone(self) -> "Predictions":
        """Return the predictions for only the cases whose outcome no action changed."""
        if self.cases.campaign is None:
            return self
        chances = self.probabilities[self.cases.shows_class]
        return Predictions(self.cases.left_alone(), self.source, chances)

    def known(self) -> "Predictions":
        """Return these predictions without the rows that have no probabilities."""
        rows = ~np.isnan(self.probabilities[:, 0])
        if rows.all():
            return self
        return replace(self, cases=self.cases.select(rows), probabilities=self.probabilities[rows])


def brier_scores(probabilities: Floats, cases: Cases) -> Floats:
    """Return each row's Brier score, summed over the classes."""
    truths = probabilities[np.arange(len(probabilities)), cases.outcomes]
    return np.asarray(np.einsum("nk,nk->n", probabilities, probabilities) - 2 * truths + 1)

"""The order in which cases that tie at a limit take their turn.

It follows from a case's own values, like a lottery number. So the same cases get the same
decisions however a file is sorted, and an export that sees one case can break a tie too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.dataset import Dataset

# A cut-off is raised by up to this share, by the case's turn. That parts ties and little else.
CUTOFF_SPREAD = 1e-4
_PRIMES = 2, 3, 5, 7, 11, 13, 17, 19
_LAPS = 1000  # of the turns, while a feature goes from its least to its greatest value
_WIDEST = 1e15
_ROWS_SAMPLED = 2000


@dataclass(frozen=True)
class TurnTerm:
    """What one feature adds to a case's turn. A missing value adds nothing."""

    feature: int
    least: float
    most: float
    factor: float


def choose_turn_terms(dataset: Dataset) -> tuple[TurnTerm, ...]:
    """Pick the features that tell the most training rows apart."""
    sample = dataset.train.matrix[:: len(dataset.train.rows) // _ROWS_SAMPLED + 1]
    spans = [feature.span or (0.0, float(len(feature.levels))) for feature in dataset.features]
    usable = [
        index for index, (least, most) in enumerate(spans) if 1 / _WIDEST < most - least < _WIDEST
    ]
    usable.sort(key=lambda index: (-len(np.unique(sample[:, index])), dataset.features[index].name))
    return tuple(
        TurnTerm(
            index, *spans[index], _LAPS * math.sqrt(prime) / (spans[index][1] - spans[index][0])
        )
        for index, prime in zip(usable, _PRIMES, strict=False)
    )


def find_turns(terms: Sequence[TurnTerm], matrix: Floats) -> Floats:
    """Give each case a number from 0 to 1. Of cases that tie, the lowest comes first."""
    total = np.zeros(len(matrix))
    for term in terms:
        values = matrix[:, term.feature].clip(term.least, term.most)
        total += np.nan_to_num(values - term.least) * term.factor
    return total % 1

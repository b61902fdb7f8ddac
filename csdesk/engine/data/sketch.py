"""Recognising a model's training rows among other cases, without keeping any of them."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.runner import row_blocks
from csdesk.engine.data.repeats import hash_rows

_HASHES_KEPT = 500
_ALL_HASHES = 2**32
_FEWEST_MATCHES = 3
_SHARE_THAT_MATTERS = 0.05
_CLEARLY = 4  # standard errors


@dataclass(frozen=True)
class Sketch:
    """The lowest hashes of the training rows that occur once, which are a random sample."""

    hashes: tuple[int, ...] = ()
    bound: int = 0  # every such row with a hash below this is among them
    by_chance: float = 0.0  # the share of new cases that will equal such a row (Good and Turing)

    def share_seen(self, matrix: Floats) -> float:
        """Estimate the share of these cases that are training rows, or 0 if none plainly are."""
        hashes = _hash(matrix)
        sampled = hashes[hashes < self.bound]
        matches = int(np.isin(sampled, self.hashes).sum())
        expected = self.by_chance * len(sampled)
        beyond_chance = _CLEARLY * np.sqrt(2 * expected) + _SHARE_THAT_MATTERS * len(sampled)
        if matches < _FEWEST_MATCHES or matches - expected < beyond_chance:
            return 0.0
        return matches / len(sampled)


NO_SKETCH = Sketch()


def sketch_rows(matrix: Floats) -> Sketch:
    """Make the sketch of these encoded training rows."""
    hashes, copies = np.unique(_hash(matrix), return_counts=True)
    singles = hashes[copies == 1]
    bound = int(singles[_HASHES_KEPT]) if len(singles) > _HASHES_KEPT else _ALL_HASHES
    by_chance = 2 * float((copies == 2).sum()) / len(matrix)
    return Sketch(tuple(singles[:_HASHES_KEPT].tolist()), bound, by_chance)


def _hash(matrix: Floats) -> Ints:
    """Hash each row by its values, whatever the bits of a zero or of a missing value."""
    hashes = np.empty(len(matrix), np.int64)
    for rows in row_blocks(len(matrix)):
        block = matrix[rows]
        columns = np.ascontiguousarray(np.where(np.isnan(block), np.inf, block + 0.0).T)
        hashes[rows] = hash_rows(list(columns)) >> np.uint64(32)
    return hashes

"""Random numbers for kernels: the SplitMix64 generator, whose state is an array of one word."""

import numpy as np
from numpy.typing import NDArray

from csdesk.engine.base.kernels import inlined

Random = NDArray[np.uint64]


def seed_trees(seed: int, trees: int) -> list[Random]:
    """Return a generator state for each tree.

    Seeds that are drawn in advance give the same forest on any number of threads.
    """
    return list(np.random.SeedSequence(seed).generate_state(trees, np.uint64).reshape(-1, 1).copy())


@inlined
def below(random: Random, limit: int) -> int:
    """Draw a whole number from 0 to `limit - 1`."""
    return int(uniform(random) * limit)


@inlined
def uniform(random: Random) -> float:
    """Draw a number that is at least 0 and below 1, and advance the state."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    word = random[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(word >> np.uint64(12))) * 2.0**-52

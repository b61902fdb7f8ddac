"""Which node takes over a leaf's rows as alpha grows."""

import numpy as np

from csdesk.engine.arrays import Indices
from csdesk.engine.forest.flat import LEAF
from csdesk.engine.kernels import kernel

NO_HEIR = -1


@kernel
def find_heirs(right: Indices, leaf_from: Indices) -> Indices:
    """For each node, the next node above it to be a leaf, and from which step: two columns.

    A node that is cut off at the very step at which it would be a leaf is passed over.
    """
    heirs = np.full((len(right), 2), NO_HEIR, dtype=np.int32)
    for node in range(len(right)):
        if right[node] != LEAF:
            is_passed_over = heirs[node, 1] == leaf_from[node]
            for child in (node + 1, np.int64(right[node])):
                heirs[child, 0] = heirs[node, 0] if is_passed_over else node
                heirs[child, 1] = leaf_from[node]
    return heirs

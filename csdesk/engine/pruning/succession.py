"""Which node takes over a leaf's rows as alpha grows."""

import numpy as np

from csdesk.engine.base.arrays import Floats, Indices
from csdesk.engine.base.kernels import kernel
from csdesk.engine.forest.flat import LEAF

NO_HEIR = -1


@kernel
def find_heirs(right: Indices, alphas: Floats, steps: Floats) -> Indices:
    """For each node, the next node above it to be a leaf, and from which step: two columns.

    A node that is cut off at the very step at which it would be a leaf is passed over.
    """
    heirs = np.full((len(right), 2), NO_HEIR, dtype=np.int32)
    for node in range(len(right)):
        if right[node] != LEAF:
            step = np.searchsorted(steps, alphas[node])
            is_passed_over = heirs[node, 1] == step
            for child in (node + 1, np.int64(right[node])):
                heirs[child, 0] = heirs[node, 0] if is_passed_over else node
                heirs[child, 1] = step
    return heirs

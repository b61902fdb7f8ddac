"""Estimating how large a forest's model file will be."""

import json
import zlib
from collections.abc import Sequence

from csdesk.engine.data.encoding import Feature
from csdesk.engine.forest.flat import Forest

_OVERHEAD_BYTES = 5000  # the zip headers, the sketch, and the document apart from its names
_BYTES_PER_PROFILE = 70
_ENTRIES_SAMPLED = 20_000


def estimate_bytes(forest: Forest, features: Sequence[Feature]) -> int:
    """Estimate the size of the model file, without the memo's parts.

    Only the start of each array is compressed, and the result is scaled up.
    """
    names = json.dumps(
        [
            (feature.spec.name, feature.levels, feature.spellings, feature.span)
            for feature in features
        ],
        ensure_ascii=False,
    )
    size: float = _OVERHEAD_BYTES + _BYTES_PER_PROFILE * len(features)
    size += len(zlib.compress(names.encode()))
    arrays = forest.tree_starts, *forest.splits, forest.class_weights, forest.alphas, forest.scores
    for array in (array for array in arrays if array is not None):
        sample = array[:_ENTRIES_SAMPLED]
        size += len(zlib.compress(sample.tobytes())) * len(array) / max(len(sample), 1)
    return round(size)

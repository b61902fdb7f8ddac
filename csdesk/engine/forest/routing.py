"""Sending rows down a tree."""

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Indices
from csdesk.engine.base.kernels import inlined, kernel, unsigned
from csdesk.engine.forest.flat import LEAF, NUMERIC, Splits


@kernel
def find_leaves(splits: Splits, root: int, matrix: Floats, wanted: Bools) -> Indices:
    """Return the leaf that each wanted row reaches from `root`.

    Other rows get the root.

    Rows go down together and are parted at each split. That reads a node once for them all and has
    no branch to mispredict, which makes it twice as fast as walking each row alone.
    """
    leaves = np.empty(len(matrix), dtype=np.int32)
    rows = np.empty(len(matrix), dtype=np.int32)
    end = 0
    for row in range(len(matrix)):
        leaves[row] = root
        rows[unsigned(end)] = row
        end += wanted[row]
    _descend(splits, root, matrix, rows[:end], np.empty((end, 2), dtype=np.int32), leaves)
    return leaves


@inlined
def _descend(
    splits: Splits, root: int, matrix: Floats, rows: Indices, waiting: Indices, leaves: Indices
) -> None:
    """Send `rows` down from the root, and write the leaf of each into `leaves`.

    `waiting` is a stack of right children, each with the end of its rows.
    """
    node = int(root)
    start = 0
    end = len(rows)
    top = 0
    while start < len(rows):
        if splits.feature[unsigned(node)] == LEAF:
            for position in range(start, end):
                leaves[unsigned(rows[unsigned(position)])] = node
            top, start = max(top - 1, 0), end
            node = waiting[unsigned(top), 0]
            end = waiting[unsigned(top), 1]
            continue
        middle = _put_left_first(splits, unsigned(node), matrix, rows, start, end)
        right = splits.right[unsigned(node)]
        waiting[unsigned(top), 0] = right
        waiting[unsigned(top), 1] = end
        top += start < middle < end
        node, end = (node + 1, middle) if middle > start else (right, end)


@inlined
def _put_left_first(
    splits: Splits, node: int, matrix: Floats, rows: Indices, start: int, end: int
) -> int:
    """Reorder `rows[start:end]` with those that go left first, and return where the rest begin."""
    feature = unsigned(splits.feature[node])
    missing_left = splits.missing_left[node]
    set_number = splits.category_set[node]
    threshold = splits.threshold[node]
    middle = start
    if set_number == NUMERIC:
        for position in range(start, end):
            value = matrix[_swap(rows, position, middle), feature]
            middle += (not value > threshold) if missing_left else value <= threshold
        return middle
    first_byte = splits.set_starts[unsigned(set_number)]
    codes_in_set = 8 * (splits.set_starts[unsigned(set_number + 1)] - first_byte)
    for position in range(start, end):
        value = matrix[_swap(rows, position, middle), feature]
        code = int(value if value < codes_in_set else 0.0)
        bit = splits.set_bits[unsigned(first_byte + (code >> 3))] >> (code & 7)
        middle += (bit & (value < codes_in_set)) | (missing_left & np.isnan(value))
    return middle


@inlined
def _swap(rows: Indices, source: int, target: int) -> int:
    """Swap two entries of `rows`, and return the row that was at `source`."""
    row = rows[unsigned(source)]
    rows[unsigned(source)] = rows[unsigned(target)]
    rows[unsigned(target)] = row
    return unsigned(row)

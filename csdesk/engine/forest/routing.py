"""Sending rows down a tree."""

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Indices
from csdesk.engine.base.kernels import inlined, kernel, unsigned
from csdesk.engine.forest.flat import LEAF, NUMERIC, Splits


@kernel
def find_leaves(splits: Splits, root: int, matrix: Floats, wanted: Bools) -> Indices:
    """The leaf of each wanted row. The others are left at the root.

    Rows go down together and are parted at each split. That reads a node once for them all and has
    no branch to mispredict, which makes it twice as fast as walking each row alone.
    """
    leaves, rows = np.empty(len(matrix), dtype=np.int32), np.empty(len(matrix), dtype=np.int32)
    end = 0
    for row in range(len(matrix)):
        leaves[row], rows[unsigned(end)] = root, row
        end += wanted[row]
    _descend(splits, root, matrix, rows[:end], np.empty((end, 2), dtype=np.int32), leaves)
    return leaves


@inlined
def _descend(
    splits: Splits, root: int, matrix: Floats, rows: Indices, waiting: Indices, leaves: Indices
) -> None:
    """`waiting` is a stack of right children, each with the end of its rows."""
    node, start, end, top = int(root), 0, len(rows), 0
    while start < len(rows):
        if splits.feature[unsigned(node)] == LEAF:
            for at in range(start, end):
                leaves[unsigned(rows[unsigned(at)])] = node
            top, start = max(top - 1, 0), end
            node, end = waiting[unsigned(top), 0], waiting[unsigned(top), 1]
            continue
        middle = _put_left_first(splits, unsigned(node), matrix, rows, start, end)
        right = splits.right[unsigned(node)]
        waiting[unsigned(top), 0], waiting[unsigned(top), 1] = right, end
        top += start < middle < end
        node, end = (node + 1, middle) if middle > start else (right, end)


@inlined
def _put_left_first(
    splits: Splits, node: int, matrix: Floats, rows: Indices, start: int, end: int
) -> int:
    """Returns where the rows that go right begin."""
    feature, missing_left = unsigned(splits.feature[node]), splits.missing_left[node]
    chosen, threshold, middle = splits.category_set[node], splits.threshold[node], start
    if chosen == NUMERIC:
        for at in range(start, end):
            value = matrix[_swap(rows, at, middle), feature]
            middle += (not value > threshold) if missing_left else value <= threshold
        return middle
    first_byte = splits.set_starts[unsigned(chosen)]
    codes = 8 * (splits.set_starts[unsigned(chosen + 1)] - first_byte)
    for at in range(start, end):
        value = matrix[_swap(rows, at, middle), feature]
        code = int(value if value < codes else 0.0)
        bit = splits.set_bits[unsigned(first_byte + (code >> 3))] >> (code & 7)
        middle += (bit & (value < codes)) | (missing_left & np.isnan(value))
    return middle


@inlined
def _swap(rows: Indices, at: int, to: int) -> int:
    row = rows[unsigned(at)]
    rows[unsigned(at)] = rows[unsigned(to)]
    rows[unsigned(to)] = row
    return unsigned(row)

"""A node's class weights in each bin of one feature.

A row of the sample is a record: one word that holds its number, its class and its weight. Weights
are whole numbers, so sums are exact in any order and ties stay tied.
"""

from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Indices, Ints
from csdesk.engine.base.kernels import inlined, lowest_bit, unsigned
from csdesk.engine.forest.native.bins import Bins, find_column

_ROW_BITS = 25
_CLASS_BITS = 7
_WEIGHT_SHIFT = _ROW_BITS + _CLASS_BITS
_FEW_RECORDS = 16
MOST_ROWS = 1 << _ROW_BITS
MOST_WEIGHT = 1 << 23  # which leaves room for a row that is drawn 255 times


class Histogram(NamedTuple):
    """The class weights in each bin. Between uses, the weights and the mask are all zero."""

    weights: Ints  # bins by classes
    mask: Ints  # a bit for each bin that holds a row, so that a small node skips the empty ones
    order: Indices  # those bins, in the order in which they are to be cut


def make_histogram(bins: int, classes: int) -> Histogram:
    """Return an empty histogram with room for so many bins and classes."""
    weights = np.zeros((bins, classes), dtype=np.int64)
    return Histogram(weights, np.zeros(bins // 64 + 1, np.int64), np.empty(bins, np.int32))


@inlined
def pack(row: int, outcome: int, weight: int) -> int:
    """Pack a row's number, class and weight into one record."""
    return weight << _WEIGHT_SHIFT | outcome << _ROW_BITS | row


@inlined
def row_of(record: int) -> int:
    return record & (MOST_ROWS - 1)


@inlined
def class_of(record: int) -> int:
    return (record >> _ROW_BITS) & ((1 << _CLASS_BITS) - 1)


@inlined
def weight_of(record: int) -> int:
    return record >> _WEIGHT_SHIFT


@inlined
def fill(histogram: Histogram, bins: Bins, feature: int, records: Ints) -> int:
    """Add the records to the histogram of a feature, and return how many bins they occupy.

    Those bins are listed in `histogram.order`, from the lowest.
    """
    weights = histogram.weights
    mask = histogram.mask
    order = histogram.order
    codes = bins.codes
    start, stride = find_column(bins, feature, len(records))
    count = bins.counts[feature]
    occupied = 0
    if count <= 64:  # the mask fits in a register
        word = 0
        for index in range(len(records)):
            record = records[index]
            code = codes[unsigned(start + stride * row_of(record))]
            weights[code, class_of(record)] += weight_of(record)
            word |= 1 << (code & 63)
        mask[0] = word
    elif len(records) > count * weights.shape[1] + _FEW_RECORDS:  # a look at each bin costs less
        for index in range(len(records)):
            record = records[index]
            code = codes[unsigned(start + stride * row_of(record))]
            weights[code, class_of(record)] += weight_of(record)
        for code in range(count):
            order[unsigned(occupied)] = code
            total = 0
            for outcome in range(weights.shape[1]):
                total |= weights[code, outcome]
            occupied += total != 0
        return occupied
    else:
        for index in range(len(records)):
            record = records[index]
            code = codes[unsigned(start + stride * row_of(record))]
            weights[code, class_of(record)] += weight_of(record)
            mask[code >> 6] |= 1 << (code & 63)
    for position in range((count + 63) >> 6):
        word, mask[position] = mask[position], 0
        while word:
            order[unsigned(occupied)] = 64 * position + lowest_bit(word)
            occupied += 1
            word &= word - 1
    return occupied


@inlined
def is_constant(bins: Bins, feature: int, records: Ints) -> bool:
    """Return whether all the records are in one bin of a feature.

    This is several times as quick as filling, where every addition would wait for the one before.
    """
    start, stride = find_column(bins, feature, len(records))
    first = bins.codes[unsigned(start + stride * row_of(records[0]))]
    for index in range(1, len(records)):
        if bins.codes[unsigned(start + stride * row_of(records[index]))] != first:
            return False
    return True


@inlined
def clear(histogram: Histogram, occupied: int, classes: Ints) -> None:
    """Set the weights of the occupied bins back to zero, for the `classes` that the records had."""
    for code in histogram.order[:occupied]:
        if len(classes) == 2:
            histogram.weights[unsigned(code), unsigned(classes[0])] = 0
            histogram.weights[unsigned(code), unsigned(classes[1])] = 0
        else:
            for outcome in classes:
                histogram.weights[unsigned(code), unsigned(outcome)] = 0

"""The best place to cut an ordering of bins in two.

Impurities here are multiplied by the node's weight, so those of two children add up.
"""

import math
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.kernels import inlined, unsigned
from csdesk.engine.forest.native.histograms import Histogram

GINI, ENTROPY, SQRT = range(3)  # in the order of `Criterion`
_TIE = 1e-11  # impurities tie if they are within this share of the node's


class Node(NamedTuple):
    """The node that is being split: its records, and their classes and impurity."""

    records: Ints
    classes: Ints  # those that are present
    totals: Floats  # their weights
    criterion: int
    impurity: float


@inlined
def is_better(node: Node, impurity: float, than: float) -> bool:
    """Return whether `impurity` is lower than `than` by more than rounding.

    Ties must not depend on rounding, or reweighting a class would change a sqrt tree.
    """
    return impurity < than - _TIE * node.impurity


@inlined
def impurity_of(weights: Floats, criterion: int) -> float:
    """Return the impurity of these class weights, times their sum."""
    if len(weights) == 2:
        return _impurity_of_two(weights[0], weights[1], criterion)
    total = terms = 0.0
    for weight in weights:
        total += weight
        terms += weight * weight if criterion == GINI else _x_log_x(weight)
    return total - terms / total if criterion == GINI else _x_log_x(total) - terms


@inlined
def best_cut(
    node: Node, histogram: Histogram, first: int, last: int, sides: Floats
) -> tuple[float, int]:
    """Find the best cut that leaves from `first` to `last` bins on the left.

    Return the children's impurity and that number of bins, which is 0 if there is no such cut.
    `sides` is space for two rows of class weights.
    """
    if len(node.classes) == 2:
        return _best_cut_of_two(node, histogram, first, last)
    if node.criterion == GINI:
        return _best_cut_by_gini(node, histogram, first, last, sides[0, : len(node.classes)])
    left, right = sides[0, : len(node.classes)], sides[1, : len(node.classes)]
    left[:] = 0.0
    least, best = np.inf, 0
    for position, code in enumerate(histogram.order[:last]):
        for index, outcome in enumerate(node.classes):
            left[index] += histogram.weights[unsigned(code), unsigned(outcome)]
            right[index] = node.totals[index] - left[index]
        impurity = impurity_of(left, node.criterion) + impurity_of(right, node.criterion)
        if position + 1 >= first and is_better(node, impurity, least):
            least, best = impurity, position + 1
    return least, best


@inlined
def _best_cut_by_gini(
    node: Node, histogram: Histogram, first: int, last: int, left: Floats
) -> tuple[float, int]:
    """Do as `best_cut` for the Gini impurity, in one pass over the classes for each bin."""
    total = 0.0
    for index in range(len(left)):
        left[index] = 0.0
        total += node.totals[index]
    least, best = np.inf, 0
    for position in range(last):
        code = unsigned(histogram.order[position])
        weight = left_squares = right_squares = 0.0
        for index in range(len(left)):
            left[index] = class_weight = (
                left[index] + histogram.weights[code, unsigned(node.classes[index])]
            )
            weight += class_weight
            left_squares += class_weight * class_weight
            right_squares += (node.totals[index] - class_weight) * (
                node.totals[index] - class_weight
            )
        rest = total - weight
        impurity = (weight - left_squares / weight) + (rest - right_squares / rest)
        improves = (position + 1 >= first) & is_better(node, impurity, least)
        least = impurity if improves else least
        best = position + 1 if improves else best
    return least, best


@inlined
def _best_cut_of_two(node: Node, histogram: Histogram, first: int, last: int) -> tuple[float, int]:
    """Do as `best_cut` for a node with two classes.

    Most nodes have two classes, however many the table has, and these fit in registers.
    """
    one, other = unsigned(node.classes[0]), unsigned(node.classes[1])
    ones = others = 0.0
    least, best = np.inf, 0
    for position, code in enumerate(histogram.order[:last]):
        ones += histogram.weights[unsigned(code), one]
        others += histogram.weights[unsigned(code), other]
        impurity = _impurity_of_two(ones, others, node.criterion) + _impurity_of_two(
            node.totals[0] - ones, node.totals[1] - others, node.criterion
        )
        improves = (position + 1 >= first) & is_better(node, impurity, least)
        least = impurity if improves else least
        best = position + 1 if improves else best
    return least, best


@inlined
def _impurity_of_two(one: float, other: float, criterion: int) -> float:
    if criterion == GINI:
        return 2 * one * other / (one + other)
    if criterion == SQRT:
        return 2 * math.sqrt(one * other)
    return _x_log_x(one + other) - _x_log_x(one) - _x_log_x(other)


@inlined
def _x_log_x(weight: float) -> float:
    return weight * math.log(weight) if weight > 0 else 0.0

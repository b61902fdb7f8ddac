"""Choosing one node's split.

Every kind of split is an ordering of the occupied bins and a place to cut it. Numbers keep their
order, with the missing values at either end. Categories are sorted by the share of one class,
which for two classes contains the best of all sets (Breiman et al. 1984).

Among many levels, some set will part the classes by luck alone, and such splits ruin a forest. So
a set must then gain twice what the best does on shuffled rows. Failing that, the levels are cut in
their own order, like a number's values.
"""

from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Indices, Ints
from csdesk.engine.base.kernels import inlined, unsigned
from csdesk.engine.forest.native.bins import MISSING, Bins, find_column
from csdesk.engine.forest.native.cuts import Node, best_cut, is_better
from csdesk.engine.forest.native.histograms import Histogram, clear, fill, is_constant, row_of
from csdesk.engine.forest.random import Random, below, uniform

NO_SPLIT = -1
FEW_LEVELS = 8
_ROWS_PER_LEVEL = 4  # with fewer in a node, no set of many levels is tried
_TIMES_LUCK = 2  # a set of many levels must gain this many times what it does on shuffled rows
_CLASSES_TO_SORT_BY = 3


class Rules(NamedTuple):
    """The settings of growing, as the kernels take them."""

    criterion: int
    features_to_try: int
    cuts_at_random: bool
    max_depth: int
    min_leaf: int


class Splitter(NamedTuple):
    """What the search reads, and the space that it works in."""

    bins: Bins
    rules: Rules
    random: Random
    stop: Bools  # set by another thread to cancel
    histogram: Histogram
    features: Ints  # those known to be constant in the node come first
    candidate_order: Indices  # the best ordering of bins in the current attempt
    chosen_order: Indices  # the ordering of bins of the best split so far
    keys: Floats  # what a category's levels are sorted by
    rows_in_bin: Ints
    sides: Floats  # the class weights to the left and to the right of a cut
    spare_records: Ints


class Choice(NamedTuple):
    """The split that was chosen for a node. Its feature is NO_SPLIT if there is none."""

    feature: int
    cut: int  # so many bins of `chosen_order` go one way
    occupied: int  # the number of bins that hold rows
    by_set: bool  # whether it splits by a set of levels, and not at a threshold
    constants: int  # how many features are known to be constant in the children


@inlined
def choose_split(splitter: Splitter, node: Node, constants: int) -> Choice:
    """Return the best split among features that are drawn at random.

    The first `constants` of `splitter.features` are known to be constant in the node. As in
    scikit-learn, a constant feature counts as tried, but the search goes on until a split is found
    or no feature is left.
    """
    features = splitter.features
    histogram = splitter.histogram
    least = np.inf
    chosen = NO_SPLIT
    cut = 0
    chosen_bins = 0
    by_set = False
    tried = 0
    undrawn_constants = constants
    end = len(features)
    while constants < end and (tried < splitter.rules.features_to_try or chosen == NO_SPLIT):
        tried += 1
        drawn = constants + below(splitter.random, undrawn_constants + end - constants)
        if drawn >= end:
            undrawn_constants -= 1
            continue
        feature = features[drawn]
        if is_constant(splitter.bins, feature, node.records):
            features[drawn], features[constants] = features[constants], feature
            constants += 1
            continue
        occupied = fill(histogram, splitter.bins, feature, node.records)
        end -= 1
        features[drawn], features[end] = features[end], feature
        impurity, place, is_set = _try_feature(splitter, node, feature, occupied, least)
        if place:
            least = impurity
            chosen = end
            cut = place
            chosen_bins = occupied
            by_set = is_set
        if not is_better(node, 0.0, least) or splitter.stop[0]:
            break

    if chosen == NO_SPLIT:
        return Choice(NO_SPLIT, 0, 0, False, constants)
    feature = features[chosen]
    if chosen_bins == 2:
        features[chosen], features[constants] = features[constants], feature
    return Choice(feature, cut, chosen_bins, by_set, constants + (chosen_bins == 2))


@inlined
def _try_feature(
    splitter: Splitter, node: Node, feature: int, occupied: int, to_beat: float
) -> tuple[float, int, bool]:
    """Look for a split on one feature with an impurity below `to_beat`.

    Return the impurity, the cut, which is 0 if there is no such split, and whether it is by a set
    of levels. The histogram must be filled, and is left clear.
    """
    is_category = splitter.bins.is_category[feature]
    has_many_levels = is_category and splitter.bins.counts[feature] > FEW_LEVELS + 1
    is_tested = has_many_levels and not splitter.rules.cuts_at_random
    least = to_beat
    best = 0
    is_set = False
    tries_both = has_many_levels and 2 < occupied <= len(node.records) // _ROWS_PER_LEVEL
    for attempt in range(1 + tries_both):
        by_set = attempt == 1 if has_many_levels else is_category
        impurity, cut = _try_orders(
            splitter, node, feature, occupied, by_set, splitter.candidate_order
        )
        wins = is_better(node, impurity, least)
        if wins and by_set and is_tested:
            luck = _gain_by_luck(splitter, node, feature, occupied)
            wins = is_better(node, _TIMES_LUCK * luck, node.impurity - impurity)
            impurity += luck
            wins = wins and is_better(node, impurity, least)
        if wins:
            least = impurity
            best = cut
            is_set = by_set
            _copy(splitter.candidate_order[:occupied], splitter.chosen_order)
    clear(splitter.histogram, occupied, node.classes)
    return least, best, is_set


@inlined
def _gain_by_luck(splitter: Splitter, node: Node, feature: int, occupied: int) -> float:
    """Return what the best set gains once the rows have taken each other's classes and weights."""
    shuffled = splitter.spare_records[: len(node.records)]
    for position, record in enumerate(node.records):
        other = below(splitter.random, position + 1)
        shuffled[position] = shuffled[other]
        shuffled[other] = row_of(record)
    for position, record in enumerate(node.records):
        shuffled[position] += record - row_of(record)

    clear(splitter.histogram, occupied, node.classes)
    fill(splitter.histogram, splitter.bins, feature, shuffled)
    impurity, _ = _try_orders(splitter, node, feature, occupied, True, splitter.histogram.order)
    return max(node.impurity - impurity, 0.0)


@inlined
def _try_orders(
    splitter: Splitter, node: Node, feature: int, occupied: int, by_set: bool, best_order: Indices
) -> tuple[float, int]:
    """Try each ordering of the occupied bins, and return the least impurity and its cut.

    The ordering that gave them is copied to `best_order`. The cut is 0 if none is allowed.
    """
    order = splitter.histogram.order[:occupied]
    at_random = splitter.rules.cuts_at_random
    orders = 1
    has_missing = order[0] == MISSING
    if not at_random and occupied > 2:
        by_classes = 1 if len(node.classes) == 2 else _CLASSES_TO_SORT_BY
        orders = by_classes if by_set else 1 + has_missing
    first_class = below(splitter.random, len(node.classes)) if by_set else 0

    least, best = np.inf, 0
    for attempt in range(orders):
        if by_set:
            _sort_levels(splitter, node, order, (first_class + attempt) % len(node.classes))
        elif has_missing and (uniform(splitter.random) < 0.5 if at_random else attempt == 1):
            for position in range(occupied - 1):
                order[position] = order[position + 1]
            order[occupied - 1] = MISSING
        first, last = _allowed_cuts(splitter, node, feature, order)
        impurity, cut = best_cut(node, splitter.histogram, first, last, splitter.sides)
        if cut and is_better(node, impurity, least):
            least, best = impurity, cut
            _copy(order, best_order)
    return least, best


@inlined
def _copy(source: Indices, target: Indices) -> None:
    for position in range(len(source)):
        target[position] = source[position]


@inlined
def _sort_levels(splitter: Splitter, node: Node, order: Indices, by_class: int) -> None:
    """Sort `order` in place by the share of `node.classes[by_class]`, or for extra trees by lot."""
    weights = splitter.histogram.weights
    keys = splitter.keys
    for position, code in enumerate(order):
        total = 0
        for outcome in node.classes:
            total += weights[unsigned(code), unsigned(outcome)]
        share = weights[unsigned(code), unsigned(node.classes[by_class])] / total
        keys[position] = uniform(splitter.random) if splitter.rules.cuts_at_random else share
    gap = len(order)
    while gap > 1:  # Shell's sort, which needs no memory
        gap = 1 if gap < 12 else gap * 4 // 13
        for position in range(gap, len(order)):
            key = keys[position]
            code = order[position]
            place = position
            while place >= gap and keys[place - gap] > key:
                keys[place], order[place] = keys[place - gap], order[place - gap]
                place -= gap
            keys[place] = key
            order[place] = code


@inlined
def _allowed_cuts(splitter: Splitter, node: Node, feature: int, order: Indices) -> tuple[int, int]:
    """Return the fewest and the most bins that may go left, given the least size of a leaf.

    Extra trees are allowed only one cut, which is drawn at random.
    """
    first = 1
    last = len(order) - 1
    min_leaf = splitter.rules.min_leaf
    if splitter.rules.cuts_at_random:
        first = last = _draw_cut(splitter, feature, order)
    if min_leaf == 1:
        return first, last

    rows = splitter.rows_in_bin
    left = 0
    start, stride = find_column(splitter.bins, feature, len(node.records))
    for record in node.records:
        rows[splitter.bins.codes[start + stride * row_of(record)]] += 1
    for position, code in enumerate(order):
        left += rows[code]
        rows[code] = 0
        if left < min_leaf:
            first = max(first, position + 2)
        if len(node.records) - left < min_leaf:
            last = min(last, position)
    return first, last


@inlined
def _draw_cut(splitter: Splitter, feature: int, order: Indices) -> int:
    """Draw how many bins go left. A number is cut at a value drawn evenly from the node's range."""
    bins = splitter.bins
    share = uniform(splitter.random)
    first, last = int(order[0] == MISSING), len(order) - 1 - (order[len(order) - 1] == MISSING)
    if bins.is_category[feature] or first == last:
        return 1 + int(share * (len(order) - 1))
    highest = bins.highest[feature]
    value = (1 - share) * bins.lowest[feature, order[first]] + share * highest[order[last]]
    cut = first + 1
    while cut < last and highest[order[cut]] <= value:
        cut += 1
    return cut

"""Building one tree, depth first, into arrays that are there already."""

from typing import NamedTuple

import numpy as np

from csdesk.engine.base.arrays import Bools, Counts, Floats, Ints
from csdesk.engine.base.kernels import inlined, lean_kernel, unsigned
from csdesk.engine.forest.flat import LEAF, NUMERIC, Splits
from csdesk.engine.forest.native.bins import MISSING, find_column
from csdesk.engine.forest.native.cuts import Node, impurity_of
from csdesk.engine.forest.native.histograms import class_of, pack, row_of, weight_of
from csdesk.engine.forest.native.splitter import NO_SPLIT, Choice, Splitter, choose_split
from csdesk.engine.forest.random import uniform

OUT_OF_ROOM = -1
STACK_FIELDS = 5  # a waiting node's first record, end, depth, constant features and parent
_NO_PARENT = -1  # for a node that no `right` points at
_ANY_VALUE = float(np.finfo(np.float64).max)


class Builder(NamedTuple):
    """The rows to grow on, the space to work in, and the arrays that receive the tree."""

    outcomes: Ints
    weights: Ints
    units: Floats  # by class: what one of those whole weights stands for
    records: Ints  # the sampled rows, packed; each node has one stretch of them
    stack: Ints  # the nodes that wait to be built
    stack_totals: Ints  # their class weights
    classes: Ints  # the classes present in the current node
    totals: Floats  # and their weights
    goes_first: Bools  # by bin: whether it lies before the cut
    is_present: Bools  # by bin: whether the node has that level
    splits: Splits
    class_weights: Floats


@lean_kernel
def build_tree(builder: Builder, splitter: Splitter, counts: Counts) -> tuple[int, int]:
    """Grow a tree into the builder's arrays, and return its numbers of nodes and category sets.

    `counts` says how often each row is in the sample. The first number is OUT_OF_ROOM if the arrays
    are too small.
    """
    stack = builder.stack
    splits = builder.splits
    rules = splitter.rules
    _push(stack[0], 0, _draw_records(builder, counts), 0, 0, _NO_PARENT)
    nodes = 0
    sets = 0
    top = 0
    while top >= 0 and not splitter.stop[0]:
        if nodes == len(splits.feature):
            return OUT_OF_ROOM, 0
        start, end, depth, constants, parent = stack[top]
        if parent != _NO_PARENT:
            splits.right[parent] = nodes
        here, nodes = nodes, nodes + 1
        node = _open_node(builder, here, builder.records[start:end], top, rules.criterion)

        choice = Choice(NO_SPLIT, 0, 0, False, constants)
        if len(node.classes) > 1 and depth < rules.max_depth and end - start >= 2 * rules.min_leaf:
            choice = choose_split(splitter, node, constants)
        if choice.feature == NO_SPLIT:
            top -= 1
            continue

        middle = start + _partition(builder, splitter, node.records, choice)
        left, right = (start, middle), (middle, end)
        if _write_split(builder, splitter, here, choice, middle - start > end - middle):
            left, right = right, left
        if choice.by_set:
            if not _write_set(builder, splitter, sets, choice):
                return OUT_OF_ROOM, 0
            splits.category_set[here], sets = sets, sets + 1

        records = builder.records
        _share_totals(builder, top, records[left[0] : left[1]], records[right[0] : right[1]])
        _push(stack[top], right[0], right[1], depth + 1, choice.constants, here)
        top += 1
        _push(stack[top], left[0], left[1], depth + 1, choice.constants, _NO_PARENT)
    return nodes, sets


@inlined
def _push(entry: Ints, start: int, end: int, depth: int, constants: int, parent: int) -> None:
    entry[0] = start
    entry[1] = end
    entry[2] = depth
    entry[3] = constants
    entry[4] = parent


@inlined
def _draw_records(builder: Builder, counts: Counts) -> int:
    """Pack the sampled rows into records, sum the root's class weights, and count the records."""
    drawn = 0
    totals = builder.stack_totals[0]
    totals[:] = 0
    for row, times in enumerate(counts):
        outcome = builder.outcomes[row]
        weight = times * builder.weights[row]
        builder.records[drawn] = pack(row, outcome, weight)
        totals[outcome] += weight
        drawn += times > 0
    return drawn


@inlined
def _open_node(builder: Builder, here: int, records: Ints, top: int, criterion: int) -> Node:
    """Write node `here` as a leaf, and return its description for the splitter."""
    splits = builder.splits
    present = 0
    splits.feature[here] = splits.right[here] = LEAF
    splits.threshold[here] = 0
    splits.missing_left[here] = False
    splits.category_set[here] = NUMERIC
    for outcome, total in enumerate(builder.stack_totals[top]):
        builder.class_weights[here, outcome] = total * builder.units[outcome]
        builder.classes[present] = outcome
        builder.totals[present] = total
        present += total > 0
    totals = builder.totals[:present]
    impurity = impurity_of(totals, criterion)
    return Node(records, builder.classes[:present], totals, criterion, impurity)


@inlined
def _partition(builder: Builder, splitter: Splitter, records: Ints, choice: Choice) -> int:
    """Put first the records from before the cut, and count them.

    It has no branch to mispredict, and it keeps the rows in order, which the cache likes.
    """
    goes_first = builder.goes_first
    codes = splitter.bins.codes
    spare = splitter.spare_records
    for position, code in enumerate(splitter.chosen_order[: choice.occupied]):
        goes_first[unsigned(code)] = position < choice.cut
    start, stride = find_column(splitter.bins, choice.feature, len(records))
    firsts = others = 0
    for record in records:
        is_first = int(goes_first[codes[unsigned(start + stride * row_of(record))]])
        records[unsigned(firsts)] = spare[unsigned(others)] = record
        firsts += is_first
        others += 1 - is_first
    for position in range(others):
        records[unsigned(firsts + position)] = spare[position]
    return firsts


@inlined
def _write_split(
    builder: Builder, splitter: Splitter, here: int, choice: Choice, first_is_larger: bool
) -> bool:
    """Write a split, and return whether the records from before the cut are its right child.

    If the node has no missing values, later ones go with the majority.
    """
    order = splitter.chosen_order[: choice.occupied]
    bins = splitter.bins
    splits = builder.splits
    missing_first = first_is_larger
    for position, code in enumerate(order):
        missing_first = position < choice.cut if code == MISSING else missing_first
    splits.feature[here] = choice.feature
    splits.missing_left[here] = missing_first
    if choice.by_set:
        return False
    before, after = order[choice.cut - 1], order[choice.cut]
    if before == MISSING or after == MISSING:
        splits.threshold[here] = _ANY_VALUE
        splits.missing_left[here] = False
        return missing_first
    low, high = before - 1.0, after - 1.0
    if not bins.is_category[choice.feature]:
        low, high = bins.highest[choice.feature, before], bins.lowest[choice.feature, after]
    share = uniform(splitter.random) if splitter.rules.cuts_at_random else 0.5
    between = (1 - share) * low + share * high
    splits.threshold[here] = between if low <= between < high else low
    return False


@inlined
def _write_set(builder: Builder, splitter: Splitter, number: int, choice: Choice) -> bool:
    """Write the levels that go left as category set `number`, and return whether there was room.

    A level that the node lacks follows the nearest one that it has: neighbouring codes, such as
    those of products or places, are often alike.
    """
    splits = builder.splits
    is_present = builder.is_present
    bins = splitter.bins.counts[choice.feature]
    start = splits.set_starts[number]
    end = start + (bins + 6) // 8
    if end > len(splits.set_bits):
        return False
    splits.set_starts[number + 1] = end
    splits.set_bits[start:end] = 0
    for code in splitter.chosen_order[: choice.occupied]:
        is_present[code] = code != MISSING
    last = MISSING
    for code in range(1, bins + 1):
        if code == bins or is_present[code]:
            for between in range(max(last, 1), code):
                is_nearer = code == bins or (last != MISSING and between - last <= code - between)
                goes_left = builder.goes_first[last if is_nearer else code]
                splits.set_bits[start + ((between - 1) >> 3)] |= goes_left << ((between - 1) & 7)
            last = code
            is_present[code] = False
    return True


@inlined
def _share_totals(builder: Builder, top: int, left: Ints, right: Ints) -> None:
    """Put the class weights of both children on the stack, in place of their parent's.

    Only the smaller child is added up. The other has the rest.
    """
    for_left = builder.stack_totals[top + 1]
    for_right = builder.stack_totals[top]
    left_is_smaller = len(left) < len(right)
    for_left[:] = 0
    for record in left if left_is_smaller else right:
        for_left[class_of(record)] += weight_of(record)
    for outcome in range(len(for_left)):
        summed = for_left[outcome]
        rest = for_right[outcome] - for_left[outcome]
        for_left[outcome] = summed if left_is_smaller else rest
        for_right[outcome] = rest if left_is_smaller else summed

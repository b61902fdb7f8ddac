"""Weakest-link pruning: the price per leaf, alpha, at which each split stops paying its way.

A branch pays while alpha is below the risk it removes divided by its number of splits. Splits
deep in the branch that give up earlier do not count. So, from the leaves up, each split starts a
block of its own and absorbs the blocks below it that would outlast it, strongest first. The blocks
wait in mergeable heaps, which makes a tree O(n log n).
"""

from dataclasses import replace

import numpy as np

from csdesk.engine.base.arrays import Floats, Indices
from csdesk.engine.base.kernels import inlined, kernel
from csdesk.engine.base.runner import Runner
from csdesk.engine.forest.flat import LEAF, Forest
from csdesk.engine.pruning.risks import TreeRisks

# For a split that removes no risk. Above 0, so that alpha 0 always means the unpruned forest.
LEAST_ALPHA = 1e-15
_ROUNDING = 1e-10
_NOISE = 1e-13  # of the largest risk: a gain below it is an error of rounding
_EMPTY = -1


def with_alphas(forest: Forest, risks_of: TreeRisks, runner: Runner) -> Forest:
    """Return the forest with the alpha at which each node collapses, given the nodes' risks."""
    alphas = np.empty(len(forest.alphas))
    trees = range(forest.trees)

    def find(tree: int) -> Floats:
        tree_alphas = _tree_alphas(forest.local_right(tree), risks_of(tree))
        alphas[forest.nodes_of(tree)] = tree_alphas
        return np.unique(tree_alphas)

    found = np.unique(np.concatenate(list(runner.map("Finding the weakest branches", find, trees))))
    # Alphas that differ only by rounding get one value, so that their links go together.
    distinct = found[np.diff(found, prepend=-1.0) > _ROUNDING * found]

    def merge_ties(tree: int) -> None:
        tree_alphas = alphas[forest.nodes_of(tree)]
        tree_alphas[:] = distinct[np.searchsorted(distinct, tree_alphas, side="right") - 1]

    list(runner.quietly().map("", merge_ties, trees))
    return replace(forest, alphas=alphas)


@kernel
def _tree_alphas(right: Indices, risks: Floats) -> Floats:
    """Return the alpha of each node of one tree, which is 0 for a leaf."""
    nodes = len(right)
    gain = np.zeros(nodes)
    splits = np.ones(nodes)
    alphas = np.zeros(nodes)
    heap_children = np.full((nodes, 2), _EMPTY, dtype=np.int32)
    noise = _NOISE * np.abs(risks).max()

    for node in range(nodes - 1, -1, -1):
        if right[node] == LEAF:
            continue
        left_heap = _EMPTY if right[node + 1] == LEAF else node + 1
        right_heap = _EMPTY if right[right[node]] == LEAF else right[node]
        top = _merge_heaps(left_heap, right_heap, alphas, heap_children)
        gain[node] = risks[node] - risks[node + 1] - risks[right[node]]
        if gain[node] < noise:
            gain[node] = 0.0
        while top != _EMPTY and alphas[top] >= gain[node] / splits[node]:
            gain[node] += gain[top]
            splits[node] += splits[top]
            top = _merge_heaps(heap_children[top, 0], heap_children[top, 1], alphas, heap_children)
        alphas[node] = max(gain[node] / splits[node], LEAST_ALPHA)
        heap_children[node, 0] = top  # the node now outlasts every block left below it

    for node in range(nodes):  # no split outlasts its parent
        if right[node] != LEAF:
            alphas[node + 1] = min(alphas[node + 1], alphas[node])
            alphas[right[node]] = min(alphas[right[node]], alphas[node])
    return alphas


@inlined
def _merge_heaps(first: int, second: int, keys: Floats, children: Indices) -> int:
    """Merge two skew heaps, greatest key on top, and return the top."""
    top = parent = _EMPTY
    while first != _EMPTY or second != _EMPTY:
        if first == _EMPTY or (second != _EMPTY and keys[second] > keys[first]):
            first, second = second, first
        if parent == _EMPTY:
            top = first
        else:
            children[parent, 0] = first
        if second == _EMPTY:
            break
        parent, first = first, children[first, 1]
        children[parent, 1] = children[parent, 0]
    return top

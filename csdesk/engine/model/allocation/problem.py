"""A batch under limits, as an assignment problem."""

from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.model.limits import Limit


@dataclass(frozen=True, eq=False)
class Problem:
    """Give each case one action, at the least expected cost that leaves every limit room.

    Arrays are actions by cases, so that the arithmetic runs along the long side.
    """

    costs: Floats
    margins: Floats  # within which a case's costs tie
    priority: tuple[int, ...]  # of the actions, in a tie
    sizes: Floats  # how many cases each stands for
    limits: tuple[Limit, ...]
    uses: tuple[Floats, ...]  # by limit; one case may stand for all
    rooms: Floats  # the most use that each limit allows

    def only(self, limit: int) -> "Problem":
        """Return the problem with only the limit at this index."""
        kept = slice(limit, limit + 1)
        return replace(self, limits=self.limits[kept], uses=self.uses[kept], rooms=self.rooms[kept])

    def priced(self, prices: Floats) -> "Problem":
        """Return the problem with each use of a limit added to the costs, at that limit's price."""
        costs = self.costs.copy()
        for price, use in zip(prices, self.uses, strict=True):
            if price:
                costs += price * use
        return replace(self, costs=costs)

    def cheapest(self) -> Ints:
        """Return each case's cheapest action, whatever the limits."""
        return first_allowed(self.costs <= self.costs.min(axis=0) + self.margins, self.priority)

    def total(self, values: Floats, actions: Ints) -> float:
        """Sum each case's value for its action, weighted by its size."""
        return float(np.einsum("n,n->", of_actions(values, actions), self.sizes))

    def used(self, actions: Ints) -> Floats:
        """Return how much of each limit these actions use."""
        return np.array([self.total(use, actions) for use in self.uses])

    def fits(self, actions: Ints) -> bool:
        """Say whether these actions keep to every limit."""
        return bool((self.used(actions) <= self.rooms).all())


def of_actions(values: Floats, actions: Ints) -> Floats:
    """Pick each case's value for its action.

    `values` is actions by cases, and one case may stand for all.
    """
    if values.shape[1] == 1:
        return values[:, 0].take(actions)
    return values.take(actions * len(actions) + np.arange(len(actions)))


def first_allowed(allowed: Bools, priority: tuple[int, ...]) -> Ints:
    """Return for each case the first action by priority that is allowed, or else the last."""
    actions = np.full(allowed.shape[1], priority[-1])
    for action in priority[-2::-1]:
        actions += allowed[action] * (action - actions)
    return actions

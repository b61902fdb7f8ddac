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
    rooms: Floats

    def only(self, limit: int) -> "Problem":
        own = slice(limit, limit + 1)
        return replace(self, limits=self.limits[own], uses=self.uses[own], rooms=self.rooms[own])

    def priced(self, prices: Floats) -> "Problem":
        """With each use of a limit charged at its price."""
        costs = self.costs.copy()
        for price, use in zip(prices, self.uses, strict=True):
            if price:
                costs += price * use
        return replace(self, costs=costs)

    def cheapest(self) -> Ints:
        """Each case's action, whatever the limits."""
        return first_allowed(self.costs <= self.costs.min(axis=0) + self.margins, self.priority)

    def total(self, values: Floats, actions: Ints) -> float:
        return float(np.einsum("n,n->", of_actions(values, actions), self.sizes))

    def used(self, actions: Ints) -> Floats:
        return np.array([self.total(use, actions) for use in self.uses])

    def fits(self, actions: Ints) -> bool:
        return bool((self.used(actions) <= self.rooms).all())


def of_actions(values: Floats, actions: Ints) -> Floats:
    """Each case's value for its own action."""
    if values.shape[1] == 1:
        return values[:, 0].take(actions)
    return values.take(actions * len(actions) + np.arange(len(actions)))


def first_allowed(allowed: Bools, priority: tuple[int, ...]) -> Ints:
    """For each case, the first action by priority that is allowed, or else the last."""
    actions = np.full(allowed.shape[1], priority[-1])
    for action in priority[-2::-1]:
        actions += allowed[action] * (action - actions)
    return actions

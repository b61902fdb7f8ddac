"""The cases that a cost table is checked and pictured on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.costs.rule import CostRule, has_costs, select_cases
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.recipe.formula import Values, Variable

_SAMPLE_SIZE = 4000


@dataclass(frozen=True, eq=False)
class PricedCases:
    """The rows whose costs are all known. With constant costs, one stands for all."""

    rule: CostRule
    costs: Floats
    rows: Ints  # where each case is in the data
    unpriced_rows: Ints
    _values: Values

    @property
    def table(self) -> CostTable:
        return self.rule.table

    @cached_property
    def sample(self) -> Ints:
        """The indices of some evenly spaced cases, enough for a picture."""
        return np.unique(np.linspace(0, len(self.costs) - 1, _SAMPLE_SIZE).astype(np.int64))

    @cached_property
    def typical(self) -> Floats:
        """The median of each cell over the sample, as actions by outcomes."""
        return np.asarray(np.median(self.costs[self.sample], axis=0))

    @cached_property
    def stakes(self) -> Floats:
        """The most that each case's decision can change its cost."""
        return np.asarray(np.ptp(self.costs, axis=1).max(axis=1))

    def values(self, variable: Variable) -> Floats:
        """Return a variable's values in the rows whose costs are known."""
        return self._values(variable)[self.rows]

    def unpriced_values(self, variable: Variable) -> Floats:
        """Return a variable's values in the rows that lack a cost."""
        return self._values(variable)[self.unpriced_rows]


def price_cases(rule: CostRule, values: Values) -> PricedCases:
    """Work out the costs of all rows, and set apart the rows in which one is unknown."""
    costs = rule.table.evaluate(values)
    known = has_costs(costs)
    rows = np.flatnonzero(known)
    unpriced = np.flatnonzero(~known)
    return PricedCases(rule, select_cases(costs, known), rows, unpriced, values)

"""The cases that a cost table is checked and pictured on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.costs.rule import CostRule, has_costs, select_cases
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.formula import Numbers

_SAMPLE_SIZE = 4000


@dataclass(frozen=True, eq=False)
class PricedCases:
    """The rows whose costs are all known. A table without columns has one, which stands for all."""

    rule: CostRule
    costs: Floats
    rows: Ints  # where each case is in the data
    unpriced_rows: Ints
    _numbers: Numbers

    @property
    def table(self) -> CostTable:
        return self.rule.table

    @cached_property
    def sample(self) -> Ints:
        """Evenly spaced cases, enough for a picture."""
        return np.unique(np.linspace(0, len(self.costs) - 1, _SAMPLE_SIZE).astype(np.int64))

    @cached_property
    def typical(self) -> Floats:
        """Each cell's median."""
        return np.asarray(np.median(self.costs[self.sample], axis=0))

    def numbers(self, column: str) -> Floats:
        return self._numbers(column)[self.rows]

    def unpriced_numbers(self, column: str) -> Floats:
        return self._numbers(column)[self.unpriced_rows]


def price_cases(rule: CostRule, numbers: Numbers) -> PricedCases:
    costs = rule.table.evaluate(numbers)
    known = has_costs(costs)
    rows = np.flatnonzero(known)
    unpriced = np.flatnonzero(~known)
    return PricedCases(rule, select_cases(costs, known), rows, unpriced, numbers)

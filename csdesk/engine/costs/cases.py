"""The cases that a cost table is checked and pictured on."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.arrays import Floats, Ints
from csdesk.engine.costs.formula import Numbers
from csdesk.engine.costs.rule import CostRule, has_costs, select_cases
from csdesk.engine.costs.table import CostTable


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

    def numbers(self, column: str) -> Floats:
        return self._numbers(column)[self.rows]

    def unpriced_numbers(self, column: str) -> Floats:
        return self._numbers(column)[self.unpriced_rows]


def price_cases(rule: CostRule, numbers: Numbers) -> PricedCases:
    costs = rule.table.evaluate(numbers)
    known = has_costs(costs)
    rows, unpriced = np.flatnonzero(known), np.flatnonzero(~known)
    return PricedCases(rule, select_cases(costs, known), rows, unpriced, numbers)

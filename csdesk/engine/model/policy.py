"""From probabilities to actions: the base rates, the cost rule and the limit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.model.limits import Claims, Limit
from csdesk.engine.model.population import Population

LIMITED = "changed by the limit"


@dataclass(frozen=True, eq=False)
class Decisions:
    """The action for each case of a batch, with the figures behind it."""

    rule: CostRule
    actions: Ints  # UNDECIDED where a cost is unknown
    probabilities: Floats
    expected_costs: Floats
    flags: dict[str, Bools]  # what was wrong, and in which rows

    def tally(self) -> dict[str, int]:
        """How many cases got each action."""
        names = self.rule.table.actions
        return {name: int((self.actions == row).sum()) for row, name in enumerate(names)}

    @property
    def undecided(self) -> int:
        return int((self.actions == UNDECIDED).sum())


@dataclass(frozen=True)
class Policy:
    """How cases are decided, given their probabilities. It knows no forest."""

    rule: CostRule
    columns: tuple[ColumnSpec, ...] = ()  # those that the cost formulas read
    population: Population | None = None
    limit: Limit | None = None

    def without_limit(self) -> "Policy":
        return replace(self, limit=None)

    def adjust(self, probabilities: Floats) -> Floats:
        """A predictor's probabilities, carried over to the real class shares."""
        return self.population.adjust(probabilities) if self.population else probabilities

    def choose(self, batch: Iterable[tuple[Floats, Floats]], weights: Floats | None = None) -> Ints:
        """The actions for one batch, which comes in pieces of adjusted probabilities and costs."""
        if self.limit is None:
            return np.concatenate([self.rule.choose(*piece)[0] for piece in batch])
        pieces = (self.limit.claims(self.rule, *piece) for piece in batch)
        claims = Claims._make(map(np.concatenate, zip(*pieces, strict=True)))
        return self.limit.enforce(self.rule, claims, weights)

    def decide(self, probabilities: Floats, table: Table, chosen: Ints | None = None) -> Decisions:
        """Decide a table as one batch. For a piece of a batch, pass what `choose` gave its rows."""
        probabilities, costs = self.adjust(probabilities), self.rule.table.evaluate(table.numbers)
        free, expected = self.rule.choose(probabilities, costs)
        if chosen is None:
            chosen = self.choose([(probabilities, costs)]) if self.limit else free
        flags, unexplained = {}, free == UNDECIDED
        for spec in self.columns:
            missing = (free == UNDECIDED) & np.isnan(table.numbers(spec.name))
            flags[f"undecided: no value for {spec.name}"] = missing
            unexplained &= ~missing
        flags["undecided: a cost formula has no finite result"] = unexplained
        flags[LIMITED] = chosen != free
        flags = {flag: rows for flag, rows in flags.items() if rows.any()}
        return Decisions(self.rule, chosen, probabilities, expected, flags)

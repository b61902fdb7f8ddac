"""The deployable whole: how columns are read, the forest, calibration, base rates and costs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import UNDECIDED, CostRule
from csdesk.engine.data.drift import Profile
from csdesk.engine.data.encoding import Feature, encode
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.evaluation.card import Dossier
from csdesk.engine.evaluation.summary import Evaluation
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.model.calibration import Calibration, calibrated
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.population import Population


@dataclass(frozen=True, eq=False)
class Decisions:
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


@dataclass(frozen=True, eq=False)
class Model:
    target: str
    features: tuple[Feature, ...]
    cost_columns: tuple[ColumnSpec, ...]
    forest: Forest
    calibration: Calibration
    population: Population | None
    rule: CostRule
    limit: Limit | None  # for a whole batch, so `decide` leaves it to its caller
    unpruned_leaves: int
    training_rows: int
    profiles: tuple[Profile, ...]  # by feature
    evaluation: Evaluation
    dossier: Dossier | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.rule.table.outcomes

    @property
    def columns(self) -> list[ColumnSpec]:
        """What a file must have in order to be decided."""
        return list(dict.fromkeys([*(each.spec for each in self.features), *self.cost_columns]))

    def predict(self, matrix: Floats, runner: Runner) -> Floats:
        probabilities = calibrated(predict(self.forest, matrix, runner), self.calibration)
        return self.population.adjust(probabilities) if self.population else probabilities

    def decide(
        self, table: Table, runner: Runner, watch: Callable[[Floats], None] | None = None
    ) -> Decisions:
        """The table must have been read like `columns`. `watch` sees its encoded features."""
        table.require([spec.name for spec in self.columns])
        encoded = encode(table, self.features)
        if watch:
            watch(encoded.matrix)
        probabilities = self.predict(encoded.matrix, runner)
        actions, expected = self.rule.choose(probabilities, self.rule.table.evaluate(table.numbers))
        flags = encoded.flags | self._explain(actions == UNDECIDED, table)
        return Decisions(self.rule, actions, probabilities, expected, flags)

    def _explain(self, undecided: Bools, table: Table) -> dict[str, Bools]:
        reasons, unexplained = {}, undecided
        for spec in self.cost_columns:
            missing = undecided & np.isnan(table.numbers(spec.name))
            reasons[f"undecided: no value for {spec.name}"] = missing
            unexplained = unexplained & ~missing
        reasons["undecided: a cost formula has no finite result"] = unexplained
        return {reason: rows for reason, rows in reasons.items() if rows.any()}

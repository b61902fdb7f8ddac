"""A model is a predictor, which gives probabilities, and a policy, which acts on them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.checks.validity import check_assumptions, check_cells
from csdesk.engine.costs.editing import set_assumptions
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.drift import Profile
from csdesk.engine.data.encoding import Encoded, Feature, encode
from csdesk.engine.data.flags import flag_column
from csdesk.engine.data.shaping import UNSHAPED, Shaping
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.model.calibration import Calibration, calibrated
from csdesk.engine.model.policy import Choice, Claims, Decisions, Policy

_BY_CHANCE = 0.001


@dataclass(frozen=True, eq=False)
class Predictor:
    """How columns become features, and features probabilities. It knows no costs."""

    target: str
    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    forest: Forest
    calibration: Calibration
    profiles: tuple[Profile, ...]  # of the training rows, by feature
    training_rows: int
    shaping: Shaping = UNSHAPED  # by which they were chosen, and their classes named

    def predict(self, matrix: Floats, runner: Runner) -> Floats:
        """The probabilities for encoded rows, under the class shares of the training rows."""
        return calibrated(predict(self.forest, matrix, runner), self.calibration)


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Predictor
    policy: Policy

    @property
    def costs(self) -> CostTable:
        return self.policy.rule.table

    @property
    def columns(self) -> list[ColumnSpec]:
        """The columns that a table must have, and be read like, in order to be decided."""
        features = (each.spec for each in self.predictor.features)
        return list(dict.fromkeys([*features, *self.policy.columns]))

    def without_limits(self) -> "Model":
        return Model(self.predictor, self.policy.without_limits())

    def assuming(self, values: Iterable[tuple[str, str]]) -> "Model":
        """This model with other values for some assumptions."""
        table = set_assumptions(self.costs, values)
        if faults := check_assumptions(table, None) or check_cells(table, None):
            raise InputError(" ".join(each.message for each in faults))
        return Model(self.predictor, self.policy.with_costs(table))

    def encode(self, table: Table) -> Encoded:
        table.require([spec.name for spec in self.columns])
        return encode(table, self.predictor.features)

    def claims(self, table: Table, runner: Runner) -> Claims:
        matrix, policy = self.encode(table).matrix, self.policy
        probabilities = policy.adjust(self.predictor.predict(matrix, runner))
        return policy.claims(probabilities, policy.values_of(table, matrix))

    def decide(self, table: Table, runner: Runner) -> Decisions:
        """Decide the rows of a table as one batch."""
        return self.decide_encoded(table, self.encode(table), runner)

    def decide_encoded(
        self, table: Table, encoded: Encoded, runner: Runner, choice: Choice | None = None
    ) -> Decisions:
        """As `decide`, for a caller that also needs the features. See `Policy.decide`."""
        probabilities = self.predictor.predict(encoded.matrix, runner)
        own = self.policy.decide(
            probabilities, self.policy.values_of(table, encoded.matrix), choice
        )
        flags = encoded.flags | self.flag_values(table, encoded) | own.flags
        if (outside := self.predictor.shaping.rows_outside(table, self.predictor.target)).any():
            flags["outside the filter that chose the training rows"] = outside
        return replace(own, flags=flags)

    def flag_values(self, table: Table, encoded: Encoded) -> dict[str, Bools]:
        """The values that were read, but should not be trusted."""
        own, flags = self.predictor, dict[str, Bools]()
        spans = {each.spec.name: each.span for each in own.features} | dict(self.policy.spans)
        for spec in (each for each in self.columns if each.type is not ColumnType.CATEGORY):
            flags |= flag_column(table.column(spec.name), spec, spans.get(spec.name))
        is_blank = np.isnan(encoded.matrix)
        for at in np.flatnonzero(is_blank.all(axis=0)):
            feature, usual = own.features[at], sum(each[-1] for each in own.profiles[at].shares)
            usual /= np.sum(own.profiles[at].shares)
            if feature.flag not in encoded.flags and usual**table.rows < _BY_CHANCE:
                flags[f"no values in {feature.spec.name}"] = is_blank[:, at]
        is_empty = np.asarray(is_blank.all(axis=1))
        for lost in encoded.flags.values():
            is_empty &= ~lost
        return flags | ({"blank case": is_empty} if is_empty.any() else {})

"""A model is a predictor, which gives probabilities, and a policy, which acts on them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.checks.validity import with_assumed
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.campaign import MODEL_PREFIX
from csdesk.engine.data.drift import Profile
from csdesk.engine.data.encoding import Encoded, Feature, encode
from csdesk.engine.data.flags import flag_column
from csdesk.engine.data.recipe.formula import Values
from csdesk.engine.data.recipe.recipe import NO_RECIPE, Recipe
from csdesk.engine.data.recipe.sources import Source
from csdesk.engine.data.shaping import UNSHAPED, Shaping
from csdesk.engine.data.sketch import NO_SKETCH, Sketch
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import ColumnSpec, Made, Table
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
    recipe: Recipe = NO_RECIPE
    sketch: Sketch = NO_SKETCH  # of those rows

    @cached_property
    def identity(self) -> str:
        """A short name that differs between any two predictors, by which a list records its own."""
        forest, digest = self.forest, hashlib.sha256(repr(self.classes).encode())
        digest.update(forest.splits.feature.astype("<i4").tobytes())
        digest.update(forest.class_weights.astype("<f8").tobytes())
        return f"{MODEL_PREFIX}{digest.hexdigest()[:8]}"

    def predict(self, matrix: Floats, runner: Runner) -> Floats:
        """The probabilities for encoded rows, under the class shares of the training rows."""
        return calibrated(predict(self.forest, matrix, runner), self.calibration)


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Predictor
    policy: Policy
    names: Names = NO_NAMES

    @property
    def costs(self) -> CostTable:
        return self.policy.rule.table

    @cached_property
    def used(self) -> list[ColumnSpec]:
        """The columns that the forests and the costs read, some of which the recipe may make."""
        features = (feature.spec for feature in self.predictor.features)
        return list(dict.fromkeys([*features, *self.policy.columns]))

    @cached_property
    def recipe(self) -> Recipe:
        """The part of the predictor's recipe that deciding needs."""
        return self.predictor.recipe.only(spec.name for spec in self.used)

    @cached_property
    def columns(self) -> list[ColumnSpec]:
        """The inputs of a decision: columns of the file, and summaries of a history."""
        specs = {spec.name: spec for spec in (*self.recipe.specs, *self.used)}
        return [specs[name] for name in self.recipe.origins(*(spec.name for spec in self.used))]

    @cached_property
    def formula_sources(self) -> list[Source]:
        """The inputs that added columns read, and the labels and dates that the costs read."""
        made = [spec.name for spec in self.used if self.recipe.step(spec.name)]
        origins = self.recipe.origins(*made)
        of_costs = [spec.name for spec in self.policy.columns if spec.type is not ColumnType.NUMBER]
        return [
            *(source for source in self.recipe.sources if source.name in origins),
            *(source for source in self.costs.sources if source.name in of_costs),
        ]

    @property
    def subjects(self) -> list[str]:
        """The columns that a reason can name."""
        return list(dict.fromkeys(spec.part_of or spec.name for spec in self.used))

    def prepare(self, table: Table) -> Table:
        """Add the recipe's columns to a table of this model's inputs, in place of any others."""
        table = table.keeping(lambda column: column.made is not Made.BY_FORMULA)
        table.require([spec.name for spec in self.columns])
        return self.recipe.compute(table, self.recipe.lineage(spec.name for spec in self.used))

    def in_words(self, text: str) -> str:
        """Put the analyst's names for columns into a sentence."""
        return self.names.in_text(text, (*self.predictor.classes, *self.costs.actions))

    def without_limits(self) -> "Model":
        return replace(self, policy=self.policy.without_limits())

    def assuming(self, values: Iterable[tuple[str, str]]) -> "Model":
        """This model with other values for some assumptions."""
        return replace(self, policy=self.policy.with_costs(with_assumed(self.costs, values)))

    def encode(self, table: Table) -> Encoded:
        """Encode a table that has the recipe's columns, as `prepare` gives it."""
        table.require([spec.name for spec in self.used])
        return encode(table, self.predictor.features)

    def claims(self, table: Table, runner: Runner) -> Claims:
        matrix = self.encode(table).matrix
        values = self.policy.values_of(table, matrix)
        return self._claims(table, matrix, self.predictor.predict(matrix, runner), values)

    def _claims(self, table: Table, matrix: Floats, chances: Floats, values: Values) -> Claims:
        """Place the cases under the limits as the test rows were: by weight, within the filter."""
        policy, own = self.policy, self.predictor
        claims = policy.claims(policy.adjust(chances), values)
        if not policy.limits:
            return claims
        sizes = np.where(own.shaping.rows_outside(table, own.target), 0.0, 1.0)
        if policy.weight and table.has(policy.weight):
            weights = table.numbers(policy.weight)
            if not (weights >= 0).all():
                raise InputError(
                    f"The limits go by the weight {quote(policy.weight)}, which is missing or "
                    f"negative in some rows of {quote(table.name)}. Fill it in, or remove it."
                )
            sizes *= weights
        return claims._replace(turns=policy.turns(matrix), sizes=sizes)

    def decide(self, table: Table, runner: Runner) -> Decisions:
        """Decide the rows of a table of this model's inputs as one batch."""
        table = self.prepare(table)
        return self.decide_encoded(table, self.encode(table), runner)

    def decide_encoded(
        self, table: Table, encoded: Encoded, runner: Runner, choice: Choice | None = None
    ) -> Decisions:
        """As `decide`, for a caller that also needs the features. See `Policy.decide`."""
        probabilities = self.predictor.predict(encoded.matrix, runner)
        values = self.policy.values_of(table, encoded.matrix)
        if self.policy.limits and not choice:
            choice = self.policy.choose(self._claims(table, encoded.matrix, probabilities, values))
        own = self.policy.decide(probabilities, values, choice)
        flags = encoded.flags | self.flag_values(table, encoded) | own.flags
        if (outside := self.predictor.shaping.rows_outside(table, self.predictor.target)).any():
            flags["outside the filter that chose the training rows"] = outside
        return replace(own, flags=flags)

    def flag_values(self, table: Table, encoded: Encoded) -> dict[str, Bools]:
        """The values that were read, but should not be trusted."""
        own, flags = self.predictor, dict[str, Bools]()
        for source in self.formula_sources:
            if source.flag and (lost := source.encode(table)[1]).any():
                flags[source.flag] = lost
        spans = {each.name: each.span for each in (*self.recipe.sources, *own.features)}
        spans |= self.policy.spans
        # A summary grows with the calendar, which is no fault of the case. Drift is watched apart.
        summaries = self.recipe.history.names if self.recipe.history else []
        for spec in dict.fromkeys([*self.columns, *self.used]):
            if not (spec.type is ColumnType.CATEGORY or spec.part_of or spec.name in summaries):
                flags |= flag_column(table.column(spec.name), spec, spans.get(spec.name))
        is_blank = np.isnan(encoded.matrix)
        for at in np.flatnonzero(is_blank.all(axis=0)):
            feature, usual = own.features[at], sum(each[-1] for each in own.profiles[at].shares)
            usual /= np.sum(own.profiles[at].shares)
            if (
                not feature.spec.part_of
                and feature.flag not in encoded.flags
                and usual**table.rows < _BY_CHANCE
            ):
                flags[f"no values in {feature.column}"] = is_blank[:, at]
        is_empty = np.asarray(is_blank.all(axis=1))
        for lost in encoded.flags.values():
            is_empty &= ~lost
        return flags | ({"blank case": is_empty} if is_empty.any() else {})

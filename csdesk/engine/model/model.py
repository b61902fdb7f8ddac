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
from csdesk.engine.data.recipe.sources import SourceColumn
from csdesk.engine.data.shaping import UNSHAPED, Shaping
from csdesk.engine.data.sketch import NO_SKETCH, Sketch
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import ColumnSpec, Made, Table
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.model.calibration import Calibration, calibrated
from csdesk.engine.model.policy import CaseCosts, Choice, Decisions, Policy

_BY_CHANCE = 0.001  # an empty column is flagged if luck is less likely than this to explain it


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
        """A short name, hashed from the classes and the forest, that a work list records."""
        forest = self.forest
        digest = hashlib.sha256(repr(self.classes).encode())
        digest.update(forest.splits.feature.astype("<i4").tobytes())
        digest.update(forest.class_weights.astype("<f8").tobytes())
        return f"{MODEL_PREFIX}{digest.hexdigest()[:8]}"

    def predict(self, matrix: Floats, runner: Runner) -> Floats:
        """Return the probabilities for encoded rows, under the training rows' class shares."""
        return calibrated(predict(self.forest, matrix, runner), self.calibration)


@dataclass(frozen=True, eq=False)
class Model:
    """A predictor and a policy, with the analyst's names for the columns."""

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
    def formula_sources(self) -> list[SourceColumn]:
        """The inputs that added columns read, and the labels and dates that the costs read."""
        made = [spec.name for spec in self.used if self.recipe.step(spec.name)]
        origins = self.recipe.origins(*made)
        non_numeric = [
            spec.name for spec in self.policy.columns if spec.type is not ColumnType.NUMBER
        ]
        return [
            *(source for source in self.recipe.sources if source.name in origins),
            *(source for source in self.costs.sources if source.name in non_numeric),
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
        """Return this model with other values for some assumptions, given as (name, formula)."""
        return replace(self, policy=self.policy.with_costs(with_assumed(self.costs, values)))

    def encode(self, table: Table) -> Encoded:
        """Encode a table that has the recipe's columns, as `prepare` gives it."""
        table.require([spec.name for spec in self.used])
        return encode(table, self.predictor.features)

    def case_costs(self, table: Table, runner: Runner) -> CaseCosts:
        """Return what the limits need to know of the rows of a prepared table."""
        matrix = self.encode(table).matrix
        values = self.policy.values_of(table, matrix)
        return self._case_costs(table, matrix, self.predictor.predict(matrix, runner), values)

    def _case_costs(
        self, table: Table, matrix: Floats, chances: Floats, values: Values
    ) -> CaseCosts:
        """Place the cases under the limits as the test rows were: by weight, within the filter."""
        policy = self.policy
        predictor = self.predictor
        case_costs = policy.case_costs(policy.adjust(chances), values)
        if not policy.limits:
            return case_costs
        sizes = np.where(predictor.shaping.rows_outside(table, predictor.target), 0.0, 1.0)
        if policy.weight and table.has(policy.weight):
            weights = table.numbers(policy.weight)
            if not (weights >= 0).all():
                raise InputError(
                    f"The limits go by the weight {quote(policy.weight)}, which is missing or "
                    f"negative in some rows of {quote(table.name)}. Fill it in, or remove it."
                )
            sizes *= weights
        return case_costs._replace(turns=policy.turns(matrix), sizes=sizes)

    def decide(self, table: Table, runner: Runner) -> Decisions:
        """Decide the rows of a table of this model's inputs as one batch."""
        table = self.prepare(table)
        return self.decide_encoded(table, self.encode(table), runner)

    def decide_encoded(
        self, table: Table, encoded: Encoded, runner: Runner, choice: Choice | None = None
    ) -> Decisions:
        """Decide the rows of a table that is prepared and encoded already.

        For a piece of a batch, `choice` is what `Policy.choose` gave its rows.
        """
        probabilities = self.predictor.predict(encoded.matrix, runner)
        values = self.policy.values_of(table, encoded.matrix)
        if self.policy.limits and not choice:
            choice = self.policy.choose(
                self._case_costs(table, encoded.matrix, probabilities, values)
            )
        decisions = self.policy.decide(probabilities, values, choice)
        flags = encoded.flags | self.flag_values(table, encoded) | decisions.flags
        if (outside := self.predictor.shaping.rows_outside(table, self.predictor.target)).any():
            flags["outside the filter that chose the training rows"] = outside
        return replace(decisions, flags=flags)

    def flag_values(self, table: Table, encoded: Encoded) -> dict[str, Bools]:
        """Mark the rows whose values were read but should not be trusted, by the flag's text."""
        predictor = self.predictor
        flags: dict[str, Bools] = {}
        for source in self.formula_sources:
            if source.flag and (lost := source.encode(table)[1]).any():
                flags[source.flag] = lost
        spans = {source.name: source.span for source in (*self.recipe.sources, *predictor.features)}
        spans |= self.policy.spans
        # A summary grows with the calendar, which is no fault of the case. Drift is watched apart.
        summaries = self.recipe.history.names if self.recipe.history else []
        for spec in dict.fromkeys([*self.columns, *self.used]):
            if not (spec.type is ColumnType.CATEGORY or spec.part_of or spec.name in summaries):
                flags |= flag_column(table.column(spec.name), spec, spans.get(spec.name))
        is_blank = np.isnan(encoded.matrix)
        for position in np.flatnonzero(is_blank.all(axis=0)):
            feature = predictor.features[position]
            shares = predictor.profiles[
                position
            ].shares  # classes by bins, with missing values in the last
            usually_missing = sum(class_shares[-1] for class_shares in shares) / np.sum(shares)
            if (
                not feature.spec.part_of
                and feature.flag not in encoded.flags
                and usually_missing**table.rows < _BY_CHANCE
            ):
                flags[f"no values in {feature.column}"] = is_blank[:, position]
        is_empty = np.asarray(is_blank.all(axis=1))
        for lost in encoded.flags.values():
            is_empty &= ~lost
        return flags | ({"blank case": is_empty} if is_empty.any() else {})

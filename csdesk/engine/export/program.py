"""A model as a program: inputs, arithmetic, trees and more arithmetic.

Each export format only has to spell these out in its own language.
"""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.recipe.expressions import Expression, Steps, When, call, products, total
from csdesk.engine.data.recipe.formula import Variable, find_source
from csdesk.engine.data.recipe.history import describe_history, describe_summary
from csdesk.engine.data.recipe.lowering import Lowering, Operand
from csdesk.engine.data.recipe.sources import SourceColumn
from csdesk.engine.data.tables.dates import ZONED
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.quantities import BOUNDS, CLOCK, TRUTH
from csdesk.engine.export.choosing import Chooser
from csdesk.engine.export.inputs import Input, list_inputs
from csdesk.engine.forest.flat import Forest
from csdesk.engine.model.calibration import Isotonic, Sigmoid
from csdesk.engine.model.model import Model, Predictor

_LEAST_EXPONENT = -300.0  # PostgreSQL takes an underflow for an error
BY_CUTOFFS = (
    "Each case is decided alone, by cut-offs that were learned on the training rows. A batch like "
    "those comes near the limits, but can pass them."
)
LIMIT_NOT_CARRIED = (
    "A case that is decided alone does not keep to the limits, since the model has no cut-offs "
    "for these costs. Train it again to learn them (--like)."
)


class Trees(NamedTuple):
    """A forest whose leaves' values are added up."""

    forest: Forest
    leaf_values: Floats  # nodes by sums
    sums: list[str]  # the names of the steps that hold the sums


class Program:
    """A model's whole decision as named steps, which any export format can write.

    `sees_batches` says that the format sees a whole batch at once. It can then keep to a single
    limit exactly, by `queue`, which is None otherwise.
    """

    def __init__(self, model: Model, sees_batches: bool = False) -> None:
        self.model = model
        self.predictor = model.predictor
        self.policy = model.policy
        self.actions = model.costs.actions
        self.inputs = list_inputs(model)
        is_name_taken = any(label_key(spec.name) == "flags" for spec in model.columns)
        self.flags = "csdesk_flags" if is_name_taken else "flags"  # the output's name
        self.before = Steps()  # the arithmetic before the trees
        self.after = Steps()  # and that after them
        self._lowering = Lowering(self.before)
        self._columns = self._make_columns()
        self.features = list(map(self._encode, model.predictor.features))

        self.trees = _class_trees(model.predictor)
        self.all_trees = [self.trees]
        spend_columns = model.costs.spend_columns if self.policy.has_budget else []
        variables: dict[Variable, Operand] = {
            name: self._for_costs(name) for name in model.costs.columns + spend_columns
        }
        for at, estimator in enumerate(self.policy.rule.amounts):
            assert estimator.forest.scores is not None
            variables[estimator.amount] = Operand(f"amount__{at}")
            self.all_trees.append(
                Trees(estimator.forest, estimator.forest.scores, [f"amount__{at}"])
            )

        chances = self._adjust_to_base_rates(self._calibrate(self._chances_from_sums()))
        self.probabilities = [self.after.let("chance", chance) for chance in chances]
        chooser = Chooser(self.policy, self.probabilities, variables, self.features, self.after)
        has_queue = sees_batches and len(self.policy.limits) == 1
        self.queue = chooser.queue(self.policy.limits[0]) if has_queue else None
        self.action = chooser.by_cutoffs()  # the step with the action's position, or unknown

    @property
    def outputs(self) -> dict[str, str]:
        """The name of the step that gives each probability, by the name of its output."""
        return {
            f"p_{name}": step
            for name, step in zip(self.predictor.classes, self.probabilities, strict=True)
        }

    def _clean(self, source: Input) -> str:
        """Add the steps that make an infinity or a missing-value marker unknown.

        Return the name of the cleaned value.
        """
        name = source.name
        if source.spec.type is ColumnType.NUMBER:
            finite = When(call("abs", name), "<=", sys.float_info.max, name, None)
            name = self.before.let("finite", finite)
        for marker in source.spec.missing_values.tolist():
            name = self.before.let("known", When(name, "=", marker, None, name))
        return name

    def _make_columns(self) -> dict[str, Operand]:
        """Add the recipe's steps, and return the inputs and the added columns by their names."""
        columns = {source.spec.name: self._read(source) for source in self.inputs}
        sources = {
            source.name: self._as_source(columns[source.name], source)
            for source in self.model.recipe.sources
            if source in self.model.formula_sources
        }
        used = (spec.name for spec in self.model.used)
        return self.model.recipe.lower(used, sources, self._lowering) | columns

    def _read(self, source: Input) -> Operand:
        """Return an input's cleaned value. An unknown label may get the code after the last."""
        value = self._clean(source)
        levels = source.feature.levels
        if source.tells_others:
            value = self.before.let(
                "label", When(source.other, "=", 1.0, float(len(levels)), value)
            )
        return Operand(value, source.spec.type, levels, source.spec)

    def _as_source(self, column: Operand, source: SourceColumn) -> Operand:
        """Number a column's labels as a formula's source does."""
        if column.type is not ColumnType.CATEGORY:
            return source.operand(column.value)
        return source.operand(self._lowering.recode(column, source.levels, source.spec.notation))

    def _for_costs(self, name: str) -> Operand:
        """Return a column as the cost formulas read it."""
        column = self._columns[find_label(name, list(self._columns)) or name]
        source = find_source(name, self.model.costs.sources)
        operand = self._as_source(column, source) if source else column
        if operand.type is not ColumnType.CATEGORY:
            return operand
        # A PMML engine can look up only a field of the same part of the file.
        return replace(operand, value=self.after.let("own_label", operand.value))

    def _encode(self, feature: Feature) -> str:
        """Return the step that holds a feature as the trees take it."""
        column = self._columns[feature.name]
        value = column.value
        first_input = self.inputs[0].name
        is_input = any(value == source.name for source in self.inputs)
        if column.type is ColumnType.CATEGORY and not is_input:
            position = self._lowering.recode(column, feature.levels, feature.spec.notation)
            levels = float(len(feature.levels))
            other = levels - 1 if feature.pools_rare else None
            value = self._lowering.let(When(levels, "<=", position, other, position))
        if isinstance(value, str):
            return value
        # A fixed value, which some engines need once for each case.
        zero = call("coalesce", call("*", 0.0, first_input), 0.0)
        return self.before.let("fixed", call("+", zero, value))

    def _chances_from_sums(self) -> Sequence[Expression]:
        """Return each class's uncalibrated chance, from the sums of the trees."""
        forest, _, sums = self.trees
        is_binary = len(sums) == 1
        if forest.scores is not None:
            return self._softmax([0.0, *sums] if is_binary else sums)
        means = [self.after.let("mean", call("/", name, float(forest.trees))) for name in sums]
        return [self.after.let("mean", call("-", 1.0, means[0])), *means] if is_binary else means

    def _softmax(self, scores: Sequence[Expression]) -> list[str]:
        top = self.after.extreme("top", scores, greatest=True)
        gaps = [call("-", score, top) for score in scores]
        exponents = [When(gap, "<", _LEAST_EXPONENT, _LEAST_EXPONENT, gap) for gap in gaps]
        return self._normalise([call("exp", exponent) for exponent in exponents])

    def _normalise(self, odds: Sequence[Expression]) -> list[str]:
        """Add the steps that scale the odds to a sum of 1, and return their names."""
        named = [self.after.let("odds", value) for value in odds]
        odds_sum = self.after.let("all_odds", total(named))
        return [self.after.let("share", call("/", name, odds_sum)) for name in named]

    def _calibrate(self, chances: Sequence[Expression]) -> Sequence[Expression]:
        match self.predictor.calibration:
            case Sigmoid() as sigmoid:
                return self._sigmoid(chances, sigmoid)
            case Isotonic() as isotonic:
                return self._isotonic(chances, isotonic)
        return chances

    def _sigmoid(self, chances: Sequence[Expression], fitted: Sigmoid) -> list[str]:
        scores = []
        for chance, offset in zip(chances, fitted.offsets, strict=True):
            log = call("ln", call("+", chance, fitted.floor))
            scores.append(self.after.let("score", call("+", call("*", fitted.slope, log), offset)))
        return self._softmax(scores)

    def _isotonic(self, chances: Sequence[Expression], fitted: Isotonic) -> list[str]:
        let = self.after.let
        lines = zip(chances[-len(fitted.inputs) :], fitted.inputs, fitted.outputs, strict=True)
        mapped = [let("mapped", _interpolate(*line)) for line in lines]
        if len(mapped) == 1:
            return [let("mapped", call("-", 1.0, mapped[0])), *mapped]
        mapped_sum = let("all_mapped", total(mapped))
        pairs = zip(chances, mapped, strict=True)
        return self._normalise(
            [When(mapped_sum, "=", 0.0, before, after) for before, after in pairs]
        )

    def _adjust_to_base_rates(self, chances: Sequence[Expression]) -> Sequence[Expression]:
        if (population := self.policy.population) is None:
            return chances
        return self._normalise(products(chances, population.factors.tolist()))


def _class_trees(predictor: Predictor) -> Trees:
    """Return the forest that predicts the classes. With two, it sums only for the second."""
    forest = predictor.forest
    values = predictor.forest.scores
    if values is None:
        values = (
            forest.probabilities[:, 1:] if len(predictor.classes) == 2 else forest.probabilities
        )
    return Trees(forest, values, [f"sum__{at}" for at in range(values.shape[1])])


def _interpolate(
    value: Expression, inputs: Sequence[float], outputs: Sequence[float]
) -> Expression:
    """Return the value's image on a rising piecewise linear curve, as a sum of ramps."""
    ramps = []
    for (start, end), (low, high) in zip(pairwise(inputs), pairwise(outputs), strict=True):
        if (rise := high - low) > 0:
            on_ramp = call("*", call("-", value, start), rise / (end - start))
            ramps.append(When(value, "<=", start, 0.0, When(value, "<", end, on_ramp, rise)))
    return total([outputs[0], *ramps])


def _escaped(text: str) -> str:
    return json.dumps(text).replace("$", "\\u0024")


def describe(
    program: Program,
    types: Mapping[ColumnType, str],
    missing: str,
    name: Callable[[str], str] = _escaped,
) -> list[str]:
    """Return the lines that tell an export's user what it does and which inputs it needs.

    `types` and `missing` say how the format takes each type of column and a missing value. `name`
    spells the user's names. By default it escapes them, so that none can end a comment.
    """
    model = program.model
    actions = ", ".join(map(name, model.costs.actions))
    return [
        f"Decides among {actions} from the chances of {name(model.predictor.target)}.",
        "Written by csdesk. It expects these inputs:",
        *(
            f"  {name(source.spec.name)}: {types[source.spec.type]}{_describe_units(source, name)}"
            for source in program.inputs
        ),
        *_describe_summaries(model, name),
        f"A missing value is {missing}. A label that training never saw counts as missing.",
        *(
            f"It works out {name(step.name)} itself."
            for step in model.recipe.steps
            if step.name in model.recipe.lineage(model.subjects)
        ),
        f"The output {program.flags} names such a label, and any value that could not be read.",
        "A case whose costs are unknown gets no decision.",
        *(f"It estimates {name(amount.column)} itself." for amount in model.costs.amounts),
        *_describe_limits(program, name),
    ]


def _describe_summaries(model: Model, name: Callable[[str], str]) -> Iterator[str]:
    """Say how to make the inputs that summarise a history, which no single row can give."""
    recipe = model.recipe
    if not (history := recipe.history):
        return
    yield "Make these inputs from the history, as csdesk score does with --history:"
    for summary in history.summaries:
        yield f"  {name(summary.name)} is {describe_summary(summary, history, name)}."
    yield describe_history(history, name)
    for step in filter(None, map(recipe.step, recipe.lineage(recipe.added_to_log(history)))):
        yield f"In the history, {name(step.name)} is {name(step.formula)}."
    if history.is_one_per_key:
        yield f"There is one case for each {name(history.key)} that has an earlier row."
    yield "With no earlier row, a mean, a share or a number of days is missing."


def _describe_units(source: Input, name: Callable[[str], str]) -> str:
    """Say in which units an input is expected, as text to follow its type."""
    meanings = {
        "%": "12% is 0.12",
        CLOCK: "write a time as 8:30, which counts as 8.5",
        ZONED: "in UTC unless it has a zone",
    }
    units = (unit for unit in source.spec.units if unit not in ("", TRUTH, *BOUNDS))
    return "".join(f"; {meanings.get(unit) or 'in ' + name(unit)}" for unit in units)


def batch_caveats(model: Model) -> Iterator[str]:
    """Yield a sentence for each way in which an export's batch differs from `csdesk score`'s."""
    if model.policy.weight:
        yield "Each row counts once towards the limit, whatever its weight."
    if model.predictor.shaping.conditions:
        yield "Give it only rows that meet the model's filter, or the others use up the limit."


def _describe_limits(program: Program, name: Callable[[str], str]) -> Iterator[str]:
    policy = program.policy
    if not policy.limits:
        return
    words = policy.describe_limits().translate({ord("“"): "'", ord("”"): "'"})
    yield f"The model's limits: {name(words)}."
    if program.queue:
        yield "All the rows together are one batch, and keep to the limit exactly."
        yield from map(name, batch_caveats(program.model))
    else:
        yield BY_CUTOFFS if policy.cutoffs else LIMIT_NOT_CARRIED

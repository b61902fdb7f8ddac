"""A model as inputs, arithmetic, trees and more arithmetic. Each format only spells these out."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from csdesk.engine.base.arrays import Floats
from csdesk.engine.costs.rule import TIE_TOLERANCE
from csdesk.engine.data.encoding import DATE_CYCLES
from csdesk.engine.data.formula import Formula
from csdesk.engine.data.tables.labels import EXACT
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.export.expressions import Expression, Steps, When, call, total
from csdesk.engine.export.formulas import translate_formula
from csdesk.engine.model.calibration import Isotonic, Sigmoid
from csdesk.engine.model.model import Model

_LEAST_EXPONENT = -300.0  # PostgreSQL takes an underflow for an error
LIMIT_NOT_CARRIED = "The model's limit spans a batch of cases, and this export does not carry it."


@dataclass(frozen=True)
class Input:
    """Its value is the number, the days since 1970, or the position among the levels."""

    name: str
    spec: ColumnSpec
    levels: tuple[str, ...]

    @property
    def codes(self) -> dict[str, int]:
        """For engines that compare text exactly: each level, and the usual ways to case it."""
        is_exact = self.spec.notation == EXACT
        casings = () if is_exact else (str.lower, str.upper, str.title, str.capitalize)
        return {
            cased(level): code
            for cased in (*casings, str)  # the last wins
            for code, level in enumerate(self.levels)
        }


class Program:
    def __init__(self, model: Model) -> None:
        self.model, self.predictor, self.policy = model, model.predictor, model.policy
        self.forest, self.actions = model.predictor.forest, model.costs.actions
        levels = {each.spec: each.levels for each in model.predictor.features}
        self.inputs = [
            Input(f"input_{at}", spec, levels.get(spec, ()))
            for at, spec in enumerate(model.columns)
        ]
        self.before = Steps()
        self._values = {each.spec.name: self._clean(each) for each in self.inputs}
        self.features = [self._values[each.spec.name] for each in model.predictor.features]
        for at, feature in enumerate(model.predictor.features):
            if feature.part:
                self.features[at] = self._cycle(self.features[at], *DATE_CYCLES[feature.part])

        self.sums = [f"sum_{at}" for at in range(self.leaf_values.shape[1])]
        self.after = Steps()
        chances = self._adjust(self._calibrate(self._link()))
        self.probabilities = [self.after.let("chance", each) for each in chances]
        self.action = self._decide()  # its position, or unknown

    @cached_property
    def leaf_values(self) -> Floats:
        """Nodes by sums."""
        forest = self.forest
        if forest.scores is not None:
            return forest.scores
        return (
            forest.probabilities[:, 1:]
            if len(self.predictor.classes) == 2
            else forest.probabilities
        )

    @property
    def outputs(self) -> dict[str, str]:
        """The steps that give the probabilities, by their public names."""
        return {
            f"p_{name}": step
            for name, step in zip(self.predictor.classes, self.probabilities, strict=True)
        }

    def _clean(self, source: Input) -> str:
        name = source.name
        if source.spec.type is ColumnType.NUMBER:
            finite = When(call("abs", name), "<=", sys.float_info.max, name, None)
            name = self.before.let("finite", finite)
        for marker in source.spec.missing_values.tolist():
            name = self.before.let("known", When(name, "=", marker, None, name))
        return name

    def _cycle(self, days: str, scale: float, shift: float, period: float) -> str:
        count = self.before.let("count", call("floor", call("+", call("*", days, scale), shift)))
        rounds = call("floor", call("/", count, period))
        return self.before.let("cycle", call("-", count, call("*", rounds, period)))

    def _link(self) -> Sequence[Expression]:
        forest = self.forest
        is_binary = len(self.sums) == 1
        if forest.scores is not None:
            return self._softmax([0.0, *self.sums] if is_binary else self.sums)
        means = [self.after.let("mean", call("/", each, float(forest.trees))) for each in self.sums]
        return [self.after.let("mean", call("-", 1.0, means[0])), *means] if is_binary else means

    def _softmax(self, scores: Sequence[Expression]) -> list[str]:
        top = self.after.extreme("top", scores, greatest=True)
        gaps = [call("-", each, top) for each in scores]
        exponents = [When(each, "<", _LEAST_EXPONENT, _LEAST_EXPONENT, each) for each in gaps]
        return self._normalise([call("exp", each) for each in exponents])

    def _normalise(self, odds: Sequence[Expression]) -> list[str]:
        named = [self.after.let("odds", each) for each in odds]
        whole = self.after.let("all_odds", total(named))
        return [self.after.let("share", call("/", each, whole)) for each in named]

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
        mapped = [let("mapped", _interpolate(*each)) for each in lines]
        if len(mapped) == 1:
            return [let("mapped", call("-", 1.0, mapped[0])), *mapped]
        whole = let("all_mapped", total(mapped))
        pairs = zip(chances, mapped, strict=True)
        return self._normalise([When(whole, "=", 0.0, before, after) for before, after in pairs])

    def _adjust(self, chances: Sequence[Expression]) -> Sequence[Expression]:
        if (population := self.policy.population) is None:
            return chances
        return self._normalise(_products(chances, population.factors.tolist()))

    def _decide(self) -> str:
        """The first action by priority that is within the tie margin of the cheapest."""
        after, rule = self.after, self.policy.rule
        costs = [[self._cost(formula) for formula in row] for row in rule.table.formulas]
        expected = [
            after.let("expected", total(_products(self.probabilities, row))) for row in costs
        ]
        margin = self._tie_margin([cell for row in costs for cell in row])
        least = after.extreme("least", expected, greatest=False)
        limit = after.let("limit", call("+", least, margin))

        ranked = [(float(rank), action) for rank, action in enumerate(rule.action_priority)]
        beyond_all = float(len(ranked))
        ranks = [
            after.let("rank", When(expected[action], "<=", limit, rank, beyond_all))
            for rank, action in ranked
        ]
        first = after.extreme("first", ranks, greatest=False)
        actions = [When(first, "=", rank, float(action), 0.0) for rank, action in ranked]
        return after.let("action", total(actions))

    def _tie_margin(self, cells: list[Expression]) -> Expression:
        constants = sorted(each for each in cells if isinstance(each, float))
        varying = [each for each in cells if not isinstance(each, float)]
        highest = self.after.extreme("highest", [*varying, *constants[-1:]], greatest=True)
        lowest = self.after.extreme("lowest", [*varying, *constants[:1]], greatest=False)
        return call("*", TIE_TOLERANCE, call("-", highest, lowest))

    def _cost(self, formula: Formula) -> Expression:
        sign = float(self.policy.rule.table.accounting.sign)
        if (constant := formula.constant) is not None:
            return sign * constant
        value = translate_formula(formula, self._values, self.after)
        return self.after.let("cost", call("*", sign, value))


def _products(values: Sequence[Expression], factors: Sequence[Expression]) -> list[Expression]:
    return [call("*", value, factor) for value, factor in zip(values, factors, strict=True)]


def _interpolate(
    value: Expression, inputs: Sequence[float], outputs: Sequence[float]
) -> Expression:
    """As a sum of ramps."""
    ramps = []
    for (start, end), (low, high) in zip(pairwise(inputs), pairwise(outputs), strict=True):
        if (rise := high - low) > 0:
            on_ramp = call("*", call("-", value, start), rise / (end - start))
            ramps.append(When(value, "<=", start, 0.0, When(value, "<", end, on_ramp, rise)))
    return total([outputs[0], *ramps])


def describe(program: Program, types: Mapping[ColumnType, str], missing: str) -> list[str]:
    """Lines in which the user's names are escaped, so that none can end a comment."""

    def name(text: str) -> str:
        return json.dumps(text).replace("$", "\\u0024")

    model = program.model
    actions = ", ".join(map(name, model.costs.actions))
    return [
        f"Decides among {actions} from the chances of {name(model.predictor.target)}.",
        "Written by csdesk. It expects these inputs:",
        *(f"  {name(each.spec.name)}: {types[each.spec.type]}" for each in program.inputs),
        f"A missing value is {missing}. A label that training never saw counts as missing.",
        "A case whose costs are unknown gets no decision.",
        *([LIMIT_NOT_CARRIED] if model.policy.limit else []),
    ]

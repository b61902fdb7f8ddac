"""A model as inputs, arithmetic, trees and more arithmetic. Each format only spells these out."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from csdesk.engine.arrays import Floats
from csdesk.engine.costs.formula import Apply, Formula
from csdesk.engine.costs.rule import TIE_TOLERANCE
from csdesk.engine.data.encoding import DATE_CYCLES
from csdesk.engine.data.labels import EXACT, find_label
from csdesk.engine.data.options import ColumnType
from csdesk.engine.data.table import ColumnSpec
from csdesk.engine.decisions.calibration import Isotonic, Sigmoid
from csdesk.engine.export.expressions import Expression, Steps, When, call, total
from csdesk.engine.model import Model

_LEAST_EXPONENT = -300.0  # PostgreSQL takes an underflow for an error


@dataclass(frozen=True)
class Input:
    """Its value is the number, the days since 1970, or the position among the levels."""

    name: str
    spec: ColumnSpec
    levels: tuple[str, ...]

    @property
    def codes(self) -> dict[str, int]:
        """For engines that compare text exactly: each level, and the usual ways to case it."""
        casings = (
            () if self.spec.notation == EXACT else (str.lower, str.upper, str.title, str.capitalize)
        )
        return {
            cased(level): code
            for cased in (*casings, str)
            for code, level in enumerate(self.levels)
        }


class Program:
    def __init__(self, model: Model) -> None:
        self.model, levels = model, {each.spec: each.levels for each in model.features}
        self.inputs = [
            Input(f"input_{at}", spec, levels.get(spec, ()))
            for at, spec in enumerate(model.columns)
        ]
        self.before = Steps()
        self._values = {each.spec.name: self._clean(each) for each in self.inputs}
        self.features = [self._values[each.spec.name] for each in model.features]
        for at, feature in enumerate(model.features):
            if feature.part:
                self.features[at] = self._cycle(self.features[at], *DATE_CYCLES[feature.part])

        self.sums = [f"sum_{at}" for at in range(self.leaf_values.shape[1])]
        self.after = Steps()
        self.probabilities = [
            self.after.let("chance", each) for each in self._adjust(self._calibrate(self._link()))
        ]
        self.action = self._decide()  # its position, or unknown

    @cached_property
    def leaf_values(self) -> Floats:
        """Nodes by sums."""
        forest = self.model.forest
        if forest.scores is not None:
            return forest.scores
        return forest.probabilities[:, 1:] if len(self.model.classes) == 2 else forest.probabilities

    @property
    def outputs(self) -> dict[str, str]:
        """The steps that give the probabilities, by their public names."""
        return {
            f"p_{name}": step
            for name, step in zip(self.model.classes, self.probabilities, strict=True)
        }

    def _clean(self, source: Input) -> str:
        name = source.name
        if source.spec.type is ColumnType.NUMBER:
            name = self.before.let(
                "finite", When(call("abs", name), "<=", sys.float_info.max, name, None)
            )
        for marker in source.spec.missing_values.tolist():
            name = self.before.let("known", When(name, "=", marker, None, name))
        return name

    def _cycle(self, days: str, scale: float, shift: float, period: float) -> str:
        count = self.before.let("count", call("floor", call("+", call("*", days, scale), shift)))
        return self.before.let(
            "cycle", call("-", count, call("*", call("floor", call("/", count, period)), period))
        )

    def _link(self) -> Sequence[Expression]:
        forest, is_binary = self.model.forest, len(self.sums) == 1
        if forest.scores is not None:
            return self._softmax([0.0, *self.sums] if is_binary else self.sums)
        means = [self.after.let("mean", call("/", each, float(forest.trees))) for each in self.sums]
        return [self.after.let("mean", call("-", 1.0, means[0])), *means] if is_binary else means

    def _softmax(self, scores: Sequence[Expression]) -> list[str]:
        top = self.after.extreme("top", scores, greatest=True)
        gaps = [call("-", each, top) for each in scores]
        return self._normalise(
            [call("exp", When(each, "<", _LEAST_EXPONENT, _LEAST_EXPONENT, each)) for each in gaps]
        )

    def _normalise(self, odds: Sequence[Expression]) -> list[str]:
        named = [self.after.let("odds", each) for each in odds]
        whole = self.after.let("all_odds", total(named))
        return [self.after.let("share", call("/", each, whole)) for each in named]

    def _calibrate(self, chances: Sequence[Expression]) -> Sequence[Expression]:
        let, fitted = self.after.let, self.model.calibration
        if isinstance(fitted, Sigmoid):
            logs = (
                call("*", fitted.slope, call("ln", call("+", each, fitted.floor)))
                for each in chances
            )
            return self._softmax(
                [let("score", call("+", *each)) for each in zip(logs, fitted.offsets, strict=True)]
            )
        if isinstance(fitted, Isotonic):
            lines = zip(chances[-len(fitted.inputs) :], fitted.inputs, fitted.outputs, strict=True)
            mapped = [let("mapped", _interpolate(*each)) for each in lines]
            if len(mapped) == 1:
                return [let("mapped", call("-", 1.0, mapped[0])), *mapped]
            whole = let("all_mapped", total(mapped))
            return self._normalise(
                [When(whole, "=", 0.0, *each) for each in zip(chances, mapped, strict=True)]
            )
        return chances

    def _adjust(self, chances: Sequence[Expression]) -> Sequence[Expression]:
        if (population := self.model.population) is None:
            return chances
        return self._normalise(
            [call("*", *each) for each in zip(chances, population.factors.tolist(), strict=True)]
        )

    def _decide(self) -> str:
        """The first action by priority that is within the tie margin of the cheapest."""
        after, rule = self.after, self.model.rule
        costs = [[self._cost(formula) for formula in row] for row in rule.table.formulas]
        expected = [
            after.let(
                "expected",
                total([call("*", *each) for each in zip(self.probabilities, row, strict=True)]),
            )
            for row in costs
        ]
        cells = list(dict.fromkeys(each for row in costs for each in row))
        constants = [each for each in cells if isinstance(each, float)]
        others = [each for each in cells if not isinstance(each, float)]
        highest = after.extreme("highest", [*others, *sorted(constants)[-1:]], greatest=True)
        lowest = after.extreme("lowest", [*others, *sorted(constants)[:1]], greatest=False)
        margin = call("*", TIE_TOLERANCE, call("-", highest, lowest))
        limit = after.let(
            "limit", call("+", after.extreme("least", expected, greatest=False), margin)
        )
        ranks = [
            after.let(
                "rank", When(expected[action], "<=", limit, float(rank), float(len(expected)))
            )
            for rank, action in enumerate(rule.action_priority)
        ]
        first = after.extreme("first", ranks, greatest=False)
        actions = [
            When(first, "=", float(rank), float(action), 0.0)
            for rank, action in enumerate(rule.action_priority)
        ]
        return after.let("action", total(actions))

    def _cost(self, formula: Formula) -> Expression:
        sign = float(self.model.rule.table.accounting.sign)
        if (constant := formula.constant) is not None:
            return sign * constant
        stack: list[Expression] = []
        for term in formula.terms:
            if isinstance(term, Apply):
                operation = self._operation(term.operation, stack[-term.arguments :])
                stack[-term.arguments :] = [self.after.let("term", operation)]
            else:
                is_column = isinstance(term, str)
                stack.append(
                    self._values[find_label(str(term), list(self._values)) or ""]
                    if is_column
                    else term
                )
        return self.after.let("cost", call("*", sign, stack[0]))

    def _operation(self, name: str, values: list[Expression]) -> Expression:
        """Guarded, so that no engine is asked for what has no finite answer."""
        first, last = values[0], values[-1]
        match name:
            case "min" | "max":
                return self.after.extreme("term", values, greatest=name == "max")
            case "/":
                return call("/", first, When(last, "=", 0.0, None, last))
            case "^":
                negative = When(call("floor", last), "=", last, first, None)
                base = When(
                    first,
                    "<",
                    0.0,
                    negative,
                    When(first, "=", 0.0, When(last, "<", 0.0, None, first), first),
                )
                return call("+", call("pow", base, last), call("*", 0.0, call("+", base, last)))
        simple: dict[str, Expression] = {
            "negate": call("-", 0.0, first),
            "if": When(first, "=", 0.0, last, values[len(values) // 2]),
            "<": When(first, "<", last, 1.0, 0.0),
            "<=": When(first, "<=", last, 1.0, 0.0),
            ">": When(last, "<", first, 1.0, 0.0),
            ">=": When(last, "<=", first, 1.0, 0.0),
            "=": When(first, "=", last, 1.0, 0.0),
            "<>": When(first, "=", last, 0.0, 1.0),
        }
        return simple.get(name, call(name, *values))


def _interpolate(
    value: Expression, inputs: Sequence[float], outputs: Sequence[float]
) -> Expression:
    """As a sum of ramps."""
    ramps = [
        When(
            value,
            "<=",
            start,
            0.0,
            When(
                value,
                "<",
                end,
                call("*", call("-", value, start), (high - low) / (end - start)),
                high - low,
            ),
        )
        for (start, end), (low, high) in zip(pairwise(inputs), pairwise(outputs), strict=True)
        if high > low
    ]
    return total([outputs[0], *ramps])

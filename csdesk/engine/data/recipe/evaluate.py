"""Working out expressions on whole columns. NaN is the unknown value."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.data.recipe.expressions import Call, Expression, Lookup, Steps, When, names_in


def _coalesce(value: Floats, fallback: Floats) -> Floats:
    return np.where(np.isnan(value), fallback, value)


_OPERATIONS: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "pow": np.power,
    "abs": np.abs,
    "exp": np.exp,
    "ln": np.log,
    "floor": np.floor,
    "coalesce": _coalesce,
}
_COMPARISONS = {"<": np.less, "<=": np.less_equal, "=": np.equal}


def evaluate(
    steps: Steps, inputs: Mapping[str, Floats], results: Sequence[Expression]
) -> list[Floats]:
    """Work out the results, which may read the steps and the inputs.

    An array of one value stands for all rows.
    """
    last_reader = {name: step for step, formula in steps.items() for name in names_in(formula)}
    kept = {name for result in results for name in names_in(result)}
    values = dict(inputs)
    with np.errstate(all="ignore"):
        for step, expression in steps.items():
            values[step] = _evaluate(expression, values)
            # A long formula over a million rows would otherwise fill the memory.
            for name in set(names_in(expression)) - kept:
                if last_reader[name] == step:
                    del values[name]
        return [_evaluate(result, values) for result in results]


def _evaluate(expression: Expression, values: Mapping[str, Floats]) -> Floats:
    match expression:
        case str():
            return values[expression]
        case Call(operation, arguments):
            result = _OPERATIONS[operation](*(_evaluate(part, values) for part in arguments))
            has_overflowed = np.isinf(result)
            return np.where(has_overflowed, np.nan, result) if has_overflowed.any() else result
        case When(left, comparison, right, then, otherwise):
            left_values = _evaluate(left, values)
            right_values = _evaluate(right, values)
            holds = _COMPARISONS[comparison](left_values, right_values)
            chosen = np.where(holds, _evaluate(then, values), _evaluate(otherwise, values))
            is_unknown = np.isnan(left_values) | np.isnan(right_values)
            return np.where(is_unknown, np.nan, chosen) if is_unknown.any() else chosen
        case Lookup(position, entries):
            table = np.array([*entries, None], dtype=np.float64)
            return table[np.nan_to_num(values[position], nan=-1).astype(np.int64)]
    return np.array([expression], dtype=np.float64)

"""A cost formula as arithmetic, guarded so that no engine is asked for what has no answer."""

from collections.abc import Mapping

from csdesk.engine.data.formula import Apply, Formula, Variable
from csdesk.engine.export.expressions import Expression, Steps, When, call


def translate_formula(formula: Formula, values: Mapping[Variable, str], steps: Steps) -> Expression:
    """`values` names the step that holds each variable."""
    stack: list[Expression] = []
    for term in formula.terms:
        if isinstance(term, Apply):
            operation = _operation(term.operation, stack[-term.arguments :], steps)
            stack[-term.arguments :] = [steps.let("term", operation)]
        elif isinstance(term, Variable):
            stack.append(values[term])
        else:
            stack.append(term)
    return stack[0]


def _operation(name: str, values: list[Expression], steps: Steps) -> Expression:
    first, last = values[0], values[-1]
    match name:
        case "min" | "max":
            return steps.extreme("term", values, greatest=name == "max")
        case "if":
            return When(first, "=", 0.0, last, values[1])
        case "/":
            return call("/", first, When(last, "=", 0.0, None, last))
        case "^":
            return _power(first, last)
        case "negate":
            return call("-", 0.0, first)
    comparisons = {
        "<": When(first, "<", last, 1.0, 0.0),
        "<=": When(first, "<=", last, 1.0, 0.0),
        ">": When(last, "<", first, 1.0, 0.0),
        ">=": When(last, "<=", first, 1.0, 0.0),
        "=": When(first, "=", last, 1.0, 0.0),
        "<>": When(first, "=", last, 0.0, 1.0),
    }
    return comparisons.get(name) or call(name, *values)


def _power(base: Expression, exponent: Expression) -> Expression:
    """A negative base needs a whole exponent, and a base of 0 one that is not negative."""
    if_negative = When(call("floor", exponent), "=", exponent, base, None)
    if_zero = When(exponent, "<", 0.0, None, base)
    safe = When(base, "<", 0.0, if_negative, When(base, "=", 0.0, if_zero, base))
    # pow would give 1 for an unknown to the power of 0.
    zero_or_unknown = call("*", 0.0, call("+", safe, exponent))
    return call("+", call("pow", safe, exponent), zero_or_unknown)

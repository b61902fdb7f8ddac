"""Arithmetic that csdesk can work out and every export can write.

An unknown operand gives an unknown result. Only `coalesce` differs: it gives its second operand
where its first is unknown.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Comparison = Literal["<", "<=", "="]


@dataclass(frozen=True)
class Call:
    """An arithmetic operation on its arguments."""

    operation: Literal["+", "-", "*", "/", "pow", "abs", "exp", "ln", "floor", "coalesce"]
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class When:
    """A choice: `then` if the comparison of `left` with `right` holds, and else `otherwise`."""

    left: "Expression"
    comparison: Comparison
    right: "Expression"
    then: "Expression"
    otherwise: "Expression"


@dataclass(frozen=True)
class Lookup:
    """The entry at a position. `position` names a step or an input that counts from 0."""

    position: str
    entries: tuple[float | None, ...]


# A number, an earlier step's name, the unknown value, or an operation.
Expression = float | str | None | Call | When | Lookup


def call(operation: str, *arguments: Expression) -> Call:
    return Call(operation, arguments)  # type: ignore[arg-type]


def total(terms: Sequence[Expression]) -> Expression:
    """Return the sum of the terms. They are added in pairs, since engines limit the nesting."""
    if len(terms) < 2:
        return terms[0] if terms else 0.0
    return call("+", total(terms[: len(terms) // 2]), total(terms[len(terms) // 2 :]))


def products(values: Sequence[Expression], factors: Sequence[Expression]) -> list[Expression]:
    """Return each value times its factor."""
    return [call("*", value, factor) for value, factor in zip(values, factors, strict=True)]


def names_in(expression: Expression) -> Iterator[str]:
    """Yield the name of each step or input that an expression reads, with repeats."""
    match expression:
        case str():
            yield expression
        case Lookup(position, _):
            yield position
        case Call(_, arguments):
            for argument in arguments:
                yield from names_in(argument)
        case When(left, _, right, then, otherwise):
            for part in (left, right, then, otherwise):
                yield from names_in(part)


class Steps(dict[str, Expression]):
    """Named expressions in the order in which they are worked out."""

    def let(self, hint: str, expression: Expression) -> str:
        """Add an expression as a step, and return its new name, which starts with `hint`."""
        name = f"{hint}__{len(self)}"  # unlike any column of the user's
        self[name] = expression
        return name

    def extreme(self, hint: str, values: Sequence[Expression], greatest: bool) -> Expression:
        """Add the steps that find the greatest or the least value, and return the result."""
        if len(values) == 1:
            return values[0]
        half = len(values) // 2
        one = self.extreme(hint, values[:half], greatest)
        other = self.extreme(hint, values[half:], greatest)
        if greatest:
            return self.let(hint, When(one, "<", other, other, one))
        return self.let(hint, When(one, "<", other, one, other))

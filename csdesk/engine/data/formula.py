"""The formulas of a cost table: a small grammar, evaluated on whole columns.

    comparison = sum [("<" | "<=" | ">" | ">=" | "=" | "<>") sum]
    sum        = product {("+" | "-") product}
    product    = signed {("*" | "/") signed}
    signed     = ("+" | "-") signed | atom ["^" signed]
    atom       = number ["%"] | column | "expected" "(" column ")" | function "(" arguments ")"
                 | "(" comparison ")"
    column     = name | "[" name "]"

A formula is kept in postfix order, so evaluating it needs no recursion and never runs Python code.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, figure, quote, with_marks

LONGEST_FORMULA = 1000
DEEPEST_NESTING = 40


TOKEN = re.compile(
    r"""(?P<number> (?:[0-9]+\.?[0-9]* | \.[0-9]+) (?:[eE][+-]?[0-9]+)? )
      | (?P<name> [^\W\d]\w* )
      | (?P<bracketed> \[ (?:[^\]] | \]\])+ \] )
      | (?P<symbol> <= | >= | <> | != | == | [-+*/^(),<>=%] )
      | (?P<stray> \S )""",
    re.VERBOSE,
)
_SYNONYMS = {"==": "=", "!=": "<>"}
_COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
    "<>": np.not_equal,
}
_OPERATIONS: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "negate": np.negative,
    "abs": np.abs,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "if": lambda test, then, otherwise: np.asarray(np.where(test != 0, then, otherwise)),
    **_COMPARISONS,
}
_FUNCTION_ARGUMENTS = {"abs": (1, 1), "if": (3, 3), "min": (2, math.inf), "max": (2, math.inf)}


@dataclass(frozen=True)
class Apply:
    operation: str
    arguments: int


@dataclass(frozen=True)
class Amount:
    """A column that is known only afterwards, as a cell under this outcome reads it."""

    column: str
    outcome: str = ""  # which the formula's table fills in

    def __str__(self) -> str:
        return f"expected({self.column})"


Variable = str | Amount  # a name is a column's or an assumption's
Term = float | Variable | Apply  # an operation applies to the terms before it
Numbers = Callable[[str], Floats]  # a column's values, given its name
Values = Callable[[Variable], Floats]


@dataclass(frozen=True)
class Formula:
    terms: tuple[Term, ...]

    @property
    def columns(self) -> list[str]:
        return [term for term in self.terms if isinstance(term, str)]

    @property
    def variables(self) -> list[Variable]:
        return [term for term in self.terms if isinstance(term, Variable)]

    @property
    def is_linear(self) -> bool:
        """Whether its value at the mean amounts is its mean value."""
        varies: list[bool] = []
        for term in self.terms:
            if not isinstance(term, Apply):
                varies.append(isinstance(term, Amount))
                continue
            own = varies[-term.arguments :]
            if not _keeps_linear(term.operation, own):
                return False
            varies[-term.arguments :] = [any(own)]
        return True

    @property
    def constant(self) -> float | None:
        """The value of a formula that reads no column; NaN if that is not finite."""
        return None if self.variables else float(self.evaluate(no_data)[0])

    def evaluate(self, values: Values) -> Floats:
        """A value for each row, or one for all; NaN where there is no finite answer."""
        stack: list[Floats] = []
        for term in self.terms:
            if isinstance(term, Apply):
                stack[-term.arguments :] = [_apply(term.operation, stack[-term.arguments :])]
            else:
                stack.append(values(term) if isinstance(term, Variable) else np.array([term]))
        return stack[0]


def key_of(variable: Variable) -> str:
    """A text that tells apart the amounts of one column under different outcomes."""
    return f"{variable} if {variable.outcome}" if isinstance(variable, Amount) else variable


def in_hindsight(numbers: Numbers) -> Values:
    """The values with each amount as it really turned out."""
    return lambda each: numbers(each.column if isinstance(each, Amount) else each)


def no_data(variable: Variable) -> Floats:
    """As `Values`: one case, in which every column is unknown."""
    return np.array([np.nan])


def parse_formula(text: str) -> Formula:
    text = text.strip().removeprefix("=")  # as typed in a spreadsheet
    if not text:
        raise InputError("The cell is empty. Enter 0 if this costs nothing.")
    if len(text) > LONGEST_FORMULA:
        raise InputError(f"A formula can have at most {figure(LONGEST_FORMULA)} characters.")
    return _Parser(text).parse()


def try_formula(text: str) -> Formula | None:
    try:
        return parse_formula(text)
    except InputError:
        return None


def _keeps_linear(operation: str, varies: list[bool]) -> bool:
    match operation:
        case "+" | "-" | "negate":
            return True
        case "*":
            return not all(varies)
        case "/":
            return not varies[1]
        case "if":
            return not varies[0]
    return not any(varies)


def _apply(operation: str, arguments: list[Floats]) -> Floats:
    with np.errstate(all="ignore"):
        result = _OPERATIONS[operation](*arguments)
    # Unknown stays unknown, even in x^0 or x>0, unless it is in the branch that `if` passes over.
    needed = arguments[:1] if operation == "if" else arguments
    known = reduce(np.logical_and, map(np.isfinite, [result, *needed]))
    return np.where(known, result, np.nan)


class _Parser:
    def __init__(self, text: str) -> None:
        found = [(match.lastgroup, match[0]) for match in TOKEN.finditer(text)]
        self._tokens = [("end", ""), *reversed(found)]
        self._terms: list[Term] = []
        self._depth = 0

    def parse(self) -> Formula:
        self._comparison()
        if len(self._tokens) > 1:
            raise self._unexpected()
        return Formula(tuple(self._terms))

    def _comparison(self) -> None:
        self._sum()
        if symbol := self._take(*_COMPARISONS):
            self._sum()
            self._terms.append(Apply(symbol, 2))

    def _sum(self) -> None:
        self._chain(self._product, "+", "-")

    def _product(self) -> None:
        self._chain(self._signed, "*", "/")

    def _chain(self, operand: Callable[[], None], *symbols: str) -> None:
        operand()
        while symbol := self._take(*symbols):
            operand()
            self._terms.append(Apply(symbol, 2))

    def _signed(self) -> None:
        if self._depth > DEEPEST_NESTING:
            raise InputError(f"A formula can be nested at most {DEEPEST_NESTING} deep.")
        self._depth += 1
        if sign := self._take("+", "-"):
            self._signed()
            if sign == "-":
                self._terms.append(Apply("negate", 1))
        else:
            self._atom()
            if self._take("^"):
                self._signed()
                self._terms.append(Apply("^", 2))
        self._depth -= 1

    def _atom(self) -> None:
        if self._take("("):
            self._comparison()
            self._close_bracket()
            return
        if self._tokens[-1][0] not in ("number", "name", "bracketed"):
            raise self._unexpected()
        kind, text = self._tokens.pop()
        if kind == "number":
            if math.isinf(float(text)):
                raise InputError(f"The number {quote(text)} is too large.")
            self._terms.append(float(text) / 100 if self._take("%") else float(text))
        elif kind == "bracketed":
            self._terms.append(text[1:-1].replace("]]", "]"))
        elif self._take("("):
            self._call(text.lower())
        else:
            self._terms.append(text)

    def _amount(self) -> None:
        first = len(self._terms)
        self._comparison()
        self._close_bracket()
        if len(self._terms) > first + 1 or not isinstance(column := self._terms.pop(), str):
            raise InputError("“expected” takes one column, as in 0.6 * expected(loss).")
        self._terms.append(Amount(column))

    def _call(self, function: str) -> None:
        if function == "expected":
            self._amount()
            return
        if function not in _FUNCTION_ARGUMENTS:
            raise InputError(
                f"There is no function {quote(function)}, only min, max, abs, if and expected."
            )
        given = 0
        while not given or self._take(","):
            self._comparison()
            given += 1
        self._close_bracket()
        fewest, most = _FUNCTION_ARGUMENTS[function]
        if not fewest <= given <= most:
            wanted = count(fewest, "value") + (" or more" if most > fewest else "")
            raise InputError(f"{quote(function)} takes {wanted}, not {given}.")
        self._terms.append(Apply(function, given))

    def _close_bracket(self) -> None:
        if not self._take(")"):
            at_end = len(self._tokens) == 1
            raise InputError("A bracket is not closed.") if at_end else self._unexpected()

    def _take(self, *symbols: str) -> str | None:
        kind, text = self._tokens[-1]
        symbol = _SYNONYMS.get(text, text)
        if kind != "symbol" or symbol not in symbols:
            return None
        self._tokens.pop()
        return symbol

    def _unexpected(self) -> InputError:
        kind, text = self._tokens[-1]
        if kind == "end":
            return InputError("The formula ends where a number or a column should follow.")
        hint = ""
        if kind == "name":
            hint = " Multiply with *, and put a name with spaces in [square brackets]."
        elif text == "%":
            hint = " A per cent sign follows a number, as in 5% * amount."
        elif text == ",":
            hint = f" Write numbers as {with_marks('1234.5')}, with no thousands marks."
        return InputError(f"{quote(text)} is not expected here.{hint}")

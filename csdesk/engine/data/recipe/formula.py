"""The formulas of costs and of added columns: a small grammar, evaluated on whole columns.

    formula    = all {"or" all}
    all        = condition {"and" condition}
    condition  = "not" condition | sum [("<" | "<=" | ">" | ">=" | "=" | "<>") sum]
    sum        = product {("+" | "-") product}
    product    = signed {("*" | "/") signed}
    signed     = ("+" | "-") signed | atom ["^" signed]
    atom       = number ["%"] | '"' text '"' | "blank" | column | "expected" "(" column ")"
                 | function "(" arguments ")" | "(" formula ")"
    column     = name | "[" name "]"

A formula is kept in postfix order, so evaluating it needs no recursion and never runs Python code.
`lowering.py` says what each operation means.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, figure, quote, with_marks
from csdesk.engine.data.recipe.evaluate import evaluate
from csdesk.engine.data.recipe.expressions import Steps
from csdesk.engine.data.recipe.lowering import COMPARISONS, Lowering, Operand, text_operand
from csdesk.engine.data.recipe.sources import SourceColumn
from csdesk.engine.data.tables.labels import find_label, label_key
from csdesk.engine.data.tables.options import ColumnType

LONGEST_FORMULA = 1000
DEEPEST_NESTING = 40

TEXT_PATTERN = r""" "(?:[^"]|"")*" | [“„][^“”]*[“”] """  # a word processor curls the quotes
TOKEN = re.compile(
    rf"""(?P<number> (?:[0-9]+\.?[0-9]* | \.[0-9]+) (?:[eE][+-]?[0-9]+)? )
      | (?P<name> [^\W\d]\w* )
      | (?P<bracketed> \[ (?:[^\]] | \]\])+ \] )
      | (?P<text> {TEXT_PATTERN} )
      | (?P<symbol> <= | >= | <> | != | == | [-+*/^(),<>=%] )
      | (?P<stray> \S )""",
    re.VERBOSE,
)
_SYNONYMS = {"==": "=", "!=": "<>"}
WORDS = "and", "or", "not", "blank"
_STARTS_OF_A_VALUE = "number", "name", "bracketed", "text"
# The fewest and the most values that each takes.
FUNCTIONS: dict[str, tuple[int, float]] = {
    "if": (3, 3),
    "min": (2, math.inf),
    "max": (2, math.inf),
    "round": (1, 2),
    "days": (2, 2),
    "date": (3, 3),
    **dict.fromkeys(
        ("abs", "floor", "ln", "missing", "year", "month", "weekday", "season", "hour"), (1, 1)
    ),
}


@dataclass(frozen=True)
class Apply:
    """A term that applies an operation to the last `arguments` values before it."""

    operation: str
    arguments: int


@dataclass(frozen=True)
class Amount:
    """The term `expected(column)`: a column that is known only afterwards, under one outcome."""

    column: str
    outcome: str = ""  # which the formula's table fills in

    def __str__(self) -> str:
        return f"expected({self.column})"


@dataclass(frozen=True)
class Text:
    """A label in quotes. The empty text is `blank`."""

    text: str


Variable = str | Amount  # a name is a column's or an assumption's
Term = float | Text | Variable | Apply  # an operation applies to the terms before it
Numbers = Callable[[str], Floats]  # a column's values, given its name
Values = Callable[[Variable], Floats]


@dataclass(frozen=True)
class Formula:
    """A parsed formula, as its terms in postfix order."""

    terms: tuple[Term, ...]

    @property
    def columns(self) -> list[str]:
        """The names that it reads outside `expected()`, with repeats."""
        return [term for term in self.terms if isinstance(term, str)]

    @property
    def variables(self) -> list[Variable]:
        """The names and the expected amounts that it reads, with repeats."""
        return [term for term in self.terms if isinstance(term, Variable)]

    @property
    def is_linear(self) -> bool:
        """Whether it is linear in its expected amounts, so that their means give its mean."""
        varies: list[bool] = []
        for term in self.terms:
            if not isinstance(term, Apply):
                varies.append(isinstance(term, Amount))
                continue
            operands_vary = varies[-term.arguments :]
            if not _keeps_linear(term.operation, operands_vary):
                return False
            varies[-term.arguments :] = [any(operands_vary)]
        return True

    @property
    def constant(self) -> float | None:
        """The formula's value, or None if it reads a variable. NaN if that is no finite number."""
        if self.variables:
            return None
        try:
            return float(self.evaluate(no_data)[0])
        except InputError:
            return math.nan

    def lower(self, operand_of: Callable[[Variable], Operand], lowering: Lowering) -> Operand:
        """Add the steps that work the formula out, and return its result."""
        stack: list[Operand] = []
        for term in self.terms:
            if isinstance(term, Apply):
                operands = stack[-term.arguments :]
                stack[-term.arguments :] = [lowering.apply(term.operation, operands)]
            elif isinstance(term, Text):
                stack.append(text_operand(term.text))
            else:
                stack.append(operand_of(term) if isinstance(term, Variable) else Operand(term))
        return stack[0]

    def lower_to_number(
        self, operand_of: Callable[[Variable], Operand], lowering: Lowering
    ) -> Operand:
        """Do as `lower` does, but raise InputError if the result is a date or a label."""
        result = self.lower(operand_of, lowering)
        if result.type not in (ColumnType.NUMBER, None):
            kind = "dates" if result.type is ColumnType.DATE else "labels"
            raise InputError(
                f"The column {quote(result.spec.name)} does not hold numbers."
                if result.spec
                else f"The formula gives {kind}, where a number is needed."
            )
        return result

    def evaluate(self, values: Values, sources: Sequence[SourceColumn] = ()) -> Floats:
        """Return a number for each row, or one for all. It is NaN where there is no finite answer.

        `values` must give each of the sources as `SourceColumn.values` does.
        """
        names = {variable: f"input__{position}" for position, variable in enumerate(self.variables)}
        lowering = Lowering(Steps())
        result = self.lower_to_number(
            lambda variable: operand_for(variable, names[variable], sources), lowering
        )
        inputs = {name: values(variable) for variable, name in names.items()}
        (numbers,) = evaluate(lowering.steps, inputs, [result.value])
        rows = max(map(len, inputs.values()), default=1)
        return numbers if len(numbers) == rows else np.repeat(numbers, rows)


def find_source(variable: Variable, sources: Sequence[SourceColumn]) -> SourceColumn | None:
    """Return the source that a variable names, or None."""
    by_name = {source.spec.name: source for source in sources}
    name = isinstance(variable, str) and find_label(variable, list(by_name))
    return by_name[name] if name else None


def operand_for(variable: Variable, value: str, sources: Sequence[SourceColumn]) -> Operand:
    """Make a variable's operand, which reads the input named `value`.

    It has the type of its source. Without one, an amount is a number and a name fits any type.
    """
    if source := find_source(variable, sources):
        return source.operand(value)
    return Operand(value, ColumnType.NUMBER if isinstance(variable, Amount) else None)


def key_of(variable: Variable) -> str:
    """Return a text that identifies a variable. An amount's includes its outcome."""
    return f"{variable} if {variable.outcome}" if isinstance(variable, Amount) else variable


def in_hindsight(numbers: Numbers) -> Values:
    """Return a reader of variables that gives each expected amount as it really turned out."""
    return lambda variable: numbers(variable.column if isinstance(variable, Amount) else variable)


def no_data(variable: Variable) -> Floats:
    """Return one unknown value for any variable. It serves as `Values` when there is no table."""
    return np.array([np.nan])


def parse_formula(text: str, names: Sequence[str] = ()) -> Formula:
    """Parse a formula. If one of the `names` is “blank”, that word stands for it."""
    text = text.strip().removeprefix("=")  # as typed in a spreadsheet
    if not text:
        raise InputError("The cell is empty. Enter 0 if this costs nothing.")
    if len(text) > LONGEST_FORMULA:
        raise InputError(f"A formula can have at most {figure(LONGEST_FORMULA)} characters.")
    return _Parser(text, names).parse()


def try_formula(text: str) -> Formula | None:
    """Parse a formula, or return None if it is not valid."""
    try:
        return parse_formula(text)
    except InputError:
        return None


def spell_column(name: str) -> str:
    """Write a column's name as a formula needs it."""
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in WORDS
    return name if is_plain else f"[{name.replace(']', ']]')}]"


def spell_text(text: str) -> str:
    """Write a text in quotes, as a formula needs it."""
    return '"' + text.replace('"', '""') + '"'


def column_tokens(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each token of a formula that names a column, with that name."""
    for token in TOKEN.finditer(text):
        is_call = text[token.end() :].lstrip().startswith("(")
        if token["bracketed"]:
            yield token, token[0][1:-1].replace("]]", "]")
        elif token["name"] and not is_call:
            yield token, token[0]


def rename_column(text: str, old: str, new: str) -> str:
    """Rewrite a formula for a column's new name."""
    for token, name in reversed(list(column_tokens(text))):
        is_word = token["name"] and name.lower() in WORDS
        if label_key(name) == label_key(old) and not is_word:
            text = text[: token.start()] + spell_column(new) + text[token.end() :]
    return text


def _keeps_linear(operation: str, varies: list[bool]) -> bool:
    """Whether an operation is linear in the amounts. `varies` marks the operands that read one."""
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


class _Parser:
    """A recursive descent parser, with a method for each rule of the grammar above."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        found = [(match.lastgroup, match[0]) for match in TOKEN.finditer(text)]
        self._tokens = [("end", ""), *reversed(found)]
        self._terms: list[Term] = []
        self._depth = 0
        self._is_blank_a_name = find_label("blank", names) is not None

    def parse(self) -> Formula:
        self._formula()
        if len(self._tokens) > 1:
            raise self._unexpected()
        return Formula(tuple(self._terms))

    def _formula(self) -> None:
        self._chain(self._all, "or")

    def _all(self) -> None:
        self._chain(self._condition, "and")

    def _condition(self) -> None:
        kind, text = self._tokens[-2:][0]
        # With no value after it, “not” is the name of a column.
        if (kind in _STARTS_OF_A_VALUE or text == "(") and self._take("not"):
            with self._nested():
                self._condition()
            self._terms.append(Apply("not", 1))
            return
        self._sum()
        if symbol := self._take(*COMPARISONS):
            self._sum()
            self._terms.append(Apply(symbol, 2))

    def _sum(self) -> None:
        self._chain(self._product, "+", "-")

    def _product(self) -> None:
        self._chain(self._signed, "*", "/")

    def _chain(self, operand: Callable[[], None], *symbols: str) -> None:
        """Parse operands that are joined by these symbols, from left to right."""
        operand()
        while symbol := self._take(*symbols):
            operand()
            self._terms.append(Apply(symbol, 2))

    @contextmanager
    def _nested(self) -> Iterator[None]:
        if self._depth > DEEPEST_NESTING:
            raise InputError(f"A formula can be nested at most {DEEPEST_NESTING} deep.")
        self._depth += 1
        yield
        self._depth -= 1

    def _signed(self) -> None:
        with self._nested():
            if sign := self._take("+", "-"):
                self._signed()
                if sign == "-":
                    self._terms.append(Apply("negate", 1))
            else:
                self._atom()
                if self._take("^"):
                    self._signed()
                    self._terms.append(Apply("^", 2))

    def _atom(self) -> None:
        if self._take("("):
            self._formula()
            self._close_bracket()
            return
        if self._tokens[-1][0] not in _STARTS_OF_A_VALUE:
            raise self._unexpected()
        kind, text = self._tokens.pop()
        if kind == "number":
            if math.isinf(float(text)):
                raise InputError(f"The number {quote(text)} is too large.")
            self._terms.append(float(text) / 100 if self._take("%") else float(text))
        elif kind == "bracketed":
            self._terms.append(text[1:-1].replace("]]", "]"))
        elif kind == "text":
            self._terms.append(Text(text[1:-1].replace('""', '"').strip()))
        elif self._take("("):
            self._call(text.lower())
        elif text.lower() == "blank" and not self._is_blank_a_name:
            self._terms.append(Text(""))
        else:
            self._terms.append(text)

    def _amount(self) -> None:
        """Parse what follows `expected(`."""
        first = len(self._terms)
        self._formula()
        self._close_bracket()
        if len(self._terms) > first + 1 or not isinstance(column := self._terms.pop(), str):
            raise InputError("“expected” takes one column, as in 0.6 * expected(loss).")
        self._terms.append(Amount(column))

    def _call(self, function: str) -> None:
        """Parse a function's arguments, after its opening bracket."""
        if function == "expected":
            self._amount()
            return
        if function in ("and", "or"):
            raise InputError(f"Write {function} between two conditions: a > 1 {function} b < 2.")
        if function not in FUNCTIONS:
            raise InputError(
                f"There is no function {quote(function)}, only {', '.join(FUNCTIONS)} and expected."
            )
        given = 0
        while not given or self._take(","):
            self._formula()
            given += 1
        self._close_bracket()
        fewest, most = FUNCTIONS[function]
        if not fewest <= given <= most:
            wanted = count(fewest, "value")
            if math.isinf(most):
                wanted += " or more"
            elif most != fewest:
                wanted += f" or {most}"
            raise InputError(f"{quote(function)} takes {wanted}, not {given}.")
        self._terms.append(Apply(function, given))

    def _close_bracket(self) -> None:
        if not self._take(")"):
            at_end = len(self._tokens) == 1
            raise InputError("A bracket is not closed.") if at_end else self._unexpected()

    def _take(self, *symbols: str) -> str | None:
        """Consume and return the next token if it is one of these symbols, or else return None."""
        kind, text = self._tokens[-1]
        symbol = _SYNONYMS.get(text, text.lower())
        if kind not in ("symbol", "name") or symbol not in symbols:
            return None
        self._tokens.pop()
        return symbol

    def _unexpected(self) -> InputError:
        """Return the error for the next token, with a hint for the common slips."""
        kind, text = self._tokens[-1]
        if kind == "end":
            return InputError("The formula ends where a number or a column should follow.")
        hint = ""
        if kind == "name":
            hint = " Multiply with *, and put a name with spaces in [square brackets]."
        elif text in "\"'“”":
            hint = ' Text stands between two double quotes, as in job = "clerk".'
        elif text == "%":
            hint = " A per cent sign follows a number, as in 5% * amount."
        elif text == ",":
            hint = f" Write numbers as {with_marks('1234.5')}, with no thousands marks."
        return InputError(f"{quote(text)} is not expected here.{hint}")

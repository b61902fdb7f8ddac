"""The meaning of a formula's operations, as arithmetic on numbers.

A date is its days since 1970, a label is its position in a list of labels, and a condition is 1 or
0. Each operation is guarded, so that no engine is asked for a result that does not exist.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.data.recipe import calendar
from csdesk.engine.data.recipe.evaluate import evaluate
from csdesk.engine.data.recipe.expressions import Expression, Lookup, Steps, When, call, names_in
from csdesk.engine.data.tables.calendars import WORD, find_calendar
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.dates import read_iso_date
from csdesk.engine.data.tables.labels import is_missing_label, key_for, label_key, match_texts
from csdesk.engine.data.tables.numbers import read_numbers, spell_number
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.quantities import read_quantities
from csdesk.engine.data.tables.table import ColumnSpec

NUMBER = ColumnType.NUMBER
DATE = ColumnType.DATE
LABEL = ColumnType.CATEGORY
COMPARISONS = "<", "<=", ">", ">=", "=", "<>"

_LARGEST_EXPONENT = 700.0  # e to this power is near the largest number there is
_MOST_DECIMALS = 12
_HALF = 0.5 + 1e-9  # so that 1.005, which is held as a little less, still rounds up
_KINDS = {NUMBER: "a number", DATE: "a date", LABEL: "a label"}


@dataclass(frozen=True)
class Operand:
    """A value in a formula, with its type."""

    value: Expression
    type: ColumnType | None = NUMBER  # None fits any: `blank`, or a column that is not at hand
    # What the positions stand for. The position after the last stands for any other label.
    labels: tuple[str, ...] = ()
    spec: ColumnSpec | None = None  # if it is a column as it stands
    label_columns: frozenset[str] = frozenset()  # those whose labels it can take

    @property
    def text(self) -> str | None:
        """The text if the operand is a text in quotes, and otherwise None."""
        is_fixed = self.type is LABEL and isinstance(self.value, float)
        return self.labels[0] if is_fixed and len(self.labels) == 1 else None


BLANK = Operand(None, None)


def text_operand(text: str) -> Operand:
    """Return the operand for a text in quotes. An empty text is blank."""
    return Operand(0.0, LABEL, (text,)) if text.strip() else BLANK


class Lowering:
    """Adds the steps that work out operations, and notes which labels those look for."""

    def __init__(self, steps: Steps, hint: str = "term") -> None:
        """Add to `steps`, and name each new one after `hint`.

        The hint must differ between the parts of an export.
        """
        self.steps = steps
        self._hint = hint
        # By column, the labels that a formula must be able to recognise in it.
        self.wanted_labels: dict[str, list[str]] = defaultdict(list)
        # The texts that were compared with a column that has no such label, each with the column.
        self.absent_labels: list[tuple[str, str]] = []

    def let(self, expression: Expression) -> Expression:
        """Give an expression a name, or work it out now if it is the same for every row."""
        if isinstance(expression, str):
            return expression
        if any(names_in(expression)):
            return self.steps.let(self._hint, expression)
        return _fixed(Steps(), expression)

    def apply(self, operation: str, operands: Sequence[Operand]) -> Operand:
        """Apply an operator or a function. Operands of the wrong type raise InputError."""
        match operation:
            case "if":
                return self._choose(*operands)
            case "min" | "max":
                return self._extreme(operation, operands)
            case "+" | "-":
                return self._add(operation, *operands)
            case "date":
                return self._date(*operands)
            case "missing":
                value = operands[0].value
                return self._number(call("coalesce", call("*", 0.0, value), 1.0))
        if operation in COMPARISONS:
            return self._compare(operation, *operands)
        if operation in calendar.DATE_FUNCTIONS:
            dates = (_as_date(operand, operation).value for operand in operands)
            return self._number(calendar.DATE_FUNCTIONS[operation](self.let, *dates))
        numbers = [_require(operand, NUMBER, operation).value for operand in operands]
        return self._number(self._calculate(operation, numbers))

    def as_column(self, operand: Operand) -> Operand:
        """Return a result as a column holds it: overflows and unknown labels become blanks."""
        value = operand.value
        if operand.type is LABEL:
            value = When(value, "<", float(len(operand.labels)), value, None)
        elif operand.type is DATE:
            in_range = When(value, "<", calendar.LAST_DAY, value, None)
            value = When(value, "<", calendar.FIRST_DAY, None, in_range)
        else:
            value = When(call("abs", value), "<=", sys.float_info.max, value, None)
        return replace(operand, value=self.let(value), type=operand.type or NUMBER)

    def recode(self, operand: Operand, labels: Sequence[str], notation: str) -> Expression:
        """Return a label's position in `labels`, which is `len(labels)` if it is none of them."""
        if operand.labels == tuple(labels):
            return operand.value
        positions = np.nan_to_num(match_texts(operand.labels, labels, notation), nan=len(labels))
        return self._look_up(operand, [*positions.tolist(), float(len(labels))])

    def _number(self, expression: Expression) -> Operand:
        return Operand(self.let(expression))

    def _look_up(self, operand: Operand, entries: Sequence[float | None]) -> Expression:
        """Return the entry at the position that the operand holds."""
        position = operand.value
        if isinstance(position, str):
            return self.let(Lookup(position, tuple(entries)))
        return entries[int(position)] if isinstance(position, float) else None

    def _calculate(self, operation: str, values: Sequence[Expression]) -> Expression:
        """Return the expression for an operation on numbers."""
        first, last = values[0], values[-1]
        match operation:
            case "/":
                return call("/", first, self.let(When(last, "=", 0.0, None, last)))
            case "^":
                return self._power(first, last)
            case "negate":
                return call("-", 0.0, first)
            case "ln":
                return call("ln", When(0.0, "<", first, first, None))
            case "round":
                return self._round(first, last if len(values) > 1 else 0.0)
            case "not":
                return When(first, "=", 0.0, 1.0, 0.0)
            case "and" | "or":
                return _join_conditions(operation, first, last)
        return call(operation, *values)

    def _power(self, base: Expression, exponent: Expression) -> Expression:
        """Return a power, which is unknown where it does not exist or is too large.

        A negative base needs a whole exponent, and a base of 0 one that is not negative.
        """
        if_negative = When(call("floor", exponent), "=", exponent, base, None)
        if_zero = When(exponent, "<", 0.0, None, base)
        allowed = self.let(When(base, "<", 0.0, if_negative, When(base, "=", 0.0, if_zero, base)))
        # Databases stop with an error at a result that is too large or too small to hold.
        log_of_base = call("ln", When(allowed, "=", 0.0, 1.0, call("abs", allowed)))
        log = self.let(call("*", exponent, log_of_base))
        unless_tiny = When(log, "<", -_LARGEST_EXPONENT, 1.0, allowed)
        safe = self.let(When(_LARGEST_EXPONENT, "<", log, None, unless_tiny))
        # pow gives 1 for an unknown to the power of 0, but this factor is unknown too.
        factor = When(log, "<", -_LARGEST_EXPONENT, 0.0, 1.0)
        return call("*", call("pow", safe, exponent), factor)

    def _round(self, value: Expression, decimals: Expression) -> Expression:
        """Round a half away from zero, as spreadsheets do."""
        if not (isinstance(decimals, float) and decimals % 1 == 0):
            raise InputError("“round” takes a whole number of decimals, as in round(price, 2).")
        if abs(decimals) > _MOST_DECIMALS:
            raise InputError(f"“round” takes at most {_MOST_DECIMALS} decimals.")
        scale, unscale = ("*", "/") if decimals >= 0 else ("/", "*")
        power = 10.0 ** abs(decimals)
        whole = call("floor", call("+", call(scale, call("abs", value), power), _HALF))
        return call("*", When(value, "<", 0.0, -1.0, 1.0), call(unscale, whole, power))

    def _add(self, sign: str, left: Operand, right: Operand) -> Operand:
        """Add or subtract. A number moves a date by days, and two dates differ by a number."""
        result = NUMBER
        if left.type is DATE and sign == "-" and right.type in (DATE, LABEL):
            right = _as_date(right, sign)
        elif right.type is DATE and sign == "-":
            left = _as_date(left, sign)
        elif DATE in (left.type, right.type):
            _require(right if left.type is DATE else left, NUMBER, sign)
            result = DATE
        else:
            _require(left, NUMBER, sign)
            _require(right, NUMBER, sign)
        is_open = result is NUMBER and None in (left.type, right.type)
        return Operand(self.let(call(sign, left.value, right.value)), None if is_open else result)

    def _extreme(self, operation: str, operands: Sequence[Operand]) -> Operand:
        """Apply `min` or `max` to numbers or to dates."""
        if any(operand.type is DATE for operand in operands):
            operands = [_as_date(operand, operation) for operand in operands]
        else:
            operands = [_require(operand, NUMBER, operation) for operand in operands]
        values = [operand.value for operand in operands]
        is_fixed = not any(isinstance(value, str) for value in values)
        steps = Steps() if is_fixed else self.steps
        result = steps.extreme(self._hint, values, greatest=operation == "max")
        return Operand(_fixed(steps, result) if is_fixed else result, _common_type(operands))

    def _choose(self, condition: Operand, then: Operand, otherwise: Operand) -> Operand:
        """Apply `if`. Where it gives labels, those of both branches are merged into one list."""
        test = _require(condition, NUMBER, "if").value
        types = {then.type, otherwise.type} - {None}
        if DATE in types:
            then, otherwise = _as_date(then, "if"), _as_date(otherwise, "if")
        elif len(types) > 1:
            raise InputError(
                "“if” gives a label in one case and a number in the other. Put both in quotes, "
                "or write blank for no value."
            )
        if LABEL not in types:
            chosen = When(test, "=", 0.0, otherwise.value, then.value)
            return Operand(self.let(chosen), _common_type([then, otherwise]))
        key_of = key_for(_notation(then) or _notation(otherwise))
        by_key: dict[str, str] = {}
        for label in (*then.labels, *otherwise.labels):
            by_key.setdefault(key_of(label), label)
        position_of = {key: float(position) for position, key in enumerate(by_key)}
        then_value, otherwise_value = (
            self._look_up(
                branch, [*(position_of[key_of(text)] for text in branch.labels), float(len(by_key))]
            )
            for branch in (then, otherwise)
        )
        chosen = When(test, "=", 0.0, otherwise_value, then_value)
        columns = then.label_columns | otherwise.label_columns
        return Operand(self.let(chosen), LABEL, tuple(by_key.values()), None, columns)

    def _compare(self, comparison: str, left: Operand, right: Operand) -> Operand:
        """Compare two numbers, dates or labels, to give 1 or 0."""
        if BLANK in (left, right):
            raise InputError("To test for a blank, write missing(column).")
        if None in (left.type, right.type) and LABEL in (left.type, right.type):
            return Operand(None)
        left, right = self._as_comparable(left, right), self._as_comparable(right, left)
        if left.type is not LABEL:
            return self._number(_comparison(comparison, left.value, right.value))
        if comparison not in ("=", "<>"):
            name = _name(left if left.spec else right)
            raise InputError(f"{name} holds labels, which have no order. Compare with = or <>.")
        if left.text is not None:
            left, right = right, left
        self._want(left, right.labels)
        self._want(right, left.labels)
        other = float(len(left.labels))
        position = self.recode(right, left.labels, _notation(left))
        same, different = (1.0, 0.0) if comparison == "=" else (0.0, 1.0)
        if right.text is None:  # two labels that are both unknown may or may not be the same
            if_equal: Expression = When(position, "=", other, None, same)
        else:
            if_equal = different if position == other else same
            self._check_text(left, right.text, is_absent=position == other)
        return self._number(When(left.value, "=", position, if_equal, different))

    def _as_comparable(self, operand: Operand, other: Operand) -> Operand:
        """Read a fixed value as the other side's type, or take a moment by its day."""
        is_fixed = isinstance(operand.value, float)
        if operand.type is DATE and not is_fixed:
            day = read_iso_date(other.text) if other.text else other.value
            if isinstance(day, float) and day % 1 == 0:  # a day includes all of its hours
                return replace(operand, value=self.let(call("floor", operand.value)))
        if operand.type is other.type or None in (operand.type, other.type):
            return operand
        if other.type is DATE:
            return _as_date(operand, "a comparison with a date")
        if operand.type is DATE or (isinstance(other.value, float) and not is_fixed):
            return operand  # it is for the other side to fit
        if operand.text is not None:
            return Operand(_read_number(operand.text, other))
        if isinstance(operand.value, float) and operand.type is NUMBER:
            return other if other.text else text_operand(spell_number(operand.value))
        raise InputError(
            f"{_name(operand)} is {_KINDS[operand.type or NUMBER]} and {_name(other)} is "
            f"{_KINDS[other.type or NUMBER]}, so they cannot be compared."
        )

    def _check_text(self, column: Operand, text: str, is_absent: bool) -> None:
        """Record a text that a column lacks. Raise InputError if that text is read as a blank."""
        if is_absent and is_missing_label(label_key(text)):
            raise InputError(f"{quote(text)} is read as a blank. To test for one, write missing().")
        if is_absent and column.spec:
            self.absent_labels.append((column.spec.name, text))

    def _want(self, operand: Operand, labels: Iterable[str]) -> None:
        """Record that the operand's columns must be able to recognise these labels."""
        for column in operand.label_columns:
            self.wanted_labels[column] += labels

    def _date(self, year: Operand, month: Operand, day: Operand) -> Operand:
        parts = [self._date_part(year), self._date_part(month, True), self._date_part(day)]
        return Operand(self.let(calendar.make_date(self.let, *parts)), DATE)

    def _date_part(self, part: Operand, is_month: bool = False) -> Expression:
        """Read a number, which may be held as a label such as 07 or July."""
        if part.type is not LABEL:
            return _require(part, NUMBER, "date").value
        numbers = read_numbers(as_cells(list(part.labels)), ".")
        if np.isfinite(numbers).any():  # later cases may have other months and days than these
            self._want(part, map(str, [*range(1, 32), *range(1900, 2200)]))
        if is_month:
            words = ["".join(WORD.findall(label.casefold())) for label in part.labels]
            months = {word: month for word, month in find_calendar(words).items() if month}
            self._want(part, [*months, *(f"{word}." for word in months)])
            numbers = np.where(
                np.isnan(numbers), [months.get(word, np.nan) for word in words], numbers
            )
        if part.labels and np.isnan(numbers).all():
            wanted = "a month, as a name or a number" if is_month else "a number"
            raise InputError(f"“date” needs {wanted}, and {_name(part)} is none.")
        entries = [None if math.isnan(number) else number for number in numbers.tolist()]
        return self._look_up(part, [*entries, None])


def _fixed(steps: Steps, result: Expression) -> float | None:
    """Work out a result that reads no column. None is the unknown value."""
    value = float(evaluate(steps, {}, [result])[0][0])
    return None if math.isnan(value) else value


def _comparison(comparison: str, left: Expression, right: Expression) -> When:
    return {
        "<": When(left, "<", right, 1.0, 0.0),
        "<=": When(left, "<=", right, 1.0, 0.0),
        ">": When(right, "<", left, 1.0, 0.0),
        ">=": When(right, "<=", left, 1.0, 0.0),
        "=": When(left, "=", right, 1.0, 0.0),
        "<>": When(left, "=", right, 0.0, 1.0),
    }[comparison]


def _join_conditions(operation: str, left: Expression, right: Expression) -> When:
    """Join two conditions by "and" or "or".

    One side can settle the result although the other is unknown, as in SQL.
    """
    zero_or_unknown = call("*", call("*", 0.0, left), right)
    if operation == "or":
        if_left_fails = When(call("coalesce", right, 0.0), "=", 0.0, zero_or_unknown, 1.0)
        return When(call("coalesce", left, 0.0), "=", 0.0, if_left_fails, 1.0)
    one_or_unknown = call("+", zero_or_unknown, 1.0)
    unless_left_fails = When(call("coalesce", right, 1.0), "=", 0.0, 0.0, one_or_unknown)
    return When(call("coalesce", left, 1.0), "=", 0.0, 0.0, unless_left_fails)


def _common_type(operands: Iterable[Operand]) -> ColumnType | None:
    return next((operand.type for operand in operands if operand.type), None)


def _notation(operand: Operand) -> str:
    return operand.spec.notation if operand.spec and operand.type is LABEL else ""


def _name(operand: Operand) -> str:
    """Name an operand for an error message."""
    if operand.spec:
        return quote(operand.spec.name)
    if isinstance(operand.value, float) and operand.type is not DATE:
        return quote(operand.text or spell_number(operand.value))
    return "a part of the formula"


def _require(operand: Operand, wanted: ColumnType, operation: str) -> Operand:
    """Return the operand if it fits the wanted type, or else raise InputError with a hint."""
    if operand.type in (wanted, None):
        return operand
    if wanted is DATE:
        hint = 'Write a date as "2025-12-31", or make one with date(year, month, day).'
    elif operand.type is DATE:
        hint = "For the days between two dates, write days(from, to)."
    else:
        hint = 'To test for a label, compare with it in quotes, as in job = "clerk".'
    if operand.spec:
        hint += f" If the column holds {wanted}s, set its type (--type)."
    subject = {"negate": "“-”"}.get(operation, operation if " " in operation else quote(operation))
    kind = _KINDS[operand.type or NUMBER]
    message = f"{subject} needs {_KINDS[wanted]}, but {_name(operand)} is {kind}. {hint}"
    raise InputError(message[0].upper() + message[1:])


def _as_date(operand: Operand, operation: str) -> Operand:
    """Return the operand as a date, reading a text such as "2025-12-31", or raise InputError."""
    if operand.text is not None and not math.isnan(days := read_iso_date(operand.text)):
        return Operand(days, DATE)
    return _require(operand, DATE, operation)


def _read_number(text: str, column: Operand) -> float:
    """Read a text such as "36 months" as the column that it is compared with would be read."""
    units = column.spec.units if column.spec else ()
    value = float(read_quantities(as_cells([text]), ".", units).values[0])
    if math.isnan(value):
        raise InputError(f"{_name(column)} holds numbers, and {quote(text)} is not one.")
    return value

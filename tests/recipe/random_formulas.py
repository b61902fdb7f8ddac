"""Random formulas, each with a naive twin that works it out for one row in plain Python."""

import datetime
import math
import operator
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd

JOBS = ["clerk", "farmer", "nurse", "O'Neil", "pilot"]
MONTHS = ["January", "February", "March", "April", "May", "June", "July"]
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EQUALITIES = {"=": operator.eq, "<>": operator.ne}


def cases(rows, seed, is_new=False):
    """Numbers in eighths, which every engine holds exactly. New cases have unseen labels."""
    random = np.random.default_rng(seed)

    def with_gaps(values):
        return pd.Series(values).mask(random.random(rows) < 0.12)

    def dates():
        minutes = pd.to_timedelta(random.integers(0, 4 * 365 * 24, rows) * 60 + 30, "min")
        return with_gaps(pd.Timestamp("2019-11-20") + minutes)

    return pd.DataFrame(
        {
            "a": with_gaps(random.integers(-24, 25, rows) / 8),
            "b": with_gaps(random.integers(-2, 4, rows)),
            "day no": with_gaps(random.integers(25, 33, rows)),
            "job": with_gaps(random.choice(JOBS + ["chef", "CLERK"] * is_new, rows)),
            "old_job": with_gaps(random.choice([*JOBS[1:], "miner"], rows)),
            "month": with_gaps(random.choice(MONTHS + ["December"] * is_new, rows)),
            "start": dates(),
            "end": dates(),
        }
    )


def rows_of(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def strict(function):
    """A blank operand, or no finite result, gives a blank."""

    def apply(*values):
        try:
            result = None if None in values else function(*values)
        except (ArithmeticError, ValueError):
            return None
        return None if isinstance(result, complex) else result

    return apply


def _join(settles):
    def apply(*values):
        truths = [None if value is None else bool(value) for value in values]
        return settles if settles in truths else None if None in truths else not settles

    return apply


def _choose(test, then, otherwise):
    return None if test is None else then if test else otherwise


def _round(value):
    return float(Decimal(f"{value:.9f}").quantize(Decimal("0.1"), ROUND_HALF_UP))


def _date(month, day):
    return datetime.datetime(2024, datetime.datetime.strptime(month, "%B").month, int(day))


class Formulas:
    """Each method returns a formula's text, and a function from a row to its value."""

    def __init__(self, seed):
        self._random = np.random.default_rng(seed)

    def any(self, depth=3):
        return self._pick([self.number, self.number, self.condition, self.label, self.date])(depth)

    def number(self, depth):
        if depth == 0:
            fixed = self._pick([0, 2, 0.5, 3])
            names = "a", "a", "b", "day no"
            return self._pick([*map(self._column, names), (str(fixed), lambda row: fixed)])
        sign, number, date = self._pick(list(_ARITHMETIC)), self.number, self.date
        forms = [
            (f"({{}} {sign} {{}})", strict(_ARITHMETIC[sign]), number, number),
            (f"({{}} {sign} {{}})", strict(_ARITHMETIC[sign]), number, number),
            ("({} / {})", strict(operator.truediv), number, lambda _: self._column("b")),
            ("({})^2", strict(lambda value: value**2), number),
            ("min({}, {})", strict(min), number, number),
            ("max({}, {}, 1)", strict(lambda *values: max(*values, 1)), number, number),
            ("abs({})", strict(abs), number),
            ("floor({})", strict(math.floor), lambda _: self._column("a")),
            ("round({}, 1)", strict(_round), number),
            ("ln({})", strict(math.log), lambda _: self._column("a")),
            ("if({}, {}, {})", _choose, self.condition, number, number),
            ("if({}, blank, {})", lambda t, v: _choose(t, None, v), self.condition, number),
            ("days({}, {})", strict(lambda a, b: (b.date() - a.date()).days), date, date),
            ("year({})", strict(lambda day: day.year), date),
            ("month({})", strict(lambda day: day.month), date),
            ("weekday({})", strict(lambda day: day.weekday()), date),
        ]
        return self._build(self._pick(forms), depth)

    def condition(self, depth):
        order, equality = self._pick(list(_ORDERS)), self._pick(list(_EQUALITIES))
        job = self._pick([*JOBS, "chef"])
        same = strict(lambda a, b: _EQUALITIES[equality](a.strip().lower(), b.strip().lower()))
        leaf, turn_of_year = (lambda _: self.number(0)), datetime.date(2021, 12, 31)
        forms = [
            (f"({{}} {order} {{}})", strict(_ORDERS[order]), leaf, leaf),
            (f"({{}} {equality} {{}})", strict(_EQUALITIES[equality]), leaf, leaf),
            (f'({{}} {equality} "{job}")', lambda a: same(a, job), lambda _: self._column("job")),
            (
                f"({{}} {equality} {{}})",
                same,
                lambda _: self._column("job"),
                lambda _: self._column("old_job"),
            ),
            (
                f'({{}} {order} "2021-12-31")',
                strict(lambda day: _ORDERS[order](day.date(), turn_of_year)),
                lambda _: self._column("start"),
            ),
            ("missing({})", lambda value: value is None, self.number),
            ("missing({})", lambda value: value is None, lambda _: self._column("job")),
        ]
        if depth:
            forms += [
                ("({} and {})", _join(False), self.condition, self.condition),
                ("({} or {})", _join(True), self.condition, self.condition),
                ("(not {})", strict(operator.not_), self.condition),
            ] * 2
        return self._build(self._pick(forms), depth)

    def label(self, depth):
        if depth == 0:
            text = self._pick(["high", "low", "nurse"])
            return self._pick([(f'"{text}"', lambda row: text), self._column("old_job")])
        return self._build(
            ("if({}, {}, {})", _choose, self.condition, self.label, self.label), depth
        )

    def date(self, depth):
        if depth == 0:
            return self._column(self._pick(["start", "end"]))
        month, day = (lambda _: self._column("month")), (lambda _: self._column("day no"))
        forms = [
            ("date(2024, {}, {})", strict(_date), month, day),
            ("({} + 45)", strict(lambda moment: moment + datetime.timedelta(45)), self.date),
            ("max({}, {})", strict(max), self.date, self.date),
            ("if({}, {}, {})", _choose, self.condition, self.date, self.date),
        ]
        return self._build(self._pick(forms), depth)

    def _build(self, form, depth):
        template, function, *makers = form
        texts, twins = zip(*(make(max(depth - 1, 0)) for make in makers), strict=True)
        return template.format(*texts), lambda row: function(*(twin(row) for twin in twins))

    def _column(self, name):
        return f"[{name}]", operator.itemgetter(name)

    def _pick(self, choices):
        return choices[self._random.integers(len(choices))]

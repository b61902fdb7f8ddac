"""The calendar as arithmetic on days since 1970, so that every export can work it out.

Years are counted from March, which puts the leap day last.
"""

from collections.abc import Callable

from csdesk.engine.data.recipe.expressions import Expression, When, call, total

Let = Callable[[Expression], Expression]  # it names a value that is read more than once

FIRST_DAY = -719_162.0  # the start of the year 1
LAST_DAY = 2_932_897.0  # the end of the year 9999
_MARCH_OF_YEAR_ZERO = 719_468.0  # days before 1970
_DAYS_IN_400_YEARS = 146_097.0
_DAYS_IN_4_YEARS = 1461.0


def make_date(let: Let, year: Expression, month: Expression, day: Expression) -> Expression:
    """Return the date, which is unknown if there is no such day or the year lacks its century."""
    year = let(_if_whole(year, 1000.0, 9999.0))
    month = let(_if_whole(month, 1.0, 12.0))
    day = let(_if_whole(day, 1.0, 31.0))
    date = let(call("+", _first_of_month(let, year, month), call("-", day, 1.0)))
    next_month = let(_first_of_month(let, year, let(call("+", month, 1.0))))
    return When(date, "<", next_month, date, None)


def _if_whole(value: Expression, least: float, most: float) -> Expression:
    """Return the value if it is a whole number within these bounds, and otherwise unknown."""
    whole = When(call("floor", value), "=", value, value, None)
    return When(value, "<", least, None, When(value, "<=", most, whole, None))


def _first_of_month(let: Let, year: Expression, month: Expression) -> Expression:
    years = let(call("-", year, When(month, "<", 3.0, 1.0, 0.0)))
    months = let(call("+", month, When(month, "<", 3.0, 9.0, -3.0)))
    leap_days = call("-", _quotient(years, 4.0), _quotient(years, 100.0))
    days_since_march = _quotient(call("+", call("*", 153.0, months), 2.0), 5.0)
    terms = call("*", 365.0, years), leap_days, _quotient(years, 400.0), days_since_march
    return call("-", total(terms), _MARCH_OF_YEAR_ZERO)


def _quotient(value: Expression, divisor: float) -> Expression:
    return call("floor", call("/", value, divisor))


def _remainder(value: Expression, divisor: float) -> Expression:
    return call("-", value, call("*", _quotient(value, divisor), divisor))


def _years_and_months(let: Let, date: Expression) -> tuple[Expression, Expression]:
    """Return the year that began in March, and the months since then."""

    def in_quarter_days(days: Expression) -> Expression:
        return let(call("+", call("*", 4.0, days), 3.0))

    of_era = in_quarter_days(call("+", call("floor", date), _MARCH_OF_YEAR_ZERO))
    of_century = in_quarter_days(_quotient(_remainder(of_era, _DAYS_IN_400_YEARS), 4.0))
    day_of_year = let(_quotient(_remainder(of_century, _DAYS_IN_4_YEARS), 4.0))
    centuries = call("*", 100.0, _quotient(of_era, _DAYS_IN_400_YEARS))
    years = call("+", centuries, _quotient(of_century, _DAYS_IN_4_YEARS))
    return years, let(_quotient(call("+", call("*", 5.0, day_of_year), 2.0), 153.0))


def _year(let: Let, date: Expression) -> Expression:
    years, months = _years_and_months(let, date)
    return call("+", years, When(months, "<", 10.0, 0.0, 1.0))


def _month(let: Let, date: Expression) -> Expression:
    _, months = _years_and_months(let, date)
    return call("+", months, When(months, "<", 10.0, 3.0, -9.0))


def _days(_: Let, start: Expression, end: Expression) -> Expression:
    """Return the calendar days from one date to another, whatever their times of day."""
    return call("-", call("floor", end), call("floor", start))


def _cycle(per_day: float, shift: float, period: float) -> Callable[[Let, Expression], Expression]:
    """Make the function `floor(date * per_day + shift)` modulo `period`, as for a weekday."""

    def position_in_cycle(let: Let, date: Expression) -> Expression:
        return _remainder(let(call("floor", call("+", call("*", date, per_day), shift))), period)

    return position_in_cycle


DATE_FUNCTIONS: dict[str, Callable[..., Expression]] = {
    "days": _days,
    "year": _year,
    "month": _month,
    "weekday": _cycle(1.0, 3.0, 7.0),  # 1970 began on a Thursday
    "season": _cycle(1.0, 0.0, 365.25),
    "hour": _cycle(24.0, 1e-6, 24.0),  # the shift makes up for rounding on the hour
}

"""Names and numbers as they appear in sentences."""

import math
import re
import statistics
import unicodedata
from collections.abc import Callable, Iterable
from typing import SupportsFloat

_LONGEST_QUOTE = 60
_MOST_LISTED = 8

# For the whole process, like C's locale. Only the window sets them.
_marks = {ord("."): ".", ord(","): ","}

QUOTED = re.compile("“[^“”]*”")  # what `quote` writes


def use_marks(decimal: str, thousands: str) -> None:
    _marks.update({ord("."): decimal, ord(","): thousands})


def decimal_mark() -> str:
    return _marks[ord(".")]


def figure(value: SupportsFloat, spec: str = ",") -> str:
    """As `format`, with the user's marks. Every number that is meant for a person comes by here."""
    return with_marks(format(value, spec))


def with_marks(digits: str) -> str:
    return digits.translate(_marks)


def quote(text: str) -> str:
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 1] + "…"
    return f"“{text}”"


def listing(names: Iterable[str]) -> str:
    """“a”, “b” and “c”, cut short when there are many."""
    every = list(names)
    parts = list(map(quote, every[: _MOST_LISTED + 1]))
    if len(every) > len(parts):
        parts[-1] = f"{figure(len(every) - _MOST_LISTED)} more"
    return " and ".join([", ".join(parts[:-1]), parts[-1]]) if len(parts) > 1 else "".join(parts)


def count(number: float, singular: str, plural: str = "") -> str:
    """A number with its noun. Weighted cases can be a fraction."""
    digits = figure(number, ".2g" if 0 < number < 10 else ",.0f")
    return f"{digits} {singular if number == 1 else plural or singular + 's'}"


def amount(value: float, unit: str = "") -> str:
    """A sum such as -€12.50 or 3 hours."""
    return amounts_like([value], unit)(value)


def exact_amount(value: float, unit: str = "") -> str:
    """A sum that the user typed, which keeps its cents however large it is."""
    return amounts_like([value % 1000], unit)(value)


def amounts_like(values: Iterable[float], unit: str = "") -> Callable[[float], str]:
    """Spells sums that stand together, all with the same decimals."""
    decimals = decimals_for(values, unit)

    def spell(value: float) -> str:
        if not math.isfinite(value):
            return "n/a"
        digits = figure(value, f"z,.{decimals}f")
        if is_currency(unit):
            return f"-{unit}{digits[1:]}" if digits.startswith("-") else unit + digits
        return f"{digits} {unit}".rstrip()

    return spell


def decimals_for(values: Iterable[float], unit: str = "") -> int:
    """None for sums that are whole or large, else cents, or more where those would say little."""
    sizes = [abs(each) for each in values if math.isfinite(each) and abs(each) >= 1e-9]
    if all(abs(each - round(each)) < 1e-9 for each in sizes):
        return 0
    usual = statistics.median_high(sizes)
    digits = 2 if is_currency(unit) else 3
    return 0 if usual >= 1000 else max(2, digits - 1 - math.floor(math.log10(usual)))


def is_currency(unit: str) -> bool:
    return bool(unit) and unicodedata.category(unit[-1]) == "Sc"


def file_size(size: float) -> str:
    """A size in kB, MB or GB, to about two significant digits."""
    power = 3 if size >= 1e9 else 2 if size >= 1e6 else 1
    value, unit = size / 1000**power, ("kB", "MB", "GB")[power - 1]
    return f"{figure(value, '.1f' if value < 10 else ',.0f')} {unit}"


def duration(seconds: float) -> str:
    """A time in rounded seconds, minutes or hours."""
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    if seconds < 5400:
        return count(round(seconds / 60), "minute")
    return f"{figure(seconds / 3600, '.1f')} hours"


def percent(share: float) -> str:
    """One decimal, or two significant digits for a share that would otherwise read as zero."""
    if 0 < abs(share) < 0.01:
        return figure(share, f".{-1 - math.floor(math.log10(abs(share)))}%")
    return with_marks(f"{share:.1%}".replace(".0%", "%"))


def percents_like(shares: Iterable[float]) -> Callable[[float], str]:
    """Spells shares that stand together, all with the same decimals."""
    decimals = percent_decimals(shares)
    return lambda share: figure(share, f".{decimals}%") if math.isfinite(share) else "n/a"


def percent_decimals(shares: Iterable[float]) -> int:
    """One, or up to three where most of the shares would otherwise read as zero."""
    usual = statistics.median_high([each for each in shares if each > 0] or [1])
    return min(3, max(1, -1 - math.floor(math.log10(usual))))


def roughly(value: float, unit: str = "") -> str:
    return amount(two_digits(value), unit)


def two_digits(value: float) -> float:
    """For a yearly total, which is no surer than that."""
    return float(f"{value:.2g}")

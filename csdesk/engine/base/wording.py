"""Names and numbers as they appear in sentences."""

import math
import re
import statistics
import unicodedata
from collections.abc import Callable, Iterable
from typing import SupportsFloat

_LONGEST_QUOTE = 60
_MOST_LISTED = 8

# The decimal and thousands marks hold for the whole process, like C's locale. Only the window sets
# them.
_marks = {ord("."): ".", ord(","): ","}

QUOTED = re.compile("“[^“”]*”")  # what `quote` writes


def use_marks(decimal: str, thousands: str) -> None:
    """Set the decimal and thousands marks with which the whole process shows numbers."""
    _marks.update({ord("."): decimal, ord(","): thousands})


def decimal_mark() -> str:
    """Return the decimal mark with which numbers are shown."""
    return _marks[ord(".")]


def figure(value: SupportsFloat, spec: str = ",") -> str:
    """Format a number as `format` does, but with the user's marks.

    Every number that is meant for a person comes by here.
    """
    return with_marks(format(value, spec))


def with_marks(digits: str) -> str:
    """Replace the points and commas in a formatted number with the user's marks."""
    return digits.translate(_marks)


def quote(text: str) -> str:
    """Put a text in curly quotation marks, and shorten it if it is long."""
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 1] + "…"
    return f"“{text}”"


def listing(names: Iterable[str], joint: str = "and") -> str:
    """Quote and join names, as in “a”, “b” and “c”. A long list ends with how many more it has."""
    all_names = list(names)
    parts = list(map(quote, all_names[: _MOST_LISTED + 1]))
    if len(all_names) > len(parts):
        parts[-1] = f"{figure(len(all_names) - _MOST_LISTED)} more"
    return f"{', '.join(parts[:-1])} {joint} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def count(number: float, singular: str, plural: str = "") -> str:
    """Spell a number with its noun, as in "3 rows". Weighted cases can be a fraction."""
    digits = figure(number, ".2g" if 0 < number < 10 else ",.0f")
    return f"{digits} {singular if number == 1 else plural or singular + 's'}"


def amount(value: float, unit: str = "") -> str:
    """Spell a sum with its unit, such as -€12.50 or 3 hours."""
    return amounts_like([value], unit)(value)


def exact_amount(value: float, unit: str = "") -> str:
    """Spell a sum that the user typed, which keeps its cents however large it is."""
    return amounts_like([value % 1000], unit)(value)


def amounts_like(values: Iterable[float], unit: str = "") -> Callable[[float], str]:
    """Return a function that spells sums with the decimals that suit all these values."""
    decimals = decimals_for(values, unit)

    def spell(value: float) -> str:
        if not math.isfinite(value):
            return "n/a"
        return _with_unit(figure(value, f"z,.{decimals}f"), unit)

    return spell


def _with_unit(digits: str, unit: str) -> str:
    """Put a currency's sign before the digits, or any other unit after them."""
    if is_currency(unit):
        return f"-{unit}{digits[1:]}" if digits.startswith("-") else unit + digits
    return f"{digits} {unit}".rstrip()


def decimals_for(values: Iterable[float], unit: str = "") -> int:
    """Return how many decimals to show for these sums.

    Whole or large sums get none. Others get two, or more where two would say little.
    """
    sizes = [abs(value) for value in values if math.isfinite(value) and abs(value) >= 1e-9]
    if all(abs(size - round(size)) < 1e-9 for size in sizes):
        return 0
    median = statistics.median_high(sizes)
    digits = 2 if is_currency(unit) else 3
    return 0 if median >= 1000 else max(2, digits - 1 - math.floor(math.log10(median)))


def is_currency(unit: str) -> bool:
    """Return whether a unit ends in a currency's sign, as € and NT$ do."""
    return bool(unit) and unicodedata.category(unit[-1]) == "Sc"


def file_size(size: float) -> str:
    """Spell a number of bytes in kB, MB or GB, to about two significant digits."""
    power = 3 if size >= 1e9 else 2 if size >= 1e6 else 1
    value = size / 1000**power
    unit = ("kB", "MB", "GB")[power - 1]
    return f"{figure(value, '.1f' if value < 10 else ',.0f')} {unit}"


def duration(seconds: float) -> str:
    """Spell a time in rounded seconds, minutes or hours."""
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    if seconds < 5400:
        return count(round(seconds / 60), "minute")
    return f"{figure(seconds / 3600, '.1f')} hours"


def percent(share: float) -> str:
    """Spell a share as a percentage with at most one decimal.

    A share below 1% gets two significant digits, so that it does not read as zero.
    """
    if 0 < abs(share) < 0.01:
        return figure(share, f".{-1 - math.floor(math.log10(abs(share)))}%")
    return with_marks(f"{share:.1%}".replace(".0%", "%"))


def percents_like(shares: Iterable[float]) -> Callable[[float], str]:
    """Return a function that spells percentages with the decimals that suit all these shares."""
    decimals = percent_decimals(shares)
    return lambda share: figure(share, f".{decimals}%") if math.isfinite(share) else "n/a"


def percent_decimals(shares: Iterable[float]) -> int:
    """Return how many decimals to show for these shares as percentages.

    It is one, or up to three where most of the shares would otherwise read as zero.
    """
    median = statistics.median_high([share for share in shares if share > 0] or [1])
    return min(3, max(1, -1 - math.floor(math.log10(median))))


def step_of(value: float, digits: int = 2) -> float:
    """Return the place value of the last of a number's first few digits."""
    size = abs(float(f"{value:.{digits}g}"))
    return 10.0 ** (math.floor(math.log10(size)) - digits + 1) if 0 < size < math.inf else 1.0


def amounts_to_step(step: float, unit: str = "") -> Callable[[float], str]:
    """Return a function that spells sums rounded to a step, in millions or billions if large."""

    def spell(value: float) -> str:
        if not math.isfinite(value):
            return "n/a"
        rounded = round(value / step) * step
        size, suffix = 1.0, ""
        for large, letter in ((1e6, "M"), (1e9, "B")):
            if abs(rounded) >= large and step >= large / 100:
                size, suffix = large, letter
        decimals = max(0, round(-math.log10(step / size)))
        if decimals == 1 and not suffix and is_currency(unit):
            decimals = 2
        digits = figure(rounded / size, f"z,.{decimals}f") + suffix if rounded else "0"
        return _with_unit(digits, unit)

    return spell


def with_sign(spelled: str) -> str:
    """Put a plus in front of a sum or a count that is above 0."""
    is_above_zero = not spelled.startswith("-") and re.search("[1-9]", spelled)
    return f"+{spelled}" if is_above_zero else spelled


def plural_of(noun: str) -> str:
    """Return an English noun's plural. The noun may bring its own, as in “child/children”."""
    singular, _, plural = noun.partition("/")
    if plural or singular.endswith("person"):
        return plural.strip() or f"{singular.removesuffix('person')}people"
    if re.search("[^aeiou]y$", singular):
        return f"{singular[:-1]}ies"
    return singular + ("es" if re.search("(s|x|z|ch|sh)$", singular) else "s")


def capitalised(text: str) -> str:
    """Start with a capital, and leave the other letters as they are."""
    return text[:1].upper() + text[1:]

"""The names of months and weekdays, in the languages of the Unicode locale data."""

import re
from collections.abc import Iterable
from functools import cache

# Where two languages both fit, the earlier is taken.
LANGUAGES = (
    "en de fr es it pt nl sv da nb fi pl cs sk hu ro tr ru uk bg el id ms ca hr sl sr_Latn lt lv "
    "et ar he hi"
)
# What may stand between the parts of a date.
_FILLERS = {"st", "nd", "rd", "th", "of", "de", "del", "er", "den", *"drгр年月日년월일"}
NO_MONTH = 0

WORD = re.compile(r"[^\W\d_]+")


def find_calendar(words: Iterable[str]) -> dict[str, int]:
    """Return the month of each word in the language that knows the most of these words.

    Weekdays and fillers, such as "of", have `NO_MONTH`.
    """
    wanted = set(words) - _FILLERS
    best: dict[str, int] = {}
    most_known = 0
    for language in LANGUAGES.split():
        if most_known == len(wanted):
            break
        names = _names(language)
        if (known := len(wanted & names.keys())) > most_known:
            most_known, best = known, names
    return dict.fromkeys(_FILLERS, NO_MONTH) | best


@cache
def _names(language: str) -> dict[str, int]:
    """Return one language's words for months with their numbers, and weekdays with `NO_MONTH`."""
    from babel import Locale

    locale = Locale.parse(language)
    weekdays: dict[str, int] = {}
    months: dict[str, int] = {}
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for name in locale.days[context][width].values():
                weekdays |= dict.fromkeys(WORD.findall(name.casefold()), NO_MONTH)
            for number, name in locale.months[context][width].items():
                months |= dict.fromkeys(WORD.findall(name.casefold())[-1:], number)
    # Programs shorten names in their own ways: Sept, Mär, Mrz.
    for name, number in list(months.items()):
        for stem in (name[:3], name[:4]):
            if all(
                other_number == number
                for other_name, other_number in months.items()
                if other_name.startswith(stem)
            ):
                months[stem] = number
    return weekdays | months | ({"mrz": 3} if language == "de" else {})

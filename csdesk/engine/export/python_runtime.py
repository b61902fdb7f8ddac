"""The fixed part of an exported Python file. It needs only the standard library."""

import argparse
import csv
import datetime
import math
import os
import re
import sys
import unicodedata
from collections.abc import Callable
from typing import Any

UNKNOWN = math.nan
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
CLOCK = r"(\d+):([0-5]\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
ZONE = r" ?(z|utc|([+-])(\d\d):?(\d\d)?)"


def plain(value: Any) -> str:
    """Return a value as text that ignores case, spacing and a guarding apostrophe."""
    return " ".join(unicodedata.normalize("NFKC", unguard(str(value))).casefold().split())


def unguard(text: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running a text as a formula."""
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text


def read_cases(rows: list[Any], columns: list[dict[str, Any]]) -> list[tuple[list[float], str]]:
    """Return each row's values, and its flags as one text.

    A reader gives a value as training's notation has it, and as the other notation would. If some
    cells need the other, those that fit both are flagged as ambiguous.
    """
    readers = {"number": number, "date": days, "category": code}
    cells = [[find_cell(row, column["name"]) for column in columns] for row in rows]
    readings = [
        [readers[column["type"]](cell, column) for cell, column in zip(row, columns)]
        for row in cells
    ]
    mixed_types = {
        column["type"]
        for row in readings
        for (value, alternative), column in zip(row, columns)
        if math.isnan(value) and not math.isnan(alternative)
    }
    cases = []
    for row, pairs in zip(cells, readings):
        values = []
        flags = []
        for cell, (value, alternative), column in zip(row, pairs, columns):
            text = plain(cell)
            if math.isnan(value) and column["type"] == "number":
                value = alternative = as_float(text)
            is_unread = (
                math.isnan(value) and cell is not None and text not in map(plain, column["gaps"])
            )
            if is_unread:
                flags.append(column["flag"])
            elif column["type"] in mixed_types and abs(value - alternative) > 0:
                flags.append(f"ambiguous {column['type']} in {column['name']}")
            elif (
                column.get("zone_flag")
                and not math.isnan(value)
                and has_zone(text) != column["is_zoned"]
            ):
                flags.append(column["zone_flag"])
            values.append(value)
            if column.get("tells_others"):
                values.append(float(is_unread))
        cases.append((values, "; ".join(filter(None, flags))))
    return cases


def find_cell(row: Any, name: str) -> Any:
    """Return a row's cell in the named column, whatever the case or spacing of its title."""
    if name in row:
        return row[name]
    for title in row.keys():
        if plain(title) == plain(name):
            return row[title]
    raise KeyError(name)


def as_float(value: Any) -> float:
    """Return a value as a float, or UNKNOWN if it is not a plain number."""
    try:
        return UNKNOWN if isinstance(value, str) and "_" in value else float(value)
    except (TypeError, ValueError):
        return UNKNOWN


def number(value: Any, column: dict[str, Any]) -> tuple[float, float]:
    """Read a number twice: with training's decimal mark, and with the other one."""
    if not isinstance(value, str) and not math.isnan(as_float(value)):
        return float(value), float(value)
    text = bare = plain(value)
    if column["is_clock"] and not math.isnan(hours := seconds(text) / 3600):
        return hours, hours
    if column["is_binary"] and text in ("true", "yes", "false", "no"):
        return (float(text in ("true", "yes")),) * 2
    for sign in column["signs"]:
        bare = bare.replace(plain(sign), "").strip()
    bare = "0" if bare == "-" != text else re.sub(r"^\( ?(.*?) ?\)$", r"-\1", bare)
    bare = re.sub(r"^(.*\d) ?-$", r"-\1", bare)
    bare = re.sub(" ?%$", "e-2", bare)
    with_point, with_comma = (by_marks(bare, *marks) for marks in ((".", ",' "), (",", ".' ")))
    is_comma = column["notation"] == "," and ("," in bare or column["thousands"])
    return (with_comma, with_point) if is_comma else (with_point, with_comma)


def by_marks(text: str, decimal: str, thousands: str) -> float:
    """Read a number that has this decimal mark and any of these thousands marks."""
    whole = rf"(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    if not re.fullmatch(rf"[+-]?{whole}([{decimal}]\d*)?(e[+-]?\d+)?", text):
        return UNKNOWN
    return as_float(re.sub(f"[{thousands}]", "", text).replace(decimal, "."))


def seconds(text: str) -> float:
    """Return the seconds in a time such as 8:05 or 8:05:30 pm, or UNKNOWN."""
    found = re.fullmatch(CLOCK, text)
    if not found:
        return UNKNOWN
    hour = int(found[1]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[1])
    return 60 * (60 * hour + int(found[2])) + float(found[3] or 0)


def has_zone(text: str) -> bool:
    return bool(re.search(f"{CLOCK}{ZONE}$", text))


def with_month_as_number(text: str, months: dict[str, int]) -> str:
    """Turn 5 March 2024 or March 5, 2024 into 2024-3-5."""
    for pattern in (r"(?P<day>\d\d?)\W*{}\W*", r"{}\W+(?P<day>\d\d?)\W+"):
        start = pattern.format(r"(?P<month>[^\W\d]+)")
        found = re.fullmatch(start + r"(?P<year>\d{4})(?P<rest>\D.*)?", text)
        if found and found["month"] in months:
            return f"{found['year']}-{months[found['month']]}-{found['day']}{found['rest'] or ''}"
    return text


def days(value: Any, column: dict[str, Any]) -> tuple[float, float]:
    """Read a date as days since 1970: in training's order of day and month, and in the other."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0+$|\b)", r"\1-\2-\3", plain(value))
    text = with_month_as_number(text, column["months"])
    found = re.fullmatch(rf"(\d+)[-/.](\d+)[-/.](\d+)(?:[ t,]+([\d:. apm]+?)(?:{ZONE})?)?", text)
    if not found:
        return UNKNOWN, UNKNOWN
    first, second, third, clock, _, sign, hours, minutes = found.groups()
    shift = (-60 if sign == "-" else 60) * (60 * int(hours or 0) + int(minutes or 0))

    def moment(year: str, month: str, day: str) -> float:
        last = column["last_year"]
        whole = {2: last - (last - int(year)) % 100, 4: int(year)}.get(len(year), 0)
        try:
            count = (datetime.date(whole, int(month), int(day)) - datetime.date(1970, 1, 1)).days
        except (ValueError, OverflowError):
            return UNKNOWN
        return (count * 86400 + (seconds(clock or "0:00") - shift)) / 86400

    if len(first) == 4 or (column["order"] == "year/month/day" and len(third) < 4):
        return (moment(first, second, third),) * 2
    both = moment(third, second, first), moment(third, first, second)
    return {"day/month": both, "month/day": both[::-1]}.get(column["order"], (UNKNOWN, UNKNOWN))


def code(value: Any, column: dict[str, Any]) -> tuple[float, float]:
    """Return a label's position among the levels, twice, since every reader gives a pair."""
    label = unguard(str(value)).strip() if column["is_exact"] else plain(value)
    is_absent = value is None or (isinstance(value, float) and math.isnan(value))
    return (UNKNOWN if is_absent else column["codes"].get(label, UNKNOWN),) * 2


def when(left: float, comparison: str, right: float, then: float, otherwise: float) -> float:
    """Return `then` if the comparison holds, else `otherwise`, or UNKNOWN if a side is unknown."""
    if math.isnan(left) or math.isnan(right):
        return UNKNOWN
    holds = {"<": left < right, "<=": left <= right, "=": left == right}[comparison]
    return then if holds else otherwise


def coalesce(value: float, fallback: float) -> float:
    return fallback if math.isnan(value) else value


def look_up(position: float, entries: list[float]) -> float:
    return UNKNOWN if math.isnan(position) else entries[int(position)]


def floor(value: float) -> float:
    return float(math.floor(value)) if math.isfinite(value) else UNKNOWN


def power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        return UNKNOWN


def add_up(trees: list[list[Any]], features: list[float]) -> list[float]:
    """Return the sums of the scores of the leaves that a case reaches.

    A leaf is a list of scores. A split is (feature, what goes left, whether a missing value does,
    the right child), and its left child is the next node.
    """
    leaves = []
    for nodes in trees:
        at = 0
        while isinstance(nodes[at], tuple):
            feature, left, missing_left, right = nodes[at]
            value = features[feature]
            if math.isnan(value):
                goes_left = missing_left
            else:
                goes_left = value <= left if isinstance(left, float) else value in left
            at = at + 1 if goes_left else right
        leaves.append(nodes[at])
    return [sum(scores) for scores in zip(*leaves)]


def follow_queue(cases: list[list[float]], room: float, later_first: bool) -> list[float]:
    """Return each case's action, once enough cases have stepped back to fit in the limit.

    Each case is its action, what that uses beyond its share of the limit, its turn, and then for
    each step back its place in the queue, the room that it frees and its action.
    """
    actions = [case[0] for case in cases]
    decided = [at for at, action in enumerate(actions) if not math.isnan(action)]
    excess = math.fsum(cases[at][1] for at in decided) - room
    direction = -1 if later_first else 1
    steps = sorted(
        (cases[at][first], direction * cases[at][2], direction * at, first)
        for at in decided
        for first in range(3, len(cases[at]), 3)
    )
    for _, _, row, first in steps:
        if excess <= 0:
            break
        relief, actions[abs(row)] = cases[abs(row)][first + 1 : first + 3]
        excess -= relief
    return actions


def decide_file(
    decide: Callable[[list[Any]], list[Any]], needed: list[str], outputs: list[str]
) -> None:
    """Decide the CSV file that the command line names, and write its rows with the outputs."""
    parser = argparse.ArgumentParser(description="Decide each row of a CSV file.")
    parser.add_argument("cases")
    parser.add_argument("decisions", nargs="?", help="by default, they are printed")
    parser.add_argument("--encoding", default="utf-8-sig", help="of the cases, such as cp1252")
    given = parser.parse_args()
    try:
        if os.path.exists(given.decisions or "") and os.path.samefile(given.cases, given.decisions):
            sys.exit(f"{given.cases} would be overwritten. Choose another name.")
        header, *rows = read_file(given.cases, given.encoding, list(map(plain, needed)))
        decided = decide([dict(zip(header, row)) for row in rows])
        titles = [f"{title}_input" if title in outputs else title for title in header] + outputs
        lines = [titles, *([*row, *decision.values()] for row, decision in zip(rows, decided))]
        with open(
            given.decisions or sys.stdout.fileno(), "w", newline="", encoding="utf-8"
        ) as file:
            csv.writer(file).writerows(map(guard, line) for line in lines)
    except UnicodeError:
        sys.exit(
            f"{given.cases} has another encoding. Save it as CSV in UTF-8, or name its encoding, "
            "as in --encoding cp1252."
        )
    except (OSError, LookupError, csv.Error) as error:
        sys.exit(f"Cannot decide {given.cases}: {error}")


def read_file(path: str, encoding: str, needed: list[str]) -> list[list[str]]:
    """Return the header and the rows of a CSV file, all of one length.

    Exit with a message if a needed column is missing or repeated, or if a row is too long.
    """
    with open(path, newline="", encoding=encoding) as file:
        lines = file.readlines()

    def titles(separator: str) -> list[str]:
        return list(map(plain, next(csv.reader(lines, delimiter=separator), [])))

    separator = max(
        ",;\t|",
        key=lambda candidate: (len(set(needed) & set(titles(candidate))), len(titles(candidate))),
    )
    for name in needed:
        times = titles(separator).count(name)
        if times != 1 and not (times and needed.count(name) == times):
            sys.exit(f"{path} {'has more than one' if times else 'lacks the'} column {name!r}.")
    records = csv.reader(lines, delimiter=separator)
    rows = [row for row in records if "".join(row).strip()]
    width = len(rows[0])
    for at, row in enumerate(rows):
        if "".join(row[width:]).strip():
            sys.exit(f"Row {at} of {path} has more cells than the header.")
    return [(row + [""] * width)[:width] for row in rows]


def guard(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_risky = isinstance(cell, str) and cell.startswith(FORMULA_STARTS)
    return f"'{cell}" if is_risky and not re.fullmatch(r"[+-][\d.,]+(e[+-]?\d+)?%?", cell) else cell

"""The fixed part of an exported Python file. It needs only the standard library."""

import csv
import datetime
import math
import sys
import unicodedata
from collections.abc import Callable
from typing import Any

UNKNOWN = math.nan


def number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return UNKNOWN


def days(value: Any) -> float:
    """Since 1970."""
    try:
        moment = datetime.datetime.fromisoformat(str(value).strip().replace("Z", "+00:00"))
    except ValueError:
        return UNKNOWN
    return moment.replace(tzinfo=moment.tzinfo or datetime.timezone.utc).timestamp() / 86400  # noqa: UP017


def code(value: Any, levels: dict[str, int], exact: bool) -> float:
    """A label's position among the levels."""
    label = str(value).strip()
    if not exact:
        label = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return UNKNOWN if value is None else levels.get(label, UNKNOWN)


def when(left: float, comparison: str, right: float, then: float, otherwise: float) -> float:
    if math.isnan(left) or math.isnan(right):
        return UNKNOWN
    holds = {"<": left < right, "<=": left <= right, "=": left == right}[comparison]
    return then if holds else otherwise


def floor(value: float) -> float:
    return float(math.floor(value)) if math.isfinite(value) else UNKNOWN


def power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        return UNKNOWN


def add_up(trees: list[list[Any]], features: list[float]) -> list[float]:
    """A leaf is a list of scores. A split is (feature, what goes left, whether a missing value
    does, the right child), and its left child is the next node."""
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
    return [sum(scores) for scores in zip(*leaves)]  # noqa: B905


def follow_queue(cases: list[list[float]], room: float, later_first: bool) -> list[float]:
    """Each case is its action, what that uses beyond its share of the limit, and then for each
    step back its place in the queue, the room that it frees and its action."""
    actions = [case[0] for case in cases]
    decided = [at for at, action in enumerate(actions) if not math.isnan(action)]
    excess = math.fsum(cases[at][1] for at in decided) - room
    steps = sorted(
        (cases[at][first], -at if later_first else at, first)
        for at in decided
        for first in range(2, len(cases[at]), 3)
    )
    for _, turn, first in steps:
        if excess <= 0:
            break
        relief, actions[abs(turn)] = cases[abs(turn)][first + 1 : first + 3]
        excess -= relief
    return actions


def decide_file(decide: Callable[[list[Any]], list[dict[str, Any]]], outputs: list[str]) -> None:
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(f"usage: python {sys.argv[0]} CASES.csv [DECISIONS.csv]")
    with open(sys.argv[1], newline="", encoding="utf-8-sig") as source:  # noqa: PTH123
        reader = csv.DictReader(source)
        header = list(reader.fieldnames or ())
        cases = list(reader)
        try:
            pairs = zip(cases, decide(cases))  # noqa: B905
        except KeyError as error:
            sys.exit(f"{sys.argv[1]} lacks the column {error}.")
    rows = [[*map(case.get, header), *decided.values()] for case, decided in pairs]
    destination = sys.argv[2] if len(sys.argv) == 3 else sys.stdout.fileno()
    with open(destination, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
        csv.writer(file).writerows([header + outputs, *rows])

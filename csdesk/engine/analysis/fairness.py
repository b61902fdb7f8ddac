"""The result for each group of a protected column. No decision is adjusted by group."""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np
import pandas as pd

from csdesk.engine.analysis.segments import divide
from csdesk.engine.base.arrays import Bools, Ints
from csdesk.engine.base.wording import count, figure, listing, percent, quote
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.drift import find_marks
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.card import FEWEST_SHOWN, Group, Grouping
from csdesk.engine.evaluation.intervals import Bootstrap, Share, share_of
from csdesk.engine.model.model import Model

FOUR_FIFTHS = 0.8
FEWEST_TO_JUDGE = 30
_MOST_GROUPS = 50
_MOST_ACTIONS_NAMED = 3
_LEAST_PROXY_ASSOCIATION = 0.3  # of Cramér's V
_MOST_ROWS = 50_000


def compare_groups(
    model: Model, assessment: Assessment, columns: Sequence[str]
) -> tuple[Grouping, ...]:
    """Return the result by group for each of these columns, or () if no case is counted."""
    assessment = assessment.left_alone
    if not (columns and len(assessment.shares)):
        return ()
    bootstrap = Bootstrap(assessment)
    return tuple(_compare(model, assessment, column, bootstrap) for column in columns)


def named_groupings(groupings: Sequence[Grouping], names: Names) -> tuple[Grouping, ...]:
    """Return the groupings for people to read: under the analyst's names for columns and codes."""
    return tuple(
        Grouping(
            names.column(grouping.column),
            tuple(
                replace(group, value=names.code(grouping.column, group.value))
                for group in grouping.groups
            ),
            {names.column(name): strength for name, strength in grouping.proxies.items()},
            grouping.withheld,
        )
        for grouping in groupings
    )


def least_even(groupings: Sequence[Grouping]) -> Grouping:
    """Return the grouping with the lowest ratio between two groups' shares of an action."""

    def lowest_ratio(grouping: Grouping) -> float:
        ratios = (ratio.value for group in grouping.groups for ratio in group.ratios.values())
        return min(ratios, default=1)

    return min(groupings, key=lowest_ratio)


def describe_grouping(grouping: Grouping) -> str:
    """Say which group gets each action least, and which groups are too small to judge.

    No action is called favourable, as only the user knows which one is.
    """
    small = [group.value for group in grouping.groups if group.rows < FEWEST_TO_JUDGE]
    sentences = [_compare_in_words(grouping)]
    if small:
        sentences.append(
            f"Too small to judge, with under {FEWEST_TO_JUDGE} cases: {listing(small)}."
        )
    if grouping.withheld:
        cases = count(grouping.withheld, "case")
        sentences.append(
            f"Groups of under {FEWEST_SHOWN} people, with {cases} in all, are too small to "
            "judge or to show."
        )
    return " ".join(sentences)


def _compare_in_words(grouping: Grouping) -> str:
    """Say whether the groups that are large enough meet the four-fifths rule."""
    name = quote(grouping.column)
    groups = grouping.groups
    large = [group for group in groups if group.rows >= FEWEST_TO_JUDGE]
    if len(large) < 2:
        return f"The groups of {name} are too few or too small to compare."
    least = {
        action: min(large, key=lambda group: group.ratios[action].value)
        for action in large[0].ratios
    }
    ratios = sorted(((group.ratios[action].value, action) for action, group in least.items()))
    if not (uneven := [action for ratio, action in ratios if ratio < FOUR_FIFTHS]):
        small = f" of {FEWEST_TO_JUDGE} cases or more" if len(large) < len(groups) else ""
        return (
            f"By {name}, every group{small} gets each action at least four fifths as often "
            "as any other."
        )

    def compare(action: str) -> str:
        low, high = least[action], max(large, key=lambda group: group.actions[action].value)
        luck = ", which could be luck" if low.ratios[action].high >= FOUR_FIFTHS else ""
        return (
            f"{quote(action)} goes to {percent(low.actions[action].value)} of "
            f"{quote(low.value)} and "
            f"{percent(high.actions[action].value)} of {quote(high.value)} (a ratio of "
            f"{figure(low.ratios[action].value, '.2f')}{luck})"
        )

    gaps = ", and ".join(map(compare, uneven[:_MOST_ACTIONS_NAMED]))
    which = "that action" if len(uneven) == 1 else "such an action"
    return f"By {name}, {gaps}. That fails the four-fifths rule if {which} is the favourable one."


def describe_proxies(grouping: Grouping) -> str:
    """Say whether the model reads the protected column, or columns that can stand in for it."""
    name = quote(grouping.column)
    if not grouping.proxies:
        return f"The model does not read {name}, and no single column stands in for it."
    if grouping.column in grouping.proxies:
        return f"A cost or an added column reads {name} itself, so the decisions depend on it."
    return f"The model does not read {name}, but {listing(grouping.proxies)} can stand in for it."


def _compare(model: Model, assessment: Assessment, column: str, bootstrap: Bootstrap) -> Grouping:
    """Work out the figures of each group of one column, withholding those of the smallest."""
    cases = assessment.cases
    rule = assessment.rule
    actions = assessment.actions
    labels, parts = divide(cases, column, NO_NAMES, _MOST_GROUPS)
    units = cases.sampling_units

    def can_be_shown(rows: Bools) -> bool:
        return len(np.unique(units[rows])) >= FEWEST_SHOWN

    def share_among(rows: Bools, is_part: Bools) -> Share | None:
        if not can_be_shown(rows):
            return None
        return share_of(is_part[rows], cases.weights[rows], units[rows])

    members = {labels[part]: parts == part for part in np.unique(parts)}
    members = {value: rows for value, rows in members.items() if can_be_shown(rows)}
    large = [value for value, rows in members.items() if rows.sum() >= FEWEST_TO_JUDGE]
    positive = rule.class_priority[0]
    spent = assessment.spent(actions)
    is_positive = cases.outcomes == positive
    is_alarm = actions == rule.right_actions[positive]
    shares = {
        value: {
            action: share
            for at, action in enumerate(rule.table.actions)
            if (share := share_among(rows, actions == at))
        }
        for value, rows in members.items()
    }
    highest = {
        action: max((shares[value][action] for value in large), key=attrgetter("value"))
        for action in rule.table.actions
        if large
    }
    groups = (
        Group(
            value=value,
            rows=int(rows.sum()),
            actions=shares[value],
            ratios={
                action: _ratio(shares[value][action], top)
                for action, top in highest.items()
                if top.value and value in large
            },
            misses=share_among(rows & is_positive, ~is_alarm),
            false_alarms=share_among(rows & ~is_positive, is_alarm),
            cost=float(np.average(spent[rows], weights=cases.weights[rows])),
            cost_interval=bootstrap.mean(spent, rows),
        )
        for value, rows in members.items()
    )
    name = cases.table.column(column).name
    withheld = len(parts) - sum(int(rows.sum()) for rows in members.values())
    return Grouping(name, tuple(groups), _find_proxies(model, cases, name, parts), withheld)


def _ratio(share: Share, top: Share) -> Share:
    """Return `share` over `top`, with an interval from both of theirs (Donner and Zou)."""
    if share is top:
        return Share(1.0, 1.0, 1.0)

    def lower(
        numerator: float, numerator_low: float, denominator: float, denominator_high: float
    ) -> float:
        product = numerator * denominator
        term = numerator_low * (2 * numerator - numerator_low)
        root = math.sqrt(
            max(0, product**2 - term * denominator_high * (2 * denominator - denominator_high))
        )
        return term / ((product + root) or 1)

    # The ratio's upper end is 1 over the lower end of its inverse.
    inverse = lower(top.value, top.low, share.value, share.high)
    return Share(
        share.value / top.value, lower(share.value, share.low, top.value, top.high), 1 / inverse
    )


def _find_proxies(model: Model, cases: Cases, column: str, parts: Ints) -> dict[str, float]:
    """Return the columns that could stand in for `column`, with their strength, strongest first.

    `parts` is each case's group. The column itself is listed at 1 if the model reads it.
    """
    rows = slice(None, None, len(parts) // _MOST_ROWS + 1)
    read = model.recipe.lineage(spec.name for spec in model.used)
    found = {column: 1.0} if column in read else {}
    for feature, values in zip(model.predictor.features, cases.matrix[rows].T, strict=True):
        marks = find_marks(feature, values, _MOST_GROUPS if feature.levels else 10)
        bins = marks.bin(feature, values)
        if (strength := _association(bins, parts[rows])) >= _LEAST_PROXY_ASSOCIATION:
            found[feature.column] = max(strength, found.get(feature.column, 0))
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _association(one: Ints, other: Ints) -> float:
    """Return Cramér's V of two labellings, less what chance alone would give (Bergsma 2013)."""
    counts = pd.crosstab(one, other).to_numpy()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(one)
    freedom = np.array(counts.shape) - 1
    beyond_chance = ((counts - expected) ** 2 / expected).sum() - freedom.prod()
    return math.sqrt(max(beyond_chance, 0) / (len(one) * max(freedom.min(), 1)))

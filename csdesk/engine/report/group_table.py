"""The groups of a protected column as a table of texts, for the window and for paper."""

from dataclasses import astuple

from csdesk.engine.base.wording import amounts_like, figure, quote
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.evaluation.card import Group, Grouping
from csdesk.engine.evaluation.intervals import Share


def group_table(
    grouping: Grouping, action: str, rule: CostRule, joint: str = " "
) -> list[list[str]]:
    """Return the header, and then a row for each group, with its share that gets `action`.

    `joint` goes between each figure and its interval.
    """
    costs = rule.table
    sign = rule.table.accounting.sign
    money = amounts_like((group.cost for group in grouping.groups), costs.unit)

    def spell(share: Share | None, spec: str = ".1%") -> str:
        if share is None:
            return ""
        value, low, high = (figure(number, spec) for number in astuple(share))
        return value if share.low == share.high else f"{value}{joint}({low} to {high})"

    def cells(group: Group) -> list[str]:
        ends = " to ".join(map(money, sorted(sign * end for end in group.cost_interval or ())))
        interval = f"{joint}({ends})" if ends else ""
        return [
            group.value,
            figure(group.rows),
            spell(group.actions[action]),
            spell(group.ratios.get(action), ".2f"),
            spell(group.misses),
            spell(group.false_alarms),
            money(sign * group.cost) + interval,
        ]

    titles = (
        f"Get {quote(action)}",
        "Ratio",
        "Missed",
        "False alarms",
        f"{costs.accounting.word.capitalize()} per case",
    )
    return [[grouping.column, "Cases", *titles], *map(cells, grouping.groups)]


def explain_group_table(rule: CostRule) -> str:
    """Return the note that says what the columns of `group_table` mean."""
    positive = rule.class_priority[0]
    outcome = quote(rule.table.outcomes[positive])
    action = quote(rule.table.actions[rule.right_actions[positive]])
    return (
        "The ratio is a group's share over the highest group's, among those that are large enough "
        "to judge. Missed are the "
        f"{outcome} cases that do not get {action}, and false alarms are the other cases that do. "
        "In brackets are 95% intervals."
    )

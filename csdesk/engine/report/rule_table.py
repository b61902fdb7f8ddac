"""The rules of a small tree as a table of texts, for the window and for paper."""

from collections.abc import Sequence

from csdesk.engine.base.wording import figure, quote
from csdesk.engine.evaluation.card import FEWEST_SHOWN, LeafRule


def rule_table(rules: Sequence[LeafRule], joint: str = ", and ") -> list[list[str]]:
    """The header, then a row for each rule."""
    outcome = _common_outcome(rules)

    def spell(share: float | None) -> str:
        return "" if share is None else figure(share, ".1%")

    def cells(number: int, rule: LeafRule) -> list[str]:
        rate = spell(rule.rate) if outcome else f"{spell(rule.rate)} {quote(rule.outcome)}".strip()
        shares = rate, spell(rule.sensitivity), spell(rule.specificity)
        return [str(number), joint.join(rule.when), rule.action, figure(rule.cases), *shares]

    header = ["Rule", "When", "Action", "Cases", "Rate", "Sensitivity", "Specificity"]
    return [header, *(cells(*each) for each in enumerate(rules, start=1))]


def explain_rule_table(rules: Sequence[LeafRule], rows: str) -> str:
    outcome = _common_outcome(rules) or "its likeliest class"
    return (
        f"Counted on the {rows} rows. The rate is the share of a rule's cases that turn out "
        f"{outcome}. Sensitivity is the share of all such cases that the rule catches, and "
        "specificity is the share of all the others that it leaves out. A rule with under "
        f"{FEWEST_SHOWN} people shows no figures."
    )


def _common_outcome(rules: Sequence[LeafRule]) -> str:
    return quote(rules[0].outcome) if len({each.outcome for each in rules}) == 1 else ""

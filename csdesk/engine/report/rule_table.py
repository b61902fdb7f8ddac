"""The rules of a small tree as tables of texts, for the window and for paper."""

from collections.abc import Sequence

from csdesk.engine.base.wording import amounts_like, figure, listing, percent, quote
from csdesk.engine.evaluation.card import FEWEST_SHOWN, LeafRule
from csdesk.engine.evaluation.hits import Hits
from csdesk.engine.evaluation.intervals import Share


def rule_table(rules: Sequence[LeafRule], joint: str = ", and ") -> list[list[str]]:
    """Return the header, and then a row for each rule. `joint` goes between its conditions."""
    outcome = _common_outcome(rules)

    def spell(share: float | None) -> str:
        return "" if share is None else figure(share, ".1%")

    def cells(number: int, rule: LeafRule) -> list[str]:
        rate = spell(rule.rate) if outcome else f"{spell(rule.rate)} {quote(rule.outcome)}".strip()
        when = joint.join(rule.when)
        return [str(number), when, rule.action, figure(rule.cases), rate, spell(rule.sensitivity)]

    header = ["Rule", "When", "Action", "Cases", f"Turn out {outcome}".strip(), "Share of all such"]
    return [header, *(cells(*numbered) for numbered in enumerate(rules, start=1))]


def explain_rule_table(rules: Sequence[LeafRule], rows: str) -> str:
    """Return the note below `rule_table`. `rows` names the rows counted, such as "training"."""
    outcome = _common_outcome(rules) or "its likeliest class"
    return (
        f"Counted on the {rows} rows. The last two columns say how many of a rule's cases turn out "
        f"{outcome}, and what share of all such cases that is. A rule with under {FEWEST_SHOWN} "
        "people shows no figures."
    )


def hit_table(hits: Hits) -> list[list[str]]:
    """Return the two-by-two table of flagged against sought cases, with its headings and totals."""
    (caught, false_alarms), (missed, cleared) = hits.counts
    spell = amounts_like([round(sum(map(sum, hits.counts)))])

    def line(title: str, sought: float, others: float) -> list[str]:
        return [title, *map(spell, (sought, others, sought + others))]

    return [
        ["", f"Turn out {listing(hits.outcomes, 'or')}", "Do not", "In all"],
        line(f"Get {listing(hits.actions, 'or')}", caught, false_alarms),
        line("Do not", missed, cleared),
        line("In all", caught + missed, false_alarms + cleared),
    ]


def describe_rates(hits: Hits) -> dict[str, str]:
    """Give the sensitivity, specificity and precision in words, each with its 95% interval."""
    actions = listing(hits.actions, "or")
    outcomes = listing(hits.outcomes, "or")

    def describe(share: Share | None, meaning: str) -> str:
        if share is None:
            return "There are no such cases."
        return f"{percent(share.value)} ({percent(share.low)} to {percent(share.high)}) {meaning}."

    return {
        "Sensitivity": describe(hits.sensitivity, f"of the {outcomes} cases get {actions}"),
        "Specificity": describe(hits.specificity, "of the other cases do not"),
        "Precision": describe(
            hits.precision, f"of the cases that get {actions} turn out {outcomes}"
        ),
    }


def _common_outcome(rules: Sequence[LeafRule]) -> str:
    """Return the quoted outcome that all the rules are about, or "" if they differ."""
    return quote(rules[0].outcome) if len({rule.outcome for rule in rules}) == 1 else ""

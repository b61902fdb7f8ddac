"""A result in plain words."""

from collections.abc import Callable, Iterable

from csdesk.engine.base.wording import (
    amount,
    amounts_like,
    count,
    figure,
    percent,
    quote,
    roughly,
    two_digits,
)
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.evaluation.intervals import CONFIDENCE, Interval
from csdesk.engine.evaluation.summary import Evaluation, LimitEffect, Spending
from csdesk.engine.forest.flat import Forest
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import Source

TOO_FEW_EVENTS = "There are too few groups, or cases of the rarer outcomes, for any interval."
_NOTICEABLY = 0.98


def headline(evaluation: Evaluation, unit: str) -> str:
    """The result in one sentence, against the baseline. Bad news leads where it is the news."""
    spending = evaluation.spending
    if spending is None and evaluation.unpriced:
        return (
            f"There is no money figure: {figure(evaluation.unpriced)} of the "
            f"{name_rows(evaluation)} lack their real amounts, and too few others can stand in."
        )
    if spending is None:
        return f"None of the {name_rows(evaluation)} could be decided: their costs are unknown."
    baseline, saved, interval = (
        name_baseline(spending),
        spending.against.saved,
        spending.against.interval,
    )
    if amount(saved) == "0":
        return f"These decisions cost the same as {baseline}."
    is_clear, volume = spending.against.is_clear, spending.decided_a_year
    sign = -1 if is_clear and saved < 0 else 1  # only a clear loss is put as one
    size, reach = f"{amount(sign * saved, unit)} per case", ""
    if volume:
        size = f"{roughly(sign * saved * volume, unit)} a year"
        if interval:
            ends = sorted(volume * end * sign for end in interval)
            reach = f" ({' to '.join(roughly(end) for end in ends)})"
    about = "about " * bool(volume)
    if not is_clear:
        return f"No clear saving against {baseline}: {about}{size}{reach}, which could be luck."
    if saved < 0:
        return f"These decisions lose money: {about}{size}{reach} against {baseline}."
    if volume:
        return f"About {size}{reach} better than {baseline}."
    share = ""
    if not spending.has_negative_costs and spending.against.cost > 0:
        share = f" ({percent(saved / spending.against.cost)})"
    return f"These decisions save {size}{share} against {baseline}."


def name_baseline(spending: Spending) -> str:
    return word_baseline(spending.baseline, spending.is_against_today)


def word_baseline(action: str, is_today: bool) -> str:
    return "today's decisions" if is_today else f"choosing {quote(action)} for everyone"


def certainty(evaluation: Evaluation, unit: str) -> str:
    interval = evaluation.spending.against.interval if evaluation.spending else None
    if interval is None:
        return TOO_FEW_EVENTS if evaluation.spending else ""
    doubt = ", so there may be none" if interval[0] <= 0 < interval[1] else ""
    reach = f"{span(interval, unit)} per case"
    return f"With {percent(CONFIDENCE)} confidence the saving is {reach}{doubt}."


def span(interval: Interval | None, unit: str) -> str:
    return " to ".join(map(amounts_like(interval or (), unit), interval or ()))


def savings_like(savings: Iterable[float], spending: Spending, unit: str) -> Callable[[float], str]:
    """Spells savings per case alike: as rough yearly totals, if the cases in a year are known."""
    if volume := spending.decided_a_year:
        spell = amounts_like((two_digits(volume * each) for each in savings), unit)
        return lambda saved: spell(two_digits(volume * saved))
    return amounts_like(savings, unit)


def name_period(spending: Spending) -> str:
    return "a year" if spending.decided_a_year else "per case"


def name_baselines(spending: Spending, costs: CostTable) -> dict[str, Baseline]:
    is_binary = len(costs.outcomes) == 2
    half_cut = (
        f"Ignoring the costs (a cut at {percent(0.5)})" if is_binary else "Ignoring the costs"
    )
    singles = {spending.single_action: spending.single, **spending.other_singles}
    if not spending.is_against_today:
        singles[spending.baseline] = spending.against

    def name_single(action: str) -> str:
        is_barred = spending.unlimited and singles[action].cost < spending.single.cost
        return f"{quote(action)} for everyone" + ", with no limit" * bool(is_barred)

    named = {
        **{name_single(action): baseline for action, baseline in singles.items()},
        f"{half_cut}, with no limit" if spending.unlimited else half_cut: spending.half_cut,
        "Today's decisions" + ", where recorded" * bool(spending.without_today): spending.today,
        "These decisions without the limits": spending.unlimited,
        "These decisions without the threshold": spending.by_costs,
    }
    return {name: baseline for name, baseline in named.items() if baseline}


def describe_cross_validation(evaluation: Evaluation, unit: str) -> str:
    sentences = headline(evaluation, unit), certainty(evaluation, unit)
    return f"Cross-validated over {count(evaluation.rows, 'row')}: {' '.join(sentences)}".strip()


def describe_policy(policy: Policy, by_costs: str) -> str:
    """The rule with its threshold and limits, given the sentence for the costs alone."""
    text = policy.threshold.describe(policy.rule) if policy.threshold else by_costs
    if not policy.limits:
        return text
    order = "with the highest chance" if policy.threshold else "that are expected to gain the most"
    if policy.has_budget and not policy.spends_by_chance:
        order += " for what they spend"
    return (
        f"{text} But keep to {policy.describe_limits()}. Where that binds, the cases {order} "
        "come first."
    )


def describe_effects(policy: Policy, spending: Spending) -> list[str]:
    """What the limits and the threshold cost and achieve on the judged rows."""
    unit, sentences = policy.rule.table.unit, []

    def effect(without: Baseline) -> str:
        verb = "costs" if without.saved <= 0 else "happens to save"
        return f"{verb} {amount(abs(without.saved), unit)} per case"

    if spending.unlimited:
        limits = "limit" if len(policy.limits) == 1 else "limits"
        sentences.append(f"Keeping to the {limits} {effect(spending.unlimited)}.")
    pairs = zip(policy.limits, spending.limits, strict=False)  # earlier formats lack the effects
    sentences += (describe_limit(limit, own, unit) for limit, own in pairs)
    if policy.threshold and (without := spending.by_costs):
        sure = f" (its saving is {span(without.interval, unit)})" if without.interval else ""
        sentences.append(
            f"Against the switch point of the costs, the threshold {effect(without)}{sure}."
        )
    return sentences


def describe_limit(limit: Limit, effect: LimitEffect, unit: str) -> str:
    text, worth = limit.describe_use(effect.used, unit), amount(effect.worth or 0, unit)
    text = text[0].upper() + text[1:]
    if effect.worth is None:
        return f"{text}."
    more = {
        LimitKind.RECALL: f"catching one more is expected to cost {worth}",
        LimitKind.BUDGET: f"each further {amount(1, unit)} is expected to gain {worth} net",
    }.get(limit.kind, f"one more is expected to be worth {worth}")
    return f"{text}, and {more if effect.worth else 'easing that limit would gain nothing'}."


def provenance(evaluation: Evaluation) -> str:
    """Which rows the figures come from, and how far to trust them."""
    if not evaluation.is_unseen:
        trust = "some of which are training rows too, so this is optimistic"
    elif evaluation.source is Source.TEST:
        trust = "which played no part in making the model"
    elif evaluation.source is Source.RECALIBRATION:
        trust = "each with chances that were recalibrated on the others"
    else:
        trust = "as no test rows were set aside. They also guide the pruning, so this is optimistic"
    text = f"Measured on {name_rows(evaluation)}, {trust}."
    if evaluation.effective_rows < _NOTICEABLY * evaluation.rows:
        text += f" Weighted, they say as much as {count(evaluation.effective_rows, 'row')} would."
    if evaluation.undecided:
        text += f" Left undecided because their costs are unknown: {figure(evaluation.undecided)}."
    return text


def describe_accuracy(evaluation: Evaluation) -> str:
    return f"Accuracy of the likeliest class: {percent(evaluation.accuracy)}."


def describe_size(forest: Forest, unpruned_leaves: int) -> str:
    size = f"{count(forest.trees, 'tree')} with {count(forest.leaves, 'leaf', 'leaves')}"
    if forest.leaves == unpruned_leaves:
        return f"{size}, {'unpruned' if forest.scores is None else 'refitted'}"
    if forest.trees == 1:
        return size
    return f"{size}, {percent(forest.leaves / unpruned_leaves)} of the full forest"


def name_rows(evaluation: Evaluation) -> str:
    return count(evaluation.rows, f"{evaluation.source.in_words} row")

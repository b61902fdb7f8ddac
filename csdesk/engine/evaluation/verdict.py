"""A result in plain words."""

from collections.abc import Callable, Iterable

from csdesk.engine.base.confidence import CONFIDENCE, Interval
from csdesk.engine.base.wording import (
    amount,
    amounts_like,
    amounts_to_step,
    count,
    figure,
    percent,
    quote,
    step_of,
)
from csdesk.engine.evaluation.policies import PolicyKind, PolicyResult
from csdesk.engine.evaluation.summary import Evaluation, LimitEffect, Spending
from csdesk.engine.forest.flat import Forest
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.predictions import PredictedRows

TOO_FEW_EVENTS = "There are too few groups, or cases of the rarer outcomes, for any interval."
_NOTICEABLY = 0.98


def headline(evaluation: Evaluation, unit: str) -> str:
    """State the result against the baseline in one sentence. Any bad news comes first."""
    spending = evaluation.spending
    if spending is None and evaluation.unpriced:
        return (
            f"There is no money figure: {figure(evaluation.unpriced)} of the "
            f"{name_rows(evaluation)} lack their real amounts, and too few others can stand in."
        )
    if spending is None:
        return f"None of the {name_rows(evaluation)} could be decided: their costs are unknown."
    baseline = name_baseline(spending)
    against = spending.against
    if spending.baseline_policy.breaks_limits:
        baseline += ", which the limits do not allow"
    if amount(against.saved) == "0":
        return f"The proposed rule does just as well as {baseline}."
    is_loss = against.is_clear and against.saved < 0  # only a clear loss is put as one
    sign = -1 if is_loss else 1
    size = f"{amount(sign * against.saved, unit)} per case"
    in_brackets = ""
    if volume := spending.decided_a_year:
        spell = savings_like([against.saved], spending, unit)
        size = f"about {spell(sign * against.saved)} a year"
        ends = sorted(sign * end for end in against.interval or ())
        in_brackets = f" ({' to '.join(map(spell, ends))})" if ends else ""
    if not against.is_clear:
        return f"No clear saving against {baseline}: {size}{in_brackets}, which could be luck."
    if is_loss:
        return f"The proposed rule loses money: {size}{in_brackets} against {baseline}."
    if spending.has_negative_costs:
        return f"The proposed rule earns {size}{in_brackets} more than {baseline}."
    if against.cost > 0 and not volume:
        in_brackets = f" ({percent(against.saved / against.cost)})"
    return f"The proposed rule saves {size}{in_brackets} against {baseline}."


def name_baseline(spending: Spending) -> str:
    """Name the headline's baseline, in words that can follow "against"."""
    return word_baseline(spending.baseline, spending.is_against_today)


def word_baseline(action: str, is_today: bool) -> str:
    """Name today's decisions, or else one action for everyone, as a baseline."""
    return "today's decisions" if is_today else f"choosing {quote(action)} for everyone"


def certainty(evaluation: Evaluation, unit: str) -> str:
    """State the interval of the saving, or why there is none. It is "" with no money figure."""
    interval = evaluation.spending.against.interval if evaluation.spending else None
    if interval is None:
        return TOO_FEW_EVENTS if evaluation.spending else ""
    doubt = ", so there may be none" if interval[0] <= 0 < interval[1] else ""
    interval_text = f"{span(interval, unit)} per case"
    return f"With {percent(CONFIDENCE)} confidence the saving is {interval_text}{doubt}."


def span(interval: Interval | None, unit: str) -> str:
    """Spell an interval of money as "low to high", or return "" for None."""
    return " to ".join(map(amounts_like(interval or (), unit), interval or ()))


def savings_like(savings: Iterable[float], spending: Spending, unit: str) -> Callable[[float], str]:
    """Return a function that spells savings per case, as rough yearly totals where it can."""
    if volume := spending.decided_a_year:
        finest = step_of(volume * spending.against.saved, 3)  # nothing is surer than the headline

        def spell(saved: float) -> str:
            return amounts_to_step(max(finest, step_of(volume * saved)), unit)(volume * saved)

        return spell
    return amounts_like(savings, unit)


def name_period(spending: Spending) -> str:
    """Name the period of the figures that `savings_like` spells."""
    return "a year" if spending.decided_a_year else "per case"


def name_policy(result: PolicyResult, spending: Spending) -> str:
    """Name a way to decide, as a chart or a table lists it."""
    if result.kind is PolicyKind.UNLIMITED:
        plural = "s" if len(spending.limits) > 1 else ""
        return f"Proposed, if there were no limit{plural}"
    name = f"{quote(result.action)} for everyone" if result.action else "Today"
    name = {
        PolicyKind.PROPOSED: "Proposed",
        PolicyKind.HALF_CUT: "Ignoring the costs",
        PolicyKind.BY_COSTS: "Proposed, without the threshold",
    }.get(result.kind, name)
    return f"{name}, breaking a limit" if result.breaks_limits else name


def describe_cross_validation(evaluation: Evaluation, unit: str) -> str:
    sentences = headline(evaluation, unit), certainty(evaluation, unit)
    return f"Cross-validated over {count(evaluation.rows, 'row')}: {' '.join(sentences)}".strip()


def describe_effects(policy: Policy, spending: Spending) -> list[str]:
    """Return sentences on what the limits and the threshold cost and achieve."""
    unit = policy.rule.table.unit
    sentences = []

    def effect(kind: PolicyKind) -> str:
        (without,) = (result for result in spending.policies if result.kind is kind)
        loss = without.gain - spending.proposed.gain
        size = f"{savings_like([loss], spending, unit)(abs(loss))} {name_period(spending)}"
        return f"{'costs' if loss >= 0 else 'happens to save'} {size}"

    if spending.unlimited:
        limits = "limit" if len(policy.limits) == 1 else "limits"
        sentences.append(f"Keeping to the {limits} {effect(PolicyKind.UNLIMITED)}.")
    pairs = zip(policy.limits, spending.limits, strict=False)  # earlier formats lack the effects
    sentences += (describe_limit(limit, limit_effect, unit) for limit, limit_effect in pairs)
    if policy.threshold and (without := spending.by_costs):
        luck = "" if without.is_clear else ", which could be luck"
        sentences.append(
            "Against the switch point of the costs, the threshold "
            f"{effect(PolicyKind.BY_COSTS)}{luck}."
        )
    return sentences


def describe_limit(limit: Limit, effect: LimitEffect, unit: str) -> str:
    """Say how much of a limit is used, and what easing it would be worth."""
    text = limit.describe_use(effect.used, unit)
    worth = amount(effect.worth or 0, unit)
    text = text[0].upper() + text[1:]
    if effect.worth is None:
        return f"{text}."
    more = {
        LimitKind.RECALL: f"catching one more is expected to cost {worth}",
        LimitKind.BUDGET: f"each further {amount(1, unit)} is expected to gain {worth} net",
    }.get(limit.kind, f"one more is expected to be worth {worth}")
    return f"{text}, and {more if effect.worth else 'easing that limit would gain nothing'}."


def provenance(evaluation: Evaluation) -> str:
    """Say which rows the figures come from, and how far to trust them."""
    if not evaluation.is_unseen:
        trust = "some of which are training rows too, so this is optimistic"
    elif evaluation.source is PredictedRows.TEST:
        trust = "which played no part in making the model"
    elif evaluation.source is PredictedRows.RECALIBRATION:
        trust = "each with chances that were recalibrated on the others"
    else:
        trust = "as no test rows were set aside. They also guide the pruning, so this is optimistic"
    text = f"Measured on {name_rows(evaluation)}, {trust}."
    if evaluation.has_control_group:
        text += " The money is measured against their control group."
    if evaluation.assumes_effect:
        text += " The action's effect is taken from the costs."
    if evaluation.effective_rows < _NOTICEABLY * evaluation.rows:
        sample = figure(evaluation.effective_rows, ",.0f")
        text += f" Their weights are uneven, so they tell as much as {sample} equal rows."
    if evaluation.undecided:
        text += f" Left undecided because a cost is unknown: {count(evaluation.undecided, 'row')}."
    return text


def describe_accuracy(evaluation: Evaluation) -> str:
    return f"Accuracy of the likeliest class: {percent(evaluation.accuracy)}."


def describe_size(forest: Forest, unpruned_leaves: int) -> str:
    """State a forest's trees and leaves, and how it compares with the full forest."""
    size = f"{count(forest.trees, 'tree')} with {count(forest.leaves, 'leaf', 'leaves')}"
    if forest.leaves == unpruned_leaves:
        return f"{size}, {'unpruned' if forest.scores is None else 'refitted'}"
    if forest.trees == 1:
        return size
    return f"{size}, {percent(forest.leaves / unpruned_leaves)} of the full forest"


def name_rows(evaluation: Evaluation) -> str:
    """Count and name the judged rows, as in "250 test rows"."""
    return count(evaluation.rows, f"{evaluation.source.in_words} row")

"""The rule as it is really applied: the bands of chance that limits and a threshold leave."""

from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.wording import amounts_like, listing, percent, quote
from csdesk.engine.costs.rule import TIE_TOLERANCE, UNDECIDED
from csdesk.engine.costs.sentences import GENERAL_RULE, describe_bands
from csdesk.engine.costs.thresholds import ActionBand, find_bands
from csdesk.engine.data.recipe.formula import Amount, Variable
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.policy import Policy

_BINS = 40
_SHOWN_QUANTILE = 0.99  # so that a few sure cases do not squeeze all the others into one bin
_BEYOND_THE_LAST_SWITCH = 1.3
_MOST_COMPARED = 3  # actions
_CLEAR_CONTRAST = 0.2  # standard deviations
_MOSTLY = 0.75  # of an action's cases lie in its band, if the typical switch is to be stated
_AT_A_SWITCH = 1e-7


@dataclass(frozen=True)
class AppliedRule:
    """Which action the judged cases got at each chance of one of two outcomes."""

    outcome: str
    bands: tuple[ActionBand, ...]  # for a typical case
    varies: bool  # whether other cases switch at other chances
    is_telling: bool  # whether most of each action's cases lie in its band
    has_ties: bool  # whether cases with the very same chance got different actions
    reach: dict[str, tuple[float, float]]  # by action, the least and greatest chance that got it
    # By action, the share of the cases in each of equal bins from 0 to `top`. The last bin also
    # has the cases above that.
    spread: tuple[tuple[float, ...], ...]
    top: float
    stakes: str = ""  # where the switch varies, a sentence on the amount that moves it


def find_applied_rule(
    assessment: Assessment, outcome: str, typical: Floats | None = None
) -> AppliedRule | None:
    """Find the bands of the outcome's chance in which each action is taken.

    The bands are for a case with the `typical` costs, by default the median of the judged cases.
    Return None unless there are two outcomes and some case is counted.
    """
    table = assessment.rule.table
    if len(table.outcomes) != 2 or not len(assessment.actions):
        return None
    positive = table.outcomes.index(outcome)
    is_decided = assessment.choice.actions != UNDECIDED
    actions = assessment.choice.actions[is_decided]
    chances = assessment.predictions.probabilities[is_decided, positive]
    weights = assessment.predictions.cases.weights[is_decided]
    if typical is None:
        typical = np.median(assessment.costs, axis=0)

    bands = find_bands(assessment.rule, _costs_as_applied(assessment, typical), positive)
    reach = {
        name: (float(chances[actions == at].min()), float(chances[actions == at].max()))
        for at, name in enumerate(table.actions)
        if (actions == at).any()
    }
    varies = not _cases_follow_bands(bands, reach)
    has_ties = False
    if any(assessment.choice.prices) and not varies:
        bands, has_ties = _start_at_real_cases(bands, reach)
    starts = [band.start for band in bands]
    action_of_band = np.array([table.actions.index(band.action) for band in bands])
    is_in_band = action_of_band[np.searchsorted(starts, chances, side="right") - 1] == actions
    weight_in_band, total_weight = (
        np.bincount(actions, weights * part) for part in (is_in_band, 1)
    )
    is_telling = not varies or bool((weight_in_band >= _MOSTLY * total_weight).all())
    top = _top_of_the_scale(chances, bands)
    spread = _histogram_by_action(chances, actions, weights, len(table.actions), top)
    stakes = _compare_stakes(assessment) if varies else ""
    return AppliedRule(
        outcome=outcome,
        bands=bands,
        varies=varies,
        is_telling=is_telling,
        has_ties=has_ties,
        reach=reach,
        spread=spread,
        top=top,
        stakes=stakes,
    )


def _compare_stakes(assessment: Assessment) -> str:
    """Say how the amount that best separates the actions differs between their cases.

    Return "" if no amount separates them clearly.
    """
    rule = assessment.rule
    actions = assessment.actions
    values = rule.known_of(assessment.cases)
    taken = np.unique(actions)
    numbers = list(filter(rule.table.is_number, rule.table.variables))
    if not numbers or not 1 < len(taken) <= _MOST_COMPARED:
        return ""

    def medians(variable: Variable) -> Floats:
        return np.array([np.median(values(variable)[actions == action]) for action in taken])

    def contrast(variable: Variable) -> float:
        return float(np.nan_to_num(np.ptp(medians(variable)) / (np.std(values(variable)) or 1)))

    variable = max(numbers, key=contrast)
    if contrast(variable) < _CLEAR_CONTRAST:
        return ""
    if isinstance(variable, Amount):
        name = f"estimated {quote(variable.column)}"
    else:
        name = quote(variable)
    usual = medians(variable)
    spell = amounts_like(usual.tolist())
    parts = [
        f"{spell(usual[at])} among those that get {quote(rule.table.actions[taken[at]])}"
        for at in np.argsort(-usual)
    ]
    return f"The typical {name} is {', '.join(parts[:-1])}, and {parts[-1]}."


def describe_applied_rule(policy: Policy, applied: AppliedRule | None) -> str:
    """State the rule with its threshold and limits. Without bands, state only its principle."""
    threshold = policy.threshold
    if applied:
        sentences = _describe_switches(policy, applied)
    else:
        sentences = [threshold.describe(policy.rule) if threshold else GENERAL_RULE]
    if applied and threshold:
        sentences.append(f"The threshold of {percent(threshold.chance)} {threshold.origin}.")
    sentences += (_describe_limit(limit, policy) for limit in policy.limits)
    if applied and policy.limits and len(applied.bands) > 1 and applied.is_telling:
        sentences.append("Under a limit the switch moves a little from one batch to the next.")
    return " ".join(sentences)


def _costs_as_applied(assessment: Assessment, typical: Floats) -> Floats:
    """Return a typical case's costs as the policy weighs them, with each limit at its price."""
    policy = assessment.policy
    table = assessment.rule.table
    spend = np.empty((1, 0))
    if policy.has_budget:
        spend = np.median(assessment.case_costs.spend[assessment.is_counted], axis=0, keepdims=True)
    costs = np.array(typical)
    if threshold := policy.threshold:
        above, below = policy.priority
        costs[above] = threshold.chance - (np.array(table.outcomes) == threshold.outcome)
        costs[below] = 0
        if policy.spends_by_chance:
            costs[above] *= abs(spend[0, above] - spend[0, below]) or 1
    for limit, price in zip(policy.limits, assessment.choice.prices, strict=True):
        for outcome, certainty in enumerate(np.eye(2)):
            costs[:, outcome] += price * limit.use(table, certainty[None], spend)[0]
    return costs


def _cases_follow_bands(
    bands: tuple[ActionBand, ...], reach: dict[str, tuple[float, float]]
) -> bool:
    """Return whether every case lies in the band of the action that it got."""
    switches = [0.0, *(band.end for band in bands)]

    def is_inside(action: str, least: float, greatest: float) -> bool:
        spans = [(band.start, band.end) for band in bands if band.action == action]
        # An action that only some tied cases get has a band of no width, which is not listed.
        spans = spans or [(switch, switch) for switch in switches]
        return any(
            start - _AT_A_SWITCH <= least and greatest <= end + _AT_A_SWITCH for start, end in spans
        )

    return all(is_inside(action, *ends) for action, ends in reach.items())


def _start_at_real_cases(
    bands: tuple[ActionBand, ...], reach: dict[str, tuple[float, float]]
) -> tuple[tuple[ActionBand, ...], bool]:
    """Start each band at the least chance that got its action.

    Return the bands, and whether cases at a switch got different actions. A limit's price marks the
    last case that missed it, and people want the first that met it.
    """
    taken = sorted(reach, key=reach.__getitem__)
    starts = [0.0, *(reach[action][0] for action in taken[1:])]
    found = [ActionBand(*fields) for fields in zip(starts, [*starts[1:], 1.0], taken, strict=True)]
    has_ties = any(reach[band.action][1] > band.end - TIE_TOLERANCE for band in found[:-1])
    # Beyond the chances that were seen, the costs may call for a further action.
    for unseen in bands:
        if unseen.action not in reach and unseen.start > reach[taken[-1]][1]:
            found[-1:] = [replace(found[-1], end=unseen.start), unseen]
    for unseen in reversed(bands):
        if unseen.action not in reach and unseen.end < reach[taken[0]][0]:
            found[:1] = [unseen, replace(found[0], start=unseen.end)]
    return tuple(found), has_ties


def _top_of_the_scale(chances: Floats, bands: tuple[ActionBand, ...]) -> float:
    """Return a round chance at which to end the plot, past most cases and the last switch."""
    needed = max(np.quantile(chances, _SHOWN_QUANTILE), _BEYOND_THE_LAST_SWITCH * bands[-1].start)
    round_tops = (digit * 10.0**power for power in range(-4, 0) for digit in (1, 2, 4, 6))
    return next((top for top in round_tops if top >= needed), 1.0)


def _histogram_by_action(
    chances: Floats, actions: Ints, weights: Floats, action_count: int, top: float
) -> tuple[tuple[float, ...], ...]:
    """Return, for each action, the share of all the weight in each bin from 0 to `top`."""
    bins = np.minimum(chances / top * _BINS, _BINS - 1).astype(np.int64)
    shares = np.bincount(actions * _BINS + bins, weights / weights.sum(), action_count * _BINS)
    return tuple(map(tuple, shares.round(5).reshape(action_count, _BINS).tolist()))


def _describe_switches(policy: Policy, applied: AppliedRule) -> list[str]:
    """Return the sentences that say at which chances the action changes."""
    bands = describe_bands(applied.bands, applied.outcome)
    if not applied.varies:
        sentences = [f"Choose {bands}."]
        if applied.has_ties:
            sentences.append(
                "Cases that are exactly at a switch take turns for the room that is left."
            )
        return sentences
    columns = (
        variable.column if isinstance(variable, Amount) else variable
        for variable in policy.variables
    )
    cause = listing(dict.fromkeys(columns)) or "what is at stake"
    if len(policy.variables) == len(policy.rule.table.amounts) > 0:
        cause = f"the estimate of {cause}"
    outcome = quote(applied.outcome)
    first, *later = sorted(applied.reach, key=applied.reach.__getitem__)
    if not later:
        return [f"For a typical case, choose {bands}.", f"Every tested case got {quote(first)}."]
    spans = {action: " to ".join(map(percent, ends)) for action, ends in applied.reach.items()}
    # The last range needs no end, unless it lies within another.
    if applied.reach[later[-1]][1] == max(greatest for _, greatest in applied.reach.values()):
        spans[later[-1]] = percent(applied.reach[later[-1]][0])
    ranges = [
        f"{quote(first)} went to cases with a chance of {outcome} up to "
        f"{percent(applied.reach[first][1])}",
        *(f"{quote(action)} to those from {spans[action]}" for action in later),
    ]
    ranges[-1] = f"and {ranges[-1]}"
    sentences = [
        f"Each case gets what is expected to pay best, by its chance of {outcome} and by {cause}."
    ]
    # Where an action goes to unusual cases, a typical one would mislead.
    if applied.is_telling:
        sentences.append(f"For a typical case, choose {bands}.")
    sentences.append(f"In the test, {', '.join(ranges)}.")
    if applied.stakes:
        sentences.append(applied.stakes)
    return sentences


def _describe_limit(limit: Limit, policy: Policy) -> str:
    """Say what a limit demands, and which cases come first under it."""
    order = "with the highest chance" if policy.threshold else "where that is worth the most"
    if limit.kind is LimitKind.BUDGET and not policy.spends_by_chance:
        order = f"{order} for the money"
    demand = limit.describe_demand(policy.batch, policy.rule.table.unit)
    if limit.kind is LimitKind.RECALL:
        return f"{demand}."
    link = ", on the cases" if limit.kind is LimitKind.BUDGET else ": those"
    return f"{demand}{link} {order}."

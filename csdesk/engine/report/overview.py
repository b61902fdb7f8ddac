"""The business case at a glance, which the window and the memo both show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import NamedTuple

import numpy as np

from csdesk.engine.base.wording import (
    amounts_like,
    amounts_to_step,
    count,
    figure,
    percent,
    quote,
    step_of,
    with_sign,
)
from csdesk.engine.costs.interview import assumption_for, find_trade, sought_outcome
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.evaluation.card import ModelCard, ScenarioResult
from csdesk.engine.evaluation.gains import default_action
from csdesk.engine.evaluation.policies import PolicyKind, PolicyResult
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.evaluation.verdict import name_period, name_policy, savings_like
from csdesk.engine.model.limits import LimitKind
from csdesk.engine.model.model import Model
from csdesk.engine.report.charts import Bar

_USUAL_SCALE = 1000
_MOST_ACTIONS = 5
_MOST_TILES = 4


class Tile(NamedTuple):
    """A headline figure."""

    figure: str
    caption: str
    note: str


class Line(NamedTuple):
    """One figure under the baseline and under the proposed rule."""

    title: str
    before: str
    after: str
    change: str


@dataclass(frozen=True)
class Overview:
    """The headline figures, the table against the baseline, and the chart of gains."""

    tiles: list[Tile]  # the gain first
    header: Line
    lines: list[Line]  # the result last
    bars: list[Bar]  # from the best way to decide to the worst
    chart_title: str
    is_good_news: bool
    is_bad_news: bool


class Volume(NamedTuple):
    """The number of cases that counts and totals are given for."""

    cases: float
    words: str


class _Tally(NamedTuple):
    """A count of cases, as a weight on each cell of actions by outcomes."""

    title: str
    cells: dict[tuple[int, int], float]

    def share_of(self, result: PolicyResult) -> float | None:
        """Return the share of cases that it counts under a way to decide, or None if unknown."""
        if not result.shares:
            return None
        return sum(weight * result.shares[row][at] for (row, at), weight in self.cells.items())


def build_overview(model: Model, card: ModelCard) -> Overview | None:
    """Put the card's figures into words. Return None if no case could be priced."""
    spending = card.evaluation.spending
    if spending is None:
        return None
    volume = find_volume(model, card)
    baseline_result, proposed = _compared(spending)
    count_lines = [
        _count_line(tally.title, tally.share_of(baseline_result), tally.share_of(proposed), volume)
        for tally in _tallies(model, card)
    ]
    lines = [
        *_action_lines(model, card, volume),
        *count_lines,
        *_money_lines(model, card, volume),
    ]
    tiles = [_gain_tile(model, spending), *_action_tiles(model, card)]
    for line in [*count_lines[:1], *(line for line in lines if line.title.startswith("Spent"))]:
        note = _compared_with(line.before, line.change, spending)
        tiles.append(Tile(line.after, f"{_lower_first(line.title)} {volume.words}", note))

    baseline = name_policy(replace(spending.baseline_policy, breaks_limits=False), spending)
    header = Line(volume.words[0].upper() + volume.words[1:], baseline, "Proposed", "Change")
    title = f"Gain {name_period(spending)} over {_lower_first(baseline)} (further right is better)"
    words = model.in_words
    return Overview(
        [Tile(*map(words, tile)) for tile in tiles[:_MOST_TILES]],
        Line(*map(words, header)),
        [line._replace(title=words(line.title)) for line in lines],
        policy_bars(spending, model.costs),
        words(title),
        is_good_news=spending.against.is_clear and spending.against.saved > 0,
        is_bad_news=spending.against.is_clear and spending.against.saved < 0,
    )


def find_volume(model: Model, card: ModelCard) -> Volume:
    """Return how many cases to give totals for: a year's, else a batch's, else a thousand."""
    spending = card.evaluation.spending
    policy = model.policy
    if spending and spending.decided_a_year:
        return Volume(spending.decided_a_year, "in a year")
    cases = _USUAL_SCALE
    if any(limit.is_per_batch for limit in policy.limits):
        cases = policy.batch or card.evaluation.rows
    return Volume(cases, f"in {count(cases, 'case')}")


def policy_bars(spending: Spending, costs: CostTable, with_intervals: bool = False) -> list[Bar]:
    """Return a bar for the gain of each way to decide, the best first.

    The gain is a year's if that is known. Unless `with_intervals`, only the proposed rule's bar has
    its interval.
    """
    proposed = spending.proposed

    def is_shown(result: PolicyResult) -> bool:
        if result.kind in (PolicyKind.UNLIMITED, PolicyKind.BY_COSTS):
            return not np.isclose(result.gain, proposed.gain)
        # What cannot be done is no alternative, and would only make the best look beaten.
        return not result.breaks_limits or result.kind is PolicyKind.BASELINE

    shown = list(filter(is_shown, spending.policies))
    factor = spending.decided_a_year or 1
    spell = savings_like([proposed.gain or shown[-1].gain], spending, costs.unit)

    def bar(result: PolicyResult) -> Bar:
        ends = result.interval if result is proposed or with_intervals else None
        text = with_sign(spell(result.gain))
        return Bar(
            name_policy(result, spending),
            factor * result.gain,
            "the baseline" if result.kind is PolicyKind.BASELINE else text,
            ends and (factor * ends[0], factor * ends[1]),
            is_main=result is proposed,
        )

    return sorted(map(bar, shown), key=lambda policy_bar: -policy_bar.value)


def scenario_table(
    model: Model, card: ModelCard, results: Sequence[ScenarioResult]
) -> list[list[str]]:
    """Return a header, and a row for the present and for each scenario. With none it is empty."""
    spending = card.evaluation.spending
    if not (spending and results):
        return []
    proposed = spending.proposed
    accounting = accounting_of(model, spending)
    period = name_period(spending)
    spell_gain = savings_like([spending.proposed.gain], spending, model.costs.unit)
    spell_total = amounts_like([spending.proposed.cost], model.costs.unit)
    if spending.decided_a_year:
        spell_total = totals_like(model, spending, find_volume(model, card))

    def cells(name: str, changes: str, deployed: PolicyResult, retuned: float | None) -> list[str]:
        total = spell_total(accounting.sign * deployed.cost)
        if not np.isclose(deployed.cost, proposed.cost):
            is_worse = deployed.cost > proposed.cost
            total += f" ({'worse' if is_worse else 'better'})"
        gain = with_sign(spell_gain(deployed.gain))
        retuned_gain = "" if retuned is None else with_sign(spell_gain(retuned or 0))
        return [name, changes, total, gain, retuned_gain]

    over = "today" if spending.is_against_today else "the baseline"
    header = [
        "Scenario",
        "What changes",
        f"{accounting.word.capitalize()} {period}",
        f"Gain over {over}",
        "Gain if retuned",
    ]
    return [
        header,
        cells("As tested", "", spending.proposed, None),
        *(
            cells(result.name, result.changes, result.deployed, result.retuned.gain)
            for result in results
        ),
    ]


def accounting_of(model: Model, spending: Spending) -> Accounting:
    """Return the accounting to report in: costs or benefits.

    It is benefits wherever money comes in, however the table is written.
    """
    return Accounting.BENEFIT if spending.has_negative_costs else model.costs.accounting


def totals_like(model: Model, spending: Spending, volume: Volume) -> Callable[[float], str]:
    """Return a function that spells a sum per case as a total, as finely as the gain is known."""
    step = _step_of_totals(spending, volume)
    spell = amounts_to_step(step, model.costs.unit)
    # The proposed rule's total is shown as the sum of two rounded figures, here too.
    sign = accounting_of(model, spending).sign
    before, after = (sign * volume.cases * result.cost for result in _compared(spending))
    offset = step * (round(before / step) + round((after - before) / step)) - after
    return lambda per_case: spell(volume.cases * per_case + offset)


def _step_of_totals(spending: Spending, volume: Volume) -> float:
    """Return the step to which totals are rounded."""
    greatest = volume.cases * max(abs(result.cost) for result in _compared(spending))
    step = step_of(volume.cases * spending.proposed.gain or greatest)
    return max(step, step_of(greatest, 5))


def _compared(spending: Spending) -> tuple[PolicyResult, PolicyResult]:
    """Return the results of the baseline and of the proposed rule."""
    return spending.baseline_policy, spending.proposed


def _lower_first(title: str) -> str:
    return title[0].lower() + title[1:]


def _compared_with(before: str, change: str, spending: Spending) -> str:
    """Say what a figure is under the baseline, given the signed change from that."""
    if not before:
        return ""
    if spending.is_against_today:
        return f"today {before}"
    return {"+": f"up from {before}", "-": f"down from {before}"}.get(change[0], "unchanged")


def _gain_tile(model: Model, spending: Spending) -> Tile:
    against = spending.against
    spell = savings_like([against.saved], spending, model.costs.unit)
    note = "too few cases for a range"
    if against.interval:
        note = f"likely {' to '.join(map(spell, against.interval))}"
    doubt = "" if against.is_clear else ", could be luck"
    caption = f"{'gain' if against.saved >= 0 else 'loss'} {name_period(spending)}{doubt}"
    return Tile(with_sign(spell(against.saved)), caption, note)


def proposed_shares(model: Model, card: ModelCard) -> list[float]:
    """Return each action's share. A limit that the judged rows all but fill counts as filled."""
    spending = card.evaluation.spending
    policy = model.policy
    assert spending
    shares = np.array(spending.proposed.action_shares)
    for limit, effect in zip(policy.limits, spending.limits, strict=False):
        if not limit.counts_cases or spending.without_today:
            continue
        at = model.costs.actions.index(limit.action)
        batch = policy.batch or card.evaluation.rows
        most = limit.amount / (batch if limit.kind is LimitKind.CASES else 1)
        room = most - shares[at]
        if effect.worth != 0 and 0 < room < 1 / card.evaluation.effective_rows:
            others = np.where(np.arange(len(shares)) == at, 0, shares)
            shares[others.argmax()] -= room
            shares[at] = most
    return list(map(float, shares))


def _action_tiles(model: Model, card: ModelCard) -> Iterator[Tile]:
    """Yield a tile with the share of each action but one, if there are at most three.

    The one that is left out is the first that moves no money, or else the default action.
    """
    costs = model.costs
    spending = card.evaluation.spending
    assert spending
    if len(costs.actions) > 3:
        return
    free = (at for at, name in enumerate(costs.actions) if name in costs.no_cashflow)
    left_out = next(free, default_action(model.policy, card))
    before = spending.baseline_policy.action_shares
    for at, share in enumerate(proposed_shares(model, card)):
        if at != left_out:
            earlier = percent(before[at]) if before else ""
            change = with_sign(figure(share - before[at], "z.3f")) if before else ""
            note = _compared_with(earlier, change, spending)
            yield Tile(percent(share), f"of cases get {quote(costs.actions[at])}", note)


def _action_lines(model: Model, card: ModelCard, volume: Volume) -> Iterator[Line]:
    actions = model.costs.actions
    spending = card.evaluation.spending
    assert spending
    before = spending.baseline_policy.action_shares
    if len(actions) <= _MOST_ACTIONS:
        for at, share in enumerate(proposed_shares(model, card)):
            title = f"Get {quote(actions[at])}"
            yield _count_line(title, before[at] if before else None, share, volume)


def _count_line(title: str, before: float | None, after: float | None, volume: Volume) -> Line:
    """Return a line of counts, from the shares under the baseline and the proposed rule."""
    earlier, later = (round(volume.cases * (share or 0)) for share in (before, after))
    if before is None:  # a model from before format 4 does not say
        return Line(title, "", figure(later), "")
    return Line(title, figure(earlier), figure(later), with_sign(figure(later - earlier)))


def _tallies(model: Model, card: ModelCard) -> Iterator[_Tally]:
    """List the counts that the trade asks for, or else the two kinds of mistake."""
    costs = model.costs
    rule = model.policy.rule
    trade = find_trade(costs)
    if trade and len(trade.cells) == len(costs.actions):
        sought = costs.outcomes.index(sought_outcome(costs))
        by_title: dict[str, dict[tuple[int, int], float]] = {}
        for tally in trade.tallies:
            name = assumption_for(tally.share, costs)
            share = costs.assumed(name).constant if name else 1.0
            cell = tally.action % len(costs.actions), sought if tally.outcome else 1 - sought
            if share is not None:
                by_title.setdefault(tally.title, {})[cell] = (
                    1 - share if tally.is_opposite else share
                )
        yield from starmap(_Tally, by_title.items())
    elif len(costs.outcomes) == 2:
        passive = default_action(model.policy, card)
        for outcome in sorted(range(2), key=lambda at: rule.right_actions[at] == passive):
            wrong = rule.right_actions[1 - outcome]
            title = (
                f"Get {quote(costs.actions[wrong])} but turn out {quote(costs.outcomes[outcome])}"
            )
            if wrong != rule.right_actions[outcome]:
                yield _Tally(title, {(wrong, outcome): 1.0})
    else:
        rights = {(action, outcome): 1.0 for outcome, action in enumerate(rule.right_actions)}
        yield _Tally("Get the right action", rights)


def _money_lines(model: Model, card: ModelCard, volume: Volume) -> Iterator[Line]:
    """Yield the lines of money: what is spent or the total by outcome, and then the whole total."""
    costs = model.costs
    spending = card.evaluation.spending
    assert spending
    before, after = _compared(spending)
    accounting = accounting_of(model, spending)

    def line(title: str, earlier: float, later: float, step: float) -> Line:
        spell = amounts_to_step(step, costs.unit)
        # Rounded so that the line adds up, and its change is the headline's figure.
        start, change = (
            step * round(volume.cases * value / step) for value in (earlier, later - earlier)
        )
        end = start + change if later else 0.0
        return Line(title, spell(start), spell(end), with_sign(spell(end - start)))

    if before.spent is not None and after.spent is not None:
        least = volume.cases * (after.spent or before.spent)
        paid = [at for at, formula in enumerate(costs.spend_formulas) if formula.constant != 0]
        title = f"Spent on {quote(costs.actions[paid[0]])}" if len(paid) == 1 else "Spent"
        # The sum follows the count, which a limit may have filled up.
        shares = after.action_shares, proposed_shares(model, card)
        measured, shown = (sum(by_action[at] for at in paid) for by_action in shares)
        yield line(title, before.spent, after.spent * shown / (measured or 1), step_of(least, 3))
    elif before.costs and len(costs.outcomes) == 2:
        for at, outcome in enumerate(costs.outcomes):
            parts = [
                accounting.sign * np.array(result.costs)[:, at].sum() for result in (before, after)
            ]
            title = f"{accounting.word.capitalize()} on those that turn out {quote(outcome)}"
            yield line(title, parts[0], parts[1], _step_of_totals(spending, volume))
    yield line(
        f"{accounting.word.capitalize()} in all",
        accounting.sign * before.cost,
        accounting.sign * after.cost,
        _step_of_totals(spending, volume),
    )

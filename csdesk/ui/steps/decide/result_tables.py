"""The result as tables of figures."""

from collections.abc import Callable

from csdesk.engine.analysis.segments import Segment
from csdesk.engine.base.wording import amounts_like, count, figure, quote
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.evaluation.verdict import name_policy
from csdesk.ui.widgets.tables import TextColumn, money_column

Figures = tuple[list[TextColumn], list[str]]  # a table's columns, and the titles of its rows

_WIDEST_GRID = 6


def by_policy(spending: Spending, costs: CostTable) -> Figures:
    """Tabulate the cost and the gain of each way to decide, the greatest gain first."""
    results = sorted(spending.policies, key=lambda result: -result.gain)
    gains = [result.gain for result in results]
    spell = amounts_like(gains, costs.unit)
    intervals = [" to ".join(map(spell, result.interval or ())) for result in results]
    per_case = [costs.accounting.sign * result.cost for result in results]
    return [
        money_column(f"{costs.accounting.word.capitalize()} per case", per_case, costs.unit),
        money_column("Gain per case", gains, costs.unit, highlighted=True),
        TextColumn("95% interval", intervals.__getitem__, is_number=True),
        money_column("Gain on these rows", list(map(spending.total, gains)), costs.unit),
    ], [name_policy(result, spending) for result in results]


def _by_cell(spending: Spending, costs: CostTable) -> Figures:
    """Tabulate each pair of action and outcome that has cases, the dearest first.

    This is for so many classes that a grid would be mostly empty.
    """
    cells = [
        (total, cases, action, outcome)
        for action, action_totals, action_counts in zip(
            costs.actions, spending.totals, spending.counts, strict=True
        )
        for outcome, total, cases in zip(costs.outcomes, action_totals, action_counts, strict=True)
        if cases
    ]
    totals, counts, actions, outcomes = zip(*sorted(cells, reverse=True), strict=True)
    signed = [costs.accounting.sign * total for total in totals]
    return [
        TextColumn("Action", actions.__getitem__),
        TextColumn("Turned out", outcomes.__getitem__),
        money_column("Cases", counts, ""),
        money_column(
            f"{costs.accounting.word.capitalize()} in total", signed, costs.unit, highlighted=True
        ),
    ], [figure(rank + 1) for rank in range(len(cells))]


def by_outcome(spending: Spending, costs: CostTable) -> Figures:
    """Tabulate the cases and their money by action and outcome, as a list if classes are many."""
    if len(costs.outcomes) > _WIDEST_GRID:
        return _by_cell(spending, costs)

    spell = amounts_like((total for row in spending.totals for total in row), costs.unit)

    def outcome_column(outcome: int) -> TextColumn:
        def text(action: int) -> str:
            cases = spending.counts[action][outcome]
            total = spending.totals[action][outcome]
            if not cases:
                return ""
            money = f"{'gain' if total < 0 else 'cost'} {spell(abs(total))}"
            return f"{count(cases, 'case')}, {money}"

        return TextColumn(f"Turned out {quote(costs.outcomes[outcome])}", text, is_number=True)

    return list(map(outcome_column, range(len(costs.outcomes)))), list(costs.actions)


def by_segment(segments: list[Segment], costs: CostTable) -> Figures:
    """Tabulate each segment's rows, its share of each action, its cost and its gain."""

    def share(action: int) -> Callable[[int], str]:
        return lambda at: figure(segments[at].actions[action], ".1%")

    per_case = [costs.accounting.sign * segment.cost for segment in segments]
    return [
        TextColumn("Rows", lambda at: figure(segments[at].rows), is_number=True),
        *(
            TextColumn(quote(name), share(at), is_number=True)
            for at, name in enumerate(costs.actions)
        ),
        money_column(f"{costs.accounting.word.capitalize()}\nper case", per_case, costs.unit),
        money_column(
            "Gain\nper case", [segment.saved for segment in segments], costs.unit, highlighted=True
        ),
        money_column(
            "Gain on\nthese rows", [segment.saved_in_total for segment in segments], costs.unit
        ),
    ], [segment.name for segment in segments]

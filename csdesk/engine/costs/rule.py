"""Choosing the action with the least expected cost (Elkan, equation 1)."""

from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.kernels import inlined, kernel
from csdesk.engine.costs.amounts import AmountForest, with_estimates
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.recipe.formula import Amount, Values, Variable, in_hindsight, no_data
from csdesk.engine.data.target import find_class

UNDECIDED = -1
TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class CostRule:
    """A valid cost table whose outcomes are the classes, with the choices that settle ties."""

    table: CostTable
    right_actions: tuple[int, ...]  # the index of each class's right action
    class_priority: tuple[int, ...]  # the indices of the classes, rarest first
    action_priority: tuple[int, ...]  # the indices of the actions; the earlier wins a tie
    amounts: tuple[AmountForest, ...] = ()  # one for each of the table's amounts

    def known_of(self, cases: Cases) -> Values:
        """Return a reader of what is known of these cases when they are decided."""
        estimates = {forest.amount: forest.estimate_cases(cases) for forest in self.amounts}
        return with_estimates(self.table.reader(cases.table, cases.rows), estimates)

    def price(self, cases: Cases) -> Floats:
        """Return the costs to decide by, with amounts estimated: cases by actions by outcomes."""
        return self.table.evaluate(self.known_of(cases))

    def realised(self, cases: Cases) -> Floats:
        """Return what each action would really have cost, at the real amounts: actions by cases."""
        real = in_hindsight(self.table.reader(cases.table, cases.rows))
        if not (self.table.effects and self.amounts):
            return _at_outcomes(self.table, real, cases.outcomes)
        estimated = self.known_of(cases)

        def known_afterwards(variable: Variable) -> Floats:
            """Return real values, but an amount's estimate where its outcome did not happen."""
            if not isinstance(variable, Amount):
                return real(variable)
            has_happened = cases.outcomes == self.table.outcomes.index(variable.outcome)
            return np.where(has_happened, real(variable), estimated(variable))

        return _at_outcomes(self.table, known_afterwards, cases.outcomes)

    def as_seen(self, cases: Cases) -> Floats:
        """Return each action's cost if the outcomes are those seen after it: actions by cases."""
        real = in_hindsight(self.table.reader(cases.table, cases.rows))
        return _at_outcomes(self.table.as_seen, real, cases.outcomes)

    def choose(
        self, probabilities: Floats, costs: Floats, barred: int | None = None
    ) -> tuple[Ints, Floats]:
        """Return the index of each case's action, and the expected costs as cases by actions.

        A case with an unknown cost gets UNDECIDED and NaN. The `barred` action is never chosen.
        """
        actions = np.empty(len(probabilities), dtype=np.int64)
        expected = np.empty((len(probabilities), len(self.table.actions)))
        priority = np.array([action for action in self.action_priority if action != barred])
        margins = tie_margins(costs)
        costs = np.ascontiguousarray(costs)
        _choose_all(probabilities, costs, margins, priority, actions, expected)
        return actions, expected

    def most_probable(self, probabilities: Floats) -> Ints:
        """Return the index of each case's likeliest class. A tie goes to the rarer class."""
        return _most_probable_all(probabilities, np.array(self.class_priority))


def _at_outcomes(table: CostTable, values: Values, outcomes: Ints) -> Floats:
    """Return each action's cost under each case's outcome, as actions by cases."""
    by_cell = table.evaluate(values).transpose(1, 2, 0)
    if by_cell.shape[2] == 1:
        return by_cell[:, :, 0].take(outcomes, axis=1)
    cells = outcomes * len(outcomes) + np.arange(len(outcomes))
    return by_cell.reshape(len(by_cell), -1).take(cells, axis=1)


def make_rule(
    table: CostTable,
    costs: Floats,
    rarest_first: tuple[str, ...],
    amounts: tuple[AmountForest, ...] = (),
) -> CostRule:
    """Make a table's rule, by settling each outcome's right action and the order of ties.

    `costs` are those of the training rows. Nothing depends on the order of the actions.
    """
    by_name = sorted(range(len(table.actions)), key=table.actions.__getitem__)
    known = select_cases(costs, has_costs(costs))
    typical = known.mean(axis=0) if len(known) else np.zeros(costs.shape[1:])
    namesakes = {find_class(action, table.outcomes): action for action in table.actions}

    right_actions = []
    for column, outcome in enumerate(table.outcomes):
        named = table.right_actions.get(outcome) or namesakes.get(outcome)
        cheapest = by_name[typical[by_name, column].argmin()]
        right_actions.append(table.actions.index(named) if named else cheapest)

    class_priority = tuple(map(table.outcomes.index, rarest_first))
    action_priority = dict.fromkeys([right_actions[column] for column in class_priority] + by_name)
    return CostRule(table, tuple(right_actions), class_priority, tuple(action_priority), amounts)


def error_rule(dataset: Dataset) -> CostRule:
    """Return the rule by which every error costs 1."""
    table = every_error_costs_one(dataset.classes)
    return make_rule(table, table.evaluate(no_data), dataset.rarest_first)


def has_costs(costs: Floats) -> Bools:
    """Mark the cases that can be decided: those in which every cell has a finite value."""
    return np.asarray(np.isfinite(costs).all(axis=(1, 2)))


def select_cases(costs: Floats, chosen: Bools) -> Floats:
    """Return `costs[chosen]`, in the memory layout that `CostTable.evaluate` gives."""
    return costs.transpose(1, 2, 0).compress(chosen, axis=2).transpose(2, 0, 1)


def tie_margins(costs: Floats) -> Floats:
    """Return how close two expected costs must be to tie, by case; NaN if a cost is unknown."""
    return np.asarray(TIE_TOLERANCE * np.ptp(costs, axis=(1, 2)))


@inlined
def cheapest_action(
    probabilities: Floats, costs: Floats, margin: float, priority: Ints, expected: Floats
) -> int:
    """Return one case's cheapest action among those in `priority`, and fill in `expected`.

    Of actions within `margin` of the cheapest, the first in `priority` wins. No cost may be NaN.
    """
    least = np.inf
    for action in range(len(expected)):
        total = 0.0
        for outcome in range(len(probabilities)):
            total += probabilities[outcome] * costs[action, outcome]
        expected[action] = total
    for action in priority:
        least = min(least, expected[action])
    rank = 0
    while expected[priority[rank]] > least + margin:
        rank += 1
    return int(priority[rank])


@inlined
def most_probable_class(probabilities: Floats, priority: Ints) -> int:
    """Return one case's likeliest class. Of classes that tie, the first in `priority` wins."""
    greatest = 0.0
    for outcome in range(len(probabilities)):
        greatest = max(greatest, probabilities[outcome])
    rank = 0
    while probabilities[priority[rank]] < greatest - TIE_TOLERANCE:
        rank += 1
    return int(priority[rank])


@kernel
def _choose_all(
    probabilities: Floats,
    costs: Floats,
    margins: Floats,
    priority: Ints,
    actions: Ints,
    expected: Floats,
) -> None:
    """Fill in each row's action and expected costs. One case of `costs` may stand for all."""
    for row in range(len(probabilities)):
        case = row if len(costs) > 1 else 0
        if np.isnan(margins[case]):
            actions[row] = UNDECIDED
            expected[row] = np.nan
        else:
            actions[row] = cheapest_action(
                probabilities[row], costs[case], margins[case], priority, expected[row]
            )


@kernel
def _most_probable_all(probabilities: Floats, priority: Ints) -> Ints:
    classes = np.empty(len(probabilities), dtype=np.int64)
    for row in range(len(probabilities)):
        classes[row] = most_probable_class(probabilities[row], priority)
    return classes

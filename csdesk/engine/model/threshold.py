"""A threshold on one outcome's chance, adopted in place of the one that the costs imply."""

from dataclasses import dataclass, replace

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.target import require_class


@dataclass(frozen=True)
class Threshold:
    """The chance of an outcome from which a case gets that outcome's right action."""

    chance: float
    outcome: str = ""  # by default the rarer
    is_empirical: bool = False  # then the chance is learned from training rows (Elkan 4.1)

    def __post_init__(self) -> None:
        if not 0 <= self.chance <= 1:
            raise InputError(
                f"A threshold is from 0% to 100%, not {figure(100 * self.chance, 'g')}%."
            )

    @property
    def origin(self) -> str:
        """Where the threshold came from, as words that follow "This threshold"."""
        return "did best on the training rows" if self.is_empirical else "was set by hand"

    def resolved_for(self, rule: CostRule) -> "Threshold":
        """Return this threshold with its outcome named as the rule has it.

        It raises InputError unless the rule has two actions and two classes.
        """
        table = rule.table
        if not can_take_threshold(table):
            raise InputError(
                "A threshold is for two actions and two classes. Here there are "
                f"{len(table.actions)} actions and {len(table.outcomes)} classes."
            )
        column = (
            require_class(self.outcome, table.outcomes) if self.outcome else rule.class_priority[0]
        )
        return replace(self, outcome=table.outcomes[column])

    def priority(self, rule: CostRule) -> tuple[int, int]:
        """Return the indices of the action from the threshold up, and of the one below it."""
        action = rule.right_actions[rule.table.outcomes.index(self.outcome)]
        return action, 1 - action

    def describe(self, rule: CostRule) -> str:
        """Say which action is chosen on either side of the threshold, and where it came from."""
        above, below = (quote(rule.table.actions[action]) for action in self.priority(rule))
        return (
            f"Choose {below} when the chance of {quote(self.outcome)} is below "
            f"{percent(self.chance)}, and {above} from there. This threshold {self.origin}."
        )


def can_take_threshold(table: CostTable) -> bool:
    """Say whether the table has two actions and two outcomes, as a threshold needs."""
    return len(table.actions) == len(table.outcomes) == 2

"""The cost table of each target, so that trying another target loses nothing that was typed."""

from collections.abc import Iterable

from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.dataset import Dataset
from csdesk.ui.state.history import History


class CostBook:
    def __init__(self, entered: Iterable[tuple[str, CostTable]] = ()) -> None:
        self._histories = {
            (target, frozenset(costs.outcomes)): History(costs) for target, costs in entered
        }

    def history_for(self, dataset: Dataset) -> History[CostTable]:
        key = dataset.target, frozenset(dataset.classes)
        if key not in self._histories:
            self._histories[key] = History(every_error_costs_one(dataset.classes))
        return self._histories[key]

    @property
    def entered(self) -> tuple[tuple[str, CostTable], ...]:
        """Each table that is no longer the default, with its target."""
        return tuple(
            (target, history.current)
            for (target, _), history in self._histories.items()
            if history.current != every_error_costs_one(history.current.outcomes)
        )

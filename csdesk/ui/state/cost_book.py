"""The cost table of each target with its undo history, so that nothing typed is lost."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.dataset import Dataset

Value = TypeVar("Value")


class History(Generic[Value]):
    def __init__(self, first: Value) -> None:
        self.current = first
        self._past: list[Value] = []
        self._future: list[Value] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def record(self, value: Value) -> None:
        if value != self.current:
            self._past.append(self.current)
            self.current, self._future = value, []

    def undo(self) -> None:
        self._move(self._past, self._future)

    def redo(self) -> None:
        self._move(self._future, self._past)

    def _move(self, source: list[Value], destination: list[Value]) -> None:
        if source:
            destination.append(self.current)
            self.current = source.pop()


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

"""The costs and the scenario of each target with their undo history, so that nothing is lost."""

from collections.abc import Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from csdesk.engine.costs.editing import rename_outcomes
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.target import find_class
from csdesk.engine.model.scenario import Scenario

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


class Terms(NamedTuple):
    """The costs and the scenario, which undo together since one step can change both."""

    costs: CostTable
    scenario: Scenario


class Histories:
    """A history for each target and set of classes."""

    def __init__(
        self,
        costs: Iterable[tuple[str, CostTable]] = (),
        scenarios: Mapping[str, Scenario] | None = None,
    ) -> None:
        self._stored = dict(scenarios or {})
        self._histories = {
            (target, frozenset(table.outcomes)): self._start(target, table)
            for target, table in costs
        }
        self._latest: dict[str, History[Terms]] = {}

    def history_for(self, dataset: Dataset) -> History[Terms]:
        key = dataset.target, frozenset(dataset.classes)
        if key not in self._histories:
            self._stored = self.scenarios
            self._histories[key] = self._start(
                dataset.target, every_error_costs_one(dataset.classes)
            )
        self._latest[dataset.target] = self._histories[key]
        return self._histories[key]

    def follow_names(self, dataset: Dataset, renamed: Iterable[tuple[str, str]]) -> None:
        """Carry the terms over to the classes' new names, if each keeps one of its own."""
        pairs = {
            (old, name) for label, name in renamed if (old := find_class(label, dataset.classes))
        }
        names, (costs, scenario) = dict(pairs), self.history_for(dataset).current
        is_one_to_one = (
            len(pairs) == len(dataset.classes) == len({label_key(each) for each in names.values()})
        )
        if is_one_to_one and costs.fits(dataset.classes):
            table = costs.for_classes(dataset.classes)
            followed = rename_outcomes(table, [names[each] for each in table.outcomes])
            actions = dict(zip(table.actions, followed.actions, strict=True))
            del self._histories[dataset.target, frozenset(dataset.classes)]
            history = History(Terms(followed, scenario.renamed(actions, {}, names)))
            self._histories[dataset.target, frozenset(followed.outcomes)] = history
            self._latest[dataset.target] = history

    @property
    def costs(self) -> tuple[tuple[str, CostTable], ...]:
        """Each table that is no longer the default, with its target."""
        tables = ((target, each.current.costs) for (target, _), each in self._histories.items())
        return tuple(each for each in tables if each[1] != every_error_costs_one(each[1].outcomes))

    @property
    def scenarios(self) -> dict[str, Scenario]:
        """Each scenario that is no longer the default, by its target."""
        every = self._stored | {name: each.current.scenario for name, each in self._latest.items()}
        return {target: each for target, each in every.items() if each != Scenario()}

    def _start(self, target: str, table: CostTable) -> History[Terms]:
        return History(Terms(table, self._stored.get(target, Scenario())))

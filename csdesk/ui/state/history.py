"""The costs and the scenario of each target with their undo history, so that nothing is lost."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from csdesk.engine.costs.editing import follow_column, rename_outcomes
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.names import Names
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

    def rewrite(self, change: Callable[[Value], Value]) -> None:
        """Change every step alike, so that undoing cannot bring back what no longer fits."""
        self._past, self._future = list(map(change, self._past)), list(map(change, self._future))
        self.current = change(self.current)

    def _move(self, source: list[Value], destination: list[Value]) -> None:
        if source:
            destination.append(self.current)
            self.current = source.pop()


class Terms(NamedTuple):
    """The costs and the scenario, which undo together since one step can change both."""

    costs: CostTable
    scenario: Scenario


class DataEdit(NamedTuple):
    """One step of the Data page's undo history."""

    data: DataChoices
    names: Names
    renamed: tuple[str, str] | None = None  # a column's old and new name, if this step changed it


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

    def follow_column(self, old: str, new: str) -> None:
        """Carry everything over to a column's new name."""

        def key(target: str) -> str:
            return new if target == old else target

        def scenario(earlier: Scenario) -> Scenario:
            return replace(earlier, today=earlier.today and earlier.today.renamed(old, new))

        for history in self._histories.values():
            history.rewrite(
                lambda terms: Terms(follow_column(terms.costs, old, new), scenario(terms.scenario))
            )
        self._histories = {
            (key(target), classes): own for (target, classes), own in self._histories.items()
        }
        self._latest = {key(target): history for target, history in self._latest.items()}
        self._stored = {key(target): scenario(stored) for target, stored in self._stored.items()}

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

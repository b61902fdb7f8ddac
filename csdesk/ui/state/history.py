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


class UndoHistory(Generic[Value]):
    """A current value, with the earlier and later ones for undo and redo."""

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
        """Make a value current as a new step, unless it is unchanged. That drops the redo steps."""
        if value != self.current:
            self._past.append(self.current)
            self.current = value
            self._future = []

    def undo(self) -> None:
        self._move(self._past, self._future)

    def redo(self) -> None:
        self._move(self._future, self._past)

    def rewrite(self, change: Callable[[Value], Value]) -> None:
        """Change every step alike, so that undoing cannot bring back what no longer fits."""
        self._past = list(map(change, self._past))
        self._future = list(map(change, self._future))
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
    """An undo history of the costs and the scenario, for each target and set of classes."""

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
        self._latest: dict[str, UndoHistory[Terms]] = {}

    def history_for(self, dataset: Dataset) -> UndoHistory[Terms]:
        """Return the history for the dataset's target and classes, and make it the target's latest.

        A new one starts with a table in which every error costs 1.
        """
        key = dataset.target, frozenset(dataset.classes)
        if key not in self._histories:
            self._stored = self.scenarios
            self._histories[key] = self._start(
                dataset.target, every_error_costs_one(dataset.classes)
            )
        self._latest[dataset.target] = self._histories[key]
        return self._histories[key]

    def follow_names(self, dataset: Dataset, renamed: Iterable[tuple[str, str]]) -> None:
        """Carry the costs and scenario over to the classes' new names, unless classes merge.

        `renamed` holds pairs of an old and a new name. The undo steps are not carried over.
        """
        pairs = {
            (old, name) for label, name in renamed if (old := find_class(label, dataset.classes))
        }
        names = dict(pairs)
        costs, scenario = self.history_for(dataset).current
        distinct_names = {label_key(name) for name in names.values()}
        is_one_to_one = len(pairs) == len(dataset.classes) == len(distinct_names)
        if is_one_to_one and costs.fits(dataset.classes):
            table = costs.for_classes(dataset.classes)
            followed = rename_outcomes(table, [names[outcome] for outcome in table.outcomes])
            actions = dict(zip(table.actions, followed.actions, strict=True))
            del self._histories[dataset.target, frozenset(dataset.classes)]
            history = UndoHistory(Terms(followed, scenario.renamed(actions, {}, names)))
            self._histories[dataset.target, frozenset(followed.outcomes)] = history
            self._latest[dataset.target] = history

    def follow_column(self, old: str, new: str) -> None:
        """Carry every history and scenario over to a column's new name."""

        def rename(target: str) -> str:
            return new if target == old else target

        def rename_in_scenario(scenario: Scenario) -> Scenario:
            return replace(scenario, today=scenario.today and scenario.today.renamed(old, new))

        def rename_in_terms(terms: Terms) -> Terms:
            return Terms(follow_column(terms.costs, old, new), rename_in_scenario(terms.scenario))

        for history in self._histories.values():
            history.rewrite(rename_in_terms)
        self._histories = {
            (rename(target), classes): history
            for (target, classes), history in self._histories.items()
        }
        self._latest = {rename(target): history for target, history in self._latest.items()}
        self._stored = {
            rename(target): rename_in_scenario(stored) for target, stored in self._stored.items()
        }

    @property
    def costs(self) -> tuple[tuple[str, CostTable], ...]:
        """Pairs of a target and its cost table, for each table that is no longer the default."""
        tables = (
            (target, history.current.costs) for (target, _), history in self._histories.items()
        )
        return tuple(
            (target, table)
            for target, table in tables
            if table != every_error_costs_one(table.outcomes)
        )

    @property
    def scenarios(self) -> dict[str, Scenario]:
        """Each scenario that is no longer the default, by its target."""
        latest = {target: history.current.scenario for target, history in self._latest.items()}
        by_target = self._stored | latest
        return {
            target: scenario for target, scenario in by_target.items() if scenario != Scenario()
        }

    def _start(self, target: str, table: CostTable) -> UndoHistory[Terms]:
        """Return a new history that starts with this table and the target's stored scenario."""
        return UndoHistory(Terms(table, self._stored.get(target, Scenario())))

"""How the world in which a model will work differs from its table."""

from contextlib import suppress
from dataclasses import dataclass

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.evaluation.today import todays_actions
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.population import find_population
from csdesk.engine.model.predictions import Predictions


@dataclass(frozen=True)
class Scenario:
    base_rates: tuple[tuple[str, float], ...] = ()
    limit: Limit | None = None
    today: str | None = None  # the column that holds today's decisions

    def check(self, dataset: Dataset, rule: CostRule) -> None:
        find_population(dataset, self.base_rates)
        self.limit_for(rule)
        if self.today:
            todays_actions(dataset.test or dataset.train, self.today, rule)

    def fitted_to(self, dataset: Dataset, rule: CostRule) -> "Scenario":
        """Without the parts that do not fit."""
        fitting = {}
        for name, value in vars(self).items():
            with suppress(InputError):
                Scenario(**{name: value}).check(dataset, rule)
                fitting[name] = value
        return Scenario(**fitting)

    def limit_for(self, rule: CostRule) -> Limit | None:
        return self.limit.spelled_as(rule) if self.limit else None

    def carry(self, dataset: Dataset, predictions: Predictions) -> Predictions:
        """From the training rows' class shares to the real ones."""
        population = find_population(dataset, self.base_rates)
        return population.carry(predictions.known()) if population else predictions.known()


AS_IN_THE_TABLE = Scenario()

"""What the user says about the setting in which a model will work."""

from collections.abc import Callable
from dataclasses import dataclass

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.population import find_population
from csdesk.engine.model.today import todays_actions


@dataclass(frozen=True)
class Scenario:
    base_rates: tuple[tuple[str, float], ...] = ()
    limit: Limit | None = None
    today: str | None = None  # the column of today's decisions, which only evaluation reads

    def misfits(self, dataset: Dataset, rule: CostRule) -> dict[str, str]:
        """The fields that the data or the costs do not allow, each with the reason."""
        checks: dict[str, Callable[[], object]] = {
            "base_rates": lambda: find_population(dataset, self.base_rates),
            "limit": lambda: self.limit and self.limit.spelled_as(rule),
            "today": lambda: (
                self.today and todays_actions(dataset.test or dataset.train, self.today, rule)
            ),
        }
        reasons = {}
        for name, check in checks.items():
            try:
                check()
            except InputError as error:
                reasons[name] = str(error)
        return reasons

    def fitted_to(self, dataset: Dataset, rule: CostRule) -> "Scenario":
        """This scenario without its misfits."""
        misfits = self.misfits(dataset, rule)
        return Scenario(**{name: each for name, each in vars(self).items() if name not in misfits})

    def policy(self, dataset: Dataset, rule: CostRule) -> Policy:
        """The policy that applies the rule here, for a predictor trained on this dataset."""
        columns = tuple(dataset.train.table.column(name).spec for name in rule.table.columns)
        limit = self.limit.spelled_as(rule) if self.limit else None
        return Policy(rule, columns, find_population(dataset, self.base_rates), limit)

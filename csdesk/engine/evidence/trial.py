"""A model together with the rows that it is judged on."""

from dataclasses import dataclass

from csdesk.engine.data.checks import EVEN_CLASSES, TARGET_LEAK
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.decisions.conditions import Conditions
from csdesk.engine.decisions.ledger import Ledger, open_ledger
from csdesk.engine.decisions.predictions import Predictions
from csdesk.engine.findings import Finding
from csdesk.engine.finishing import Pruned
from csdesk.engine.model import Model


@dataclass(frozen=True, eq=False)
class Trial:
    model: Model
    dataset: Dataset
    pruned: Pruned
    conditions: Conditions
    predictions: Predictions
    ledger: Ledger

    @property
    def doubts(self) -> list[Finding]:
        """The findings that could make the headline false, and so must stand beside it."""
        codes = (TARGET_LEAK,) if self.conditions.base_rates else (TARGET_LEAK, EVEN_CLASSES)
        return [each for each in self.dataset.findings if each.code in codes]

    def validation_ledger(self) -> Ledger:
        """Of training rows, for what must be chosen without the test rows."""
        predictions = self.conditions.carry(self.dataset, self.pruned.validation)
        return open_ledger(predictions, self.model.rule)

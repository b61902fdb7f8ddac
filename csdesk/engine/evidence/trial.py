"""A model together with the rows that it is judged on."""

from dataclasses import dataclass

from csdesk.engine.data.dataset import Dataset
from csdesk.engine.decisions.conditions import Conditions
from csdesk.engine.decisions.ledger import Ledger, open_ledger
from csdesk.engine.decisions.predictions import Predictions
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

    def validation_ledger(self) -> Ledger:
        """Of training rows, for what must be chosen without the test rows."""
        predictions = self.conditions.carry(self.dataset, self.pruned.validation)
        return open_ledger(predictions, self.model.rule)

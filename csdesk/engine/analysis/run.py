"""A model together with the rows that it is judged on."""

from dataclasses import dataclass

from csdesk.engine.base.findings import Finding
from csdesk.engine.data.checks import EVEN_CLASSES, TARGET_LEAK
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.evaluation.assessment import Assessment, open_assessment
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import Predictions
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.selection.fitting import Fitted


@dataclass(frozen=True, eq=False)
class Run:
    model: Model
    dataset: Dataset
    pruned: Fitted
    conditions: Scenario
    predictions: Predictions
    assessment: Assessment

    @property
    def doubts(self) -> list[Finding]:
        """The findings that could make the headline false, and so must stand beside it."""
        codes = (TARGET_LEAK,) if self.conditions.base_rates else (TARGET_LEAK, EVEN_CLASSES)
        return [each for each in self.dataset.findings if each.code in codes]

    def validation_assessment(self) -> Assessment:
        """Of training rows, for what must be chosen without the test rows."""
        predictions = self.conditions.carry(self.dataset, self.pruned.validation)
        return open_assessment(predictions, self.model.rule)

"""One pass through the pipeline: what was entered, and each stage's result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from csdesk.engine.base.findings import Finding
from csdesk.engine.costs.review import CostReview
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.model.model import Model
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.selection.fitting import Fitted
from csdesk.engine.selection.selector import Selection
from csdesk.engine.selection.spec import Spec
from csdesk.engine.selection.tradeoff import Tradeoff


@dataclass(frozen=True, eq=False)
class Run:
    """All that one pass through the pipeline was given, and all that it made."""

    spec: Spec  # without any part that did not fit the data or the costs
    dataset: Dataset
    review: CostReview
    ranked: GrownForest
    tradeoff: Tradeoff | None  # if the size was chosen from the survey
    selection: Selection
    fitted: Fitted
    model: Model
    assessment: Assessment  # of the reported predictions
    card: ModelCard  # without the memo's parts
    doubts: tuple[Finding, ...]  # which could make the headline false, and so stand beside it
    better_size: int | None = None  # the candidate that would be chosen now, if not the kept one

    @property
    def roles(self) -> Mapping[str, Role]:
        """The role of every column, by its name."""
        roles = self.dataset.roles
        return {name: roles[name] for name in roles.suggested}

    @property
    def protected(self) -> list[str]:
        """The names of the protected columns."""
        return self.spec.data.roles.columns(Role.PROTECTED)

    @property
    def scenario(self) -> Scenario:
        """The scenario with the baseline that it came to, so that a variant is measured alike."""
        spending = self.card.evaluation.spending
        return replace(self.spec.scenario, baseline=spending.baseline if spending else None)

    @property
    def spending(self) -> Spending:
        """The money figures. Only a run in which some case could be priced has them."""
        assert self.card.evaluation.spending
        return self.card.evaluation.spending

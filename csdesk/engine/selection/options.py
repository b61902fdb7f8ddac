"""The whole procedure from training rows to a pruned forest, with no choice left to a person."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.forest.grow import GrownForest, grow_forest
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut, Method, rank_branches
from csdesk.engine.pruning.path import PruningPath, trace_path
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.fitting import CompactCut, Fitted, check_cut, prune
from csdesk.engine.selection.recommendation import recommend
from csdesk.engine.selection.survey import Search, Survey, survey_sizes

_BY_SURVEY = ("auto", "compact")


class Choice(NamedTuple):
    cut: Cut | CompactCut
    sizes: Survey | PruningPath | None = None  # what it was chosen from
    reason: str = ""


@dataclass(frozen=True)
class Recipe:
    """Its fields are the options of `csdesk train`."""

    settings: ForestSettings = field(default_factory=ForestSettings)
    prune: str = "auto"
    risk: Risk = Risk.GINI
    loss: Loss = Loss.BRIER
    calibrate: Calibrate = Calibrate.AUTO
    smoothing: bool | None = None
    max_leaves: int | None = None
    one_se: bool = False
    collapse: bool = False

    def __post_init__(self) -> None:
        if self.max_leaves is not None and self.max_leaves < 1:
            raise InputError("A forest has at least 1 leaf.")
        method = self._method
        for option, is_misplaced in {
            "--max-leaves": self.max_leaves and method not in (*_BY_SURVEY, "global"),
            "--one-se": self.one_se and method != "global",
            "--forest tree": self._is_single_tree and method == "compact",
            f"--loss {self.loss}": self.loss is not Loss.BRIER and method == "compact",
        }.items():
            if is_misplaced:
                raise InputError(f"{option} cannot go with --prune {method}.")

    def check(self, rule: CostRule) -> None:
        check_cut(self._cut, self.calibrate, self._is_single_tree, self._smoothed, rule)

    def follow(self, dataset: Dataset, rule: CostRule, runner: Runner) -> Fitted:
        grown = self.rank(dataset, grow_forest(dataset, self.settings, runner), rule, runner)
        cut = self.choose(dataset, grown, rule, runner).cut
        return prune(dataset, grown, cut, self.calibrate, rule, runner)

    def rank(
        self, dataset: Dataset, grown: GrownForest, rule: CostRule, runner: Runner
    ) -> GrownForest:
        return rank_branches(grown, dataset.train, self.risk, self._smoothed, rule, runner)

    def choose(
        self, dataset: Dataset, ranked: GrownForest, rule: CostRule, runner: Runner
    ) -> Choice:
        if self._method in _BY_SURVEY:
            terms = Search(self.settings, self.risk, rule, self.calibrate, self.max_leaves)
            survey = survey_sizes(dataset, ranked, terms, runner)
            found = recommend(survey, self._method == "compact", survey.within(self.max_leaves))
            return Choice(survey.candidates[found.position].cut, survey, found.reason)
        if self._method != "global":
            return Choice(self._cut)
        path = trace_path(ranked, dataset.train, rule, runner)
        step = path.best_step(self.loss, self.max_leaves, self.one_se)
        return Choice(replace(self._cut, alpha=float(path.alphas[step])), path)

    @property
    def _is_single_tree(self) -> bool:
        return self.settings.kind is Kind.SINGLE_TREE

    @property
    def _method(self) -> str:
        only_the_path_will_do = self._is_single_tree or self.one_se or self.loss is not Loss.BRIER
        return "global" if self.prune == "auto" and only_the_path_will_do else self.prune

    @property
    def _smoothed(self) -> bool:
        usually = self._method == Method.LAPLACE or self._is_single_tree
        return usually if self.smoothing is None else self.smoothing

    @property
    def _cut(self) -> Cut:
        method = Method(self._method) if self._method in list(Method) else Method.GLOBAL
        return Cut(method, loss=self.loss, collapse=self.collapse)

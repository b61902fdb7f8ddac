"""What the pruning options of `csdesk train` ask for."""

from argparse import Namespace
from dataclasses import replace

from csdesk.engine import workflow
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.decisions.calibration import Calibrate
from csdesk.engine.findings import InputError
from csdesk.engine.finishing import CompactCut, check_cut
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.recommending.contest import Terms
from csdesk.engine.runner import Runner

_BY_CONTEST = ("auto", "compact")


class PruningOptions:
    def __init__(self, options: Namespace) -> None:
        self._is_single_tree = options.forest == Kind.SINGLE_TREE
        self._budget, self._one_se, loss = options.max_leaves, options.one_se, Loss(options.loss)
        # Only the global path can meet these wishes.
        wants_path = self._is_single_tree or self._one_se or loss is not Loss.BRIER
        self._method = "global" if options.prune == "auto" and wants_path else options.prune
        self.risk, self.calibrate = Risk(options.risk), Calibrate(options.calibrate)
        usually = self._method == Method.LAPLACE or self._is_single_tree
        self.smoothed = usually if options.smoothing == "auto" else options.smoothing == "laplace"
        method = Method(self._method) if self._method in list(Method) else Method.GLOBAL
        self._cut = Cut(method, loss=loss, collapse=options.collapse)

        for option, is_misplaced in {
            "--max-leaves": self._budget and self._method not in (*_BY_CONTEST, "global"),
            "--one-se": self._one_se and self._method != "global",
            "--forest tree": self._is_single_tree and self._method == "compact",
            f"--loss {loss}": loss is not Loss.BRIER and self._method == "compact",
        }.items():
            if is_misplaced:
                raise InputError(f"{option} cannot go with --prune {self._method}.")

    def check(self, rule: CostRule) -> None:
        check_cut(self._cut, self.calibrate, self._is_single_tree, self.smoothed, rule)

    def choose(
        self,
        dataset: Dataset,
        grown: GrownForest,
        settings: ForestSettings,
        rule: CostRule,
        runner: Runner,
    ) -> tuple[Cut | CompactCut, str | None]:
        """The cut, and the reason if a contest chose it."""
        if self._method in _BY_CONTEST:
            terms = Terms(settings, self.risk, rule, self.calibrate, self._budget)
            contest = workflow.hold_contest(dataset, grown, terms, runner)
            found = workflow.recommend(
                contest, self._method == "compact", contest.within(self._budget)
            )
            return contest.finalists[found.position].cut, found.reason
        if self._method != "global":
            return self._cut, None
        path = workflow.trace_path(grown, dataset.train, rule, runner)
        step = path.best_step(self._cut.loss, self._budget, self._one_se)
        return replace(self._cut, alpha=float(path.alphas[step])), None

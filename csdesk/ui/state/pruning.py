"""The options of pruning, its stages, and the further results that only the Prune step shows."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from csdesk.engine.analysis.candidates import price_candidates
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import DataChoices
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pipeline.stages import prepare, require_rule
from csdesk.engine.pruning.methods import Cut, rank_branches
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.fitting import fit
from csdesk.engine.selection.options import Options, Pick
from csdesk.engine.selection.selector import select
from csdesk.engine.selection.size_curve import (
    Point,
    SizeCurve,
    explore,
    measure_cut,
    trace,
    trace_other_rows,
)
from csdesk.engine.selection.spec import Spec
from csdesk.engine.selection.survey import CompactCut, survey_sizes
from csdesk.ui.state.calls import PENDING, StageCalls

_EARLIER_PATHS = 3
_TRACERS = {name: partial(trace_other_rows) for name in ("training", "test")}  # a stage each


@dataclass(frozen=True, eq=False)
class NamedPath:
    """A path without its forest, so that keeping it for comparison takes little memory."""

    name: str
    data: DataChoices  # paths can be compared when theirs are equal
    rule: CostRule
    curve: SizeCurve


class PruningState(QObject):
    edited = Signal()

    def __init__(self, parent: QObject, call: StageCalls) -> None:
        super().__init__(parent)
        self.options = Options()
        self.curves: tuple[str, ...] = ()  # the further rows to draw the path for
        self.rule: CostRule | None = None
        self._paths: list[NamedPath] = []  # the latest is last

        first = len(call.stages)
        self.ranked = call.add(rank_branches)
        self.explored = call.add(explore)
        self.surveyed = call.add(survey_sizes)
        self.selected = call.add(select)
        self.fitted = call.add(fit)
        self.priced = call.add(price_candidates)
        self.measured = call.add(measure_cut)
        self.other_rows = {name: call.add(tracer) for name, tracer in _TRACERS.items()}
        call.add(trace)
        self.stages = list(call.stages.values())[first:]

    @property
    def supplied(self) -> dict[object, object]:
        """The plot's path also serves the pipeline. A survey waits for it, so it comes soon."""
        explored = self.explored.value
        return {trace: explored} if explored else {trace: None, survey_sizes: None}

    @property
    def path_name(self) -> str:
        options = self.options
        details = [] if options.risk is Risk.GINI else [f"{options.risk} risk"]
        if options.smoothed != options.is_single_tree:
            details.append("smoothed" if options.smoothed else "not smoothed")
        return ", ".join([options.growing.describe(), *details])

    @property
    def earlier_paths(self) -> list[NamedPath]:
        return self._paths[:-1]

    @property
    def point(self) -> Point | None:
        """The figures of the chosen forest, once they are known."""
        explored, selection = self.explored.value, self.selected.value
        if not (explored and selection):
            return None
        if selection.candidate is not None:
            return self.priced.value[selection.candidate] if self.priced.value else None
        return self._point_on(explored, selection.cut) or self.measured.value

    def set_growing(self, growing: ForestSettings) -> None:
        self.options = replace(self.options, growing=growing)

    def choose(self, **changes: Any) -> None:
        options = replace(self.options, **changes)
        if changes.get("pick") is Pick.LAPLACE:
            options = replace(options, smoothing=True)
        elif (options.pick is Pick.LAPLACE and not options.smoothed) or (
            "loss" in changes and options.needs_survey
        ):
            options = replace(options, pick=options.usual_pick)
        self.options = options
        if "pick" in changes and options.needs_survey and self.surveyed.cancelled:
            self.surveyed.restart()
        self.edited.emit()

    def show_curve(self, rows: str, is_shown: bool) -> None:
        others = set(self.curves) - {rows}
        self.curves = tuple(sorted(others | {rows} if is_shown else others))
        self.edited.emit()

    def forget_earlier_paths(self) -> None:
        self._paths = self._paths[-1:]
        self.edited.emit()

    def start_project(self, options: Options, curves: tuple[str, ...]) -> None:
        self.options, self.curves, self._paths = options, curves, []

    def start_forest(self) -> None:
        """Go back to the usual pick, as a size chosen for another forest means nothing here."""
        self.options = replace(self.options, pick=self.options.usual_pick)

    def follow(self, call: StageCalls, spec: Spec) -> None:
        """Call the stages that the plots need, once the pipeline's own have been called."""
        dataset, rule, ranked = map(call.result, (prepare, require_rule, rank_branches))
        survey, chosen = call.result(survey_sizes), call.result(select)
        self.rule = None if rule is PENDING else rule
        call(price_candidates, survey, rule)
        explored = call(explore, dataset, ranked, rule, spec.options.loss)
        if explored is PENDING:
            return
        for name, cases in (("training", dataset.train), ("test", dataset.test)):
            if cases and name in self.curves:
                call(_TRACERS[name], ranked, explored.path, cases, rule)
        if chosen.candidate is None and not self._point_on(explored, chosen.cut):
            call(measure_cut, dataset, ranked, chosen.cut, rule)
        latest = NamedPath(self.path_name, spec.data, rule, explored)
        kept = [each for each in self._paths if each.data == spec.data and each.name != latest.name]
        self._paths = [*kept[-_EARLIER_PATHS:], latest]

    def _point_on(self, explored: SizeCurve, cut: Cut | CompactCut) -> Point | None:
        """The cut's figures, if they came with the path."""
        if self.options.pick is Pick.INDEPENDENT:
            return explored.independent
        step = explored.step_of(cut) if isinstance(cut, Cut) and cut.is_on_path else None
        return None if step is None else explored.point(step)

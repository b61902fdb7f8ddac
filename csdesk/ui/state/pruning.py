"""The options of pruning, its stages, and the further results that only the Prune step shows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from csdesk.engine.analysis.nodes import list_rules
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.tables.names import Names
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pipeline.stages import conclude, prepare, require_rule
from csdesk.engine.pruning.methods import Cut, rank_branches
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.fitting import fit
from csdesk.engine.selection.options import Options, Pick
from csdesk.engine.selection.rules import find_rules
from csdesk.engine.selection.selector import Selection, select
from csdesk.engine.selection.size_curve import (
    EarlierPath,
    Point,
    SizeCurve,
    explore,
    measure_cut,
    outline,
    trace,
    trace_other_rows,
)
from csdesk.engine.selection.spec import Spec
from csdesk.engine.selection.survey import CompactCut, survey_sizes
from csdesk.engine.selection.tradeoff import weigh_survey
from csdesk.engine.storage.project_file import Project
from csdesk.ui.state.calls import PENDING, StageCalls

_EARLIER_PATHS = 3
_TRACERS = {name: partial(trace_other_rows) for name in ("training", "test")}  # a stage each


@dataclass
class PruneView:
    """How the Prune step is being looked at. It outlives the page, which a new theme remakes."""

    tab: int = 0
    measure: int = 0
    scale: int = 0
    zoom: list[list[float]] | None = None  # the path plot's two ranges
    shows_alphas: bool = False


class _Accepted(NamedTuple):
    """A chosen model that is kept through later changes of the costs and the limits."""

    selection: Selection
    ranked: GrownForest | None  # the forest that it was chosen from


class PruningState(QObject):
    """Holds the `Options`, the stages from ranking to fitting, and the paths to compare."""

    edited = Signal()
    needed = Signal()  # a further result is wanted, though nothing was entered

    def __init__(self, parent: QObject, call: StageCalls) -> None:
        super().__init__(parent)
        self.options = Options()
        self.curves: tuple[str, ...] = ()  # the further rows to draw the path for
        self.rule: CostRule | None = None
        self.view = PruneView()
        self._wants_rules = False
        self._accepted: _Accepted | None = None
        self._paths: dict[str, EarlierPath] = {}  # by name; the latest is last
        self._paths_data: DataChoices | None = None  # paths can be compared on equal data
        self._outlined: SizeCurve | None = None

        first_stage = len(call.stages)
        self.ranked = call.add(rank_branches)
        self.explored = call.add(explore)
        self.surveyed = call.add(survey_sizes)
        self.weighed = call.add(weigh_survey)
        self.offered_rules = call.add(find_rules)
        self.selected = call.add(select)
        self.fitted = call.add(fit)
        self.fitted.keeps_last = True  # new costs usually choose the same forest again
        self.listed_rules = call.add(list_rules)
        self.measured = call.add(measure_cut)
        self.other_rows = {name: call.add(tracer) for name, tracer in _TRACERS.items()}
        call.add(trace)
        self.stages = list(call.stages.values())[first_stage:]

    @property
    def supplied(self) -> dict[object, object]:
        """The results that the pipeline takes as they are, by the function of their stage.

        They are an accepted model, and the plot's path. The survey waits for the path, so that the
        path comes soon.
        """
        explored = self.explored.value
        supplied: dict[object, object] = (
            {trace: explored} if explored else {trace: None, survey_sizes: None}
        )
        if kept := self._accepted_selection():
            supplied[select] = kept
            if self.options.pick is Pick.RULES:
                supplied[find_rules] = kept
        return supplied

    @property
    def is_accepted(self) -> bool:
        """Whether an accepted model is being kept, in place of the one that would be chosen now."""
        return self._accepted_selection() is not None

    def accept(self) -> None:
        """Keep the chosen model through later changes of the costs and the limits."""
        if (selection := self.selected.value) and not self.is_accepted:
            self._accepted = _Accepted(selection, self.ranked.value)

    def take_the_recommended(self) -> None:
        """Give up the accepted model, and choose again in the same way as before."""
        self.choose(pick=self.options.pick)

    def _accepted_selection(self) -> Selection | None:
        """Return the accepted model's selection, or None if there is none that still holds."""
        accepted = self._accepted
        if accepted and self.options.risk is Risk.COST and accepted.ranked is not self.ranked.value:
            return None  # other costs rank the branches anew, so its size means nothing now
        return accepted.selection if accepted else None

    @property
    def path_name(self) -> str:
        """The name of the current pruning path, made of the settings that tell it from others."""
        options = self.options
        details = [] if options.risk is Risk.GINI else [f"{options.risk} risk"]
        if options.smoothed != options.is_single_tree:
            details.append("smoothed" if options.smoothed else "not smoothed")
        return ", ".join([options.growing.describe(), *details])

    @property
    def leaves(self) -> int | None:
        """The number of leaves in the chosen forest, or None until it is fitted."""
        return self.fitted.value.predictor.forest.leaves if self.fitted.value else None

    @property
    def candidate(self) -> int | None:
        """The chosen forest's position among the survey's candidates, or None if it is not one."""
        selection = self.selected.value
        if selection and self.options.pick is Pick.FULL and not self.options.is_single_tree:
            return 0
        return selection.candidate if selection else None

    @property
    def point(self) -> Point | None:
        """The chosen forest's out-of-bag figures, if it has them and they are known."""
        explored = self.explored.value
        selection = self.selected.value
        if not (explored and selection):
            return None
        return self._point_on(explored, selection.cut) or self.measured.value

    def earlier_paths(self, data: DataChoices | None) -> tuple[EarlierPath, ...]:
        """Return the last few paths besides the current one, or none if they are of other data."""
        others = [path for name, path in self._paths.items() if name != self.path_name]
        return tuple(others[-_EARLIER_PATHS:]) if data == self._paths_data else ()

    def want_rules(self, is_wanted: bool) -> None:
        """Say whether the rules are in sight. They are worked out only while they are."""
        if is_wanted != self._wants_rules:
            self._wants_rules = is_wanted
            self.needed.emit()

    def set_growing(self, growing: ForestSettings) -> None:
        """Set the options for growing the forest, without a signal."""
        self.options = replace(self.options, growing=growing)

    def rename_classes(self, names: Mapping[str, str]) -> None:
        """Carry the directions over to the classes' new names, given by their old ones.

        The class weights are dropped, and so are the directions of a class that has no new name.
        """
        options = self.options
        directions = tuple(
            replace(direction, outcome=names[direction.outcome])
            for direction in options.directions
            if direction.outcome in names
        )
        self.options = replace(
            options, growing=replace(options.growing, class_weights=()), directions=directions
        )

    def follow_column(self, old: str, new: str) -> None:
        """Give the direction of a column its new name."""
        directions = (
            replace(direction, column=new) if direction.column == old else direction
            for direction in self.options.directions
        )
        self.options = replace(self.options, directions=tuple(directions))

    def choose(self, **changes: Any) -> None:
        """Change these fields of the options, and give up any accepted model.

        The Laplace pick needs smoothing: choosing it turns that on, and turning that off undoes it.
        """
        options = replace(self.options, **changes)
        if changes.get("pick") is Pick.LAPLACE:
            options = replace(options, smoothing=True)
        elif options.pick is Pick.LAPLACE and not options.smoothed:
            options = replace(options, pick=options.usual_pick)
        self.options = options
        if self._accepted:  # the stages hold it as their result, even if their inputs stay the same
            self._accepted = None
            self.selected.forget()
            self.offered_rules.forget()
        if "pick" in changes and options.needs_survey and self.surveyed.cancelled:
            self.surveyed.restart()
        self.edited.emit()

    def show_curve(self, rows: str, is_shown: bool) -> None:
        """Show or hide the path's curve for the "training" or the "test" rows."""
        others = set(self.curves) - {rows}
        self.curves = tuple(sorted(others | {rows} if is_shown else others))
        self.edited.emit()

    def forget_earlier_paths(self) -> None:
        self._paths = {name: path for name, path in self._paths.items() if name == self.path_name}
        self.edited.emit()

    def start_project(self, project: Project) -> None:
        """Take the options, the paths and any accepted model from a project."""
        self.options = project.options
        self.curves = project.curves
        self._paths_data = project.data
        self._paths = {path.name: path for path in project.earlier_paths}
        results = project.results
        self._accepted = None
        if project.is_accepted and results and results.selection:
            self._accepted = _Accepted(results.selection, results.ranked)
        self.view.zoom = None
        self.fitted.forget()

    def start_forest(self) -> None:
        """Go back to the usual pick, as a size chosen for another forest means nothing here."""
        self.options = replace(self.options, pick=self.options.usual_pick)
        self._accepted = None
        self.view.zoom = None
        self.fitted.forget()

    def follow(self, call: StageCalls, spec: Spec) -> None:
        """Call the stages that the plots need, once the pipeline's own have been called."""
        dataset, rule, ranked = map(call.result, (prepare, require_rule, rank_branches))
        chosen = call.result(select)
        self.rule = None if rule is PENDING else rule
        if self._wants_rules:
            self._follow_rules(call, dataset, spec.data.table.given_names | spec.names)
        explored = call(explore, dataset, ranked, rule, spec.options.path_loss)
        if explored is PENDING:
            return
        for name, cases in (("training", dataset.train), ("test", dataset.test)):
            if cases and name in self.curves:
                call(_TRACERS[name], ranked, explored.path, cases, rule)
        if isinstance(chosen.cut, Cut) and not self._point_on(explored, chosen.cut):
            call(measure_cut, dataset, ranked, chosen.cut, rule)
        if explored is not self._outlined:
            earlier = self.earlier_paths(spec.data)
            latest = outline(explored, self.path_name, rule.table)
            self._paths = {path.name: path for path in (*earlier, latest)}
            self._paths_data = spec.data
            self._outlined = explored

    def _follow_rules(self, call: StageCalls, dataset: Dataset, names: Names) -> None:
        """Call the stage that lists the model's own rules, or else those that are on offer."""
        options = self.options
        model = call.result(conclude).model
        tree = model.predictor.forest
        calibration = model.predictor.calibration
        policy = model.policy
        if not (options.is_single_tree or options.pick is Pick.RULES):
            weighed = call.result(weigh_survey)
            offered: Any = call(
                find_rules,
                dataset,
                weighed,
                options.rules,
                options.growing.seed,
                options.directions,
            )
            tree = offered.cut.compacted.forest
            calibration = None
            policy = weighed.policy
        call(list_rules, tree, calibration, policy, dataset, dataset.train, names)

    def _point_on(self, explored: SizeCurve, cut: Cut | CompactCut) -> Point | None:
        """Return the cut's figures if they came with the path, and else None."""
        if self.options.pick is Pick.INDEPENDENT:
            return explored.independent
        step = explored.step_of(cut) if isinstance(cut, Cut) and cut.is_on_path else None
        return None if step is None else explored.point(step)

"""The page: views of the pruning on the left, the choice on the right."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QTabWidget

from csdesk.engine.analysis.nodes import NodeReader
from csdesk.engine.base.wording import count, figure
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pruning.losses import Losses
from csdesk.engine.selection.options import Exact, Family, Pick
from csdesk.engine.selection.size_curve import Point, SizeCurve
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.steps.prune.axes import alpha_positions
from csdesk.ui.steps.prune.choice_panel import ChoicePanel
from csdesk.ui.steps.prune.options import OptionsMenu
from csdesk.ui.steps.prune.size_tab import SizeTab
from csdesk.ui.steps.prune.stops import Stops
from csdesk.ui.steps.prune.tree_tab import RulesTab, TreeTab
from csdesk.ui.steps.step import Obstacle, Step, before_path
from csdesk.ui.widgets.basics import button, column, label, menu_button, page_title, panel, row
from csdesk.ui.widgets.path_plot import AlphaPlot
from csdesk.ui.widgets.rail import Standing, Status

_HINT = (
    "Drag the marker, click the plot or use the arrow keys. Scroll to zoom. F1 explains the curves."
)
_HELD_OUT = (
    "Held out: each of {} is judged by a similar forest made without it. The same rows choose the "
    "size, so the figures are a little optimistic."
)
_ALPHAS = (
    "Alpha is the price of a leaf: as it rises, each tree gives up its weakest branches. One alpha "
    "for all the trees cuts each where it crosses the level."
)


class PruneStep(Step):
    title = "Prune"
    help_topic = "window.md#prune"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._pruning = state.pruning
        self._shown_path: object = None
        self._shown_rules: object = None
        self.size_tab = SizeTab(state.pruning, files.transfers)
        self.alphas = AlphaPlot()
        self.tree = TreeTab()
        self.rules = RulesTab()
        self.choice = ChoicePanel(state.pruning)
        self.options = OptionsMenu(state.pruning, self)
        self.next_button = button("Use this forest", self.finished.emit, kind="primary")
        self._source = label(kind="muted")
        self.size_tab.plot.previewed.connect(self._preview)
        self.size_tab.plot.chosen.connect(self._choose)

        self.tabs = QTabWidget()
        alphas = column(self.alphas, self.alphas.legend, label(_ALPHAS, "muted"), spacing=6)
        self.tabs.addTab(self.size_tab, "Size")
        self.tabs.addTab(panel(alphas), "Each tree's alphas")
        self.tabs.addTab(self.tree, "Tree")
        self.tabs.addTab(self.rules, "Rules")
        # It stands in for the marker in the tabs that have none. Its value is the stop, negated.
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Size")
        self.slider.setTracking(False)
        self.slider.sliderMoved.connect(lambda value: self._preview(-value))
        self.slider.valueChanged.connect(lambda value: self._choose(-value))
        sizing = panel(row(label("Smaller", wrap=False), self.slider, label("Larger", wrap=False)))
        sizing.hide()
        self.tabs.currentChanged.connect(lambda tab: sizing.setVisible(tab > 0))

        footer = row(self._source, menu_button("Options", self.options), self.next_button)
        footer.setStretch(0, 1)
        self.set_content(
            column(
                page_title("How small can the forest be?", _HINT),
                row(column(self.tabs, sizing), self.choice, spacing=18),
                footer,
            )
        )

    def obstacle(self) -> Obstacle | None:
        return before_path(self.state)

    def show_state(self) -> None:
        pruning, dataset, (explored, rule) = self._pruning, self.state.dataset.value, self._inputs()
        ranked, fitted = pruning.ranked.value, pruning.fitted.value
        assert dataset
        assert ranked
        if explored is not self._shown_path:
            self._shown_path = explored
            self.tabs.setTabVisible(self.tabs.indexOf(self.rules), pruning.options.is_single_tree)
            self.tree.show_forest(NodeReader(ranked.forest, dataset, rule))
            self.alphas.draw(
                [(alpha_positions(explored, each), leaves) for each, leaves in explored.sequences]
            )
            self.size_tab.plot.reset_zoom()
        if pruning.options.is_single_tree and (fitted, rule) != self._shown_rules:
            self._shown_rules = fitted, rule
            reader = NodeReader(fitted.predictor.forest, dataset, rule) if fitted else None
            self.rules.show_rules(reader)
        stops = self._stops()
        self.size_tab.refresh(stops, rule, has_test_rows=dataset.test is not None)
        self.choice.refresh()
        self.options.refresh()

        selection, pick = pruning.selected.value, pruning.options.pick
        if not pruning.selected.running:  # else the marker would jump away and back
            stop = stops.find(selection) if selection else None
            self._show(pruning.point, stop, pick if isinstance(pick, Pick) else None)
        if fitted:
            self.tree.show_cut(fitted.remaining.item)

    def status(self) -> Status:
        pruning = self._pruning
        if point := pruning.point:
            return Status(Standing.DONE, count(point.leaves, "leaf", "leaves"))
        return self.unfinished_status(*pruning.stages)

    def _inputs(self) -> tuple[SizeCurve, CostRule]:
        explored, rule = self._pruning.explored.value, self.state.rule.value
        assert explored
        assert rule
        return explored, rule

    def _stops(self) -> Stops:
        survey, points = self._pruning.surveyed.value, self._pruning.priced.value or []
        candidates = survey.candidates if survey and points else []
        return Stops(self._inputs()[0], candidates, points)

    def _preview(self, stop: int) -> None:
        """Only looks things up, so that dragging is as quick for any table."""
        if self._pruning.explored.value:
            self._show(self._stops().point(stop), stop, None)

    def _choose(self, stop: int) -> None:
        if self._pruning.explored.value:
            track, leaves = self._stops().track(stop), self._stops().point(stop).leaves
            self._pruning.choose(pick=Exact(track, leaves))

    def _show(self, point: Point | None, stop: int | None, pick: Pick | None) -> None:
        """The stop is None for a pick that no track has, and the point until it is known."""
        (explored, rule), ranked, stops = self._inputs(), self._pruning.ranked.value, self._stops()
        assert ranked
        alpha = None if stop is None else stops.alpha(stop)
        self.alphas.show_level(None if alpha is None else float(alpha_positions(explored, alpha)))
        self.tree.show_cut(lambda node: bool(ranked.forest.alphas[node] > (alpha or 0)))
        if stop is None:
            stop = explored.path.nearest_step(point.leaves) if point else 0
        self.choice.show_point(stops.unpruned(stop), point, pick, rule.table)
        self.size_tab.show_kept(stop, point)
        track = stops.track(stop)
        source = _describe_rows(explored.path.losses, self._pruning.options.is_single_tree)
        if track is not Family.PATH:
            rows = len(stops.candidates[0].held_out.cases.rows)
            source = _HELD_OUT.format(count(rows, "training row"))
        if self.state.scenario != Scenario():
            source += " Real shares and limits do not apply here."
        self._source.setText(source)
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setRange(-stops.on_track(track)[-1], -stops.on_track(track)[0])
                self.slider.setValue(-stop)


def _describe_rows(losses: Losses, is_single_tree: bool) -> str:
    rows = count(losses.rows, "training row")
    if is_single_tree:
        text = f"Cross-validated: each of {rows} is judged by a similar tree grown without it."
    else:
        text = f"Out of bag: each of {rows} is judged by the trees that never saw it."
    text += " The same rows choose the size, so the figures are optimistic."
    if losses.rows_without_voters:
        text += f" Rows that every tree saw are not counted: {figure(losses.rows_without_voters)}."
    if losses.undecided:
        text += f" Left undecided because their costs are unknown: {figure(losses.undecided)}."
    return text

"""Which size of the path to keep, and how it compares with the full forest."""

from PySide6.QtWidgets import QFormLayout, QWidget

from csdesk.engine.base.wording import figure, file_size
from csdesk.engine.costs.table import CostTable
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.selection.options import BY_SURVEY, WITHIN_BUDGET, Pick
from csdesk.engine.selection.size_curve import Point
from csdesk.ui.state.pruning import PruningState
from csdesk.ui.steps.prune.axes import LOSS_NAMES, PANEL_WIDTH, measures_for
from csdesk.ui.steps.prune.budget import BudgetField
from csdesk.ui.widgets.basics import STRETCH, column, combo_box, label
from csdesk.ui.widgets.tables import FiguresTable, TextColumn

# Each pick's title in the list, and the template of its explanation.
_PICKS: dict[Pick | None, tuple[str, str]] = {
    Pick.RECOMMENDED: ("The recommended forest", ""),
    Pick.BEST: ("The best size", "It has the best {loss} of all sizes{budget}."),
    Pick.ONE_SE: (
        "The smallest as good",
        "The smallest size whose {loss} is within one standard error of the best{budget}.",
    ),
    Pick.INDEPENDENT: (
        "Tree by tree",
        "Independent pruning: each tree has the size with the best {loss} on its own unseen rows.",
    ),
    Pick.LAPLACE: (
        "By Laplace's rule",
        "A branch is cut where its smoothed chances promise no lower cost than a leaf.",
    ),
    Pick.FULL: ("The full size", "Nothing is pruned."),
    None: ("The one I chose", ""),
}
_BRIER = " That (the Brier score) measures the chances themselves: a steadier guide than cost."
_NOT_HERE = (
    "The kept model is not on this path. Here branches are only cut, where the Size tab also drops "
    "trees and refits the leaves, so the same size has other figures there. Move the marker to "
    "keep a forest from this path."
)
_OTHER_ROWS = " The Size tab judges on other rows and calibrates, so its figures differ a little."


class PathPanel(QWidget):
    """The controls and figures beside the plot of the pruning path."""

    def __init__(self, pruning: PruningState) -> None:
        super().__init__()
        self._pruning = pruning
        self._offered: list[Pick | None] = []  # None stands for a size picked by hand
        self.pick = combo_box("Which size to keep", [], self._choose_pick)
        self.budget = BudgetField(pruning, (Pick.BEST, Pick.ONE_SE))
        self.changes = label()
        self.figures = FiguresTable("The full forest against the one kept")
        self.figures.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        self.reason = label(kind="muted")

        form = QFormLayout()
        form.addRow("Keep", self.pick)
        form.addRow("At most", self.budget)
        self.setLayout(column(form, self.figures, self.changes, self.reason, STRETCH))
        self.setFixedWidth(PANEL_WIDTH)

    def refresh(self) -> None:
        """List the ways to choose a size, and show the current one with the budget."""
        options = self._pruning.options
        current = next((pick for pick in _PICKS if pick is options.pick), None)
        left_out = (Pick.INDEPENDENT, *BY_SURVEY) if options.is_single_tree else ()
        offered = [pick for pick in _PICKS if pick is current or pick not in (None, *left_out)]
        if offered != self._offered:
            self._offered = offered
            self.pick.clear()
            self.pick.addItems([_PICKS[pick][0] for pick in offered])
        self.pick.setCurrentIndex(offered.index(current))
        self.budget.refresh()

    def show_point(self, full: Point, kept: Point | None, is_kept: bool, costs: CostTable) -> None:
        """Show the figures of the full forest beside those of `kept`, which is None while pending.

        If `is_kept` is false, `kept` is only where the marker stands: the model is not on this
        path.
        """
        measures = measures_for(costs)
        titles = ["Leaves", "Depth", "File size", *(measure.title for measure in measures)]

        def figures(title: str, point: Point | None) -> TextColumn:
            texts = ["…"] * len(titles)
            if point:
                texts = [figure(point.leaves), str(point.depth), f"≈ {file_size(point.bytes)}"]
                texts += [measure.spell(measure.of(point.losses)) for measure in measures]
            return TextColumn(title, texts.__getitem__, is_number=True, highlighted=title == "Kept")

        self.figures.fill(
            [figures("Full", full), figures("Kept" if is_kept else "Marker", kept)], titles
        )
        self.figures.widen(self)
        changes = (
            f"{figure(kept.changed)} of {figure(kept.decided)} decisions change." if kept else ""
        )
        self.changes.setText(changes)
        caveat = "" if self._pruning.options.is_single_tree else _OTHER_ROWS
        self.reason.setText(self._explain() + caveat if is_kept else _NOT_HERE)

    def _explain(self) -> str:
        """Return why the current pick gives the size that is kept."""
        options = self._pruning.options
        selection = self._pruning.selected.value
        if selection and selection.reason:
            return selection.reason
        pick = self._offered[self.pick.currentIndex()]
        has_budget = bool(options.max_leaves or options.max_bytes)
        within = " within the budget" if has_budget else ""
        text = _PICKS[pick][1].format(loss=LOSS_NAMES[options.path_loss], budget=within)
        if has_budget and pick not in WITHIN_BUDGET:
            return f"{text} The budget does not apply.".lstrip()
        return text + (_BRIER if (pick, options.path_loss) == (Pick.BEST, Loss.BRIER) else "")

    def _choose_pick(self) -> None:
        if pick := self._offered[self.pick.currentIndex()]:
            self._pruning.choose(pick=pick)

"""Which forest to keep, and how it compares with the full one."""

from PySide6.QtWidgets import QFormLayout, QWidget

from csdesk.engine.base.wording import figure, file_size, percent
from csdesk.engine.costs.table import CostTable
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.selection.options import BY_SURVEY, WITHIN_BUDGET, Pick
from csdesk.engine.selection.size_curve import Point
from csdesk.ui.state.pruning import PruningState
from csdesk.ui.steps.prune.axes import LOSS_NAMES, measures_for
from csdesk.ui.widgets.basics import STRETCH, column, combo_box, label, row, show_value, spin_box
from csdesk.ui.widgets.tables import FiguresTable, TextColumn

_PICKS: dict[Pick | None, tuple[str, str]] = {
    Pick.RECOMMENDED: ("The recommended forest", ""),
    Pick.COMPACT: ("A compact forest", ""),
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
    None: ("The size I chose", ""),
}
_BRIER = " That (the Brier score) measures the chances themselves: a steadier guide than cost."
_COMPARING = "csdesk is comparing the methods. Meanwhile you can explore the curve."
_CANCELLED = "The comparison was cancelled. Choose this again to resume it."
_UNITS = ("leaves", "kB")
_LARGEST_BUDGET = 999_999_999


class ChoicePanel(QWidget):
    def __init__(self, pruning: PruningState) -> None:
        super().__init__()
        self._pruning = pruning
        self._offered: list[Pick | None] = []  # None stands for a size picked by hand
        self.pick = combo_box("Which size to keep", [], self._choose_pick)
        self.budget = spin_box(0, _LARGEST_BUDGET, lambda _: self._choose_budget())
        self.budget.setAccessibleName("Size budget")
        self.budget.setSpecialValueText("no limit")
        self.unit = combo_box("Unit of the budget", _UNITS, self._choose_budget)
        self.size_text = label(kind="lead")
        self.figures = FiguresTable("The full forest against the one kept")
        self.figures.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        self.reason = label(kind="muted")

        form = QFormLayout()
        form.addRow("Keep", self.pick)
        form.addRow("At most", row(self.budget, self.unit, spacing=6))
        self.setLayout(column(form, self.size_text, self.figures, self.reason, STRETCH))
        self.setFixedWidth(320)

    def refresh(self) -> None:
        options = self._pruning.options
        current = options.pick if isinstance(options.pick, Pick) else None
        left_out = (Pick.INDEPENDENT, *BY_SURVEY) if options.is_single_tree else ()
        offered = [pick for pick in _PICKS if pick is current or pick not in (None, *left_out)]
        if offered != self._offered:
            self._offered = offered
            self.pick.clear()
            self.pick.addItems([_PICKS[pick][0] for pick in offered])
        self.pick.setCurrentIndex(offered.index(current))
        show_value(self.budget, options.max_leaves or (options.max_bytes or 0) // 1000)

    def show_point(
        self, full: Point, kept: Point | None, pick: Pick | None, costs: CostTable
    ) -> None:
        """Compare two forests. With no kept one its figures are pending; no pick means by hand."""
        measures = measures_for(costs)
        titles = ["Leaves", "Depth", "File size", *(each.title for each in measures)]

        def figures(title: str, point: Point | None) -> TextColumn:
            texts = ["…"] * len(titles)
            if point:
                texts = [figure(point.leaves), str(point.depth), f"≈ {file_size(point.bytes)}"]
                texts += [each.spell(each.of(point.losses)) for each in measures]
            return TextColumn(title, texts.__getitem__, is_number=True, highlighted=title == "Kept")

        self.figures.fill([figures("Full", full), figures("Kept", kept)], titles)
        waiting = "Working…\n" if any(each.running for each in self._pruning.stages) else "\n"
        self.size_text.setText(_summarise(full, kept) if kept else waiting)
        self.reason.setText(self._explain(pick))

    def _explain(self, pick: Pick | None) -> str:
        pruning = self._pruning
        options, selection, survey = pruning.options, pruning.selected.value, pruning.surveyed
        if pick is options.pick and selection and selection.reason:
            return selection.reason
        if pick in BY_SURVEY:
            return survey.error or (_CANCELLED if survey.cancelled else _COMPARING)
        has_budget = bool(options.max_leaves or options.max_bytes)
        within = " within the budget" if has_budget else ""
        text = _PICKS[pick][1].format(loss=LOSS_NAMES[options.loss], budget=within)
        if has_budget and pick not in WITHIN_BUDGET:
            return f"{text} The budget does not apply.".lstrip()
        return text + (_BRIER if (pick, options.loss) == (Pick.BEST, Loss.BRIER) else "")

    def _choose_pick(self) -> None:
        if pick := self._offered[self.pick.currentIndex()]:
            self._pruning.choose(pick=pick)

    def _choose_budget(self) -> None:
        limit, in_bytes = self.budget.value(), self.unit.currentText() == "kB"
        pick = self._pruning.options.pick
        self._pruning.choose(
            pick=pick if pick in WITHIN_BUDGET or not limit else self._pruning.options.usual_pick,
            max_leaves=limit if limit and not in_bytes else None,
            max_bytes=1000 * limit if limit and in_bytes else None,
        )


def _summarise(full: Point, kept: Point) -> str:
    return (
        f"Keep {percent(kept.leaves / full.leaves)} of the leaves\n"
        f"{figure(kept.changed)} of {figure(kept.decided)} decisions change"
    )

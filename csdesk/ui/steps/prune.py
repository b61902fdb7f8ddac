"""The Prune step: how small can it be?"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QComboBox

from csdesk.engine.arrays import Floats
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.pruning.path import PruningPath
from csdesk.engine.wording import amount, count, percent
from csdesk.ui.file_actions import FileActions
from csdesk.ui.state import State
from csdesk.ui.steps.obstacles import before_path
from csdesk.ui.steps.step import Step
from csdesk.ui.widgets.basics import STRETCH, button, column, label, page_title, panel, row
from csdesk.ui.widgets.path_plot import PathPlot
from csdesk.ui.widgets.rail import Standing, Status
from csdesk.ui.widgets.tables import FiguresTable, TextColumn


class _Measure(NamedTuple):
    title: str
    values: Floats
    spell: Callable[[float], str]
    better: str


class PruneStep(Step):
    title = "Prune"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._measures: list[_Measure] = []
        self._shown: PruningPath | None = None
        self.measure = QComboBox()
        self.measure.setAccessibleName("What the plot shows")
        self.measure.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.measure.activated.connect(self._draw)
        self.plot = PathPlot()
        self.plot.previewed.connect(self._show_step)
        self.plot.chosen.connect(state.choose_step)
        self.size_text = label(kind="lead")
        self.figures = FiguresTable("The full forest against the one kept")
        self._source = label(kind="muted")
        self.recommend_button = button(
            "Back to the recommended size", lambda: state.choose_step(None)
        )
        self._recommended = label(
            "This is the recommended size. It has the best Brier score, which means the most "
            "accurate probabilities: a steadier guide than cost."
        )
        self.next_button = button("Use this forest", self.finished.emit, kind="primary")

        side = panel(
            column(
                self.size_text,
                self.figures,
                self._recommended,
                self.recommend_button,
                self._source,
                STRETCH,
            )
        )
        side.setFixedWidth(310)
        hint = "Drag the marker, or click the plot, to choose a size."
        plot = column(row(label("Show", wrap=False), self.measure, STRETCH), self.plot)
        self.set_content(
            column(
                page_title("How small can the forest be?", hint),
                row(plot, side, spacing=18),
                row(STRETCH, self.next_button),
                spacing=12,
            )
        )

    def obstacle(self) -> str | None:
        return before_path(self.state)

    def show_state(self) -> None:
        path, review = self.state.path.value, self.state.review.value
        assert path
        assert review
        if path is not self._shown:
            self._shown, self._measures = path, _measures(path, review.require_rule().table)
            shown = max(self.measure.currentIndex(), 0)
            self.measure.clear()
            self.measure.addItems([measure.title for measure in self._measures])
            self.measure.setCurrentIndex(shown)
            self._source.setText(_describe_rows(path))
            self._draw()
        self._show_step(self.state.step)

    def status(self) -> Status:
        stage = self.state.path
        if stage.value:
            leaves = int(stage.value.leaves[self.state.step])
            return Status(Standing.DONE, count(leaves, "leaf", "leaves"))
        return self.unfinished_status(stage)

    def _draw(self) -> None:
        assert self._shown
        measure = self._measures[self.measure.currentIndex()]
        title = f"{measure.title}, out of bag ({measure.better} is better)"
        self.plot.show_path(self._shown, measure.values, title)
        self.plot.show_step(self.state.step)

    def _show_step(self, step: int) -> None:
        assert self._shown
        leaves = self._shown.leaves

        def figures(title: str, at: int, highlighted: bool) -> TextColumn:
            texts = [f"{leaves[at]:,}", *(each.spell(each.values[at]) for each in self._measures)]
            return TextColumn(title, texts.__getitem__, is_number=True, highlighted=highlighted)

        self.plot.show_step(step)
        self.size_text.setText(f"Keep {percent(leaves[step] / leaves[0])} of the leaves")
        self.figures.fill(
            [figures("Full", 0, highlighted=False), figures("Kept", step, highlighted=True)],
            ["Leaves", *(measure.title for measure in self._measures)],
        )
        is_recommended = step == self.state.recommended_step
        self._recommended.setVisible(is_recommended)
        self.recommend_button.setVisible(not is_recommended)


def _measures(path: PruningPath, costs: CostTable) -> list[_Measure]:
    accounting, spell = costs.accounting, partial(amount, unit=costs.unit)
    money = f"{accounting.capitalize()} per case"
    better = "lower" if accounting is Accounting.COST else "higher"
    return [
        _Measure(money, accounting.sign * path.cost, spell, better),
        _Measure("Accuracy in %", 100 * path.accuracy, "{:.1f}".format, "higher"),
        _Measure("Brier score", path.brier, "{:.4f}".format, "lower"),
    ]


def _describe_rows(path: PruningPath) -> str:
    text = (
        f"These figures are out of bag: each of {count(path.rows, 'training row')} is judged by "
        "the trees that never saw it. The same rows choose the size, so the figures are "
        "optimistic."
    )
    if path.rows_never_left_out:
        text += f" Rows that every tree saw are not counted: {path.rows_never_left_out:,}."
    if path.undecided:
        text += f" Left undecided because their costs are unknown: {path.undecided:,}."
    return text

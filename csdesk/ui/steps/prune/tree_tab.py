"""One tree of the model as a diagram, with the branches that were cut in grey."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from csdesk.engine.analysis.nodes import NodeReader
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Bools
from csdesk.engine.base.wording import count, figure
from csdesk.engine.forest.flat import Forest
from csdesk.engine.pruning.compaction.compactor import TreeSource
from csdesk.engine.pruning.methods import Cut
from csdesk.ui.theme import SERIES_COLOURS, series_colour
from csdesk.ui.widgets.basics import STRETCH, button, column, label, row, spin_box
from csdesk.ui.widgets.pictures import Views
from csdesk.ui.widgets.plot import legend_entry
from csdesk.ui.widgets.tree_diagram import TreeDiagram

_MOST_OPENED = 300  # leaves
_HINT = "Blue boxes are leaves, and grey ones were cut. Click a branch to open or close it."
_ONE_OF_MANY = (
    " A leaf names the action that its cases alone call for; all the trees decide together."
)


class TreeTab(QWidget):
    """The tab that draws one tree. Its slider calls `resize` with the position moved to."""

    def __init__(self, resize: Callable[[int], None]) -> None:
        super().__init__()
        self._run: Run | None = None
        self._trees: list[tuple[int, int]] = []  # the kept ones with their leaves, largest first
        self.number = spin_box(1, 1, lambda _: self._show_tree())
        self.number.setPrefix("Tree ")
        self.number.setAccessibleName("Which tree")
        self.diagram = TreeDiagram()
        self.open_button = button("Open all", self.diagram.open_all)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setTracking(False)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName("Size")
        self.slider.setFixedWidth(200)
        self.slider.valueChanged.connect(resize)
        self._size = label(wrap=False)
        self._hint = label(kind="muted")
        self._legend = label()
        self._legend.setTextFormat(Qt.TextFormat.RichText)
        sizing = label("Smaller", wrap=False), self.slider, label("Larger", wrap=False)
        controls = row(self.number, self._size, self.open_button, STRETCH, *sizing)
        self.setLayout(column(controls, self.diagram, self._legend, self._hint, spacing=6))

    @property
    def views(self) -> Views:
        """The diagram, which is what saving a picture includes."""
        return [self.diagram]

    def show_sizes(self, sizes: int, kept: int | None) -> None:
        """Give the slider `sizes` positions, from small to large, and move it to `kept`.

        Nothing changes if `kept` is None or the user is dragging the slider.
        """
        if kept is not None and not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, sizes - 1)
                self.slider.setValue(kept)

    def show_run(self, run: Run | None) -> None:
        """Offer the trees of the run's model, largest first. None disables the diagram."""
        self.diagram.setEnabled(run is not None)
        if run is None or run is self._run:
            return
        self._run = run
        forest, is_kept = _drawn_from(run)
        leaves = np.add.reduceat(is_kept, forest.tree_starts[:-1], dtype=np.int64) + 1
        kept = np.argsort(-leaves, kind="stable")[: run.model.predictor.forest.trees]
        self._trees = [(int(tree), int(leaves[tree])) for tree in kept]
        with QSignalBlocker(self.number):
            self.number.setMaximum(len(kept))
        self.number.setSuffix(f" of {figure(len(kept))}")
        self.number.setVisible(len(kept) > 1)
        self._hint.setText(_HINT + _ONE_OF_MANY if len(kept) > 1 else _HINT)
        classes = list(enumerate(run.dataset.classes))
        entries = (legend_entry(name, series_colour(index)) for index, name in classes)
        self._legend.setText(" &nbsp; ".join(entries) if len(classes) <= SERIES_COLOURS else "")
        self._show_tree()

    def _show_tree(self) -> None:
        if run := self._run:
            forest, is_kept = _drawn_from(run)
            tree, leaves = self._trees[self.number.value() - 1]
            reader = NodeReader(forest, run.dataset, run.model.policy, run.model.names)
            self.diagram.show_tree(reader, tree, is_kept)
            self._size.setText(count(leaves, "leaf", "leaves"))
            self.open_button.setEnabled(leaves <= _MOST_OPENED)


def _drawn_from(run: Run) -> tuple[Forest, Bools]:
    """Return the forest to draw, and a mask of the nodes that the model keeps as splits.

    That is the full forest, so that the cut branches show, unless the model has trees or leaves
    that the full forest lacks. Then it is the model's forest.
    """
    cut = run.selection.cut
    if isinstance(cut, Cut):
        has_own_trees = bool(run.spec.options.directions)
    else:
        has_own_trees = cut.compacted.source is not TreeSource.FOREST
    if has_own_trees:
        return run.model.predictor.forest, ~run.model.predictor.forest.is_leaf
    return run.ranked.forest, run.fitted.remaining

"""The field for the most leaves or kilobytes to keep."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from csdesk.engine.selection.options import Pick
from csdesk.ui.state.pruning import PruningState
from csdesk.ui.widgets.basics import combo_box, row, show_value, spin_box

_UNITS = ("leaves", "kB")
_LARGEST_BUDGET = 9_999_999


class BudgetField(QWidget):
    """A number with its unit, leaves or kB, that limits the size of the model."""

    def __init__(self, pruning: PruningState, picks: Sequence[Pick]) -> None:
        """Make the field. `picks` are the ways to choose a size that respect its budget.

        Setting a budget while any other pick is in force switches to the first of them.
        """
        super().__init__()
        self._pruning = pruning
        self._picks = picks
        self.most = spin_box(0, _LARGEST_BUDGET, lambda _: self._choose())
        self.most.setAccessibleName("Size budget")
        self.most.setSpecialValueText("no limit")
        self.unit = combo_box("Unit of the budget", _UNITS, self._choose)
        self.setLayout(row(self.most, self.unit, spacing=6))

    def refresh(self) -> None:
        """Show the stored budget."""
        options = self._pruning.options
        show_value(self.most, options.max_leaves or (options.max_bytes or 0) // 1000)
        if options.max_leaves or options.max_bytes:
            self.unit.setCurrentIndex(0 if options.max_leaves else 1)

    def _choose(self) -> None:
        limit = self.most.value()
        in_bytes = self.unit.currentText() == "kB"
        pick = self._pruning.options.pick
        self._pruning.choose(
            pick=pick if pick in self._picks or not limit else self._picks[0],
            max_leaves=limit if limit and not in_bytes else None,
            max_bytes=1000 * limit if limit and in_bytes else None,
        )

"""The expert settings of pruning, in one menu."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.risks import Risk
from csdesk.ui.state.pruning import PruningState

_RISKS = {
    Risk.GINI: "Rank branches by Gini impurity",
    Risk.ERROR: "Rank branches by errors",
    Risk.COST: "Rank branches by cost",
}
_LOSSES = {
    None: "Choose the size in the usual way",
    Loss.BRIER: "Choose the size by forecast error",
    Loss.ERROR: "Choose the size by accuracy",
    Loss.COST: "Choose the size by cost",
}
_CALIBRATIONS = {
    Calibrate.AUTO: "Calibrate where it is needed",
    Calibrate.SIGMOID: "Calibrate by a sigmoid",
    Calibrate.ISOTONIC: "Calibrate by isotonic regression",
    Calibrate.NONE: "Do not calibrate",
}
_ALTERNATIVES: dict[str, dict[Any, str]] = {
    "risk": _RISKS,
    "loss": _LOSSES,
    "calibrate": _CALIBRATIONS,
}


class OptionsMenu(QMenu):
    """The menu for how to rank branches, choose the size, calibrate, smooth and merge leaves."""

    def __init__(self, pruning: PruningState, parent: QWidget) -> None:
        super().__init__(parent)
        self._pruning = pruning
        self._alternatives: dict[tuple[str, str], QAction] = {}
        for option, texts in _ALTERNATIVES.items():
            group = QActionGroup(self)
            for value, text in texts.items():
                action = self._add(text, partial(self._choose, option, value))
                self._alternatives[option, value] = group.addAction(action)
            self.addSeparator()
        self._smoothed = self._add(
            "Smooth the chances (Laplace)", lambda on: pruning.choose(smoothing=on)
        )
        self._collapse = self._add(
            "Merge leaves that share an action", lambda on: pruning.choose(collapse=on)
        )
        self._collapse.setToolTip("For a single tree with constant costs. No decision changes.")
        self.setToolTipsVisible(True)

    def refresh(self) -> None:
        """Tick the options that are in force."""
        pruning = self._pruning
        for option in _ALTERNATIVES:
            self._alternatives[option, vars(pruning.options)[option]].setChecked(True)
        self._smoothed.setChecked(pruning.options.smoothed)
        can_collapse = not pruning.options.why_not_collapse(pruning.rule)
        self._collapse.setEnabled(can_collapse)
        self._collapse.setChecked(can_collapse and pruning.options.collapse)

    def _add(self, text: str, on_choice: Callable[[bool], None]) -> QAction:
        """Add a checkable item, which calls `on_choice` with whether it is now ticked."""
        action = self.addAction(text)
        action.setCheckable(True)
        action.triggered.connect(lambda checked: on_choice(checked))
        return action

    def _choose(self, option: str, value: object, _: bool) -> None:
        self._pruning.choose(**{option: value})

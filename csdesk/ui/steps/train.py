"""The Train step: is it working?"""

from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from csdesk.engine.data.summary import describe_split
from csdesk.engine.forest.grow import MOST_TREES, Criterion, ForestSettings, Kind
from csdesk.engine.wording import count, quote
from csdesk.ui.file_actions import FileActions
from csdesk.ui.state import State
from csdesk.ui.steps.obstacles import before_dataset
from csdesk.ui.steps.step import Step, failure_of
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    combo_box,
    label,
    row,
    show_value,
    spin_box,
)
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.progress import ProgressLine
from csdesk.ui.widgets.rail import Standing, Status

_GREATEST_SEED = 2**31 - 1  # all that a spin box holds


class TrainStep(Step):
    title = "Train"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._plan = label(kind="lead")
        self._split = label(kind="muted")
        self.train_button = button("Grow the forest", state.train, kind="primary")
        self.progress = ProgressLine([state.growing])
        self.outcome = label()
        self.messages = Messages()
        self.settings = _Settings(state)
        self.settings.hide()
        self.settings_toggle = QCheckBox("Show the settings")
        self.settings_toggle.toggled.connect(self.settings.setVisible)
        self.next_button = button("Next: prune", self.finished.emit, kind="primary")
        self.set_content(
            column(
                label("Learn from the past cases", "title"),
                card(
                    column(
                        self._plan,
                        self._split,
                        row(self.train_button, STRETCH),
                        self.progress,
                        self.outcome,
                    )
                ),
                self.messages,
                self.settings_toggle,
                self.settings,
                STRETCH,
                row(STRETCH, self.next_button),
                spacing=12,
            )
        )

    def obstacle(self) -> str | None:
        return None if self.state.dataset.running else before_dataset(self.state)

    def show_state(self) -> None:
        state, dataset = self.state, self.state.dataset.value
        if dataset:
            self._plan.setText(
                f"{_learner(state.settings)} will predict "
                f"{quote(dataset.target)} from {count(len(dataset.features), 'column')}."
            )
            self._split.setText(describe_split(dataset))
        self.train_button.setEnabled(not (state.growing.running or state.forest))
        self.settings.setEnabled(not state.growing.running)
        self.settings.refresh()
        self.outcome.setText(self._outcome())
        self.outcome.setVisible(bool(self.outcome.text()))
        self.messages.show_findings(failure_of(state.growing))
        self.next_button.setEnabled(state.forest is not None)

    def status(self) -> Status:
        state = self.state
        if state.growing.running:
            return Status(Standing.WORKING, "Growing")
        if state.growing.error:
            return Status(Standing.FAILED, "1 error")
        if state.forest:
            return Status(Standing.DONE, count(state.forest.forest.trees, "tree"))
        return (
            Status(Standing.STALE, "Grow it again")
            if state.forest_is_stale
            else Status(Standing.TO_DO)
        )

    def _outcome(self) -> str:
        state = self.state
        if state.growing.running:
            return ""
        if state.forest:
            leaves = count(state.forest.forest.leaves, "leaf", "leaves")
            return f"The forest is grown, with {leaves}. A change of costs needs no new forest."
        if state.growing.cancelled:
            return "Growing was cancelled."
        if state.forest_is_stale:
            return "The data or the settings have changed since the forest was grown."
        return ""


def _learner(settings: ForestSettings) -> str:
    if settings.kind is Kind.SINGLE_TREE:
        return "A single tree"
    if settings.kind is Kind.RANDOM_FOREST:
        return f"A random forest of {count(settings.trees, 'tree')}"
    return f"A forest of {count(settings.trees, settings.kind.in_words.removesuffix('s'))}"


class _Settings(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.trees = spin_box(1, MOST_TREES, lambda _: self._apply())
        self.trees.setToolTip("More trees give steadier probabilities, and take longer.")
        self.kind = combo_box("Kind", (kind.in_words for kind in Kind), self._apply)
        self.kind.setToolTip(
            "A random forest tries some columns at each split, and bagged trees try all.\n"
            "Extra trees split at random points. A single tree can be read as rules."
        )
        self.criterion = combo_box("Split by", Criterion, self._apply)
        self.criterion.setToolTip("The impurity that chooses each split.")
        self.seed = spin_box(0, _GREATEST_SEED, lambda _: self._apply())
        self.seed.setToolTip("Fixes the random choices: the test rows, and each tree's sample.")
        form = QFormLayout(self)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.FieldsStayAtSizeHint)
        form.addRow("Kind", self.kind)
        form.addRow("Trees", self.trees)
        form.addRow("Split by", self.criterion)
        form.addRow("Seed", self.seed)

    def refresh(self) -> None:
        settings = self._state.settings
        self.kind.setCurrentText(settings.kind.in_words)
        self.trees.setEnabled(settings.kind is not Kind.SINGLE_TREE)
        show_value(self.trees, settings.trees)
        self.criterion.setCurrentText(settings.criterion)
        show_value(self.seed, settings.seed)

    def _apply(self) -> None:
        criterion = Criterion(self.criterion.currentText())
        kind = list(Kind)[self.kind.currentIndex()]
        self._state.set_settings(
            ForestSettings(self.trees.value(), criterion, self.seed.value(), kind)
        )

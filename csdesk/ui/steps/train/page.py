"""The page: what will be trained on which rows, one button, and what came out."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from csdesk.engine.base.wording import count, figure, listing, percent, quote
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.summary import describe_split
from csdesk.engine.forest.settings import ForestKind, ForestSettings
from csdesk.engine.selection.sentences import describe_candidate
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.steps.step import Obstacle, Step, before_dataset, failure_of
from csdesk.ui.steps.train.questions import COMPARE, QuestionPanel
from csdesk.ui.steps.train.settings import SettingsForm
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    label,
    panel,
    row,
    stretching,
)
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.plot import Plot, pen
from csdesk.ui.widgets.progress import ProgressLine
from csdesk.ui.widgets.rail import Standing, Status
from csdesk.ui.widgets.tables import FiguresTable, TextColumn

_COMPILING = "csdesk is still tuning itself to this machine. That takes up to a minute, once."
_STEPS = (
    "1. Each tree grows on its own sample of the rows.\n\n"
    "2. Forests of many sizes are compared on rows that they did not learn from.\n\n"
    "3. The smallest one that decides about as well as the best is kept.\n\n"
    "The test rows play no part in any of this. They measure the result."
)


class TrainStep(Step):
    """The page that grows the forest, and shows its progress and how well it guesses."""

    title = "Train"
    help_topic = "window.md#train"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._plan = label(kind="lead")
        self._split = label(kind="muted")
        self.train_button = button("Grow the forest", state.train, kind="primary")
        self.cases_button = button(COMPARE, files.tables.ask_for_cases, kind="link")
        self.progress = ProgressLine([state.growing])
        self.outcome = label()
        self.rows = FiguresTable("The rows of each class")
        self.columns = label()
        self._shown: Dataset | None = None
        self.messages = Messages(wording=state.in_words)
        self.settings = SettingsForm(state)
        self.settings.hide()
        self.settings_toggle = QCheckBox("Show the settings")
        self.settings_toggle.toggled.connect(self.settings.setVisible)
        self.next_button = button("Next: prune", self.finished.emit, kind="primary")
        self.plot = LearningPlot()
        self.plot.hide()
        state.growing.progressed.connect(self._draw)
        self._inputs = panel(column(self.rows, self.columns))
        self.settings_toggle.toggled.connect(self._inputs.setHidden)
        self.questions = QuestionPanel(state, files)
        self.questions.hide()
        self._side = panel(column(self.settings_toggle, self.settings, self._inputs, STRETCH))
        self._steps = label(_STEPS, "muted")
        self._steps.setAlignment(Qt.AlignmentFlag.AlignTop)
        findings = stretching(column(self.questions, self._steps, self.plot), 1, 1, 1)
        details = stretching(row(self._side, findings, spacing=24), 2, 3)
        self.set_content(
            column(
                label("Learn from the past cases", "title"),
                card(
                    column(
                        self._plan,
                        self._split,
                        row(self.train_button, self.cases_button, STRETCH),
                        self.progress,
                        self.outcome,
                    )
                ),
                details,
                self.messages,
                row(STRETCH, self.next_button),
                spacing=12,
            )
        )

    def obstacle(self) -> Obstacle | None:
        return None if self.state.dataset.running else before_dataset(self.state)

    def show_state(self) -> None:
        state = self.state
        dataset = self.state.dataset.value
        if dataset:
            target = quote(state.names.column(dataset.target))
            self._plan.setText(
                f"{_learner(state.settings)} will predict "
                f"{target} from {count(len(dataset.feature_columns), 'column')}."
            )
            self._split.setText(describe_split(dataset))
            if dataset is not self._shown:
                self._show_inputs(dataset)
            self._list_columns(dataset)
        self.train_button.setEnabled(not (state.growing.running or state.forest))
        self.settings.setEnabled(not state.growing.running)
        self.cases_button.setVisible(not (state.growing.running or state.forest))
        self.settings.refresh()
        self.questions.refresh()
        self._side.setVisible(not state.questions)
        self._draw()
        self.outcome.setText(state.in_words(self._describe_outcome()))
        self.outcome.setVisible(bool(self.outcome.text()))
        self.messages.show_findings([*failure_of(state.growing), *filter(None, [state.comparison])])
        self.next_button.setEnabled(state.forest is not None and not state.questions)

    def status(self) -> Status:
        state = self.state
        if state.growing.running:
            return Status(Standing.WORKING, "Growing")
        if state.growing.error:
            return Status(Standing.FAILED, "1 error")
        if state.questions:
            return Status(Standing.ATTENTION, count(len(state.questions), "question"))
        if state.forest:
            return Status(Standing.DONE, count(state.forest.forest.trees, "tree"))
        return (
            Status(Standing.STALE, "Grow it again")
            if state.forest_is_stale
            else Status(Standing.TO_DO)
        )

    def _show_inputs(self, dataset: Dataset) -> None:
        """Fill the table of the training and test rows of each class."""
        self._shown = dataset
        class_count = len(dataset.classes)

        def rows_of(title: str, cases: Cases) -> TextColumn:
            counts = np.bincount(cases.outcomes, minlength=class_count)
            return TextColumn(title, lambda at: figure(counts[at]), is_number=True)

        columns = [rows_of("Rows to learn from", dataset.train)]
        if dataset.test:
            columns.append(rows_of("Rows to test on", dataset.test))
        self.rows.fill(columns, dataset.classes)

    def _list_columns(self, dataset: Dataset) -> None:
        """Say which columns the forest reads, and which it does not."""
        used = dataset.feature_columns
        named = self.state.names.column
        read = {
            dataset.target,
            *dataset.recipe.lineage(feature.name for feature in dataset.features),
        }
        unused = [
            named(data_column.name)
            for data_column in dataset.train.table.shown_columns
            if data_column.name not in read
        ]
        left_out = f"\n\nIt does not read {listing(unused)}." if unused else ""
        self.columns.setText(f"It reads {listing(map(named, used))}.{left_out}")

    def _draw(self) -> None:
        """Show the learning curve, or before there is one the steps that training will take."""
        curve = self.state.learning_curve
        settings = self.state.settings
        is_forest = settings.kind is not ForestKind.SINGLE_TREE
        self.plot.setVisible(bool(curve and is_forest and not self.state.questions))
        self._steps.setVisible(is_forest and not (curve or self.state.forest))
        if curve:
            self.plot.draw(curve.errors.copy(), settings.trees)

    def _describe_results(self) -> str:
        """Describe the full forest's accuracy and the size that is kept, once those are known."""
        pruning = self.state.pruning
        dataset = self._shown
        tradeoff = pruning.weighed.value
        candidate = pruning.candidate
        if not (tradeoff and dataset):
            return ""
        population = tradeoff.policy.population
        shares = np.array(population.real) if population else dataset.class_shares
        accuracy = percent(tradeoff.accuracy.values[0])
        commonest = dataset.classes[shares.argmax()]
        text = (
            f"On rows that it did not learn from, it guesses {accuracy} right, where always "
            f"guessing {quote(commonest)} gets {percent(shares.max())}. "
        )
        return (
            f"{text}csdesk keeps {describe_candidate(tradeoff, candidate)} " if candidate else text
        )

    def _describe_outcome(self) -> str:
        """Return the text under the button, which says how growing went. It may be empty."""
        state = self.state
        if state.growing.running:
            return _COMPILING if state.warming.running else ""
        if state.questions:
            return ""
        if state.forest:
            leaves = count(state.forest.forest.leaves, "leaf", "leaves")
            grown = f"The forest is grown, with {leaves}. {self._describe_results()}"
            return f"{grown}A change of costs needs no new forest."
        if state.growing.cancelled:
            return "Growing was cancelled."
        if state.forest_is_stale:
            return "The data or the settings have changed since the forest was grown."
        return ""


def _learner(settings: ForestSettings) -> str:
    """Name the kind of model that the settings grow, as the start of a sentence."""
    if settings.kind is ForestKind.SINGLE_TREE:
        return "A single tree"
    if settings.kind is ForestKind.RANDOM_FOREST:
        return f"A random forest of {count(settings.trees, 'tree')}"
    return f"A forest of {count(settings.trees, settings.kind.in_words.removesuffix('s'))}"


class LearningPlot(Plot):
    """The share of wrong guesses against the number of trees grown so far."""

    def __init__(self) -> None:
        super().__init__("Wrong guesses against the number of trees")
        self.title_axes("Trees (a running estimate, on a sample of the rows)", "Wrong guesses in %")
        self.curve = self.plot(pen=pen(current_theme().accent), antialias=True)

    def draw(self, errors: list[float], trees: int) -> None:
        """Plot the error rate after each tree, on an axis with room for `trees` trees."""
        self.curve.setData(np.arange(1, len(errors) + 1), 100 * np.array(errors), connect="finite")
        self.setXRange(0, trees)

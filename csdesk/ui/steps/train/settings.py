"""The forest's settings, which need no thought and so start hidden."""

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from csdesk.engine.base.wording import quote
from csdesk.engine.forest.settings import (
    MOST_DEPTH,
    MOST_TREES,
    Criterion,
    Engine,
    ForestKind,
    ForestSettings,
)
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import STRETCH, combo_box, row, show_value, spin_box, tooltip
from csdesk.ui.widgets.fields import DecimalBox

_MOST = 2**31 - 1  # all that a spin box holds
_FIELD_WIDTH = 140
_ENGINES = {Engine.NATIVE: "csdesk", Engine.SKLEARN: "scikit-learn"}


class SettingsForm(QWidget):
    """The fields for the forest's settings. Each change is stored at once."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.kind = combo_box("Kind", (kind.in_words for kind in ForestKind), self._apply)
        self.criterion = combo_box("Split by", Criterion, self._apply)
        self.engine = combo_box("Grown by", _ENGINES.values(), self._apply)
        self.trees = self._number(MOST_TREES)
        self.features = self._number(9999, for_none="usual")
        self.max_depth = self._number(MOST_DEPTH, for_none="no limit")
        self.leaf = self._number(999_999)
        self.share = self._number(100)
        self.share.setSuffix("%")
        self.weight = DecimalBox(minimum=0.01, maximum=10_000, value=1)
        self.weight.setKeyboardTracking(False)
        self.weight.valueChanged.connect(lambda _: self._apply())
        self.seed = spin_box(0, _MOST, lambda _: self._apply())
        self.threads = self._number(1024, for_none="all cores")

        general = _form(
            ("Kind", self.kind, "Bagged trees try every column. Extra trees split at random."),
            ("Trees", self.trees, "More trees give steadier probabilities, and take longer."),
            ("Split by", self.criterion, "Elkan's sqrt, for two classes, ignores their balance."),
            ("Seed", self.seed, "Fixes the random choices: the test rows, and each tree's sample."),
            ("Grown by", self.engine, "scikit-learn is slower, and takes categories as numbers."),
            ("Threads", self.threads, "They change the speed of growing, never its result."),
        )
        for_each_tree = _form(
            (
                "Columns per split",
                self.features,
                "Usually the square root of their number, or all.",
            ),
            ("Depth", self.max_depth, "The most splits above a leaf."),
            ("Rows per leaf", self.leaf, "The fewest."),
            ("Sample", self.share, "How many rows each tree draws, as a share of all."),
            ("Rare class weight", self.weight, ""),
        )
        self.setLayout(row(general, for_each_tree, STRETCH, spacing=18))

    def refresh(self) -> None:
        """Show the stored settings in the fields."""
        settings = self._state.settings
        dataset = self._state.dataset.value
        self.kind.setCurrentText(settings.kind.in_words)
        self.criterion.setCurrentText(settings.criterion)
        self.engine.setCurrentText(_ENGINES[settings.engine])
        for field in (self.trees, self.share):
            field.setEnabled(settings.kind is not ForestKind.SINGLE_TREE)
        show_value(self.trees, settings.trees)
        show_value(self.features, settings.features_per_split or 0)
        show_value(self.max_depth, settings.max_depth or 0)
        show_value(self.leaf, settings.min_leaf)
        show_value(self.share, round(100 * settings.sample_share))
        show_value(self.seed, settings.seed)
        show_value(self.threads, self._state.threads or 0)
        if dataset:
            rarest = dataset.rarest_first[0]
            show_value(self.weight, dict(settings.class_weights).get(rarest, 1))
            self.weight.setToolTip(tooltip(f"How much {quote(rarest)} counts in choosing splits."))

    def _number(self, most: int, for_none: str = "") -> QSpinBox:
        """Make a spin box from 1 to `most`. With `for_none` it also takes 0, shown as that text."""
        field = spin_box(0 if for_none else 1, most, lambda _: self._apply())
        field.setSpecialValueText(for_none)
        return field

    def _apply(self) -> None:
        dataset = self._state.dataset.value
        weight = self.weight.value()
        self._state.threads = self.threads.value() or None
        self._state.set_settings(
            ForestSettings(
                trees=self.trees.value(),
                criterion=Criterion(self.criterion.currentText()),
                seed=self.seed.value(),
                kind=list(ForestKind)[self.kind.currentIndex()],
                engine=list(_ENGINES)[self.engine.currentIndex()],
                features_per_split=self.features.value() or None,
                max_depth=self.max_depth.value() or None,
                min_leaf=self.leaf.value(),
                sample_share=self.share.value() / 100,
                class_weights=((dataset.rarest_first[0], weight),)
                if dataset and weight != 1
                else (),
            )
        )


def _form(*fields: tuple[str, QWidget, str]) -> QFormLayout:
    """Lay out a form from each field's name, widget and tooltip."""
    form = QFormLayout()
    for name, field, tip in fields:
        field.setToolTip(tip)
        field.setAccessibleName(name)
        field.setFixedSize(_FIELD_WIDTH, field.fontMetrics().height() + 10)
        form.addRow(name, field)
    return form

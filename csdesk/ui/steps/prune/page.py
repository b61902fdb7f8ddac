"""The page: one sentence on the kept model, and tabs that show it in four ways."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QTabWidget

from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.wording import count, percent
from csdesk.engine.selection.options import Pick
from csdesk.engine.selection.sentences import describe_candidate, describe_offer
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.choosers import CSV_FILES
from csdesk.ui.files.pictures import PictureMenu
from csdesk.ui.state.project import State
from csdesk.ui.steps.prune.options import OptionsMenu
from csdesk.ui.steps.prune.path_tab import PathTab
from csdesk.ui.steps.prune.rules_tab import RulesTab
from csdesk.ui.steps.prune.size_tab import SizeTab
from csdesk.ui.steps.prune.tree_tab import TreeTab
from csdesk.ui.steps.step import Obstacle, Step, before_path
from csdesk.ui.widgets.basics import button, column, label, menu_button, row
from csdesk.ui.widgets.messages import Messages
from csdesk.ui.widgets.rail import Standing, Status


class PruneStep(Step):
    """The page on which the user chooses the size of the model."""

    title = "Prune"
    help_topic = "window.md#prune"

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._pruning = pruning = state.pruning
        self.sentence = label(kind="lead")
        self.size_tab = SizeTab(pruning)
        self.path_tab = PathTab(state)
        self.tree = TreeTab(self._resize)
        self.rules = RulesTab(pruning, files.models.ask_for_rules)
        self.size_tab.previewed.connect(lambda text: self.sentence.setText(state.in_words(text)))
        self._tabs = self.size_tab, self.tree, self.rules, self.path_tab
        self.tabs = QTabWidget()
        for tab, title in zip(self._tabs, ("Size", "Tree", "Rules", ""), strict=True):
            self.tabs.addTab(tab, title)
        self.tabs.setCurrentIndex(pruning.view.tab)
        self.tabs.currentChanged.connect(self._turn_tab)

        self.options = OptionsMenu(pruning, self)
        self.saving = PictureMenu(self, lambda: self._tab.views, files.transfers)
        self._save_figures = self.saving.addAction(
            "Save as CSV figures…", self._ask_to_save_figures
        )
        self._save_button = menu_button("Save", self.saving)
        self.next_button = button("Use this forest", self._accept, kind="primary")
        self._source = label(kind="muted")
        footer = row(
            self._source, self._save_button, menu_button("Options", self.options), self.next_button
        )
        footer.setStretch(0, 1)
        self.offer = Messages(wording=state.in_words)
        self.offer.fix_chosen.connect(lambda fix: fix.apply(None))
        question = label("How small can the forest be?", "title")
        heading = column(question, self.sentence, self.offer, spacing=2)
        self.set_content(column(heading, self.tabs, footer))

    def tab_widget(self) -> QTabWidget:
        return self.tabs

    def obstacle(self) -> Obstacle | None:
        return before_path(self.state)

    def show_state(self) -> None:
        pruning = self._pruning
        is_single = self._pruning.options.is_single_tree
        with QSignalBlocker(self.tabs):
            if is_single == self.tabs.isTabVisible(0):  # a single tree has no survey
                self.tabs.setTabVisible(0, not is_single)
                self.tabs.setCurrentWidget(self.path_tab if is_single else self.size_tab)
        method = "Cross-validated" if is_single else "Out-of-bag"
        self.tabs.setTabText(self.tabs.indexOf(self.path_tab), f"{method} path")
        self.options.refresh()
        self.size_tab.refresh()
        self.path_tab.refresh()
        self.rules.refresh()
        if self._tab is self.tree:
            self._show_tree()
        self.sentence.setText(self.state.in_words(self._describe()))
        self.offer.show_findings(self._offers())
        plots = self._tab if isinstance(self._tab, SizeTab | PathTab) else None
        self._source.setText(plots.source if plots else "")
        self._save_figures.setVisible(plots is not None)
        self._save_button.setEnabled(bool(self._tab.views))
        kept = "this tree" if is_single else "this forest"
        self.next_button.setText(f"Use {'these rules' if self._keeps_rules else kept}")
        pruning.want_rules(self._tab is self.rules)

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop asking for the rules, which only this page's Rules tab needs."""
        self._pruning.want_rules(False)

    def status(self) -> Status:
        if leaves := self._pruning.leaves:
            size = count(leaves, "rule") if self._keeps_rules else count(leaves, "leaf", "leaves")
            return Status(Standing.DONE, size)
        return self.unfinished_status(*self._pruning.stages)

    @property
    def _keeps_rules(self) -> bool:
        return self._pruning.options.pick is Pick.RULES

    @property
    def _tab(self) -> SizeTab | TreeTab | RulesTab | PathTab:
        """The tab that is open."""
        return self._tabs[self.tabs.currentIndex()]

    def _accept(self) -> None:
        self._pruning.accept()
        self.finished.emit()

    def _offers(self) -> list[Finding]:
        """Return a note that offers a better size, if there is one."""
        run = self.state.result.value
        if not (run and run.tradeoff and run.better_size is not None):
            return []
        message = describe_offer(run.tradeoff, run.better_size, run.selection.candidate or 0)
        fix = Fix("Take that size", lambda _: self._pruning.take_the_recommended())
        return [Finding("better_size", Severity.NOTE, message, fixes=(fix,))]

    def _turn_tab(self, tab: int) -> None:
        self._pruning.view.tab = tab
        self.refresh()

    def _describe(self) -> str:
        """Return the sentence about the model that is kept."""
        pruning = self._pruning
        ranked = self._pruning.ranked.value
        tradeoff = pruning.weighed.value
        selection = pruning.selected.value
        candidate = pruning.candidate
        if tradeoff and candidate is not None:
            return describe_candidate(tradeoff, candidate)
        if selection and self._keeps_rules:
            return selection.reason
        if not (ranked and pruning.leaves):
            return "Working…" if any(stage.running for stage in pruning.stages) else " "
        size = count(pruning.leaves, "leaf", "leaves")
        share = pruning.leaves / ranked.forest.leaves
        return f"{size}, {percent(share)} of the full size, as chosen in the last tab."

    def _show_tree(self) -> None:
        """Draw the Tree tab, with its slider at the size that is kept."""
        explored = self._pruning.explored.value
        candidate = self._pruning.candidate
        assert explored
        self.tree.show_run(self.state.result.value)
        if self._pruning.options.is_single_tree:
            steps = len(explored.bytes)
            step = self.path_tab.step
            self.tree.show_sizes(steps, None if step is None else steps - 1 - step)
        elif candidate in (stops := self.size_tab.stops):
            self.tree.show_sizes(len(stops), stops.index(candidate))

    def _resize(self, position: int) -> None:
        """Keep the size at this position of the Tree tab's slider, where 0 is the smallest."""
        if self._pruning.options.is_single_tree:
            self.path_tab.choose(self.tree.slider.maximum() - position)
        elif position < len(self.size_tab.stops):
            self.size_tab.choose(position)

    def _ask_to_save_figures(self) -> None:
        if isinstance(tab := self._tab, SizeTab | PathTab):
            self.files.transfers.ask_to_write(
                "the figures", CSV_FILES, "_pruning.csv", tab.write_figures()
            )

"""The result for each group of a protected column."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from csdesk.engine.analysis.fairness import (
    compare_groups,
    describe_proxies,
    least_even,
    named_groupings,
)
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.evaluation.card import Grouping
from csdesk.engine.report.group_table import explain_group_table, group_table
from csdesk.ui.files.actions import FileActions
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.widgets.basics import STRETCH, column, combo_box, label, offer, row
from csdesk.ui.widgets.tables import FiguresTable, TextColumn


class GroupsPanel(QWidget):
    """A table of the result by group, for a protected column and an action that the user picks."""

    def __init__(self) -> None:
        super().__init__()
        self._groupings: Sequence[Grouping] = ()
        self._rule: CostRule | None = None
        self.column = combo_box("The protected column", [], self._fill)
        self.action = combo_box("The favourable action", [], self._fill)
        self.table = FiguresTable("The result for each group")
        self.reading = label()
        self._key = label(kind="muted")
        controls = row(
            label("Groups by", wrap=False),
            self.column,
            10,
            label("The favourable action", wrap=False),
            self.action,
            STRETCH,
        )
        self.setLayout(column(controls, self.table, self.reading, self._key, STRETCH, spacing=6))

    def show_groups(self, groupings: Sequence[Grouping], rule: CostRule | None) -> None:
        """Offer these groupings.

        The least even one is shown, unless the current one is among them.
        """
        self._groupings = groupings
        self._rule = rule
        if groupings:
            names = [grouping.column for grouping in groupings]
            is_new = self.column.currentText() not in names
            offer(self.column, names, least_even(groupings).column if is_new else None)
            offer(self.action, list(groupings[0].groups[0].actions))
        self._fill()

    def _fill(self) -> None:
        if not (self._groupings and self._rule):
            self.table.fill([], [])
            self.reading.clear()
            return
        grouping = self._groupings[self.column.currentIndex()]
        names, *columns = zip(
            *group_table(grouping, self.action.currentText(), self._rule, "\n"), strict=True
        )
        self.table.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 8)
        self.table.fill(
            [TextColumn(title, cells.__getitem__, is_number=True) for title, *cells in columns],
            names[1:],
        )
        self.reading.setText(describe_proxies(grouping))
        self._key.setText(explain_group_table(self._rule))


class GroupsView(View):
    """The result by group, for the project's run."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self._groupings: Stage[tuple[Grouping, ...]] = self.add_stage(self._show_groups)
        self.panel = GroupsPanel()
        self.setLayout(column(self.panel))

    def applies_to(self, run: Run | None) -> bool:
        return bool(run and run.protected)

    def follow_result(self) -> None:
        run = self.run
        self._groupings.follow(partial(_compare, run) if run else None)

    def _show_groups(self) -> None:
        self.panel.show_groups(
            self._groupings.value or (), self.run.model.policy.rule if self.run else None
        )


def _compare(run: Run, _: Runner) -> tuple[Grouping, ...]:
    """Return the run's result by the groups of each protected column, under the analyst's names."""
    groupings = compare_groups(run.model, run.assessment, run.protected)
    return named_groupings(groupings, run.model.names)

"""New cases or test cases with their decisions, ranked, and beside them the reasons for one."""

import textwrap
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow.compute as pc
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSplitter

from csdesk.engine.analysis.case_list import (
    CaseFilter,
    CaseList,
    describe_list,
    list_new_cases,
    list_test_cases,
    rank_cases,
)
from csdesk.engine.analysis.explanation import explain_row
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amounts_like, figure, percents_like
from csdesk.engine.data.tables.cells import arrow
from csdesk.engine.evaluation.gains import default_action
from csdesk.engine.model.policy import LIMITED
from csdesk.engine.report.list_columns import ListColumn, decision_columns, find_identifiers
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.models import Shown
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.acting.one_case import CaseDialog, ReasonsPanel
from csdesk.ui.steps.decide.acting.wording import WordingDialog
from csdesk.ui.steps.decide.view import View
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    count_box,
    label,
    offer,
    panel,
    row,
    stretching,
)
from csdesk.ui.widgets.tables import NamedRowsTable, TextColumn, Titles, table_column, text_reader

_ANY = "Every decision"
_ROWS_SAMPLED = 1000


@dataclass(frozen=True, eq=False)
class _Arranged:
    """The cases as they are shown."""

    rows: Ints
    default: int  # the action that the gains are against
    columns: list[TextColumn]
    titles: tuple[str, Titles]  # the identifier's name, and its cells
    summary: str


class CasesView(View):
    """The ranked list of the new cases or the test cases, with filters and one case's reasons."""

    left = Signal()
    changed = Signal()

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.shows_new = False
        self.listed: Stage[CaseList] = self.add_stage(self._follow_wishes)
        self._arranged: Stage[_Arranged] = self.add_stage(self._show_list)
        self.back_button = button("The rule", self.left.emit, "link", "back")
        self.wording_button = button("Word the reasons…", self._ask_for_wording, "link")
        self.summary = label()
        self.action = combo_box("Show the cases with this decision", [_ANY], self._follow_wishes)
        self.most = count_box(
            "Show only so many, from the top", "all", lambda _: self._follow_wishes()
        )
        self.most.setFixedWidth(100)
        self.mistakes = QCheckBox("Only mistakes")
        self.mistakes.toggled.connect(lambda _: self._follow_wishes())
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the cases")
        self.search.textChanged.connect(lambda _: self._follow_wishes())
        self.table = NamedRowsTable("The decision for each case")
        self.table.selectionModel().selectionChanged.connect(lambda *_: self._explain_selected())
        self.reasons = ReasonsPanel()
        self.try_button = button("Try other values…", self._try_other_values, kind="link")
        closing = row(
            self.try_button, STRETCH, button("Close", self.table.clearSelection, kind="link")
        )
        self._side = panel(column(self.reasons, closing, spacing=0))
        self._side.hide()

        sides = QSplitter(childrenCollapsible=False, handleWidth=14)
        sides.addWidget(self.table)
        sides.addWidget(self._side)
        sides.setSizes([620, 400])
        filters = row(
            self.back_button,
            10,
            self.action,
            label("How many", wrap=False),
            self.most,
            self.mistakes,
            self.search,
            self.wording_button,
        )
        self.setLayout(stretching(column(filters, self.summary, sides, spacing=6), 0, 0, 1))

    @property
    def can_save(self) -> bool:
        """Whether the list is ready and has any rows."""
        return bool(self._arranged.value and len(self._arranged.value.rows))

    def show_cases(self, new: bool) -> None:
        """List the new cases if `new`, or else the test cases."""
        self.shows_new = new
        self.mistakes.setVisible(not new)
        self.search.clear()
        self.follow_result()

    def follow_result(self) -> None:
        """Start deciding the cases, or emit `left` if the result has none of the wanted kind."""
        result = self.result
        cases = self.state.new_cases
        work = None
        if result:
            self.wording_button.setVisible(isinstance(result, Run))
            offer(self.action, [_ANY, *result.model.costs.actions])
            if self.shows_new and cases:
                work = partial(list_new_cases, result.model, cases)
            elif isinstance(result, Run) and not self.shows_new:
                work = partial(list_test_cases, result)
            else:
                self.left.emit()
        self.listed.follow(work)

    def ask_to_save(self) -> None:
        """Ask where to save the cases that are listed, as a work list."""
        if self.result and self.listed.value and (shown := self._arranged.value):
            self.files.cases.ask_to_save(self.result, self.listed.value, shown.rows, shown.default)

    def _follow_wishes(self) -> None:
        """Start filtering and ranking the cases as the controls now ask."""
        listed = self.listed.value
        chosen = self.action.currentIndex()
        wishes = CaseFilter(
            chosen - 1 if chosen > 0 else None,
            self.mistakes.isChecked(),
            self.search.text().strip(),
            self.most.value() or None,
        )
        self._arranged.follow(
            partial(_arrange, self.result, listed, wishes) if self.result and listed else None
        )
        if not listed:
            self._show_list()

    def _show_list(self) -> None:
        if shown := self._arranged.value:
            self.table.fill_with(shown.columns, shown.titles[1], shown.rows)
            self.table.title_rows(shown.titles[0])
            self.summary.setText(shown.summary)
        elif not self.listed.value:  # else the list stays until the next is ready
            self.table.fill([], [])
            self.table.title_rows("")
            self.summary.setText(
                self.listed.error
                or ("The work was cancelled." if self.listed.cancelled else "Deciding…")
            )
        self._explain_selected()
        self.changed.emit()

    def _explain_selected(self) -> None:
        """Start working out the reasons for the selected case, or hide them if none is selected."""
        selected = self.table.selected_row()
        listed = self.listed.value
        self._side.setVisible(selected is not None)
        if selected is not None and listed and self.result:
            self.reasons.explained.start(
                partial(explain_row, self.result.model, listed.decided, selected)
            )

    def _ask_for_wording(self) -> None:
        if self.result:
            WordingDialog(self.window(), self.result.model, self.state).open()

    def _try_other_values(self) -> None:
        """Open the selected case in a form, to be decided with the cut-offs of its batch."""
        selected = self.table.selected_row()
        listed = self.listed.value
        if selected is not None and listed and self.result:
            model = self.result.model
            decided = listed.decided
            cells = {
                model_column.name: str(decided.table.column(model_column.name).cells.iat[selected])
                for model_column in model.columns
            }
            batch_policy = replace(model.policy, cutoffs=decided.decisions.prices)
            CaseDialog(self.window(), replace(model, policy=batch_policy), cells).open()


def _arrange(result: Shown, listed: CaseList, wishes: CaseFilter, runner: Runner) -> _Arranged:
    """Filter and rank the cases as wished, and make the columns and the summary of their table."""
    model = result.model
    table = listed.decided.table
    # Cases that are listed for one action gain nothing against that same action.
    default = default_action(model.policy, result.card, unless=wishes.action)
    rows = rank_cases(listed, default, wishes, runner)
    ranks = np.zeros(table.rows, np.int64)
    ranks[rows] = np.arange(1, len(rows) + 1)
    *decided, flags_column = (
        _as_text(list_column)
        for list_column in decision_columns(listed.decided, default, model.names)
        if list_column.title
    )
    identifiers = find_identifiers(model, table, result.roles)
    outcome_columns = []
    shown_elsewhere = list(identifiers)
    if (outcomes := listed.outcomes) is not None:
        outcome_columns.append(
            TextColumn(
                "Turned out", lambda at: model.costs.outcomes[outcomes[at]], keys=lambda: outcomes
            )
        )
        shown_elsewhere.append(model.predictor.target)
    has_flags = bool(listed.decided.decisions.flags.keys() - {LIMITED})
    columns = [
        *(table_column(table.column(name), model.names) for name in identifiers[1:]),
        TextColumn("Rank", lambda at: figure(ranks[at]), is_number=True, keys=lambda: ranks),
        replace(decided[0], highlighted=True),
        *outcome_columns,
        *decided[1:],
        *([flags_column] if has_flags else []),
        *(
            table_column(data_column, model.names)
            for data_column in table.shown_columns
            if data_column.name not in shown_elsewhere
        ),
    ]
    titles: tuple[str, Titles] = "Row", listed.row_numbers
    if identifiers:
        titles = model.names.column(identifiers[0]), table.column(identifiers[0]).cells
    return _Arranged(
        rows, default, columns, titles, model.in_words(describe_list(listed, rows, default))
    )


def _as_text(column: ListColumn) -> TextColumn:
    """Turn a column of the work list into a sortable column of the window's table."""
    values = column.values
    if column.unit is None:
        return TextColumn(
            column.title,
            text_reader(lambda: values),
            keys=lambda: np.array(pc.rank(arrow(values), tiebreaker="min"), np.int64),
        )
    sample = values[:: len(values) // _ROWS_SAMPLED + 1].tolist()
    spell = percents_like(sample) if column.unit == "%" else amounts_like(sample, column.unit)
    title = textwrap.fill(column.title, len(column.title) // 2 + 4, break_long_words=False)
    return TextColumn(title, lambda at: spell(values[at]), is_number=True, keys=lambda: values)

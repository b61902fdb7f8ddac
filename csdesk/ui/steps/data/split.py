"""Controls for the target, group and time columns, and for which rows are set aside to test on."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDateEdit, QFormLayout, QWidget

from csdesk.engine.base.wording import figure, percent, percents_like, quote
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role
from csdesk.engine.data.split import RANDOM_SPLIT, Precaution
from csdesk.engine.data.summary import describe_split
from csdesk.engine.data.tables.dates import iso_date
from csdesk.engine.report.charts import Bar
from csdesk.ui.files.actions import FileActions
from csdesk.ui.state.project import State
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    label,
    panel,
    row,
    show_value,
    spin_box,
    stretching,
)
from csdesk.ui.widgets.conditions import offer_columns
from csdesk.ui.widgets.fields import ComboBox
from csdesk.ui.widgets.tables import RowsTable, TextColumn

_MOST_CLASSES_DRAWN = 4
_PRECAUTIONS = {Role.GROUP: Precaution.GROUPS, Role.TIME: Precaution.TIME}


class SplitPanel(QWidget):
    """The tab that sets which rows are tested on, and shows how the rows then divide."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__()
        self._state = state
        self.summary = label()
        self.share = spin_box(0, 90, self._set_share)
        self.share.setSuffix("%")
        self.group = RolePicker(state, Role.GROUP, "None")
        self.time = RolePicker(state, Role.TIME, "None")
        self.file_button = button("Choose a file…", files.tables.ask_for_test_table)
        self.no_file_button = button("Stop using it", lambda: state.change_plan(test_table=None))
        self._file_name = label(wrap=False)
        self.at_random = QCheckBox(
            "Draw them at random, whatever groups, copies or dates there are"
        )
        self.at_random.clicked.connect(self._set_random)
        self.leaves_out_recent = QCheckBox("Leave out the cases after")
        self.leaves_out_recent.clicked.connect(self._set_complete_until)
        self.complete_until = QDateEdit()
        self.complete_until.setDisplayFormat("yyyy-MM-dd")
        self.complete_until.setAccessibleName("The last date with complete outcomes")
        self.complete_until.editingFinished.connect(self._set_complete_until)
        self.periods = RowsTable("The outcome by period")
        recent = row(self.leaves_out_recent, self.complete_until, STRETCH)
        self._by_period = panel(column(self.periods, recent))
        self._shown: Dataset | None = None

        form = QFormLayout(verticalSpacing=10)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.FieldsStayAtSizeHint)
        form.addRow("Share to set aside", self.share)
        form.addRow("Keep rows together that share", self.group)
        form.addRow("Test on the latest rows by", self.time)
        second_file = row(self.file_button, self._file_name, self.no_file_button, STRETCH)
        form.addRow("Or test on a second file", second_file)
        choices = column(self.summary, form, self.at_random, STRETCH, spacing=16)
        self.chart = BarPlot("The rows of each class that are learned from and tested on")
        self.chart.fills_its_place = True
        sides = row(choices, self._by_period, self.chart, spacing=24, margin=12)
        self.setLayout(stretching(sides, 1, 1, 1))

    def refresh(self, data: DataChoices) -> None:
        """Show the current plan for the split, and what came of it."""
        dataset = self._state.dataset.value
        test_table = data.plan.test_table
        self.summary.setText(describe_split(dataset) if dataset else "")
        show_value(self.share, round(100 * data.plan.test_share))
        self.group.refresh(data)
        self.time.refresh(data)
        self.share.setEnabled(test_table is None)
        self._file_name.setText(test_table.name if test_table else "")
        self.no_file_button.setVisible(test_table is not None)
        self.at_random.setChecked(data.plan.waived >= RANDOM_SPLIT)
        if dataset and dataset is not self._shown:
            self._show_periods(dataset)

    def _show_periods(self, dataset: Dataset) -> None:
        """Show the outcome's rate by period, or with no periods a chart of the split."""
        self._shown = dataset
        periods = dataset.periods
        until = dataset.precautions.complete_until
        self._by_period.setVisible(bool(periods))
        self.chart.setVisible(not periods)
        if not periods:
            self.chart.draw(_bars_of(dataset), "Rows")
            return
        rate_title = quote(periods[0].outcome)
        spell_share = percents_like(period.rate for period in periods if period.cases)
        columns = [
            TextColumn("Cases", lambda at: figure(periods[at].cases), True),
            TextColumn(
                rate_title,
                lambda at: spell_share(periods[at].rate) if periods[at].cases else "",
                True,
            ),
            TextColumn("No outcome yet", lambda at: percent(periods[at].share_left_out), True),
        ]
        self.periods.fill(columns, [period.name for period in periods])
        self.leaves_out_recent.setChecked(bool(until))
        self.complete_until.setEnabled(bool(until))
        found = dataset.maturity and dataset.maturity.complete_until
        day = until or found or iso_date(periods[max(len(periods) - 2, 0)].last)
        self.complete_until.setDate(QDate.fromString(day, Qt.DateFormat.ISODate))

    def _set_random(self, is_random: bool) -> None:
        if data := self._state.data:
            self._state.change_plan(waived=data.plan.waiving(RANDOM_SPLIT, is_random).waived)

    def _set_complete_until(self) -> None:
        """Leave out the cases after the chosen date, or keep them all if the box is unticked."""
        is_on = self.leaves_out_recent.isChecked()
        until = self.complete_until.date().toString(Qt.DateFormat.ISODate) if is_on else ""
        if (
            (data := self._state.data)
            and self._shown
            and until != self._shown.precautions.complete_until
        ):
            waived = data.plan.waiving({Precaution.MATURITY}, not is_on).waived
            self._state.change_plan(waived=waived, complete_until=until)

    def _set_share(self, percent: int) -> None:
        self._state.change_plan(test_share=percent / 100)


def _bars_of(dataset: Dataset) -> list[Bar]:
    """Return bars that count the rows on either side of the split, by class if those are few."""
    bars: list[Bar] = []
    for purpose, cases in (("To learn from", dataset.train), ("To test on", dataset.test)):
        counts = np.bincount(cases.outcomes if cases else [], minlength=len(dataset.classes))
        names = (f"{purpose}: {quote(name)}" for name in dataset.classes)
        parts = dict(zip(names, counts.tolist(), strict=True))
        parts = parts if len(parts) <= _MOST_CLASSES_DRAWN else {purpose: sum(parts.values())}
        is_test = cases is dataset.test
        bars += (Bar(name, rows, figure(rows), None, is_test) for name, rows in parts.items())
    return bars


class RolePicker(ComboBox):
    """Picks the column for a role that only one column can have."""

    def __init__(
        self, state: State, role: Role, if_none: str, assign: Callable[[str], None] | None = None
    ) -> None:
        """Make the picker, with `if_none` as the text for no column.

        If `assign` is given, it is called with a picked column's name instead of setting the role.
        """
        super().__init__()
        self._assign = assign
        self._state = state
        self._role = role
        self._if_none = if_none
        self.setAccessibleName(f"The {role} column")
        self.setMinimumContentsLength(22)
        self.setMaxVisibleItems(25)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(self._pick)

    def refresh(self, data: DataChoices) -> None:
        """List the columns and select the one with the role, even if csdesk found it unasked."""
        chosen = data.roles.column(self._role) or ""
        dataset = self._state.dataset.value
        if dataset and self._role in _PRECAUTIONS:
            found = dataset.precautions
            chosen = found.group if self._role is Role.GROUP else found.time
        offer_columns(self, data.table.names, self._state.names, chosen, self._if_none)

    def _pick(self, item: int) -> None:
        if not (data := self._state.data):
            return
        name = self.itemData(item)
        roles = data.roles.release(self._role)
        if name and self._assign:
            self.refresh(data)  # in case nothing comes of it
            self._assign(name)
        else:
            self._state.set_roles(roles.assign(name, self._role) if name else roles)
        if precaution := _PRECAUTIONS.get(self._role):  # with none, csdesk must not find one
            self._state.change_plan(waived=data.plan.waiving({precaution}, not name).waived)

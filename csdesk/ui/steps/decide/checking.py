"""The page that checks the model on newer cases: the verdict, and what it rests on."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton

from csdesk.engine.analysis.fairness import describe_grouping, named_groupings
from csdesk.engine.analysis.reliability import reliability_bands
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.effects import adopt_effects
from csdesk.engine.data.drift import MAJOR_SHIFT
from csdesk.engine.data.tables.names import Names
from csdesk.engine.evaluation.check_record import CheckRecord
from csdesk.engine.monitoring.check import Check, check_model
from csdesk.engine.monitoring.diagnosis import Verdict
from csdesk.engine.monitoring.intake import CheckOptions
from csdesk.engine.monitoring.months import Month
from csdesk.engine.monitoring.records import Records, known_columns, read_records
from csdesk.engine.monitoring.rivals import describe_rival
from csdesk.engine.monitoring.sentences import (
    describe_chances,
    describe_saving,
    describe_shift,
    describe_verdict,
    record_check,
)
from csdesk.engine.pipeline.renewing import adopt_measured, recalibrate
from csdesk.engine.pipeline.retraining import retrain
from csdesk.engine.report.check_memo import money_bars, shift_bars, title_money
from csdesk.engine.report.overview import Tile
from csdesk.engine.storage.model_file import SavedModel
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.models import Shown, packaged
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.groups import GroupsPanel
from csdesk.ui.steps.decide.overview import TileCard
from csdesk.ui.steps.decide.rivals import RivalPanel
from csdesk.ui.steps.decide.view import View
from csdesk.ui.theme import current_theme
from csdesk.ui.widgets.bar_plots import BarPlot
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    from_the_top,
    label,
    offer,
    panel,
    row,
    stretching,
)
from csdesk.ui.widgets.plot import Plot, pen
from csdesk.ui.widgets.stack import Stack
from csdesk.ui.widgets.tables import FiguresTable, TextColumn
from csdesk.ui.widgets.threshold_plots import ReliabilityPlot

_SAVING = "What it earned, and what was promised"
_EFFECT = "What the action did"
_MONTHS = "The saving by month"
_CHANCES = "Whether the chances still hold"
_SHIFT = "Which columns have shifted"
_GROUPS = "The result by group"
_RIVAL = "Against another model or a score"
_ABOUT = (
    "Choose a work list that you saved, or any file of newer cases. csdesk says what the decisions "
    "really earned, and whether to keep, recalibrate or retrain the model. The outcomes can be in "
    "that file or in a second one. Without any, it shows which columns have shifted."
)
_ADOPTED = (
    "The costs now have the measured effect, so the Overview and the next list may change. The "
    "check is kept as it was."
)
_MOST_SHIFTS = 9
_MOST_TICKS = 8
_MOST_TILES = 3


class CheckPage(View):
    """The "Is it still working?" tab. It asks for newer cases, and then shows their check."""

    changed = Signal()

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.checked: Stage[Check] = self.add_stage(self._show_check)
        self.verdict = label(kind="heading")
        self.reading = label()
        self.view = combo_box("What to show", [], self._show_view)
        self.open_button = button(
            "Choose the list or the newer cases…", files.checks.ask_for_cases, kind="primary"
        )
        self.other_button = button("Other cases…", files.checks.ask_for_cases, kind="link")
        self.outcomes_button = button(
            "Outcomes from a second file…", files.checks.ask_for_outcomes, kind="link"
        )
        self.first_outcomes_button = button(
            "Choose the file of outcomes…", files.checks.ask_for_outcomes, kind="primary"
        )
        self.acted_button = button("What was done…", files.checks.ask_what_was_done, kind="link")
        self.adopt_button = button("Adopt the measured effect", self._adopt)
        self.record: CheckRecord | None = None
        self.tiles = [TileCard() for _ in range(_MOST_TILES)]
        self._tiles = panel(stretching(row(*self.tiles), *[1] * _MOST_TILES))
        self.bands = FiguresTable("The effect in each band of chance")
        self.bands.verticalHeader().hide()
        self.earlier_buttons: list[QPushButton] = []
        self._earlier = column(spacing=2)
        self.renew_buttons = {
            Verdict.RECALIBRATE: button(
                "Recalibrate…", partial(self._renew, "recalibrated", recalibrate), kind="primary"
            ),
            Verdict.RETRAIN: button("Retrain…", self._retrain, kind="primary"),
        }
        self.bars = BarPlot(_SAVING)
        self.months = MonthPlot(_MONTHS)
        self.chances = ReliabilityPlot()
        self.groups = GroupsPanel()
        self.rivals = RivalPanel(files)
        self.rivals.rival.changed.connect(self._record)
        bars = panel(from_the_top(self.bars, self.bars.legend))
        self._views = {
            _SAVING: bars,
            _EFFECT: panel(column(self.bands, STRETCH)),
            _MONTHS: panel(column(self.months, self.months.legend, spacing=4)),
            _CHANCES: panel(column(self.chances, self.chances.legend, spacing=4)),
            _SHIFT: bars,
            _GROUPS: self.groups,
            _RIVAL: self.rivals,
        }
        self._stack = Stack()
        self._pages = Stack()
        for page in dict.fromkeys(self._views.values()):
            self._stack.addWidget(page)
        self._about = label(_ABOUT)
        self._pages.addWidget(
            panel(
                column(10, self._about, row(self.open_button, STRETCH), 10, self._earlier, STRETCH)
            )
        )
        next_steps = self.first_outcomes_button, self.adopt_button, *self.renew_buttons.values()
        top = stretching(row(self.verdict, *next_steps), 1)
        controls = row(
            label("Show", wrap=False),
            self.view,
            STRETCH,
            self.acted_button,
            self.outcomes_button,
            self.other_button,
        )
        results = column(top, controls, self._tiles, self.reading, self._stack, spacing=6)
        self._pages.addWidget(panel(stretching(results, 0, 0, 0, 0, 1)))
        self.setLayout(column(8, self._pages, spacing=0))

    def follow_result(self) -> None:
        result = self.result
        records = self.state.records
        options = self.state.check_options
        self.checked.follow(
            partial(_check, result, records, options) if result and records else None
        )
        self._list_earlier()

    def _list_earlier(self) -> None:
        """List links to the memos of the project's earlier checks, the latest first."""
        for link in self.earlier_buttons:
            link.deleteLater()
        self.earlier_buttons = [
            button(
                f"The check of {record.day} on {record.cases_file}".replace("&", "&&"),
                partial(self.files.models.ask_for_check_memo, record),
                "link",
                "memo",
            )
            for record in reversed(() if self.state.opened else self.state.checks)
        ]
        for link in self.earlier_buttons:
            self._earlier.addWidget(link, alignment=Qt.AlignmentFlag.AlignLeft)

    def _retrain(self) -> None:
        earlier = self.result.dataset if isinstance(self.result, Run) else None
        self._renew("retrained", lambda check, runner: retrain(check, earlier, runner))

    def _adopt(self) -> None:
        """Put the effect into the project's costs, or else into a copy of the opened model."""
        check = self.checked.value
        costs = self.state.costs
        if check and costs and isinstance(self.result, Run):
            # Left open, the check would hold that list to a promise which was never made.
            self.state.close_records()
            self.state.set_costs(adopt_effects(costs, check.trial.effects))
            self.files.transfers.confirm(_ADOPTED)
        else:
            self._renew("measured", adopt_measured)

    def _record(self) -> None:
        """Make the check's record, and keep it in the project if the check has an assessment."""
        check = self.checked.value
        rival = self.rivals.rival.value
        self.record = None
        if check:
            about_rival = (
                f"{describe_rival(rival, check.model.costs.unit)} {rival.how}" if rival else ""
            )
            self.record = record_check(check, about_rival)
            if check.assessment:
                self.state.keep_check(self.record)

    def _renew(self, how: str, renew: Callable[[Check, Runner], SavedModel]) -> None:
        """Ask where to save the model that `renew` makes of the check.

        `how` is the adjective for that model, such as "retrained".
        """
        if check := self.checked.value:
            self.files.checks.ask_to_renew(how, partial(renew, check))

    def _show_check(self) -> None:
        """Show the verdict with the buttons and views that apply, or else ask for cases."""
        check = self.checked.value
        stage = self.checked
        self._pages.setCurrentIndex(int(check is not None))
        self._about.setText("Checking…" if stage.running else _ABOUT)
        self.open_button.setVisible(not stage.running)
        self.rivals.show_subject(check)
        self._record()
        if check:
            self.first_outcomes_button.setVisible(not check.has_outcomes)
            self.outcomes_button.setVisible(check.has_outcomes)
            self.acted_button.setVisible(bool(check.model.costs.effects))
            self.adopt_button.setVisible(
                bool(check.spending)
                and any(
                    effect.measured is not None and not effect.is_adopted
                    for effect in check.trial.effects
                )
            )
            self.verdict.setText(check.model.in_words(describe_verdict(check)))
            for verdict, renew_button in self.renew_buttons.items():
                renew_button.setVisible(
                    check.diagnosis.verdict is verdict and check.spending is not None
                )
            offered = {
                _SAVING: check.spending,
                _EFFECT: self.record and self.record.effects,
                _MONTHS: check.months,
                _CHANCES: check.diagnosis.rates,
                _GROUPS: check.groupings,
            }
            views = [title for title in self._views if offered.get(title, True)]
            is_new = views[0] != self.view.itemText(0)
            offer(self.view, views, views[0] if is_new else None)
            self.groups.show_groups(
                named_groupings(check.groupings, check.model.names), check.model.policy.rule
            )
            self._show_view()
        self.changed.emit()

    def _show_view(self) -> None:
        """Draw the view that is chosen in the list, with its sentence."""
        check = self.checked.value
        view = self.view.currentText()
        if not (check and (record := self.record)):
            return
        self._stack.setCurrentWidget(self._views[view])
        saving = describe_saving(check)
        readings = {
            _SAVING: saving,
            _EFFECT: " ".join(record.effects),
            _CHANCES: f"{describe_chances(check)} {saving if check.selection else ''}",
            _SHIFT: describe_shift(check),
            _GROUPS: " ".join(
                map(describe_grouping, named_groupings(check.groupings, check.model.names))
            ),
        }
        self.reading.setText(check.model.in_words(readings.get(view, "")))
        self.reading.setVisible(view in readings)
        self._tiles.setVisible(view == _SAVING)
        if view == _SHIFT:
            self._draw_shifts(record, check.model.names)
        elif view == _EFFECT:
            self._show_bands(record, check)
        elif view == _CHANCES and check.assessment:
            positive = check.assessment.rule.class_priority[0]
            self.chances.clear_all()
            self.chances.draw_bands(
                reliability_bands(check.assessment, positive),
                quote(check.model.costs.outcomes[positive]),
            )
        elif check.spending:
            self._draw_saving(check, record)

    def _show_bands(self, record: CheckRecord, check: Check) -> None:
        """Fill the table of the action's effect in each band of chance."""
        header, *rows = record.bands or [()]
        titles = map(check.model.in_words, header)
        columns = [
            TextColumn(title, cells.__getitem__, is_number=index > 0, highlighted=index == 3)
            for index, (title, cells) in enumerate(
                zip(titles, zip(*rows, strict=True), strict=True)
            )
        ]
        self.bands.fill(columns, [cells[0] for cells in rows])
        self.bands.setVisible(bool(rows))

    def _draw_saving(self, check: Check, record: CheckRecord) -> None:
        """Draw what the decisions earned: the tiles, the bars and the plot by month."""
        theme = current_theme()
        achieved = record.achieved
        is_clear = achieved and achieved.is_clear
        colour = theme.good if achieved and achieved.saved > 0 else theme.error
        for index, tile in enumerate(self.tiles):
            tile.setVisible(index < len(record.tiles))
            if index < len(record.tiles):
                texts = Tile(*map(check.model.in_words, record.tiles[index]))
                tile.show_tile(texts, colour if is_clear and index == 0 else theme.text)
        self.bars.draw(money_bars(record), check.model.in_words(title_money(record)))
        self.months.clear_all()
        if check.months:
            promised = check.promised.saved if check.promised else None
            self.months.draw(check.months, promised, check.model.in_words("Saved per case"))

    def _draw_shifts(self, record: CheckRecord, names: Names) -> None:
        bars = shift_bars(record, names, _MOST_SHIFTS)
        self.bars.draw(
            bars, "Shift (population stability index), with the most important column on top"
        )
        self.bars.setXRange(0, max([MAJOR_SHIFT * 1.1, *(bar.value for bar in bars)]), padding=0.03)
        self.bars.add_line(
            MAJOR_SHIFT, 90, "the usual mark for a large shift", current_theme().warning
        )


class MonthPlot(Plot):
    """The saving in each month, with its interval, against the promised saving."""

    def draw(self, months: Sequence[Month], promised: float | None, left: str) -> None:
        """Plot the months, with a line at `promised` if given. `left` titles the vertical axis."""
        theme = current_theme()
        saved = np.array([month.saved for month in months])
        dates = np.array([month.month for month in months], "datetime64[M]")
        places = (dates - dates[0]).astype(np.float64)
        low, high = np.array([month.interval or (month.saved, month.saved) for month in months]).T
        self.addItem(
            pg.ErrorBarItem(
                x=places, y=saved, top=high - saved, bottom=saved - low, pen=pen(theme.accent)
            )
        )
        self.add_points(places, saved, "achieved, with a 95% interval", theme.accent)
        if promised is not None:
            self.add_line(promised, 0, "promised", theme.warning)
        ticks = list(zip(places, map(str, dates), strict=True))[:: len(months) // _MOST_TICKS + 1]
        self.getAxis("bottom").setTicks([ticks])
        reach = 0, promised or 0, low.min(), high.max()
        self.setRange(xRange=(-0.5, places[-1] + 0.5), yRange=(min(reach), max(reach)))
        self.title_axes("Month", left)


def _check(result: Shown, records: Records, options: CheckOptions, runner: Runner) -> Check:
    """Check the model on the records, reading them again if they were read for other columns."""
    saved = packaged(result, runner)
    if (records.like, records.recipe) != (known_columns(saved), saved.model.predictor.recipe):
        records = read_records(saved, records.sources, runner)
    return check_model(saved, records, runner, options)

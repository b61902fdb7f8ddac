"""Is it still working? The verdict on newer cases, and on request what it rests on."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from csdesk.engine.analysis.fairness import describe_grouping, named_groupings
from csdesk.engine.analysis.reliability import reliability_bands
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amounts_like, figure, quote
from csdesk.engine.data.drift import MAJOR_SHIFT, Shift
from csdesk.engine.data.tables.names import Names
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.evaluation.verdict import name_baseline
from csdesk.engine.monitoring.check import Check, check_model
from csdesk.engine.monitoring.diagnosis import Verdict
from csdesk.engine.monitoring.months import Month
from csdesk.engine.monitoring.records import Records, known_columns, read_records
from csdesk.engine.monitoring.sentences import (
    describe_chances,
    describe_saving,
    describe_shift,
    describe_verdict,
)
from csdesk.engine.pipeline.renewing import recalibrate, retrain
from csdesk.engine.report.charts import Bar
from csdesk.engine.storage.model_file import SavedModel
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.models import Shown, packaged
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.groups import GroupsPanel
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
from csdesk.ui.widgets.threshold_plots import ReliabilityPlot

_SAVING = "The saving achieved and promised"
_MONTHS = "The saving by month"
_CHANCES = "Whether the chances still hold"
_SHIFT = "Which columns have shifted"
_GROUPS = "The result by group"
_RIVAL = "Against another model or a score"
_ABOUT = (
    "Choose a file of newer cases, such as last quarter's. csdesk compares what the model saved on "
    "them with what it promised, and says whether to keep, recalibrate or retrain it. The outcomes "
    "can be in that file or in a second one. Without any, it shows which columns have shifted."
)
_MOST_SHIFTS = 9
_MOST_TICKS = 8


class CheckPage(View):
    changed = Signal()

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.checked: Stage[Check] = self.add_stage(self._show_check)
        self.verdict, self.reading = label(kind="heading"), label()
        self.view = combo_box("What to show", [], self._show_view)
        self.open_button = button(
            "Choose the newer cases…", files.checks.ask_for_cases, kind="primary"
        )
        self.other_button = button("Other cases…", files.checks.ask_for_cases, kind="link")
        self.outcomes_button = button(
            "Outcomes from a second file…", files.checks.ask_for_outcomes, kind="link"
        )
        self.renew_buttons = {
            Verdict.RECALIBRATE: button(
                "Recalibrate…", partial(self._renew, "recalibrated", recalibrate), kind="primary"
            ),
            Verdict.RETRAIN: button(
                "Retrain…", partial(self._renew, "retrained", retrain), kind="primary"
            ),
        }
        self.bars, self.months = BarPlot(_SAVING), MonthPlot(_MONTHS)
        self.chances, self.groups, self.rivals = ReliabilityPlot(), GroupsPanel(), RivalPanel(files)
        bars = panel(from_the_top(self.bars, self.bars.legend))
        self._views = {
            _SAVING: bars,
            _MONTHS: panel(column(self.months, self.months.legend, spacing=4)),
            _CHANCES: panel(column(self.chances, self.chances.legend, spacing=4)),
            _SHIFT: bars,
            _GROUPS: self.groups,
            _RIVAL: self.rivals,
        }
        self._stack, self._pages = Stack(), Stack()
        for each in dict.fromkeys(self._views.values()):
            self._stack.addWidget(each)
        self._about = label(_ABOUT)
        self._pages.addWidget(
            panel(column(10, self._about, row(self.open_button, STRETCH), STRETCH))
        )
        top = stretching(row(self.verdict, *self.renew_buttons.values()), 1)
        controls = row(
            label("Show", wrap=False), self.view, STRETCH, self.outcomes_button, self.other_button
        )
        self._pages.addWidget(
            panel(
                stretching(column(top, controls, self.reading, self._stack, spacing=6), 0, 0, 0, 1)
            )
        )
        self.setLayout(column(8, self._pages, spacing=0))

    def follow_result(self) -> None:
        result, records = self.result, self.state.records
        self.checked.follow(partial(_check, result, records) if result and records else None)

    def _renew(self, how: str, renew: Callable[[Check, Runner], SavedModel]) -> None:
        if check := self.checked.value:
            self.files.checks.ask_to_renew(how, partial(renew, check))

    def _show_check(self) -> None:
        check, stage = self.checked.value, self.checked
        self._pages.setCurrentIndex(int(check is not None))
        self._about.setText("Checking…" if stage.running else _ABOUT)
        self.open_button.setVisible(not stage.running)
        self.rivals.show_subject(check)
        if check:
            self.verdict.setText(check.model.in_words(describe_verdict(check)))
            for verdict, each in self.renew_buttons.items():
                each.setVisible(check.diagnosis.verdict is verdict and check.spending is not None)
            offered = {
                _SAVING: check.spending,
                _MONTHS: check.months,
                _CHANCES: check.diagnosis.rates,
                _GROUPS: check.groupings,
            }
            views = [each for each in self._views if offered.get(each, True)]
            is_new = views[0] != self.view.itemText(0)
            offer(self.view, views, views[0] if is_new else None)
            self.groups.show_groups(
                named_groupings(check.groupings, check.model.names), check.model.policy.rule
            )
            self._show_view()
        self.changed.emit()

    def _show_view(self) -> None:
        check, view = self.checked.value, self.view.currentText()
        if check is None:
            return
        self._stack.setCurrentWidget(self._views[view])
        readings = {
            _SAVING: describe_saving(check),
            _CHANCES: f"{describe_chances(check)} {describe_saving(check) * bool(check.selection)}",
            _SHIFT: describe_shift(check),
            _GROUPS: " ".join(
                map(describe_grouping, named_groupings(check.groupings, check.model.names))
            ),
        }
        self.reading.setText(check.model.in_words(readings.get(view, "")))
        self.reading.setVisible(view in readings)
        if view == _SHIFT:
            self._draw_shifts(check.shifts, check.model.names)
        elif view == _CHANCES and check.assessment:
            positive = check.assessment.rule.class_priority[0]
            self.chances.clear_all()
            self.chances.draw_bands(
                reliability_bands(check.assessment, positive),
                quote(check.model.costs.outcomes[positive]),
            )
        elif check.spending:
            self._draw_saving(check, check.spending)

    def _draw_saving(self, check: Check, spending: Spending) -> None:
        title, promised = f"Saved per case against {name_baseline(spending)}", check.promised
        named = {"Achieved on these cases": spending.against, "Promised by its test": promised}
        spell = amounts_like(
            (each.saved for each in named.values() if each), check.model.costs.unit
        )
        bars = [
            Bar(name, each.saved, spell(each.saved), each.interval, each is not promised)
            for name, each in named.items()
            if each
        ]
        self.bars.draw(bars, f"{title}, with 95% intervals")
        self.months.clear_all()
        if check.months:
            self.months.draw(check.months, promised.saved if promised else None, "Saved per case")

    def _draw_shifts(self, shifts: Sequence[Shift], names: Names) -> None:
        """The most important columns, among which those that have shifted always find a place."""
        shown = sorted(shifts, key=lambda each: not each.is_marked)[:_MOST_SHIFTS]
        bars = [
            Bar(names.column(each.column), each.psi, figure(each.psi, ".2f"), None, each.is_marked)
            for each in shifts
            if each in shown
        ]
        self.bars.draw(
            bars, "Shift (population stability index), with the most important column on top"
        )
        self.bars.setXRange(
            0, max([MAJOR_SHIFT * 1.1, *(each.psi for each in shown)]), padding=0.03
        )
        self.bars.add_line(
            MAJOR_SHIFT, 90, "the usual mark for a large shift", current_theme().warning
        )


class MonthPlot(Plot):
    def draw(self, months: Sequence[Month], promised: float | None, left: str) -> None:
        theme, saved = current_theme(), np.array([each.saved for each in months])
        dates = np.array([each.month for each in months], "datetime64[M]")
        places = (dates - dates[0]).astype(np.float64)
        low, high = np.array([each.interval or (each.saved, each.saved) for each in months]).T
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


def _check(result: Shown, records: Records, runner: Runner) -> Check:
    saved = packaged(result, runner)
    if (records.like, records.recipe) != (known_columns(saved), saved.model.predictor.recipe):
        records = read_records(saved, records.sources, runner)
    return check_model(saved, records, runner)

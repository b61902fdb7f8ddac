"""A user who works whatever is in sight. CSDESK_STEPS and CSDESK_SEED set how long, and how."""

import os
import random

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QMessageBox,
    QTabBar,
    QTableView,
)

from csdesk.engine.costs.editing import add_action, set_cell
from csdesk.engine.evaluation.verdict import headline
from csdesk.engine.forest.settings import ForestSettings
from csdesk.ui.jobs import any_job_running
from csdesk.ui.preferences import preferences
from csdesk.ui.stage import Stage
from tests.support import loans
from tests.ui.analyst import cells

STEPS = int(os.environ.get("CSDESK_STEPS", "150"))
SEED = int(os.environ.get("CSDESK_SEED", "0"))
CONTROLS = QComboBox, QTabBar, QTabBar, QAbstractSpinBox, QTableView, QAbstractButton


class RandomUser:
    def __init__(self, new_analyst, table, project):
        self.pick, self.new_analyst = random.Random(SEED), new_analyst
        self.table, self.project = table, project
        self.start()
        self.state.set_settings(ForestSettings(4))
        self.analyst.drop(table)
        self.analyst.pick(self.workspace.data.target, "status")
        self.state.train()
        self.analyst.wait()
        self.sound = self.state.project
        self.state.mark_saved(None, project)
        self.save()
        self.analyst.wait()

    def start(self):
        self.analyst = self.new_analyst()
        self.workspace, self.state = self.analyst.workspace, self.analyst.workspace.state

    def act(self):
        weights = {
            self.work_a_control: 40,
            self.turn_page: 10,
            self.train: 8,
            self.edit_costs: 4,
            self.change_scenario: 6,
            self.open_new_cases: 2,
            self.drag: 4,
            self.cancel: 2,
            self.state.undo: 2,
            self.state.redo: 1,
            self.save: 2,
            self.workspace.files.recovery.keep_a_copy: 1,
            self.open: 2,
            self.start_over: 3,
            self.change_theme: 0.5,
            self.close_in_mid_job: 1,
        }
        self.pick.choices(list(weights), list(weights.values()))[0]()
        self.analyst.wait() if self.pick.random() < 0.7 else QApplication.processEvents()
        for dialog in filter(QDialog.isVisible, self.workspace.findChildren(QDialog)):
            if isinstance(dialog, QMessageBox):
                self.pick.choice(dialog.buttons()).click()
            else:
                dialog.reject()

    def work_a_control(self):
        controls = (self.workspace.current_step or self.workspace).findChildren(
            self.pick.choice(CONTROLS)
        )
        if usable := [
            control for control in controls if control.isVisible() and control.isEnabled()
        ]:
            work(self.pick.choice(usable), self.pick)

    def turn_page(self):
        workspace = self.workspace
        workspace.show_step(
            self.pick.choice(
                [*workspace.steps, workspace.prune, workspace.decide, workspace.decide]
            )
        )

    def train(self):
        if not self.state.forest:
            self.state.train()

    def edit_costs(self):
        if costs := self.state.costs:
            text = self.pick.choice(
                ["3", "8", "amount / 900", "oops", "expected(amount) / 900", None]
            )
            self.state.set_costs(set_cell(costs, 0, 1, text) if text else add_action(costs))

    def change_scenario(self):
        decide = self.workspace.decide
        self.workspace.show_step(decide)
        decide.tabs.setCurrentWidget(self.pick.choice([decide.acting, decide.sureness]))
        self.analyst.wait()
        decide.sureness.scenarios.name.setText(self.pick.choice(["base", "slump"]))
        self.pick.choice(decide.rule.limits.adding.actions()).trigger()

    def open_new_cases(self):
        self.workspace.files.cases.open(self.table)

    def drag(self):
        self.workspace.show_step(self.workspace.prune)
        page = self.workspace.prune
        plot = page.path_tab.plot if page.path_tab.isVisible() else page.size_tab.accuracy
        if plot.isVisible():
            plot.marker.setValue(self.pick.uniform(*plot.viewRange()[0]))
            plot.marker.sigDragged.emit(plot.marker)
            plot.marker.sigPositionChangeFinished.emit(plot.marker)
            QTest.keyClick(plot, self.pick.choice([Qt.Key.Key_Left, Qt.Key.Key_Down]))

    def cancel(self):
        if running := [stage for stage in self.workspace.findChildren(Stage) if stage.running]:
            self.pick.choice(running).cancel()

    def save(self):
        if self.state.result.value:
            self.workspace.files.projects.save()

    def open(self):
        self.workspace.files.open(self.pick.choice([self.project] * 5 + [self.table]))

    def start_over(self):
        """Else a wrong target or cost, once saved, would keep the later steps out of reach."""
        if not self.state.result.value:
            self.state.open_project(self.sound, self.project)

    def change_theme(self):
        preferences().setValue("theme", self.pick.choice(["light", "dark"]))
        self.workspace.follow_theme()

    def close_in_mid_job(self):
        self.pick.choice([self.state.train, self.save, self.edit_costs])()
        self.workspace.window().close()
        assert not any_job_running()
        self.start()
        self.analyst.drop(self.project)
        assert self.state.data


def work(control, pick):
    if isinstance(control, QComboBox) and control.count():
        control.setCurrentIndex(pick.randrange(control.count()))
        control.activated.emit(control.currentIndex())
    elif isinstance(control, QTabBar):
        control.setCurrentIndex(
            pick.choice([*filter(control.isTabVisible, range(control.count()))])
        )
    elif isinstance(control, QAbstractSpinBox):
        control.stepBy(pick.choice([-3, -1, 1, 7]))
    elif isinstance(control, QTableView):
        control.selectRow(pick.randrange(control.model().rowCount() + 1))
    elif isinstance(control, QAbstractButton):
        menu = getattr(control, "menu", lambda: None)()
        pick.choice(menu.actions()).trigger() if menu else control.click()


def check_that_all_is_current(workspace):
    state, result = workspace.state, workspace.state.result.value
    if result:
        assert result.dataset is state.dataset.value
        assert result.dataset.train.table is state.data.table
        assert result.fitted is state.pruning.fitted.value
        assert result.card.unpruned_leaves == state.forest.forest.leaves
        assert result.model.costs.cells == state.costs.cells
    if workspace.decide.isVisible() and not workspace.decide.waiting:
        current = headline(result.card.evaluation, state.costs.unit) if result else "Working…"
        assert workspace.decide.headline.text() == current
    assert workspace.prune.waiting or state.forest
    if (
        workspace.prune.isVisible()
        and not workspace.prune.waiting
        and (point := state.pruning.point)
    ):
        kept = cells(workspace.prune.path_tab.panel.figures)[0][1]
        assert kept == f"{point.leaves:,}"


def test_random_use_never_crashes_or_shows_a_stale_result(new_analyst, write, tmp_path):
    user = RandomUser(new_analyst, write(loans(90).to_csv(index=False)), tmp_path / "work.csdesk")
    results = 0
    for _ in range(STEPS):
        user.act()
        check_that_all_is_current(user.workspace)
        results += bool(user.state.result.value)
    user.close_in_mid_job()
    assert results > STEPS / 10

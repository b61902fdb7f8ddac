"""A user who works whatever is in sight. CSDESK_STEPS sets for how long."""

import os
import random

from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QTabBar,
    QTableView,
)

from csdesk.engine.costs.editing import add_action, set_cell
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.project import load_project
from csdesk.engine.runner import Runner
from csdesk.ui.stage import Stage
from tests.support import loans

STEPS = int(os.environ.get("CSDESK_STEPS", "150"))


def work(widget, pick):
    if isinstance(widget, QComboBox) and widget.count():
        widget.setCurrentIndex(pick.randrange(widget.count()))
        widget.activated.emit(widget.currentIndex())
    elif isinstance(widget, QTabBar):
        widget.setCurrentIndex(
            pick.choice([at for at in range(widget.count()) if widget.isTabVisible(at)])
        )
    elif isinstance(widget, QAbstractSpinBox):
        widget.stepBy(pick.choice([-3, -1, 1, 7]))
    elif isinstance(widget, QTableView):
        widget.selectRow(pick.randrange(widget.model().rowCount() + 1))
    elif isinstance(widget, QAbstractButton) and (menu := getattr(widget, "menu", lambda: None)()):
        pick.choice(menu.actions()).trigger()
    elif isinstance(widget, QAbstractButton):
        widget.click()


def test_random_use_never_crashes_or_shows_a_stale_result(window, analyst, write, tmp_path):
    pick, state, results = random.Random(0), window.state, 0
    state.set_settings(ForestSettings(4))
    analyst.drop(write(loans(90).to_csv(index=False)))
    analyst.pick(window.data.target, "status")
    state.mark_saved(state.project, tmp_path / "work.csdesk")
    window.project_files.save()
    analyst.wait()

    def work_something():
        kinds = QComboBox, QTabBar, QTabBar, QAbstractSpinBox, QTableView, QAbstractButton
        page = window.current_step or window
        if widgets := [
            each
            for each in page.findChildren(pick.choice(kinds))
            if each.isVisible() and each.isEnabled()
        ]:
            work(pick.choice(widgets), pick)

    actions = [
        *[work_something] * 24,
        *[
            lambda: window.show_step(
                pick.choice([*window.steps, window.prune, window.decide, window.decide])
            )
        ]
        * 4,
        *[lambda: state.forest or state.train()] * 4,
        lambda: pick.choice(window.findChildren(Stage)).cancel(),
        lambda: (
            state.costs
            and state.set_costs(
                set_cell(state.costs, 0, 1, pick.choice(["3", "amount / 900", "oops"]))
            )
        ),
        lambda: state.costs and state.set_costs(add_action(state.costs)),
        state.undo_costs,
        lambda: state.forest and state.result.value and window.project_files.save(),
        lambda: window.files.adopt(
            load_project(tmp_path / "work.csdesk", Runner()), tmp_path / "work.csdesk"
        ),
    ]
    for _ in range(STEPS):
        pick.choice(actions)()
        analyst.wait() if pick.random() < 0.7 else QApplication.processEvents()
        for dialog in window.findChildren(QDialog):
            dialog.reject()
        if result := state.result.value:
            results += 1
            assert state.forest
            assert result.trial.dataset is state.dataset.value
            assert result.model.rule is state.review.value.rule
    state.train()
    window.close()
    assert results

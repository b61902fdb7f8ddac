"""Regenerates the pictures in docs/images. Run as `python docs/screenshots.py`."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from csdesk.ui.stage import Stage
from csdesk.ui.theme import LIGHT, apply_theme
from csdesk.ui.window import Window

IMAGES = Path(__file__).parent / "images"


def settle(window: Window) -> None:
    # Not QTest.qWait, which holds the GIL and so starves the jobs.
    loop, busy = QEventLoop(), True
    while busy:
        busy = any(stage.running for stage in window.findChildren(Stage))
        QTimer.singleShot(200, loop.quit)  # also after the last job, for the layout to follow
        loop.exec()


def main() -> None:
    def shoot(name: str) -> None:
        settle(window)
        window.grab().save(str(IMAGES / f"{name}.png"))

    _ = QApplication(["csdesk", "-platform", "offscreen"])
    apply_theme(LIGHT)
    window = Window()
    workspace = window.set_up_workspace()
    window.resize(1180, 680)
    window.show()
    shoot("start")
    workspace.start_page.example_buttons["german_credit"].click()
    shoot("data")
    workspace.show_step(workspace.train)
    workspace.train.train_button.click()
    shoot("prune")
    workspace.show_step(workspace.decide)
    shoot("decide")
    workspace.decide.tabs.setCurrentWidget(workspace.decide.sureness)
    shoot("questions")
    workspace.decide.tabs.setCurrentWidget(workspace.decide.acting)
    workspace.decide.rule.test_button.click()
    settle(window)
    workspace.decide.cases.table.selectRow(1)
    shoot("cases")

    state = workspace.state
    workspace.show_step(workspace.costs)
    workspace.costs.ask_button.click()
    workspace.costs.chooser.buttons["Lending"].click()
    settle(window)
    assert state.costs
    answers = {"loan_size": "credit_amount", "loan_margin": "12%", "default_loss": "60%"}
    state.set_costs(replace(state.costs, assumptions=answers, unit="DM"))
    shoot("costs")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CSDESK_HOME=home)  # spares the user's own
        main()

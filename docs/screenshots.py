"""Regenerates the pictures in docs/images. Run as `python docs/screenshots.py`."""

from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from csdesk.engine.examples import EXAMPLES
from csdesk.ui.stage import Stage
from csdesk.ui.theme import LIGHT, apply_theme
from csdesk.ui.window import MainWindow

IMAGES = Path(__file__).parent / "images"


def settle(window: MainWindow) -> None:
    # Not QTest.qWait, which holds the GIL and so starves the jobs.
    loop, busy = QEventLoop(), True
    while busy:
        QTimer.singleShot(200, loop.quit)
        loop.exec()
        busy = any(stage.running for stage in window.findChildren(Stage))


def main() -> None:
    app = QApplication(["csdesk", "-platform", "offscreen"])
    apply_theme(app, LIGHT)
    window = MainWindow()
    window.show()
    window.files.open_example(EXAMPLES[0])
    settle(window)
    window.state.train()
    settle(window)
    window.costs.grid.setCurrentIndex(window.costs.grid.costs.index(0, 2))
    for step in (window.costs, window.prune, window.decide):
        window.show_step(step)
        settle(window)
        window.grab().save(str(IMAGES / f"{step.title.lower()}.png"))
    window.close()


if __name__ == "__main__":
    main()

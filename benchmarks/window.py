"""The window's start against importing scikit-learn, its longest stalls, and its memory.

Run as `python benchmarks/window.py start|stalls|memory`. It needs no data. With no display, set
QT_QPA_PLATFORM=offscreen.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.csv
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QTabWidget
from tables import synthetic

from csdesk.engine.costs.editing import set_cell
from csdesk.engine.data.roles import Role
from csdesk.engine.forest.settings import ForestSettings
from csdesk.ui.app import open_window
from csdesk.ui.jobs import any_job_running
from csdesk.ui.stage import Stage

RETRAININGS = 20
# Each prints a line at each moment of interest.
PEER = "import sklearn.ensemble; print(flush=True)"
OURS = """
import os
from csdesk.cli.main import main
from csdesk.ui.start_page import StartPage
from csdesk.ui.window import Window

def painted(*_):
    print(flush=True)
    StartPage.paintEvent = lambda *_: None

def set_up_and_end(window, set_up=Window.set_up_workspace):
    set_up(window)
    print(flush=True)
    os._exit(0)

StartPage.paintEvent, Window.set_up_workspace = painted, set_up_and_end
main([])
"""


def moments(code: str) -> list[float]:
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        assert process.stdout
        return [time.perf_counter() - started for _ in process.stdout]


def start(_: Path) -> None:
    runs = [[*moments(PEER), *moments(OURS)] for _ in range(8)][1:]
    peer, drawn, ready = (statistics.median(run[at] for run in runs) for at in (0, 1, -1))
    print(f"import sklearn.ensemble: {peer:.2f} s")
    print(f"The start page is drawn: {drawn:.2f} s, {drawn / peer:.2f} of that")
    print(f"The engine is ready: {ready:.2f} s, {ready / peer:.2f} of that")


class Analyst:
    """Works the real window, while a timer notes the longest gap between its ticks."""

    def __init__(self, rows: int, folder: Path) -> None:
        self.folder, self.table = folder, folder / "table.csv"
        pyarrow.csv.write_csv(pa.Table.from_pandas(synthetic(rows).round(5)), self.table)
        self.window = open_window(QApplication(["csdesk"]))
        self._longest = self._last_tick = 0.0
        self._ticks = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._ticks.timeout.connect(self._tick)
        self._ticks.start()
        self.do(lambda: None)
        assert self.window.workspace
        self.workspace, self.state = self.window.workspace, self.window.workspace.state

    def do(self, act: Callable[[], object]) -> float:
        """The longest stall in seconds, from the act until all that follows is done."""
        self._longest, self._last_tick = 0.0, time.perf_counter()
        act()
        loop, busy = QEventLoop(), True
        while busy:
            QTimer.singleShot(200, loop.quit)
            loop.exec()
            busy = any_job_running() or any(stage.running for stage in self._stages())
        assert not [stage.error for stage in self._stages() if stage.error]
        return self._longest

    def choose_target(self) -> None:
        assert self.state.data
        self.state.set_roles(self.state.data.roles.assign("target", Role.TARGET))

    def edit_cost(self, text: str) -> None:
        assert self.state.costs
        self.state.set_costs(set_cell(self.state.costs, 0, 1, text))

    def choose_file(self, name: str) -> None:
        (dialog,) = filter(QFileDialog.isVisible, self.workspace.findChildren(QFileDialog))
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        assert field
        field.setText(str(self.folder / name))
        dialog.accept()

    def accept(self) -> None:
        (dialog,) = filter(QDialog.isVisible, self.window.findChildren(QDialog))
        dialog.accept()

    def _stages(self) -> list[Stage[object]]:
        return list(self.window.findChildren(Stage))

    def _tick(self) -> None:
        now = time.perf_counter()
        self._longest, self._last_tick = max(self._longest, now - self._last_tick), now


def stalls(folder: Path, rows: int = 100_000) -> None:
    analyst = Analyst(rows, folder)
    workspace, files = analyst.workspace, analyst.workspace.files

    def report(name: str, *acts: Callable[[], object]) -> float:
        started = time.perf_counter()
        longest = " ".join(f"{1000 * analyst.do(act):.0f}" for act in acts)
        seconds = time.perf_counter() - started
        print(f"{name}: {seconds:.1f} s, stalls of {longest} ms", flush=True)
        return seconds

    def each_tab(tabs: QTabWidget) -> list[Callable[[], None]]:
        return [partial(tabs.setCurrentIndex, at) for at in (*range(1, tabs.count()), 0)]

    show, choose = (
        partial(partial, action) for action in (workspace.show_step, analyst.choose_file)
    )
    loading = report("Loading", partial(files.open, analyst.table))
    report("Splitting", analyst.choose_target)
    report("Looking", partial(workspace.data.preview.sortByColumn, 1, Qt.SortOrder.AscendingOrder))
    report("Columns", *each_tab(workspace.data.tabs))
    report("Costs", show(workspace.costs), partial(analyst.edit_cost, "5 + abs(x1)"))
    report("Training and pruning", show(workspace.train), analyst.state.train)
    report("Exploring", *each_tab(workspace.prune.tabs))
    report("Another size", partial(workspace.prune.path_tab.plot.chosen.emit, 300))
    report("Evidence", show(workspace.decide), *each_tab(workspace.decide.tabs))
    decide = workspace.decide
    report(
        "Questions",
        partial(decide.tabs.setCurrentIndex, 1),
        *(question.button.click for question in decide.sureness.questions[:-1]),
    )
    report("The memo", decide.memo_button.click, analyst.accept, choose("memo.pdf"))
    report("Test cases", partial(decide.tabs.setCurrentIndex, 2), decide.rule.test_button.click)
    analyst.do(show(workspace.prune))
    report("Other costs", partial(analyst.edit_cost, "8"))
    analyst.do(show(workspace.decide))
    report("New cases", partial(files.cases.open, analyst.table))
    listing = decide.cases.table
    report(
        "Looking at them",
        partial(listing.selectRow, 3),
        partial(listing.sortByColumn, 4, Qt.SortOrder.AscendingOrder),
        partial(decide.cases.search.setText, "x1"),
        decide.cases.search.clear,
    )
    report("The work list", decide.list_button.click, analyst.accept, choose("decided.csv"))
    report("Saving", files.projects.save, choose("work.csdesk"))
    opening = report("Opening", partial(files.open, folder / "work.csdesk"), show(workspace.prune))
    print(f"Opening the project takes {opening / loading:.2f} times as long as loading its CSV")
    analyst.window.close()


def memory(folder: Path, rows: int = 50_000) -> None:
    analyst, used = Analyst(rows, folder), []
    analyst.do(partial(analyst.workspace.files.open, analyst.table))
    analyst.do(analyst.choose_target)
    for seed in range(RETRAININGS):
        analyst.do(partial(analyst.state.set_settings, ForestSettings(seed=seed)))
        analyst.do(partial(analyst.workspace.show_step, analyst.workspace.train))
        analyst.do(analyst.state.train)
        analyst.do(partial(analyst.workspace.show_step, analyst.workspace.decide))
        used.append(psutil.Process().memory_info().rss / 1e6)
    print("MB after each:", *(f"{megabytes:.0f}" for megabytes in used))
    print(f"The last five against the second to sixth: {sum(used[-5:]) / sum(used[1:6]):.2f}")
    analyst.window.close()


if __name__ == "__main__":
    parts = {"start": start, "stalls": stalls, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CSDESK_HOME=home)  # spares the user's own
        parts[parser.parse_args().part](Path(home))

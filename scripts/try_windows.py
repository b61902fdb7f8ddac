"""Works csdesk as a Windows user would, in the current folder. try_windows.sh runs it."""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pypdf import PdfReader
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from csdesk.engine.base.resources import RESOURCES
from csdesk.ui.preferences import HOME, app_data_folder
from csdesk.ui.stage import Stage
from csdesk.ui.theme import apply_theme
from csdesk.ui.window import Window

TABLE = RESOURCES / "examples" / "german_credit.csv"
COSTS = RESOURCES / "examples" / "german_credit_costs.csv"
CSDESK = [sys.executable, "-m", "csdesk"]
CHECKED = "sql --dialect sqlite", "sql --dialect duckdb", "python", "onnx"
UNCHECKED = (
    "excel",
    "pmml",
    *(f"sql --dialect {dialect}" for dialect in ("postgresql", "mysql", "sqlserver", "spark")),
)


def csdesk(*arguments: object, status: int = 0) -> str:
    done = subprocess.run([*CSDESK, *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done.stderr if status else done.stdout


def decisions(name: str) -> list[str]:
    with Path(name).open(encoding="utf-8", newline="") as file:
        return [row["decision"] for row in csv.DictReader(file)]


def training_and_scoring() -> None:
    options = "--target", "creditability", "--costs", COSTS, "--json"
    assert json.loads(csdesk("train", TABLE, *options, "-o", "m.csmodel"))["test"]["savings"] > 0
    for name in ("decided.csv", "decided.xlsx", "decided.parquet"):
        csdesk("score", "m.csmodel", TABLE, "--reasons", 2, "-o", name)
        assert json.loads(csdesk("inspect", name, "--json"))["rows"] == 1000


def exports() -> None:
    csdesk("train", TABLE, "--like", "m.csmodel", "--max-leaves", 500, "-o", "small.csmodel")
    for at, kind in enumerate((*CHECKED, *UNCHECKED)):
        options = "--format", *kind.split(), "--check", TABLE, "--json"
        check = json.loads(csdesk("export", "small.csmodel", *options, "-o", f"export{at}"))[
            "check"
        ]
        assert kind in UNCHECKED or check["matching"] == 1000
    csdesk("score", "small.csmodel", TABLE, "-o", "own.csv")
    subprocess.run([sys.executable, "export2", TABLE, "exported.csv"], check=True)
    assert decisions("exported.csv") == decisions("own.csv")


def memo() -> None:
    csdesk("report", "m.csmodel", "--author", "Łódź branch", "-o", "memo.pdf")
    assert "Łódź branch" in " ".join(PdfReader("memo.pdf").pages[0].extract_text().split())


def open_files_and_pipes() -> None:
    with Path("decided.csv").open("rb") as file:
        # Windows lets no one replace an open file. Excel also keeps others from writing to it.
        said = csdesk("score", "m.csmodel", TABLE, "-o", file.name, status=2)
    assert "open in another program" in said
    assert len(decisions("decided (2).csv")) == 1000
    with locked("decided.csv"):
        assert "Close it" in csdesk(
            "score", "m.csmodel", "absent.csv", "-o", "decided.csv", status=2
        )
    Path("towns.csv").write_text("town,n\nŁódź,1\nBern,2\n", "utf-8")
    assert "Łódź" in csdesk("inspect", "towns.csv")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*CSDESK, "inspect", TABLE, "--json"], **pipes) as process:
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 141


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Open as Excel opens it, so that others can only read it."""
    import _winapi

    share_reading = 1
    handle = _winapi.CreateFile(
        name, _winapi.GENERIC_READ, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    yield
    _winapi.CloseHandle(handle)


def five_steps() -> None:
    def settle() -> None:
        loop, busy = QEventLoop(), True
        while busy:
            busy = any(stage.running for stage in window.findChildren(Stage))
            QTimer.singleShot(300, loop.quit)
            loop.exec()

    assert app_data_folder().parent == Path.cwd()
    QApplication.setDesktopSettingsAware(False)  # Wine has no theme to ask for
    _, errors = QApplication(["csdesk"]), []
    sys.excepthook = lambda *error: errors.append(error)
    apply_theme()
    window = Window()
    workspace = window.set_up_workspace()
    window.resize(1280, 720)
    window.show()
    workspace.start_page.example_buttons["german_credit"].click()
    for step in workspace.steps:
        settle()
        workspace.show_step(step)
        settle()
        window.grab().save(f"{step.title}.png")
        if step is workspace.train:
            step.train_button.click()
    sys.excepthook = sys.__excepthook__
    assert (errors, "save" in workspace.decide.headline.text()) == ([], True)
    workspace.state.mark_saved(workspace.state.project, None)
    window.close()


if __name__ == "__main__":
    os.environ[HOME] = str(Path.cwd())
    for trial in (training_and_scoring, exports, memo, open_files_and_pipes, five_steps):
        trial()
        print(f"Passed: {trial.__name__.replace('_', ' ')}", flush=True)

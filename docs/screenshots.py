"""Regenerates the pictures in docs/images by following the manual's walk-throughs.

Run it as `python docs/screenshots.py`, or name the walk-throughs to follow, as in
`python docs/screenshots.py campaign`. It stops if a control that the manual names is missing.
It does not make frontier.png, which comes from the benchmarks.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QMenu,
    QTabWidget,
    QWidget,
)

from csdesk.engine.base.resources import RESOURCES
from csdesk.ui.jobs import any_job_running
from csdesk.ui.preferences import preferences
from csdesk.ui.stage import Stage
from csdesk.ui.theme import LIGHT, apply_theme
from csdesk.ui.window import Window

IMAGES = Path(__file__).resolve().parent / "images"
RETENTION = RESOURCES / "examples" / "retention"


class Reader:
    """Follows the manual in a window of its own, and finds each control by its words."""

    def __init__(self) -> None:
        preferences().clear()
        self.window = Window()
        self.workspace = self.window.set_up_workspace()
        self.window.resize(1180, 720)
        self.window.show()
        self.wait()

    @property
    def front(self) -> QWidget:
        """The open dialog, or else the window."""
        dialogs = [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]
        return dialogs[-1] if dialogs else self.window

    def wait(self) -> None:
        """Wait until no job has run for longer than the pause that follows typing."""
        loop = QEventLoop()  # not QTest.qWait, which holds the GIL and so starves the jobs
        quiet_turns = 0
        while quiet_turns < 3:
            QTimer.singleShot(170, loop.quit)
            loop.exec()
            stages = self.window.findChildren(Stage)
            is_busy = any_job_running() or any(stage.running for stage in stages)
            quiet_turns = 0 if is_busy else quiet_turns + 1

    def shoot(self, name: str) -> None:
        self.wait()
        self.front.grab().save(str(IMAGES / f"{name}.png"))

    def open_example(self, key: str) -> None:
        self.workspace.start_page.example_buttons[key].click()
        self.wait()

    def click(self, *texts: str) -> None:
        """Click the buttons with these words, one after another."""
        for text in texts:
            buttons = [
                button
                for button in self.front.findChildren(QAbstractButton)
                if button.isVisible() and button.isEnabled() and _words(button.text()) == text
            ]
            if not buttons:
                raise LookupError(f"There is no button {text!r} to click.")
            buttons[0].click()
            self.wait()

    def open_tab(self, text: str) -> None:
        (tabs,) = [tabs for tabs in self.front.findChildren(QTabWidget) if tabs.isVisible()]
        tabs.setCurrentIndex([tabs.tabText(at) for at in range(tabs.count())].index(text))
        self.wait()

    def choose(self, menu: QMenu, text: str) -> None:
        (action,) = [action for action in menu.actions() if _words(action.text()) == text]
        action.trigger()
        self.wait()

    def pick(self, box: QComboBox, text: str) -> None:
        position = [box.itemText(at) for at in range(box.count())].index(text)
        box.setCurrentIndex(position)
        box.activated.emit(position)
        self.wait()

    def type(self, field: QLineEdit | QAbstractSpinBox, text: str) -> None:
        """Type over a field's text, and press Return unless that would close a dialog."""
        field.selectAll()
        QTest.keyClicks(field, text)
        if self.front is self.window:
            QTest.keyClick(field, Qt.Key.Key_Return)
        self.wait()

    def choose_file(self, name: str | Path) -> None:
        dialog = self.front
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(Path(name).resolve()))
        dialog.accept()
        self.wait()
        if not Path(name).is_file():
            raise FileNotFoundError(name)


def _words(text: str) -> str:
    return text.replace("&", "").strip(" …")


def tutorial(reader: Reader) -> None:
    """Follow tutorial.md."""
    decide = reader.workspace.decide
    reader.shoot("start")
    reader.open_example("german_credit")
    reader.shoot("data")
    reader.click("Next: costs")
    reader.shoot("cost-table")
    reader.click("Next: train", "Grow the forest")
    reader.shoot("prune")
    reader.click("Use this forest")
    reader.shoot("decide")
    reader.open_tab("How sure is that?")
    reader.shoot("questions")
    reader.open_tab("What do I do?")
    reader.click("Show the test cases")
    decide.cases.table.selectRow(1)
    reader.shoot("cases")
    reader.click("Save the work list", "Save")
    reader.choose_file("loans.xlsx")


def questions(reader: Reader) -> None:
    """Follow the example that opens costs.md."""
    reader.open_example("german_credit")
    reader.click("Next: costs", "Answer questions instead")
    reader.workspace.costs.chooser.buttons["Lending"].click()
    reader.wait()
    fields = reader.workspace.costs.questions.fields
    reader.pick(fields["loan_size"], "credit_amount")
    reader.type(fields["loan_margin"].editor, "12")
    reader.type(fields["default_loss"].editor, "60")
    reader.shoot("costs")


def extract(reader: Reader) -> None:
    """Follow "From a raw extract to a memo" in columns.md."""
    data = reader.workspace.data
    reader.open_example("clinic")
    reader.open_tab("Columns")
    data.columns.table.selectRow(reader.workspace.state.data.table.names.index("days_ahead"))
    reader.click("Remove")
    reader.choose(data.additions, "A column from this table's columns")
    reader.pick(reader.front.start, "booked_on")
    reader.pick(reader.front.end, "visit_on")
    reader.type(reader.front.name, "days_ahead")
    reader.shoot("extract-column")
    reader.click("OK")
    reader.choose(data.additions, "Summaries of a history or a log")
    reader.shoot("extract-history")
    reader.click("Cancel", "Next: costs", "Next: train", "Grow the forest", "Use this forest")
    reader.type(reader.workspace.decide.against.volume, "7500")
    reader.click("Memo")
    reader.type(reader.front.title, "Reminders for appointments")
    reader.shoot("extract-memo")
    reader.click("Save")
    reader.choose_file("reminders.pdf")


def campaign(reader: Reader) -> None:
    """Follow "From a list to what it earned" in campaigns.md."""
    workspace = reader.workspace
    reader.click("Open a table or a project")
    reader.choose_file(RETENTION / "past.csv")
    reader.pick(workspace.data.target, "status")
    reader.click("Next: costs")
    workspace.costs.chooser.buttons["Retention"].click()
    reader.wait()
    fields = workspace.costs.questions.fields
    reader.type(fields["offer_cost"].editor, "$50")
    reader.type(fields["offer_works"].editor, "35")
    reader.pick(fields["monthly_worth"], "bill")
    reader.type(fields["months_lost"].editor, "12")
    reader.shoot("campaign-costs")
    reader.click("Next: train", "Grow the forest", "Use this forest", "Decide new cases")
    reader.choose_file(RETENTION / "current.csv")
    reader.click("Save the work list")
    reader.shoot("campaign-list")
    reader.click("Save")
    reader.choose_file("offers.xlsx")
    reader.open_tab("Is it still working?")
    reader.click("Choose the list or the newer cases")
    reader.choose_file(RETENTION / "sent_list.xlsx")
    reader.click("Choose the file of outcomes")
    reader.choose_file(RETENTION / "left.csv")
    reader.click("OK")
    reader.shoot("campaign-earned")
    reader.click("Memo", "Save")
    reader.choose_file("earned.pdf")
    reader.click("Adopt the measured effect")


def database(reader: Reader) -> None:
    """Follow "From a model to a database" in exports.md, as far as the window goes."""
    reader.open_example("german_credit")
    reader.click("Next: costs", "Next: train", "Grow the forest", "Use this forest", "Export")
    reader.pick(reader.front.format, "SQLite")
    reader.type(reader.front.table, "applications")
    reader.shoot("database-export")
    reader.click("Save")
    reader.choose_file("decide.sql")


WALK_THROUGHS: dict[str, Callable[[Reader], None]] = {
    walk.__name__: walk for walk in (tutorial, questions, extract, campaign, database)
}


def main(names: list[str]) -> None:
    _ = QApplication(["csdesk", "-platform", "offscreen"])
    apply_theme(LIGHT)
    readers = []  # kept, so that no window is collected while a job runs
    for name in names or WALK_THROUGHS:
        readers.append(Reader())
        WALK_THROUGHS[name](readers[-1])
        readers[-1].window.hide()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(CSDESK_HOME=folder)  # spares the user's own preferences
        main(sys.argv[1:])

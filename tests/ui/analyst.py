"""Works the window as a person does, with the mouse and the keyboard."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QPushButton

from csdesk.ui.jobs import any_job_running
from csdesk.ui.stage import Stage

LEFT = Qt.MouseButton.LeftButton


class Analyst:
    def __init__(self, workspace, qtbot):
        self.workspace, self.qtbot = workspace, qtbot

    def wait(self):
        QApplication.processEvents()  # Return enters a cell only on the next turn of the loop
        stages = self.workspace.window().findChildren(Stage)
        self.qtbot.waitUntil(
            lambda: not any_job_running() and not any(stage.running for stage in stages),
            timeout=120_000,
        )
        QApplication.processEvents()

    def click(self, button, wait=True):
        assert button.isVisible()
        assert button.isEnabled()
        self.qtbot.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        if wait:
            self.wait()

    def click_cell(self, view, row, column=0):
        assert view.isVisible()
        centre = view.visualRect(view.model().index(row, column)).center()
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=centre)

    def go_to(self, step):
        self.click_cell(self.workspace.rail, self.workspace.steps.index(step))
        self.wait()

    def glance_at(self, step):
        """A page is drawn only while it is in sight."""
        here = self.workspace.current_step
        self.workspace.show_step(step)
        self.wait()
        self.workspace.show_step(here)
        return step

    def pick(self, combo, text):
        combo.showPopup()
        assert combo.findText(text) >= 0
        combo.view().setCurrentIndex(combo.model().index(combo.findText(text), 0))
        self.qtbot.keyClick(combo.view(), Qt.Key.Key_Return)
        self.wait()

    def enter(self, field, text):
        field.selectAll()
        self.qtbot.keyClicks(field, str(text))
        self.qtbot.keyClick(field, Qt.Key.Key_Return)
        self.wait()

    def type_in(self, field, text):
        """Without Return, which would close a dialog."""
        field.setFocus()
        field.selectAll()
        self.qtbot.keyClicks(field, text)
        self.qtbot.wait(300)  # the pause after which a preview follows
        self.wait()

    def start_editing(self, row, column):
        grid = self.workspace.costs.grid
        self.click_cell(grid, row, column)
        self.qtbot.keyClick(grid, Qt.Key.Key_F2)
        return grid.indexWidget(grid.model().index(row, column))

    def type_cost(self, row, column, text):
        self.enter(self.start_editing(row, column), text)

    def press(self, keys):
        self.workspace.window().activateWindow()
        self.qtbot.waitUntil(self.workspace.window().isActiveWindow)
        QTest.keySequence(self.workspace.window().focusWidget(), QKeySequence(keys))
        self.wait()

    def choose_from(self, menu, text):
        (action,) = [entry for entry in menu.actions() if entry.text().startswith(text)]
        action.trigger()
        self.wait()

    def use_menu(self, *path):
        menu = self.workspace.window().menuBar()
        for text in path:
            (action,) = [entry for entry in menu.actions() if entry.iconText().startswith(text)]
            assert action.isEnabled()
            if menu := action.menu():
                menu.aboutToShow.emit()
        action.trigger()
        self.wait()

    def answer(self, text):
        buttons = self.dialog().findChildren(QPushButton)
        (button,) = [found for found in buttons if text in found.text().replace("&", "")]
        self.click(button)

    def click_fix(self, text):
        page = self.workspace.current_step
        messages = (page if page is self.workspace.data else self.workspace.costs).messages
        messages = page.doubts if page is self.workspace.decide else messages
        buttons = messages.widget().findChildren(QPushButton)
        (button,) = [found for found in buttons if found.text().startswith(text)]
        self.click(button)

    def dialog(self):
        (dialog,) = [
            dialog for dialog in self.workspace.window().findChildren(QDialog) if dialog.isVisible()
        ]
        return dialog

    def choose_file(self, path):
        dialog = self.dialog()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait()

    def drop(self, path):
        payload = QMimeData()
        payload.setUrls([QUrl.fromLocalFile(str(path))])
        for kind in (QDragEnterEvent, QDropEvent):
            copy, plain = Qt.DropAction.CopyAction, Qt.KeyboardModifier.NoModifier
            QApplication.sendEvent(
                self.workspace.window(), kind(QPointF(400, 300), copy, payload, LEFT, plain)
            )
        self.wait()

    def open_view(self, view):
        """Any part of the Decide step. The list of cases opens on the test cases."""
        page = self.workspace.decide
        self.go_to(page)
        bar = page.tabs.tabBar()
        (at,) = [at for at in range(bar.count()) if page.tabs.widget(at).isAncestorOf(view)]
        self.qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(at).center())
        self.wait()
        for back in (page.sureness.back_button, page.cases.back_button, page.details.back_button):
            if back.isVisible():
                self.click(back)
        ways = {question.view: question.button for question in page.sureness.questions}
        ways |= {page.cases: page.rule.test_button, page.details: page.overview.details_button}
        if way := ways.get(view):
            self.click(way)
        return view

    def figures(self, view="Each way to decide"):
        page = self.open_view(self.workspace.decide.details)
        self.pick(page.view, view)
        return cells(page.table)

    def name_today(self, column, **actions_by_label):
        self.pick(self.workspace.decide.against.baseline, "a column of today's decisions…")
        dialog = self.dialog()
        self.pick(dialog.column, column)
        for label, action in actions_by_label.items():
            self.pick(dialog.actions_by_label[label], action)
        self.answer("OK")

    def listed_decisions(self):
        """Of the test cases, in the order of their rows. And back to the step that was open."""
        step = self.workspace.current_step
        table = self.open_view(self.workspace.decide.cases).table
        listed = sorted(zip(table.model().rows, column_of(table, "Decision"), strict=True))
        self.go_to(step)
        return [decision for _, decision in listed]

    def save_work_list(self, path):
        self.click(self.workspace.decide.list_button)
        self.answer("Save")
        self.choose_file(path)

    def train(self, trees, wait=True, kind="random forest"):
        page = self.workspace.train
        self.go_to(page)
        if not page.settings.isVisible():
            self.click(page.settings_toggle)
        self.enter(page.settings.trees, trees)
        self.pick(page.settings.kind, kind)
        self.click(page.train_button, wait)


def cells(view):
    model = view.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())]
        for row in range(model.rowCount())
    ]


def column_of(view, title):
    model = view.model()
    titles = [model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())]
    at = [" ".join(heading.split()) for heading in titles].index(title)
    return [model.index(row, at).data() for row in range(model.rowCount())]


def said(messages):
    assert messages.isVisible()
    return " ".join(finding.message for finding in messages.findings)


def texts(view):
    return [item.text() for item in view.scene().items() if hasattr(item, "text")]

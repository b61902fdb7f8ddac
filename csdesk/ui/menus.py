"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QMenu, QMenuBar

from csdesk.ui.help import show_about
from csdesk.ui.preferences import preferences, recent_files
from csdesk.ui.theme import THEME_CHOICES
from csdesk.ui.widgets.tables import RowsTable
from csdesk.ui.workspace import Workspace

_Keys = QKeySequence.StandardKey
_Condition = Callable[[], object]


class Menus:
    """Fills the menu bar, and keeps each item enabled only while it can be used."""

    def __init__(self, bar: QMenuBar, workspace: Workspace) -> None:
        self._workspace = workspace
        self._state = workspace.state
        self._files = workspace.files
        self._conditions: list[tuple[QAction, _Condition]] = []
        self._fill_file(bar.addMenu("&File"))
        self._fill_edit(bar.addMenu("&Edit"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_help(bar.addMenu("&Help"))
        workspace.state.changed.connect(self._refresh)
        workspace.rail.currentRowChanged.connect(lambda _: self._refresh())
        self._refresh()

    def _refresh(self) -> None:
        """Enable or disable each item that has a condition."""
        for action, condition in self._conditions:
            action.setEnabled(bool(condition()))

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: _Keys | str = "",
        when: _Condition | None = None,
    ) -> QAction:
        """Add an item that calls `act`. With `when`, it is enabled only while that holds."""
        action = menu.addAction(text)
        action.triggered.connect(lambda: act())
        if keys:
            action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
        if when:
            self._conditions.append((action, when))
        return action

    def _fill_file(self, menu: QMenu) -> None:
        state = self._state
        files = self._files
        add = partial(self._add, menu)
        add("&Open…", files.ask_to_open, _Keys.Open)
        self.recent = menu.addMenu("Open &recent")
        menu.aboutToShow.connect(self._list_recent)
        add("S&tart page and examples", self._workspace.show_start_page)
        menu.addSeparator()
        add_needing_data = partial(add, when=lambda: state.data)
        add_needing_data("&Save the project", files.projects.save, _Keys.Save)
        add_needing_data("Save the project &as…", files.projects.save_as, "Ctrl+Shift+S")
        add_needing_data("Replace the data with a &newer file…", files.tables.ask_for_newer)
        menu.addSeparator()
        add_needing_model = partial(add, when=lambda: state.shown_result)
        add_needing_model("&Decide new cases…", files.cases.ask_to_open, "Ctrl+D")
        add_needing_model("Decide a file too lar&ge to show…", files.cases.ask_for_large_file)
        add_needing_model("&Check the model on newer cases…", files.checks.ask_for_cases)
        add_needing_model("Save the mode&l…", files.models.ask_to_save)
        add_needing_model("&Export the decision…", files.models.ask_to_export, "Ctrl+E")
        add_needing_model("Write the &memo…", files.models.ask_for_memo)
        menu.addSeparator()
        add("&Quit", self._workspace.quit, "Ctrl+Q")

    def _fill_edit(self, menu: QMenu) -> None:
        state = self._state
        add = partial(self._add, menu)
        add("&Undo", self._undo, _Keys.Undo, lambda: self._can_undo_data() or state.can_undo)
        add("&Redo", self._redo, _Keys.Redo, lambda: self._can_redo_data() or state.can_redo)
        menu.addSeparator()
        add("&Copy", self._copy, _Keys.Copy)
        add("&Paste", self._paste, _Keys.Paste)
        add("Paste as a new &table", self._files.tables.paste, "Ctrl+Shift+V")

    def _fill_view(self, menu: QMenu) -> None:
        workspace = self._workspace
        state = self._state
        for position, step in enumerate(workspace.steps):
            number = position + 1
            show = partial(workspace.rail.setCurrentRow, position)
            self._add(
                menu, f"&{number} {step.title}", show, f"Ctrl+{number}", lambda: state.has_content
            )
        menu.addSeparator()
        self.themes = menu.addMenu("&Theme")
        group = QActionGroup(menu)
        for choice, text in THEME_CHOICES.items():
            action = group.addAction(self._add(self.themes, text, partial(self._set_theme, choice)))
            action.setCheckable(True)
            action.setChecked(choice == preferences().value("theme", ""))

    def _fill_help(self, menu: QMenu) -> None:
        workspace = self._workspace
        add = partial(self._add, menu)
        add("&Help on this step", self._help_on_the_step, _Keys.HelpContents)
        add("&Tutorial", partial(workspace.show_help, "tutorial.md"))
        add("&Words", partial(workspace.show_help, "words.md"))
        add("&Keyboard", partial(workspace.show_help, "window.md#keyboard"))
        menu.addSeparator()
        add("&About csdesk", partial(show_about, workspace))

    def _list_recent(self) -> None:
        """Fill the "Open recent" menu with the recent files that still exist."""
        self.recent.clear()
        for path in filter(Path.is_file, recent_files()):
            self._add(self.recent, str(path).replace("&", "&&"), partial(self._files.open, path))
        self.recent.setEnabled(not self.recent.isEmpty())

    def _can_undo_data(self) -> bool:
        """Return whether Undo would take back an edit of the table.

        It does so only on the Data step. Otherwise it is for the costs and the scenario.
        """
        edits = self._state.data_edits
        return bool(
            edits and edits.can_undo and self._workspace.current_step is self._workspace.data
        )

    def _can_redo_data(self) -> bool:
        edits = self._state.data_edits
        return bool(
            edits and edits.can_redo and self._workspace.current_step is self._workspace.data
        )

    def _undo(self) -> None:
        if self._can_undo_data():
            self._state.undo_data()
        else:
            self._change_and_show(self._state.undo)

    def _redo(self) -> None:
        if self._can_redo_data():
            self._state.redo_data()
        else:
            self._change_and_show(self._state.redo)

    def _change_and_show(self, change: Callable[[], None]) -> None:
        """Make the change, and turn to the page that shows it."""
        workspace = self._workspace
        state = self._state
        earlier = state.costs
        change()
        is_of_scenario = state.costs == earlier or workspace.current_step is workspace.decide
        workspace.show_step(workspace.decide if is_of_scenario else workspace.costs)

    def _copy(self) -> None:
        """Copy from the widget that has the focus, or else from the cost table if it is open."""
        focus = QApplication.focusWidget()
        if isinstance(focus, QLineEdit | RowsTable):
            focus.copy()
        elif isinstance(focus, QLabel) and focus.hasSelectedText():
            QApplication.clipboard().setText(focus.selectedText())
        elif self._is_editing_costs():
            self._workspace.costs.transfer.copy_selection()

    def _paste(self) -> None:
        """Paste text into a field, or else costs, new cases or a table, as suits the open step."""
        if isinstance(focus := QApplication.focusWidget(), QLineEdit):
            focus.paste()
        elif self._is_editing_costs():
            self._workspace.costs.transfer.paste()
        elif self._workspace.current_step is self._workspace.decide and self._state.shown_result:
            self._files.cases.paste()
        elif self._workspace.current_step in (None, self._workspace.data):
            self._files.tables.paste()

    def _is_editing_costs(self) -> bool:
        return (
            self._workspace.current_step is self._workspace.costs
            and not self._workspace.costs.waiting
        )

    def _set_theme(self, choice: str) -> None:
        preferences().setValue("theme", choice)
        self._workspace.follow_theme()

    def _help_on_the_step(self) -> None:
        step = self._workspace.current_step
        self._workspace.show_help(step.help_topic if step else "tutorial.md")

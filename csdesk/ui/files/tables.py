"""Getting a table into the project."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.choices import DataChoices, start_choices
from csdesk.engine.data.new_cases import compare_with_cases
from csdesk.engine.data.recipe.fitting import Extract
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.reading import read_again, read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.examples.catalogue import Example
from csdesk.engine.examples.tables import load_example
from csdesk.ui.files.choosers import TABLES, ask_for_input
from csdesk.ui.files.projects import ProjectFiles
from csdesk.ui.files.reading_dialog import ReadingDialog
from csdesk.ui.files.transfers import Retry, Transfers
from csdesk.ui.state.project import State


class TableFiles:
    """Reads the project's table, and the further tables that are compared with it or test it."""

    def __init__(self, state: State, transfers: Transfers, projects: ProjectFiles) -> None:
        self._state = state
        self._transfers = transfers
        self._projects = projects

    def open(self, origin: Path | Pasted, reading: Reading = DETECT) -> None:
        """Read a table and start a project on it, after offering to save any unsaved work."""
        retry = Retry(reading, partial(self.open, origin))

        def read(runner: Runner) -> tuple[DataChoices, None]:
            return start_choices(Extract(read_table(origin, runner, reading=reading))), None

        self._transfers.read(read, self._start_project, retry)

    def open_example(self, example: Example) -> None:
        self._transfers.read(partial(load_example, example), self._start_project)

    def paste(self) -> None:
        """Start a project on the table on the clipboard."""
        if pasted := self._transfers.take_pasted("Pasted table"):
            self.open(pasted)

    def ask_for_newer(self) -> None:
        """Ask for a newer file to replace the project's table. Everything else is kept."""
        if data := self._state.data:
            replace_with = partial(
                self._replace, DataChoices.with_newer, reading=data.table.reading
            )
            ask_for_input(self._transfers.owner, "Choose the newer table", TABLES, replace_with)

    def ask_how_to_read(self) -> None:
        if data := self._state.data:
            table = data.table
            owner = self._transfers.owner
            ReadingDialog(
                owner, table.reading, self.read_again, table.detected, table.sheets
            ).open()

    def read_again(self, reading: Reading) -> None:
        """Read the project's table in another way, and keep the roles and costs.

        If its file is gone, the cells that the project holds are read instead.
        """
        if not (data := self._state.data):
            return
        table = data.extract.table
        origin = data.table.origin

        def from_cells(runner: Runner) -> DataChoices:
            return _with_table(data, read_again(table, reading, runner))

        if origin is None or (isinstance(origin, Path) and not origin.exists()):
            self._transfers.read(from_cells, self._state.replace_table)
        else:
            self._replace(_with_table, origin, reading)

    def ask_for_test_table(self) -> None:
        """Ask for a separate file to use as the test rows."""
        owner = self._transfers.owner
        ask_for_input(owner, "Choose the file to test on", TABLES, self._open_test_table)

    def ask_for_cases(self) -> None:
        """Ask for cases as they look when they are decided, to see what is not filled in yet."""
        title = "Choose cases that are still to be decided"
        ask_for_input(self._transfers.owner, title, TABLES, self._compare_with_cases)

    def _compare_with_cases(self, path: Path, reading: Reading = DETECT) -> None:
        """Read undecided cases, and mark the columns that they lack as known only afterwards."""
        if not (data := self._state.data):
            return

        def compare(runner: Runner) -> tuple[Roles, frozenset[str], Finding]:
            cases = read_table(path, runner, data.extract.table.specs, reading)
            return compare_with_cases(data, cases)

        def adopt(found: tuple[Roles, frozenset[str], Finding]) -> None:
            roles, known, note = found
            if self._state.data == data:
                self._state.answer(roles, known, note)

        self._transfers.read(
            compare, adopt, Retry(reading, partial(self._compare_with_cases, path))
        )

    def _start_project(self, loaded: tuple[DataChoices, CostTable | None]) -> None:
        self._projects.leave(lambda: self._state.start_project(*loaded))

    def _replace(
        self,
        adopt: Callable[[DataChoices, Table], DataChoices],
        origin: Path | Pasted,
        reading: Reading,
    ) -> None:
        """Read a table in place of the project's. `adopt` carries the choices over to it."""
        if data := self._state.data:
            self._transfers.read(
                lambda runner: adopt(data, read_table(origin, runner, reading=reading)),
                self._state.replace_table,
                Retry(reading, partial(self._replace, adopt, origin)),
            )

    def _open_test_table(self, path: Path, reading: Reading = DETECT) -> None:
        if data := self._state.data:
            self._transfers.read(
                lambda runner: read_table(path, runner, data.extract.table.specs, reading),
                lambda table: self._state.change_plan(test_table=table),
                Retry(reading, partial(self._open_test_table, path)),
            )


def _with_table(data: DataChoices, table: Table) -> DataChoices:
    """Return the choices for another table, with the added columns made in it.

    If it lacks a column that they are made from, this fails and the project stays as it was.
    """
    return data.remade(data.recipe, replace(data.extract, table=table))

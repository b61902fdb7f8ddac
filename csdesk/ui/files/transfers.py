"""The jobs that read and write files, and what is said of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QWidget

from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.options import Reading
from csdesk.ui.files.choosers import ask_for_output
from csdesk.ui.files.reading_dialog import ReadingDialog
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State

Value = TypeVar("Value")
Writer = Callable[[Path, Runner], Sequence[Finding] | None]

_NOT_OF_READING = {"--history", "--as-of", "--outcome-days", "--history-date"}
_FOR_PEOPLE = (".csv", ".xlsx", ".pdf", ".docx", ".html", ".png", ".svg")


class Retry(NamedTuple):
    """How a table was read, and how to do the same with another reading."""

    reading: Reading
    again: Callable[[Reading], None]


class Transfers(QObject):
    """A newer read replaces the one that is running. A newer write waits for its turn."""

    reported = Signal(object)  # findings; none withdraws the earlier ones

    def __init__(self, state: State, owner: QWidget) -> None:
        super().__init__(owner)
        self.owner, self._state = owner, state  # the owner is the parent of every dialog
        self.cost_file: Path | None = None
        self.reading: Stage[Any] = Stage(self)
        self.writing: Stage[Any] = Stage(self)
        self._retries: dict[Stage[Any], Retry | None] = {}
        self._waiting: list[Callable[[], object]] = []
        for stage in (self.reading, self.writing):
            stage.changed.connect(partial(self._report_failure, stage))
        self.writing.changed.connect(self._let_the_next_go)

    @property
    def _data_files(self) -> list[Path | None]:
        data = self._state.data
        tables = (data.table, data.extract.history, data.plan.test_table) if data else ()
        return [table.path for table in tables if table]

    @property
    def _inputs(self) -> list[Path | None]:
        sources = self._state.records.sources if self._state.records else None
        return [
            *self._data_files,
            *((*sources.files.paths, sources.outcomes) if sources else ()),
            self.cost_file,
            self._state.project_file,
            self._state.opened_file,
            *(self._state.new_cases.files.paths if self._state.new_cases else ()),
        ]

    def beside_the_data(self, ending: str) -> Path:
        table = self._state.data.table if self._state.data else None
        if table and table.path and table.path.parent.is_dir():
            return table.path.with_name(table.name.partition(".")[0] + ending)
        return Path((table.name.partition(".")[0] if table else "csdesk") + ending)

    def take_pasted(self, name: str) -> Pasted | None:
        if (text := QGuiApplication.clipboard().text()).strip():
            return Pasted(name, text.encode(errors="replace"))
        self.refuse("There is no text to paste. Copy a table with its header first.")
        return None

    def read(
        self,
        work: Callable[[Runner], Value],
        then: Callable[[Value], None],
        retry: Retry | None = None,
    ) -> None:
        self._start(self.reading, work, then, retry)

    def write(
        self,
        what: str,
        writer: Writer,
        path: Path,
        then: Callable[[], object] = lambda: None,
        may_replace: Path | None = None,
    ) -> None:
        """Never over an input, apart from the one that it may replace."""

        def confirm(findings: Sequence[Finding] | None) -> None:
            self.confirm(f"Saved {what} as {path}.", findings or (), path)
            then()

        self.produce(path, partial(writer, path), confirm, may_replace=may_replace)

    def ask_to_write(self, what: str, kind: str, ending: str, save: Callable[[Path], None]) -> None:
        """Ask where a quick file should go, suggesting a name beside the data."""
        write = partial(self.write, what, lambda path, _: save(path))
        ask_for_output(self.owner, f"Save {what}", kind, self.beside_the_data(ending), write)

    def produce(
        self,
        path: Path,
        work: Callable[[Runner], Value],
        then: Callable[[Value], None],
        retry: Retry | None = None,
        may_replace: Path | None = None,
    ) -> None:
        """As `write`, for a caller that has more to say than that the file is there."""
        inputs = [each for each in self._inputs if each != may_replace]

        def check_and_work(runner: Runner) -> Value:
            check_output(path, inputs)
            return work(runner)

        self.after_writing(partial(self._start, self.writing, check_and_work, then, retry))

    def after_writing(self, then: Callable[[], object]) -> None:
        if self.writing.running:
            self._waiting.append(then)
            self.confirm("csdesk will go on once the file that it is writing is done or cancelled.")
        else:
            then()

    def confirm(
        self, message: str, findings: Sequence[Finding] = (), file: Path | None = None
    ) -> None:
        fixes: tuple[Fix, ...] = ()
        if file and file.suffix.lower() in _FOR_PEOPLE:
            fixes = (Fix("Open it", lambda _: QDesktopServices.openUrl(QUrl.fromLocalFile(file))),)
        offered = (self._with_retry(each, self.writing) for each in findings)
        self.reported.emit([Finding("written", Severity.NOTE, message, fixes=fixes), *offered])

    def refuse(self, reason: str) -> None:
        self.reported.emit([Finding("bad_input", Severity.ERROR, reason)])

    def _start(
        self,
        stage: Stage[Any],
        work: Callable[[Runner], Any],
        then: Callable[[Any], None],
        retry: Retry | None,
    ) -> None:
        self._retries[stage] = retry
        self.reported.emit([])
        stage.start(work, then)

    def _let_the_next_go(self) -> None:
        if self.writing.error:  # going on would hide the error, or close the window over it
            self._waiting.clear()
        while self._waiting and not self.writing.running:
            self._waiting.pop(0)()

    def _report_failure(self, stage: Stage[Any]) -> None:
        if stage.error:
            failure = Finding("bad_input", Severity.ERROR, stage.error)
            self.reported.emit([self._with_retry(failure, stage)])

    def _with_retry(self, finding: Finding, stage: Stage[Any]) -> Finding:
        """A message about a table that names an option gets a button that leads to it."""
        retry = self._retries.get(stage)
        if not (retry and finding.options - _NOT_OF_READING):
            return finding
        fix = Fix("Choose how to read it…", lambda _: ReadingDialog(self.owner, *retry).open())
        return replace(finding, fixes=(fix,))

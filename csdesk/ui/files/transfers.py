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

_OPTIONS_NOT_OF_READING = {"--history", "--as-of", "--outcome-days", "--history-date"}
_SUFFIXES_TO_OPEN = (".csv", ".xlsx", ".pdf", ".docx", ".html", ".png", ".svg")


class Retry(NamedTuple):
    """How a table was read, and how to do the same with another reading."""

    reading: Reading
    again: Callable[[Reading], None]


class Transfers(QObject):
    """Reads and writes files in the background, and reports how that went.

    A newer read replaces the one that is running. A newer write waits for its turn.
    """

    reported = Signal(object)  # a list of findings, which replaces the earlier ones

    def __init__(self, state: State, owner: QWidget) -> None:
        super().__init__(owner)
        self.owner = owner  # the parent of every dialog
        self._state = state
        self.cost_file: Path | None = None
        self.reading: Stage[Any] = Stage(self)
        self.writing: Stage[Any] = Stage(self)
        self._retries: dict[Stage[Any], Retry | None] = {}
        self._waiting: list[Callable[[], object]] = []
        for stage in (self.reading, self.writing):
            stage.changed.connect(partial(self._report_failure, stage))
        self.writing.changed.connect(self._run_waiting)

    @property
    def _data_files(self) -> list[Path | None]:
        data = self._state.data
        tables = (data.table, data.extract.history, data.plan.test_table) if data else ()
        return [table.path for table in tables if table]

    @property
    def _inputs(self) -> list[Path | None]:
        """The files that the work in hand was read from, which no output may overwrite."""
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
        """Suggest a path named after the table, with this ending, and in its folder if it can."""
        table = self._state.data.table if self._state.data else None
        if table and table.path and table.path.parent.is_dir():
            return table.path.with_name(table.name.partition(".")[0] + ending)
        stem = table.name.partition(".")[0] if table else "csdesk"
        return Path(stem + ending)

    def take_pasted(self, name: str) -> Pasted | None:
        """Return the clipboard's text under this name. With no text, report that and give None."""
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
        """Run `work` in the background, and call `then` with its result, or report its failure.

        With `retry`, a failure that another reading could mend gets a button to choose one.
        """
        self._start(self.reading, work, then, retry)

    def write(
        self,
        what: str,
        writer: Writer,
        path: Path,
        then: Callable[[], object] = lambda: None,
        may_replace: Path | None = None,
    ) -> None:
        """Write a file in the background, report that `what` was saved, and call `then`.

        It refuses to overwrite an input, apart from `may_replace`.
        """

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
        """Write a file as `write` does, but leave it to `then` to report the work's result."""
        inputs = [file for file in self._inputs if file != may_replace]

        def check_and_work(runner: Runner) -> Value:
            check_output(path, inputs)
            return work(runner)

        self.after_writing(partial(self._start, self.writing, check_and_work, then, retry))

    def after_writing(self, then: Callable[[], object]) -> None:
        """Call `then` now, or once the file that is being written is done or cancelled.

        If that write fails, `then` is not called.
        """
        if self.writing.running:
            self._waiting.append(then)
            self.confirm("csdesk will go on once the file that it is writing is done or cancelled.")
        else:
            then()

    def confirm(
        self, message: str, findings: Sequence[Finding] = (), file: Path | None = None
    ) -> None:
        """Report a note with any findings, and offer to open `file` if it is for people."""
        fixes: tuple[Fix, ...] = ()
        if file and file.suffix.lower() in _SUFFIXES_TO_OPEN:
            fixes = (Fix("Open it", lambda _: QDesktopServices.openUrl(QUrl.fromLocalFile(file))),)
        offered = (self._with_retry(finding, self.writing) for finding in findings)
        self.reported.emit([Finding("written", Severity.NOTE, message, fixes=fixes), *offered])

    def refuse(self, reason: str) -> None:
        """Report the reason as an error."""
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

    def _run_waiting(self) -> None:
        """Run the calls that waited for a write, in order, until one starts another write."""
        if self.writing.error:  # going on would hide the error, or close the window over it
            self._waiting.clear()
        while self._waiting and not self.writing.running:
            self._waiting.pop(0)()

    def _report_failure(self, stage: Stage[Any]) -> None:
        if stage.error:
            failure = Finding("bad_input", Severity.ERROR, stage.error)
            self.reported.emit([self._with_retry(failure, stage)])

    def _with_retry(self, finding: Finding, stage: Stage[Any]) -> Finding:
        """Return the finding, with a button to read the table anew if it names a reading option."""
        retry = self._retries.get(stage)
        if not (retry and finding.options - _OPTIONS_NOT_OF_READING):
            return finding
        fix = Fix("Choose how to read it…", lambda _: ReadingDialog(self.owner, *retry).open())
        return replace(finding, fixes=(fix,))

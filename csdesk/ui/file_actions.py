"""Opening and writing files for the project. A failure is reported and changes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from csdesk.engine import workflow
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.formats.source import Pasted
from csdesk.engine.data.options import DETECT, Reading
from csdesk.engine.data.roles import Roles, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.table import Table
from csdesk.engine.examples import Example
from csdesk.engine.files import check_output
from csdesk.engine.findings import Finding, Fix, Severity
from csdesk.engine.model import Model
from csdesk.engine.project import PROJECT_SUFFIX, Project, load_project
from csdesk.engine.runner import Runner
from csdesk.engine.storage.model_file import MODEL_SUFFIX
from csdesk.ui.dialogs import ask_for_input, ask_for_output
from csdesk.ui.preferences import remember_file
from csdesk.ui.reading_dialog import ReadingDialog
from csdesk.ui.stage import Stage
from csdesk.ui.state import Result, State

_TABLE_PATTERNS = "*.csv *.tsv *.txt *.xlsx *.xlsm *.xls *.ods *.parquet *.arff *.gz *.zip"
_TABLES = f"Tables ({_TABLE_PATTERNS})"
_TABLES_AND_MODELS = (
    f"Tables, projects and models ({_TABLE_PATTERNS} *{PROJECT_SUFFIX} *{MODEL_SUFFIX})"
)
CSV_FILES = "CSV files (*.csv)"
TABLE_OUTPUTS = f"{CSV_FILES};;Excel workbooks (*.xlsx);;Parquet files (*.parquet)"

Retry = tuple[Reading, Callable[[Reading], None]]  # how a file was read, and how to do it again


class FileActions(QObject):
    reported = Signal(object)  # findings; none withdraws the earlier ones
    opened_table = Signal()
    opened_model = Signal()

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self.leave: Callable[[Callable[[], object]], object] = lambda then: then()  # the project
        self._retry: Retry | None = None
        self.cost_file: Path | None = None
        self.reading: Stage[Any] = Stage(self)
        self.writing: Stage[Any] = Stage(self)
        for stage in (self.reading, self.writing):
            stage.changed.connect(partial(self._report_failure, stage))

    def ask_to_open(self) -> None:
        ask_for_input(
            self._window, "Open a table, a project or a model", _TABLES_AND_MODELS, self.open
        )

    def open(self, path: Path) -> None:
        remember_file(path)
        if path.suffix.lower() == PROJECT_SUFFIX:
            self._start(
                self.reading,
                partial(load_project, path),
                lambda project: self._leave_for(self.adopt, project, path),
            )
        elif is_own_file(path):
            self._start(
                self.reading, lambda _: workflow.load_model(path), partial(self._show_model, path)
            )
        else:
            self._open_table(path, DETECT)

    def adopt(self, project: Project, path: Path | None) -> None:
        """With no path it counts as unsaved."""
        self._state.open_project(project)
        self._state.mark_saved(self._state.project if path else None, path)
        self.opened_table.emit()

    def ask_for_newer_data(self) -> None:
        """Everything else is kept."""
        if data := self._state.data:
            newer = partial(self._replace_table, reading=data.table.reading)
            ask_for_input(self._window, "Choose the newer table", _TABLES, newer)

    def paste(self) -> None:
        if not (text := QGuiApplication.clipboard().text()).strip():
            self.refuse("There is no text to paste. Copy a table with its header first.")
            return
        self._open_table(Pasted("Pasted table", text.encode(errors="replace")), DETECT)

    def ask_how_to_read(self) -> None:
        if data := self._state.data:
            table = data.table
            ReadingDialog(
                self._window, table.reading, self.read_again, table.detected, table.sheets
            ).open()

    def read_again(self, reading: Reading) -> None:
        """The project's table, with the roles and costs kept."""
        data = self._state.data
        if data and (origin := data.table.origin):
            self._replace_table(origin, reading)

    def open_example(self, example: Example) -> None:
        self._start(self.reading, example.load, partial(self._leave_for, self._start_project))

    def ask_for_test_table(self) -> None:
        ask_for_input(self._window, "Choose the file to test on", _TABLES, self._open_test_table)

    def ask_to_score(self) -> None:
        ask_for_input(self._window, "Choose the cases to decide", _TABLES, self.score)

    def score(self, source: Path) -> None:
        if result := self._state.shown_result:
            suggestion = source.with_name(f"{source.name.partition('.')[0]}_decisions.csv")
            score = partial(self._score, result, source)
            ask_for_output(self._window, "Save the decisions", TABLE_OUTPUTS, suggestion, score)

    @property
    def data_files(self) -> list[Path | None]:
        data = self._state.data
        return [table.path for table in (data.table, data.plan.test_table) if table] if data else []

    def beside_the_data(self, ending: str) -> Path:
        table = self._state.data.table if self._state.data else None
        if table and table.path:
            return table.path.with_name(table.name.partition(".")[0] + ending)
        return Path(f"example{ending}")

    def write(
        self,
        what: str,
        save: Callable[[Path, Runner], Sequence[Finding] | None],
        path: Path,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """In the background, and never over one of the project's inputs."""
        inputs = [*self.data_files, self.cost_file]

        def check_and_save(runner: Runner) -> Sequence[Finding]:
            check_output(path, inputs)
            return save(path, runner) or ()

        def confirm(findings: Sequence[Finding]) -> None:
            self.confirm(f"Saved {what} as {path}.", findings)
            then()

        self._start(self.writing, check_and_save, confirm)

    def confirm(self, message: str, findings: Sequence[Finding] = ()) -> None:
        self.reported.emit([Finding("written", Severity.NOTE, message), *findings])

    def refuse(self, reason: str) -> None:
        self.reported.emit([Finding("bad_input", Severity.ERROR, reason)])

    def _start(
        self,
        stage: Stage[Any],
        work: Callable[[Runner], Any],
        then: Callable[[Any], None],
        retry: Retry | None = None,
    ) -> None:
        self._retry = retry
        stage.start(work, then)

    def _leave_for(self, start: Callable[..., None], *arguments: object) -> None:
        self.leave(partial(start, *arguments))

    def _replace_table(self, origin: Path | Pasted, reading: Reading) -> None:
        work, retry = (
            partial(_read_with_roles, origin, reading),
            (reading, partial(self._replace_table, origin)),
        )
        self._start(self.reading, work, lambda read: self._state.replace_table(*read), retry)

    def _open_table(self, origin: Path | Pasted, reading: Reading) -> None:
        retry = reading, partial(self._open_table, origin)
        self._start(
            self.reading,
            partial(_read_with_roles, origin, reading),
            partial(self._leave_for, self._start_project),
            retry,
        )

    def _start_project(self, loaded: tuple[Table, Roles] | tuple[Table, Roles, CostTable]) -> None:
        self._state.start_project(*loaded)
        self.opened_table.emit()

    def _show_model(self, path: Path, model: Model) -> None:
        self._state.show_saved_model(Result(model, path=path))
        self.opened_model.emit()

    def _open_test_table(self, path: Path, reading: Reading = DETECT) -> None:
        if data := self._state.data:
            self._start(
                self.reading,
                lambda runner: workflow.read_table(path, runner, data.table.specs, reading),
                lambda table: self._state.set_plan(
                    SplitPlan(data.plan.test_share, table, self._state.settings.seed)
                ),
                (reading, partial(self._open_test_table, path)),
            )

    def _score(self, result: Result, source: Path, output: Path, reading: Reading = DETECT) -> None:
        inputs = [*self.data_files, self.cost_file, result.path]

        def score(runner: Runner) -> workflow.ScoredFile:
            check_output(output, inputs)
            return workflow.score_file(result.model, source, output, runner, reading)

        retry = reading, partial(self._score, result, source, output)
        self._start(
            self.writing,
            score,
            lambda scored: self.confirm(
                scored.summary, list(map(self._with_control, scored.findings))
            ),
            retry,
        )

    def _report_failure(self, stage: Stage[Any]) -> None:
        if stage.error:
            self.reported.emit(
                [self._with_control(Finding("bad_input", Severity.ERROR, stage.error))]
            )
        elif stage.running:
            self.reported.emit([])

    def _with_control(self, finding: Finding) -> Finding:
        """A message that names an option of reading gets a button that leads to it."""
        if self._retry is None or "(--" not in finding.message:
            return finding
        reading, again = self._retry
        fix = Fix(
            "Choose how to read it…", lambda window: ReadingDialog(window, reading, again).open()
        )
        return replace(finding, fixes=(fix,))


def _read_with_roles(
    origin: Path | Pasted, reading: Reading, runner: Runner
) -> tuple[Table, Roles]:
    table = workflow.read_table(origin, runner, reading=reading)
    return table, suggest_roles(table)


def is_own_file(path: Path) -> bool:
    return path.suffix.lower() in (MODEL_SUFFIX, PROJECT_SUFFIX)

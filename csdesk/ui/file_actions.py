"""Opening and writing files for the project. A failure is reported and changes nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from csdesk.engine import workflow
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.roles import Roles, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.table import Table
from csdesk.engine.examples import Example
from csdesk.engine.files import check_output
from csdesk.engine.findings import Finding, Severity
from csdesk.engine.model import Model
from csdesk.engine.runner import Runner
from csdesk.engine.storage.model_file import MODEL_SUFFIX
from csdesk.ui.dialogs import ask_for_input, ask_for_output
from csdesk.ui.stage import Stage
from csdesk.ui.state import Result, State

_TABLE_PATTERNS = "*.csv *.tsv *.txt *.gz"
_TABLES = f"Tables ({_TABLE_PATTERNS})"
_TABLES_AND_MODELS = f"Tables and models ({_TABLE_PATTERNS} *{MODEL_SUFFIX})"
_MODELS = f"csdesk models (*{MODEL_SUFFIX})"
CSV_FILES = "CSV files (*.csv)"
TABLE_OUTPUTS = f"{CSV_FILES};;Excel workbooks (*.xlsx);;Parquet files (*.parquet)"


class FileActions(QObject):
    reported = Signal(object)  # findings; none withdraws the earlier ones
    opened_table = Signal()
    opened_model = Signal()

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self.cost_file: Path | None = None
        self.reading: Stage[Any] = Stage(self)
        self.writing: Stage[Any] = Stage(self)
        for stage in (self.reading, self.writing):
            stage.changed.connect(partial(self._report_failure, stage))

    def ask_to_open(self) -> None:
        ask_for_input(self._window, "Open a table or a model", _TABLES_AND_MODELS, self.open)

    def open(self, path: Path) -> None:
        def read(runner: Runner) -> tuple[Table, Roles, None]:
            table = workflow.read_table(path, runner)
            return table, suggest_roles(table), None

        if is_model_file(path):
            self.reading.start(lambda _: workflow.load_model(path), partial(self._show_model, path))
        else:
            self.reading.start(read, self._start_project)

    def open_example(self, example: Example) -> None:
        self.reading.start(example.load, self._start_project)

    def ask_for_test_table(self) -> None:
        ask_for_input(self._window, "Choose the file to test on", _TABLES, self._open_test_table)

    def ask_to_save_model(self) -> None:
        if result := self._state.shown_result:
            suggestion = result.path or self.beside_the_data(MODEL_SUFFIX)
            save = partial(self._save_model, result.model)
            ask_for_output(self._window, "Save the model", _MODELS, suggestion, save)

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

    def write(self, what: str, save: Callable[[Path, Runner], None], path: Path) -> None:
        """In the background, and never over one of the project's inputs."""
        inputs = [*self.data_files, self.cost_file]

        def check_and_save(runner: Runner) -> None:
            check_output(path, inputs)
            save(path, runner)

        self.writing.start(check_and_save, lambda _: self.confirm(f"Saved {what} as {path}."))

    def confirm(self, message: str, findings: Sequence[Finding] = ()) -> None:
        self.reported.emit([Finding("written", Severity.NOTE, message), *findings])

    def refuse(self, reason: str) -> None:
        self.reported.emit([Finding("bad_input", Severity.ERROR, reason)])

    def _start_project(self, loaded: tuple[Table, Roles, CostTable | None]) -> None:
        self._state.start_project(*loaded)
        self.opened_table.emit()

    def _show_model(self, path: Path, model: Model) -> None:
        self._state.show_saved_model(Result(model, path=path))
        self.opened_model.emit()

    def _open_test_table(self, path: Path) -> None:
        if data := self._state.data:
            self.reading.start(
                lambda runner: workflow.read_table(path, runner, like=data.table.specs),
                lambda table: self._state.set_plan(
                    SplitPlan(data.plan.test_share, table, self._state.settings.seed)
                ),
            )

    def _save_model(self, model: Model, path: Path) -> None:
        self.write("the model", lambda file, _: workflow.save_model(model, file), path)

    def _score(self, result: Result, source: Path, output: Path) -> None:
        inputs = [*self.data_files, self.cost_file, result.path]

        def score(runner: Runner) -> workflow.ScoredFile:
            check_output(output, inputs)
            return workflow.score_file(result.model, source, output, runner)

        self.writing.start(score, lambda scored: self.confirm(scored.summary, scored.findings))

    def _report_failure(self, stage: Stage[Any]) -> None:
        if stage.error:
            self.refuse(stage.error)
        elif stage.running:
            self.reported.emit([])


def is_model_file(path: Path) -> bool:
    return path.suffix.lower() == MODEL_SUFFIX

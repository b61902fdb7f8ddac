"""Opening and writing files for the project. A failure is reported and changes nothing."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from csdesk.engine import workflow
from csdesk.engine.costs.table import CostTable
from csdesk.engine.costs.validity import check_outcomes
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
_CSV = "CSV files (*.csv)"


class FileActions(QObject):
    reported = Signal(object)  # findings; none withdraws the earlier ones
    opened_table = Signal()
    opened_model = Signal()

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window = state, window
        self._cost_file: Path | None = None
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

    def ask_for_costs(self) -> None:
        ask_for_input(self._window, "Open a cost table", _CSV, self.open_costs)

    def open_costs(self, path: Path) -> None:
        self.reading.start(lambda _: workflow.read_cost_table(path), partial(self._use_costs, path))

    def ask_to_save_model(self) -> None:
        if result := self._state.shown_result:
            suggestion = result.path or self._beside_the_data(MODEL_SUFFIX)
            save = partial(self._save_model, result.model)
            ask_for_output(self._window, "Save the model", _MODELS, suggestion, save)

    def ask_to_score(self) -> None:
        ask_for_input(self._window, "Choose the cases to decide", _TABLES, self.score)

    def score(self, source: Path) -> None:
        if result := self._state.shown_result:
            suggestion = source.with_name(f"{source.name.partition('.')[0]}_decisions.csv")
            score = partial(self._score, result, source)
            ask_for_output(self._window, "Save the decisions", _CSV, suggestion, score)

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

    def _use_costs(self, path: Path, costs: CostTable) -> None:
        dataset = self._state.dataset.value
        if dataset and (faults := check_outcomes(costs, dataset)):
            self.reported.emit(faults)
        else:
            self._cost_file = path
            self._state.set_costs(costs)

    def _save_model(self, model: Model, path: Path) -> None:
        inputs = self._inputs()

        def save(_: Runner) -> None:
            check_output(path, inputs)
            workflow.save_model(model, path)

        self.writing.start(save, lambda _: self._confirm(f"Saved the model as {path}."))

    def _score(self, result: Result, source: Path, output: Path) -> None:
        inputs = [*self._inputs(), result.path]

        def score(runner: Runner) -> workflow.ScoredFile:
            check_output(output, inputs)
            return workflow.score_file(result.model, source, output, runner)

        self.writing.start(score, lambda scored: self._confirm(scored.summary, scored.findings))

    def _inputs(self) -> list[Path | None]:
        data = self._state.data
        tables = (data.table, data.plan.test_table) if data else ()
        return [self._cost_file, *(table.path for table in tables if table)]

    def _beside_the_data(self, suffix: str) -> Path:
        source = self._state.data.table.path if self._state.data else None
        if source is None:
            return Path(f"model{suffix}")
        return source.with_name(source.name.partition(".")[0] + suffix)

    def _confirm(self, message: str, findings: Sequence[Finding] = ()) -> None:
        self.reported.emit([Finding("written", Severity.NOTE, message), *findings])

    def _report_failure(self, stage: Stage[Any]) -> None:
        if stage.error:
            self.reported.emit([Finding("bad_input", Severity.ERROR, stage.error)])
        elif stage.running:
            self.reported.emit([])


def is_model_file(path: Path) -> bool:
    return path.suffix.lower() == MODEL_SUFFIX

"""Newer cases and their outcomes coming in, and a renewed model going out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.evaluation.verdict import headline
from csdesk.engine.monitoring.records import Sources, read_records, shared_columns
from csdesk.engine.scoring.opening import CaseFiles
from csdesk.engine.storage.model_file import MODEL_SUFFIX, SavedModel, save_model
from csdesk.ui.files.choosers import TABLES, ask_for_input, ask_for_output
from csdesk.ui.files.history_files import with_history
from csdesk.ui.files.models import MODELS, ModelFiles, packaged
from csdesk.ui.files.transfers import Retry, Transfers
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    column,
    combo_box,
    label,
    prepare_dialog,
)


class CheckFiles:
    def __init__(self, state: State, transfers: Transfers, models: ModelFiles) -> None:
        self._state, self._transfers, self._models = state, transfers, models

    def ask_for_cases(self) -> None:
        ask_for_input(self._transfers.owner, "Choose the newer cases", TABLES, self.open)

    def open(self, path: Path) -> None:
        owner = self._transfers.owner
        with_history(owner, self._state, CaseFiles(path), self._open_cases, with_outcomes=True)

    def _open_cases(self, files: CaseFiles) -> None:
        retry = Retry(
            files.reading, lambda reading: self._open_cases(replace(files, reading=reading))
        )
        self._read(Sources(files), retry)

    def ask_for_outcomes(self) -> None:
        ask_for_input(
            self._transfers.owner, "Choose the file of outcomes", TABLES, self._open_outcomes
        )

    def ask_to_renew(self, how: str, renew: Callable[[Runner], SavedModel]) -> None:
        transfers, opened = self._transfers, self._state.opened_file

        def write(path: Path, runner: Runner) -> str:
            new = renew(runner)
            save_model(new, path)
            return headline(new.card.evaluation, new.model.costs.unit)

        def confirm(path: Path, result: str) -> None:
            fix = Fix("Open it", lambda _: self._models.open(path))
            message = f"Saved the {how} model as {path}. {result}"
            transfers.reported.emit([Finding("written", Severity.NOTE, message, fixes=(fix,))])

        def produce(path: Path) -> None:
            transfers.produce(path, partial(write, path), partial(confirm, path))

        ending = f"_{how}{MODEL_SUFFIX}"
        suggestion = (
            opened.with_name(opened.stem + ending) if opened else transfers.beside_the_data(ending)
        )
        ask_for_output(transfers.owner, f"Save the {how} model", MODELS, suggestion, produce)

    def _open_outcomes(self, path: Path, reading: Reading = DETECT) -> None:
        result, records, retry = (
            self._state.shown_result,
            self._state.records,
            Retry(reading, partial(self._open_outcomes, path)),
        )
        if not (result and records):
            return

        def find_keys(runner: Runner) -> list[str]:
            saved = packaged(result, runner)
            return shared_columns(
                saved, records.table, read_table(path, runner, records.like, reading)
            )

        def join(key: str | None) -> None:
            self._read(
                replace(records.sources, outcomes=path, key=key, outcomes_reading=reading), retry
            )

        def ask_for_key(keys: list[str]) -> None:
            if len(keys) > 1:
                KeyDialog(self._transfers.owner, keys, join).open()
            else:
                join(None)

        self._transfers.read(find_keys, ask_for_key, retry)

    def _read(self, sources: Sources, retry: Retry) -> None:
        if result := self._state.shown_result:
            self._transfers.read(
                lambda runner: read_records(packaged(result, runner), sources, runner),
                self._state.show_records,
                retry,
            )


class KeyDialog(QDialog):
    def __init__(self, parent: QWidget, keys: Sequence[str], then: Callable[[str], None]) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Match the outcomes to the cases", 400)
        self.key = combo_box("The identifier", keys, lambda: None)
        self.accepted.connect(lambda: then(self.key.currentText()))
        question = label("Which column identifies a case in both files?")
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(question, self.key, STRETCH, buttons, margin=16))

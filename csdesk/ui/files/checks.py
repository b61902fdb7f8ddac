"""Newer cases and their outcomes coming in, and a renewed model going out."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.verdict import headline
from csdesk.engine.monitoring.matching import Key
from csdesk.engine.monitoring.records import Sources, find_keys, read_records, unlisted_classes
from csdesk.engine.scoring.opening import CaseFiles
from csdesk.engine.storage.model_file import MODEL_SUFFIX, SavedModel, save_model
from csdesk.ui.files.check_dialogs import ActedDialog, KeyDialog
from csdesk.ui.files.choosers import TABLES, ask_for_input, ask_for_output
from csdesk.ui.files.history_files import with_history
from csdesk.ui.files.models import MODELS, ModelFiles, packaged
from csdesk.ui.files.transfers import Retry, Transfers
from csdesk.ui.state.project import State


class CheckFiles:
    """Reads the newer cases on which the shown model is checked, and saves a renewed model."""

    def __init__(self, state: State, transfers: Transfers, models: ModelFiles) -> None:
        self._state = state
        self._transfers = transfers
        self._models = models

    def ask_for_cases(self) -> None:
        """Ask for a file of newer cases, and open it for a check."""
        ask_for_input(self._transfers.owner, "Choose the newer cases", TABLES, self.open)

    def open(self, path: Path) -> None:
        """Read newer cases for a check, after asking for their history if the model needs one."""
        owner = self._transfers.owner
        with_history(owner, self._state, CaseFiles(path), self._open_cases, with_outcomes=True)

    def _open_cases(self, files: CaseFiles) -> None:
        retry = Retry(
            files.reading, lambda reading: self._open_cases(replace(files, reading=reading))
        )
        self._read(Sources(files), retry)

    def ask_for_outcomes(self) -> None:
        """Ask for a separate file of outcomes, and join it to the cases that are being checked."""
        ask_for_input(
            self._transfers.owner, "Choose the file of outcomes", TABLES, self._open_outcomes
        )

    def ask_what_was_done(self) -> None:
        """Ask which column of the checked cases records the action that each one got."""
        state = self._state
        if (result := state.shown_result) and state.records:
            ActedDialog(
                self._transfers.owner,
                result.model,
                state.records.table,
                state.check_options,
                state.set_check_options,
            ).open()

    def ask_to_renew(self, how: str, renew: Callable[[Runner], SavedModel]) -> None:
        """Ask where to save a renewed model, and then make it with `renew` and save it.

        `how` is the adjective for the new model, in messages and in the suggested file name.
        """
        transfers = self._transfers
        opened = self._state.opened_file

        def write(path: Path, runner: Runner) -> str:
            renewed = renew(runner)
            save_model(renewed, path)
            return headline(renewed.card.evaluation, renewed.model.costs.unit)

        def confirm(path: Path, summary: str) -> None:
            fix = Fix("Open it", lambda _: self._models.open(path))
            message = f"Saved the {how} model as {path}. {summary}"
            transfers.reported.emit([Finding("written", Severity.NOTE, message, fixes=(fix,))])

        def produce(path: Path) -> None:
            transfers.produce(path, partial(write, path), partial(confirm, path))

        ending = f"_{how}{MODEL_SUFFIX}"
        suggestion = (
            opened.with_name(opened.stem + ending) if opened else transfers.beside_the_data(ending)
        )
        ask_for_output(transfers.owner, f"Save the {how} model", MODELS, suggestion, produce)

    def _open_outcomes(self, path: Path, reading: Reading = DETECT) -> None:
        """Read a file of outcomes and join it to the cases, asking how if that is in doubt."""
        result = self._state.shown_result
        records = self._state.records
        retry = Retry(reading, partial(self._open_outcomes, path))
        if not (result and records):
            return

        def read_outcomes(runner: Runner) -> tuple[Table, list[Key], list[str]]:
            """Return the outcomes, the keys that could match them, and the classes never named."""
            saved = packaged(result, runner)
            outcomes = read_table(path, runner, records.like, reading)
            return (
                outcomes,
                find_keys(saved, records.table, outcomes),
                unlisted_classes(saved, outcomes),
            )

        def join(key: str | None, unlisted: str | None) -> None:
            self._read(Sources(records.sources.files, path, key, reading, unlisted), retry)

        def ask(found: tuple[Table, list[Key], list[str]]) -> None:
            outcomes, keys, classes = found
            if len(keys) == 1 and not classes:
                join(None, None)
            else:
                tables = (records.table, outcomes)
                target = result.model.predictor.target
                KeyDialog(self._transfers.owner, tables, keys, target, classes, join).open()

        self._transfers.read(read_outcomes, ask, retry)

    def _read(self, sources: Sources, retry: Retry) -> None:
        """Read the records of a check in the background, and show them."""
        if result := self._state.shown_result:
            self._transfers.read(
                lambda runner: read_records(packaged(result, runner), sources, runner),
                self._state.show_records,
                retry,
            )

"""The files that are made from the shown model: itself, its exports and its memo."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from csdesk.engine import workflow
from csdesk.engine.export.check import select_rows
from csdesk.engine.export.targets import Target, export_model
from csdesk.engine.files import check_output, write_bytes
from csdesk.engine.findings import Finding
from csdesk.engine.memo.document import is_pdf, memo_html
from csdesk.engine.runner import Runner
from csdesk.engine.storage.model_file import MODEL_SUFFIX
from csdesk.ui.dialogs import ask_for_output
from csdesk.ui.export_dialog import ExportDialog
from csdesk.ui.file_actions import FileActions
from csdesk.ui.printing import as_pdf
from csdesk.ui.state import Result, State

_MEMOS = "PDF documents (*.pdf);;Web pages (*.html)"
_MOST_ROWS_CHECKED = 20_000


class ModelFiles:
    def __init__(self, state: State, files: FileActions, parent: QWidget) -> None:
        self._state, self._files, self._parent = state, files, parent

    def ask_to_save(self) -> None:
        if result := self._state.shown_result:
            model, kind = self._state.whole_model(), f"csdesk models (*{MODEL_SUFFIX})"
            write = partial(
                self._files.write,
                "the model",
                lambda path, runner: workflow.save_model(model(runner), path),
            )
            ask_for_output(
                self._parent, "Save the model", kind, self._suggest(result, MODEL_SUFFIX), write
            )

    def ask_for_memo(self) -> None:
        if not (result := self._state.shown_result):
            return
        model = self._state.whole_model()

        def save(path: Path, runner: Runner) -> None:
            wants_pdf, html = is_pdf(path), memo_html(model(runner))
            write_bytes(as_pdf(html) if wants_pdf else html.encode(), path)

        write = partial(self._files.write, "the memo", save)
        ask_for_output(self._parent, "Save the memo", _MEMOS, self._suggest(result, ".pdf"), write)

    def ask_to_export(self) -> None:
        if result := self._state.shown_result:
            ExportDialog(self._parent, partial(self._ask_where, result)).open()

    def _ask_where(self, result: Result, target: Target, table_name: str) -> None:
        def save(path: Path, runner: Runner) -> list[Finding]:
            check_output(path, [result.path])
            judged = result.trial.predictions.cases if result.trial else None
            cases = (
                select_rows(result.model, judged.table, judged.rows[:_MOST_ROWS_CHECKED])
                if judged
                else None
            )
            return export_model(result.model, target, path, table_name, cases, runner)[1]

        write, kind = (
            partial(self._files.write, "the export", save),
            f"{target.title} (*{target.suffix})",
        )
        ask_for_output(
            self._parent, "Export the decision", kind, self._suggest(result, target.suffix), write
        )

    def _suggest(self, result: Result, suffix: str) -> Path:
        return (
            result.path.with_suffix(suffix) if result.path else self._files.beside_the_data(suffix)
        )

"""Model files, and the files that the shown model makes: exports and its memo."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.files import write_bytes
from csdesk.engine.base.findings import Finding, Fix, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.evaluation.card import best_that_fits
from csdesk.engine.evaluation.check_record import CheckRecord
from csdesk.engine.export.engines import TABLE, find_engine
from csdesk.engine.export.samples import select_rows
from csdesk.engine.export.targets import (
    TARGETS,
    MisreadingError,
    Target,
    export_model,
    most_leaves,
    why_too_large,
)
from csdesk.engine.pipeline.stages import package, package_rules
from csdesk.engine.pruning.path import nearest_size
from csdesk.engine.report.check_memo import check_html
from csdesk.engine.report.memo import Cover, default_cover, memo_html, rules_html
from csdesk.engine.selection.options import Exact, Family
from csdesk.engine.selection.selector import Selection
from csdesk.engine.selection.sentences import list_smaller
from csdesk.engine.storage.model_file import MODEL_SUFFIX, SavedModel, load_model, save_model
from csdesk.ui.files.choosers import ask_for_output
from csdesk.ui.files.memo_dialog import DocumentPreview, MemoDialog
from csdesk.ui.files.transfers import Transfers, Writer
from csdesk.ui.preferences import preferences
from csdesk.ui.printing import page_as_file
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    column,
    combo_box,
    label,
    prepare_dialog,
)

MODELS = f"csdesk models (*{MODEL_SUFFIX})"
_DOCUMENT_FILES = "PDF documents (*.pdf);;Word documents (*.docx);;Web pages (*.html)"
_MOST_ROWS_CHECKED = 20_000

Shown = SavedModel | Run
_PURPOSES = {
    ".sql": "One query that adds the decision and the chances to a table in your database.",
    ".py": "One file that needs nothing but Python, to call or to run over a CSV file.",
    ".xlsx": "A workbook with no macros. Paste in cases, and read their decisions.",
    ".onnx": "For ONNX Runtime, in nearly any programming language.",
    ".pmml": "For scoring servers that read PMML 4.4.",
}


class ModelFiles:
    """Opens and saves models, and writes the shown model's exports and documents."""

    def __init__(self, state: State, transfers: Transfers) -> None:
        self._state = state
        self._transfers = transfers
        self._cover_changes: dict[
            str, dict[str, Any]
        ] = {}  # by target, the changes to its memo's cover

    def open(self, path: Path) -> None:
        """Read a model file, and show it in front of the project."""
        self._transfers.read(
            lambda _: load_model(path), partial(self._state.show_saved_model, path=path)
        )

    def ask_to_save(self) -> None:
        def save(result: Shown, path: Path, runner: Runner) -> None:
            save_model(packaged(result, runner), path)

        if result := self._state.shown_result:
            self._ask_where("the model", MODELS, MODEL_SUFFIX, partial(save, result))

    def ask_for_memo(self) -> None:
        """Preview the shown model's memo, with its cover as last saved, and offer to save it."""
        if result := self._state.shown_result:
            usual = default_cover(result.model, result.card)
            usual = replace(usual, author=str(preferences().value("author", "")), is_whole=False)
            cover = replace(usual, **self._cover_changes.get(result.model.predictor.target, {}))
            state = self._state
            file = state.opened_file or (None if state.has_unsaved_work else state.project_file)
            save = partial(self._write_memo, result, usual, file)
            MemoDialog(self._transfers.owner, cover, file, partial(packaged, result), save).open()

    def ask_for_rules(self, offered: Selection | None = None) -> None:
        """Show and save the model's own rules, or rules that are only on offer."""

        def render(saved: SavedModel) -> str:
            return rules_html(saved.model, saved.card)

        def save(saved: SavedModel) -> None:
            self._ask_for_page("the rules", partial(render, saved))

        if run := self._state.result.value:
            prepare = partial(package_rules, run, offered) if offered else partial(packaged, run)
            DocumentPreview(self._transfers.owner, "The rules", prepare, render, save).open()

    def ask_for_check_memo(self, record: CheckRecord) -> None:
        """Preview the memo about a check of the shown model, and offer to save it."""

        def render(saved: SavedModel) -> str:
            return check_html(record, saved.model, saved.card)

        def save(saved: SavedModel) -> None:
            ending = f"_checked_on_{Path(record.cases_file).stem}.pdf"
            self._ask_for_page("the check", partial(render, saved), ending)

        if result := self._state.shown_result:
            shown = SavedModel(result.model, result.card)
            DocumentPreview(
                self._transfers.owner, "The check", lambda _: shown, render, save
            ).open()

    def ask_to_export(self) -> None:
        """Ask for a format and a file, and export the shown model."""
        if result := self._state.shown_result:
            ExportDialog(self._transfers.owner, partial(self._export, result)).open()

    def _write_memo(
        self, result: Shown, usual: Cover, file: Path | None, cover: Cover, saved: SavedModel
    ) -> None:
        """Remember how the cover differs from the `usual` one, and ask where to save the memo.

        For the project's own model, a changed yearly volume goes into the scenario.
        """
        state = self._state
        preferences().setValue("author", cover.author)
        changes = {name: value for name, value in vars(cover).items() if value != vars(usual)[name]}
        if result is state.result.value and "volume" in changes:
            state.change_scenario(volume=changes.pop("volume"))
        self._cover_changes[result.model.predictor.target] = changes
        self._ask_for_page("the memo", partial(memo_html, saved.model, saved.card, file, cover))

    def _ask_for_page(self, what: str, render: Callable[[], str], ending: str = ".pdf") -> None:
        """Ask where to save the HTML that `render` gives, as PDF, Word or a web page."""

        def save(path: Path, _: Runner) -> None:
            write_bytes(page_as_file(render(), path), path)

        self._ask_where(what, _DOCUMENT_FILES, ending, save)

    def _export(self, result: Shown, target: Target, table_name: str) -> None:
        """Ask where to save an export, and write it. If the model is too large, say so instead."""
        transfers = self._transfers

        def save(path: Path, is_plain: bool, runner: Runner) -> list[Finding] | MisreadingError:
            """Check and write the export. Return its findings, or the misreading that stops it."""
            cases = None
            if isinstance(result, Run) and not is_plain:
                judged = result.assessment.predictions.cases
                cases = select_rows(result.model, judged.table, judged.rows[:_MOST_ROWS_CHECKED])
            try:
                _, findings = export_model(
                    result.model, target, path, table_name, cases, runner, is_plain
                )
            except MisreadingError as error:
                return error
            return findings

        def report(path: Path, outcome: list[Finding] | MisreadingError) -> None:
            if isinstance(outcome, MisreadingError):
                fix = Fix("They will be: export it", lambda _: write(path, is_plain=True))
                refusal = Finding("export_differs", Severity.ERROR, str(outcome), fixes=(fix,))
                transfers.reported.emit([refusal])
            else:
                transfers.confirm(f"Saved the export as {path}.", outcome, path)

        def write(path: Path, is_plain: bool = False) -> None:
            transfers.produce(path, partial(save, path, is_plain), partial(report, path))

        if reason := why_too_large(result.model, target):
            self._offer_smaller(result, reason, most_leaves(result.model, target))
        else:
            kind = f"{target.title} (*{target.suffix})"
            ask_for_output(
                transfers.owner, "Save the export", kind, self._suggest_path(target.suffix), write
            )

    def _offer_smaller(self, result: Shown, reason: str, most: int) -> None:
        """Report why the model is too large, and offer the best with at most `most` leaves."""
        pruning = self._state.pruning
        smaller = result.card.smaller
        if isinstance(result, Run) and (tradeoff := pruning.weighed.value):
            chosen = nearest_size(tradeoff.leaves, result.model.predictor.forest.leaves)
            smaller = list_smaller(tradeoff, chosen)
        best = best_that_fits(smaller, most)
        fixes = []
        if best and isinstance(result, Run):
            pick = Exact(Family.COMPACT, best.leaves)
            fixes.append(Fix("Keep that forest", lambda _: pruning.choose(pick=pick)))
        message = f"{reason} {best.offer if best else 'Keep fewer in the Prune step.'}"
        self._transfers.reported.emit(
            [Finding("too_large", Severity.ERROR, message, fixes=tuple(fixes))]
        )

    def _ask_where(self, what: str, kind: str, suffix: str, writer: Writer) -> None:
        """Ask where to save `what`, such as "the model", and write it there."""
        write = partial(self._transfers.write, what, writer)
        ask_for_output(
            self._transfers.owner, f"Save {what}", kind, self._suggest_path(suffix), write
        )

    def _suggest_path(self, ending: str) -> Path:
        """Suggest a path with this ending, beside the opened model or else beside the data."""
        opened = self._state.opened_file
        if opened:
            return opened.with_name(opened.stem + ending)
        return self._transfers.beside_the_data(ending)


def packaged(result: Shown, runner: Runner) -> SavedModel:
    """Return the result as a model file would hold it. For a run, this builds its card."""
    return package(result, runner) if isinstance(result, Run) else result


class ExportDialog(QDialog):
    """Asks for an export's format and its SQL table's name, and passes both to `then`."""

    def __init__(self, parent: QWidget, then: Callable[[Target, str], None]) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Export the decision", 440)
        self.setMinimumHeight(220)
        self.format = combo_box(
            "Format", (target.title for target in TARGETS.values()), self._describe
        )
        self.table = QLineEdit(TABLE)
        self.purpose = label(kind="muted")
        self._form = QFormLayout()
        self._form.addRow("Format", self.format)
        self._form.addRow("Table in the database", self.table)
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Save)
        self.accepted.connect(lambda: then(self._target, self.table.text().strip() or TABLE))
        self.setLayout(column(self._form, self.purpose, STRETCH, buttons, margin=16))
        self._describe()

    @property
    def _target(self) -> Target:
        return list(TARGETS.values())[self.format.currentIndex()]

    def _describe(self) -> None:
        """Say what the chosen format is for, and whether it can be checked here."""
        target = self._target
        self.table.setEnabled(target.suffix == ".sql")
        check = (
            f"It will be run here in {target.engine} and compared with csdesk."
            if find_engine(target.key)
            else "It cannot be checked: its engine is not installed here."
        )
        self.purpose.setText(f"{_PURPOSES[target.suffix]} {check}")

"""New cases coming in, and work lists going out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from csdesk.engine.analysis.case_list import REASONS, CaseList, read_new_cases
from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, listing
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.evaluation.gains import default_action
from csdesk.engine.model.model import Model
from csdesk.engine.report.list_columns import find_identifiers
from csdesk.engine.report.work_list import ABOUT_TO_DO, WorkList
from csdesk.engine.scoring.control import (
    SHARES,
    ControlGroup,
    PlannedActions,
    describe_control,
    plan_of,
    suggest_share,
)
from csdesk.engine.scoring.files import ScoredFile
from csdesk.engine.scoring.opening import CaseFiles
from csdesk.ui.files.choosers import CSV_FILES, TABLE_OUTPUTS, TABLES, ask_for_input, ask_for_output
from csdesk.ui.files.history_files import with_history
from csdesk.ui.files.models import Shown, packaged
from csdesk.ui.files.transfers import Retry, Transfers
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import (
    STRETCH,
    accept_or_cancel,
    column,
    label,
    prepare_dialog,
    row,
    spin_box,
)

_ABOUT_INPUTS = "What the model read goes at the far right, so that the list can be checked later."
_WORK_LIST_FILES = f"Excel workbooks (*.xlsx);;{CSV_FILES};;Parquet files (*.parquet)"


class NewCaseFiles:
    """Reads new cases for the shown model to decide, and saves their work lists."""

    def __init__(self, state: State, transfers: Transfers) -> None:
        self._state = state
        self._transfers = transfers

    def ask_to_open(self) -> None:
        ask_for_input(self._transfers.owner, "Choose the cases to decide", TABLES, self.open)

    def open(self, origin: Path | Pasted) -> None:
        """Read and show new cases, after asking for their history if the model needs one."""
        with_history(self._transfers.owner, self._state, CaseFiles(origin), self._read)

    def _read(self, files: CaseFiles) -> None:
        if result := self._state.shown_result:
            read = partial(read_new_cases, result.model, files)
            retry = Retry(
                files.reading, lambda reading: self._read(replace(files, reading=reading))
            )
            self._transfers.read(read, self._state.show_new_cases, retry)

    def paste(self) -> None:
        """Open the table on the clipboard as new cases."""
        if pasted := self._transfers.take_pasted("Pasted cases"):
            self.open(pasted)

    def ask_to_save(self, result: Shown, listed: CaseList, rows: Ints, default: int) -> None:
        """Ask which columns the work list of these rows should have, and then where to save it.

        `rows` are positions among the decided cases. `default` is the position of the action that
        expected gains are counted from.
        """
        table = listed.decided.table
        transfers = self._transfers
        usual_default = default_action(result.model.policy, result.card)

        def save(
            inputs: Sequence[str], reasons: int, share: float, path: Path, runner: Runner
        ) -> list[Finding]:
            work_list = WorkList(
                result.model,
                packaged(result, runner).card,
                result.roles,
                default,
                inputs,
                for_people=True,
                control=ControlGroup(share, usual_default, result.model.costs) if share else None,
            )
            decided = replace(listed.decided, reasons=listed.decided.reasons.first(reasons))
            work_list.write_rows(decided, rows, listed.findings, path, runner)
            return [Finding("control_group", Severity.NOTE, ABOUT_TO_DO)] if share else []

        def ask_where(inputs: Sequence[str], reasons: int, share: float) -> None:
            write = partial(transfers.write, "the work list", partial(save, inputs, reasons, share))
            suggestion = (
                _beside(table.path, "_work_list.xlsx")
                if table.path
                else transfers.beside_the_data("_work_list.xlsx")
            )
            ask_for_output(
                transfers.owner, "Save the work list", _WORK_LIST_FILES, suggestion, write
            )

        identifiers = find_identifiers(result.model, table, result.roles)
        model = result.model
        model_columns = [
            model.predictor.target,
            *(spec.name for spec in (*model.used, *model.columns)),
        ]
        # The reasons cover the model's columns. The others may say how to reach a case.
        wanted = {
            shown.name: not (identifiers and find_label(shown.name, model_columns))
            for shown in table.shown_columns
            if shown.name not in identifiers
        }
        control = ControlForm(
            plan_of(listed.decided.decisions.take(rows), usual_default), model, usual_default
        )
        WorkListDialog(
            parent=transfers.owner,
            cases=len(rows),
            identifiers=identifiers,
            wanted=wanted,
            names=model.names,
            control=control,
            then=ask_where,
        ).open()

    def ask_for_large_file(self) -> None:
        """Ask for a file of cases and where to save its work list, and decide it unseen.

        This is for a file that does not fit in memory.
        """

        def ask_for_history(source: Path) -> None:
            with_history(
                self._transfers.owner, self._state, CaseFiles(source), partial(ask_where, source)
            )

        def ask_where(source: Path, files: CaseFiles) -> None:
            if result := self._state.shown_result:
                write = partial(self._decide_large_file, result, files)
                suggestion = _beside(source, "_work_list.csv")
                ask_for_output(
                    self._transfers.owner, "Save the work list", TABLE_OUTPUTS, suggestion, write
                )

        ask_for_input(self._transfers.owner, "Choose the cases to decide", TABLES, ask_for_history)

    def _decide_large_file(
        self, result: Shown, files: CaseFiles, output: Path, reading: Reading = DETECT
    ) -> None:
        """Decide the cases in the background, and write their work list straight to `output`."""

        def write(runner: Runner) -> ScoredFile:
            model = result.model
            card = packaged(result, runner).card
            default = default_action(model.policy, card)
            # So large a file measures an effect well with the smallest share.
            control = ControlGroup(SHARES[0], default, model.costs) if model.costs.effects else None
            work_list = WorkList(
                model, card, result.roles, default, for_people=True, control=control
            )
            scored = work_list.write_file(replace(files, reading=reading), output, REASONS, runner)
            about_control = model.in_words(control.describe()) if control else ""
            return replace(scored, summary=f"{scored.summary} {about_control}".strip())

        self._transfers.produce(
            output,
            write,
            lambda scored: self._transfers.confirm(scored.summary, scored.findings, output),
            Retry(reading, partial(self._decide_large_file, result, files, output)),
        )


def _beside(source: Path, ending: str) -> Path:
    """Return a path in the source's folder, with `ending` in place of all its suffixes."""
    return source.with_name(source.name.partition(".")[0] + ending)


class ControlForm(QWidget):
    """Offers a control group, and says what it costs.

    It starts ticked if an action has an effect and some case is to get another action than the
    default.
    """

    def __init__(self, plan: PlannedActions, model: Model, default: int) -> None:
        super().__init__()
        self._plan = plan
        self._model = model
        self._default = default
        self.is_wanted = QCheckBox("Hold back a random control group of")
        self.is_wanted.setChecked(bool(model.costs.effects and plan.cases))
        self.is_wanted.setEnabled(bool(plan.cases))
        self.per_cent = spin_box(1, 50, lambda _: self._describe())
        self.per_cent.setAccessibleName("The size of the control group")
        self.per_cent.setSuffix("%")
        self.per_cent.setKeyboardTracking(True)
        self.reading = label(kind="muted")
        self.is_wanted.toggled.connect(lambda _: self._describe())
        self.setLayout(column(row(self.is_wanted, self.per_cent, STRETCH), self.reading, spacing=2))
        self.per_cent.setValue(round(100 * suggest_share(plan, model.costs, default)))

    @property
    def share(self) -> float:
        """The share of the cases to hold back, or 0 for no control group."""
        return self.per_cent.value() / 100 if self.is_wanted.isChecked() else 0.0

    def _describe(self) -> None:
        model = self._model
        self.per_cent.setEnabled(self.is_wanted.isChecked())
        text = describe_control(self._plan, self.share, model.costs, self._default)
        is_of_use = self.share or model.costs.effects
        self.reading.setText(model.in_words(text) if is_of_use else "")


class WorkListDialog(QDialog):
    """Asks what a work list should hold, and whether to hold back a control group."""

    def __init__(
        self,
        parent: QWidget,
        cases: int,
        identifiers: Sequence[str],
        wanted: Mapping[str, bool],
        names: Names,
        control: ControlForm,
        then: Callable[[Sequence[str], int, float], None],
    ) -> None:
        """Offer the columns in `wanted`, which also says whether each starts ticked.

        On Save, `then` gets the ticked columns, the number of reasons and the control group's
        share.
        """
        super().__init__(parent)
        prepare_dialog(self, "Save the work list", 460)
        self.control = control
        self.reasons = spin_box(0, REASONS, lambda _: None)
        self.reasons.setAccessibleName("Reasons for each case")
        self.reasons.setValue(REASONS)
        self.columns = QListWidget()
        self.columns.setAccessibleName("Further columns to keep")
        self._items = {name: QListWidgetItem(names.column(name), self.columns) for name in wanted}
        for name, item in self._items.items():
            item.setCheckState(Qt.CheckState.Checked if wanted[name] else Qt.CheckState.Unchecked)
        identified_by = listing(map(names.column, identifiers)) or "row number"
        about = (
            f"The list has the {count(cases, 'case')} shown, in order of rank. Each has "
            f"its {identified_by}, decision, expected gain and chance."
        )
        reasons = row(label("Reasons for each case", wrap=False), self.reasons, STRETCH)
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Save)
        self.accepted.connect(lambda: then(self._ticked(), self.reasons.value(), control.share))
        self.setLayout(
            column(
                label(about),
                control,
                reasons,
                label("Further columns to show"),
                self.columns,
                label(_ABOUT_INPUTS, "muted"),
                buttons,
                margin=16,
            )
        )

    def _ticked(self) -> list[str]:
        return [
            name for name, item in self._items.items() if item.checkState() is Qt.CheckState.Checked
        ]

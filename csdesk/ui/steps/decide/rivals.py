"""The model against another one or a column of scores, and the cases on which they disagree."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amounts_like, quote
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.evaluation.assessment import Assessment
from csdesk.engine.model.model import Model
from csdesk.engine.monitoring.check import Check
from csdesk.engine.monitoring.rivals import (
    Rival,
    against_model,
    against_model_unpriced,
    against_score,
    describe_rival,
    disagreement_frame,
)
from csdesk.ui.files.actions import FileActions
from csdesk.ui.files.choosers import TABLE_OUTPUTS, ask_for_input, ask_for_output
from csdesk.ui.files.models import MODELS
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.view import View
from csdesk.ui.widgets.basics import (
    STRETCH,
    button,
    column,
    combo_box,
    label,
    offer,
    row,
    stretching,
)
from csdesk.ui.widgets.tables import RowsTable, TextColumn, own_column

_CHOOSE, _MODEL = "(choose)", "another saved model…"
_MOST_GRADES = 50


class RivalPanel(QWidget):
    def __init__(self, files: FileActions) -> None:
        super().__init__()
        self._files = files
        self._subject: Run | Check | None = None
        self._model_file: Path | None = None
        self._scores: dict[str, str] = {}  # columns, by their words
        self.rival: Stage[Rival] = Stage(self)
        self.rival.changed.connect(self._show_rival)
        self.choice = combo_box("What to compare with", [], self._choose)
        self.save_button = button("Save these cases…", self._ask_to_save)
        self.reading, self._how = label(kind="heading"), label(kind="muted")
        self.table = RowsTable("The cases on which they disagree", sortable=True)
        controls = row(label("Compare with", wrap=False), self.choice, STRETCH, self.save_button)
        self.setLayout(
            stretching(
                column(controls, self.reading, self._how, self.table, STRETCH, spacing=6),
                0,
                0,
                0,
                1000,
            )
        )
        self._show_rival()

    def show_subject(self, subject: Run | Check | None) -> None:
        self._subject = subject
        self._offer()

    @property
    def _judged(self) -> Assessment | None:
        subject = self._subject
        return subject.assessment if subject and subject.spending else None

    def _offer(self, chosen: str | None = None) -> None:
        if self._subject:
            judged, file = self._judged, self._model_file
            self._scores = {
                f"the scores in {quote(self._subject.model.names.column(name))}": name
                for name in _possible_scores(self._subject.model, judged)
            }
            offer(
                self.choice,
                [_CHOOSE, _MODEL, *([file.name] if file else []), *self._scores],
                chosen,
            )
        self._follow()

    def _choose(self) -> None:
        if self.choice.currentText() == _MODEL:
            self.choice.setCurrentText(_CHOOSE)
            ask_for_input(
                self.window(), "Choose the model to compare with", MODELS, self._take_model
            )
        self._follow()

    def _take_model(self, path: Path) -> None:
        self._model_file = path
        self._offer(path.name)

    def _follow(self) -> None:
        subject, judged, file, chosen = (
            self._subject,
            self._judged,
            self._model_file,
            self.choice.currentText(),
        )
        work = None
        if judged and chosen in self._scores:
            work = partial(against_score, judged, self._scores[chosen])
        elif judged and file and chosen == file.name:
            work = partial(against_model, judged, file)
        elif isinstance(subject, Check) and file and chosen == file.name:
            work = partial(against_model_unpriced, subject, file)
        self.rival.follow(work)

    def _show_rival(self) -> None:
        rival, subject = self.rival.value, self._subject
        has_cases = bool(rival and len(rival.disagreements))
        for part in (self.table, self.save_button):
            part.setVisible(has_cases)
        if not (rival and subject):
            self.reading.setText(self.rival.error or "Working…" * self.rival.running)
            self._how.setText(
                "A score from any other system will do, whether high or low means risky."
                * (not self.reading.text())
            )
            return
        costs, found = subject.model.costs, rival.disagreements
        self.reading.setText(subject.model.in_words(describe_rival(rival, costs.unit)))
        self._how.setText(subject.model.in_words(rival.how))

        def decisions(title: str, actions: Ints) -> TextColumn:
            return TextColumn(title, lambda at: costs.actions[actions[at]], keys=lambda: actions)

        columns = [
            decisions("This model", rival.ours[found]),
            decisions(rival.name, rival.theirs[found]),
        ]
        if rival.saved is not None:
            saved = rival.saved[found]
            spell = amounts_like(saved[:1000], costs.unit)
            columns.append(
                TextColumn(
                    "This model saved", lambda at: spell(saved[at]), True, True, keys=lambda: saved
                )
            )
        rows, names = rival.rows[found], subject.model.names
        self.table.fill(
            [*columns, *(own_column(each, names) for each in rival.table.take(rows).shown_columns)],
            rows + 1,
        )

    def _ask_to_save(self) -> None:
        def save(rival: Rival, costs: CostTable, path: Path, runner: Runner) -> None:
            write_table([disagreement_frame(rival, costs)], path, runner, for_excel=True)

        if (rival := self.rival.value) and self._subject:
            transfers = self._files.transfers
            write = partial(
                transfers.write, "the cases", partial(save, rival, self._subject.model.costs)
            )
            ask_for_output(
                self.window(),
                "Save the cases",
                TABLE_OUTPUTS,
                transfers.beside_the_data("_disagreements.csv"),
                write,
            )


class RivalView(View):
    """For the test rows of the project."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.panel = RivalPanel(files)
        self.setLayout(column(self.panel))

    def follow_result(self) -> None:
        self.panel.show_subject(self.run)


def _possible_scores(model: Model, judged: Assessment | None) -> list[str]:
    """Numbers and grades, those that the model does not read first."""
    read, target = [each.name for each in model.columns], model.predictor.target
    names = [
        each.name
        for each in (judged.cases.table.shown_columns if judged else ())
        if each.type is not ColumnType.DATE
        and len(each.levels) <= _MOST_GRADES
        and each.name != target
    ]
    return sorted(names, key=read.__contains__)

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
from csdesk.ui.widgets.tables import RowsTable, TextColumn, table_column

_CHOOSE = "(choose)"
_MODEL = "another saved model…"
_MOST_GRADES = 50


class RivalPanel(QWidget):
    """Compares the model with a rival that the user picks, and lists where they disagree."""

    def __init__(self, files: FileActions) -> None:
        super().__init__()
        self._files = files
        self._subject: Run | Check | None = None
        self._model_file: Path | None = None
        self._scores: dict[str, str] = {}  # column names, by their text in the list
        self.rival: Stage[Rival] = Stage(self)
        self.rival.changed.connect(self._show_rival)
        self.choice = combo_box("What to compare with", [], self._choose)
        self.save_button = button("Save these cases…", self._ask_to_save)
        self.reading = label(kind="heading")
        self._how = label(kind="muted")
        self.table = RowsTable("The cases on which they disagree", sortable=True)
        controls = row(label("Compare with", wrap=False), self.choice, STRETCH, self.save_button)
        parts = column(controls, self.reading, self._how, self.table, STRETCH, spacing=6)
        self.setLayout(stretching(parts, 0, 0, 0, 1000))
        self._show_rival()

    def show_subject(self, subject: Run | Check | None) -> None:
        """Compare on the cases of this run or check from now on. None clears the comparison."""
        self._subject = subject
        self._offer()

    @property
    def _judged(self) -> Assessment | None:
        """The subject's assessment, or None if its cases could not be priced."""
        subject = self._subject
        return subject.assessment if subject and subject.spending else None

    def _offer(self, chosen: str | None = None) -> None:
        """List the possible rivals, select `chosen` if it is given, and compare."""
        if self._subject:
            judged = self._judged
            file = self._model_file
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
        """Start the comparison with the chosen rival, or clear it if none is chosen."""
        subject = self._subject
        judged = self._judged
        file = self._model_file
        chosen = self.choice.currentText()
        work = None
        if judged and chosen in self._scores:
            work = partial(against_score, judged, self._scores[chosen])
        elif judged and file and chosen == file.name:
            work = partial(against_model, judged, file)
        elif isinstance(subject, Check) and file and chosen == file.name:
            work = partial(against_model_unpriced, subject, file)
        self.rival.follow(work)

    def _show_rival(self) -> None:
        rival = self.rival.value
        subject = self._subject
        has_cases = bool(rival and len(rival.disagreements))
        for part in (self.table, self.save_button):
            part.setVisible(has_cases)
        if not (rival and subject):
            self.reading.setText(self.rival.error or ("Working…" if self.rival.running else ""))
            hint = "A score from any other system will do, whether high or low means risky."
            self._how.setText("" if self.reading.text() else hint)
            return
        costs = subject.model.costs
        disagreements = rival.disagreements
        self.reading.setText(subject.model.in_words(describe_rival(rival, costs.unit)))
        self._how.setText(subject.model.in_words(rival.how))

        def decisions(title: str, actions: Ints) -> TextColumn:
            return TextColumn(title, lambda at: costs.actions[actions[at]], keys=lambda: actions)

        columns = [
            decisions("This model", rival.ours[disagreements]),
            decisions(rival.name, rival.theirs[disagreements]),
        ]
        if rival.saved is not None:
            saved = rival.saved[disagreements]
            spell = amounts_like(saved[:1000], costs.unit)
            columns.append(
                TextColumn(
                    "This model saved", lambda at: spell(saved[at]), True, True, keys=lambda: saved
                )
            )
        rows = rival.rows[disagreements]
        names = subject.model.names
        self.table.fill(
            [
                *columns,
                *(
                    table_column(data_column, names)
                    for data_column in rival.table.take(rows).shown_columns
                ),
            ],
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
    """The comparison with a rival, on the test rows of the project."""

    def __init__(self, state: State, files: FileActions) -> None:
        super().__init__(state, files)
        self.panel = RivalPanel(files)
        self.setLayout(column(self.panel))

    def follow_result(self) -> None:
        self.panel.show_subject(self.run)


def _possible_scores(model: Model, judged: Assessment | None) -> list[str]:
    """Return the names of the columns that could be a rival's score: numbers and grades.

    Those that the model does not read come first.
    """
    read = [model_column.name for model_column in model.columns]
    target = model.predictor.target
    names = [
        candidate.name
        for candidate in (judged.cases.table.shown_columns if judged else ())
        if candidate.type is not ColumnType.DATE
        and len(candidate.levels) <= _MOST_GRADES
        and candidate.name != target
    ]
    return sorted(names, key=read.__contains__)

"""The work list: who gets which action, in what order, and why."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding
from csdesk.engine.base.runner import Runner, row_blocks
from csdesk.engine.base.wording import count, decimals_for, figure, quote
from csdesk.engine.costs.sentences import GENERAL_RULE
from csdesk.engine.data.campaign import ACTED, CONTROL, DECISION, MODEL_ID
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.cells import Cells, as_cells, matches
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.names import NO_NAMES
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.sorting import sort_pieces
from csdesk.engine.data.tables.table import Column, Table
from csdesk.engine.data.tables.workbook_writing import SheetStyle, SummarySheet
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.evaluation import verdict
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.gains import ranking_keys
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import LIMITED
from csdesk.engine.report.list_columns import ListColumn, decision_columns, find_identifiers
from csdesk.engine.scoring.batch import Decided
from csdesk.engine.scoring.columns import INPUT, input_names
from csdesk.engine.scoring.control import ControlGroup, record_plan
from csdesk.engine.scoring.files import ScoredFile, decide_file, describe_output
from csdesk.engine.scoring.opening import CaseFiles

_ROWS_AT_ONCE = 50_000
_CHECKED_BY = Role.WEIGHT, Role.TIME
ABOUT_TO_DO = (
    f"Work from the column {quote(ACTED[1])}. The column {quote(DECISION[1])}, like the window, "
    "says what the model chose before the control group was held back."
)
_ABOUT_CHECKING = "Keep this file. With the outcomes, csdesk can tell from it what the list earned."
_INPUTS_PRINTED = 2  # after the decision's own columns, such as a phone number


@dataclass(frozen=True, eq=False)
class WorkList:
    """How a model's decisions are to be listed."""

    model: Model
    card: ModelCard
    roles: Mapping[str, Role]  # of the columns in training
    default: int | None  # the action that gains are against; None for a list that is not ranked
    inputs: Sequence[str] | None = None  # the input's columns to keep, beside the identifiers
    for_people: bool = False  # then it has titles, rounded figures and no columns for programs
    control: ControlGroup | None = None

    def write_file(
        self, files: CaseFiles, output: Path, reasons: int, runner: Runner
    ) -> ScoredFile:
        """Decide every row of a file, however large, and write the list to `output`.

        `reasons` is the most reasons to give for a case.
        """
        check_output(output, files.paths)
        batch, pieces = decide_file(self.model, files, runner, reasons)
        first = next(pieces)
        default = self.default
        layout = _Layout(self, first, output, keeps_flags=True)
        pieces = chain([first], pieces)
        del first  # so that it goes once it is written
        if default is None:
            frames: Iterable[pd.DataFrame] = map(layout.frame, pieces)
        else:
            keyed = (
                (layout.frame(piece), ranking_keys(piece.decisions, default)) for piece in pieces
            )
            frames = sort_pieces(keyed, runner)
        layout.write(frames, files.cases.name, lambda: (batch.rows, batch.findings()), runner)
        return describe_output(batch, output)

    def write_rows(
        self,
        decided: Decided,
        rows: Ints,
        findings: Sequence[Finding],
        output: Path,
        runner: Runner,
    ) -> None:
        """Write the list of the cases at the positions `rows`, in that order."""
        flags = (
            is_flagged for flag, is_flagged in decided.decisions.flags.items() if flag != LIMITED
        )
        layout = _Layout(
            self, decided, output, keeps_flags=any(is_flagged[rows].any() for is_flagged in flags)
        )
        whole = layout.frame(decided.take(rows), rows + 1)

        def frames() -> Iterator[pd.DataFrame]:
            for block in row_blocks(len(rows), _ROWS_AT_ONCE):
                runner.report("Writing the list", block.start / len(rows))
                yield whole.iloc[block]

        layout.write(frames(), decided.table.name, lambda: (decided.table.rows, findings), runner)


class _Layout:
    """The columns of one file, which its first piece settles, and its summary."""

    def __init__(self, work: WorkList, first: Decided, output: Path, keeps_flags: bool) -> None:
        self._work = work
        self._output = output
        self._keeps_flags = keeps_flags
        table = first.table
        self._identifiers = find_identifiers(work.model, table, work.roles)
        wanted = (
            [column.name for column in table.shown_columns]
            if work.inputs is None
            else [table.column(name).name for name in work.inputs]
        )
        inputs = list(dict.fromkeys([*self._identifiers, *wanted]))
        self._is_workbook = output.suffix.lower() == ".xlsx"
        added = self._added(first)
        self._rank, self._row = ("Rank", "Row") if work.for_people else ("rank", "")
        self._is_recorded = work.for_people or work.control is not None
        recorded = [names[work.for_people] for names in (CONTROL, ACTED) if work.control]
        if self._is_recorded:
            recorded.append(MODEL_ID[work.for_people])
        rank = [] if work.default is None else [self._rank]
        taken = [*added, *rank, self._row, *recorded]
        self._names = work.model.names.distinct_among(inputs) if work.for_people else NO_NAMES
        titles = list(map(self._names.column, inputs))
        clashing = [title for title in titles if find_label(title, recorded)]
        titles = input_names(titles, [*taken, *clashing])
        self._inputs = dict(zip(inputs, titles, strict=True))
        self._as_read = (
            self._inputs_for_a_check(table, [*taken, *titles]) if self._is_recorded else {}
        )
        self._decision, self._gain = list(added)[:2]
        if work.control:
            self._decision = ACTED[work.for_people]
        self._units = {
            name: column.unit for name, column in added.items() if column.unit is not None
        }
        self._sentences = [name for name, column in added.items() if column.is_sentence]
        # On paper, a list ends before the columns for programs, or after a few of the input's.
        leading = (work.default is not None) + (len(self._identifiers) or bool(self._row))
        plain = takewhile(lambda name: not name.startswith("cost_"), added)
        further = min(len(inputs) - len(self._identifiers), _INPUTS_PRINTED)
        self._printed = leading + len(list(plain)) + further * work.for_people
        self._rows_so_far = 0
        self._totals: list[pd.DataFrame] = []

    def _inputs_for_a_check(self, table: Table, taken: Sequence[str]) -> dict[str, str]:
        """Return titles, by column, for the inputs that a later check needs as they were read.

        Those that the list already shows under their own names and codes are left out.
        """
        model = self._work.model
        roles = self._work.roles
        needed = [spec.name for spec in model.columns]
        needed += (name for name, role in roles.items() if role in _CHECKED_BY and table.has(name))
        needed += (condition.column for condition in model.predictor.shaping.conditions)
        names = [table.column(name).name for name in needed if table.has(name)]
        names = [name for name in names if name != model.predictor.target]
        return {
            name: name + INPUT if find_label(name, taken) else name
            for name in dict.fromkeys([*names, *self._identifiers])
            if self._inputs.get(name) not in (name, name + INPUT) or self._names.codes_of(name)
        }

    def frame(self, decided: Decided, row_numbers: Ints | None = None) -> pd.DataFrame:
        """Return the next piece of the list, without its ranks.

        `row_numbers` are the cases' numbers in their file. By default they are counted on.
        """
        table = decided.table
        work = self._work
        inputs = {title: self._cells(table.column(name)) for name, title in self._inputs.items()}
        leading: dict[str, Any] = dict(list(inputs.items())[: len(self._identifiers)])
        if self._row and not leading:
            in_turn = self._rows_so_far + np.arange(1, table.rows + 1)
            leading[self._row] = in_turn if row_numbers is None else row_numbers
        self._rows_so_far += table.rows
        added = {name: self._rounded(column) for name, column in self._added(decided).items()}
        if not self._is_recorded:
            return pd.DataFrame(leading | added | inputs, copy=False)
        plan = record_plan(work.model, decided.decisions, work.control)
        record = {names[work.for_people]: cells for names, cells in plan.items()}
        if ACTED in plan and work.for_people:
            # Whoever works down the list must not see a decision that is not to be carried out.
            leading[ACTED[1]] = record.pop(ACTED[1])
            record = {DECISION[1]: added.pop(DECISION[1]), **record}
        as_read = {title: table.column(name).cells for name, title in self._as_read.items()}
        return pd.DataFrame(leading | added | inputs | record | as_read, copy=False)

    def write(
        self,
        frames: Iterable[pd.DataFrame],
        source: str,
        outcome: Callable[[], tuple[int, Iterable[Finding]]],
        runner: Runner,
    ) -> None:
        """Write the pieces to the output, with their ranks.

        `source` names the file of cases. `outcome` gives the size of the batch and the findings,
        once it has been decided.
        """
        frozen = (self._work.default is not None) + bool(self._identifiers or self._row)
        style = SheetStyle(
            "Work list",
            frozen,
            self._units,
            self._printed,
            self._sentences,
            lambda: self._summary(source, *outcome()),
        )
        write_table(self._numbered(frames), self._output, runner, style, self._work.for_people)

    def _added(self, decided: Decided) -> dict[str, ListColumn]:
        """Return the columns that the list adds to the input's, by their headings."""
        columns = decision_columns(decided, self._work.default, self._work.model.names)
        if not self._keeps_flags:
            columns = columns[:-1]
        named = (
            (column.title if self._work.for_people else column.name, column) for column in columns
        )
        return {name: column for name, column in named if name}

    def _rounded(self, column: ListColumn) -> Any:
        """Return a column's values, rounded if for people. A workbook rounds by its formats."""
        if column.unit is None or self._is_workbook or not self._work.for_people:
            return column.values
        if column.unit == "%":
            return column.values.round(4)
        decimals = decimals_for(column.values[:_ROWS_AT_ONCE].tolist())
        return column.values.round(max(2, decimals))

    def _cells(self, column: Column) -> Cells:
        """Return an input's cells as the list shows them, with any names for its codes.

        In a workbook, the numbers that the model reads are numbers however they were typed.
        """
        if self._names.codes_of(column.name):
            return column.named_cells(self._names)
        model = self._work.model
        used = [
            spec.name for spec in (*model.columns, *model.used) if spec.type is ColumnType.NUMBER
        ]
        if not (self._is_workbook and find_label(column.name, used)):
            return column.cells
        stays = np.isnan(column.values) | matches(column.cells, "%")
        return column.cells.where(stays, as_cells(pc.cast(column.values, pa.large_string())))

    def _numbered(self, frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Add the ranks, and keep count for the summary."""
        done = 0
        is_ranked = self._work.default is not None
        for frame in frames:
            totals = pd.DataFrame({"Cases": 1}, index=frame.index)
            if is_ranked:
                is_held_back = frame[CONTROL[self._work.for_people]] if self._work.control else 0
                totals[self._gain] = frame[self._gain] * (1 - is_held_back)
                frame.insert(0, self._rank, np.arange(done, done + len(frame)) + 1)
            self._totals.append(totals.groupby(frame[self._decision]).sum())
            done += len(frame)
            yield frame

    def _summary(self, source: str, rows: int, findings: Iterable[Finding]) -> SummarySheet:
        """Return a workbook's summary: the totals by action, and the notes."""
        totals = pd.concat(self._totals).groupby(level=0).sum()
        listed = int(totals["Cases"].sum())
        figures = pd.concat([totals.rename({"": "(undecided)"}), totals.sum().to_frame("In all").T])
        part = f"{figure(listed)} of the " if listed < rows else ""
        made = f"{part}{count(rows, 'case')} of {quote(source)}, decided on {date.today()}."
        model = self._work.model
        notes = [("Cases", made)]
        notes += ((topic, model.in_words(text)) for topic, text in _notes(self._work, findings))
        title = f"Work list for {model.names.column(model.predictor.target)}"
        heading = ACTED[1] if self._work.control else DECISION[1]
        return SummarySheet(title, figures.reset_index(names=heading), notes)


def _notes(work: WorkList, findings: Iterable[Finding]) -> Iterator[tuple[str, str]]:
    """Yield the notes of the summary, each as a topic and its text."""
    model = work.model
    card = work.card
    unit = model.costs.unit
    evaluation = card.evaluation
    if work.default is not None:
        meaning = (
            "How much better a decision is expected to do than "
            f"{quote(model.costs.actions[work.default])}, by the model's chances and the costs "
            "that were entered. It is an average, and a single case can turn out otherwise."
        )
        yield "Expected gain", meaning
    if work.control:
        instructions = ABOUT_TO_DO if work.for_people else ""
        about = work.control.describe(), instructions, _ABOUT_CHECKING
        yield "Control group", " ".join(filter(None, about))
    yield "The rule", card.rule or GENERAL_RULE
    size = verdict.describe_size(model.predictor.forest, card.unpruned_leaves)
    yield "The model", f"It predicts {quote(model.predictor.target)}, by {size}."
    tested = (
        verdict.headline(evaluation, unit),
        verdict.certainty(evaluation, unit),
        verdict.provenance(evaluation),
    )
    yield "On past cases", " ".join(filter(None, tested))
    yield from (("Warning", doubt) for doubt in card.doubts)
    yield from (
        (finding.severity.capitalize(), finding.message_without_options) for finding in findings
    )

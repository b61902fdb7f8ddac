"""Opening new cases: reading them as training did, and making the model's columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from csdesk.engine.base.findings import Finding, InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.recipe.fitting import findings_about
from csdesk.engine.data.recipe.history import Summary
from csdesk.engine.data.recipe.log import Log, Matching
from csdesk.engine.data.recipe.recipe import Recipe
from csdesk.engine.data.tables.dates import iso_date, read_iso_date
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.options import DETECT, ColumnType, DateOrder, Reading
from csdesk.engine.data.tables.pieces import is_one_piece, read_pieces
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import ColumnSpec, Table
from csdesk.engine.model.model import Model


@dataclass(frozen=True)
class CaseFiles:
    """Where new cases come from. The last three are for a model that summarises a history."""

    cases: Path | Pasted
    reading: Reading = DETECT
    history: Path | Table | None = None  # a file, or a table that is open already
    history_reading: Reading = DETECT
    as_of: str = ""  # a date or a column; by default the column that training had

    @property
    def paths(self) -> list[Path]:
        """The files that are read, leaving out pasted text and tables that are open already."""
        return [origin for origin in (self.cases, self.history) if isinstance(origin, Path)]


@dataclass(frozen=True, eq=False)
class NewCases:
    """Cases that have been opened, and how to open them again for a model that needs more."""

    table: Table
    files: CaseFiles
    read_for: tuple[Recipe, tuple[ColumnSpec, ...]]  # what the model of the time needed


class CaseMaker:
    """Makes a model's columns in tables of raw cases."""

    def __init__(
        self, model: Model, as_of: str, has_history: bool, with_outcomes: bool = False
    ) -> None:
        """Get ready to make the columns that the model needs.

        With outcomes, it also makes whichever other columns of training the cases allow.
        """
        if (as_of or has_history) and not model.predictor.recipe.history:
            raise InputError(
                "This model summarises no history, so it takes none (--history, --as-of)."
            )
        self._model = model
        self._as_of = as_of
        self.recipe = model.predictor.recipe if with_outcomes else model.recipe
        self.log_table: Table | None = None
        self._log: Log | None = None

    @property
    def specs(self) -> list[ColumnSpec]:
        """The specs by which to read the columns of the cases' file."""
        history = self.recipe.history
        specs = [*self.recipe.specs, *self._model.columns]
        if history and self._as_of and np.isnan(read_iso_date(self._as_of)):
            specs.append(ColumnSpec(self._as_of, ColumnType.DATE, DateOrder.YEAR_FIRST))
        return [*self.recipe.log_specs, *specs] if self.are_cases_the_log else specs

    @property
    def are_cases_the_log(self) -> bool:
        """Whether what is opened is a log, from which there comes one case for each key."""
        history = self.recipe.history
        return bool(history and history.is_one_per_key and self._as_of and not self.log_table)

    def use_history(self, table: Table) -> None:
        """Take this table as the history to summarise."""
        self.log_table = table

    def make(self, raw: Table, matching: Matching) -> Table:
        """Return the cases with the model's columns. `matching` counts what the history lacked."""
        if self.are_cases_the_log:
            self._log = self._open_log(raw, raw)
            raw = replace(self._log.list_cases(), findings=self._about_log(raw))
        elif self.log_table and not self._log:
            self._log = self._open_log(self.log_table, raw)
        elif not self.log_table:
            self._require_summaries(raw)
        summarised = self._log.history.names if self._log else []
        raw.require([spec.name for spec in self._model.columns if spec.name not in summarised])
        return self.recipe.apply(raw, self._log, matching)

    def findings(self, matching: Matching) -> list[Finding]:
        """Return the findings about how the history was read and matched."""
        of_reading = self._about_log(self.log_table) if self.log_table else ()
        return [*of_reading, *(self._log.findings(matching) if self._log else ())]

    def make_whole(self, raw: Table) -> Table:
        """Return all the cases with the model's columns, and the findings about their history."""
        matching = Matching()
        table = self.make(raw, matching)
        return replace(table, findings=(*table.findings, *self.findings(matching)))

    def _about_log(self, log: Table) -> tuple[Finding, ...]:
        """Return those findings from reading a log that concern the columns in use."""
        return tuple(findings_about(log.findings, [spec.name for spec in self.recipe.log_specs]))

    def _open_log(self, log: Table, cases: Table) -> Log:
        """Open a log with the summaries that the model needs, and any others that it allows."""
        recipe = self.recipe
        history = recipe.history
        needed = self._model.recipe.history
        assert history
        if self._as_of:
            history = history.as_of(
                self._as_of, [*cases.names, *(step.name for step in recipe.steps)]
            )
        elif history.moment_date:
            raise InputError(
                f"Say on which date these cases are decided (--as-of). In training it was "
                f"{history.moment_date}."
            )

        def can_be_made(summary: Summary) -> bool:
            origins = (
                recipe.origins(summary.column) if history.has_own_columns else [summary.column]
            )
            return not summary.column or log.has(*origins)

        required = needed.summaries if needed else ()
        summaries = (
            summary for summary in history.summaries if summary in required or can_be_made(summary)
        )
        return replace(recipe, history=replace(history, summaries=tuple(summaries))).open_log(log)

    def _require_summaries(self, raw: Table) -> None:
        """Raise InputError if cases that come without a history lack the summaries of one."""
        history = self._model.recipe.history
        if history is None or raw.has(*history.names):
            return
        if history.is_one_per_key:
            raise InputError(
                f"This model decides once for each {quote(history.key)} of a log, from its rows "
                "before a date. Say which date (--as-of)."
            )
        which = "earlier cases" if history.is_own else "a second table"
        raise InputError(
            f"This model needs {listing(history.names)}, which it makes from {which}. Give the "
            f"file that has {listing(self._model.recipe.history_origins)} (--history)."
        )


def open_maker(
    model: Model, files: CaseFiles, runner: Runner, with_outcomes: bool = False
) -> CaseMaker:
    """Read the history, if there is one, and return what makes the columns from it."""
    maker = CaseMaker(model, files.as_of, files.history is not None, with_outcomes)
    if files.history and maker.recipe.history:
        maker.use_history(_read_history(files, maker.recipe, runner))
    return maker


def suggest_moment(model: Model, files: CaseFiles, runner: Runner, with_outcomes: bool) -> str:
    """Suggest the date of deciding: after the history's last row, or before its last outcomes."""
    recipe = model.predictor.recipe if with_outcomes else model.recipe
    assert recipe.history
    if files.history:
        log = _read_history(files, recipe, runner)
    else:
        log = read_table(files.cases, runner, recipe.log_specs, files.reading)
    dated = replace(recipe, history=replace(recipe.history, summaries=()))
    days = recipe.history.outcome_days if with_outcomes else 0
    return iso_date(np.floor(dated.open_log(log).span[1]) + 1 - days)


def _read_history(files: CaseFiles, recipe: Recipe, runner: Runner) -> Table:
    if isinstance(files.history, Path):
        return read_table(files.history, runner, recipe.log_specs, files.history_reading)
    assert files.history
    return files.history


def open_cases(model: Model, files: CaseFiles, runner: Runner) -> Table:
    """Read all the cases, with every column that the model needs."""
    maker = open_maker(model, files, runner)
    return maker.make_whole(read_table(files.cases, runner, maker.specs, files.reading))


class CasePieces:
    """The cases of a file that need not fit in memory. They can be gone through more than once."""

    def __init__(self, model: Model, files: CaseFiles, runner: Runner) -> None:
        self._files = files
        self._runner = runner
        self._maker = maker = open_maker(model, files, runner)
        self.whole: Table | None = None  # if they come in one piece
        self.findings: list[Finding] = []  # about the history, once all pieces have been seen
        path = files.cases
        if (
            not isinstance(path, Path)
            or maker.are_cases_the_log
            or is_one_piece(path, files.reading)
        ):
            self.whole = maker.make_whole(read_table(path, runner, maker.specs, files.reading))

    def __iter__(self) -> Iterator[Table]:
        path = self._files.cases
        maker = self._maker
        if self.whole:
            yield self.whole
        elif isinstance(path, Path):
            matching = Matching()
            for piece in read_pieces(path, self._runner, maker.specs, self._files.reading):
                yield maker.make(piece, matching)
            self.findings[:] = maker.findings(matching)

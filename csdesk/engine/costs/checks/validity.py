"""Whether a cost table can be used with a table of data at all."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product

from csdesk.engine.base.findings import Finding, Fix, InputError, Severity
from csdesk.engine.base.wording import listing, percent, quote
from csdesk.engine.costs.editing import set_assumptions, transpose
from csdesk.engine.costs.effects import acted_for
from csdesk.engine.costs.table import SPEND, CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.recipe.expressions import Steps
from csdesk.engine.data.recipe.formula import Amount, Formula, Variable, column_tokens, operand_for
from csdesk.engine.data.recipe.lowering import Lowering
from csdesk.engine.data.recipe.sources import SourceColumn, learn_sources
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.table import Table

NO_EFFECT = "no_effect"
ACTED_UNMATCHED = "acted_unmatched"
_GREATEST_COST = 1e100  # so that sums of squares stay finite


def check_outcomes(table: CostTable, dataset: Dataset) -> list[Finding]:
    """Return an error unless the table's columns, or else its rows, name the classes."""
    if table.fits(dataset.classes) or table.is_transposed(dataset.classes):
        return []
    message = (
        f"The cost table's outcomes are {listing(table.outcomes)}, but the classes of "
        f"{quote(dataset.target)} are {listing(dataset.classes)}. Each class needs its own column."
    )
    return [Finding("outcomes_not_classes", Severity.ERROR, message)]


def report_transposed(table: CostTable) -> Finding:
    """Warn that a table is transposed, and offer to turn it.

    It is no error, since the names or the titles leave no doubt about what was meant.
    """
    clue = (
        "its file says that its rows are the actual"
        if table.rows_are_actual
        else "its rows are the"
    )
    message = (
        f"The cost table is transposed: {clue} classes. It is read the other way round, with "
        "its columns as the actions."
    )
    cells = tuple(product(table.actions, table.outcomes))
    fix = Fix("Transpose", transpose)
    return Finding("transposed", Severity.WARNING, message, (), cells, (fix,))


def check_assumptions(table: CostTable, dataset: Dataset | None) -> list[Finding]:
    """Return an error for each assumption that has no usable value or has a column's name."""
    faults = []
    for name in table.assumptions:
        try:
            variables = table.assumed(name).variables
        except InputError as error:
            faults.append(str(error))
            continue
        try:
            if dataset:
                _check_variables(variables, dataset)
        except InputError as error:
            faults.append(f"The assumption {quote(name)} must be a number or a column. {error}")
        if dataset and find_label(name, dataset.train.table.names):
            faults.append(
                f"{quote(name)} is both an assumption and a column. Rename the assumption."
            )
    return [Finding("bad_assumption", Severity.ERROR, fault) for fault in faults]


def with_assumed(table: CostTable, values: Iterable[tuple[str, str]]) -> CostTable:
    """Give a model's table other assumptions. They may read only the columns that it reads now."""
    changed = set_assumptions(table, values)
    faults = [finding.message for finding in check_assumptions(changed, None)]
    if faults:
        raise InputError(" ".join(faults))
    for name in changed.assumptions:
        known = {*table.assumed(name).variables, *table.columns}
        if not {*changed.assumed(name).variables} <= known:
            faults.append(
                f"The assumption {quote(name)} must be a number, such as 12 or 35%, or read only "
                f"what it reads now, and not be {quote(changed.assumptions[name])}."
            )
    if faults := faults or [finding.message for finding in check_cells(changed, None)]:
        raise InputError(" ".join(faults))
    return changed


def bind_sources(table: CostTable, data: Table) -> tuple[CostTable, list[Finding]]:
    """Tell the table about the columns that it reads, and warn of labels that no row has.

    A faulty cell is passed over, since `check_cells` reports it.
    """
    texts = [*chain.from_iterable(table.cells), *table.spend]
    texts += (effect.share for effect in table.effects)
    named = (
        name for text in (*texts, *table.assumptions.values()) for _, name in column_tokens(text)
    )
    names = (find_label(name, data.names) for name in named)
    columns = [data.column(name) for name in dict.fromkeys(names) if name]

    def lower_cells(sources: Sequence[SourceColumn], lowering: Lowering) -> None:
        bound = replace(table, sources=tuple(sources))
        for text in texts:
            with suppress(InputError):
                _lower(bound.formula(text), sources, lowering)

    sources, absent = learn_sources(columns, lower_cells)
    return replace(table, sources=sources), absent


def check_cells(table: CostTable, dataset: Dataset | None) -> list[Finding]:
    """Return the errors in the cells, the spends and the shares of the effects.

    Cells that have the same fault share one finding.
    """
    faults: dict[tuple[str, bool], list[tuple[str, str]]] = {}
    for row, action in enumerate(table.actions):
        texts = *table.cells[row], *table.spend[row : row + 1]
        for position, (outcome, text) in enumerate(
            zip((*table.outcomes, SPEND), texts, strict=False)
        ):
            is_spend = position == len(table.outcomes)
            try:
                _check_formula(table.formula(text), table.sources, dataset, is_spend)
            except InputError as error:
                faults.setdefault((str(error), is_spend), []).append((action, outcome))
    cell_errors = [
        Finding(
            "bad_formula",
            Severity.ERROR,
            f"{_locate(cells, is_spend)}: {fault}",
            cells=tuple(cells),
        )
        for (fault, is_spend), cells in faults.items()
    ]
    return [*cell_errors, *_check_shares(table, dataset)]


def _check_shares(table: CostTable, dataset: Dataset | None) -> Iterator[Finding]:
    for effect in table.effects:
        try:
            share = table.formula(effect.share)
            _check_formula(share, table.sources, dataset, is_spend=False)
            if not 0 <= (share.constant or 0) <= 1:
                raise InputError(f"A share is from 0% to 100%, not {percent(share.constant or 0)}.")
        except InputError as error:
            message = f"The effect of {quote(effect.action)}: {error}"
            yield Finding("bad_effect", Severity.ERROR, message)


def check_campaign(table: CostTable, dataset: Dataset) -> list[Finding]:
    """Check that a column of what was done is read by this table's actions and effects."""
    column = dataset.roles.column(Role.ACTED)
    acted = dataset.shaping.acted
    if column is None:
        return []
    if not table.effects:
        message = (
            f"{quote(column)} records what was done, but no action of the cost table changes the "
            "outcome. Give it an effect, which in a cost file is a row such as "
            "“effect,offer,leaves,stays,measured”. If the actions change no outcome, take that "
            "column as today's decisions (--today)."
        )
        return [Finding(NO_EFFECT, Severity.ERROR, message)]
    if acted != acted_for(table, column, acted.mapped):
        message = f"Say which action each label of {quote(column)} is."
        return [Finding(ACTED_UNMATCHED, Severity.ERROR, message)]
    return []


def _lower(formula: Formula, sources: Sequence[SourceColumn], lowering: Lowering) -> None:
    """Turn a formula into arithmetic, which raises InputError if its types do not fit."""
    formula.lower_to_number(lambda variable: operand_for(variable, "value", sources), lowering)


def _check_formula(
    formula: Formula, sources: Sequence[SourceColumn], dataset: Dataset | None, is_spend: bool
) -> None:
    """Raise InputError if a formula cannot serve as a cost, or as a spend if `is_spend`."""
    if dataset:
        _check_variables(formula.variables, dataset)
    _lower(formula, sources, Lowering(Steps()))  # which checks the types
    if math.isnan(formula.constant or 0):
        raise InputError("The formula has no finite value. Does it divide by zero?")
    if abs(formula.constant or 0) > _GREATEST_COST:
        raise InputError("The amount is too large to calculate with.")
    if is_spend and formula.variables != formula.columns:
        raise InputError("What an action spends must be known when deciding, and not estimated.")


def _check_variables(variables: Sequence[Variable], dataset: Dataset) -> None:
    """Raise InputError if a variable is the target, is absent, or is an amount without numbers."""
    for variable in variables:
        name = variable.column if isinstance(variable, Amount) else variable
        if dataset.train.table.column(name).name == dataset.target:
            raise InputError(f"{quote(name)} is the outcome, which is not known when deciding.")
        for cases in filter(None, (dataset.train, dataset.test)):
            # Only the InputError of a failed look-up is wanted.
            if isinstance(variable, Amount):
                cases.table.numbers(name)
            else:
                cases.table.column(name)


def _locate(cells: list[tuple[str, str]], is_spend: bool) -> str:
    """Name the first of these cells, and say how many more there are."""
    action, outcome = cells[0]
    others = f" (and {len(cells) - 1} more)" if len(cells) > 1 else ""
    place = "its spend" if is_spend else f"outcome {quote(outcome)}"
    return f"Action {quote(action)}, {place}{others}"

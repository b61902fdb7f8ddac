"""Whether a cost table can be used with a table of data at all."""

import math
from itertools import product

from csdesk.engine.base.findings import Finding, Fix, InputError, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.costs.editing import transpose
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.formula import parse_formula

_GREATEST_COST = 1e100  # so that sums of squares stay finite


def check_outcomes(table: CostTable, dataset: Dataset) -> list[Finding]:
    if table.fits(dataset.classes) or table.is_transposed(dataset.classes):
        return []
    message = (
        f"The cost table's outcomes are {listing(table.outcomes)}, but the classes of "
        f"{quote(dataset.target)} are {listing(dataset.classes)}. Each class needs its own column."
    )
    return [Finding("outcomes_not_classes", Severity.ERROR, message)]


def report_transposed(table: CostTable, dataset: Dataset) -> Finding:
    """Only a warning, since the names leave no doubt about what was meant."""
    message = (
        f"The cost table is transposed: its rows are the classes of {quote(dataset.target)}. "
        f"It is read the other way round, with {listing(table.outcomes)} as the actions."
    )
    cells = tuple(product(table.actions, table.outcomes))
    fix = Fix("Transpose", transpose)
    return Finding("transposed", Severity.WARNING, message, (), cells, (fix,))


def check_cells(table: CostTable, dataset: Dataset | None) -> list[Finding]:
    """One finding for each kind of fault, with all the cells that have it."""
    faults: dict[str, list[tuple[str, str]]] = {}
    for action, row in zip(table.actions, table.cells, strict=True):
        for outcome, text in zip(table.outcomes, row, strict=True):
            try:
                _check_cell(text, dataset)
            except InputError as error:
                faults.setdefault(str(error), []).append((action, outcome))
    return [
        Finding("bad_formula", Severity.ERROR, f"{_locate(cells)}: {fault}", cells=tuple(cells))
        for fault, cells in faults.items()
    ]


def _check_cell(text: str, dataset: Dataset | None) -> None:
    formula = parse_formula(text)
    if math.isnan(formula.constant or 0):
        raise InputError("The formula has no finite value. Does it divide by zero?")
    if abs(formula.constant or 0) > _GREATEST_COST:
        raise InputError("The amount is too large to calculate with.")
    if dataset is None:
        return
    for name in formula.columns:
        if dataset.train.table.column(name).name == dataset.target:
            raise InputError(f"{quote(name)} is the outcome, which is not known when deciding.")
        dataset.train.table.numbers(name)
        if dataset.test:
            dataset.test.table.numbers(name)


def _locate(cells: list[tuple[str, str]]) -> str:
    action, outcome = cells[0]
    others = f" (and {len(cells) - 1} more)" if len(cells) > 1 else ""
    return f"Action {quote(action)}, outcome {quote(outcome)}{others}"

"""The faults that stop a cost table from being used with a table of data."""

import numpy as np

from csdesk.engine.costs.formula import parse_formula
from csdesk.engine.costs.table import CostTable, names_the_classes
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.findings import Finding, InputError, Severity
from csdesk.engine.wording import listing, quote


def check_outcomes(table: CostTable, dataset: Dataset) -> list[Finding]:
    if table.fits(dataset.classes):
        return []
    message = (
        f"The cost table's outcomes are {listing(table.outcomes)}, but the classes of "
        f"{quote(dataset.target)} are {listing(dataset.classes)}."
    )
    if names_the_classes(table.actions, dataset.classes):
        message += " The table is transposed: actions go in the rows and outcomes in the columns."
        return [Finding("transposed", Severity.ERROR, message)]
    message += " Name one column after each class."
    return [Finding("outcomes_not_classes", Severity.ERROR, message)]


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
    if not formula.columns and np.isnan(formula.evaluate(lambda _: np.empty(0))).any():
        raise InputError("The formula has no finite value. Does it divide by zero?")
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

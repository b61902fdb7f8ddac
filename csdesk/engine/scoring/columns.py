"""The columns of a scored file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.recipe.formula import Amount
from csdesk.engine.data.tables.cells import Cells
from csdesk.engine.data.tables.labels import unique_name
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Table
from csdesk.engine.model.policy import Decisions

INPUT = "_input"  # after the name of an input, where an added column has that name


def scored_frame(
    table: Table, decisions: Decisions, record: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Return the cases with their decisions, and after those any record of a control group."""
    costs = decisions.rule.table
    added = {
        "decision": name_actions(decisions),
        **{
            f"p_{name}": decisions.probabilities[:, column]
            for column, name in enumerate(costs.outcomes)
        },
        **{
            f"cost_{name}": decisions.expected_costs[:, row]
            for row, name in enumerate(costs.actions)
        },
        **{name_estimate(amount, costs): values for amount, values in decisions.estimates.items()},
        "flags": join_flags(decisions.flags, table.rows),
        **(record or {}),
    }
    columns = table.shown_columns
    names = input_names([column.name for column in columns], list(added))
    inputs = {name: _written(column) for name, column in zip(names, columns, strict=True)}
    return pd.DataFrame(inputs | added)


def _written(column: Column) -> "pd.Series[Any]":
    """Return the user's own cells as text, and computed numbers as numbers."""
    if column.text is None and column.type is ColumnType.NUMBER:
        return pd.Series(pd.arrays.FloatingArray(column.values, np.isnan(column.values)))
    return column.cells


def input_names(names: list[str], added: list[str]) -> list[str]:
    """Return the input's names, with a suffix on each that an added column needs."""
    kept: list[str] = []
    for name in names:
        kept.append(unique_name(name + INPUT, [*names, *added, *kept]) if name in added else name)
    return kept


def name_actions(decisions: Decisions) -> Cells:
    """Return the name of each case's action, or an empty text if it is undecided."""
    names = pd.Series([*decisions.rule.table.actions, ""], dtype="str")  # UNDECIDED is -1, the last
    return names.take(decisions.actions).reset_index(drop=True)


def name_estimate(estimated: Amount, costs: CostTable) -> str:
    """Name the column of an estimate, with its outcome if it is estimated under several."""
    is_only = [amount.column for amount in costs.amounts].count(estimated.column) == 1
    return f"expected_{estimated.column}" + ("" if is_only else f"_{estimated.outcome}")


def join_flags(flags: dict[str, Bools], rows: int) -> Cells:
    """Return one text for each row, with its flags parted by semicolons."""
    joined = pd.Series("", index=pd.RangeIndex(rows), dtype="str")
    for flag, flagged in flags.items():
        joined[flagged] += f"; {flag}"
    return joined.str.removeprefix("; ")

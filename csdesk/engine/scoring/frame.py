"""The scored file: the user's own cells, then the decision and its reasons."""

import pandas as pd

from csdesk.engine.base.arrays import Bools
from csdesk.engine.data.tables.labels import unique_name
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.policy import Decisions


def scored_frame(table: Table, decisions: Decisions) -> pd.DataFrame:
    costs = decisions.rule.table
    choices = pd.Series([*costs.actions, ""], dtype="str")  # UNDECIDED is -1, the last
    added = {
        "decision": choices.take(decisions.actions).reset_index(drop=True),
        **{f"p_{name}": decisions.probabilities[:, at] for at, name in enumerate(costs.outcomes)},
        **{
            f"cost_{name}": decisions.expected_costs[:, at] for at, name in enumerate(costs.actions)
        },
        "flags": _join_flags(decisions.flags, table.rows),
    }
    own: dict[str, object] = {}
    for column in table.columns:
        name = column.name
        if name in added:
            name = unique_name(f"{name}_input", [*table.names, *added, *own])
        own[name] = column.cells
    return pd.DataFrame(own | added)


def _join_flags(flags: dict[str, Bools], rows: int) -> "pd.Series[str]":
    joined = pd.Series([""] * rows, dtype="str")
    for flag, flagged in flags.items():
        joined[flagged] += f"; {flag}"
    return joined.str.removeprefix("; ")

"""The scored CSV file: the user's own cells, then the decision and its reasons."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from csdesk.engine.arrays import Bools
from csdesk.engine.data.guarding import guard
from csdesk.engine.data.reading import unique_name
from csdesk.engine.data.table import Table
from csdesk.engine.files import write_atomically
from csdesk.engine.model import Decisions
from csdesk.engine.runner import Runner, row_blocks


def write_scored(pieces: Iterable[tuple[Table, Decisions]], path: Path, runner: Runner) -> None:
    with write_atomically(path) as file:
        for table, decisions in pieces:
            frame = _scored_frame(table, decisions)
            for block in row_blocks(len(frame)):
                runner.stop_if_cancelled()
                # With this line ending, a lone carriage return in a cell is quoted too.
                text = frame.iloc[block].to_csv(
                    index=False, header=file.tell() == 0, lineterminator="\r\n"
                )
                file.write(text.encode())


def _scored_frame(table: Table, decisions: Decisions) -> pd.DataFrame:
    costs = decisions.rule.table
    choices = guard(pd.Series([*costs.actions, ""], dtype="str"))  # UNDECIDED is -1, the last
    added = {
        "decision": choices.to_numpy()[decisions.actions],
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
        own[name] = guard(column.cells)
    frame = pd.DataFrame(own | added)
    return frame.set_axis(guard(pd.Series(frame.columns, dtype="str")), axis="columns")


def _join_flags(flags: dict[str, Bools], rows: int) -> "pd.Series[str]":
    joined = pd.Series([""] * rows, dtype="str")
    for flag, flagged in flags.items():
        joined[flagged] += f"; {flag}"
    return joined.str.removeprefix("; ")

"""The figures of the Prune step as CSV, for plotting elsewhere."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from csdesk.engine.base.files import write_bytes
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.selection.size_curve import SizeCurve
from csdesk.engine.selection.tradeoff import Tradeoff


def write_tradeoff(tradeoff: Tradeoff, file: Path) -> None:
    """Write each candidate's size, accuracy and saving as CSV.

    The standard errors are those of the gaps from the full forest.
    """
    columns: dict[str, object] = {
        "family": [str(candidate.family) for candidate in tradeoff.candidates],
        "leaves": tradeoff.leaves,
        "bytes": [candidate.bytes for candidate in tradeoff.candidates],
    }
    for name, means in (("accuracy", tradeoff.accuracy), ("saving", tradeoff.saving)):
        columns |= {name: means.values, f"{name}_standard_error": means.errors[0]}
    write_bytes(pd.DataFrame(columns).to_csv(index=False).encode(), file)


def write_path(explored: SizeCurve, others: Mapping[str, Losses], file: Path) -> None:
    """Write each step of the pruning path as CSV. `others` has its losses on further rows."""
    path = explored.path
    columns: dict[str, object] = {
        "curve": "path",
        "alpha": path.alphas,
        "leaves": path.leaves,
        "bytes": explored.bytes,
    }
    prefixed = {f"{name}_": losses for name, losses in others.items()}
    for rows, losses in ({"": path.losses} | prefixed).items():
        for loss in Loss:
            columns[f"{rows}{loss}"] = losses.means[loss]
            columns[f"{rows}{loss}_standard_error"] = losses.standard_errors[loss]
        columns[f"{rows}changed_decisions"] = losses.changed
    write_bytes(pd.DataFrame(columns).to_csv(index=False).encode(), file)

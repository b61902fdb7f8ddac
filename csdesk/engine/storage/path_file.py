"""A pruning path as CSV, for plotting elsewhere."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from csdesk.engine.arrays import Ints
from csdesk.engine.files import write_bytes
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.pruning.path import PruningPath


def write_path(path: PruningPath, sizes: Ints, others: Mapping[str, Losses], file: Path) -> None:
    """`others` are the losses on further rows, by the name that their columns start with."""
    columns: dict[str, object] = {"alpha": path.alphas, "leaves": path.leaves, "bytes": sizes}
    prefixed = {f"{name}_": losses for name, losses in others.items()}
    for rows, losses in ({"": path.losses} | prefixed).items():
        for loss in Loss:
            columns[f"{rows}{loss}"] = losses.means[loss]
            columns[f"{rows}{loss}_standard_error"] = losses.standard_errors[loss]
        columns[f"{rows}changed_decisions"] = losses.changed
    write_bytes(pd.DataFrame(columns).to_csv(index=False).encode(), file)

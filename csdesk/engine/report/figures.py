"""A pruning path as CSV, for plotting elsewhere."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from csdesk.engine.base.files import write_bytes
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.selection.size_curve import Point, SizeCurve


def write_path(
    explored: SizeCurve,
    others: Mapping[str, Losses],
    candidates: Mapping[str, Sequence[Point]],
    file: Path,
) -> None:
    """Write the path and the candidates. `others` are the path's losses on further rows."""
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
    points = [
        {
            "curve": name,
            "leaves": each.leaves,
            "bytes": each.bytes,
            "changed_decisions": each.changed,
        }
        | {str(loss): value for loss, value in each.losses.items()}
        for name, own in candidates.items()
        for each in own
    ]
    write_bytes(
        pd.concat([pd.DataFrame(columns), pd.DataFrame(points)]).to_csv(index=False).encode(), file
    )

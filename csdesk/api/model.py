"""A model for Python programs."""

from os import PathLike
from pathlib import Path

import pandas as pd

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.model import model as engine
from csdesk.engine.pipeline import workflow
from csdesk.engine.scoring.files import decide_batch
from csdesk.engine.scoring.frame import scored_frame


class Model:
    """Get one from `load_model` or `prune_forest`."""

    def __init__(self, inner: engine.Model) -> None:
        self._inner = inner

    @property
    def columns(self) -> list[str]:
        """Those that `decide` needs."""
        return [spec.name for spec in self._inner.columns]

    @property
    def classes(self) -> list[str]:
        return list(self._inner.classes)

    @property
    def actions(self) -> list[str]:
        return list(self._inner.rule.table.actions)

    @property
    def leaves(self) -> int:
        return self._inner.forest.leaves

    def decide(self, cases: pd.DataFrame) -> pd.DataFrame:
        """`decision`, `p_<class>`, `cost_<action>` and `flags`, under the index of the cases.

        They are one batch for the model's limit, if it has one.
        """
        table = table_from_frame("the DataFrame", cases, Runner(), self._inner.columns)
        scored = scored_frame(table, decide_batch(self._inner, table, Runner()))
        return scored.iloc[:, len(table.columns) :].set_axis(cases.index)

    def save(self, path: str | PathLike[str]) -> None:
        workflow.save_model(self._inner, Path(path))


def load_model(path: str | PathLike[str]) -> Model:
    return Model(workflow.load_model(Path(path)))

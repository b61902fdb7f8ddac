"""A model for Python programs."""

import warnings
from os import PathLike
from pathlib import Path

import pandas as pd

from csdesk.engine.base.findings import InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.scoring.batch import Batch
from csdesk.engine.scoring.columns import scored_frame
from csdesk.engine.scoring.opening import CaseMaker
from csdesk.engine.storage import model_file
from csdesk.engine.storage.model_file import SavedModel


class Model:
    """A trained model with its costs. Get one from `load_model` or `prune_forest`."""

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved
        self._inner = saved.model

    @property
    def columns(self) -> list[str]:
        """The columns that `decide` needs. It can make those that summarise a history itself."""
        return [spec.name for spec in self._inner.columns]

    @property
    def classes(self) -> list[str]:
        """The outcomes whose probabilities the model gives."""
        return list(self._inner.predictor.classes)

    @property
    def actions(self) -> list[str]:
        """The actions that the model chooses among."""
        return list(self._inner.costs.actions)

    @property
    def leaves(self) -> int:
        """The forest's size, as its number of leaves."""
        return self._inner.predictor.forest.leaves

    def decide(
        self, cases: pd.DataFrame, *, history: pd.DataFrame | None = None, as_of: str | None = None
    ) -> pd.DataFrame:
        """Decide the cases, and return a DataFrame under their index.

        Its columns are `decision`, `p_<class>`, `cost_<action>` and `flags`.

        The cases are one batch for the model's limits, if it has any. What `csdesk score` warns of
        is given as a `UserWarning`. A model that summarises a history takes `history` and `as_of`
        as `csdesk score` takes those options. If it makes one case for each key of a log, the
        result is indexed by the key.
        """
        if not isinstance(cases, pd.DataFrame):
            raise InputError(f"The cases must be a DataFrame with {listing(self.columns)}.")
        maker = CaseMaker(self._inner, str(as_of or ""), has_history=history is not None)
        if history is not None and maker.recipe.history:
            maker.use_history(
                table_from_frame("the history", history, Runner(), maker.recipe.log_specs)
            )
        table = maker.make_whole(table_from_frame("the DataFrame", cases, Runner(), maker.specs))
        keys = table.columns[0]
        index = pd.Index(keys.cells, name=keys.name) if maker.are_cases_the_log else cases.index
        batch = Batch(self._inner)
        scored = scored_frame(table, batch.decide(table, Runner()).decisions)
        for finding in batch.findings():
            if finding.severity is Severity.WARNING:
                warnings.warn(finding.message_without_options, stacklevel=2)
        return scored.iloc[:, len(table.shown_columns) :].set_axis(index)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `load_model`, the commands and the window can open."""
        model_file.save_model(self._saved, as_path(path, "path"))


def load_model(path: str | PathLike[str]) -> Model:
    """Read the model in a model file or a project file."""
    return Model(model_file.load_model(as_path(path, "path")))


def as_path(value: object, argument: str) -> Path:
    """Return the value as a path, or raise an `InputError` that names the `argument`."""
    if not isinstance(value, str | PathLike):
        raise InputError(f"{argument} must be the name of a file, not a {type(value).__name__}.")
    return Path(value)

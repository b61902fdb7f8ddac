"""The .csmodel file."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.drift import Profile
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.evaluation.card import Dossier
from csdesk.engine.evaluation.summary import Evaluation
from csdesk.engine.forest.flat import Forest
from csdesk.engine.model.calibration import Calibrate, Calibration, Isotonic, Sigmoid
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.model import Model
from csdesk.engine.model.population import Population
from csdesk.engine.storage.archive import Format, Members, read_archive, write_archive
from csdesk.engine.storage.documents import restore
from csdesk.engine.storage.forest_arrays import forest_arrays, pack_forest, unpack_forest
from csdesk.engine.storage.model_checks import check_model

MODEL_SUFFIX = ".csmodel"

_FORMAT = Format("model", version=1)
_BYTES_PER_PROFILE = 70
_OVERHEAD_BYTES = 1750  # the zip headers, and the document apart from its names
_ENTRIES_SAMPLED = 20_000


def save_model(model: Model, path: Path) -> None:
    write_archive(pack_model(model), path)


def pack_model(model: Model) -> Members:
    return _FORMAT.pack(_to_document(model)) | pack_forest(model.forest, "forest")


def estimate_bytes(forest: Forest, features: Sequence[Feature]) -> int:
    """About the size of a model file with this forest, from compressing the start of each array."""
    names = json.dumps([(each.spec.name, each.levels) for each in features], ensure_ascii=False)
    size = float(
        _OVERHEAD_BYTES + _BYTES_PER_PROFILE * len(features) + len(zlib.compress(names.encode()))
    )
    for array in forest_arrays(forest).values():
        sample = array[:_ENTRIES_SAMPLED]
        size += len(zlib.compress(sample.tobytes())) * len(array) / max(len(sample), 1)
    return round(size)


def load_model(path: Path) -> Model:
    """From a model file, or from a project that was saved with a result."""
    members = read_archive(path, prefixes=(_FORMAT.document, "forest/", "project.json"))
    if members.keys() == {"project.json"}:
        raise InputError(
            f"The project {quote(path.name)} has no model: it was saved before the Decide step "
            "had a result."
        )
    with _FORMAT.unpack(members, path) as document:
        model = _from_document(document, members)
        check_model(model)
        return model


def _to_document(model: Model) -> dict[str, object]:
    rule, features = model.rule, zip(model.features, model.profiles, strict=True)
    return {
        "target": model.target,
        "features": [
            asdict(each.spec) | {"levels": each.levels, "part": each.part} | asdict(profile)
            for each, profile in features
        ],
        "cost_columns": [asdict(spec) for spec in model.cost_columns],
        "costs": asdict(rule.table),
        "right_actions": rule.right_actions,
        "class_priority": rule.class_priority,
        "action_priority": rule.action_priority,
        "smoothing": model.forest.smoothing,
        "refitted": model.forest.scores is not None,
        "calibration": model.calibration
        and {"method": type(model.calibration).__name__.lower()} | asdict(model.calibration),
        "population": model.population and asdict(model.population),
        "limit": model.limit and asdict(model.limit),
        "unpruned_leaves": model.unpruned_leaves,
        "training_rows": model.training_rows,
        "evaluation": asdict(model.evaluation),
        "dossier": model.dossier and asdict(model.dossier),
    }


def _from_document(document: dict[str, Any], members: Members) -> Model:
    rule = restore(CostRule, document | {"table": document["costs"]})
    features = document["features"]
    return Model(
        restore(str, document["target"]),
        tuple(restore(Feature, each | {"spec": each}) for each in features),
        restore(tuple[ColumnSpec, ...], document["cost_columns"]),
        unpack_forest(
            members,
            "forest",
            len(rule.table.outcomes),
            restore(float, document["smoothing"]),
            restore(bool, document["refitted"]),
        ),
        _calibration(document["calibration"]),
        restore(Population | None, document["population"]),
        rule,
        restore(Limit | None, document["limit"]),
        restore(int, document["unpruned_leaves"]),
        restore(int, document["training_rows"]),
        restore(tuple[Profile, ...], features),
        restore(Evaluation, document["evaluation"]),
        restore(Dossier | None, document["dossier"]),
    )


def _calibration(entry: dict[str, Any] | None) -> Calibration:
    kinds = {Calibrate.SIGMOID: Sigmoid, Calibrate.ISOTONIC: Isotonic}
    if entry is None:
        return None
    if entry["method"] not in kinds:
        raise ValueError("its calibration is of an unknown kind.")
    return cast(Calibration, restore(kinds[entry["method"]], entry))

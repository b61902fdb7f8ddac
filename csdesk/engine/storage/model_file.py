"""The .csmodel file: a zip archive of one JSON document and plain arrays."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.drift import Profile
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.table import ColumnSpec
from csdesk.engine.decisions.calibration import Calibrate, Calibration, Isotonic, Sigmoid
from csdesk.engine.decisions.dossier import Dossier
from csdesk.engine.decisions.evaluation import Evaluation
from csdesk.engine.decisions.limits import Limit
from csdesk.engine.decisions.population import Population
from csdesk.engine.files import read_bytes, write_atomically
from csdesk.engine.findings import InputError
from csdesk.engine.forest.flat import Forest, Splits
from csdesk.engine.model import Model
from csdesk.engine.storage.documents import restore
from csdesk.engine.storage.model_checks import check_model
from csdesk.engine.wording import quote

MODEL_SUFFIX = ".csmodel"
FORMAT_VERSION = 1

_FORMAT = "csdesk model"
_DOCUMENT = "model.json"
_ARRAY_TYPES = {
    "tree_starts": "<i4",
    "feature": "<i4",
    "right": "<i4",
    "threshold": "<f8",
    "missing_left": "?",
    "category_set": "<i4",
    "set_starts": "<i4",
    "set_bits": "u1",
    "class_weights": "<f8",
    "alphas": "<f8",
    "scores": "<f8",
}
_BYTES_PER_PROFILE = 70
_OVERHEAD_BYTES = 1750  # the zip headers, and the document apart from its names
_ENTRIES_SAMPLED = 20_000
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def save_model(model: Model, path: Path) -> None:
    members = {_DOCUMENT: json.dumps(_to_document(model), indent=1, ensure_ascii=False).encode()}
    members |= {name: array.tobytes() for name, array in _arrays(model.forest).items()}
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            # A ZipInfo carries no clock time, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def estimate_bytes(forest: Forest, features: Sequence[Feature]) -> int:
    """About the size of a model file with this forest, from compressing the start of each array."""
    names = json.dumps([(each.spec.name, each.levels) for each in features], ensure_ascii=False)
    size = float(
        _OVERHEAD_BYTES + _BYTES_PER_PROFILE * len(features) + len(zlib.compress(names.encode()))
    )
    for array in _arrays(forest).values():
        sample = array[:_ENTRIES_SAMPLED]
        size += len(zlib.compress(sample.tobytes())) * len(array) / max(len(sample), 1)
    return round(size)


def load_model(path: Path) -> Model:
    name = quote(path.name)
    content = read_bytes(path)
    if not content:
        raise InputError(f"{name} is empty.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {member: archive.read(member) for member in archive.namelist()}
        document = json.loads(members[_DOCUMENT])
        version = document["version"] if document["format"] == _FORMAT else None
    except (*_UNREADABLE, KeyError, TypeError):
        version = None
    if not isinstance(version, int):
        raise InputError(f"{name} is not a csdesk model, or it is damaged.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} was saved by a newer csdesk, in format {version}. Update csdesk to open it."
        )
    try:
        model = _from_document(document, members)
        check_model(model)
    except KeyError as error:
        raise InputError(f"{name} is damaged: it lacks {error}.") from None
    except (InputError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{name} is damaged: {error}") from None
    return model


def _arrays(forest: Forest) -> dict[str, NDArray[Any]]:
    arrays = vars(forest) | forest.splits._asdict()
    return {
        f"forest/{name}": arrays[name].astype(dtype, copy=False)
        for name, dtype in _ARRAY_TYPES.items()
        if arrays[name] is not None
    }


def _to_document(model: Model) -> dict[str, object]:
    rule, features = model.rule, zip(model.features, model.profiles, strict=True)
    return {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "target": model.target,
        "features": [
            asdict(each.spec) | {"levels": each.levels, "part": each.part} | asdict(profile)
            for each, profile in features
        ],
        "cost_columns": [asdict(spec) for spec in model.cost_columns],
        "costs": asdict(rule.table) | {"no_cashflow": sorted(rule.table.no_cashflow)},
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


def _from_document(document: dict[str, Any], members: dict[str, bytes]) -> Model:
    rule, features = (
        restore(CostRule, document | {"table": document["costs"]}),
        document["features"],
    )
    return Model(
        restore(str, document["target"]),
        tuple(restore(Feature, each | {"spec": each}) for each in features),
        restore(tuple[ColumnSpec, ...], document["cost_columns"]),
        _forest(members, len(rule.table.outcomes), document),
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


def _forest(members: dict[str, bytes], classes: int, document: dict[str, Any]) -> Forest:
    arrays: dict[str, Any] = {
        # Converting gives a writable array in native byte order, as the kernels expect.
        name: np.frombuffer(members[f"forest/{name}"], dtype).astype(np.dtype(dtype).type)
        for name, dtype in _ARRAY_TYPES.items()
        if name != "scores" or document["refitted"]
    }
    return Forest(
        arrays["tree_starts"],
        Splits(*(arrays[name] for name in Splits._fields)),
        arrays["class_weights"].reshape(-1, classes),
        arrays["alphas"],
        float(document["smoothing"]),
        arrays["scores"].reshape(-1, 1 if classes == 2 else classes)
        if "scores" in arrays
        else None,
    )

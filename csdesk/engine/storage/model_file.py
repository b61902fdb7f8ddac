"""The .csmodel file, and the forests and predictors that projects store in the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.amounts import AmountForest
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.drift import Profile
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.recipe.formula import Amount
from csdesk.engine.data.recipe.recipe import Recipe
from csdesk.engine.data.roles import Role
from csdesk.engine.data.shaping import Shaping
from csdesk.engine.data.sketch import Sketch
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.forest.flat import Forest, Splits
from csdesk.engine.model.allocation.turns import TurnTerm
from csdesk.engine.model.calibration import Calibration, Isotonic, Sigmoid
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.model import Model, Predictor
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.population import Population
from csdesk.engine.model.threshold import Threshold
from csdesk.engine.selection.spec import Template
from csdesk.engine.storage import schema
from csdesk.engine.storage.archive import (
    MODEL_MEMBERS,
    Members,
    as_array,
    as_member,
    convert,
    pack_document,
    read_archive,
    reporting_damage,
    unpack_document,
    write_archive,
)
from csdesk.engine.storage.validation import (
    check_card,
    check_forest,
    check_policy,
    check_predictor,
    check_recipe,
    check_turns,
)

MODEL_SUFFIX = ".csmodel"
SCORE_FOREST = schema.Forest(smoothing=0.0, is_refitted=True)  # a forest whose leaves hold scores

_FOREST_ARRAYS = {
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


@dataclass(frozen=True, eq=False)
class SavedModel:
    """All that a model file holds."""

    model: Model
    card: ModelCard
    template: Template | None = None  # None if csdesk did not grow the forest

    @property
    def roles(self) -> Mapping[str, Role]:
        """The role of each column in training. It is empty if there is no template."""
        return self.template.roles if self.template else {}


def save_model(saved: SavedModel, path: Path) -> None:
    write_archive(pack_model(saved.model, saved.card, saved.template), path)


def load_model(path: Path) -> SavedModel:
    """Open a model file, or the model of a project that was saved with a result."""
    return unpack_saved_model(read_archive(path, prefixes=MODEL_MEMBERS), path.name)


def unpack_saved_model(members: Members, name: str) -> SavedModel:
    """Return the model, card and template in the members of the file with this name."""
    if members.keys() == {"project.json"}:
        raise InputError(
            f"The project {quote(name)} has no model: it was saved before the Decide step "
            "had a result."
        )
    document = unpack_document("model", schema.Model, members, name)
    with reporting_damage(name):
        model = unpack_model(document, members)
        card = convert(document.card, ModelCard)
        check_card(card, model.costs)
        template = convert(document.template, Template) if document.template else None
    if template:
        template = replace(template, scenario=template.scenario.resolved_as(model.policy))
    return SavedModel(model, card, template)


def pack_model(
    model: Model, card: ModelCard | None = None, template: Template | None = None
) -> Members:
    """Return the members of a model file: its document and the arrays of its forests."""
    document = convert(vars(model) | {"card": card, "template": template}, schema.Model)
    members = pack_document("model", document) | pack_forest(model.predictor.forest, "forest")
    for at, amount in enumerate(model.policy.rule.amounts):
        members |= pack_forest(amount.forest, f"amounts/{at}")
    return members


def unpack_model(entry: schema.Model, members: Members) -> Model:
    """Build a model from its document and the members, and check that it is sound."""
    predictor = unpack_predictor(entry.predictor, members)
    stored = entry.policy
    amounts = tuple(
        AmountForest(
            convert(stored_amount.amount, Amount),
            unpack_forest(SCORE_FOREST, members, f"amounts/{at}", predictor.features, classes=1),
        )
        for at, stored_amount in enumerate(stored.rule.amounts)
    )
    ties = stored.rule.right_actions, stored.rule.class_priority, stored.rule.action_priority
    policy = Policy(
        rule=CostRule(convert(stored.rule.table, CostTable), *ties, amounts),
        columns=convert(stored.columns, tuple[ColumnSpec, ...]),
        population=convert(stored.population, Population) if stored.population else None,
        threshold=convert(stored.threshold, Threshold) if stored.threshold else None,
        limits=convert(stored.limits, tuple[Limit, ...]),
        batch=stored.batch,
        cutoffs=stored.cutoffs,
        deciles=stored.deciles,
        spans=stored.spans,
        turn_terms=convert(stored.turn_terms, tuple[TurnTerm, ...]),
        weight=stored.weight,
    )
    check_policy(policy, predictor.classes)
    model = Model(predictor, policy, convert(entry.names, Names))
    check_recipe(model)
    check_turns(model)
    return model


def unpack_predictor(entry: schema.Predictor, members: Members) -> Predictor:
    """Build a predictor from its entry and the members, and check that it is sound."""
    features = convert(entry.features, tuple[Feature, ...])
    forest = unpack_forest(entry.forest, members, "forest", features, len(entry.classes))
    calibration: Calibration = None
    if isinstance(entry.calibration, schema.Sigmoid):
        calibration = convert(entry.calibration, Sigmoid)
    elif entry.calibration:
        calibration = convert(entry.calibration, Isotonic)
    profiles = convert(entry.profiles, tuple[Profile, ...])
    shaping = convert(entry.shaping, Shaping)
    recipe = convert(entry.recipe, Recipe)
    sketch = convert(entry.sketch, Sketch)
    predictor = Predictor(
        target=entry.target,
        classes=entry.classes,
        features=features,
        forest=forest,
        calibration=calibration,
        profiles=profiles,
        training_rows=entry.training_rows,
        shaping=shaping,
        recipe=recipe,
        sketch=sketch,
    )
    check_predictor(predictor)
    return predictor


def pack_forest(forest: Forest, folder: str) -> Members:
    """Return a forest's arrays as members in this folder of the archive."""
    arrays = vars(forest) | forest.splits._asdict()
    return {
        f"{folder}/{name}": as_member(arrays[name], dtype)
        for name, dtype in _FOREST_ARRAYS.items()
        if arrays[name] is not None
    }


def unpack_forest(
    entry: schema.Forest, members: Members, folder: str, features: Sequence[Feature], classes: int
) -> Forest:
    """Build the forest in this folder of the archive, and check it against the features."""

    def array(name: str) -> Any:
        return as_array(members[f"{folder}/{name}"], _FOREST_ARRAYS[name])

    splits = Splits(*map(array, Splits._fields))
    scores = None
    weights = array("class_weights").reshape(-1, classes)
    if entry.is_refitted:
        scores = array("scores").reshape(-1, 1 if classes == 2 else classes)
    forest = Forest(array("tree_starts"), splits, weights, array("alphas"), entry.smoothing, scores)
    check_forest(forest, features)
    return forest

"""Gathering a model's dossier while its rows are still at hand."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version
from itertools import islice

import numpy as np

from csdesk.engine.analysis.explanation import price_columns
from csdesk.engine.analysis.reliability import reliability_bands
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.findings import Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import figure
from csdesk.engine.costs.review import CostReview
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.summary import describe_classes, describe_reading, describe_split
from csdesk.engine.data.tables.options import DETECT
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.assessment import open_assessment
from csdesk.engine.evaluation.card import Curve, Dossier
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import Predictions
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.path import PruningPath
from csdesk.engine.selection.options import Recipe
from csdesk.engine.selection.survey import Survey

_COLUMNS_LISTED = 10
_POINTS_KEPT = 60
SOFTWARE = ("csdesk", "numpy", "scipy", "scikit-learn")


def with_dossier(
    trial: Run,
    roles: Roles,
    review: CostReview,
    recipe: Recipe,
    reason: str,
    sizes: Survey | PruningPath | None,
    runner: Runner,
) -> Model:
    model, dataset, assessment = trial.model, trial.dataset, trial.assessment
    positive = model.rule.class_priority[0]
    is_judged = len(assessment.shares) > 0
    bands = reliability_bands(assessment, positive) if is_judged else []
    worth = price_columns(model, assessment, runner) if is_judged else {}
    findings = (*review.findings, *dataset.train.table.findings, *dataset.findings)
    warnings = (
        each for each in findings if each.severity is not Severity.NOTE and each not in trial.doubts
    )
    dossier = Dossier(
        rule=review.summary,
        reason=reason,
        doubts=tuple(each.message_without_options for each in trial.doubts),
        warnings=tuple(each.message_without_options for each in warnings),
        pruning=tuple(_curves(sizes, model.rule)),
        positive=model.classes[positive],
        reliability=_curve("similar cases", ((each.predicted, each.observed) for each in bands)),
        worth=dict(islice(worth.items(), _COLUMNS_LISTED)),
        facts=_facts(trial, roles, recipe),
    )
    return replace(model, dossier=dossier)


def fingerprint(table: Table) -> str:
    """Of what was read, so that it is the same however the file was saved."""
    digest = hashlib.sha256()
    for column in table.columns:
        digest.update(repr((column.name, column.levels)).encode())
        values = np.where(np.isnan(column.values), np.inf, column.values + 0.0)
        digest.update(values.astype("<f8").data)
    return digest.hexdigest()


def _curve(name: str, points: Iterable[tuple[float, float]]) -> Curve:
    kept = [(float(x), float(f"{y:.6g}")) for x, y in points if np.isfinite(y)]
    return Curve(name, tuple(x for x, _ in kept), tuple(y for _, y in kept))


def _curves(sizes: Survey | PruningPath | None, rule: CostRule) -> Iterator[Curve]:
    if isinstance(sizes, PruningPath):
        wanted = np.geomspace(sizes.leaves[0], sizes.leaves[-1], _POINTS_KEPT)
        steps = sorted(set(map(sizes.nearest_step, wanted)))
        costs = sizes.losses.means[Loss.COST]
        yield _curve("out of bag, not calibrated", ((sizes.leaves[at], costs[at]) for at in steps))
    elif sizes:
        for name, is_compact in (("pruned, held out", False), ("compact, held out", True)):
            own = (each for each in sizes.candidates if each.is_compact == is_compact)
            yield _curve(name, ((each.leaves, _cost(each.held_out, rule)) for each in own))


def _cost(predictions: Predictions, rule: CostRule) -> float:
    assessment = open_assessment(predictions, rule)
    return assessment.cost(assessment.actions) if len(assessment.actions) else np.nan


def _listed(settings: object, usual: object = None) -> str:
    """The fields that are set, and that differ from the usual ones if those are given."""
    return ", ".join(
        f"{name.replace('_', ' ')} {_spell(value)}"
        for name, value in vars(settings).items()
        if value not in (None, ())
        and value is not False
        and name not in ("settings", "seed")  # which have lines of their own
        and (usual is None or value != vars(usual)[name])
    )


def _spell(value: object, joint: str = " and ") -> str:
    """A tuple is a list of values, or of names that are each paired with one."""
    if isinstance(value, tuple):
        return joint.join(_spell(each, "=") for each in value)
    if value is True:
        return "on"
    return figure(value, "") if isinstance(value, float) else str(value)


def _facts(trial: Run, roles: Roles, recipe: Recipe) -> dict[str, str]:
    dataset, table = trial.dataset, trial.dataset.train.table
    second = dataset.test.table if dataset.test and dataset.test.table is not table else None
    facts = {
        "Data": f"{table.name}: {describe_reading(table)}",
        "Read with": _listed(table.reading, DETECT),
        "Fingerprint (SHA-256)": fingerprint(table),
        "Test file": f"{second.name}, {fingerprint(second)}" if second else "",
        "Classes": describe_classes(dataset),
        **{f"Role: {role}": ", ".join(roles.columns(role)) for role in Role},
        "Test rows": describe_split(dataset),
        "Options of growing": _listed(recipe.settings),
        "Options of pruning": _listed(recipe),
        "Seed": str(recipe.settings.seed),
        "Software": ", ".join(f"{each} {version(each)}" for each in SOFTWARE),
    }
    return {name: text for name, text in facts.items() if text}

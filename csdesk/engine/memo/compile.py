"""Gathering a model's dossier while its rows are still at hand."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version
from itertools import islice

import numpy as np

from csdesk.engine.costs.review import CostReview
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.options import DETECT
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.summary import describe_classes, describe_reading, describe_split
from csdesk.engine.data.table import Table
from csdesk.engine.decisions.dossier import Curve, Dossier
from csdesk.engine.decisions.ledger import open_ledger
from csdesk.engine.decisions.predictions import Predictions
from csdesk.engine.evidence.explanation import price_columns
from csdesk.engine.evidence.reliability import reliability_bands
from csdesk.engine.evidence.trial import Trial
from csdesk.engine.findings import Severity
from csdesk.engine.model import Model
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.path import PruningPath
from csdesk.engine.recommending.contest import Contest
from csdesk.engine.recommending.recipe import Recipe
from csdesk.engine.runner import Runner
from csdesk.engine.wording import figure

_COLUMNS_LISTED = 10
_POINTS_KEPT = 60
SOFTWARE = ("csdesk", "numpy", "scipy", "scikit-learn")


def with_dossier(
    trial: Trial,
    roles: Roles,
    review: CostReview,
    recipe: Recipe,
    reason: str,
    sizes: Contest | PruningPath | None,
    runner: Runner,
) -> Model:
    model, dataset, ledger = trial.model, trial.dataset, trial.ledger
    positive = model.rule.class_priority[0]
    is_judged = len(ledger.shares) > 0
    bands = reliability_bands(ledger, positive) if is_judged else []
    worth = price_columns(model, ledger, runner) if is_judged else {}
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


def _curves(sizes: Contest | PruningPath | None, rule: CostRule) -> Iterator[Curve]:
    if isinstance(sizes, PruningPath):
        wanted = np.geomspace(sizes.leaves[0], sizes.leaves[-1], _POINTS_KEPT)
        steps = sorted(set(map(sizes.nearest_step, wanted)))
        costs = sizes.losses.means[Loss.COST]
        yield _curve("out of bag, not calibrated", ((sizes.leaves[at], costs[at]) for at in steps))
    elif sizes:
        for name, is_compact in (("pruned, held out", False), ("compact, held out", True)):
            own = (each for each in sizes.finalists if each.is_compact == is_compact)
            yield _curve(name, ((each.leaves, _cost(each.held_out, rule)) for each in own))


def _cost(predictions: Predictions, rule: CostRule) -> float:
    ledger = open_ledger(predictions, rule)
    return ledger.cost(ledger.actions) if len(ledger.actions) else np.nan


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


def _facts(trial: Trial, roles: Roles, recipe: Recipe) -> dict[str, str]:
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

"""The model's decisions against those of another model, or of a column of scores."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amount, count, figure, listing, quote
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.folds import random_folds
from csdesk.engine.data.tables.cells import as_cells
from csdesk.engine.data.tables.columns import Clues, read_column
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Column, Made, Table
from csdesk.engine.data.target import find_class
from csdesk.engine.evaluation.assessment import Assessment, assess_adjusted
from csdesk.engine.evaluation.baselines import Baseline, compare_with
from csdesk.engine.evaluation.intervals import Bootstrap
from csdesk.engine.evaluation.verdict import span
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import Policy
from csdesk.engine.monitoring.check import Check, decide_rows
from csdesk.engine.monitoring.intake import require_unseen
from csdesk.engine.scoring.columns import input_names
from csdesk.engine.storage.model_file import load_model

_FEWEST_SCORES, _MOST_CODES = 10, 4  # at each end
_FAR = 0.3  # of the span of the other scores
_FEWEST_WITH_A_CODE, _SHARE_WITH_A_CODE = 5, 0.005
_TIE_BREAK = 1e-6  # keeps the order of the scores within one step of their chances


@dataclass(frozen=True, eq=False)
class Rival:
    """The two ways to decide the same cases. The money is None unless their outcomes are known."""

    name: str
    how: str  # its decisions were made, in words
    table: Table
    rows: Ints
    ours: Ints
    theirs: Ints
    money: Baseline | None = None  # its cost, and the model's saving against it
    saved: Floats | None = None  # the same saving, in each case

    @property
    def disagreements(self) -> Ints:
        """Their positions, those with the most money first."""
        found = np.flatnonzero(
            (self.ours != self.theirs) & (self.theirs != UNDECIDED) & (self.ours != UNDECIDED)
        )
        return (
            found
            if self.saved is None
            else found[np.argsort(-np.abs(self.saved[found]), kind="stable")]
        )


def against_score(assessment: Assessment, column: str, _: Runner) -> Rival:
    """The score is turned into chances by the other folds, and then decides as the model does.

    Isotonic chances under constant costs give just the cut-off that did best on those folds.
    """
    cases, rule = assessment.predictions.cases, assessment.rule
    own = cases.table.column(column)
    scores, classes = own.values[cases.rows], len(rule.table.outcomes)
    if len(np.unique(scores[~np.isnan(scores)])) < 2:
        raise InputError(
            f"{quote(own.name)} does not vary among the cases with an outcome, so it is no score."
        )
    is_graded = own.type is ColumnType.CATEGORY
    codes = np.unique(scores[~np.isnan(scores)]) if is_graded else find_special_codes(scores)
    chances, folds = np.zeros((len(scores), classes)), list(random_folds(cases, seed=0))
    if not folds:
        raise InputError("The cases are all in one group, so none is left to find a cut-off on.")
    for learn, judge in folds:
        chances[judge] = _chances(scores[learn], cases.select(learn), scores[judge], classes, codes)
    policy = replace(assessment.policy, threshold=None)
    theirs = assess_adjusted(assessment.predictions.having(chances), policy).choice.actions
    how = (
        f"{quote(own.name)} got its own best cut-off under the same costs and limits, found for "
        "each case on the others."
    )
    if not (is_graded or rule.table.variables):
        whole = assessment.predictions.having(_chances(scores, cases, scores, classes, codes))
        how += _describe_cutoff(
            own,
            np.where(np.isin(scores, codes), np.nan, scores),
            assess_adjusted(whole, policy).choice.actions,
            rule.table,
        )
    if len(codes) and not is_graded:
        how += (
            f" Its {listing(map(own.shown, codes))} lies far from the other scores, and is taken "
            "for a special code, whose cases are decided together."
        )
    if blank := int(np.isnan(scores).sum()):
        how += (
            f" It is missing in {count(blank, 'case')}, which {'is' if blank == 1 else 'are'} "
            "decided like the others that lack it."
        )
    return _priced(own.name, how, assessment, theirs[assessment.is_counted])


def find_special_codes(scores: Floats) -> Floats:
    """Find the values that many cases share far beyond the others, as a bureau's 9999."""
    values, counts = np.unique(scores[~np.isnan(scores)], return_counts=True)
    if len(values) < _FEWEST_SCORES + 2 * _MOST_CODES:
        return np.empty(0)
    least_gap = _FAR * (values[-_MOST_CODES - 1] - values[_MOST_CODES])
    is_common = counts >= max(_FEWEST_WITH_A_CODE, _SHARE_WITH_A_CODE * counts.sum())
    is_code = np.zeros(len(values), np.bool_)
    for at in np.flatnonzero(np.diff(values) > least_gap):
        beyond = slice(at + 1) if at < len(values) / 2 else slice(at + 1, None)
        is_code[beyond] |= len(values[beyond]) <= _MOST_CODES and is_common[beyond].any()
    return np.asarray(values[is_code])


def against_model(assessment: Assessment, path: Path, runner: Runner) -> Rival:
    cases = assessment.predictions.cases
    model, how = _open_rival(path, assessment.policy, cases.table)
    table = _read_for(model, cases.table, runner).take(cases.rows)
    seen = replace(cases, matrix=model.encode(table).matrix)
    require_unseen(model.predictor, seen, quote(path.name))
    policy = replace(model.policy, batch=assessment.policy.batch or model.policy.batch)
    theirs = _renumbered(
        policy.choose(model.claims(table, runner), cases.weights).actions, model, assessment.policy
    )
    return _priced(path.name, how, assessment, theirs[assessment.is_counted])


def against_model_unpriced(check: Check, path: Path, runner: Runner) -> Rival:
    """For cases whose outcomes cannot say which is right."""
    own, table, rows = check.model, check.records.table, check.rows
    model, how = _open_rival(path, own.policy, table)
    theirs = decide_rows(model, _read_for(model, table, runner), rows, runner)[rows]
    return Rival(
        path.name,
        how,
        table,
        rows,
        decide_rows(own, table, rows, runner)[rows],
        _renumbered(theirs, model, own.policy),
    )


def describe_rival(rival: Rival, unit: str) -> str:
    name, money, differing = quote(rival.name), rival.money, len(rival.disagreements)
    if not differing:
        return (
            f"{name} is as good: it decides all {count(len(rival.rows), 'case')} as "
            "this model does."
        )
    apart = f"They disagree on {figure(differing)} of {count(len(rival.rows), 'case')}."
    if money is None:
        return f"Without the outcomes of all kinds of cases, {name} cannot be priced. {apart}"
    size, (low, high) = amount(abs(money.saved), unit), money.interval or (-math.inf, math.inf)
    if low > 0:
        return (
            f"This model saves {size} per case ({span((low, high), unit)}) against {name}. {apart}"
        )
    if high < 0:
        return (
            f"{name} is better: it saves {size} per case ({span((-high, -low), unit)}) against "
            f"this model. {apart}"
        )
    reach = f" ({span(money.interval, unit)})" if money.interval else ""
    return (
        f"{name} is as good, as far as these cases can tell: this model saves "
        f"{amount(money.saved, unit)} per case{reach} against it. {apart}"
    )


def disagreement_frame(rival: Rival, costs: CostTable) -> pd.DataFrame:
    """The cases that the two decide differently, with the user's own cells."""
    found, names = rival.disagreements, np.array(costs.actions)
    table = rival.table.keeping(lambda column: not column.spec.part_of).take(rival.rows[found])
    added: dict[str, Any] = {
        "decision": as_cells(names[rival.ours[found]]),
        "other_decision": as_cells(names[rival.theirs[found]]),
    }
    if rival.saved is not None:
        added["saved"] = rival.saved[found]
    own = zip(input_names(table.names, list(added)), table.columns, strict=True)
    return pd.DataFrame({name: each.cells for name, each in own} | added)


def _priced(name: str, how: str, assessment: Assessment, theirs: Ints) -> Rival:
    cases, ours = assessment.cases, assessment.actions
    if undecided := int((theirs == UNDECIDED).sum()):
        how += f" It leaves {count(undecided, 'case')} undecided, which the comparison passes over."
    saved = assessment.spent(theirs.clip(0)) - assessment.spent(ours)
    return Rival(
        name,
        how,
        cases.table,
        cases.rows,
        ours,
        theirs,
        compare_with(assessment, theirs, Bootstrap(assessment)),
        saved,
    )


def _chances(scores: Floats, cases: Cases, wanted: Floats, classes: int, codes: Floats) -> Floats:
    """Learn from these scores the chances of others. Codes and grades have no order to rely on."""
    from sklearn.isotonic import IsotonicRegression  # slow to import

    happened, weights = np.eye(classes)[cases.outcomes], cases.weights / cases.weights.mean()
    usual, is_known = np.average(happened, axis=0, weights=weights), ~np.isnan(scores)

    def shares(rows: Bools) -> Floats:
        return np.asarray((weights[rows] @ happened[rows] + usual) / (weights[rows].sum() + 1))

    chances, has_score = np.tile(shares(~is_known), (len(wanted), 1)), ~np.isnan(wanted)
    for code in codes:
        chances[wanted == code] = shares(scores == code)
    is_known, has_score = is_known & ~np.isin(scores, codes), has_score & ~np.isin(wanted, codes)
    if is_known.any() and has_score.any():
        ordered = np.sort(scores[is_known])
        ranks, asked = (
            (ordered.searchsorted(each) + ordered.searchsorted(each, "right")) / (2 * len(ordered))
            for each in (scores[is_known], wanted[has_score])
        )
        for at, own in enumerate(happened[is_known].T):
            rises = bool(
                (weights[is_known] * (ranks - np.average(ranks, weights=weights[is_known]))) @ own
                >= 0
            )
            line = IsotonicRegression(increasing=rises, out_of_bounds="clip").fit(
                ranks, own, weights[is_known]
            )
            chances[has_score, at] = line.predict(asked) + _TIE_BREAK * (
                1 + (asked if rises else 1 - asked)
            )
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _describe_cutoff(column: Column, scores: Floats, actions: Ints, costs: CostTable) -> str:
    order = np.argsort(scores)[: int((~np.isnan(scores)).sum())]
    changes = np.flatnonzero(np.diff(actions[order]))
    if len(changes) != 1:
        return ""
    below, above = order[changes[0]], order[changes[0] + 1]
    return (
        f" On all of them it would be {quote(costs.actions[actions[above]])} from "
        f"{column.shown(scores[above])} up, "
        f"and {quote(costs.actions[actions[below]])} below."
    )


def _open_rival(path: Path, ours: Policy, table: Table) -> tuple[Model, str]:
    """It decides as it was saved if it has our actions. Else its chances get our costs."""
    model, costs, name = load_model(path).model, ours.rule.table, quote(path.name)
    classes = [find_class(each, costs.outcomes) for each in model.predictor.classes]
    if set(classes) != set(costs.outcomes):
        raise InputError(
            f"{name} predicts {listing(model.predictor.classes)}, but this model predicts "
            f"{listing(costs.outcomes)}."
        )
    if absent := [each.name for each in model.columns if not find_label(each.name, table.names)]:
        raise InputError(f"{quote(table.name)} lacks {listing(absent)}, which {name} needs.")
    if {find_label(each, costs.actions) for each in model.costs.actions} == set(costs.actions):
        other_limits = " Its limits are not this model's." * (model.policy.limits != ours.limits)
        return (
            model,
            f"{name} decided as it was saved, and was priced at this model's costs.{other_limits}",
        )
    if tuple(classes) != costs.outcomes or costs.amounts:
        raise InputError(
            f"{name} chooses among {listing(model.costs.actions)}, but this model among "
            f"{listing(costs.actions)}."
        )
    policy = replace(ours, population=model.policy.population, threshold=None)
    return replace(
        model, policy=policy
    ), f"{name} has other actions, so its chances were given this model's costs and limits."


def _read_for(model: Model, table: Table, runner: Runner) -> Table:
    """The table, with any column that the model reads in another way typed again.

    It gets that model's added columns in place of any others.
    """
    table = table.keeping(lambda column: column.made is not Made.BY_FORMULA)
    columns = {each.name: each for each in table.columns}
    for spec in model.columns:
        runner.stop_if_cancelled()
        own = table.column(spec.name)
        if (own.type, own.spec.missing) != (spec.type, spec.missing):
            mark = table.detected.decimal or "."
            columns[own.name], _ = read_column(
                own.name, own.cells, Clues(mark, spec, reading=table.reading)
            )
    return model.prepare(replace(table, columns=tuple(columns.values())))


def _renumbered(actions: Ints, model: Model, ours: Policy) -> Ints:
    costs = ours.rule.table
    places = [costs.actions.index(costs.find_action(each)) for each in model.costs.actions]
    return np.array([*places, UNDECIDED])[actions]

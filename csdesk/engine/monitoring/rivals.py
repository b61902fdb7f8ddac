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

_FEWEST_SCORES = 10
_MOST_CODES = 4  # at each end
_FAR = 0.3  # of the span of the other scores
_FEWEST_WITH_A_CODE = 5
_SHARE_WITH_A_CODE = 0.005
_TIE_BREAK = 1e-6  # keeps the order of the scores within one step of their chances


@dataclass(frozen=True, eq=False)
class Rival:
    """The two ways to decide the same cases. The money is None unless their outcomes are known."""

    name: str
    how: str  # how the rival's decisions were made, in words
    table: Table
    rows: Ints
    ours: Ints  # the model's action for each of the rows
    theirs: Ints  # the rival's
    money: Baseline | None = None  # its cost, and the model's saving against it
    saved: Floats | None = None  # the same saving, in each case

    @property
    def disagreements(self) -> Ints:
        """The positions in `rows` that the two decide differently, the most money first."""
        found = np.flatnonzero(
            (self.ours != self.theirs) & (self.theirs != UNDECIDED) & (self.ours != UNDECIDED)
        )
        if self.saved is None:
            return found
        return found[np.argsort(-np.abs(self.saved[found]), kind="stable")]


def against_score(assessment: Assessment, column: str, _: Runner) -> Rival:
    """Compare the model's decisions with those that a column of scores would give.

    Each case's score is turned into chances by the other folds, and then decides as the model does.
    Isotonic chances under constant costs give just the cut-off that did best on those folds.
    """
    cases = assessment.predictions.cases
    rule = assessment.rule
    score_column = cases.table.column(column)
    scores = score_column.values[cases.rows]
    classes = len(rule.table.outcomes)
    if len(np.unique(scores[~np.isnan(scores)])) < 2:
        raise InputError(
            f"{quote(score_column.name)} does not vary among the cases with an outcome, "
            "so it is no score."
        )
    is_graded = score_column.type is ColumnType.CATEGORY
    codes = np.unique(scores[~np.isnan(scores)]) if is_graded else find_special_codes(scores)
    chances = np.zeros((len(scores), classes))
    folds = list(random_folds(cases, seed=0))
    if not folds:
        raise InputError("The cases are all in one group, so none is left to find a cut-off on.")
    for is_training, is_held_out in folds:
        chances[is_held_out] = _chances_from_scores(
            scores[is_training], cases.select(is_training), scores[is_held_out], classes, codes
        )
    policy = replace(assessment.policy, threshold=None)
    theirs = assess_adjusted(
        assessment.predictions.with_probabilities(chances), policy
    ).choice.actions
    how = (
        f"{quote(score_column.name)} got its own best cut-off under the same costs and limits, "
        "found for each case on the others."
    )
    if not (is_graded or rule.table.variables):
        whole = assessment.predictions.with_probabilities(
            _chances_from_scores(scores, cases, scores, classes, codes)
        )
        how += _describe_cutoff(
            score_column,
            np.where(np.isin(scores, codes), np.nan, scores),
            assess_adjusted(whole, policy).choice.actions,
            rule.table,
        )
    if len(codes) and not is_graded:
        how += (
            f" Its {listing(map(score_column.shown, codes))} lies far from the other scores, "
            "and is taken for a special code, whose cases are decided together."
        )
    if blank := int(np.isnan(scores).sum()):
        how += (
            f" It is missing in {count(blank, 'case')}, which {'is' if blank == 1 else 'are'} "
            "decided like the others that lack it."
        )
    return _price_rival(score_column.name, how, assessment, theirs[assessment.is_counted])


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
    """Compare the decisions, in money, with those of the model that is saved at `path`."""
    cases = assessment.predictions.cases
    model, how = _open_rival(path, assessment.policy, cases.table)
    table = _read_for(model, cases.table, runner).take(cases.rows)
    seen = replace(cases, matrix=model.encode(table).matrix)
    require_unseen(model.predictor, seen, quote(path.name))
    policy = replace(model.policy, batch=assessment.policy.batch or model.policy.batch)
    choice = policy.choose(model.case_costs(table, runner), cases.weights)
    theirs = _renumbered(choice.actions, model, assessment.policy)
    return _price_rival(path.name, how, assessment, theirs[assessment.is_counted])


def against_model_unpriced(check: Check, path: Path, runner: Runner) -> Rival:
    """Compare the decisions with a saved model's, where the outcomes cannot say which is right."""
    our_model = check.model
    table = check.records.table
    rows = check.rows
    model, how = _open_rival(path, our_model.policy, table)
    theirs = decide_rows(model, _read_for(model, table, runner), rows, runner)[rows]
    return Rival(
        path.name,
        how,
        table,
        rows,
        decide_rows(our_model, table, rows, runner)[rows],
        _renumbered(theirs, model, our_model.policy),
    )


def describe_rival(rival: Rival, unit: str) -> str:
    """Say which of the two does better, by how much, and on how many cases they disagree."""
    name = quote(rival.name)
    money = rival.money
    differing = len(rival.disagreements)
    if not differing:
        return (
            f"{name} is as good: it decides all {count(len(rival.rows), 'case')} as "
            "this model does."
        )
    disagreement = f"They disagree on {figure(differing)} of {count(len(rival.rows), 'case')}."
    if money is None:
        return (
            f"Without the outcomes of all kinds of cases, {name} cannot be priced. {disagreement}"
        )
    size = amount(abs(money.saved), unit)
    low, high = money.interval or (-math.inf, math.inf)
    if low > 0:
        return (
            f"This model saves {size} per case ({span((low, high), unit)}) against {name}. "
            f"{disagreement}"
        )
    if high < 0:
        return (
            f"{name} is better: it saves {size} per case ({span((-high, -low), unit)}) against "
            f"this model. {disagreement}"
        )
    in_brackets = f" ({span(money.interval, unit)})" if money.interval else ""
    return (
        f"{name} is as good, as far as these cases can tell: this model saves "
        f"{amount(money.saved, unit)} per case{in_brackets} against it. {disagreement}"
    )


def disagreement_frame(rival: Rival, costs: CostTable) -> pd.DataFrame:
    """Return the cases that the two decide differently, with their cells and both decisions."""
    found = rival.disagreements
    names = np.array(costs.actions)
    table = rival.table.keeping(lambda column: not column.spec.part_of).take(rival.rows[found])
    added: dict[str, Any] = {
        "decision": as_cells(names[rival.ours[found]]),
        "other_decision": as_cells(names[rival.theirs[found]]),
    }
    if rival.saved is not None:
        added["saved"] = rival.saved[found]
    named_columns = zip(input_names(table.names, list(added)), table.columns, strict=True)
    return pd.DataFrame({name: column.cells for name, column in named_columns} | added)


def _price_rival(name: str, how: str, assessment: Assessment, theirs: Ints) -> Rival:
    """Price a rival's actions, given for each counted case, against the model's."""
    cases = assessment.cases
    ours = assessment.actions
    if undecided := int((theirs == UNDECIDED).sum()):
        how += f" It leaves {count(undecided, 'case')} undecided, which the comparison passes over."
    saved = assessment.spent(theirs.clip(0)) - assessment.spent(ours)
    return Rival(
        name=name,
        how=how,
        table=cases.table,
        rows=cases.rows,
        ours=ours,
        theirs=theirs,
        money=compare_with(assessment, theirs, Bootstrap(assessment)),
        saved=saved,
    )


def _chances_from_scores(
    scores: Floats, cases: Cases, wanted: Floats, classes: int, codes: Floats
) -> Floats:
    """Learn from the cases' `scores` what chances go with the `wanted` scores, by class.

    Each of the `codes`, and a missing score, gets the class shares of its own cases, as it has no
    order to rely on. The other scores are fitted by isotonic regression.
    """
    from sklearn.isotonic import IsotonicRegression  # slow to import

    happened = np.eye(classes)[cases.outcomes]
    weights = cases.weights / cases.weights.mean()
    usual = np.average(happened, axis=0, weights=weights)
    is_known = ~np.isnan(scores)

    def shares(rows: Bools) -> Floats:
        return np.asarray((weights[rows] @ happened[rows] + usual) / (weights[rows].sum() + 1))

    chances = np.tile(shares(~is_known), (len(wanted), 1))
    has_score = ~np.isnan(wanted)
    for code in codes:
        chances[wanted == code] = shares(scores == code)
    is_known = is_known & ~np.isin(scores, codes)
    has_score = has_score & ~np.isin(wanted, codes)
    if is_known.any() and has_score.any():
        ordered = np.sort(scores[is_known])
        ranks = _relative_ranks(scores[is_known], ordered)
        wanted_ranks = _relative_ranks(wanted[has_score], ordered)
        known_weights = weights[is_known]
        for outcome, has_outcome in enumerate(happened[is_known].T):
            centred_ranks = ranks - np.average(ranks, weights=known_weights)
            rises = bool((known_weights * centred_ranks) @ has_outcome >= 0)
            regression = IsotonicRegression(increasing=rises, out_of_bounds="clip")
            regression.fit(ranks, has_outcome, known_weights)
            tie_break = _TIE_BREAK * (1 + (wanted_ranks if rises else 1 - wanted_ranks))
            chances[has_score, outcome] = regression.predict(wanted_ranks) + tie_break
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _relative_ranks(scores: Floats, ordered: Floats) -> Floats:
    """Return each score's rank among the ordered ones, from 0 to 1. Ties get their middle rank."""
    first = ordered.searchsorted(scores)
    past_last = ordered.searchsorted(scores, "right")
    return (first + past_last) / (2 * len(ordered))


def _describe_cutoff(column: Column, scores: Floats, actions: Ints, costs: CostTable) -> str:
    """State the score at which the action changes, or return "" unless it changes just once."""
    order = np.argsort(scores)[: int((~np.isnan(scores)).sum())]
    changes = np.flatnonzero(np.diff(actions[order]))
    if len(changes) != 1:
        return ""
    below = order[changes[0]]
    above = order[changes[0] + 1]
    return (
        f" On all of them it would be {quote(costs.actions[actions[above]])} from "
        f"{column.shown(scores[above])} up, "
        f"and {quote(costs.actions[actions[below]])} below."
    )


def _open_rival(path: Path, ours: Policy, table: Table) -> tuple[Model, str]:
    """Load a rival model, and return it with a sentence on how it decides.

    It decides as it was saved if it has our actions. Otherwise its chances get our costs.
    """
    model = load_model(path).model
    costs = ours.rule.table
    name = quote(path.name)
    classes = [find_class(label, costs.outcomes) for label in model.predictor.classes]
    if set(classes) != set(costs.outcomes):
        raise InputError(
            f"{name} predicts {listing(model.predictor.classes)}, but this model predicts "
            f"{listing(costs.outcomes)}."
        )
    if absent := [spec.name for spec in model.columns if not find_label(spec.name, table.names)]:
        raise InputError(f"{quote(table.name)} lacks {listing(absent)}, which {name} needs.")
    if {find_label(action, costs.actions) for action in model.costs.actions} == set(costs.actions):
        how = f"{name} decided as it was saved, and was priced at this model's costs."
        if model.policy.limits != ours.limits:
            how += " Its limits are not this model's."
        return model, how
    if tuple(classes) != costs.outcomes or costs.amounts:
        raise InputError(
            f"{name} chooses among {listing(model.costs.actions)}, but this model among "
            f"{listing(costs.actions)}."
        )
    policy = replace(ours, population=model.policy.population, threshold=None)
    how = f"{name} has other actions, so its chances were given this model's costs and limits."
    return replace(model, policy=policy), how


def _read_for(model: Model, table: Table, runner: Runner) -> Table:
    """Return the table as another model reads it, with its column types and its added columns."""
    table = table.keeping(lambda column: column.made is not Made.BY_FORMULA)
    columns = {column.name: column for column in table.columns}
    for spec in model.columns:
        runner.stop_if_cancelled()
        current = table.column(spec.name)
        if (current.type, current.spec.missing) != (spec.type, spec.missing):
            mark = table.detected.decimal or "."
            columns[current.name], _ = read_column(
                current.name, current.cells, Clues(mark, spec, reading=table.reading)
            )
    return model.prepare(replace(table, columns=tuple(columns.values())))


def _renumbered(actions: Ints, model: Model, ours: Policy) -> Ints:
    """Turn positions in a rival model's actions into positions in ours."""
    costs = ours.rule.table
    places = [costs.actions.index(costs.find_action(action)) for action in model.costs.actions]
    return np.array([*places, UNDECIDED])[actions]

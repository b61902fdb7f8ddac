"""How a saved model fares on newer cases."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from csdesk.engine.analysis.fairness import compare_groups
from csdesk.engine.analysis.importance import rank_columns
from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, listing, quote
from csdesk.engine.costs.checks.currencies import check_currencies
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.drift import DriftWatch, Shift
from csdesk.engine.data.encoding import encode
from csdesk.engine.data.preparing import kept_rows, label_cases
from csdesk.engine.data.roles import Role
from csdesk.engine.data.shaping import Shaping
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.assessment import Assessment, assess, assess_adjusted
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.evaluation.card import Grouping
from csdesk.engine.evaluation.doubts import find_doubts
from csdesk.engine.evaluation.intervals import effective_rows
from csdesk.engine.evaluation.summary import Evaluation, Spending, summarise
from csdesk.engine.evaluation.verdict import headline
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.monitoring.diagnosis import Diagnosis, diagnose
from csdesk.engine.monitoring.months import Month, find_date, split_by_month
from csdesk.engine.monitoring.records import Records
from csdesk.engine.monitoring.selection_bias import Coverage, find_selection, measure_coverage
from csdesk.engine.storage.model_file import SavedModel

_SELECTED = (
    "So no saving can be measured, and only the chances of the cases with an outcome are judged. "
    "To measure it, learn the outcomes of a small random share of the others."
)


@dataclass(frozen=True, eq=False)
class Check:
    """The fields from `assessment` on are filled in only if some outcomes are known."""

    saved: SavedModel  # with any changed assumptions
    records: Records
    rows: Ints  # those that the model is meant for
    shifts: list[Shift]  # the most important column first
    findings: tuple[Finding, ...]
    diagnosis: Diagnosis
    assessment: Assessment | None = None
    scenario: Scenario = field(default_factory=Scenario)
    evaluation: Evaluation | None = None  # with no spending, if the outcomes are selected
    promised: Baseline | None = None  # against the same baseline, in the model's test
    selection: str = ""  # why the cases with outcomes do not stand for all
    coverage: Sequence[Coverage] = ()
    months: Sequence[Month] = ()
    groupings: tuple[Grouping, ...] = ()

    @property
    def model(self) -> Model:
        return self.saved.model

    @property
    def spending(self) -> Spending | None:
        return self.evaluation.spending if self.evaluation else None

    @property
    def protected(self) -> list[str]:
        return _columns(self.saved, self.records.table, Role.PROTECTED)

    def require_outcomes(self, purpose: str) -> Assessment:
        """The judged cases, if they stand for all."""
        if self.assessment and self.spending:
            return self.assessment
        raise InputError(
            f"{purpose} needs the outcomes of all kinds of cases. "
            f"{self.selection or self.diagnosis.reason}"
        )


def check_model(
    saved: SavedModel,
    records: Records,
    runner: Runner,
    assumptions: Sequence[tuple[str, str]] = (),
    date: str | None = None,
) -> Check:
    model, table = saved.model.assuming(assumptions), records.table
    is_as_tested, saved = model.costs == saved.model.costs, replace(saved, model=model)
    if date and table.column(date).type is not ColumnType.DATE:
        raise InputError(f"The column {quote(table.column(date).name)} does not hold dates.")
    rows, cases, findings = _find_cases(saved, table)
    is_sampled = cases is not None and _is_sampled(saved, cases)
    shifts, shifted = _measure_shifts(saved, table, rows, is_sampled)
    findings += shifted
    if cases is None:
        reason = f"{quote(table.name)} has no outcomes in {quote(model.predictor.target)}."
        return Check(saved, records, rows, shifts, tuple(findings), Diagnosis(None, reason))

    table.require([each.column for each in model.costs.amounts])
    assessment = assess_like(model, cases, len(rows), is_sampled, runner)
    scenario, promised = _scenario(saved, cases, findings)
    evaluation = summarise(assessment, scenario)
    findings += _describe_judging(saved, is_sampled, is_as_tested)
    check = Check(
        saved,
        records,
        rows,
        shifts,
        (),
        Diagnosis(None, headline(evaluation, "")),
        assessment,
        scenario,
        evaluation,
    )
    if evaluation.spending is None:
        return replace(check, findings=tuple(findings))

    coverage = measure_coverage(decide_rows(model, table, rows, runner), assessment)
    tested = saved.card.evaluation.spending if is_as_tested else None
    selection = find_selection(coverage, cases, tested, model.predictor.classes)
    diagnosis = diagnose(
        assessment,
        saved.card,
        tested.cost if tested and not selection else None,
        model.predictor.training_rows,
    )
    if selection:
        findings.append(Finding("selected_outcomes", Severity.WARNING, f"{selection} {_SELECTED}"))
        if len(np.unique(cases.outcomes)) == 1:
            diagnosis = Diagnosis(None, selection)
        evaluation = replace(evaluation, spending=None)
        return replace(
            check,
            findings=tuple(findings),
            diagnosis=diagnosis,
            evaluation=evaluation,
            selection=selection,
            coverage=coverage,
        )
    date = date or find_date(table, saved.roles)
    return replace(
        check,
        findings=(*findings, *find_doubts(assessment, evaluation)),
        diagnosis=diagnosis,
        promised=promised if is_as_tested else None,
        coverage=coverage,
        months=split_by_month(assessment, scenario, date) if date else (),
        groupings=compare_groups(model, assessment, check.protected),
    )


def assess_like(
    model: Model, cases: Cases, batch: int, is_sampled: bool, runner: Runner
) -> Assessment:
    """The cases as part of a batch. Only a sample is weighted to the model's base rates."""
    policy = model.policy
    for mixed in check_currencies(model.costs, model.recipe, [cases]):
        raise InputError(mixed.message)
    if batch > len(cases.rows):
        policy = replace(policy, batch=policy.batch or batch)
    predictions = Predictions(cases, Source.TEST, model.predictor.predict(cases.matrix, runner))
    if is_sampled:
        return assess(predictions, policy)
    return assess_adjusted(
        predictions.having(policy.adjust(predictions.probabilities)),
        replace(policy, population=None),
    )


def decide_rows(model: Model, table: Table, rows: Ints, runner: Runner) -> Ints:
    """An action for each row of the table, which is UNDECIDED for all but these."""
    actions = np.full(table.rows, UNDECIDED)
    claims = model.claims(table if len(rows) == table.rows else table.take(rows), runner)
    actions[rows] = model.policy.choose(claims, np.ones(len(rows))).actions
    return actions


def usable_shaping(saved: SavedModel, table: Table) -> Shaping:
    """The model's shaping, without the conditions on columns that the table lacks."""
    shaping = saved.model.predictor.shaping
    return replace(
        shaping,
        conditions=tuple(
            each for each in shaping.conditions if find_label(each.column, table.names)
        ),
    )


def _columns(saved: SavedModel, table: Table, role: Role) -> list[str]:
    found = (find_label(name, table.names) for name, own in saved.roles.items() if own is role)
    return list(filter(None, found))


def _find_cases(saved: SavedModel, table: Table) -> tuple[Ints, Cases | None, list[Finding]]:
    """The rows that meet the model's filter, and those of them that have an outcome."""
    own, shaping = saved.model.predictor, usable_shaping(saved, table)
    before = tuple(each for each in shaping.conditions if not find_label(each.column, [own.target]))
    rows = np.flatnonzero(kept_rows(table, replace(shaping, conditions=before)))
    findings = list(table.findings)
    used = [name for name, role in saved.roles.items() if role in (Role.WEIGHT, Role.PROTECTED)]
    used += (each.column for each in own.shaping.conditions if each.column != own.target)
    if absent := [name for name in dict.fromkeys(used) if not find_label(name, table.names)]:
        message = (
            f"{quote(table.name)} lacks {listing(absent)}, by which the model's test was weighted, "
            "grouped or filtered."
        )
        findings.append(Finding("columns_absent", Severity.WARNING, message))
    if (
        not find_label(own.target, table.names)
        or np.isnan(table.column(own.target).values[rows]).all()
    ):
        return rows, None, findings
    weight, group = (
        next(iter(_columns(saved, table, each)), None) for each in (Role.WEIGHT, Role.GROUP)
    )
    cases, left_out = label_cases(
        table, own.target, own.classes, own.features, weight, group, shaping
    )
    return rows, cases, findings + left_out


def _is_sampled(saved: SavedModel, cases: Cases) -> bool:
    """Whether the classes have the shares of the training table, rather than the real ones."""
    population, tested = saved.model.policy.population, saved.card.evaluation
    if population is None:
        return False
    totals = np.bincount(cases.outcomes, cases.weights, len(population.real))
    as_sample, as_real = (
        totals @ np.log(np.clip(each, 1e-12, 1)) for each in (population.sample, population.real)
    )
    is_own_test = tested.rows == len(cases.rows) and math.isclose(
        tested.effective_rows, effective_rows(population.reweight(cases).weights)
    )
    return bool(as_sample > as_real) or is_own_test


def _measure_shifts(
    saved: SavedModel, table: Table, rows: Ints, is_sampled: bool
) -> tuple[list[Shift], list[Finding]]:
    own, population = saved.model.predictor, saved.model.policy.population
    watch, encoded = (
        DriftWatch(own.features, own.profiles, own.training_rows),
        encode(table, own.features, rows),
    )
    weights = next(
        (
            np.nan_to_num(table.numbers(name)[rows]).clip(0)
            for name in _columns(saved, table, Role.WEIGHT)
        ),
        None,
    )
    watch.add(encoded, weights if weights is not None and weights.any() else None)
    factors = population.factors if population and not is_sampled else np.ones(len(own.classes))
    order = rank_columns(saved.model, saved.card.worth)
    flags = encoded.flags | saved.model.flag_values(table.take(rows), encoded)
    flagged = (
        Finding(
            "flagged_rows", Severity.WARNING, f"Flagged {count(int(each.sum()), 'row')}: {flag}."
        )
        for flag, each in flags.items()
        if each.any()
    )
    return sorted(watch.shifts(factors), key=lambda each: order.index(each.column)), [
        *watch.findings(factors),
        *flagged,
    ]


def _scenario(
    saved: SavedModel, cases: Cases, findings: list[Finding]
) -> tuple[Scenario, Baseline | None]:
    """The baseline of the model's test where these cases allow it, and the saving against that."""
    tested, table = saved.card.evaluation.spending, cases.table
    today = saved.template.scenario.today if saved.template else None
    if today and not (
        table.has(*today.columns)
        and (today.actions(cases, saved.model.policy.rule) != UNDECIDED).any()
    ):
        message = (
            f"{quote(table.name)} has no decisions in {listing(today.columns)} to compare with."
        )
        findings.append(Finding("today_absent", Severity.NOTE, message))
        today = None
    if tested is None:
        return Scenario(today=today), None
    if tested.is_against_today and not today:
        return Scenario(baseline=tested.single_action, volume=tested.volume), tested.single
    return Scenario(today=today, baseline=tested.baseline, volume=tested.volume), tested.against


def _describe_judging(saved: SavedModel, is_sampled: bool, is_as_tested: bool) -> Iterator[Finding]:
    if saved.model.policy.population:
        message = (
            "The classes have about the shares of the training table, so these cases are "
            "taken for a "
            "sample like that, and are weighted to the model's base rates."
            if is_sampled
            else "These cases are counted as they are, and are not weighted to the "
            "model's base rates."
        )
        yield Finding("sampled" if is_sampled else "not_sampled", Severity.NOTE, message)
    if not is_as_tested:
        message = "The model's test was for other assumptions, so no saving was promised for these."
        yield Finding("other_assumptions", Severity.NOTE, message)

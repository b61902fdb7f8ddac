"""How a saved model fares on newer cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from csdesk.engine.analysis.fairness import compare_groups
from csdesk.engine.analysis.importance import rank_columns
from csdesk.engine.base.arrays import Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, listing, quote
from csdesk.engine.costs.checks.currencies import check_currencies
from csdesk.engine.costs.effects import acted_for, measure_effects
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.campaign import NOT_RECORDED, Campaign, listed_by
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.drift import DriftMonitor, Shift
from csdesk.engine.data.encoding import encode
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.assessment import Assessment, assess, assess_adjusted
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.evaluation.card import Grouping
from csdesk.engine.evaluation.doubts import find_doubts
from csdesk.engine.evaluation.gains import default_action
from csdesk.engine.evaluation.summary import Evaluation, Spending, summarise
from csdesk.engine.evaluation.verdict import headline
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.monitoring.actions_taken import (
    Trial,
    as_carried_out,
    control_action,
    expected_of,
    find_actions_taken,
    run_trial,
    with_actions,
)
from csdesk.engine.monitoring.diagnosis import Diagnosis, diagnose
from csdesk.engine.monitoring.intake import (
    SAMPLE_IN_DOUBT,
    CheckOptions,
    answer,
    check_dates,
    columns_with_role,
    find_cases,
    find_date,
    judge_sampling,
    require_unseen,
    without_unripe,
)
from csdesk.engine.monitoring.months import Month, split_by_month
from csdesk.engine.monitoring.records import Records
from csdesk.engine.monitoring.selection_bias import Coverage, find_selection, measure_coverage
from csdesk.engine.scoring.batch import is_other_size
from csdesk.engine.storage.model_file import SavedModel

_ABOUT_SELECTED_OUTCOMES = (
    "So no saving can be measured, and only the chances of the cases with an outcome are judged. "
    "To measure it, learn the outcomes of a small random share of the others."
)
_ABOUT_NO_CONTROL_GROUP = (
    "So neither the effect nor the money can be known, and the model cannot be recalibrated or "
    "retrained on these outcomes. Hold back a random control group next time (--control)."
)
_DEFAULT_OPTIONS = CheckOptions()


@dataclass(frozen=True, eq=False)
class Check:
    """The result of checking a saved model on newer cases.

    The fields from `assessment` on are filled in only if some outcomes are known.
    """

    saved: SavedModel  # with any changed assumptions
    records: Records
    rows: Ints  # those that the model is meant for
    shifts: list[Shift]  # the most important column first
    findings: tuple[Finding, ...]
    diagnosis: Diagnosis
    assessment: Assessment | None = None  # of the cases whose outcome no action has changed
    scenario: Scenario = field(default_factory=Scenario)
    evaluation: Evaluation | None = None  # with no spending, if the money cannot be known
    promised: Baseline | None = None  # against the same baseline
    selection: str = ""  # why the judged cases do not stand for all
    coverage: Sequence[Coverage] = ()
    date: str | None = None  # the column by which the months are counted
    months: Sequence[Month] = ()
    groupings: tuple[Grouping, ...] = ()
    trial: Trial = field(default_factory=Trial)

    @property
    def model(self) -> Model:
        return self.saved.model

    @property
    def spending(self) -> Spending | None:
        """The money figures, or None if they cannot be known."""
        return self.evaluation.spending if self.evaluation else None

    @property
    def has_outcomes(self) -> bool:
        """Whether the table gives the outcome of at least one case."""
        table = self.records.table
        target = self.model.predictor.target
        return table.has(target) and table.column(target).missing < table.rows

    @property
    def protected(self) -> list[str]:
        """The names of the table's columns that were protected in training."""
        return columns_with_role(self.saved, self.records.table, Role.PROTECTED)

    def require_outcomes(self, purpose: str) -> Assessment:
        """Return the judged cases if they stand for all, or else raise `InputError`.

        `purpose` starts the error's message, as in "Retraining".
        """
        if self.assessment and self.spending:
            return self.assessment
        raise InputError(
            f"{purpose} needs the outcomes of all kinds of cases. "
            f"{self.selection or self.diagnosis.reason}"
        )

    def noting(self, *findings: Finding) -> "Check":
        """Return the check with these findings added."""
        return replace(self, findings=(*self.findings, *findings))


def check_model(
    saved: SavedModel, records: Records, runner: Runner, options: CheckOptions = _DEFAULT_OPTIONS
) -> Check:
    """Judge a model on the records: its columns' shifts, its chances, and the money it saved."""
    model = saved.model.assuming(options.assumptions)
    table = records.table
    is_as_tested = model.costs == saved.model.costs
    saved = replace(saved, model=model)
    all_rows, cases, findings = find_cases(saved, table)
    rows = all_rows
    date = find_date(saved, records, all_rows, options.date)
    is_sampled = False
    if cases:
        require_unseen(model.predictor, cases, "this model")
        table.require([amount.column for amount in model.costs.amounts])
        if date and not options.all_complete:
            rows, cases, unripe = without_unripe(rows, cases, date, model.predictor.classes)
            findings += unripe
        is_sampled, sampling_findings = judge_sampling(saved, cases, options.is_sample)
        findings += sampling_findings
    shifts, shift_findings = _measure_shifts(saved, table, all_rows, is_sampled)
    reason = f"{quote(table.name)} has no outcomes in {quote(model.predictor.target)}."
    check = Check(
        saved, records, rows, shifts, (*findings, *shift_findings), Diagnosis(None, reason)
    )
    if cases is None:
        return check
    if doubt := next((finding for finding in findings if finding.code == SAMPLE_IN_DOUBT), None):
        return replace(check, diagnosis=Diagnosis(None, doubt.message_without_options))

    batch = max(len(all_rows) // options.batches, 1)
    check = replace(check, date=date).noting(*check_dates(cases, date))
    check, is_as_tested = _note_other_terms(check, batch, is_as_tested)
    decisions = decide_rows(model, table, all_rows, runner, batch)
    decisions[np.setdiff1d(all_rows, rows)] = UNDECIDED
    check, campaign = _find_campaign(check, decisions, options)
    if campaign:
        cases = replace(cases, campaign=campaign).select(campaign.done[cases.rows] != NOT_RECORDED)
    assessment = assess_like(model, cases, batch, is_sampled, runner)
    if campaign:
        return _check_campaign(check, assessment, campaign, is_as_tested)
    return _check_decisions(check, assessment, decisions, is_as_tested)


def _note_other_terms(check: Check, batch: int, is_as_tested: bool) -> tuple[Check, bool]:
    """Add a finding if the assumptions or the batch size differ from those of the model's test.

    Return the check, and whether the test's saving still counts as a promise for these cases.
    """
    if not is_as_tested:
        message = "The model's test was for other assumptions, so no saving was promised for these."
        check = check.noting(Finding("other_assumptions", Severity.NOTE, message))
    policy = check.model.policy
    if not is_other_size(policy, batch):
        return check, is_as_tested
    message = (
        f"Each {count(batch, 'case')} got the whole of each limit, as in scoring such a file. The "
        f"promise was for batches of {figure(policy.batch or 0)}. If the file holds several, say "
        "how many (--batches)."
    )
    likely_batches = round(len(check.rows) / (policy.batch or 1))
    fixes = (
        (answer(f"It holds {likely_batches} batches", batches=likely_batches),)
        if likely_batches > 1
        else ()
    )
    return check.noting(Finding("other_batch_size", Severity.WARNING, message, fixes=fixes)), False


def _find_campaign(
    check: Check, decisions: Ints, options: CheckOptions
) -> tuple[Check, Campaign | None]:
    """Return the check with a note on what was done, and the campaign if there was one.

    If an action has an effect and nothing says what was done, the model's decisions are taken to
    have been carried out.
    """
    saved = check.saved
    table = check.records.table
    costs = check.model.costs
    if options.left_alone:
        return check, None
    if campaign := find_actions_taken(saved, table, decisions, options.acted, options.acted_as):
        message = f"What was done to each case is taken from {quote(campaign.acted.column)}."
        if listed_by(table) not in (None, check.model.predictor.identity):
            message += " Another model made this list."
        if (campaign.done[check.rows] == NOT_RECORDED).all():
            raise InputError(f"{quote(campaign.acted.column)} is blank for every case.")
        return check.noting(Finding("actions_taken", Severity.NOTE, message)), campaign
    if not costs.effects:
        return check, None
    acted = acted_for(costs, "decision")
    message = (
        f"{quote(table.name)} does not say what was done, so the model's decisions are taken to "
        "have been carried out. If they were not, name the column that says (--acted), or say "
        f"that nobody got {listing(acted.with_effect)} (--left-alone)."
    )
    fix = answer(f"Nobody got {listing(acted.with_effect)}", left_alone=True)
    finding = Finding("actions_unknown", Severity.WARNING, message, fixes=(fix,))
    return check.noting(finding), Campaign(acted, decisions, decisions)


def _check_decisions(
    check: Check, assessment: Assessment, decisions: Ints, is_as_tested: bool
) -> Check:
    """Judge cases whose outcomes no action has changed."""
    saved = check.saved
    cases = assessment.predictions.cases
    scenario, promised, notes = _scenario_of_the_test(saved, cases)
    evaluation = summarise(assessment, scenario)
    check = replace(check.noting(*notes), assessment=assessment, scenario=scenario)
    if evaluation.spending is None:
        diagnosis = Diagnosis(None, headline(evaluation, ""))
        return replace(check, evaluation=evaluation, diagnosis=diagnosis)
    coverage = measure_coverage(decisions, assessment)
    tested = saved.card.evaluation.spending if is_as_tested else None
    selection = find_selection(coverage, cases, tested, saved.model.predictor.classes)
    check = replace(check, evaluation=evaluation, coverage=coverage)
    if selection:
        finding = Finding(
            "selected_outcomes", Severity.WARNING, f"{selection} {_ABOUT_SELECTED_OUTCOMES}"
        )
        return _without_money(check, selection, finding)
    check = replace(check, promised=promised if is_as_tested else None)
    return _with_verdict(check, assessment, tested.cost if tested else None)


def _check_campaign(
    check: Check, assessment: Assessment, campaign: Campaign, is_as_tested: bool
) -> Check:
    """Judge cases for which it is known what was done."""
    model = check.model
    predictions = assessment.predictions
    default = control_action(campaign, default_action(model.policy, check.saved.card))
    trial = run_trial(model, predictions.cases, predictions.probabilities, default)
    check = replace(check, trial=trial)
    if len(np.unique(predictions.cases.outcomes)) == 1:  # the file lists only some outcomes
        plain = replace(predictions, cases=replace(predictions.cases, campaign=None))
        alike = assess_adjusted(plain, assessment.policy)
        check = replace(check, trial=Trial())
        return _check_decisions(check, alike, _actions_by_row(alike), is_as_tested)
    done = np.full(len(campaign.done), UNDECIDED)
    done[check.rows] = campaign.done[check.rows]
    if not (model.costs.effects or trial.obstacle):
        plain = replace(predictions, cases=replace(predictions.cases, campaign=None))
        taken = with_actions(replace(assessment, predictions=plain), done)
        return _check_decisions(check, taken, done, is_as_tested)

    if trial.obstacle:
        acted = replace(
            campaign.acted, with_effect=tuple(effect.action for effect in trial.effects)
        )
        cases = replace(predictions.cases, campaign=replace(campaign, acted=acted))
        if cases.shows_class.all():  # so these are plain past cases
            check = replace(check, trial=Trial(measure_effects(model.costs, None)))
            return _check_decisions(
                check, assessment.left_alone, _actions_by_row(assessment), is_as_tested
            )
        seen = replace(assessment, predictions=replace(predictions, cases=cases)).left_alone
        finding = Finding(
            "no_control_group", Severity.WARNING, f"{trial.obstacle} {_ABOUT_NO_CONTROL_GROUP}"
        )
        if not model.costs.effects:
            finding = Finding("unstated_effect", Severity.WARNING, trial.obstacle)
        return _without_money(replace(check, assessment=seen), trial.obstacle, finding)

    priced = as_carried_out(assessment) if trial.is_as_listed else assessment
    scenario = Scenario(baseline=model.costs.actions[default])
    check = replace(check, assessment=assessment.left_alone, scenario=scenario)
    check = replace(check, evaluation=summarise(priced, scenario))
    # Where outcomes are missing more in one arm, the arms no longer compare.
    if selection := find_selection(measure_coverage(done, priced), priced.cases, None, ()):
        finding = Finding(
            "selected_outcomes", Severity.WARNING, f"{selection} {_ABOUT_SELECTED_OUTCOMES}"
        )
        check = replace(check, trial=Trial(measure_effects(model.costs, None)))
        return _without_money(check, selection, finding)
    promised = expected_of(priced, default) if trial.is_as_listed else None
    return _with_verdict(replace(check, promised=promised), priced, None)


def _actions_by_row(assessment: Assessment) -> Ints:
    """Return the assessment's action for each row of the table."""
    cases = assessment.predictions.cases
    actions = np.full(cases.table.rows, UNDECIDED)
    actions[cases.rows] = assessment.choice.actions
    return actions


def _without_money(check: Check, reason: str, finding: Finding) -> Check:
    """Finish a check whose cases do not stand for all, by judging only their chances."""
    seen = check.assessment
    saved = check.saved
    assert seen
    diagnosis = Diagnosis(None, reason)
    if len(np.unique(seen.cases.outcomes)) > 1:
        diagnosis = diagnose(seen, saved.card, None, saved.model.predictor.training_rows)
    evaluation = check.evaluation and replace(check.evaluation, spending=None)
    return replace(
        check.noting(finding), diagnosis=diagnosis, evaluation=evaluation, selection=reason
    )


def _with_verdict(check: Check, priced: Assessment, promised_cost: float | None) -> Check:
    """Finish a check that has a money figure, with its doubts, diagnosis, months and groups."""
    seen = check.assessment
    saved = check.saved
    assert seen
    assert check.evaluation
    doubts = (
        doubt for doubt in find_doubts(priced, check.evaluation) if doubt.code != "batch_not_stated"
    )
    return replace(
        check.noting(*(replace(doubt, fixes=()) for doubt in doubts)),
        diagnosis=diagnose(seen, saved.card, promised_cost, saved.model.predictor.training_rows),
        months=split_by_month(priced, check.scenario, check.date) if check.date else (),
        groupings=compare_groups(saved.model, seen, check.protected),
    )


def assess_like(
    model: Model, cases: Cases, batch: int, is_sampled: bool, runner: Runner
) -> Assessment:
    """Assess the cases as parts of batches of a size. Only a sample is weighted to base rates."""
    for mixed in check_currencies(model.costs, model.recipe, [cases]):
        raise InputError(mixed.message)
    policy = replace(model.policy, batch=batch)
    predictions = Predictions(
        cases, PredictedRows.TEST, model.predictor.predict(cases.matrix, runner)
    )
    if is_sampled:
        return assess(predictions, replace(policy, batch=model.policy.batch or batch))
    return assess_adjusted(
        predictions.with_probabilities(policy.adjust(predictions.probabilities)),
        replace(policy, population=None),
    )


def decide_rows(
    model: Model, table: Table, rows: Ints, runner: Runner, batch: int | None = None
) -> Ints:
    """Return an action for each row of the table, which is UNDECIDED for all but these."""
    actions = np.full(table.rows, UNDECIDED)
    case_costs = model.case_costs(table if len(rows) == table.rows else table.take(rows), runner)
    actions[rows] = (
        replace(model.policy, batch=batch).choose(case_costs, np.ones(len(rows))).actions
    )
    return actions


def _measure_shifts(
    saved: SavedModel, table: Table, rows: Ints, is_sampled: bool
) -> tuple[list[Shift], list[Finding]]:
    """Return the columns' shifts, the most important first, and findings on shifts and flags."""
    predictor = saved.model.predictor
    population = saved.model.policy.population
    watch = DriftMonitor(predictor.features, predictor.profiles, predictor.training_rows)
    encoded = encode(table, predictor.features, rows)
    weights = None
    if weight_columns := columns_with_role(saved, table, Role.WEIGHT):
        weights = np.nan_to_num(table.numbers(weight_columns[0])[rows]).clip(0)
    watch.add(encoded, weights if weights is not None and weights.any() else None)
    factors = (
        population.factors if population and not is_sampled else np.ones(len(predictor.classes))
    )
    order = rank_columns(saved.model, saved.card.worth)
    flags = encoded.flags | saved.model.flag_values(table.take(rows), encoded)
    flagged = (
        Finding(
            "flagged_rows",
            Severity.WARNING,
            f"Flagged {count(int(is_flagged.sum()), 'row')}: {flag}.",
        )
        for flag, is_flagged in flags.items()
        if is_flagged.any()
    )
    shifts = sorted(watch.shifts(factors), key=lambda shift: order.index(shift.column))
    return shifts, [*watch.findings(factors), *flagged]


def _scenario_of_the_test(
    saved: SavedModel, cases: Cases
) -> tuple[Scenario, Baseline | None, list[Finding]]:
    """Return a scenario with the test's baseline, the saving promised against it, and any notes.

    If that was today's decisions and these cases lack them, the best single action takes its place.
    """
    findings = []
    tested = saved.card.evaluation.spending
    table = cases.table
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
        return Scenario(today=today), None, findings
    if tested.is_against_today and not today:
        scenario = Scenario(baseline=tested.single_action, volume=tested.volume)
        return scenario, tested.single, findings
    scenario = Scenario(today=today, baseline=tested.baseline, volume=tested.volume)
    return scenario, tested.against, findings

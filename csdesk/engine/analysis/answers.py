"""One-line answers to the questions that are asked of a result. Each takes a run that has one."""

from typing import NamedTuple

import numpy as np

from csdesk.engine.analysis.fairness import (
    compare_groups,
    describe_grouping,
    least_even,
    named_groupings,
)
from csdesk.engine.analysis.importance import price_columns
from csdesk.engine.analysis.reliability import reliability_bands
from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.scenarios import compare_scenarios
from csdesk.engine.analysis.thresholds import study_thresholds, threshold_actions
from csdesk.engine.analysis.what_if import name_subject, rank_subjects
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amount, count, figure, listing, percent, quote
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.evaluation.baselines import compare_with
from csdesk.engine.evaluation.intervals import Bootstrap
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.evaluation.verdict import (
    TOO_FEW_EVENTS,
    describe_effects,
    name_period,
    name_rows,
    savings_like,
    span,
)


class HitRates(NamedTuple):
    """For one outcome and its right action. A share of no cases is NaN."""

    sensitivity: float
    specificity: float
    precision: float


def hit_rates(spending: Spending, rule: CostRule, outcome: int) -> HitRates:
    counts, action = np.array(spending.counts), rule.right_actions[outcome]
    hits, taken, happened = counts[action, outcome], counts[action].sum(), counts[:, outcome].sum()
    others = counts.sum() - happened
    with np.errstate(invalid="ignore"):
        return HitRates(*map(float, (hits / happened, 1 - (taken - hits) / others, hits / taken)))


def about_luck(run: Run, _: Runner) -> str:
    evaluation, against = run.card.evaluation, run.spending.against
    rows = name_rows(evaluation)
    if against.interval is None:
        return f"It could. {TOO_FEW_EVENTS}"
    reach = f"On {rows}, the saving is {span(against.interval, run.model.costs.unit)} per case"
    if not against.is_clear:
        return f"It could. {reach}, so there may be none."
    return f"Hardly. {reach}."


def about_costs(run: Run, runner: Runner) -> str:
    swings, costs = rank_subjects(run.assessment, run.scenario, runner), run.model.costs
    if not swings:
        return "No figure of the cost table moves the saving."
    subject, *ends = swings[0]
    reach = " to ".join(map(savings_like(ends, run.spending, costs.unit), sorted(ends)))
    return (
        f"The figure for {name_subject(subject, costs)} matters most. If it is off by a quarter, "
        f"the saving is {reach} {name_period(run.spending)}."
    )


def about_shares(run: Run, _: Runner) -> str:
    dataset, population = run.dataset, run.model.policy.population
    at = population.most_changed if population else run.model.policy.rule.class_priority[0]
    here = f"{quote(dataset.classes[at])} is {percent(dataset.class_shares[at])} of the table"
    if population:
        return f"{here}, and all figures are adjusted to a real {percent(population.real[at])}."
    return f"{here}, and is taken to be as common among the cases to come."


def about_scenarios(run: Run, runner: Runner) -> str:
    named, unit = run.spec.scenario.named, run.model.costs.unit
    results = zip(named, compare_scenarios(run, runner), strict=True)
    saved = {each.name: own.against.saved for each, own in results if not isinstance(own, str)}
    if not saved:
        return "Keep other assumptions and limits under a name, such as recession, to compare them."
    worst = min(saved, key=saved.__getitem__)
    size = savings_like([saved[worst]], run.spending, unit)(saved[worst])
    return (
        f"In the worst scenario, {quote(worst)}, the saving is {size} {name_period(run.spending)}."
    )


def about_thresholds(run: Run, runner: Runner) -> str:
    policy, costs = run.model.policy, run.model.costs
    if policy.threshold:
        adopted = percent(policy.threshold.chance)
        return f"You have adopted {adopted}. {describe_effects(policy, run.spending)[-1]}"
    study = study_thresholds(run, policy.rule.class_priority[0], runner)
    if study.empirical is None:
        return "No training row is left to learn a threshold from."
    free = run.assessment.under(policy.by_costs_alone())
    other = threshold_actions(free, policy.rule.class_priority[0], study.empirical)
    gap = compare_with(free, other, Bootstrap(free))
    best = f"The best on the training rows, {percent(study.empirical)},"
    if gap.interval and gap.interval[1] < 0:
        return (
            f"Yes. {best} saves {amount(-gap.saved, costs.unit)} more per case than the costs' own."
        )
    if gap.interval and gap.interval[0] > 0:
        return (
            f"No. {best} saves {amount(gap.saved, costs.unit)} less per case than the costs' own."
        )
    return f"Not clearly. {best} saves about as much as going by the costs."


def about_chances(run: Run, _: Runner) -> str:
    positive = run.model.policy.rule.class_priority[0]
    bands, name = reliability_bands(run.assessment, positive), quote(run.dataset.classes[positive])
    agreeing = sum(each.low <= each.predicted <= each.high for each in bands)
    gap = np.average(
        [abs(each.predicted - each.observed) for each in bands],
        weights=[each.cases for each in bands],
    )
    return (
        f"In {agreeing} of {count(len(bands), 'group')} of similar cases, {name} happened about as "
        f"often as promised. The average gap is {figure(100 * gap, '.1f')} points."
    )


def about_hits(run: Run, _: Runner) -> str:
    rule = run.model.policy.rule
    positive = rule.class_priority[0]
    rates, name = hit_rates(run.spending, rule, positive), quote(run.dataset.classes[positive])
    action = quote(rule.table.actions[rule.right_actions[positive]])
    if np.isnan(rates.sensitivity):
        return f"None of the judged cases turned out {name}."
    if np.isnan(rates.precision):
        return f"No case gets {action}, so none of the {name} ones is caught."
    return (
        f"{action} reaches {percent(rates.sensitivity)} of the {name} cases, and "
        f"{percent(rates.precision)} of those that get it turn out {name}."
    )


def about_columns(run: Run, runner: Runner) -> str:
    rises = price_columns(run.model, run.assessment, runner)
    if names := [name for name, rise in rises.items() if rise > 0][:3]:
        return f"The decisions rest most on {listing(names)}."
    return "No single column is needed for the saving."


def about_strategies(run: Run, _: Runner) -> str:
    """What can be said before any other model is grown."""
    free = run.assessment.under(run.model.policy.by_costs_alone())
    gap = compare_with(free, free.half_cut_actions, Bootstrap(free))
    size, usual = (
        amount(abs(gap.saved), run.model.costs.unit),
        "Ignoring the costs, as most tools do,",
    )
    if size == amount(0, run.model.costs.unit):
        return f"{usual} would save the same."
    luck = "" if gap.is_clear else ", which could be luck"
    return f"{usual} would save {size} {'less' if gap.saved > 0 else 'more'} per case{luck}."


def about_groups(run: Run, _: Runner) -> str:
    groupings = compare_groups(run.model, run.assessment, run.protected)
    groupings = named_groupings(groupings, run.model.names)
    return describe_grouping(least_even(groupings)) if groupings else ""


def about_rivals(_: Run, __: Runner) -> str:
    return "Compare it in money with another saved model, or with a column of scores."

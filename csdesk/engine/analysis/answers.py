"""One-line answers to the questions that are asked of a result. Each takes a run that has one."""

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
from csdesk.engine.analysis.scenarios import compare_scenarios, scenarios_to_show
from csdesk.engine.analysis.thresholds import study_thresholds, threshold_actions
from csdesk.engine.analysis.what_if import rank_quantities
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import count, figure, listing, percent, quote
from csdesk.engine.evaluation.baselines import compare_with
from csdesk.engine.evaluation.hits import count_hits, describe_hits
from csdesk.engine.evaluation.intervals import Bootstrap
from csdesk.engine.evaluation.policies import PolicyKind
from csdesk.engine.evaluation.verdict import (
    TOO_FEW_EVENTS,
    describe_effects,
    name_baseline,
    name_period,
    name_rows,
    savings_like,
)


def about_luck(run: Run, _: Runner) -> str:
    evaluation, against = run.card.evaluation, run.spending.against
    rows = name_rows(evaluation)
    if against.interval is None:
        return f"It could. {TOO_FEW_EVENTS}"
    spell = savings_like(against.interval, run.spending, run.model.costs.unit)
    ends = " to ".join(map(spell, against.interval))
    reach = f"On {rows}, the gain is {ends} {name_period(run.spending)} with 95% confidence"
    if not against.is_clear:
        return f"It could. {reach}, so there may be none."
    nearest = min(map(abs, against.interval))
    return f"{'Hardly' if nearest > abs(against.saved) / 4 else 'Probably not'}. {reach}."


def about_costs(run: Run, runner: Runner) -> str:
    swings = rank_quantities(run.assessment, run.scenario, runner)
    if not swings:
        return "No figure of the cost table moves the gain."
    quantity, *ends = swings[0]
    reach = " to ".join(map(savings_like(ends, run.spending, run.model.costs.unit), sorted(ends)))
    return (
        f"What matters most: {quantity.title}. If that is off by a quarter, the gain is {reach} "
        f"{name_period(run.spending)}."
    )


def about_shares(run: Run, _: Runner) -> str:
    dataset, population = run.dataset, run.model.policy.population
    at = population.most_changed if population else run.model.policy.rule.class_priority[0]
    here = (
        f"In the table, {percent(dataset.class_shares[at])} turn out {quote(dataset.classes[at])}"
    )
    if population:
        return f"{here}. All figures are adjusted to a real {percent(population.real[at])}."
    return f"{here}. That is taken to hold for the cases to come too."


def about_scenarios(run: Run, runner: Runner) -> str:
    """Speak of the scenario that is worst for the rule as deployed."""
    results = compare_scenarios(run, scenarios_to_show(run), runner)
    if not (usable := [result for result in results if not isinstance(result, str)]):
        return "None of the scenarios can be worked out."
    worst = max(usable, key=lambda result: result.deployed.cost)
    spending = run.spending
    change = spending.proposed.cost - worst.deployed.cost
    spell = savings_like([change, worst.deployed.gain], spending, run.model.costs.unit)
    name = quote(worst.name) if run.spec.scenario.named else worst.name
    return (
        f"{'In' if run.spec.scenario.named else 'If'} {name}, the business does "
        f"{spell(abs(change))} {name_period(spending)} {'worse' if change < 0 else 'better'} than "
        f"now. Of its result then, {spell(worst.deployed.gain)} is the rule's gain over "
        f"{name_baseline(spending)}."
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
    best = f"One threshold for all, set to {percent(study.empirical)} on the training rows,"
    size = savings_like([gap.saved], run.spending, costs.unit)(abs(gap.saved))
    apart = ", limits aside" * bool(policy.limits)
    if not gap.is_clear:
        return f"Not clearly. {best} gains about as much as going by the costs{apart}."
    answer, way = ("Yes", "more") if gap.saved < 0 else ("No", "less")
    period = name_period(run.spending)
    return f"{answer}. {best} gains {size} {period} {way} than going by the costs{apart}."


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
    return describe_hits(count_hits(run.assessment))


def about_columns(run: Run, runner: Runner) -> str:
    rises = price_columns(run.model, run.assessment, runner)
    if names := [name for name, rise in rises.items() if rise > 0][:3]:
        return f"The decisions rest most on {listing(names)}."
    return "No single column is needed for the saving."


def about_strategies(run: Run, _: Runner) -> str:
    """What can be said before any other model is grown."""
    spending = run.spending
    (half_cut,) = (each for each in spending.policies if each.kind is PolicyKind.HALF_CUT)
    gains = half_cut.gain, spending.proposed.gain
    spell = savings_like(gains, spending, run.model.costs.unit)
    breaking = " and break a limit" * half_cut.breaks_limits
    luck = "" if spending.half_cut.is_clear else " The gap could be luck."
    return (
        f"Ignoring the costs, as most tools do, by acting on the likeliest outcome, would "
        f"{'lose' if gains[0] < 0 else 'gain'} {spell(abs(gains[0]))} "
        f"{name_period(spending)}{breaking}. The proposed rule gains {spell(gains[1])}.{luck}"
    )


def about_groups(run: Run, _: Runner) -> str:
    groupings = compare_groups(run.model, run.assessment, run.protected)
    groupings = named_groupings(groupings, run.model.names)
    return describe_grouping(least_even(groupings)) if groupings else ""


def about_rivals(_: Run, __: Runner) -> str:
    return "Compare it in money with another saved model, or with a column of scores."

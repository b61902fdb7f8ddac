"""One-line answers to the questions that are asked of a result.

Each function takes a run that has a money figure.
"""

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
    """Say whether the gain could be luck, and give its interval."""
    evaluation = run.card.evaluation
    against = run.spending.against
    rows = name_rows(evaluation)
    if against.interval is None:
        return f"It could. {TOO_FEW_EVENTS}"
    spell = savings_like(against.interval, run.spending, run.model.costs.unit)
    ends = " to ".join(map(spell, against.interval))
    sentence = f"On {rows}, the gain is {ends} {name_period(run.spending)} with 95% confidence"
    if not against.is_clear:
        return f"It could. {sentence}, so there may be none."
    nearest = min(map(abs, against.interval))
    answer = "Hardly" if nearest > abs(against.saved) / 4 else "Probably not"
    return f"{answer}. {sentence}."


def about_costs(run: Run, runner: Runner) -> str:
    """Say which figure of the cost table matters most, and what follows if it is wrong."""
    swings = rank_quantities(run.assessment, run.scenario, runner)
    if not swings:
        return "No figure of the cost table moves the gain."
    quantity, *ends = swings[0]
    spell = savings_like(ends, run.spending, run.model.costs.unit)
    gain_range = " to ".join(map(spell, sorted(ends)))
    return (
        f"What matters most: {quantity.title}. If that is off by a quarter, the gain is "
        f"{gain_range} {name_period(run.spending)}."
    )


def about_shares(run: Run, _: Runner) -> str:
    """Say how common an outcome is in the table, and what share the figures assume."""
    dataset = run.dataset
    population = run.model.policy.population
    outcome = population.most_changed if population else run.model.policy.rule.class_priority[0]
    share = percent(dataset.class_shares[outcome])
    in_table = f"In the table, {share} turn out {quote(dataset.classes[outcome])}"
    if population:
        return (
            f"{in_table}. All figures are adjusted to a real {percent(population.real[outcome])}."
        )
    return f"{in_table}. That is taken to hold for the cases to come too."


def about_scenarios(run: Run, runner: Runner) -> str:
    """Describe the scenario that is worst for the rule as deployed."""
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
    """Say whether one threshold for all would beat the costs, or what the adopted one does."""
    policy = run.model.policy
    costs = run.model.costs
    if policy.threshold:
        adopted = percent(policy.threshold.chance)
        return f"You have adopted {adopted}. {describe_effects(policy, run.spending)[-1]}"
    study = study_thresholds(run, policy.rule.class_priority[0], runner)
    if study.empirical is None:
        return "No training row is left to learn a threshold from."
    by_costs = run.assessment.under(policy.by_costs_alone())
    by_threshold = threshold_actions(by_costs, policy.rule.class_priority[0], study.empirical)
    gap = compare_with(by_costs, by_threshold, Bootstrap(by_costs))
    best = f"One threshold for all, set to {percent(study.empirical)} on the training rows,"
    size = savings_like([gap.saved], run.spending, costs.unit)(abs(gap.saved))
    caveat = ", limits aside" if policy.limits else ""
    if not gap.is_clear:
        return f"Not clearly. {best} gains about as much as going by the costs{caveat}."
    answer, way = ("Yes", "more") if gap.saved < 0 else ("No", "less")
    period = name_period(run.spending)
    return f"{answer}. {best} gains {size} {period} {way} than going by the costs{caveat}."


def about_chances(run: Run, _: Runner) -> str:
    """Say how well the chances of the rarest outcome match what happened."""
    positive = run.model.policy.rule.class_priority[0]
    bands = reliability_bands(run.assessment, positive)
    name = quote(run.dataset.classes[positive])
    agreeing = sum(band.low <= band.predicted <= band.high for band in bands)
    gap = np.average(
        [abs(band.predicted - band.observed) for band in bands],
        weights=[band.cases for band in bands],
    )
    return (
        f"In {agreeing} of {count(len(bands), 'group')} of similar cases, {name} happened about as "
        f"often as promised. The average gap is {figure(100 * gap, '.1f')} points."
    )


def about_hits(run: Run, _: Runner) -> str:
    """Say how many of the cases that need attention are caught."""
    return describe_hits(count_hits(run.assessment))


def about_columns(run: Run, runner: Runner) -> str:
    """Name the columns that the decisions rest on most."""
    rises = price_columns(run.model, run.assessment, runner)
    if names := [name for name, rise in rises.items() if rise > 0][:3]:
        return f"The decisions rest most on {listing(names)}."
    return "No single column is needed for the saving."


def about_strategies(run: Run, _: Runner) -> str:
    """Compare the rule with ignoring the costs, which needs no other model to be grown."""
    spending = run.spending
    (half_cut,) = (result for result in spending.policies if result.kind is PolicyKind.HALF_CUT)
    gains = half_cut.gain, spending.proposed.gain
    spell = savings_like(gains, spending, run.model.costs.unit)
    breaking = " and break a limit" if half_cut.breaks_limits else ""
    luck = "" if spending.half_cut.is_clear else " The gap could be luck."
    return (
        f"Ignoring the costs, as most tools do, by acting on the likeliest outcome, would "
        f"{'lose' if gains[0] < 0 else 'gain'} {spell(abs(gains[0]))} "
        f"{name_period(spending)}{breaking}. The proposed rule gains {spell(gains[1])}.{luck}"
    )


def about_groups(run: Run, _: Runner) -> str:
    """Describe the protected column whose groups are treated least alike, or return ""."""
    groupings = compare_groups(run.model, run.assessment, run.protected)
    groupings = named_groupings(groupings, run.model.names)
    return describe_grouping(least_even(groupings)) if groupings else ""


def about_rivals(_: Run, __: Runner) -> str:
    """Invite a comparison with another model, as a run alone cannot answer this question."""
    return "Compare it in money with another saved model, or with a column of scores."

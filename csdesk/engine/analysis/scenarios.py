"""The result under other limits, and under the named scenarios."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.analysis.policy import learn_threshold
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.costs.checks.validity import with_assumed
from csdesk.engine.costs.quantities import state_assumption, title_assumption
from csdesk.engine.evaluation.assessment import Assessment, assess, assess_adjusted
from csdesk.engine.evaluation.baselines import baseline_actions, saving_against
from csdesk.engine.evaluation.card import ScenarioResult
from csdesk.engine.evaluation.intervals import Bootstrap
from csdesk.engine.evaluation.policies import PolicyKind, PolicyMeter, PolicyResult
from csdesk.engine.evaluation.summary import measure_limits
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.scenario import NamedScenario, Scenario

_USUAL_STRESSES = {"gets more common": 1.5, "gets rarer": 0.5}
_AMOUNTS_TRIED = 21
_HEADROOM = 1.2  # times the amount from which a limit no longer binds


@dataclass(frozen=True, eq=False)
class LimitCurve:
    """The saving per case at each amount of one limit, while the others stay."""

    limit: Limit
    amounts: Floats
    saved: Floats  # against the headline's baseline


def vary_limit(
    assessment: Assessment, scenario: Scenario, position: int, runner: Runner
) -> LimitCurve:
    """Work out the saving at a range of amounts of the policy's limit at `position`.

    Amounts at which the limits cannot be kept are left out.
    """
    policy = assessment.policy
    baseline = baseline_actions(assessment, scenario)
    limit = policy.limits[position]
    unlimited = replace(
        assessment, choice=assessment.choice._replace(actions=assessment.case_costs.actions)
    )
    most = _HEADROOM * max(limit.amount, measure_limits(unlimited)[position].used)
    if not limit.is_per_batch:
        most = 1.0 if limit.kind is LimitKind.RECALL else min(most, 1.0)
    amounts = np.append(np.linspace(0, most or 1, _AMOUNTS_TRIED), limit.amount)
    amounts = np.unique(amounts.round() if limit.kind is LimitKind.CASES else amounts)

    def try_amount(size: float) -> float:
        limits = list(policy.limits)
        limits[position] = replace(limit, amount=size)
        eased = replace(policy, limits=tuple(limits))
        choice = eased.choose(assessment.case_costs, assessment.predictions.cases.weights)
        saved = saving_against(assessment, baseline, choice.actions[assessment.is_counted])
        return saved if choice.keeps_limits else np.nan

    saved = np.array(list(runner.map("Varying the limit", try_amount, amounts.tolist())))
    return LimitCurve(limit, amounts[~np.isnan(saved)], saved[~np.isnan(saved)])


def compare_scenarios(
    run: Run, scenarios: Sequence[NamedScenario], runner: Runner
) -> list[ScenarioResult | str]:
    """Return how the rule fares in each scenario, or the reason why that cannot be said."""

    def work_out(named: NamedScenario) -> ScenarioResult | str:
        try:
            return _work_out_scenario(run, named)
        except InputError as error:
            return str(error)

    return list(runner.map("Comparing the scenarios", work_out, scenarios))


def scenarios_to_show(run: Run) -> tuple[NamedScenario, ...]:
    """Return the analyst's scenarios, or else two in which the rarest outcome's share moves."""
    if run.spec.scenario.named or run.assessment.cases.campaign:
        return run.spec.scenario.named
    outcome = run.model.policy.rule.class_priority[0]
    name = run.dataset.classes[outcome]
    share = _share_in(run.assessment, outcome)
    now = run.spec.scenario.as_named("", run.model.costs)
    others = tuple(
        rate for rate in now.base_rates if rate[0] != name and len(run.dataset.classes) > 2
    )
    return tuple(
        replace(now, name=f"{quote(name)} {words}", base_rates=(*others, (name, factor * share)))
        for words, factor in _USUAL_STRESSES.items()
        if 0 < factor * share < 1
    )


def _share_in(assessment: Assessment, outcome: int) -> float:
    """Return an outcome's weighted share of the cases that were left alone."""
    assessment = assessment.left_alone
    return float(assessment.shares[assessment.cases.outcomes == outcome].sum())


def _work_out_scenario(run: Run, named: NamedScenario) -> ScenarioResult:
    """Measure the rule in a scenario, both as it was deployed and retuned for it."""
    deployed = run.model.policy
    table = with_assumed(run.model.costs, named.values_for(run.model.costs))
    scenario = named.scenario(run.scenario)
    retuned = scenario.policy(run.dataset, replace(deployed.rule, table=table))
    retuned = learn_threshold(retuned, run.fitted.validation)
    as_retuned = assess(run.fitted.reported_predictions, retuned)
    retuned.require(as_retuned.choice)

    # The cases and their real costs are the scenario's. The chances, the costs by which they are
    # decided and the limits stay as they were built in.
    unchanged = as_retuned.predictions.with_probabilities(run.assessment.predictions.probabilities)
    as_deployed = assess_adjusted(unchanged, replace(deployed, population=retuned.population))
    as_deployed = as_deployed.repriced(table)

    def measure(assessment: Assessment) -> PolicyResult:
        if not assessment.can_be_priced or np.isnan(assessment.realised).any():
            raise InputError("Some cases have no cost under these assumptions.")
        baseline = baseline_actions(assessment, scenario)
        meter = PolicyMeter(assessment, baseline, Bootstrap(assessment))
        return meter.measure(PolicyKind.PROPOSED, assessment.actions, with_interval=False)

    changes = _describe_changes(run, as_retuned)
    return ScenarioResult(named.name, changes, measure(as_deployed), measure(as_retuned))


def _describe_changes(run: Run, scenario: Assessment) -> str:
    """Say how a scenario's assumptions, class shares and limits differ from the run's."""
    deployed = run.model.policy
    policy = scenario.policy
    table = policy.rule.table
    changes = [
        f"{title_assumption(name, table)} is {state_assumption(name, table)}, not "
        f"{state_assumption(name, deployed.rule.table)}."
        for name in table.assumptions
        if table.assumed(name) != deployed.rule.table.assumed(name)
    ]
    if policy.population != deployed.population:
        shares = {
            outcome: (_share_in(scenario, outcome), _share_in(run.assessment, outcome))
            for outcome in deployed.rule.class_priority[:-1]
        }
        moved = max(shares, key=lambda outcome: np.ptp(shares[outcome]))
        then, usually = map(percent, shares[moved])
        changes.append(
            f"{then} of the cases turn out {quote(table.outcomes[moved])}, not {usually}."
        )
    if (policy.limits, policy.batch) != (deployed.limits, deployed.batch):
        changes.append(f"The retuned rule keeps to {policy.describe_limits() or 'no limit'}.")
    return " ".join(changes) or "Nothing."

"""The result under other limits, and under the named scenarios."""

from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.analysis.policy import learn_threshold
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.checks.validity import check_assumptions, check_cells
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation.assessment import Assessment, assess
from csdesk.engine.evaluation.baselines import baseline_actions, saving_against
from csdesk.engine.evaluation.summary import Spending, measure_limits, summarise
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.scenario import NamedScenario, Scenario

_AMOUNTS_TRIED = 21
_BEYOND = 1.2  # times the amount from which a limit no longer binds


@dataclass(frozen=True, eq=False)
class LimitCurve:
    """The saving per case at each amount of one limit, while the others stay."""

    limit: Limit
    amounts: Floats
    saved: Floats  # against the headline's baseline


def vary_limit(
    assessment: Assessment, scenario: Scenario, position: int, runner: Runner
) -> LimitCurve:
    policy, baseline = assessment.policy, baseline_actions(assessment, scenario)
    limit = policy.limits[position]
    unlimited = replace(
        assessment, choice=assessment.choice._replace(actions=assessment.claims.actions)
    )
    most = _BEYOND * max(limit.amount, measure_limits(unlimited)[position].used)
    if not limit.is_per_batch:
        most = 1.0 if limit.kind is LimitKind.RECALL else min(most, 1.0)
    amounts = np.append(np.linspace(0, most or 1, _AMOUNTS_TRIED), limit.amount)
    amounts = np.unique(amounts.round() if limit.kind is LimitKind.CASES else amounts)

    def try_amount(size: float) -> float:
        limits = list(policy.limits)
        limits[position] = replace(limit, amount=size)
        eased = replace(policy, limits=tuple(limits))
        choice = eased.choose(assessment.claims, assessment.predictions.cases.weights)
        saved = saving_against(assessment, baseline, choice.actions[assessment.is_counted])
        return saved if choice.keeps_limits else np.nan

    saved = np.array(list(runner.map("Varying the limit", try_amount, amounts.tolist())))
    return LimitCurve(limit, amounts[~np.isnan(saved)], saved[~np.isnan(saved)])


def compare_scenarios(run: Run, runner: Runner) -> list[Spending | str]:
    """For each named scenario, the result of deciding anew under it, or why there is none."""
    usual = run.scenario

    def work_out(named: NamedScenario) -> Spending | str:
        try:
            return _judge(run, named.costs(run.model.costs), named.scenario(usual))
        except InputError as error:
            return str(error)

    return list(runner.map("Comparing the scenarios", work_out, usual.named))


def _judge(run: Run, table: CostTable, scenario: Scenario) -> Spending:
    if faults := check_assumptions(table, None) or check_cells(table, None):
        raise InputError(faults[0].message)
    policy = scenario.policy(run.dataset, replace(run.model.policy.rule, table=table))
    policy = learn_threshold(policy, run.fitted.validation)
    assessment = assess(run.fitted.reported_predictions, policy)
    policy.require(assessment.choice)
    if spending := summarise(assessment, scenario).spending:
        return spending
    raise InputError("No row has known costs under these assumptions.")

"""A result as the JSON of `train` and `evaluate`."""

from collections.abc import Sequence

from csdesk.cli.printing import pick_fields
from csdesk.engine.base.confidence import Interval
from csdesk.engine.costs.effects import MeasuredEffect
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.evaluation.card import Group, Grouping
from csdesk.engine.evaluation.intervals import Share
from csdesk.engine.evaluation.policies import PolicyKind, PolicyResult
from csdesk.engine.evaluation.summary import Evaluation, Spending
from csdesk.engine.evaluation.verdict import name_policy


def result_facts(
    evaluation: Evaluation, costs: CostTable, groupings: Sequence[Grouping] = ()
) -> dict[str, object]:
    """Return an evaluation as JSON values. Those about money are None if it has no spending."""

    def saved(baseline: Baseline | None) -> float | None:
        return baseline.saved if baseline else None

    spending = evaluation.spending
    groups = [
        _group_facts(grouping.column, group) for grouping in groupings for group in grouping.groups
    ]
    proxies = {grouping.column: grouping.proxies for grouping in groupings}
    facts: dict[str, object] = {
        "rows": evaluation.rows,
        "effective_rows": evaluation.effective_rows,
        "undecided": evaluation.undecided,
        "accuracy": evaluation.accuracy,
        "cost": spending and spending.cost,
        "saved_per_case": spending and spending.saved_per_case,
        "saved_interval": spending and spending.single.interval,
        "savings": spending and spending.savings,
        "best_single_action": spending and spending.single_action,
        "saved_against_half_cut": spending and saved(spending.half_cut),
        "saved_against_today": spending and saved(spending.today),
        "cost_without_limit": spending and spending.unlimited and spending.unlimited.cost,
        "cost_without_threshold": spending and spending.by_costs and spending.by_costs.cost,
        "baseline": spending and spending.baseline,
        "saved_against_baseline": spending and spending.against.saved,
        "baseline_interval": spending and spending.against.interval,
        "saved_per_year": spending and spending.saved_per_year,
        "policies": spending
        and [_policy_facts(policy, spending, costs) for policy in spending.policies],
        "without_today": spending and spending.without_today,
        "unpriced": evaluation.unpriced,
        "limits": spending and [pick_fields(limit, "used worth") for limit in spending.limits],
    }
    if groupings:
        facts |= {"groups": groups, "proxies": proxies}
    return facts


def effect_facts(effects: Sequence[MeasuredEffect]) -> list[object]:
    """Return the measured effects of actions as JSON values."""
    keys = "action source target assumed measured interval acted left_alone"
    return [pick_fields(effect, keys) for effect in effects]


def _policy_facts(result: PolicyResult, spending: Spending, costs: CostTable) -> dict[str, object]:
    is_baseline = result.kind is PolicyKind.BASELINE
    return {
        "kind": result.kind,
        "name": name_policy(result, spending),
        "action": result.action or None,
        "cost": result.cost,
        "gain": result.gain,
        "interval": (0.0, 0.0) if is_baseline else result.interval,
        "action_shares": dict(zip(costs.actions, result.action_shares, strict=False)),
        "spent": result.spent,
        "breaks_limits": result.breaks_limits,
    }


def _group_facts(column: str, group: Group) -> dict[str, object]:
    def interval(share: Share | None) -> Interval | None:
        return (share.low, share.high) if share else None

    return {
        "column": column,
        "value": group.value,
        "rows": group.rows,
        "action_shares": {name: share.value for name, share in group.actions.items()},
        "action_intervals": {name: interval(share) for name, share in group.actions.items()},
        "ratios": {name: ratio.value for name, ratio in group.ratios.items()},
        "ratio_intervals": {name: interval(ratio) for name, ratio in group.ratios.items()},
        "false_negative_rate": group.misses and group.misses.value,
        "false_negative_interval": interval(group.misses),
        "false_positive_rate": group.false_alarms and group.false_alarms.value,
        "false_positive_interval": interval(group.false_alarms),
        "cost": group.cost,
        "cost_interval": group.cost_interval,
    }

"""What was really done to the checked cases, and what that earned against a control group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Floats, Ints
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.costs.effects import MeasuredEffect, acted_for, measure_effect, measure_effects
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.campaign import (
    ACTED,
    DECISION,
    NOT_RECORDED,
    Campaign,
    find_bias,
    find_list_column,
    listed_by,
    read_campaign,
)
from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.roles import Role
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.assessment import Assessment, assess_adjusted
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.evaluation.gains import default_action
from csdesk.engine.model.model import Model
from csdesk.engine.storage.model_file import SavedModel

_FOLLOWED_THE_PLAN = 0.95  # of the cases that were acted on
_BANDS = 3
_PLAINLY = 1.5  # times the reach of a 95% interval


@dataclass(frozen=True)
class EffectBand:
    """An effect among the cases whose chance of its source outcome is in one range."""

    chances: tuple[float, float]
    effect: MeasuredEffect


@dataclass(frozen=True, eq=False)
class Trial:
    """What a control group shows of the actions that were taken."""

    effects: tuple[MeasuredEffect, ...] = ()
    bands: tuple[EffectBand, ...] = ()
    obstacle: str = ""  # why no money can be measured
    is_as_listed: bool = False  # or else the model's decisions were not the ones carried out
    acted: int = 0  # the cases with an outcome that got another action than the default
    held_back: int = 0


def find_actions_taken(
    saved: SavedModel,
    table: Table,
    decisions: Ints,
    column: str | None,
    mapped: Sequence[tuple[str, str]],
) -> Campaign | None:
    """Read what was done, from the named column or from one that the table is known to have.

    Return None if there is no such column. `decisions` are the model's, for each row of the table,
    and count as the plan if the actions taken nearly all agree with them.
    """
    model = saved.model
    trained_with = (name for name, role in saved.roles.items() if role is Role.ACTED)
    column = column or next(filter(table.has, trained_with), None) or _listed_column(model, table)
    if column is None:
        return None
    mapped = mapped or model.predictor.shaping.acted.mapped
    campaign = read_campaign(table, acted_for(model.costs, table.column(column).name, mapped))
    if campaign.planned is None:
        default = default_action(model.policy, saved.card)
        was_acted_on = ~np.isin(campaign.done, [NOT_RECORDED, default]) & (decisions != UNDECIDED)
        agree = (campaign.done == decisions)[was_acted_on]
        if len(agree) and agree.mean() >= _FOLLOWED_THE_PLAN:
            return replace(campaign, planned=np.where(was_acted_on, campaign.done, decisions))
    return campaign


def _listed_column(model: Model, table: Table) -> str | None:
    """Name a saved list's record of what was to be done, if that bears on this model."""
    list_model = listed_by(table)
    if not list_model or (list_model != model.predictor.identity and not model.costs.effects):
        return None
    column = find_list_column(table, ACTED) or find_list_column(table, DECISION)
    assert column
    labels = map(column.label, column.distinct_values())
    return column.name if all(find_label(label, model.costs.actions) for label in labels) else None


def run_trial(model: Model, cases: Cases, chances: Floats, default: int) -> Trial:
    """Measure the effects of the actions on cases that have a campaign."""
    campaign = cases.campaign
    costs = model.costs
    assert campaign
    if not costs.effects:
        return _look_for_an_effect(cases, costs, default)
    effects = measure_effects(costs, cases)
    if bias := find_bias(campaign, cases.rows, cases.matrix, model.predictor.features):
        return Trial(measure_effects(costs, None), obstacle=bias)
    if all(effect.measured is None for effect in effects):
        obstacle = (
            f"{quote(costs.effects[0].action)} changes the outcome, and there is no control group, "
            "or too small a one, to show what would have happened without it."
        )
        return Trial(effects, obstacle=obstacle)
    done = campaign.done[cases.rows]
    planned = done if campaign.planned is None else campaign.planned[cases.rows]
    return Trial(
        effects,
        tuple(band for effect in effects for band in _by_band(effect, cases, chances, costs)),
        is_as_listed=campaign.planned is not None,
        acted=int((done != default).sum()),
        held_back=int(((done == default) & (planned != default)).sum()),
    )


def _look_for_an_effect(cases: Cases, costs: CostTable, default: int) -> Trial:
    """Use a control group to find an effect that the cost table does not have."""
    campaign = cases.campaign
    assert campaign
    if campaign.planned is None or len(costs.outcomes) != 2:
        return Trial()
    for action in (name for at, name in enumerate(costs.actions) if at != default):
        suspected = replace(campaign, acted=replace(campaign.acted, with_effect=(action,)))
        for source in range(2):
            blank = MeasuredEffect(action, costs.outcomes[source], costs.outcomes[1 - source], None)
            found = measure_effect(blank, replace(cases, campaign=suspected), source)
            if not (found.interval and found.measured):
                continue
            if found.measured > _PLAINLY * (found.measured - found.interval[0]):
                obstacle = (
                    f"The control group shows that {quote(action)} changes the outcome, which the "
                    f"cost table does not say. Give it the effect of turning "
                    f"{percent(found.measured)} of {quote(found.source)} into "
                    f"{quote(found.target)}, and plain money in its cells."
                )
                return Trial((found,), obstacle=obstacle)
    return Trial()


def _by_band(
    effect: MeasuredEffect, cases: Cases, chances: Floats, costs: CostTable
) -> list[EffectBand]:
    """Measure an effect in equal parts of the compared cases, from the lowest chances up."""
    assert cases.campaign
    if effect.measured is None:
        return []
    source = costs.outcomes.index(effect.source)
    strata = cases.campaign.strata[cases.rows]
    got_it = cases.campaign.done[cases.rows] == costs.actions.index(effect.action)
    compared = np.isin(strata, np.intersect1d(strata[got_it], strata[cases.shows_class]))
    risks = chances[:, source]
    edges = np.unique(np.quantile(risks[compared], np.arange(1, _BANDS) / _BANDS, method="lower"))
    band_of_case = np.searchsorted(edges, risks)
    blank = MeasuredEffect(effect.action, effect.source, effect.target, effect.assumed)
    bands = []
    for band in np.unique(band_of_case[compared]):
        rows = compared & (band_of_case == band)
        chance_range = float(risks[rows].min()), float(risks[rows].max())
        bands.append(EffectBand(chance_range, measure_effect(blank, cases.select(rows), source)))
    return bands if len(bands) > 1 else []


def with_actions(assessment: Assessment, actions: Ints) -> Assessment:
    """Price these actions, given for every row of the table, in place of the model's decisions."""
    choice = assessment.choice._replace(actions=actions[assessment.predictions.cases.rows])
    return assess_adjusted(assessment.predictions, assessment.policy, assessment.case_costs, choice)


def as_carried_out(assessment: Assessment) -> Assessment:
    """Price a list as it was carried out, in which the control group gained nothing."""
    campaign = assessment.cases.campaign
    assert campaign
    assert campaign.planned is not None
    listed = with_actions(assessment, campaign.planned)
    done = campaign.done[listed.cases.rows]
    realised = listed.realised.copy()
    for action in np.unique(listed.actions):
        rows = listed.actions == action
        mix = np.bincount(done[rows], listed.cases.weights[rows], len(realised))
        realised[action, rows] = mix / mix.sum() @ listed.realised[:, rows]
    return replace(listed, realised=realised)


def expected_of(assessment: Assessment, default: int) -> Baseline:
    """Return what the model's chances and assumed effects promised for the actions taken."""
    cases = assessment.cases
    assert cases.campaign
    expected = assessment.rule.choose(assessment.probabilities, assessment.costs)[1]
    taken = expected[np.arange(len(expected)), cases.campaign.done[cases.rows]]
    otherwise = expected[:, default]
    cost = float(otherwise @ assessment.shares)
    saved = float((otherwise - taken) @ assessment.shares)
    return Baseline(cost, saved, None)


def control_action(campaign: Campaign, otherwise: int) -> int:
    """Return the commonest action of those who were held back, or `otherwise` if none were."""
    if campaign.planned is None:
        return otherwise
    held_back = campaign.done[(campaign.done != campaign.planned) & (campaign.done != NOT_RECORDED)]
    return int(np.bincount(held_back).argmax()) if len(held_back) else otherwise

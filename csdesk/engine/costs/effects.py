"""Measuring what an action does to the outcome, and putting that into the cost table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats
from csdesk.engine.base.confidence import Z, excludes_zero
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, percent, quote
from csdesk.engine.costs.editing import set_assumptions
from csdesk.engine.costs.table import MEASURED, CostTable, Effect
from csdesk.engine.data.campaign import Acted
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.data.recipe.formula import column_tokens
from csdesk.engine.data.tables.labels import find_label, label_key

_FEWEST_IN_AN_ARM = 10
_FEWEST_EVENTS = 3  # in the arm that was left alone


@dataclass(frozen=True)
class MeasuredEffect:
    """The share of an outcome that an action turned into another, against the share assumed."""

    action: str
    source: str
    target: str
    assumed: float | None  # None if it differs by case, or if the table assumes none
    measured: float | None = None  # None without a control group
    interval: tuple[float, float] | None = None
    acted: int = 0  # the cases that were compared
    left_alone: int = 0
    rate_acted: float = 0.0  # of the source outcome
    rate_left_alone: float = 0.0

    @property
    def is_as_assumed(self) -> bool:
        """Whether luck can explain the gap between the measured and the assumed share."""
        if self.interval is None or self.assumed is None:
            return True
        return self.is_adopted or self.interval[0] <= self.assumed <= self.interval[1]

    @property
    def is_adopted(self) -> bool:
        """Whether the assumed share is the measured one, as far as a cost table spells it."""
        if self.assumed is None or self.measured is None:
            return False
        return math.isclose(self.assumed, max(self.measured, 0), rel_tol=0.006, abs_tol=1e-4)

    @property
    def is_clear(self) -> bool:
        """Whether the action did anything, beyond luck."""
        return excludes_zero(self.interval)


def acted_for(table: CostTable, column: str, mapped: Sequence[tuple[str, str]] = ()) -> Acted:
    """Return how to read a column that records which of this table's actions was taken."""
    with_effect = dict.fromkeys(effect.action for effect in table.effects)
    return Acted(column, tuple(mapped), table.actions, tuple(with_effect))


def unmeasured(effect: Effect, table: CostTable) -> MeasuredEffect:
    """Return an effect with only the share that the table assumes, and no measurement."""
    assumed = table.formula(effect.share).constant if effect in table.effects else None
    return MeasuredEffect(effect.action, effect.source, effect.target, assumed)


def measure_effect(effect: MeasuredEffect, cases: Cases, source: int) -> MeasuredEffect:
    """Measure an effect by comparing the cases that got its action with those left alone.

    Cases are compared within their strata, and `source` is the index of the source outcome. The
    effect is one less the ratio of that outcome's two rates. Its interval comes from the standard
    error of that ratio's logarithm. With too few cases, `effect` is returned as it is.
    """
    campaign = cases.campaign
    assert campaign
    strata = campaign.strata[cases.rows]
    is_acted = campaign.done[cases.rows] == campaign.acted.actions.index(effect.action)
    is_left_alone = campaign.is_left_alone[cases.rows] & ~is_acted
    is_compared = np.isin(strata, np.intersect1d(strata[is_acted], strata[is_left_alone]))
    acted_arm = is_acted & is_compared
    control_arm = is_left_alone & is_compared
    happened = cases.outcomes == source
    if (
        min(acted_arm.sum(), control_arm.sum()) < _FEWEST_IN_AN_ARM
        or happened[control_arm].sum() < _FEWEST_EVENTS
    ):
        return effect

    rate_acted, acted_errors = _rate_in_arm(happened, acted_arm, is_compared, cases)
    rate_alone, alone_errors = _rate_in_arm(happened, control_arm, is_compared, cases)
    if rate_acted:
        errors = acted_errors / rate_acted - alone_errors / rate_alone
        error_factor = math.exp(
            Z * float(np.linalg.norm(np.bincount(cases.sampling_units, errors)))
        )
        interval = (
            1 - error_factor * rate_acted / rate_alone,
            1 - rate_acted / rate_alone / error_factor,
        )
    else:  # the rule of three, for an outcome that never happened
        interval = 1 - 3 / float(acted_arm.sum()) / rate_alone, 1.0
    return replace(
        effect,
        measured=1 - rate_acted / rate_alone,
        interval=interval,
        acted=int(acted_arm.sum()),
        left_alone=int(control_arm.sum()),
        rate_acted=rate_acted,
        rate_left_alone=rate_alone,
    )


def _rate_in_arm(
    happened: Bools, is_in_arm: Bools, is_compared: Bools, cases: Cases
) -> tuple[float, Floats]:
    """Return the rate that the compared cases would have in this arm, and each one's error."""
    assert cases.campaign
    strata = cases.campaign.strata[cases.rows]
    weights = cases.weights * is_in_arm
    sizes = np.bincount(strata, cases.weights * is_compared)
    in_arm = np.bincount(strata, weights).clip(min=np.finfo(float).tiny)
    rates = np.bincount(strata, weights * happened) / in_arm
    shares = sizes / sizes.sum()
    errors = shares[strata] * (weights / in_arm[strata]) * (happened - rates[strata])
    return float(shares @ rates), errors


def measure_effects(table: CostTable, cases: Cases | None) -> tuple[MeasuredEffect, ...]:
    """Measure each effect of a table whose outcomes are the classes, if there is a campaign."""
    effects = [unmeasured(effect, table) for effect in table.effects]
    if not (cases and cases.campaign):
        return tuple(effects)
    return tuple(
        measure_effect(effect, cases, table.outcomes.index(effect.source)) for effect in effects
    )


def asks_to_measure(effect: Effect, table: CostTable) -> bool:
    """Say whether an effect's share, or an assumption in it, is the word “measured”."""
    texts = effect.share, *(table.assumptions[name] for name in _assumptions_of(effect, table))
    return MEASURED in map(label_key, texts)


def to_be_measured(table: CostTable) -> CostTable:
    """Put the word “measured” in place of each effect's one assumption, or else of its share."""
    effects = []
    for effect in table.effects:
        if len(names := _assumptions_of(effect, table)) == 1:
            table = set_assumptions(table, [(names[0], MEASURED)])
        effects.append(effect if len(names) == 1 else replace(effect, share=MEASURED))
    return replace(table, effects=tuple(effects))


def with_measured_effects(table: CostTable, dataset: Dataset | None) -> CostTable:
    """Put a number wherever a table asks for a measured effect, from the training rows."""
    for effect in table.effects:
        if not asks_to_measure(effect, table):
            continue
        start = f"The effect of {quote(effect.action)} cannot be measured."
        if not (dataset and dataset.past_campaign):
            cause = dataset.campaign_bias if dataset else ""
            cause = cause or "That takes a past campaign, with a column of what was done (--acted)."
            raise InputError(f"{start} {cause} Enter the share that you assume.")
        blank = MeasuredEffect(effect.action, effect.source, effect.target, None)
        found = measure_effect(blank, dataset.past_campaign, dataset.class_of(effect.source))
        if found.measured is None:
            raise InputError(
                f"{start} Too few training rows got it, or were left alone and turned out "
                f"{quote(effect.source)}. Enter the share that you assume."
            )
        table = adopt_effects(table, [found])
    return table


def adopt_effects(table: CostTable, effects: Sequence[MeasuredEffect]) -> CostTable:
    """Put measured shares in place of the assumed ones. An action that did harm gets 0."""
    for found in effects:
        for effect in table.effects:
            if not find_label(found.action, [effect.action]):
                continue
            is_same_source = table.find_outcome(found.source) == table.find_outcome(effect.source)
            if is_same_source and found.measured is not None:
                table = _with_share(table, effect, max(found.measured, 0.0))
    return table


def _with_share(table: CostTable, effect: Effect, share: float) -> CostTable:
    """Give an effect this share, by solving for its one assumption or else by replacing it."""
    if len(names := _assumptions_of(effect, table)) == 1:
        at_0, at_half, at_1 = (
            set_assumptions(table, [(names[0], value)]).formula(effect.share).constant
            for value in ("0", "0.5", "1")
        )
        is_a_line = at_0 is not None and at_1 is not None and at_half == (at_0 + at_1) / 2
        if is_a_line and at_0 is not None and at_1 is not None and at_0 != at_1:
            return set_assumptions(table, [(names[0], _as_text((share - at_0) / (at_1 - at_0)))])
    changed = replace(effect, share=_as_text(share))
    return replace(table, effects=tuple(changed if old == effect else old for old in table.effects))


def _as_text(share: float) -> str:
    return f"{100 * share:.3g}%" if abs(share) >= 1e-5 else "0%"


def _assumptions_of(effect: Effect, table: CostTable) -> list[str]:
    """List the assumptions that an effect's share reads."""
    named = (find_label(name, list(table.assumptions)) for _, name in column_tokens(effect.share))
    return list(dict.fromkeys(filter(None, named)))


def describe_assumed_effect(effect: Effect, table: CostTable) -> str:
    """Say in a sentence what the table assumes that an action does."""
    try:
        share = table.formula(effect.share).constant
    except InputError:
        share = None
    size = "a share" if share is None or math.isnan(share) else percent(share)
    return (
        f"With {quote(effect.action)}, {size} of those who would be {quote(effect.source)} "
        f"turn out {quote(effect.target)}."
    )


def describe_measured_effect(effect: MeasuredEffect) -> str:
    """Say what an action really did, or return an empty text if that was not measured."""
    if effect.measured is None or effect.interval is None:
        return ""
    action = quote(effect.action)
    source = quote(effect.source)
    text = (
        f"With {action}, {percent(effect.rate_acted)} of {count(effect.acted, 'case')} turned out "
        f"{source}, against {percent(effect.rate_left_alone)} of {effect.left_alone:,} without it. "
        f"So it turned {percent(effect.measured)} of {source} into {quote(effect.target)} "
        f"(likely {' to '.join(map(percent, effect.interval))})"
    )
    if effect.assumed is None or effect.is_adopted:
        return f"{text}." if effect.is_clear else f"{text}, which could be luck."
    relation = "less than" if effect.measured < effect.assumed else "more than"
    relation = "in line with" if effect.is_as_assumed else relation
    beyond_luck = "" if effect.is_as_assumed else ", by more than luck explains"
    return (
        f"{text}, which is {relation} the {percent(effect.assumed)} that was assumed{beyond_luck}."
    )

"""A check in plain words."""

import math
from collections.abc import Callable, Iterator
from datetime import date

from csdesk.engine.base.findings import Severity
from csdesk.engine.base.wording import (
    amounts_like,
    amounts_to_step,
    count,
    figure,
    listing,
    percent,
    quote,
    step_of,
    with_sign,
)
from csdesk.engine.costs.effects import describe_measured_effect
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.evaluation.check_record import CheckRecord
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.evaluation.verdict import name_baseline
from csdesk.engine.monitoring.actions_taken import EffectBand
from csdesk.engine.monitoring.check import Check
from csdesk.engine.monitoring.diagnosis import Verdict

_MAY_BE_LUCK = "the gap could be luck"
_ADVICE = {
    Verdict.KEEP: "Keep the model.",
    Verdict.RECALIBRATE: "Recalibrate the model.",
    Verdict.RETRAIN: "Retrain the model.",
}


def describe_verdict(check: Check) -> str:
    """Advise whether to keep, recalibrate or retrain the model, and give the reason."""
    diagnosis = check.diagnosis
    if diagnosis.verdict is None:
        return f"No verdict yet. {diagnosis.reason}"
    caveat = ""
    if check.trial.obstacle:
        caveat = " That rests only on the cases that were left alone."
    elif check.selection:
        caveat = " That rests only on the cases whose outcome is known."
    advice = _ADVICE[diagnosis.verdict]
    if has_effect_to_adopt(check):
        conjunction = "but" if diagnosis.verdict is Verdict.KEEP else "and"
        advice = f"{advice.removesuffix('.')}, {conjunction} adopt the measured effect."
    return f"{advice} {diagnosis.reason}{caveat}"


def has_effect_to_adopt(check: Check) -> bool:
    """Return whether an action's measured effect is clearly not the one that the model assumes."""
    return bool(check.spending) and not all(effect.is_as_assumed for effect in check.trial.effects)


def describe_result(check: Check) -> str:
    """Say in one sentence what the decisions earned in all, or that this cannot be known."""
    spending = check.spending
    name = quote(check.records.table.name)
    if not check.has_outcomes:
        return f"To tell what the decisions on {name} earned, csdesk needs their outcomes."
    if spending is None:
        return f"What the decisions earned on {name} cannot be known."
    against = spending.against
    spell = _totals_like(spending, check.model.costs.unit)
    subject = "The model's decisions"
    baseline = name_baseline(spending)
    if check.evaluation and check.evaluation.has_control_group:
        subject = "The campaign" if check.trial.is_as_listed else "The model's plan would have"
        baseline = "the control group"
    is_loss = against.is_clear and against.saved < 0
    sign = -1 if is_loss else 1
    ends = sorted(sign * end for end in against.interval or ())
    in_brackets = f" (likely {' to '.join(map(spell, ends))})" if ends else ""
    if not against.is_clear:
        gain = spell(against.saved)
        return f"No clear gain over {baseline}: {gain}{in_brackets}, which could be luck."
    verb = "lost" if is_loss else "earned"
    return f"{subject} {verb} about {spell(sign * against.saved)}{in_brackets} against {baseline}."


def _totals_like(spending: Spending, unit: str) -> Callable[[float], str]:
    """Return a function that spells a figure per case as a rough total for the checked cases."""
    greatest = max(map(abs, [spending.against.saved, *(spending.against.interval or ())]))
    spell = amounts_to_step(step_of(spending.total(greatest), 3), unit)
    return lambda per_case: spell(spending.total(per_case))


def band_table(check: Check) -> tuple[tuple[str, ...], ...]:
    """Return a header, and a row for the effect in each band of chance. With none it is empty."""
    if not (bands := check.trial.bands):
        return ()
    several = len(check.trial.effects) > 1

    def cells(band: EffectBand) -> tuple[str, ...]:
        effect = band.effect
        chances = " to ".join(map(percent, band.chances))
        title = f"{quote(effect.action)}: {chances}" if several else chances
        if effect.measured is None or effect.interval is None:
            return title, "", "", "too few cases", ""
        return (
            title,
            f"{percent(effect.rate_acted)} of {figure(effect.acted)}",
            f"{percent(effect.rate_left_alone)} of {figure(effect.left_alone)}",
            percent(effect.measured),
            " to ".join(map(percent, effect.interval)),
        )

    source = quote(bands[0].effect.source)
    action = "the action" if several else quote(bands[0].effect.action)
    header = f"Chance of {source}", f"{source} with {action}", "Without it", "Effect", "Likely"
    return header, *map(cells, bands)


def _tiles(check: Check) -> Iterator[tuple[str, str, str]]:
    """Yield the check's main figures, each as the figure, its caption and a note."""
    if not (spending := check.spending):
        return
    against = spending.against
    spell = _totals_like(spending, check.model.costs.unit)
    reach = f"likely {' to '.join(map(spell, against.interval))}" if against.interval else ""
    cases = count(round(spending.weight), "case")
    yield with_sign(spell(against.saved)), f"earned after costs, on {cases}", reach
    if promised := check.promised:
        low, high = against.interval or (-math.inf, math.inf)
        promised_low, promised_high = promised.interval or (promised.saved, promised.saved)
        if low > promised_high:
            note = "clearly exceeded"
        elif high < promised_low:
            note = "clearly missed"
        else:
            note = _MAY_BE_LUCK
        is_adopted = any(effect.is_adopted for effect in check.trial.effects)
        caption = "expected at the measured effect" if is_adopted else "was promised for them"
        yield with_sign(spell(promised.saved)), caption, note
    for effect in check.trial.effects[:2]:
        if effect.measured is not None:
            assumed = "" if effect.assumed is None else f"{percent(effect.assumed)} was assumed"
            caption = f"fewer {quote(effect.source)} with {quote(effect.action)}"
            note = "the costs now assume this" if effect.is_adopted else assumed
            yield percent(effect.measured), caption, note


def record_check(check: Check, rival: str = "") -> CheckRecord:
    """Put a check into words and figures, with any sentence about a rival."""
    spending = check.spending
    warnings = (finding for finding in check.findings if finding.severity is not Severity.NOTE)
    return CheckRecord(
        day=date.today().isoformat(),
        cases_file=check.records.table.name,
        model=check.model.predictor.identity,
        unit=check.model.costs.unit,
        verdict=describe_verdict(check),
        result=describe_result(check),
        tiles=tuple(_tiles(check)),
        baseline=name_baseline(spending) if spending else "",
        achieved=spending.against if spending else None,
        promised=check.promised,
        effects=tuple(filter(None, map(describe_measured_effect, check.trial.effects))),
        bands=band_table(check),
        chances=describe_chances(check),
        shift=describe_shift(check),
        shifts=tuple(check.shifts),
        rival=rival,
        warnings=tuple(warning.message_without_options for warning in warnings),
    )


def describe_saving(check: Check) -> str:
    """Compare the saving that was achieved with the one that was promised.

    With no money figure, compare each action's cost with what the model expected instead.
    """
    spending = check.spending
    costs = check.model.costs
    if not (spending and check.evaluation):
        return " ".join(
            f"For the {count(covered.known, 'case')} with an outcome that "
            f"{'gets' if covered.known == 1 else 'get'} {quote(covered.action)}, the "
            f"{costs.accounting.word} was {costs.shown(covered.cost)} per case, where the model "
            "expected "
            f"{costs.shown(covered.expected_cost)}."
            for covered in check.coverage
            if covered.cost is not None
            and covered.expected_cost is not None
            and (covered.cost or covered.expected_cost)
        )
    spell = amounts_like(
        [comparison.saved for comparison in (spending.against, check.promised) if comparison],
        costs.unit,
    )

    def size(comparison: Baseline, sign: int = 1) -> str:
        ends = sorted(sign * end for end in comparison.interval or ())
        in_brackets = f" ({' to '.join(map(spell, ends))})" if ends else ""
        return f"{spell(sign * comparison.saved)} per case{in_brackets}"

    achieved = spending.against
    if not achieved.is_clear:
        result = f"showed no clear saving, at {size(achieved)},"
    elif achieved.saved < 0:
        result = f"lost {size(achieved, -1)}"
    else:
        result = f"saved {size(achieved)}"
    text = (
        f"On {count(check.evaluation.rows, 'case')} it {result} against {name_baseline(spending)}."
    )
    if check.trial.is_as_listed and check.promised:
        return (
            f"{text} Of these, {figure(check.trial.acted)} were acted on and "
            f"{figure(check.trial.held_back)} were held back. The assumed effect promised "
            f"{size(check.promised)}."
        )
    return f"{text} Its test promised to save {size(check.promised)}." if check.promised else text


def describe_chances(check: Check) -> str:
    """Say how well the rarest class's chances held and ranked, or return "" with no verdict."""
    diagnosis = check.diagnosis
    if not diagnosis.rates or diagnosis.ranking is None or diagnosis.promised_ranking is None:
        return ""
    rate = diagnosis.rates[0]
    subject = "The model"
    if check.trial.effects:
        actions = listing(dict.fromkeys(effect.action for effect in check.trial.effects))
        subject = f"Judged by those who did not get {actions}, weighted to stand for all, the model"
    now, then = (
        figure((1 + power) / 2, ".0%") for power in (diagnosis.ranking, diagnosis.promised_ranking)
    )
    return (
        f"{subject} gave {quote(rate.outcome)} {percent(rate.predicted)} on average, and that "
        f"happened in {percent(rate.observed)} of the cases. It ranks such a case above another "
        f"{now} of the time, where {then} was promised."
    )


def describe_shift(check: Check) -> str:
    """Name the columns that have shifted markedly since training, or say that none has."""
    if marked := [shift.column for shift in check.shifts if shift.is_marked]:
        return (
            f"{listing(marked)} {'has' if len(marked) == 1 else 'have'} shifted markedly "
            "since training."
        )
    return (
        "No column has shifted markedly since training, as far as "
        f"{count(len(check.rows), 'case')} can tell."
    )

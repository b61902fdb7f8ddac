"""A check in plain words."""

from csdesk.engine.base.wording import amounts_like, count, figure, listing, percent, quote
from csdesk.engine.evaluation.baselines import Baseline
from csdesk.engine.evaluation.verdict import name_baseline
from csdesk.engine.monitoring.check import Check
from csdesk.engine.monitoring.diagnosis import Verdict

_ADVICE = {
    Verdict.KEEP: "Keep the model.",
    Verdict.RECALIBRATE: "Recalibrate the model.",
    Verdict.RETRAIN: "Retrain the model.",
}


def describe_verdict(check: Check) -> str:
    diagnosis = check.diagnosis
    if diagnosis.verdict is None:
        return f"No verdict yet. {diagnosis.reason}"
    only = " That rests only on the cases whose outcome is known." * bool(check.selection)
    return f"{_ADVICE[diagnosis.verdict]} {diagnosis.reason}{only}"


def describe_saving(check: Check) -> str:
    """What was achieved against what was promised, or else what can be said instead."""
    spending, costs = check.spending, check.model.costs
    if not (spending and check.evaluation):
        return " ".join(
            f"For the {count(each.known, 'case')} with an outcome that "
            f"{'gets' if each.known == 1 else 'get'} {quote(each.action)}, the "
            f"{costs.accounting.word} was {costs.shown(each.cost)} per case, where the model "
            "expected "
            f"{costs.shown(each.expected_cost)}."
            for each in check.coverage
            if each.cost is not None
            and each.expected_cost is not None
            and (each.cost or each.expected_cost)
        )
    spell = amounts_like(
        [each.saved for each in (spending.against, check.promised) if each], costs.unit
    )

    def size(own: Baseline, sign: int = 1) -> str:
        ends = sorted(sign * each for each in own.interval or ())
        return f"{spell(sign * own.saved)} per case" + f" ({' to '.join(map(spell, ends))})" * bool(
            ends
        )

    own = spending.against
    result = f"lost {size(own, -1)}" if own.saved < 0 else f"saved {size(own)}"
    result = result if own.is_clear else f"showed no clear saving, at {size(own)},"
    text = (
        f"On {count(check.evaluation.rows, 'case')} it {result} against {name_baseline(spending)}."
    )
    return f"{text} Its test promised to save {size(check.promised)}." if check.promised else text


def describe_chances(check: Check) -> str:
    diagnosis = check.diagnosis
    if not diagnosis.rates or diagnosis.ranking is None or diagnosis.promised_ranking is None:
        return ""
    rate = diagnosis.rates[0]
    now, then = (
        figure((1 + each) / 2, ".2f") for each in (diagnosis.ranking, diagnosis.promised_ranking)
    )
    return (
        f"It gave {quote(rate.outcome)} {percent(rate.predicted)} on average, and that happened in "
        f"{percent(rate.observed)} of the cases. The area under the ROC curve is {now}, where "
        f"{then} was promised."
    )


def describe_shift(check: Check) -> str:
    if marked := [each.column for each in check.shifts if each.is_marked]:
        return (
            f"{listing(marked)} {'has' if len(marked) == 1 else 'have'} shifted markedly "
            "since training."
        )
    return (
        "No column has shifted markedly since training, as far as "
        f"{count(len(check.rows), 'case')} can tell."
    )

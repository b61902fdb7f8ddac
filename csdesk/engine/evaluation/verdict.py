"""A result in plain words."""

import numpy as np

from csdesk.engine.base.wording import amount, count, figure, percent, quote
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation.intervals import CONFIDENCE, Interval
from csdesk.engine.evaluation.summary import Baseline, Evaluation, Spending
from csdesk.engine.forest.flat import Forest
from csdesk.engine.model.limits import Limit
from csdesk.engine.model.predictions import Source

_NOTICEABLY = 0.98


def headline(evaluation: Evaluation, unit: str) -> str:
    """The result in one sentence."""
    spending = evaluation.spending
    if spending is None:
        return f"None of the {_rows(evaluation)} could be decided: their costs are unknown."
    baseline = f"choosing {quote(spending.single_action)} for everyone"
    saved = spending.saved_per_case
    if amount(saved) == "0":
        return f"These decisions cost the same as {baseline}."
    if saved < 0:
        return f"These decisions cost {amount(-saved, unit)} more per case than {baseline}."
    share = "" if spending.savings is None else f" ({percent(spending.savings)})"
    return f"These decisions save {amount(saved, unit)} per case{share} against {baseline}."


def certainty(evaluation: Evaluation, unit: str) -> str:
    interval = evaluation.spending.single.interval if evaluation.spending else None
    if interval is None:
        return ""
    doubt = ", so there may be none" if interval[0] <= 0 < interval[1] else ""
    return f"With {percent(CONFIDENCE)} confidence the saving is {span(interval, unit)}{doubt}."


def span(interval: Interval | None, unit: str) -> str:
    return " to ".join(amount(end, unit) for end in interval or ())


def name_baselines(spending: Spending, costs: CostTable) -> dict[str, Baseline]:
    is_binary = len(costs.outcomes) == 2
    half_cut = f"Ignoring the costs (a cut at {figure(0.5)})" if is_binary else "Ignoring the costs"
    singles = {spending.single_action: spending.single, **spending.other_singles}
    named = {
        **{f"{quote(action)} for everyone": baseline for action, baseline in singles.items()},
        f"{half_cut}, with no limit" if spending.unlimited else half_cut: spending.half_cut,
        "Today's decisions": spending.today,
        "These without the limit": spending.unlimited,
    }
    return {name: baseline for name, baseline in named.items() if baseline}


def describe_today(today: Baseline, unit: str) -> str:
    sure = f" ({span(today.interval, unit)})" if today.interval else ""
    return f"Against today's decisions the saving is {amount(today.saved, unit)} per case{sure}."


def describe_cross_validation(evaluation: Evaluation, unit: str) -> str:
    sentences = headline(evaluation, unit), certainty(evaluation, unit)
    return f"Cross-validated over {count(evaluation.rows, 'row')}: {' '.join(sentences)}".strip()


def describe_limit(limit: Limit, spending: Spending, costs: CostTable) -> str:
    """What the limit costs and achieves on the judged rows."""
    assert spending.unlimited
    price = -spending.unlimited.saved
    counts = np.array(spending.counts)
    action = costs.actions.index(limit.action)
    outcome = costs.outcomes.index(limit.outcome)
    verb = "costs" if price >= 0 else "happens to save"
    effect = f"{verb} {amount(abs(price), costs.unit)} per case"
    recall = counts[action, outcome] / (counts[:, outcome].sum() or 1)
    return (
        f"The limit of {limit.describe()} {effect}. That action then goes to "
        f"{percent(counts[action].sum() / spending.weight)} of the cases, and to {percent(recall)} "
        f"of those that turn out {quote(limit.outcome)}."
    )


def provenance(evaluation: Evaluation) -> str:
    """Which rows the figures come from, and how far to trust them."""
    if evaluation.source is Source.TEST:
        trust = "which played no part in growing or pruning the forest"
    else:
        trust = "as no test rows were set aside. They also guide the pruning, so this is optimistic"
    text = f"Measured on {_rows(evaluation)}, {trust}."
    if evaluation.effective_rows < _NOTICEABLY * evaluation.rows:
        text += f" Weighted, they say as much as {count(evaluation.effective_rows, 'row')} would."
    if evaluation.undecided:
        text += f" Left undecided because their costs are unknown: {figure(evaluation.undecided)}."
    return f"{text} Accuracy of the likeliest class: {percent(evaluation.accuracy)}."


def describe_size(forest: Forest, unpruned_leaves: int) -> str:
    size = f"{count(forest.trees, 'tree')} with {count(forest.leaves, 'leaf', 'leaves')}"
    if forest.leaves == unpruned_leaves:
        return f"{size}, {'unpruned' if forest.scores is None else 'refitted'}"
    whole = "forest" if forest.trees > 1 else "tree"
    return f"{size}, {percent(forest.leaves / unpruned_leaves)} of the full {whole}"


def _rows(evaluation: Evaluation) -> str:
    return count(evaluation.rows, f"{evaluation.source} row")

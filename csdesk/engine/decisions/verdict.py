"""A result in plain words."""

from csdesk.engine.decisions.evaluation import Evaluation, Source
from csdesk.engine.forest.flat import Forest
from csdesk.engine.wording import amount, count, percent, quote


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


def provenance(evaluation: Evaluation) -> str:
    """Which rows the figures come from, and how far to trust them."""
    if evaluation.source is Source.TEST:
        trust = "which played no part in growing or pruning the forest"
    else:
        trust = "as no test rows were set aside. They also guide the pruning, so this is optimistic"
    text = f"Measured on {_rows(evaluation)}, {trust}."
    if evaluation.undecided:
        text += f" Left undecided because their costs are unknown: {evaluation.undecided:,}."
    return f"{text} Accuracy of the likeliest class: {percent(evaluation.accuracy)}."


def describe_size(forest: Forest, unpruned_leaves: int) -> str:
    size = f"{count(forest.trees, 'tree')} with {count(forest.leaves, 'leaf', 'leaves')}"
    if forest.leaves == unpruned_leaves:
        return f"{size}, unpruned"
    whole = "forest" if forest.trees > 1 else "tree"
    return f"{size}, {percent(forest.leaves / unpruned_leaves)} of the full {whole}"


def _rows(evaluation: Evaluation) -> str:
    return count(evaluation.rows, f"{evaluation.source} row")

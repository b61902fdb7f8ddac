"""What a smaller model loses, in plain words."""

import numpy as np

from csdesk.engine.base.wording import amount, amounts_like, count, figure, percent
from csdesk.engine.evaluation.card import SmallerModel
from csdesk.engine.pruning.compaction.compactor import TreeSource
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.selection.survey import Candidate
from csdesk.engine.selection.tradeoff import Tradeoff


def describe_candidate(tradeoff: Tradeoff, at: int) -> str:
    """Say how large a candidate is, and what it loses against the full forest."""
    leaves = tradeoff.leaves[at]
    size = count(leaves, "leaf", "leaves")
    if at == 0:
        return f"{size}: this is the full forest."
    ratio = tradeoff.leaves[0] / leaves
    share = f"1/{figure(round(float(f'{ratio:.2g}')))}" if ratio >= 3 else percent(1 / ratio)
    return f"{size}, {share} of the full forest. Against that, it {describe_loss(tradeoff, at)}."


def describe_making(candidate: Candidate) -> str:
    """Say how a candidate's trees were made."""
    if isinstance(candidate.cut, Cut):
        return "" if candidate.cut == Cut() else "It is the full forest, less its weakest branches."
    if candidate.source is TreeSource.BOOSTING:
        return (
            "Its trees were grown anew to copy a blend of the full forest, boosted trees and a "
            "linear model, and then pruned."
        )
    return "Its trees are the tops of the full forest's, with their leaves fitted again together."


def describe_offer(tradeoff: Tradeoff, offered: int, kept: int) -> str:
    """Say which size csdesk would now choose in place of the accepted one."""
    size, accepted = (count(tradeoff.leaves[at], "leaf", "leaves") for at in (offered, kept))
    return (
        f"The forest of {accepted} that you accepted stays. For the present costs and limits "
        f"csdesk would choose {size}, which {describe_loss(tradeoff, offered, kept)}."
    )


def describe_loss(tradeoff: Tradeoff, at: int, reference: int = 0) -> str:
    """Compare a candidate with another, as in "is 0.1 points less accurate (within the noise)"."""
    means = tradeoff.accuracy
    gap = tradeoff.accuracy.gap(at, reference)
    points = figure(100 * abs(gap), ".1f")
    text = f"is {points} points {_direction(gap)} accurate" if abs(gap) >= 5e-4 else ""
    same = "is just as accurate"
    if tradeoff.has_costs:
        means = tradeoff.saving
        gap = tradeoff.saving.gap(at, reference)
        same = "saves just as much"
        unit = tradeoff.policy.rule.table.unit
        like_the_savings = amounts_like(tradeoff.saving.values[:1], unit)
        size = like_the_savings(abs(gap))
        if size == like_the_savings(0):
            size = amount(abs(gap), unit)
        text = f"saves {size} {_direction(gap)} per case" if amount(gap) != "0" else ""
    # The smoothed score is steadier, and can show that a gap is real where the mean itself cannot.
    is_real = gap < 0 and tradeoff.is_clearly_worse(reference)[at]
    is_noise = abs(gap) <= means.noise(reference)[at] and not is_real
    if not text:
        return same
    return f"{text} (within the noise)" if is_noise else text


def list_smaller(tradeoff: Tradeoff, chosen: int) -> tuple[SmallerModel, ...]:
    """List the candidates below the chosen size that beat all smaller ones, smallest first."""
    found = []
    best = np.inf
    for at in tradeoff.curve():
        if tradeoff.leaves[at] < tradeoff.leaves[chosen] and tradeoff.scores.values[at] < best:
            best = tradeoff.scores.values[at]
            found.append(
                SmallerModel(int(tradeoff.leaves[at]), f"it {describe_loss(tradeoff, at, chosen)}")
            )
    return tuple(found)


def _direction(gap: float) -> str:
    return "more" if gap > 0 else "less"

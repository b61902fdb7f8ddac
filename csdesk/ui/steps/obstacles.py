"""Why a result is not there yet, in words that say what to do about it."""

from typing import Any

from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State


def before_dataset(state: State) -> str | None:
    if state.data is None:
        return "Open a table first, in the Data step."
    if state.dataset.error:
        return f"The Data step needs attention. {state.dataset.error}"
    if state.dataset.value:
        return None
    return _unfinished(state.dataset) or "Choose the column to predict first, in the Data step."


def before_path(state: State) -> str | None:
    return _before_rule_and_forest(state) or _unfinished(
        state.pruning.ranked, state.pruning.explored
    )


def before_result(state: State) -> str | None:
    if state.result.value:
        return None
    pruning = state.pruning
    return _before_rule_and_forest(state) or _unfinished(
        pruning.pruned, state.result, pruning.ranked, pruning.explored, pruning.contested
    )


def _before_rule_and_forest(state: State) -> str | None:
    if obstacle := before_dataset(state):
        return obstacle
    if state.forest is None:
        if state.growing.running:
            return "The forest is growing…"
        if state.forest_is_stale:
            return "The data or the settings have changed. Grow the forest again in the Train step."
        return "Grow a forest first, in the Train step."
    if state.review.value and not state.review.value.rule:
        return "Correct the cost table first, in the Costs step."
    return _unfinished(state.review)


def _unfinished(*stages: Stage[Any]) -> str | None:
    for stage in stages:
        if stage.running:
            return "Working…"
        if stage.cancelled or stage.error:
            return stage.error or "The work was cancelled."
    return None

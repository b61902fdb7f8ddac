"""Why a result is not there yet, in words that say what to do about it."""

from typing import Any, NamedTuple

from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State


class Obstacle(NamedTuple):
    text: str
    step: str | None = None  # the title of the one that removes it


def before_dataset(state: State) -> Obstacle | None:
    if state.data is None:
        return Obstacle("Open a table first, in the Data step.", "Data")
    if state.dataset.error:
        return Obstacle(f"The Data step needs attention. {state.dataset.error}", "Data")
    if state.dataset.value:
        return None
    return _unfinished(state.dataset) or Obstacle(
        "Choose the column to predict first, in the Data step.", "Data"
    )


def before_path(state: State) -> Obstacle | None:
    return _before_rule_and_forest(state) or _unfinished(
        state.pruning.ranked, state.pruning.explored
    )


def before_result(state: State) -> Obstacle | None:
    if state.result.value:
        return None
    pruning = state.pruning
    return _before_rule_and_forest(state) or _unfinished(
        pruning.fitted,
        state.result,
        pruning.selected,
        pruning.ranked,
        pruning.explored,
        pruning.surveyed,
    )


def _before_rule_and_forest(state: State) -> Obstacle | None:
    if obstacle := before_dataset(state):
        return obstacle
    if state.forest is None:
        if state.growing.running:
            return Obstacle("The forest is growing…", "Train")
        if state.forest_is_stale:
            return Obstacle(
                "The data or the settings have changed. Grow the forest again in the Train step.",
                "Train",
            )
        return Obstacle("Grow a forest first, in the Train step.", "Train")
    if state.review.value and not state.review.value.rule:
        return Obstacle("Correct the cost table first, in the Costs step.", "Costs")
    return _unfinished(state.review, state.rule)


def _unfinished(*stages: Stage[Any]) -> Obstacle | None:
    for stage in stages:
        if stage.running:
            return Obstacle("Working…")
        if stage.cancelled or stage.error:
            return Obstacle(stage.error or "The work was cancelled.")
    return None

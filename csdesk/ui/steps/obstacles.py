"""Why a result is not there yet, in words that say what to do about it."""

from typing import Any

from csdesk.ui.stage import Stage
from csdesk.ui.state import State


def before_dataset(state: State) -> str | None:
    if state.data is None:
        return "Open a table first, in the Data step."
    if state.dataset.error:
        return f"The Data step needs attention. {state.dataset.error}"
    return _unfinished(state.dataset, "Choose the column to predict first, in the Data step.")


def before_path(state: State) -> str | None:
    if obstacle := before_dataset(state):
        return obstacle
    if state.forest is None:
        if state.growing.running:
            return "The forest is growing…"
        if state.forest_is_stale:
            return (
                "The data or the settings have changed. Grow the forest again, in the Train step."
            )
        return "Grow a forest first, in the Train step."
    return _unfinished(state.review) or _unfinished(
        state.path, "Correct the cost table first, in the Costs step."
    )


def before_result(state: State) -> str | None:
    return before_path(state) or _unfinished(state.result)


def _unfinished(stage: Stage[Any], if_never_started: str = "") -> str | None:
    if stage.running:
        return "Working…"
    if stage.cancelled:
        return "The work was cancelled."
    return stage.error or (if_never_started if stage.value is None else None)

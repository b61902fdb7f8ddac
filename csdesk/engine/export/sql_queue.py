"""Keeping all the rows of a query to one limit, with window functions."""

from collections.abc import Iterable

from csdesk.engine.export.choosing import Queue
from csdesk.engine.export.sql_dialects import Dialect, aliased

NUMBERED = "csdesk_numbered"
POSITION = "csdesk_position"


def write_queue(
    queue: Queue, dialect: Dialect, source: str, scored: str, whens: str, passed_on: dict[str, str]
) -> str:
    """Return the query that decides all the rows of the table `source` as one batch.

    `scored` selects each numbered row's position, outputs and values for the queue. `whens` turns
    an action's position into its name, and `passed_on` gives the step of each other output. Each
    row is repeated for each of its steps, so that one window can run over them all.
    """
    numbers = range(1, len(queue.steps) + 1)

    def by_step(number: str, values: Iterable[str], otherwise: str = "NULL") -> str:
        cases = " ".join(f"WHEN {at} THEN {value}" for at, value in enumerate(values, start=1))
        return f"CASE {number} {cases} ELSE {otherwise} END"

    places, reliefs, actions = zip(*queue.steps, strict=True)
    relief = by_step("csdesk_step", reliefs)
    action = by_step("csdesk_taken", actions, queue.action)
    direction = " DESC" if queue.later_first else ""
    place = by_step("csdesk_step", places)
    order = f"{place}, {queue.turn}{direction}, {POSITION}{direction}, csdesk_step"
    outputs = {"decision": f"CASE csdesk_action {whens} END"}
    outputs |= {name: f"csdesk_decided.{step}" for name, step in passed_on.items()}
    return f"""WITH {NUMBERED} AS {dialect.once}(
  SELECT *, row_number() OVER ({dialect.row_order}) AS {POSITION} FROM {source}
), csdesk_scored AS {dialect.once}(
{scored}
), csdesk_queued AS (
  SELECT *,
    sum({relief}) OVER (ORDER BY {order} ROWS UNBOUNDED PRECEDING) - {relief} AS csdesk_freed,
    sum(CASE csdesk_step WHEN 1 THEN {queue.excess} END) OVER () AS csdesk_needed
  FROM csdesk_scored
  CROSS JOIN ({" UNION ALL ".join(f"SELECT {at} AS csdesk_step" for at in numbers)}) AS csdesk_steps
), csdesk_stepped AS (
  SELECT *,
    max(CASE WHEN csdesk_freed < csdesk_needed - {dialect.number(queue.room)} THEN csdesk_step END)
      OVER (PARTITION BY {POSITION}) AS csdesk_taken
  FROM csdesk_queued
), csdesk_decided AS (
  SELECT {POSITION}, {action} AS csdesk_action, {", ".join(passed_on.values())}
  FROM csdesk_stepped WHERE csdesk_step = 1
)
SELECT {NUMBERED}.*,
{aliased(outputs, dialect)}
FROM {NUMBERED} JOIN csdesk_decided ON csdesk_decided.{POSITION} = {NUMBERED}.{POSITION}
ORDER BY {NUMBERED}.{POSITION}"""

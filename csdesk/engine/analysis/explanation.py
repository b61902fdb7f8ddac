"""Why one case gets its decision."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import percent, quote
from csdesk.engine.costs.rule import UNDECIDED
from csdesk.engine.data.recipe.formula import Variable
from csdesk.engine.data.recipe.sources import typical_date
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.numbers import spell_number
from csdesk.engine.data.tables.reading import table_of_one_case
from csdesk.engine.data.tables.table import Table
from csdesk.engine.model.model import Model
from csdesk.engine.model.policy import LIMITED, Choice, Decisions
from csdesk.engine.scoring.batch import Decided
from csdesk.engine.scoring.pushes import deciles_of, find_pushes
from csdesk.engine.scoring.reasons import name_limits, state_values

_MOST_PUSHES = 7


@dataclass(frozen=True)
class Explanation:
    """One case's decision in words, with the values that pushed it either way."""

    verdict: str
    action: str  # empty if the case is undecided
    pushes: dict[str, float]  # by the value in words, in falling order
    sides: tuple[str, str]  # what a push below 0 and one above it mean
    notes: tuple[str, ...]  # what is at stake, a limit that decided, and flags


def explain_row(model: Model, decided: Decided, row: int, _: Runner) -> Explanation:
    """Explain the decision that one row of a batch got."""
    rows = np.array([row])
    return _explain(model, decided.table.take(rows), decided.decisions.take(rows))


def explain_case(model: Model, cells: Mapping[str, str], runner: Runner) -> Explanation:
    """Decide and explain one case, given its cells by column.

    With no batch to share the limits with, it meets them by their cut-offs, as in an export.
    """
    codes = {name: _as_code(model, name, text) for name, text in cells.items()}
    table = model.prepare(table_of_one_case(codes, model.columns))
    policy = model.policy
    choice = Choice(policy.choose_by_cutoffs(model.case_costs(table, runner)), policy.cutoffs)
    return _explain(model, table, model.decide_encoded(table, model.encode(table), runner, choice))


def typical_case(model: Model) -> dict[str, str]:
    """Return each column's middle or commonest training value, as a file would hold it."""
    cells = {}
    for spec in model.used:
        middle = deciles_of(model, spec.name)[4:5]
        cells[spec.name] = "".join(
            spell_number(value).replace(".", spec.notation or ".") for value in middle
        )
    for feature, profile in zip(model.predictor.features, model.predictor.profiles, strict=True):
        if profile.marks and feature.levels:
            commonest = np.sum(profile.shares, axis=0)[: len(profile.marks)].argmax()
            cells[feature.spec.name] = feature.levels[int(profile.marks[commonest])]
        elif profile.marks and feature.is_moment:
            cells[feature.spec.name] = typical_date(profile.deciles[4], feature.spec)
    typical = {
        source.name: source.typical for source in (*model.costs.sources, *model.recipe.sources)
    }
    return {spec.name: cells.get(spec.name) or typical.get(spec.name, "") for spec in model.columns}


def offered_labels(model: Model, column: str) -> list[str]:
    """List what the form for one case offers in a column, under the analyst's names."""
    described = (*model.predictor.features, *model.formula_sources)
    levels = next(
        (source.levels for source in described if source.name == column and source.levels), ()
    )
    named = [model.names.code(column, level) for level in levels]
    return named or list(model.names.codes_of(column).values())


def _as_code(model: Model, column: str, text: str) -> str:
    """Turn the analyst's name for a code back into the code. Other text stays as it is."""
    by_name = {name: code for code, name in model.names.codes_of(column).items()}
    return by_name.get(find_label(text, list(by_name)) or "", text)


def _explain(model: Model, table: Table, decisions: Decisions) -> Explanation:
    """Explain the decision for a table of one row."""
    rule = decisions.rule
    action = int(decisions.actions[0])
    chances = decisions.probabilities[0]
    outcome = rule.class_priority[0] if len(chances) == 2 else int(chances.argmax())
    chance = f"The chance of {quote(rule.table.outcomes[outcome])} is {percent(chances[outcome])}."
    notes = [f"Flagged: {flag}." for flag in decisions.flags if flag != LIMITED]
    if action == UNDECIDED:
        return Explanation(f"Undecided. {chance}", "", {}, ("", ""), tuple(notes))

    def state(subject: Variable) -> str:
        return str(state_values(model, table, decisions, subject, np.zeros(1, np.int64))[0])

    found = find_pushes(model, table, model.encode(table).matrix, decisions, slice(0, 1))
    if LIMITED in decisions.flags:
        notes.insert(0, f"{name_limits(model.policy, int(found.unlimited[0]), action)}.")
    if rule.table.variables:
        notes.insert(0, f"At stake: {'; '.join(map(state, rule.table.variables))}.")
    sizes = found.sizes[0]
    if len(chances) == 2:
        sizes = sizes if found.towards[0] == outcome else -sizes
        sides = "lowers the chance", "raises it"
    else:
        rival, wanted = (rule.table.actions[at[0]] for at in (found.away_from, found.towards))
        sides = f"speaks for {quote(rival)}", f"speaks for {quote(wanted)}"
    shown = min(_MOST_PUSHES, np.count_nonzero(sizes))
    strongest = np.argsort(-np.abs(sizes), kind="stable")[:shown]
    pushes = {
        state(found.columns[at]): float(sizes[at])
        for at in sorted(strongest, key=lambda at: -sizes[at])
    }
    name = rule.table.actions[action]
    return Explanation(f"Choose {quote(name)}. {chance}", name, pushes, sides, tuple(notes))

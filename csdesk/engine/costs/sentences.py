"""A cost table and what it implies, read back in words."""

import math
from collections.abc import Sequence
from contextlib import suppress

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import amount, count, exact_amount, listing, percent, quote
from csdesk.engine.costs.amounts import AmountFit
from csdesk.engine.costs.exchange.notation import as_typed
from csdesk.engine.costs.implications import Implications, Win
from csdesk.engine.costs.rewriting import negate
from csdesk.engine.costs.rule import TIE_TOLERANCE
from csdesk.engine.costs.table import CostTable
from csdesk.engine.costs.thresholds import ActionBand
from csdesk.engine.data.recipe.formula import try_formula
from csdesk.engine.data.target import find_class

GENERAL_RULE = "Each case gets the action with the least expected cost."
_MOST_OUTCOMES_NAMED = 4


def describe_cell(
    table: CostTable, row: int, column: int, target: str, implied: Implications | None = None
) -> str:
    """Say in a sentence what one cell costs or gains.

    `target` is the name of the column to predict. With `implied`, a formula also gets its value in
    a typical case.
    """
    action = table.actions[row]
    outcome = table.outcomes[column]
    text = table.cells[row][column]
    case = f"Choosing {quote(action)} when {quote(target)} turns out {quote(outcome)}"
    formula = None
    with suppress(InputError):
        formula = table.formula(text)
    if formula is None or math.isnan(formula.constant or 0):
        return f"{case} has no valid {table.accounting.word} yet."
    if formula.constant is not None:
        cost = table.accounting.sign * formula.constant
        return f"{case} {_verb(cost)} {exact_amount(abs(cost), table.unit) if cost else 'nothing'}."

    sign = table.accounting.sign
    if len(negate(text)) < len(text):  # "costs amount" reads better than "gains -amount"
        sign = -sign
        text = negate(text)
    typical = None if table.has_effect(row, column) else _typical_cost(implied, action, outcome)
    size = "" if typical is None else f": {amount(sign * typical, table.unit)} in a typical case"
    return f"{case} {_verb(sign)} {as_typed(text)}{size}."


def describe_dearest_cell(table: CostTable, target: str) -> str:
    """Describe the cell that costs most, or return an empty text unless all are numbers.

    That cell best shows whether a table is the right way round.
    """
    formulas = [try_formula(text) for row in table.cells for text in row]
    values = [formula.constant for formula in formulas if formula]
    costs = [table.accounting.sign * value for value in values if value is not None]
    if len(costs) < len(formulas):
        return ""
    row, column = divmod(costs.index(max(costs)), len(table.outcomes))
    return describe_cell(table, row, column, target)


def list_variables(table: CostTable) -> str:
    """List in words the columns and the estimated amounts that the cells read."""
    return listing(dict.fromkeys(map(str, table.variables)))


def describe_rule(implied: Implications) -> str:
    """Say which action to choose at which chances, and whether that varies by case."""
    table = implied.rule.table
    if not implied.bands:
        return GENERAL_RULE
    bands = describe_bands(implied.bands, implied.positive)
    if not table.variables:
        return f"Choose {bands}."
    typical = f"For a typical case, choose {bands}."
    least, greatest = implied.threshold_range or (0.0, 0.0)
    if greatest - least > TIE_TOLERANCE:
        return (
            f"{typical} The switch varies with {list_variables(table)}, "
            f"from {percent(least)} to {percent(greatest)}."
        )
    if implied.histogram:
        return f"{typical} That varies with {list_variables(table)}."
    return f"Choose {bands}."


def describe_normal_form(implied: Implications) -> str:
    """Describe the simpler table that decides alike, or return an empty text if there is none."""
    form = implied.normal_form
    table = implied.rule.table
    if form is None:
        return ""
    negative = next(outcome for outcome in table.outcomes if outcome != implied.positive)
    scope = " for a typical case" if table.variables else ""
    return (
        f"Shifting or scaling the costs changes no decision. So{scope} this table decides as a "
        f"simpler one does. In that, {quote(form.actions[0])} costs 0 if the outcome is "
        f"{quote(negative)} and {amount(form.c01)} if it is {quote(implied.positive)}, and "
        f"{quote(form.actions[1])} costs 1 and {amount(form.c11)}."
    )


def describe_win(win: Win, outcomes: tuple[str, ...]) -> str:
    """Say in a phrase at which chances an action is chosen."""
    if win.sufficient:
        if max(win.sufficient.values()) < TIE_TOLERANCE:
            return "Always"
        easiest = sorted(win.sufficient, key=win.sufficient.__getitem__)[:_MOST_OUTCOMES_NAMED]
        chances = (f"{quote(name)} reaches {percent(win.sufficient[name])}" for name in easiest)
        return f"At the latest when {' or '.join(chances)}"
    if win.example is None:
        return "Never"
    pairs = zip(win.example.tolist(), outcomes, strict=True)
    likely = sorted(pairs, key=lambda pair: -round(pair[0], 3))
    parts = [f"{percent(chance)} {quote(name)}" for chance, name in likely if chance > 0.001]
    more = "…" if len(parts) > _MOST_OUTCOMES_NAMED else ""
    return f"Only in doubt, as at {', '.join(parts[:_MOST_OUTCOMES_NAMED])}{more}"


def describe_fit(fit: AmountFit, rows: str) -> str:
    """Say how well an amount was estimated. `rows` is the kind of rows, such as "training"."""
    return (
        f"In the {count(fit.rows, f'{rows} row')} that turned out {quote(fit.amount.outcome)}, "
        f"{quote(fit.amount.column)} was estimated at {amount(fit.estimated)} on average and "
        f"really came to {amount(fit.real)}. The estimates explain {percent(fit.explained)} of "
        "its variance."
    )


def _verb(cost: float) -> str:
    return "gains" if cost < 0 else "costs"


def _typical_cost(implied: Implications | None, action: str, outcome: str) -> float | None:
    """Return a cell's median cost, or None if `implied` does not have that cell."""
    if implied is None:
        return None
    table = implied.rule.table
    known = find_class(outcome, table.outcomes)
    if known is None or action not in table.actions:
        return None
    return float(implied.typical[table.actions.index(action), table.outcomes.index(known)])


def describe_bands(bands: Sequence[ActionBand], positive: str) -> str:
    """Say which action goes with which chances, as a clause that follows “Choose”."""
    first, *later = bands
    outcome = quote(positive)
    if not later:
        return f"{quote(first.action)}, whatever the chance of {outcome}"
    parts = [
        f"{quote(first.action)} when the chance of {outcome} is below {percent(first.end)}",
        *(f"{quote(band.action)} from {percent(band.start)}" for band in later),
    ]
    return f"{', '.join(parts[:-1])}, and {parts[-1]}"

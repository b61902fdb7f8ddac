"""Making a cost table from the answers to a trade's questions, and reading them back from it.

The answers are the table's assumptions, so a cost file keeps them and its cells stay free to edit.
"""

from dataclasses import replace

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.editing import rename_assumption, set_assumptions
from csdesk.engine.costs.exchange.notation import standardise_typed
from csdesk.engine.costs.table import MEASURED, CostTable, Effect
from csdesk.engine.costs.trades import TRADES, AnswerKind, Question, Trade
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.recipe.formula import Amount, spell_column, try_formula
from csdesk.engine.data.tables.labels import TRUTHS, find_label, label_key
from csdesk.engine.data.tables.options import ColumnType

_CURRENCY_SIGNS = "$€£¥₹"
_IF_TAKEN = "assumed_"  # in front of an assumption's name, if a column has that name


def start_table(trade: Trade, dataset: Dataset, unit: str = "") -> CostTable:
    """Return the trade's table with no answers yet. It takes a guess at which class is which."""
    actions = tuple(trade.cells)
    yes = [name for name in dataset.classes if TRUTHS.get(label_key(name))]
    sought = find_label(trade.outcomes[1], dataset.classes) or [*yes, *dataset.rarest_first][0]
    outcomes = next(name for name in dataset.classes if name != sought), sought
    table = CostTable(
        actions,
        outcomes,
        tuple(trade.cells.values()),
        trade.accounting,
        right_actions={outcomes[0]: actions[0], outcomes[1]: actions[-1]},
        no_cashflow=trade.no_cashflow,
        unit=unit,
        assumptions={question.name: "" for question in trade.questions},
        spend=tuple(trade.spend.get(action, "0") for action in actions) if trade.spend else (),
    )
    if trade.effect:
        action, share = trade.effect
        table = replace(table, effects=(Effect(action, outcomes[1], outcomes[0], share),))
    for question in trade.questions:
        if dataset.train.table.has(question.name):
            table = rename_assumption(table, question.name, _IF_TAKEN + question.name)
    return table


def find_trade(table: CostTable) -> Trade | None:
    """Return the trade whose questions the table's assumptions answer, or None."""
    fitting = [
        trade
        for trade in TRADES
        if len(table.outcomes) == 2
        and all(assumption_for(question.name, table) for question in trade.questions)
    ]
    return max(fitting, key=lambda trade: len(trade.questions), default=None)


def assumption_for(name: str, table: CostTable) -> str | None:
    """Return the table's name for one of a trade's assumptions, or None if it lacks it."""
    return next(
        (candidate for candidate in (name, _IF_TAKEN + name) if candidate in table.assumptions),
        None,
    )


def find_question(assumption: str, table: CostTable) -> Question | None:
    """Return the question that an assumption answers, or None if it belongs to no trade."""
    trade = find_trade(table)
    questions = trade.questions if trade else ()
    return next(
        (question for question in questions if assumption_for(question.name, table) == assumption),
        None,
    )


def sought_outcome(table: CostTable) -> str:
    """Return the class that stands for the trade's second outcome, such as a default."""
    first, second = table.outcomes
    return first if table.right_actions.get(second) == table.actions[0] else second


def swap_outcomes(table: CostTable) -> CostTable:
    """Give each of two classes the cells and the right action of the other."""
    other = dict(zip(table.outcomes, table.outcomes[::-1], strict=True))
    rights = {other[outcome]: action for outcome, action in table.right_actions.items()}
    effects = tuple(
        replace(effect, source=effect.target, target=effect.source) for effect in table.effects
    )
    return replace(table, outcomes=table.outcomes[::-1], right_actions=rights, effects=effects)


def columns_on_offer(dataset: Dataset) -> list[str]:
    """List the columns that can answer a question."""
    return [
        column.name
        for column in dataset.train.table.shown_columns
        if column.type is ColumnType.NUMBER and column.name != dataset.target
    ]


def answer_with_column(
    table: CostTable, question: Question, column: str, dataset: Dataset
) -> CostTable:
    """Answer a question with a column, which is estimated if it is known only afterwards."""
    formula = spell_column(column)
    if column in dataset.afterwards:
        formula = f"expected({formula})"
    if question.kind is AnswerKind.SHARE and dataset.train.table.column(column).middle > 1:
        formula += " / 100"  # the column holds per cents
    return _answered(table, question, formula)


def answer_with_text(table: CostTable, question: Question, typed: str) -> CostTable:
    """Answer a question with what was typed. A share is in per cent, with or without the sign."""
    if not table.unit and (signs := [sign for sign in _CURRENCY_SIGNS if sign in typed]):
        table = replace(table, unit=signs[0])
    text = standardise_typed(typed.strip().removeprefix(table.unit).removesuffix(table.unit))
    formula = try_formula(text)
    if text and formula is None:
        raise InputError(f"{quote(typed)} is neither a number nor a column.")
    if formula and (value := formula.constant) is not None:
        if question.kind is AnswerKind.SHARE and "%" not in text:
            text = f"{text}%"
            value = value / 100
        if value < 0:
            raise InputError(f"Answer with 0 or more, not {quote(typed)}. csdesk adds the signs.")
        if question.kind is AnswerKind.SHARE and value > 1:
            raise InputError(f"A share is from 0% to 100%, not {quote(text)}.")
    return _answered(table, question, text)


def answering_column(text: str) -> str | None:
    """Return the column that an answer consists of, or None if it is anything else."""
    formula = try_formula(text.removesuffix(" / 100"))
    if text == MEASURED or not formula or len(formula.terms) != 1 or not formula.variables:
        return None
    (variable,) = formula.variables
    return variable.column if isinstance(variable, Amount) else variable


def _answered(table: CostTable, question: Question, text: str) -> CostTable:
    name = assumption_for(question.name, table)
    assert name
    return set_assumptions(table, [(name, text)])

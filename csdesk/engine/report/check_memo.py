"""The memo of a check on newer cases, and the bars of it that the window shows too."""

from csdesk.engine.base.wording import amounts_like, figure
from csdesk.engine.data.drift import MAJOR_SHIFT
from csdesk.engine.data.tables.names import Names
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.check_record import CheckRecord
from csdesk.engine.model.model import Model
from csdesk.engine.report.charts import Bar, bar_chart
from csdesk.engine.report.memo import render_page
from csdesk.engine.report.overview import Tile

_HALF_WIDTH = 300
_SHIFTS_IN_A_MEMO = 5


def check_html(record: CheckRecord, model: Model, card: ModelCard) -> str:
    """Return the memo of a check as HTML, with the analyst's names from the model."""
    money = money_bars(record)
    shifts = shift_bars(record, model.names, _SHIFTS_IN_A_MEMO)
    if shifts:
        shifts.append(Bar("A large shift would be", MAJOR_SHIFT, figure(MAJOR_SHIFT), None, False))
    return render_page(
        "check.html",
        model,
        card,
        check=record,
        tiles=[Tile(*map(model.in_words, tile)) for tile in record.tiles],
        money_chart=money and bar_chart(model.in_words(title_money(record)), money),
        shift_chart=shifts and bar_chart("How far each column has shifted", shifts, _HALF_WIDTH),
    )


def title_money(record: CheckRecord) -> str:
    """Return the title of the chart of `money_bars`."""
    return f"Gain per case over {record.baseline}, with a 95% interval"


def money_bars(record: CheckRecord) -> list[Bar]:
    """Return bars for the gain per case that was earned and that was promised, where known."""
    named = {"Earned": record.achieved, "Promised": record.promised}
    shown = {name: result for name, result in named.items() if result}
    spell = amounts_like((result.saved for result in shown.values()), record.unit)
    return [
        Bar(name, result.saved, spell(result.saved), result.interval, result is record.achieved)
        for name, result in shown.items()
    ]


def shift_bars(record: CheckRecord, names: Names, most: int) -> list[Bar]:
    """Return bars for the shifts of up to `most` columns, in their order of importance.

    The columns that are marked as shifted are chosen first.
    """
    shown = sorted(record.shifts, key=lambda shift: not shift.is_marked)[:most]
    return [
        Bar(names.column(shift.column), shift.psi, figure(shift.psi, ".2f"), None, shift.is_marked)
        for shift in record.shifts
        if shift in shown
    ]

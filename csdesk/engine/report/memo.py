"""The memo as self-contained HTML, in the plain dialect that Qt can also print."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import amount, count, listing, percent, quote
from csdesk.engine.costs.amounts import AmountFit
from csdesk.engine.costs.exchange.notation import as_typed
from csdesk.engine.costs.sentences import GENERAL_RULE, describe_fit
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation import verdict
from csdesk.engine.evaluation.card import Curve, ModelCard
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import Source
from csdesk.engine.report.charts import HEIGHT, WIDTH, line_chart
from csdesk.engine.report.rule_table import explain_rule_table, rule_table

_STYLE = """
body { font-family: sans-serif; color: #1c2128; max-width: 46em; margin: auto; }
h2 { margin-top: 16px; margin-bottom: 4px; } p { margin-top: 5px; margin-bottom: 5px; }
table { border-collapse: collapse; } th { background: #eef1f5; text-align: left; }
td, th { border: 1px solid #c8ccd2; padding: 3px 6px; }
"""
_WIDEST_TABLE = 6
_LIMITS = (
    "If past cases were selected, as when only approved loans have an outcome, the saving holds "
    "for cases like those, and says little about the rest.",
    "The saving is only as right as the costs, and holds while new cases resemble these.",
    "The interval covers the luck of which rows were tested, and no other doubt.",
    "The model finds patterns, not causes. It has not been checked for unfair treatment of groups.",
)


def is_pdf(path: Path) -> bool:
    if path.suffix.lower() not in (".pdf", ".html", ".htm"):
        raise InputError(f"A memo's name ends in .pdf or .html, unlike {quote(path.name)}.")
    return path.suffix.lower() == ".pdf"


def memo_html(model: Model, card: ModelCard, file: Path | None) -> str:
    """The memo of a model, which is saved as `file` if it has been saved."""
    parts = list(_for_the_manager(model, card))
    if card.leaf_rules:
        parts += ['<h2 style="page-break-before: always">The rules</h2>', *_rules(card)]
    parts += _for_the_validator(model, card, file)
    return _document(f"Decision memo: {model.predictor.target}", parts)


def rules_html(model: Model, card: ModelCard) -> str:
    """The rules of a model that is one small tree, as a page of their own."""
    lead = _paragraph(verdict.headline(card.evaluation, model.costs.unit))
    return _document(f"Rules for {model.predictor.target}", [lead, *_rules(card)])


def _rules(card: ModelCard) -> Iterator[str]:
    rows = "test" if card.evaluation.source is Source.TEST else "training"
    header, *cells = rule_table(card.leaf_rules)
    yield _paragraph("Each case meets exactly one rule.", card.rule)
    yield f'<div style="font-size: 10px">{_table(header, cells)}</div>'
    yield _paragraph(explain_rule_table(card.leaf_rules, rows))


def _document(title: str, parts: Iterable[str]) -> str:
    title, body = escape(title), "\n".join(parts)
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    page = f"<head>{head}</head><body>\n<h1>{title}</h1>\n{body}\n</body>"
    return f'<!DOCTYPE html>\n<html lang="en">{page}</html>\n'


def _for_the_manager(model: Model, card: ModelCard) -> Iterator[str]:
    evaluation, costs, spending = card.evaluation, model.costs, card.evaluation.spending
    yield f"<p><b>{escape(verdict.headline(evaluation, costs.unit))}</b></p>"
    yield _paragraph(verdict.certainty(evaluation, costs.unit), verdict.provenance(evaluation))
    for doubt in card.doubts:
        yield f'<p style="color: #b26200"><b>Caution.</b> {escape(doubt)}</p>'
    yield "<h2>The rule</h2>"
    predicts = (
        f"For each case, the model estimates how {quote(model.predictor.target)} will turn out."
    )
    if names := listing(dict.fromkeys(each.column for each in costs.amounts)):
        predicts += f" It also estimates {names}, but the saving is counted at the real amounts."
    yield _paragraph(predicts, card.rule or GENERAL_RULE)
    if model.policy.population:
        shares = (
            f"{percent(share)} {quote(name)}"
            for name, share in zip(
                model.predictor.classes, model.policy.population.real, strict=True
            )
        )
        yield _paragraph(f"Chances and savings are for a population of {', '.join(shares)}.")
    if spending:
        if effects := verdict.describe_effects(model.policy, spending):
            yield _paragraph(*effects)
        yield "<h2>Against simpler rules</h2>"
        yield _baselines(spending, costs)
        if spending.against.saved > 0:
            cases = spending.volume or 1000
            total = amount(cases * spending.against.saved, costs.unit)
            many = (
                f"the {count(cases, 'case')} of a year"
                if spending.volume
                else f"every {count(cases, 'case')}"
            )
            yield _paragraph(
                f"Against {verdict.name_baseline(spending)}, that is {total} on {many}."
            )
    yield "<h2>Limits of the evidence</h2>"
    yield _list(_limits(card))


def _baselines(spending: Spending, costs: CostTable) -> str:
    header = ["", f"{costs.accounting.capitalize()} per case", "Saved per case", "95% interval"]
    rows = [["These decisions", costs.shown(spending.cost), "", ""]]
    for name, baseline in verdict.name_baselines(spending, costs).items():
        saved = amount(baseline.saved, costs.unit)
        rows.append(
            [name, costs.shown(baseline.cost), saved, verdict.span(baseline.interval, costs.unit)]
        )
    return _table(header, rows)


def _limits(card: ModelCard) -> Iterator[str]:
    if card.evaluation.source is not Source.TEST:
        yield "No test rows were set aside, so the figures are optimistic."
    yield from _LIMITS
    if card.warnings:
        yield f"See the {count(len(card.warnings), 'warning')} on the next page."


def _for_the_validator(model: Model, card: ModelCard, file: Path | None) -> Iterator[str]:
    costs, spending = model.costs, card.evaluation.spending
    yield f'<h2 style="page-break-before: always">The {costs.accounting} table</h2>'
    yield from _grids(costs, [list(map(as_typed, row)) for row in costs.cells])
    if costs.assumptions:
        values = (f"{name} = {as_typed(text)}" for name, text in costs.assumptions.items())
        yield _paragraph(f"Assumptions: {'; '.join(values)}.")
    if costs.spend:
        spends = (
            f"{quote(name)} {as_typed(text)}"
            for name, text in zip(costs.actions, costs.spend, strict=True)
        )
        yield _paragraph(f"Taken from a budget: {'; '.join(spends)}.")
    if card.warnings:
        yield f"<h2>Warnings</h2>{_list(card.warnings)}"
    if spending:
        yield "<h2>Cases by action and outcome</h2>"
        yield from _grids(costs, [list(map(amount, row)) for row in spending.counts])
    yield "<h2>The model</h2>"
    calibration = model.predictor.calibration.method if model.predictor.calibration else "none"
    size = verdict.describe_size(model.predictor.forest, card.unpruned_leaves)
    yield _paragraph(f"{size}. Calibration: {calibration}.", card.reason)
    yield from _evidence(model, card)
    if card.facts:
        yield "<h2>To make this model again</h2>"
        yield from _command(card, file)
        yield _table((), card.facts.items())


def _command(card: ModelCard, file: Path | None) -> Iterator[str]:
    name = file.name if file else "MODEL"
    name = name if re.fullmatch(r"[\w.]+", name) else f'"{name}"'
    test = " --test TEST" if "Test file" in card.facts else ""
    yield f"<p><code>{escape(f'csdesk train DATA --like {name}{test} -o OUT')}</code></p>"
    yield _paragraph(
        "This takes the roles, costs, settings and choice of size from the saved model or project.",
        "DATA is the table named below, or a newer one to refresh the model.",
    )


def _evidence(model: Model, card: ModelCard) -> Iterator[str]:
    costs = model.costs
    sign = costs.accounting.sign
    curves = [
        replace(each, up=tuple(sign * y for y in each.up)) for each in card.pruning if each.up
    ]
    if curves:
        title = f"{costs.accounting.capitalize()} per case"
        chart = line_chart(curves, "Leaves", title, is_log=True, mark=model.predictor.forest.leaves)
        yield _picture(chart, f"{title} at each size, on training rows")
    bands = card.reliability
    if bands and bands.up:
        ends = 0.0, max(*bands.across, *bands.up)
        chart = line_chart(
            [bands, Curve("as promised", ends, ends)],
            f"Predicted chance of {quote(card.positive)}",
            "How often it happened",
        )
        yield _picture(chart, "Whether the chances can be trusted")
    for fit in card.amounts:
        yield from _amount(fit, card.evaluation.source)
    if card.worth:
        yield '<h2 style="page-break-before: always">The columns that matter</h2>'
        yield _table(
            ["Column", "Extra cost per case if it is scrambled"],
            ([name, amount(rise, costs.unit)] for name, rise in card.worth.items()),
        )


def _amount(fit: AmountFit, source: Source) -> Iterator[str]:
    means = *fit.estimated_by_band, *fit.real_by_band
    ends, name = (min(means), max(means)), quote(fit.amount.column)
    bands = Curve("similar cases", fit.estimated_by_band, fit.real_by_band)
    chart = line_chart([bands, Curve("as estimated", ends, ends)], f"Estimated {name}", "Real")
    yield _picture(chart, f"Estimated against real amounts of {name}")
    yield _paragraph(describe_fit(fit, source))


def _paragraph(*sentences: str) -> str:
    return f"<p>{escape(' '.join(filter(None, sentences)))}</p>"


def _list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(each)}</li>' for each in items)}</ul>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        tagged = "".join(f"<{tag}>{escape(each)}</{tag}>" for each in cells)
        return f"<tr>{tagged}</tr>" if cells else ""

    body = "".join(line("td", each) for each in rows)
    return f'<table width="100%"><thead>{line("th", header)}</thead>{body}</table>'


def _grids(costs: CostTable, cells: Sequence[Sequence[str]]) -> Iterator[str]:
    """Actions by outcomes, in parts that fit the page."""
    for first in range(0, len(costs.outcomes), _WIDEST_TABLE):
        part = slice(first, first + _WIDEST_TABLE)
        rows = ([action, *row[part]] for action, row in zip(costs.actions, cells, strict=True))
        gap = "<p></p>" if first else ""
        yield gap + _table(
            ["", *(f"Turns out {quote(each)}" for each in costs.outcomes[part])], rows
        )


def _picture(svg: str, title: str) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    image = f'<img alt="{escape(title)}" width="{WIDTH}" height="{HEIGHT}" src="{source}">'
    return f"<p><em>{escape(title)}</em><br>{image}</p>"

"""The memo as self-contained HTML. Its words and layout are the templates in resources/memo."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from csdesk.engine.analysis import fairness
from csdesk.engine.base import wording
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.resources import RESOURCES
from csdesk.engine.base.wording import quote
from csdesk.engine.costs.exchange.notation import as_typed
from csdesk.engine.costs.sentences import GENERAL_RULE, describe_fit
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation import verdict
from csdesk.engine.evaluation.card import Assumption, Curve, ModelCard
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.model.model import Model
from csdesk.engine.report.charts import Chart, bar_chart, baseline_bars, line_chart, worth_bars
from csdesk.engine.report.group_table import explain_group_table, group_table
from csdesk.engine.report.rule_table import explain_rule_table, rule_table


@dataclass(frozen=True)
class Cover:
    """What the author adds to a memo. What is left empty takes its default."""

    title: str = ""
    author: str = ""
    request: str = ""  # the decision that the reader is asked for
    volume: int | None = None  # cases a year, if not as in the model
    is_whole: bool = True  # with the validator's pages


def default_cover(model: Model, card: ModelCard) -> Cover:
    spending, title = (
        card.evaluation.spending,
        f"Decision memo: {model.names.column(model.predictor.target)}",
    )
    if spending is None:
        return Cover(title, request="Do not adopt the rule below until it has been measured.")
    baseline = verdict.name_baseline(spending)
    request = f"Approve deciding these cases by the rule below, in place of {baseline}."
    if not spending.against.is_clear:
        request = (
            f"Do not adopt the rule below yet, as it shows no clear saving against {baseline}."
        )
    elif spending.against.saved < 0:
        request = f"Do not adopt the rule below, as it does no better than {baseline}."
    if spending.is_against_today and (today := card.facts.get("Today's rule")):
        request += f" Today's rule is {today}."
    return Cover(title, "", request, spending.volume)


def is_pdf(path: Path) -> bool:
    if path.suffix.lower() not in (".pdf", ".html", ".htm"):
        raise InputError(f"A memo's name ends in .pdf or .html, unlike {quote(path.name)}.")
    return path.suffix.lower() == ".pdf"


def memo_html(model: Model, card: ModelCard, file: Path | None, cover: Cover | None = None) -> str:
    """The memo of a model, which is saved as `file` if it has been saved."""
    usual = default_cover(model, card)
    given = {name: each for name, each in vars(cover or usual).items() if each not in ("", None)}
    cover, spending = replace(usual, **given), card.evaluation.spending
    if spending:
        spending = replace(spending, volume=cover.volume)
        card = replace(card, evaluation=replace(card.evaluation, spending=spending))
    name = file.name if file else "MODEL"
    return _render(
        "memo.html",
        model,
        card,
        cover=cover,
        today=date.today(),
        saving_chart=spending and _saving_chart(spending, model.costs),
        assumptions=spending and _assumptions(card, spending, model.costs),
        evidence=list(_evidence(model, card)),
        model_file=name if re.fullmatch(r"[\w.]+", name) else f'"{name}"',
    )


def rules_html(model: Model, card: ModelCard) -> str:
    """The rules of a model that is one small tree, as a page of their own."""
    return _render("rules.html", model, card)


def _render(name: str, model: Model, card: ModelCard, **more: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "memo"),
        autoescape=True,
        finalize=partial(_in_words, model),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for spell in (wording.amount, wording.listing, wording.percent, quote, as_typed):
        environment.filters[spell.__name__] = spell
    return environment.get_template(name).render(
        model=model,
        card=replace(card, groupings=fairness.named_groupings(card.groupings, model.names)),
        costs=model.costs,
        evaluation=card.evaluation,
        spending=card.evaluation.spending,
        rule=card.rule or GENERAL_RULE,
        rule_table=rule_table,
        explain_rule_table=explain_rule_table,
        group_table=group_table,
        explain_group_table=explain_group_table,
        fairness=fairness,
        verdict=verdict,
        wording=wording,
        zip=zip,
        as_typed=as_typed,
        **more,
    )


def _in_words(model: Model, value: object) -> object:
    """Put the analyst's names into each text, before it is escaped."""
    return model.in_words(value) if type(value) is str else value


def _saving_chart(spending: Spending, costs: CostTable) -> Chart:
    title = (
        f"Saved {verdict.name_period(spending)} against other ways to decide, with 95% intervals"
    )
    return bar_chart(title, baseline_bars(spending, costs))


def _assumptions(card: ModelCard, spending: Spending, costs: CostTable) -> list[list[str]]:
    """The figures that move the saving most, each with its value and the saving at either end."""

    def name(own: Assumption) -> str:
        return (
            own.name if own.name in costs.assumptions else f"The {costs.accounting} of {own.name}"
        )

    figures = [
        replace(each, name=name(each), value=as_typed(each.value)) for each in card.assumptions
    ]
    if spending.volume and spending.decided_a_year:
        ends = (spending.against.saved * (1 + sign / 4) for sign in (-1, 1))
        figures.append(Assumption("Cases a year", wording.figure(spending.volume), *ends))
    figures = sorted(figures, key=lambda each: -abs(each.if_higher - each.if_lower))[:3]
    spell = verdict.savings_like([each.if_lower for each in figures], spending, costs.unit)
    return [
        [each.name, each.value, spell(each.if_lower), spell(each.if_higher)] for each in figures
    ]


def _evidence(model: Model, card: ModelCard) -> Iterator[tuple[Chart, str]]:
    """The validator's charts, each perhaps with a sentence."""
    costs, sign = model.costs, model.costs.accounting.sign
    curves = [
        replace(each, up=tuple(sign * y for y in each.up)) for each in card.pruning if each.up
    ]
    if curves:
        money, kept = f"{costs.accounting.capitalize()} per case", model.predictor.forest.leaves
        yield (
            line_chart(f"{money} at each size", curves, "Leaves", money, is_log=True, mark=kept),
            "",
        )
    if (bands := card.reliability) and bands.up:
        ends = 0.0, max(*bands.across, *bands.up)
        curves = [bands, Curve("as promised", ends, ends)]
        axes = f"Predicted chance of {quote(card.positive)}", "How often it happened"
        yield line_chart("Whether the chances can be trusted", curves, *axes), ""
    for fit in card.amounts:
        means = *fit.estimated_by_band, *fit.real_by_band
        ends, name = (min(means), max(means)), quote(model.names.column(fit.amount.column))
        bands = Curve("similar cases", fit.estimated_by_band, fit.real_by_band)
        curves = [bands, Curve("as estimated", ends, ends)]
        chart = line_chart(f"Estimated against real {name}", curves, "Estimated", "Real")
        yield chart, describe_fit(fit, card.evaluation.source.in_words)
    if card.worth:
        bars = worth_bars(card.worth, costs.unit, model.names)
        yield bar_chart("What each case would cost more if a column were scrambled", bars), ""

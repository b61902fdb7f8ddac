"""The memo as self-contained HTML. Its words and layout are the templates in resources/memo."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import escape

from csdesk.engine.analysis import fairness
from csdesk.engine.base import wording
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.resources import RESOURCES
from csdesk.engine.base.wording import quote, with_sign
from csdesk.engine.costs import effects, quantities
from csdesk.engine.costs.exchange.notation import as_typed
from csdesk.engine.costs.interview import find_trade
from csdesk.engine.costs.sentences import GENERAL_RULE, describe_fit
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.recipe.formula import column_tokens
from csdesk.engine.data.tables.labels import TRUTHS, label_key
from csdesk.engine.evaluation import verdict
from csdesk.engine.evaluation.applied_rule import AppliedRule
from csdesk.engine.evaluation.card import Curve, ModelCard
from csdesk.engine.evaluation.summary import Spending
from csdesk.engine.model.model import Model
from csdesk.engine.report.charts import bar_chart, line_chart, rule_chart, worth_bars
from csdesk.engine.report.flowchart import flowchart
from csdesk.engine.report.group_table import explain_group_table, group_table
from csdesk.engine.report.overview import build_overview, scenario_table
from csdesk.engine.report.rule_table import (
    describe_rates,
    explain_rule_table,
    hit_table,
    rule_table,
)
from csdesk.engine.report.svg import Chart

_HALF_WIDTH = 300
_MOST_ASSUMPTIONS = 6


@dataclass(frozen=True)
class Cover:
    """What the author adds to a memo. What is left empty takes its default."""

    title: str = ""
    author: str = ""
    request: str = ""  # the decision that the reader is asked for
    volume: int | None = None  # cases a year, if not as in the model
    is_whole: bool = True  # with the validator's pages


def default_cover(model: Model, card: ModelCard) -> Cover:
    """Return the cover that the author starts from, with a request that suits the result."""
    spending = card.evaluation.spending
    trade = find_trade(model.costs)
    subject = trade.title.lower() if trade else model.names.column(model.predictor.target)
    title = f"Decision memo: {subject}"
    if spending is None:
        return Cover(title, request="Do not adopt the rule below until it has been measured.")
    baseline = verdict.name_baseline(spending)
    request = f"We ask you to approve the rule below, in place of {baseline}."
    allowed = spending.single
    if spending.baseline_policy.breaks_limits and allowed.is_clear and allowed.saved > 0:
        gain = verdict.savings_like([allowed.saved], spending, model.costs.unit)(allowed.saved)
        request = (
            "If the limits must stay, we ask you to approve the rule below. It gains "
            f"{gain} {verdict.name_period(spending)} over choosing {quote(spending.single_action)} "
            "for everyone, which is the best way to keep to them without a model."
        )
    elif not spending.against.is_clear:
        request = (
            f"Do not adopt the rule below yet, as it shows no clear saving against {baseline}."
        )
    elif spending.against.saved < 0:
        request = f"Do not adopt the rule below, as it does no better than {baseline}."
    request = model.in_words(request)
    if spending.is_against_today and (today := card.facts.get("Today's rule")):
        request += f" Today's rule is {today}."
    return Cover(title, "", request, spending.volume)


def check_memo_suffix(path: Path) -> None:
    """Raise InputError unless a memo can be written in the format that the name ends in."""
    if path.suffix.lower() not in (".pdf", ".docx", ".html", ".htm"):
        raise InputError(f"A memo's name ends in .pdf, .docx or .html, unlike {quote(path.name)}.")


def title_rule_chart(model: Model, applied: AppliedRule) -> str:
    """Return the title of the chart that shows which chances get which action."""
    outcome = quote(applied.outcome)
    chance = f"of {outcome}"
    if label_key(applied.outcome) in TRUTHS:  # which says nothing by itself
        chance = f"that {quote(model.predictor.target)} is {outcome}"
    is_typical = applied.varies and applied.is_telling
    typical = ", and the typical switch" if is_typical else ", and what they get"
    return model.in_words(f"Cases by their chance {chance}{typical}")


def memo_html(model: Model, card: ModelCard, file: Path | None, cover: Cover | None = None) -> str:
    """Return the memo of a model as HTML. `file` is where the model is saved, if it is."""
    default = default_cover(model, card)
    given = {
        name: value for name, value in vars(cover or default).items() if value not in ("", None)
    }
    cover = replace(default, **given)
    spending = card.evaluation.spending
    if spending:
        spending = replace(spending, volume=cover.volume)
        card = replace(card, evaluation=replace(card.evaluation, spending=spending))
    name = file.name if file else "MODEL"
    overview = build_overview(model, card)
    return render_page(
        "memo.html",
        model,
        card,
        cover=cover,
        today=date.today(),
        overview=overview,
        gain_chart=overview and bar_chart(overview.chart_title, overview.bars, _HALF_WIDTH),
        rule_chart=card.applied
        and rule_chart(title_rule_chart(model, card.applied), card.applied, model.costs.actions),
        scenarios=scenario_table(model, card, card.scenarios),
        assumptions=spending and _assumptions(card, spending, model.costs),
        evidence=list(_evidence(model, card)),
        model_file=name if re.fullmatch(r"[\w.]+", name) else f'"{name}"',
    )


def rules_html(model: Model, card: ModelCard) -> str:
    """Return the rules of a model that is one small tree, as an HTML page of their own."""
    return render_page("rules.html", model, card)


def render_page(name: str, model: Model, card: ModelCard, **more: Any) -> str:
    """Fill in the template with this name, giving it `more` as further variables.

    Its texts get the analyst's names, unless they pass the filter `verbatim`.
    """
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
    unnamed = replace(model, names=replace(model.names, case=""))
    environment.filters["verbatim"] = lambda text: escape(unnamed.in_words(text))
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
        flowchart=flowchart(card.leaf_rules),
        hit_table=hit_table,
        describe_rates=describe_rates,
        cell_in_words=partial(_cell_in_words, model.costs, card),
        quantities=quantities,
        effects=effects,
        fairness=fairness,
        verdict=verdict,
        wording=wording,
        zip=zip,
        **more,
    )


def _in_words(model: Model, value: object) -> object:
    """Put the analyst's names into each text, before it is escaped."""
    return model.in_words(value) if type(value) is str else value


def _assumptions(card: ModelCard, spending: Spending, costs: CostTable) -> list[list[str]]:
    """List the quantities that move the gain most, each with its value and the gain at its ends."""
    shown = card.assumptions[:_MOST_ASSUMPTIONS]
    spell = verdict.savings_like([spending.against.saved], spending, costs.unit)
    return [
        [
            assumption.name,
            assumption.value,
            *(with_sign(spell(end)) for end in (assumption.if_lower, assumption.if_higher)),
        ]
        for assumption in shown
    ]


def _cell_in_words(costs: CostTable, card: ModelCard, action: int, outcome: int) -> list[str]:
    """Return the lines that show a cell of the cost table: its sum of money, and any formula."""
    text = costs.cells[action][outcome]
    constant = costs.seen_formulas[action][outcome].constant
    lines = [] if constant is None else [wording.exact_amount(constant, costs.unit)]
    if constant is None and card.typical_costs and not costs.has_effect(action, outcome):
        lines.append(f"typically {costs.shown(card.typical_costs[action][outcome])}")
    if any(column_tokens(text)):
        lines.append(quantities.formula_in_words(text, costs))
    return lines


def _evidence(model: Model, card: ModelCard) -> Iterator[tuple[Chart, str]]:
    """Yield the charts of the validator's pages, each with a sentence about it or else ""."""
    costs = model.costs
    sign = model.costs.accounting.sign
    curves = [
        replace(curve, up=tuple(sign * y for y in curve.up)) for curve in card.pruning if curve.up
    ]
    if curves:
        money = model.in_words(f"{costs.accounting.word.capitalize()} per case")
        kept = model.predictor.forest.leaves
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
        ends = (min(means), max(means))
        name = quote(model.names.column(fit.amount.column))
        bands = Curve("similar cases", fit.estimated_by_band, fit.real_by_band)
        curves = [bands, Curve("as estimated", ends, ends)]
        chart = line_chart(f"Estimated against real {name}", curves, "Estimated", "Real")
        yield chart, describe_fit(fit, card.evaluation.source.in_words)
    if card.worth:
        bars = worth_bars(card.worth, costs.unit, model.names)
        yield bar_chart(model.in_words("What each column is worth per case"), bars), ""

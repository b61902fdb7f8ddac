"""`csdesk train`: grow, prune, test and save a model."""

import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from csdesk.cli.facts import effect_facts, result_facts
from csdesk.cli.inputs import read_spec
from csdesk.cli.printing import pick_fields, print_findings, print_result, terminal_runner
from csdesk.engine.analysis.fairness import describe_grouping, describe_proxies, named_groupings
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.wording import figure
from csdesk.engine.costs.effects import describe_measured_effect
from csdesk.engine.costs.sentences import describe_fit
from csdesk.engine.data.roles import Role
from csdesk.engine.evaluation.card import LeafRule, ModelCard
from csdesk.engine.evaluation.doubts import LEFT_OUT
from csdesk.engine.evaluation.summary import Evaluation
from csdesk.engine.evaluation.verdict import (
    certainty,
    describe_accuracy,
    describe_cross_validation,
    describe_effects,
    describe_size,
    headline,
    provenance,
)
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.model.model import Model
from csdesk.engine.model.predictions import PredictedRows
from csdesk.engine.pipeline.cross_validation import cross_validate
from csdesk.engine.pipeline.free_model import describe_price, price_directions
from csdesk.engine.pipeline.stages import Immediate, StageCaller, ask_first, package, wire
from csdesk.engine.pipeline.warm_up import warm_up_growing
from csdesk.engine.report.rule_table import rule_table
from csdesk.engine.selection.options import Pick
from csdesk.engine.selection.sentences import describe_candidate
from csdesk.engine.storage.model_file import save_model


def run(options: Namespace) -> None:
    """Train a model, save it, and print its rule, size and result."""
    started = time.perf_counter()
    runner = terminal_runner(options.threads)
    call = Immediate(runner)
    check_output(options.output, [], "model")
    spec, findings = read_spec(options, call, runner)
    warm_up_growing(spec.options.growing, runner.quietly())  # so that compiling is not timed
    ask_first(spec, call)
    trained = wire(spec, call)
    if options.max_leaves:
        trained.selection.require_budget()
    trained.model.policy.require(trained.assessment.choice)
    doubts = [doubt for doubt in trained.doubts if doubt not in findings and doubt.code != LEFT_OUT]
    print_findings(doubts)
    findings += doubts
    saved = package(trained, runner)
    reason = trained.selection.reason
    card = saved.card
    forest = saved.model.predictor.forest
    policy = saved.model.policy
    tradeoff = trained.tradeoff
    chosen = trained.selection.candidate
    size = describe_candidate(tradeoff, chosen) if tradeoff and chosen else ""
    rules = _list_rules(card.leaf_rules) if trained.spec.options.pick is Pick.RULES else ()
    free = price_directions(trained, runner)
    price = describe_price(free, saved.model.costs.unit) if free else ""
    lines = [card.rule, price, reason, size, *rules, *_describe(saved.model, card)]
    if options.leaves and options.leaves != forest.leaves and not options.collapse:
        message = (
            f"This method's nearest size to {figure(options.leaves)} is {figure(forest.leaves)}."
        )
        findings.append(Finding("nearest_size", Severity.NOTE, message))
        print_findings(findings[-1:])
    cross_validated = cross_validate(trained, runner) if options.cross_validate else None
    if cross_validated:
        lines.append(describe_cross_validation(cross_validated, saved.model.costs.unit))
    save_model(saved, options.output)
    lines.append(f"Saved {options.output}: {describe_size(forest, card.unpruned_leaves)}.")

    is_tested = card.evaluation.source is PredictedRows.TEST
    facts: dict[str, object] = {
        "trees": forest.trees,
        "leaves": forest.leaves,
        "unpruned_leaves": card.unpruned_leaves,
        "rules": list(map(vars, card.leaf_rules)),
        "recommendation": reason or None,
        "seconds": {"grow": call.seconds[grow_forest], "total": time.perf_counter() - started},
        "features": trained.dataset.feature_columns,
        "afterwards": trained.dataset.roles.columns(Role.AFTERWARDS),
        "periods": [
            pick_fields(period, "name cases outcome rarest left_out")
            for period in trained.dataset.periods
        ],
        "threshold": policy.threshold and policy.threshold.chance,
        "applied_rule": card.applied
        and [{"action": band.action, "from": band.start} for band in card.applied.bands],
        "limits": [pick_fields(limit, "kind action amount") for limit in policy.limits],
        "amounts": [
            vars(fit.amount) | (pick_fields(fit, "rows estimated real explained") or {})
            for fit in card.amounts
        ],
        "monotone": [
            pick_fields(direction, "column rises outcome")
            for direction in trained.spec.options.directions
        ],
        "effects": effect_facts(card.effects),
        "against_free": pick_fields(free, "cost saved interval"),
        "test": result_facts(card.evaluation, policy.rule.table, card.groupings)
        if is_tested
        else None,
        "unpruned_test": result_facts(_unpruned(trained, call), policy.rule.table)
        if is_tested and options.json
        else None,
        "cross_validation": result_facts(cross_validated, policy.rule.table)
        if cross_validated
        else None,
    }
    print_result(options.json, facts, map(saved.model.in_words, filter(None, lines)), findings)


def _unpruned(trained: Run, call: StageCaller) -> Evaluation:
    """Return the evaluation of the same forest without any pruning."""
    options = trained.spec.options
    unpruned_options = replace(options, pick=Pick.FULL, smoothing=options.smoothed, collapse=False)
    spec = replace(trained.spec, options=unpruned_options, scenario=trained.scenario)
    return wire(spec, call).card.evaluation


def _list_rules(rules: Sequence[LeafRule]) -> list[str]:
    """Return a numbered sentence for each rule of a small tree."""
    rows = rule_table(rules)[1:]
    return [f"{number}. When {when}: {action}." for number, when, action, *_ in rows]


def _describe(model: Model, card: ModelCard) -> list[str]:
    """Return the sentences about the model's result, some of which may be empty."""
    evaluation = card.evaluation
    unit = model.costs.unit
    return [
        headline(evaluation, unit),
        certainty(evaluation, unit),
        *(describe_effects(model.policy, evaluation.spending) if evaluation.spending else ()),
        *map(describe_measured_effect, card.effects),
        *(describe_fit(fit, evaluation.source.in_words) for fit in card.amounts),
        f"{provenance(evaluation)} {describe_accuracy(evaluation)}",
        *(
            f"{describe_grouping(grouping)} {describe_proxies(grouping)}"
            for grouping in named_groupings(card.groupings, model.names)
        ),
    ]

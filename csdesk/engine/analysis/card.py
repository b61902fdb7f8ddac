"""Building a model's card while its rows are still at hand."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from csdesk.engine.analysis.fairness import compare_groups
from csdesk.engine.analysis.importance import price_columns
from csdesk.engine.analysis.inquiry import column_shares
from csdesk.engine.analysis.nodes import list_rules
from csdesk.engine.analysis.reliability import ranking_power, reliability_bands
from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.scenarios import compare_scenarios, scenarios_to_show
from csdesk.engine.analysis.what_if import rank_quantities
from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import Finding, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import QUOTED, count, figure, percent, quote
from csdesk.engine.costs.amounts import compare_amounts
from csdesk.engine.data.recipe.history import describe_history
from csdesk.engine.data.recipe.recipe import Recipe
from csdesk.engine.data.roles import Role
from csdesk.engine.data.summary import describe_classes, describe_reading, describe_split
from csdesk.engine.data.tables.options import DETECT
from csdesk.engine.data.tables.table import Table
from csdesk.engine.evaluation.assessment import Assessment, assess
from csdesk.engine.evaluation.card import Assumption, Curve, ModelCard, ScenarioResult
from csdesk.engine.evaluation.hits import count_hits
from csdesk.engine.model.model import Model
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pruning.directions import describe_directions
from csdesk.engine.pruning.losses import Loss, trace_losses
from csdesk.engine.pruning.path import judging_alphas, spaced_sizes
from csdesk.engine.selection.options import Exact, Options, Pick
from csdesk.engine.selection.sentences import list_smaller

_ASSUMPTIONS_LISTED = 8
_CURVE_POINTS = 60
_ROWS_TRACED = 20_000
_LEADING_COLUMNS = 5
SOFTWARE = ("csdesk", "numpy", "scipy", "scikit-learn")


def build_card(run: Run, runner: Runner) -> ModelCard:
    """Return the run's card, filled in with all that the memo shows."""
    model = run.model
    dataset = run.dataset
    predictor = run.model.predictor
    tradeoff = run.tradeoff
    chosen = run.selection.candidate
    findings = (*run.review.findings, *_reading_findings(run))
    of_test_file = dataset.test.table.findings if dataset.test else ()
    findings += tuple(finding for finding in dataset.findings if finding not in of_test_file)
    others = [finding for finding in findings if finding not in run.doubts]
    warnings = (finding for finding in others if finding.severity is not Severity.NOTE)
    cases = dataset.test or dataset.train
    card = replace(
        run.card,
        reason=run.selection.reason,
        typical_costs=_as_rows(run.review.implied.typical) if run.review.implied else (),
        doubts=tuple(doubt.message_without_options for doubt in run.doubts),
        warnings=tuple(warning.message_without_options for warning in warnings),
        pruning=_size_curves(run, runner),
        smaller=list_smaller(tradeoff, chosen) if tradeoff and chosen is not None else (),
        leaf_rules=list_rules(
            predictor.forest,
            predictor.calibration,
            model.policy,
            dataset,
            cases,
            model.names,
            runner,
        ),
        facts=_facts(run),
        scenarios=_scenario_results(run, runner),
    )
    return with_evidence(card, model, run.assessment, run.scenario, run.protected, runner)


def with_evidence(
    card: ModelCard,
    model: Model,
    assessment: Assessment,
    scenario: Scenario,
    protected: Sequence[str],
    runner: Runner,
) -> ModelCard:
    """Return the card with the parts that come from the judged cases filled in."""
    rule = model.policy.rule
    classes = model.predictor.classes
    seen = assessment.left_alone
    positive = rule.class_priority[0]
    amounts = compare_amounts(rule.amounts, seen.predictions.cases, classes)
    card = replace(card, positive=classes[positive], amounts=amounts)
    if not len(assessment.shares):
        return card
    bands = reliability_bands(assessment, positive)
    return replace(
        card,
        reliability=_curve("similar cases", ((band.predicted, band.observed) for band in bands)),
        worth=price_columns(model, assessment, runner),
        assumptions=_main_assumptions(assessment, scenario, runner),
        hits=count_hits(assessment),
        typical_costs=card.typical_costs or _as_rows(np.median(assessment.costs, axis=0)),
        groupings=compare_groups(model, assessment, protected),
        ranking=ranking_power(
            seen.probabilities, np.eye(len(classes))[seen.cases.outcomes], seen.cases.weights
        ),
    )


def fingerprint(table: Table) -> str:
    """Hash the values that were read, which gives the same however the file was saved."""
    digest = hashlib.sha256()
    for column in table.shown_columns:
        digest.update(repr((column.name, column.levels)).encode())
        values = np.where(np.isnan(column.values), np.inf, column.values + 0.0)
        digest.update(values.astype("<f8").data)
    return digest.hexdigest()


def _main_assumptions(
    assessment: Assessment, scenario: Scenario, runner: Runner
) -> tuple[Assumption, ...]:
    swings = rank_quantities(assessment, scenario, runner)[:_ASSUMPTIONS_LISTED]
    return tuple(
        Assumption(quantity.title, quantity.value_in_words, *ends) for quantity, *ends in swings
    )


def _as_rows(cells: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, cells.tolist()))


def _scenario_results(run: Run, runner: Runner) -> tuple[ScenarioResult, ...]:
    if not run.card.evaluation.spending:
        return ()
    results = compare_scenarios(run, scenarios_to_show(run), runner)
    return tuple(result for result in results if not isinstance(result, str))


def _curve(name: str, points: Iterable[tuple[float, float]]) -> Curve:
    """Make a curve of the points whose y is finite, with y rounded to six digits."""
    kept = [(float(x), float(f"{y:.6g}")) for x, y in points if np.isfinite(y)]
    return Curve(name, tuple(x for x, _ in kept), tuple(y for _, y in kept))


def _size_curves(run: Run, runner: Runner) -> tuple[Curve, ...]:
    """Return the curve of cost per case against leaves. A model of rules has none."""
    if run.spec.options.pick is Pick.RULES:
        return ()
    if not (tradeoff := run.tradeoff):
        return _path_curve(run, runner)
    full = assess(tradeoff.candidates[0].held_out, tradeoff.policy)
    cost = full.cost(full.actions) if len(full.actions) else np.nan
    shown = tradeoff.curve(run.selection.candidate)
    points = ((tradeoff.leaves[at], cost - tradeoff.saving.gap(at)) for at in shown)
    return (_curve("on training rows that were held out", points),)


def _path_curve(run: Run, runner: Runner) -> tuple[Curve]:
    """Return the cost at a few sizes, on a sample of the rows so that it is quick for any table."""
    alphas, leaves = spaced_sizes(run.ranked.forest, _CURVE_POINTS)
    train = run.dataset.train
    judge = run.ranked.judge
    rule = run.model.policy.rule
    rows = np.sort(np.random.default_rng(0).permutation(len(train.rows))[:_ROWS_TRACED])
    sample = train.select(rows), judge.counts[rows] == 0
    losses = trace_losses(judge.forest, judging_alphas(run.ranked, alphas), *sample, rule, runner)
    points = zip(leaves, losses.means[Loss.COST], strict=True)
    return (_curve("on training rows, not calibrated", points),)


def _list_settings(settings: object, usual: object = None) -> str:
    """List in words the fields that are set, and that differ from `usual` if that is given."""
    return ", ".join(
        f"{name.replace('_', ' ')} {_spell_option(value)}"
        for name, value in vars(settings).items()
        if value not in (None, ())
        and value is not False
        and name not in ("growing", "seed", "rules", "directions")  # which have lines of their own
        and (usual is None or value != vars(usual)[name])
    )


def _spell_option(value: object, separator: str = " and ") -> str:
    """Put an option's value into words. A tuple holds values, or pairs of a name and a value."""
    if isinstance(value, Exact):
        return f"by hand ({value.family}, {value.leaves} leaves)"
    if isinstance(value, tuple):
        return separator.join(_spell_option(item, "=") for item in value)
    if value is True:
        return "on"
    return figure(value, "") if isinstance(value, float) else str(value)


def _option_facts(options: Options) -> dict[str, str]:
    if options.pick is Pick.RULES:
        return {"Options": f"one tree of at most {count(options.rules, 'rule')}"}
    growing = options.growing
    if options.is_single_tree:
        growing = replace(growing, trees=1)
    return {
        "Options of growing": _list_settings(growing),
        "Options of pruning": _list_settings(options),
    }


def _recipe_facts(recipe: Recipe) -> dict[str, str]:
    facts = {f"Added: {step.name}": step.formula for step in recipe.steps}
    if history := recipe.history:
        moment = ""
        if history.moment_date:
            moment = f" The moment of deciding is {history.moment_date}."
        cases = ""
        if history.is_one_per_key:
            cases = f"There is one case for each {quote(history.key)}. "
        facts["History"] = f"{cases}{describe_history(history)}{moment}"
        facts["Days for the outcome"] = str(history.outcome_days or "")
    return facts


def _reading_findings(run: Run) -> Iterator[Finding]:
    """List the findings about the columns that the model reads, without the cells they quote."""
    tables = [cases.table for cases in (run.dataset.train, run.dataset.test) if cases]
    read_columns = {
        *run.model.recipe.lineage([run.dataset.target]),
        *(spec.name for spec in run.model.columns),
    }
    names = {quote(name) for table in tables for name in (table.name, *table.names)}
    for finding in dict.fromkeys(found for table in tables for found in table.findings):
        if not finding.columns or read_columns & set(finding.columns):
            message = QUOTED.sub(
                lambda text: text[0] if text[0] in names else "“…”", finding.message
            )
            yield replace(finding, message=message)


def _facts(run: Run) -> dict[str, str]:
    """Describe how the model was made, as texts by their headings. Empty ones are left out."""
    roles = run.dataset.roles
    options = run.spec.options
    dataset = run.dataset
    table = run.dataset.train.table
    test_table = dataset.test.table if dataset.test and dataset.test.table is not table else None
    raw = run.spec.data.extract.table
    log = run.spec.data.extract.history
    renamed = dataset.shaping.names_for(dataset.target)

    def named(column: str) -> str:
        title = run.model.names.column(column)
        return title if title == column else f"{title} ({column})"

    shares = list(column_shares(dataset, run.ranked.forest).items())[:_LEADING_COLUMNS]
    leading = (f"{named(name)} {percent(share)}" for name, share in shares if share)
    vouched = (name for name in dataset.feature_columns if name in roles.known | run.spec.confirmed)
    facts = {
        "Data": f"{raw.name}: {describe_reading(raw)}",
        "Read with": _list_settings(table.reading, DETECT),
        "Fingerprint (SHA-256)": fingerprint(raw),
        "Test file": f"{test_table.name}, {fingerprint(test_table)}" if test_table else "",
        "History file": f"{log.name}, {fingerprint(log)}" if log else "",
        **_recipe_facts(run.spec.data.recipe),
        "Row filter": dataset.shaping.describe_filter(),
        "Classes": describe_classes(dataset),
        "Names of classes": ", ".join(
            f"{label} is {name or 'not known yet'}" for label, name in renamed.items()
        ),
        **{f"Role: {role}": ", ".join(map(named, roles.columns(role))) for role in Role},
        "Leans most on": ", ".join(leading),
        "Said to be known when deciding": ", ".join(map(named, vouched)),
        "Cases used up to": dataset.precautions.complete_until,
        "Test rows": describe_split(dataset),
        "Today's rule": run.spec.scenario.today.describe_rule() if run.spec.scenario.today else "",
        **_option_facts(options),
        "Directions": describe_directions(options.directions),
        "Seed": str(options.growing.seed),
        "Software": ", ".join(f"{package} {version(package)}" for package in SOFTWARE),
    }
    return {name: text for name, text in facts.items() if text}

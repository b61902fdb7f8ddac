"""The stages from a table to a judged model. Only `wire` knows their order.

A stage is a pure function that takes a Runner last. It is given the cost rule only if the options
make it read that, so by default a change of costs grows and prunes nothing: it only weighs the
survey's candidates again.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol, TypeVar, TypeVarTuple, cast

from csdesk.engine.analysis.card import build_card
from csdesk.engine.analysis.inquiry import inquire, require_answers
from csdesk.engine.analysis.policy import learn_cutoffs, learn_deciles, learn_threshold
from csdesk.engine.analysis.run import Run
from csdesk.engine.base.memory import trim_heap
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.effects import measure_effects
from csdesk.engine.costs.review import CostReview, review_costs
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.preparing import prepare_choices
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.split_checks import SHARED_ROWS
from csdesk.engine.evaluation.applied_rule import describe_applied_rule, find_applied_rule
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.card import ModelCard
from csdesk.engine.evaluation.doubts import doubt_input, find_doubts
from csdesk.engine.evaluation.summary import summarise
from csdesk.engine.forest.grow import GrownForest, grow_forest
from csdesk.engine.model.model import Model
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pruning.directions import describe_directions, fit_directions
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut, rank_branches
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.fitting import Fitted, fit
from csdesk.engine.selection.options import Exact, Options, Pick
from csdesk.engine.selection.rules import find_rules
from csdesk.engine.selection.selector import ACCEPTED_EARLIER, Selection, find_better_size, select
from csdesk.engine.selection.size_curve import explore, trace
from csdesk.engine.selection.spec import Spec, template_of
from csdesk.engine.selection.survey import Search, survey_sizes
from csdesk.engine.selection.tradeoff import Tradeoff, weigh_survey
from csdesk.engine.storage.model_file import SavedModel

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")
Ready = Mapping[Callable[..., object], object]  # results that are known already, by their stage
# The stages after growing whose results a project stores, by their names in `Results`.
STORED_STAGES: dict[str, Callable[..., object]] = {
    "ranked": rank_branches,
    "curve": explore,
    "survey": survey_sizes,
    "selection": select,
    "fitted": fit,
}


class StageCaller(Protocol):
    """A way to run stages: at once, or in the window as jobs whose results may be pending."""

    def __call__(
        self, stage: Callable[[*Arguments, Runner], Result], *arguments: *Arguments
    ) -> Result: ...


def wire(spec: Spec, call: StageCaller, always_survey: bool = False) -> Run:
    """Run the whole pipeline, by passing each stage and its inputs to `call`.

    `always_survey` surveys the sizes even if the options do not need that, as the window wants.
    """
    options = spec.options
    directions = spec.options.directions
    dataset, checked, rule = wire_inputs(spec, call)
    ranking_rule = rule if options.risk is Risk.COST else None
    tracing_rule = rule if options.loss is Loss.COST else None
    cutting_rule = rule if options.cuts_by_cost else None

    grown = call(grow_forest, dataset, options.growing)
    ranked = call(rank_branches, grown, dataset.train, options.risk, options.smoothed, ranking_rule)
    curve = call(trace, dataset, ranked, tracing_rule) if options.needs_path else None
    tradeoff = rules = None
    if options.needs_survey or always_survey:
        search = Search(
            options.growing, options.risk, options.calibrate, options.max_leaves, directions
        )
        survey = call(survey_sizes, dataset, ranked, search, ranking_rule)
        setting = spec.scenario.for_choosing_a_size()
        weighed = call(weigh_survey, dataset, survey, rule, setting, options.loss)
        tradeoff = weighed if options.needs_survey else None
        if options.pick is Pick.RULES:
            rules = call(
                find_rules, dataset, weighed, options.rules, options.growing.seed, directions
            )
    chosen = call(select, ranked.forest, curve, tradeoff, rules, options, cutting_rule)
    fitted = call(fit, dataset, ranked, chosen.cut, options.calibrate, directions, cutting_rule)
    return call(conclude, spec, dataset, checked, ranked, tradeoff, chosen, fitted, rule)


def wire_inputs(spec: Spec, call: StageCaller) -> tuple[Dataset, CostReview, CostRule]:
    """Run the first stages, which find what is wrong with the input before any tree is grown."""
    dataset = call(prepare, spec.data)
    checked = call(review, dataset, spec.costs, spec.positive)
    return dataset, checked, call(require_rule, checked)


def ask_first(spec: Spec, call: StageCaller) -> None:
    """Grow the forest, and refuse to go on if it leans on a column that may not be known yet."""
    dataset, _, _ = wire_inputs(spec, call)
    grown = call(grow_forest, dataset, spec.options.growing)
    require_answers(call(inquire, dataset, grown), spec.confirmed)


def prepare(data: DataChoices, _: Runner) -> Dataset:
    """Split the table into training and test rows, and encode them."""
    return prepare_choices(data)


def review(
    dataset: Dataset, costs: CostTable | None, positive: str | None, runner: Runner
) -> CostReview:
    """Check the costs against the data. Without a cost table, every error costs 1."""
    return review_costs(costs or every_error_costs_one(dataset.classes), dataset, runner, positive)


def require_rule(checked: CostReview, _: Runner) -> CostRule:
    """Return the rule of the reviewed costs, or raise `InputError` if they give none."""
    return checked.require_rule()


def conclude(
    spec: Spec,
    dataset: Dataset,
    checked: CostReview,
    ranked: GrownForest,
    tradeoff: Tradeoff | None,
    chosen: Selection,
    fitted: Fitted,
    rule: CostRule,
    runner: Runner,
) -> Run:
    """Give the predictor its policy and judge the model."""
    scenario, misfits = spec.scenario.fitted_to(dataset, rule)
    directions, reasons = fit_directions(spec.options.directions, dataset)
    misfits += (("directions", reason) for reason in reasons)
    collapse = isinstance(chosen.cut, Cut) and chosen.cut.collapse
    options = replace(spec.options, collapse=collapse, directions=directions)
    policy = learn_threshold(scenario.policy(dataset, rule), fitted.validation)
    policy = learn_deciles(learn_cutoffs(policy, dataset, fitted, runner), dataset)
    model = Model(fitted.predictor, policy, dataset.train.table.given_names | spec.names)
    assessment = assess(fitted.reported_predictions, model.policy)
    is_unseen = all(finding.code != SHARED_ROWS for finding in dataset.findings)
    evaluation = replace(summarise(assessment, scenario), is_unseen=is_unseen)
    doubts = *doubt_input(dataset, scenario, misfits), *find_doubts(assessment, evaluation)
    implied = checked.implied
    applied = find_applied_rule(assessment, implied.positive, implied.typical) if implied else None
    in_words = f"{describe_applied_rule(policy, applied)} {describe_directions(directions)}"
    effects = measure_effects(rule.table, dataset.past_campaign)
    card = ModelCard(
        evaluation, ranked.forest.leaves, rule=in_words.strip(), applied=applied, effects=effects
    )
    better = find_better_size(tradeoff, options, chosen) if tradeoff else None
    if tradeoff and better is not None:
        # So that the model is made again at the size that was kept.
        kept = tradeoff.candidates[chosen.candidate or 0]
        options = replace(options, pick=Exact(kept.family, kept.leaves), lose_at_most=None)
        chosen = replace(chosen, reason=ACCEPTED_EARLIER)
    spec = replace(spec, options=options, scenario=scenario.resolved_as(policy))
    return Run(
        spec=spec,
        dataset=dataset,
        review=checked,
        ranked=ranked,
        tradeoff=tradeoff,
        selection=chosen,
        fitted=fitted,
        model=model,
        assessment=assessment,
        card=card,
        doubts=doubts,
        better_size=better,
    )


def package(run: Run, runner: Runner) -> SavedModel:
    """Return the run's model with all that its file holds: the full card, and the template."""
    return SavedModel(run.model, build_card(run, runner), template_of(run.spec, run.dataset.roles))


def package_rules(run: Run, rules: Selection, runner: Runner) -> SavedModel:
    """Package the model that the run would have if it took these rules."""
    options = run.spec.options.with_rules(run.spec.options.rules)
    spec = replace(run.spec, options=options, scenario=run.scenario)
    fitted = fit(
        run.dataset, run.ranked, rules.cut, options.calibrate, options.directions, None, runner
    )
    inputs = spec, run.dataset, run.review, run.ranked, None, rules, fitted
    return package(conclude(*inputs, run.review.require_rule(), runner), runner)


class Immediate:
    """Runs each stage at once, unless it is ready or was last run on equal arguments."""

    def __init__(self, runner: Runner, ready: Ready | None = None) -> None:
        self.seconds: dict[object, float] = {}  # by stage
        self._runner = runner
        self._ready = ready or {}
        self._last: dict[object, tuple[object, Any]] = {}

    def __call__(
        self, stage: Callable[[*Arguments, Runner], Result], *arguments: *Arguments
    ) -> Result:
        if stage in self._ready:
            return cast(Result, self._ready[stage])
        if stage not in self._last or self._last[stage][0] != arguments:
            started = time.perf_counter()
            self._last[stage] = arguments, stage(*arguments, self._runner)
            self.seconds[stage] = time.perf_counter() - started
            if self.seconds[stage] > 1:
                trim_heap()
        return cast(Result, self._last[stage][1])


def train_on(
    dataset: Dataset,
    options: Options,
    runner: Runner,
    costs: CostTable | None = None,
    ready: Ready | None = None,
) -> Run:
    """Run the pipeline on a dataset that was prepared elsewhere."""
    data = DataChoices(dataset.train.table, Roles({}), SplitPlan())
    call = Immediate(runner, {prepare: dataset, **(ready or {})})
    return wire(Spec(data, costs, options, Scenario()), call)

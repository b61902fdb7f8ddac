"""Everything there is to say about a cost table, and the rule if it can be used."""

from dataclasses import dataclass, replace

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.amounts import AmountFit, compare_amounts, learn_amounts, with_estimates
from csdesk.engine.costs.cases import price_cases
from csdesk.engine.costs.checks.baselines import check_baselines
from csdesk.engine.costs.checks.coherence import check_coherence
from csdesk.engine.costs.checks.currencies import check_currencies
from csdesk.engine.costs.checks.hindsight import check_estimates, check_foresight, check_hindsight
from csdesk.engine.costs.checks.validity import (
    bind_sources,
    check_assumptions,
    check_campaign,
    check_cells,
    check_outcomes,
    report_transposed,
)
from csdesk.engine.costs.editing import spend_as_outcome, transpose
from csdesk.engine.costs.effects import with_measured_effects
from csdesk.engine.costs.implications import Implications, find_implications
from csdesk.engine.costs.rule import CostRule, has_costs, make_rule
from csdesk.engine.costs.sentences import GENERAL_RULE, describe_rule, list_variables
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.recipe.formula import Values, no_data


@dataclass(frozen=True)
class CostReview:
    """The findings about a cost table and, if it can be used, its rule and what that implies."""

    findings: tuple[Finding, ...]
    rule: CostRule | None = None  # None if a finding is an error
    implied: Implications | None = None  # None also for formulas with no data
    amounts: tuple[AmountFit, ...] = ()  # on the training rows, out of bag

    @property
    def summary(self) -> str:
        """The rule in words, or an empty text if there is no rule."""
        if self.implied:
            return describe_rule(self.implied)
        return GENERAL_RULE if self.rule else ""

    def require_rule(self) -> CostRule:
        """Return the rule, or raise InputError with the findings if there is none."""
        if self.rule is None:
            raise InputError(" ".join(finding.message for finding in self.findings))
        return self.rule


def review_costs(
    table: CostTable, dataset: Dataset | None, runner: Runner, positive: str | None = None
) -> CostReview:
    """Check a cost table, and make its rule unless a finding is an error.

    `positive` is the outcome whose chance is spoken of, by default the rarest. Without a dataset,
    the last outcome is taken for the rarest and formulas over columns go unchecked.
    """
    table = spend_as_outcome(table, dataset.classes) if dataset else table
    if table.is_transposed(dataset.classes) if dataset else table.rows_are_actual:
        review = review_costs(transpose(table), dataset, runner, positive)
        # The other findings' cells and fixes suit the table only once it has been turned.
        others = (replace(finding, cells=(), fixes=()) for finding in review.findings)
        return replace(review, findings=(report_transposed(table), *others))

    absent_labels: list[Finding] = []
    errors = check_outcomes(table, dataset) if dataset else []
    if not (errors and table.effects):
        table, effect_errors = _settle_effects(table, dataset)
        errors += effect_errors
    if errors and table.effects:  # a share may still be a word
        return CostReview(tuple(errors))
    if dataset:
        table, absent_labels = bind_sources(table, dataset.train.table)
    errors += check_assumptions(table, dataset) or check_cells(table, dataset)
    if dataset and not errors:
        table = table.for_classes(dataset.classes)
        errors = check_hindsight(table, dataset)
        errors += check_currencies(
            table, dataset.recipe, filter(None, [dataset.train, dataset.test])
        )
    if errors:
        return CostReview(tuple(errors))
    return _review_valid(table, dataset, runner, positive, absent_labels)


def _settle_effects(table: CostTable, dataset: Dataset | None) -> tuple[CostTable, list[Finding]]:
    """Return the table with a number for each measured effect, and any errors that prevent it."""
    if dataset and (errors := check_campaign(table, dataset)):
        return table, errors
    try:
        return with_measured_effects(table, dataset), []
    except InputError as error:
        return table, [Finding("effect_not_measured", Severity.ERROR, str(error))]


def _review_valid(
    table: CostTable,
    dataset: Dataset | None,
    runner: Runner,
    positive: str | None,
    absent_labels: list[Finding],
) -> CostReview:
    """Make the rule of a table whose formulas can be evaluated, and check what it implies."""
    amounts = learn_amounts(table, dataset, runner) if dataset else ()
    values: Values = no_data
    if dataset:
        whole = dataset.train.table
        values = with_estimates(
            table.reader(whole), {forest.amount: forest.unseen[whole] for forest in amounts}
        )
    training_costs = table.evaluate(
        (lambda variable: values(variable)[dataset.train.rows]) if dataset else no_data
    )
    rarest_first = dataset.rarest_first if dataset else table.outcomes[::-1]
    rule = make_rule(table, training_costs, rarest_first, amounts)
    positive = table.find_outcome(positive) if positive else rarest_first[0]
    if table.variables and not dataset:
        message = f"The formulas read {list_variables(table)} and can only be checked with data."
        return CostReview((Finding("formulas_unchecked", Severity.NOTE, message),), rule)
    if not has_costs(training_costs).any():
        message = (
            f"The formulas over {list_variables(table)} have no finite value for any training "
            "row. Do they divide by zero?"
        )
        return CostReview((Finding("unknown_costs", Severity.ERROR, message),))

    if dataset and (errors := check_foresight(table, training_costs, dataset)):
        return CostReview(tuple(errors))

    cases = price_cases(rule, values)
    findings = (
        *absent_labels,
        *check_coherence(cases, runner),
        *check_baselines(cases),
        *check_estimates(table),
    )
    fits = compare_amounts(rule.amounts, dataset.train, dataset.classes) if dataset else ()
    return CostReview(findings, rule, find_implications(cases, positive), fits)

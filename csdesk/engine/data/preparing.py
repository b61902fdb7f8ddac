"""From the choices about a table to a dataset: the rows are labelled, split and encoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import count, figure, listing, quote
from csdesk.engine.data.campaign import NOT_AT_RANDOM, NOT_RECORDED, find_bias, read_campaign
from csdesk.engine.data.checks import check_classes
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Cases, Dataset, Layout
from csdesk.engine.data.encoding import Feature, encode, learn_features
from csdesk.engine.data.flags import flag_column
from csdesk.engine.data.precautions import case_date, find_giveaways, number_groups, plan_split
from csdesk.engine.data.recipe.fitting import (
    date_distance,
    date_parts,
    make_test_table,
    with_parts,
)
from csdesk.engine.data.recipe.recipe import Computed
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.shaping import UNSHAPED, Condition, Relation, Shaping
from csdesk.engine.data.split import (
    Precaution,
    SplitPlan,
    split_rows,
)
from csdesk.engine.data.split_checks import (
    check_share,
    check_test_classes,
    count_after,
    find_shared_rows,
    report_maturity,
    report_random_split,
    report_shared_rows,
    report_split,
)
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import NO_OUTCOME, find_classes, read_outcomes
from csdesk.engine.data.timing import (
    Maturity,
    Period,
    check_maturity,
    count_periods,
    find_case_date,
)

_MOST_WEIGHT = 1e30


@dataclass(frozen=True, eq=False)
class _Labelled:
    """A table's outcomes and weights, and the rows that have both."""

    table: Table
    outcomes: Ints
    weights: Floats
    usable: Ints
    findings: list[Finding]

    def cases(
        self, rows: Ints, features: Sequence[Feature], groups: Ints | None, times: Floats | None
    ) -> Cases:
        matrix = encode(self.table, features, rows).matrix
        return Cases(
            self.table, rows, matrix, self.outcomes[rows], self.weights[rows], groups, times
        )


def prepare_choices(data: DataChoices, layout: Layout | None = None) -> Dataset:
    """As `prepare_dataset`, and with the recipe's columns in any second table of test rows."""
    plan = data.plan
    if plan.test_table:
        plan = replace(plan, test_table=make_test_table(data.recipe, data.extract, plan.test_table))
    return prepare_dataset(data.table, data.roles, plan, data.shaping, layout)


def prepare_dataset(
    table: Table,
    roles: Roles,
    plan: SplitPlan,
    shaping: Shaping = UNSHAPED,
    layout: Layout | None = None,
) -> Dataset:
    """Split and encode the table, or with a stored layout lay it out as it was then."""
    target, weight = roles.column(Role.TARGET), roles.column(Role.WEIGHT)
    if target is None:
        raise InputError("Choose the column to predict.")
    table = table.keeping(lambda column: not column.spec.part_of)
    labels = table.column(target), kept_rows(table, shaping), shaping.names_for(target)
    classes = layout.classes if layout else find_classes(*labels)
    labelled = _label(table, target, classes, weight, shaping)
    date = case_date(table, roles, labelled.usable)
    periods, maturity = _look_at_periods(labelled, date, labels[1], classes)
    if layout is None:
        until = _complete_until(plan, maturity, periods)
        labelled, layout = _lay_out(labelled, classes, roles, plan, date, until)
    elif np.isin(np.append(layout.train_rows, layout.test_rows), labelled.usable).all():
        labelled = _with_date_parts(labelled, roles, layout.parts)
    else:
        raise InputError("its split has rows that the table lacks.")
    recipe, precautions = with_parts(roles.recipe, layout.parts, table), layout.precautions
    roles, groups, times = (
        precautions.applied_to(roles),
        precautions.groups(table),
        precautions.times(table),
    )

    train, test = labelled.cases(layout.train_rows, layout.features, groups, times), None
    findings = [
        *precautions.report_giveaways(target),
        *labelled.findings,
        *_check_training_classes(train.outcomes, classes),
        *check_classes(table.column(target), train.outcomes, classes),
    ]
    days = table.column(date).values[labelled.usable] if date else np.empty(0)
    recent = count_after(days, precautions.complete_until)
    if Precaution.MATURITY not in plan.waived:
        findings += report_maturity(maturity, precautions.complete_until, days)
    if len(layout.test_rows):
        test = labelled.cases(layout.test_rows, layout.features, groups, times)
        unused = len(labelled.usable) - recent - len(train.rows) - len(test.rows)
        findings += _check_split(layout, plan, date, train, test, unused)
    elif second := plan.test_table:
        group = find_label(precautions.group, second.names)
        needed = [target, *(feature.name for feature in layout.features)]
        second = recipe.compute(second, needed)
        second.require(roles.columns(Role.PROTECTED))
        test, left_out = label_cases(
            second, target, classes, layout.features, weight, group, shaping
        )
        findings += [*second.findings, *left_out, *_check_alike(second, layout.features)]
        is_shared = find_shared_rows(train, test, is_second_file=True)
        are_left_out = Precaution.COPIES not in plan.waived and not is_shared.all()
        findings += report_shared_rows(is_shared, are_left_out)
        test = test.select(~is_shared) if are_left_out else test
    if test:
        findings += check_test_classes(test.outcomes, classes)
    dataset = Dataset(
        target,
        classes,
        layout.features,
        train,
        test,
        layout.split,
        tuple(findings),
        shaping,
        recipe,
        roles,
        precautions,
        periods,
        maturity,
    )
    acted = roles.column(Role.ACTED) or ""
    is_campaign = acted == shaping.acted.column and shaping.acted.with_effect
    return _as_campaign(dataset, acted) if is_campaign else dataset


def _as_campaign(dataset: Dataset, column: str) -> Dataset:
    """Keep for learning only the cases that were left alone, and the others for measuring."""

    def with_campaign(cases: Cases) -> Cases:
        campaign = read_campaign(cases.table, dataset.shaping.acted)
        return replace(cases, campaign=campaign).select(campaign.done[cases.rows] != NOT_RECORDED)

    past, tested = with_campaign(dataset.train), dataset.test and with_campaign(dataset.test)
    train, test = past.left_alone(), tested and tested.left_alone()
    changing = listing(dataset.shaping.acted.with_effect)
    if len(np.unique(train.outcomes)) < 2 or (test and not len(test.rows)):
        raise InputError(
            f"Nearly every case got {changing}, which changes the outcome. The risk can be "
            "learned only from cases that were left alone, so a campaign needs a control group."
        )
    assert past.campaign
    message = (
        f"The chances are learned from the {count(len(train.rows), 'training row')} that did not "
        f"get {changing}, since only those show what happens anyway."
    )
    if blank := len(dataset.train.rows) - len(past.rows):
        message += f" Left out {count(blank, 'training row')} with nothing in {quote(column)}."
    findings = [*dataset.findings, Finding("left_alone", Severity.NOTE, message)]
    dataset = replace(dataset, train=train, test=test, campaign_sides=(past, tested))
    if bias := find_bias(past.campaign, past.rows, past.matrix, dataset.features):
        message = (
            f"{bias} The saving rests on the effect that you assume, and on the cases that were "
            "left alone, which do not stand for all."
        )
        findings.append(Finding(NOT_AT_RANDOM, Severity.WARNING, message))
    return replace(dataset, findings=tuple(findings), campaign_bias=bias)


def _check_split(
    layout: Layout, plan: SplitPlan, date: str | None, train: Cases, test: Cases, unused: int
) -> Iterator[Finding]:
    trained, tested = len(train.rows), len(test.rows)
    yield from report_split(layout.precautions, trained, tested, unused)
    if date and Precaution.TIME in plan.waived:
        yield report_random_split(date)
    if not unused:
        yield from check_share(layout.split, plan.test_share, tested / (trained + tested))
    if Precaution.COPIES in plan.waived:
        yield from report_shared_rows(find_shared_rows(train, test, False), are_left_out=False)


def _look_at_periods(
    labelled: _Labelled, date: str | None, kept: Bools, classes: Sequence[str]
) -> tuple[tuple[Period, ...], Maturity | None]:
    table, outcomes = labelled.table, labelled.outcomes
    if not (date and table.column(date).type is ColumnType.DATE):
        return (), None
    periods = count_periods(table.column(date).values[kept], outcomes[kept], classes)
    return periods, check_maturity(table, date, periods, kept, outcomes) if periods else None


def _complete_until(plan: SplitPlan, maturity: Maturity | None, periods: Sequence[Period]) -> str:
    if Precaution.MATURITY in plan.waived:
        return ""
    if plan.complete_until and not periods:
        raise InputError(
            "No column says when each case happened, so later cases cannot be left out. "
            "Choose the date as the time column (--time)."
        )
    return plan.complete_until or (
        maturity.complete_until if maturity and maturity.is_plain else ""
    )


def _lay_out(
    labelled: _Labelled,
    classes: tuple[str, ...],
    roles: Roles,
    plan: SplitPlan,
    date: str | None,
    complete_until: str,
) -> tuple[_Labelled, Layout]:
    """Take the precautions, split the rows and learn the features, which may add to the table."""
    table, rows = labelled.table, labelled.usable
    if date and complete_until:
        rows = rows[~Condition(date, Relation.ABOVE, complete_until).holds(table)[rows]]
        if not len(rows):
            raise InputError(f"No case has a {quote(date)} up to {complete_until}.")
    outcomes = labelled.outcomes[rows]
    precautions = plan_split(table, roles, plan, date, rows, outcomes, classes)
    groups, times = precautions.groups(table), precautions.times(table)
    method, is_train, is_test = split_rows(
        outcomes,
        None if groups is None else groups[rows],
        None if times is None else times[rows],
        plan,
    )
    train = rows[is_train]
    _check_training_classes(outcomes[is_train], classes)  # which may refuse them
    giveaways = find_giveaways(
        table, precautions.applied_to(roles), train, outcomes[is_train], classes
    )
    precautions = replace(precautions, complete_until=complete_until, giveaways=giveaways)
    roles = precautions.applied_to(roles)
    names, parts = _list_features(table, roles, date, train)
    if giveaways and not names:
        (name, pattern), *_ = giveaways
        raise InputError(
            f"No column is left to predict from, because {quote(name)} gives the outcome away: it "
            f"is {pattern}. If it is known when deciding, make it a feature (--known)."
        )
    labelled = _with_date_parts(labelled, roles, parts)
    features = learn_features(labelled.table, names, train)
    return labelled, Layout(classes, features, method, train, rows[is_test], parts, precautions)


def _list_features(
    table: Table, roles: Roles, date: str | None, rows: Ints
) -> tuple[list[str], tuple[Computed, ...]]:
    """Name the features, and make the parts of dates that are among them.

    Where the cases have a date of their own, no date is a feature as it stands: new cases lie
    beyond all of them.
    """
    used = [name for name in roles.suggested if roles[name] in (Role.FEATURE, Role.TIME)]
    dates = [name for name in used if table.column(name).type is ColumnType.DATE]
    own = date if date in dates else find_case_date(table, dates, rows)
    names: list[str] = []
    parts: list[Computed] = []
    for name in used:
        made = date_parts(table, name, rows)
        if own and name in dates and name != own:
            made.insert(0, date_distance(table, name, own))
        if roles[name] is Role.FEATURE and not (own and name in dates):
            names.append(name)
        names += (part.name for part in made)
        parts += made
    return names, tuple(parts)


def _with_date_parts(labelled: _Labelled, roles: Roles, parts: Sequence[Computed]) -> _Labelled:
    recipe = with_parts(roles.recipe, parts, labelled.table)
    return replace(labelled, table=recipe.compute(labelled.table, [part.name for part in parts]))


def label_cases(
    table: Table,
    target: str,
    classes: tuple[str, ...],
    features: tuple[Feature, ...],
    weight: str | None = None,
    group: str | None = None,
    shaping: Shaping = UNSHAPED,
) -> tuple[Cases, list[Finding]]:
    """The rows of another table that have an outcome, and notes on those that were left out."""
    needed = [target, *(each.spec.name for each in features), *filter(None, [weight])]
    table.require(list(dict.fromkeys(needed)))
    labelled = _label(table, target, classes, weight, shaping)
    return labelled.cases(
        labelled.usable, features, number_groups(table, group), None
    ), labelled.findings


def kept_rows(table: Table, shaping: Shaping) -> Bools:
    kept = shaping.kept_rows(table)
    if not kept.any():
        raise InputError(
            f"No row of {quote(table.name)} meets the filter, that {shaping.describe_filter()}."
        )
    return kept


def _label(
    table: Table, target: str, classes: tuple[str, ...], weight: str | None, shaping: Shaping
) -> _Labelled:
    kept = kept_rows(table, shaping)
    outcomes = read_outcomes(table.column(target), classes, kept, shaping.names_for(target))
    weights = table.numbers(weight) if weight else np.ones(table.rows)
    if weight and (faulty := int((~(weights >= 0) & (outcomes != NO_OUTCOME)).sum())):
        raise InputError(
            f"The weight {quote(weight)} is missing or negative in {count(faulty, 'row')} of "
            f"{quote(table.name)}."
        )
    if (
        weight
        and (most := np.nanmax(weights, initial=0))
        and not 1 / _MOST_WEIGHT < most < _MOST_WEIGHT
    ):
        raise InputError(
            f"The weights in {quote(weight)} reach {figure(most, '.0e')}, which is too extreme to "
            "work with. Scale them all by the same factor."
        )
    findings = []
    if shaping.conditions:
        message = (
            f"Using {figure(kept.sum())} of the {count(table.rows, 'row')} of {quote(table.name)}: "
            f"those where {shaping.describe_filter()}."
        )
        findings.append(Finding("filtered_rows", Severity.NOTE, message))
    is_blank = np.isnan(table.column(target).values)
    for code, rows, reason in (
        ("missing_target", is_blank, f"no value for {quote(target)}"),
        ("not_known_yet", (outcomes == NO_OUTCOME) & ~is_blank, "an outcome that is not known yet"),
        ("zero_weight", weights == 0, "a weight of 0"),
    ):
        if left_out := int((rows & kept).sum()):
            message = f"Left out {count(left_out, 'row')} of {quote(table.name)} with {reason}."
            findings.append(Finding(code, Severity.NOTE, message))
    usable = np.flatnonzero((outcomes != NO_OUTCOME) & (weights > 0))
    if not len(usable):
        raise InputError(" ".join([*(found.message for found in findings), "No rows remain."]))
    return _Labelled(table, outcomes, weights, usable, findings)


def _check_training_classes(outcomes: Ints, classes: tuple[str, ...]) -> list[Finding]:
    present = [classes[position] for position in np.unique(outcomes)]
    if len(present) < 2:
        raise InputError(
            f"The training rows have only one class, {listing(present)}. "
            "Choose the test rows in another way."
        )
    if absent := [name for name in classes if name not in present]:
        message = f"No training row is {listing(absent)}, so the model will never predict that."
        return [Finding("class_not_in_training", Severity.WARNING, message)]
    return []


def _check_alike(second: Table, features: Sequence[Feature]) -> Iterator[Finding]:
    for each in (each for each in features if each.span and not each.spec.part_of):
        for flag, rows in flag_column(second.column(each.spec.name), each.spec, each.span).items():
            message = f"{quote(second.name)} has {count(int(rows.sum()), 'doubtful row')}: {flag}."
            yield Finding("flagged_rows", Severity.WARNING, message)

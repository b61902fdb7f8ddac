"""From the choices about a table to a dataset: the rows are labelled, split and encoded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from csdesk.engine.base.arrays import Bools, Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import count, listing, quote
from csdesk.engine.data.campaign import NOT_AT_RANDOM, NOT_RECORDED, find_bias, read_campaign
from csdesk.engine.data.checks import check_classes
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Cases, Dataset, Layout
from csdesk.engine.data.encoding import Feature, learn_features
from csdesk.engine.data.flags import flag_column
from csdesk.engine.data.labelling import Labelled, kept_rows, label_cases, label_rows
from csdesk.engine.data.precautions import case_date, find_giveaways, plan_split
from csdesk.engine.data.recipe.fitting import date_distance, date_parts, make_test_table, with_parts
from csdesk.engine.data.recipe.recipe import Computed
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.shaping import UNSHAPED, Condition, Relation, Shaping
from csdesk.engine.data.split import Precaution, SplitPlan, split_rows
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
from csdesk.engine.data.target import find_classes
from csdesk.engine.data.timing import (
    Maturity,
    Period,
    check_maturity,
    count_periods,
    find_case_date,
)


def prepare_choices(data: DataChoices, layout: Layout | None = None) -> Dataset:
    """Prepare the dataset for these choices.

    A second table of test rows gets the recipe's columns first.
    """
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
    """Label, split and encode the table, and gather the findings about it.

    With a stored `layout`, its classes, features and split are used again.
    """
    target = roles.column(Role.TARGET)
    weight = roles.column(Role.WEIGHT)
    if target is None:
        raise InputError("Choose the column to predict.")
    table = table.keeping(lambda column: not column.spec.part_of)
    target_column = table.column(target)
    kept = kept_rows(table, shaping)
    class_names = shaping.names_for(target)
    classes = layout.classes if layout else find_classes(target_column, kept, class_names)
    labelled = label_rows(table, target, classes, weight, shaping)
    date = case_date(table, roles, labelled.usable)
    periods, maturity = _look_at_periods(labelled, date, kept, classes)
    if layout is None:
        until = _complete_until(plan, maturity, periods)
        labelled, layout = _lay_out(labelled, classes, roles, plan, date, until)
    elif np.isin(np.append(layout.train_rows, layout.test_rows), labelled.usable).all():
        labelled = _with_date_parts(labelled, roles, layout.parts)
    else:
        raise InputError("its split has rows that the table lacks.")
    recipe = with_parts(roles.recipe, layout.parts, table)
    precautions = layout.precautions
    roles = precautions.applied_to(roles)
    groups = precautions.groups(table)
    times = precautions.times(table)

    train = labelled.cases(layout.train_rows, layout.features, groups, times)
    test = None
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
        target=target,
        classes=classes,
        features=layout.features,
        train=train,
        test=test,
        split=layout.split,
        findings=tuple(findings),
        shaping=shaping,
        recipe=recipe,
        roles=roles,
        precautions=precautions,
        periods=periods,
        maturity=maturity,
    )
    acted = roles.column(Role.ACTED) or ""
    is_campaign = acted == shaping.acted.column and shaping.acted.with_effect
    return _as_campaign(dataset, acted) if is_campaign else dataset


def _as_campaign(dataset: Dataset, column: str) -> Dataset:
    """Keep for learning only the cases that were left alone, and the others for measuring."""

    def with_campaign(cases: Cases) -> Cases:
        campaign = read_campaign(cases.table, dataset.shaping.acted)
        return replace(cases, campaign=campaign).select(campaign.done[cases.rows] != NOT_RECORDED)

    all_train = with_campaign(dataset.train)
    all_test = dataset.test and with_campaign(dataset.test)
    train = all_train.left_alone()
    test = all_test and all_test.left_alone()
    changing = listing(dataset.shaping.acted.with_effect)
    if len(np.unique(train.outcomes)) < 2 or (test and not len(test.rows)):
        raise InputError(
            f"Nearly every case got {changing}, which changes the outcome. The risk can be "
            "learned only from cases that were left alone, so a campaign needs a control group."
        )
    assert all_train.campaign
    message = (
        f"The chances are learned from the {count(len(train.rows), 'training row')} that did not "
        f"get {changing}, since only those show what happens anyway."
    )
    if blank := len(dataset.train.rows) - len(all_train.rows):
        message += f" Left out {count(blank, 'training row')} with nothing in {quote(column)}."
    findings = [*dataset.findings, Finding("left_alone", Severity.NOTE, message)]
    dataset = replace(dataset, train=train, test=test, campaign_sides=(all_train, all_test))
    if bias := find_bias(all_train.campaign, all_train.rows, all_train.matrix, dataset.features):
        message = (
            f"{bias} The saving rests on the effect that you assume, and on the cases that were "
            "left alone, which do not stand for all."
        )
        findings.append(Finding(NOT_AT_RANDOM, Severity.WARNING, message))
    return replace(dataset, findings=tuple(findings), campaign_bias=bias)


def _check_split(
    layout: Layout, plan: SplitPlan, date: str | None, train: Cases, test: Cases, unused: int
) -> Iterator[Finding]:
    """Yield the findings about how the table was split. `unused` rows are on neither side."""
    trained = len(train.rows)
    tested = len(test.rows)
    yield from report_split(layout.precautions, trained, tested, unused)
    if date and Precaution.TIME in plan.waived:
        yield report_random_split(date)
    if not unused:
        yield from check_share(layout.split, plan.test_share, tested / (trained + tested))
    if Precaution.COPIES in plan.waived:
        yield from report_shared_rows(find_shared_rows(train, test, False), are_left_out=False)


def _look_at_periods(
    labelled: Labelled, date: str | None, kept: Bools, classes: Sequence[str]
) -> tuple[tuple[Period, ...], Maturity | None]:
    """Count the cases by period, and look for recent ones whose outcomes are incomplete."""
    table = labelled.table
    outcomes = labelled.outcomes
    if not (date and table.column(date).type is ColumnType.DATE):
        return (), None
    periods = count_periods(table.column(date).values[kept], outcomes[kept], classes)
    return periods, check_maturity(table, date, periods, kept, outcomes) if periods else None


def _complete_until(plan: SplitPlan, maturity: Maturity | None, periods: Sequence[Period]) -> str:
    """Return the date after which cases are left out, or "" to keep them all."""
    if Precaution.MATURITY in plan.waived:
        return ""
    if plan.complete_until and not periods:
        raise InputError(
            "No column says when each case happened, so later cases cannot be left out. "
            "Choose the date as the time column (--time)."
        )
    if plan.complete_until:
        return plan.complete_until
    return maturity.complete_until if maturity and maturity.is_plain else ""


def _lay_out(
    labelled: Labelled,
    classes: tuple[str, ...],
    roles: Roles,
    plan: SplitPlan,
    date: str | None,
    complete_until: str,
) -> tuple[Labelled, Layout]:
    """Take the precautions, split the rows and learn the features.

    Return the labelled table with any parts of dates added, and the layout.
    """
    table = labelled.table
    rows = labelled.usable
    if date and complete_until:
        rows = rows[~Condition(date, Relation.ABOVE, complete_until).holds(table)[rows]]
        if not len(rows):
            raise InputError(f"No case has a {quote(date)} up to {complete_until}.")
    outcomes = labelled.outcomes[rows]
    precautions = plan_split(table, roles, plan, date, rows, outcomes, classes)
    groups = precautions.groups(table)
    times = precautions.times(table)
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
    return labelled, Layout(
        classes=classes,
        features=features,
        split=method,
        train_rows=train,
        test_rows=rows[is_test],
        parts=parts,
        precautions=precautions,
    )


def _list_features(
    table: Table, roles: Roles, date: str | None, rows: Ints
) -> tuple[list[str], tuple[Computed, ...]]:
    """Return the names of the features, and the parts of dates that are among them.

    Where the cases have a date of their own, no date is a feature as it stands: new cases lie
    beyond all of them.
    """
    used = [name for name in roles.suggested if roles[name] in (Role.FEATURE, Role.TIME)]
    dates = [name for name in used if table.column(name).type is ColumnType.DATE]
    main_date = date if date in dates else find_case_date(table, dates, rows)
    names: list[str] = []
    parts: list[Computed] = []
    for name in used:
        new_parts = date_parts(table, name, rows)
        if main_date and name in dates and name != main_date:
            new_parts.insert(0, date_distance(table, name, main_date))
        if roles[name] is Role.FEATURE and not (main_date and name in dates):
            names.append(name)
        names += (part.name for part in new_parts)
        parts += new_parts
    return names, tuple(parts)


def _with_date_parts(labelled: Labelled, roles: Roles, parts: Sequence[Computed]) -> Labelled:
    recipe = with_parts(roles.recipe, parts, labelled.table)
    return replace(labelled, table=recipe.compute(labelled.table, [part.name for part in parts]))


def _check_training_classes(outcomes: Ints, classes: tuple[str, ...]) -> list[Finding]:
    """Warn of classes with no training row. Raise InputError if fewer than two have any."""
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
    """Warn of numbers and dates in the test file that are unlike those in training."""
    for feature in features:
        if not feature.span or feature.spec.part_of:
            continue
        column = second.column(feature.spec.name)
        for flag, rows in flag_column(column, feature.spec, feature.span).items():
            message = f"{quote(second.name)} has {count(int(rows.sum()), 'doubtful row')}: {flag}."
            yield Finding("flagged_rows", Severity.WARNING, message)

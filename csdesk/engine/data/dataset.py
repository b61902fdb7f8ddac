"""A table made ready for training: classes, encoded features, weights and the split."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from csdesk.engine.base.arrays import Bools, Floats, Ints
from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.runner import row_blocks
from csdesk.engine.base.wording import count, figure, listing, quote
from csdesk.engine.data.checks import check_training
from csdesk.engine.data.drift import Profile, profile_features
from csdesk.engine.data.encoding import Feature, encode, learn_features
from csdesk.engine.data.flags import flag_column
from csdesk.engine.data.giveaways import comparable_values, find_giveaway
from csdesk.engine.data.recipe.fitting import (
    Extract,
    date_parts,
    make_table,
    make_test_table,
    with_parts,
)
from csdesk.engine.data.recipe.formula import rename_column
from csdesk.engine.data.recipe.recipe import NO_RECIPE, Computed, Recipe
from csdesk.engine.data.roles import Role, Roles, suggest_roles
from csdesk.engine.data.shaping import UNSHAPED, Shaping
from csdesk.engine.data.split import (
    SplitMethod,
    SplitPlan,
    grouped_test_rows,
    latest_rows,
    stratified_test_rows,
)
from csdesk.engine.data.split_checks import check_share, check_shared_rows, check_test_classes
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import NO_OUTCOME, find_classes, read_outcomes

_ROWS_PROFILED = 50_000
_ROWS_ORDERING = 2000
_MOST_WEIGHT = 1e30


@dataclass(frozen=True)
class DataChoices:
    """A table, what each column is for, where the test rows come from, and how it is shaped."""

    table: Table
    roles: Roles
    plan: SplitPlan
    shaping: Shaping = UNSHAPED
    made_from: Extract | None = None  # if a recipe made the table

    @property
    def recipe(self) -> Recipe:
        return self.roles.recipe

    @property
    def extract(self) -> Extract:
        return self.made_from or Extract(self.table)

    def remade(self, recipe: Recipe, extract: Extract | None = None) -> "DataChoices":
        """Make the table by another recipe or from other files, and keep the choices that fit."""
        made = start_choices(extract or self.extract, recipe)
        return replace(
            made, roles=self.roles.carried_to(made.roles), plan=self.plan, shaping=self.shaping
        )

    def with_step(self, step: Computed, replaced: str | None = None) -> "DataChoices":
        """Add a column, or put it in the place of an added one, whose name it may change."""
        data, recipe = self, self.recipe
        if replaced is None:
            steps = (*recipe.steps, step)
        else:
            at = [added.name for added in recipe.steps].index(replaced)
            if step.name.strip() and step.name != replaced:
                recipe = recipe.renamed(replaced, step.name)
                step = replace(step, formula=rename_column(step.formula, replaced, step.name))
                roles, shaping = (
                    self.roles.renamed(replaced, step.name),
                    self.shaping.renamed(replaced, step.name),
                )
                data = replace(self, roles=roles, shaping=shaping)
            steps = (*recipe.steps[:at], step, *recipe.steps[at + 1 :])
        made = data.remade(replace(recipe, steps=steps))
        if not made.table.has(step.name):
            raise InputError(
                f"The formula reads the log, but there is one case for each key. Read a summary "
                f"of it, such as {quote(made.table.names[1])}."
            )
        return made

    def without_steps(self, names: Collection[str]) -> "DataChoices":
        """Remove added columns, unless something else is made from them."""
        recipe, history = self.recipe, self.recipe.history
        kept = tuple(step for step in recipe.steps if step.name not in names)
        readers = {quote(step.name): recipe.reads(step.name) for step in kept}
        readers["The row filter"] = [condition.column for condition in self.shaping.conditions]
        if history:
            readers["The history"] = [*history.case_columns, *recipe.added_to_log(history)]
        for reader, read in readers.items():
            if needed := [name for name in names if name in read]:
                raise InputError(f"{reader} reads {listing(needed)}. Change or remove that first.")
        return self.remade(replace(recipe, steps=kept))

    def without_history(self) -> "DataChoices":
        """Remove the summaries, and the columns that are made from them."""
        recipe = self.recipe
        summaries = set(recipe.history.names if recipe.history else ())
        steps = (step for step in recipe.steps if summaries.isdisjoint(recipe.origins(step.name)))
        return self.remade(Recipe(tuple(steps)), Extract(self.extract.table))


def start_choices(extract: Extract, recipe: Recipe = NO_RECIPE) -> DataChoices:
    """Make the table of cases, and suggest its roles."""
    table, fitted = make_table(recipe, extract)
    made_from = None if table is extract.table else extract
    return DataChoices(table, suggest_roles(table, fitted), SplitPlan(), made_from=made_from)


@dataclass(frozen=True, eq=False)
class Layout:
    """All that preparing a table decides. A project stores it, since its forest depends on it."""

    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    split: SplitMethod
    train_rows: Ints
    test_rows: Ints  # none if the test rows are in a second table
    parts: tuple[Computed, ...] = ()  # of dates, which are among the features


@dataclass(frozen=True, eq=False)
class Cases:
    """Some rows of a table, with known outcomes."""

    table: Table
    rows: Ints
    matrix: Floats
    outcomes: Ints
    weights: Floats
    groups: Ints | None = None  # for every row of the table
    times: Floats | None = None  # likewise

    @property
    def sampling_units(self) -> Ints:
        """For each case, the number from 0 of its group, or else its own."""
        if self.groups is None:
            return np.arange(len(self.rows))
        return np.unique(self.groups[self.rows], return_inverse=True)[1]

    @cached_property
    def feature_order(self) -> Ints:
        """An order that follows from the values, so that random draws ignore that of the table."""
        sample = self.matrix[:: len(self.matrix) // _ROWS_ORDERING + 1]
        ranks = np.ascontiguousarray(sample.T.argsort(axis=1, kind="stable"), "<i8")
        with np.errstate(over="ignore", invalid="ignore"):
            sums = sum(
                np.nansum(self.matrix[rows], axis=0) for rows in row_blocks(len(self.matrix))
            )
        return np.lexsort((sums, list(map(zlib.crc32, ranks))))

    def numbers(self, column: str) -> Floats:
        return self.table.numbers(column)[self.rows]

    def select(self, chosen: Bools | Ints | slice) -> "Cases":
        return replace(
            self,
            rows=self.rows[chosen],
            matrix=self.matrix[chosen],
            outcomes=self.outcomes[chosen],
            weights=self.weights[chosen],
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """The training and test cases, with the classes and features that they share."""

    target: str
    classes: tuple[str, ...]
    features: tuple[Feature, ...]
    train: Cases
    test: Cases | None
    split: SplitMethod
    findings: tuple[Finding, ...]
    shaping: Shaping = UNSHAPED
    recipe: Recipe = NO_RECIPE  # with the parts of dates
    afterwards: frozenset[str] = frozenset()  # the columns that are known only then
    _giveaways: dict[str, str | None] = field(default_factory=dict, init=False, repr=False)
    # What was learned for the costs, so that editing them does not learn it again.
    learned: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def giveaway(self, column: str) -> str | None:
        """How a column reveals the outcome of the training rows, if it does."""
        if column not in self._giveaways:
            train = self.train
            values = comparable_values(train.table.column(column), train.rows)
            self._giveaways[column] = find_giveaway(values, train.outcomes, self.classes)
        return self._giveaways[column]

    def has_gaps(self, feature: int) -> bool:
        """Whether a training row lacks this feature."""
        own, train = self.features[feature], self.train
        is_complete = not own.levels and not train.table.column(own.spec.name).missing
        return not is_complete and bool(np.isnan(train.matrix[:, feature]).any())

    @cached_property
    def profiles(self) -> tuple[Profile, ...]:
        """Each feature's spread over the training rows."""
        rows = np.random.default_rng(0).permutation(len(self.train.rows))[:_ROWS_PROFILED]
        sample = self.train.select(rows)
        is_class = sample.outcomes == np.arange(len(self.classes))[:, None]
        return profile_features(self.features, sample.matrix, sample.weights * is_class)

    @property
    def feature_columns(self) -> list[str]:
        return list(dict.fromkeys(feature.column for feature in self.features))

    @property
    def parts(self) -> tuple[Computed, ...]:
        return tuple(step for step in self.recipe.steps if step.part_of)

    @cached_property
    def class_shares(self) -> Floats:
        """Among the training rows, by weight."""
        totals = np.bincount(self.train.outcomes, self.train.weights, len(self.classes))
        return np.asarray(totals / totals.sum())

    @property
    def rarest_first(self) -> tuple[str, ...]:
        """The classes by their share; of two equal ones the later counts as rarer."""
        shares = self.class_shares
        order = sorted(range(len(shares)), key=lambda position: (shares[position], -position))
        return tuple(self.classes[position] for position in order)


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
    groups = _groups(table, roles.column(Role.GROUP))
    times = _times(table, roles.column(Role.TIME))
    names: list[str] = []  # of the features, unless the layout has them
    if layout is None:
        method, is_test = _split(labelled, groups, times, plan)
        rows = labelled.usable[~is_test]
        parts = {name: date_parts(table, name, rows) for name in roles.columns(Role.FEATURE)}
        layout = Layout(
            classes, (), method, rows, labelled.usable[is_test], tuple(chain(*parts.values()))
        )
        names = [own for name in parts for own in (name, *(part.name for part in parts[name]))]
    elif not np.isin(np.append(layout.train_rows, layout.test_rows), labelled.usable).all():
        raise InputError("its split has rows that the table lacks.")
    recipe = with_parts(roles.recipe, layout.parts, table)
    part_names = [part.name for part in layout.parts]
    labelled = replace(labelled, table=recipe.compute(table, part_names))
    if names:
        layout = replace(layout, features=learn_features(labelled.table, names, layout.train_rows))

    train, test = labelled.cases(layout.train_rows, layout.features, groups, times), None
    findings = labelled.findings + _check_training_classes(train.outcomes, classes)
    findings += check_training(table, roles, train.rows, train.outcomes, classes)
    if len(layout.test_rows):
        test = labelled.cases(layout.test_rows, layout.features, groups, times)
    elif second := plan.test_table:
        group = find_label(roles.column(Role.GROUP) or "", second.names)
        needed = [target, *(feature.name for feature in layout.features)]
        second = recipe.compute(second, needed)
        second.require(roles.columns(Role.PROTECTED))
        test, left_out = label_cases(
            second, target, classes, layout.features, weight, group, shaping
        )
        findings += [*second.findings, *left_out, *_check_alike(second, layout.features)]
    if test:
        share = len(test.rows) / len(labelled.usable)
        both = train.matrix, train.outcomes, test.matrix, test.outcomes
        findings += check_shared_rows(*both, is_second_file=layout.split is SplitMethod.FILE)
        findings += check_share(layout.split, plan.test_share, share)
        findings += check_test_classes(test.outcomes, classes)
    return Dataset(
        target,
        classes,
        layout.features,
        train,
        test,
        layout.split,
        tuple(findings),
        shaping,
        recipe,
        frozenset(roles.afterwards),
    )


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
    return labelled.cases(labelled.usable, features, _groups(table, group), None), labelled.findings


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


def _groups(table: Table, name: str | None) -> Ints | None:
    """A number for each row's group. A row with no group is a group of its own."""
    if name is None:
        return None
    return np.unique(table.column(name).values, return_inverse=True, equal_nan=False)[1]


def _times(table: Table, name: str | None) -> Floats | None:
    if name and table.column(name).type is ColumnType.CATEGORY:
        raise InputError(f"The time column {quote(name)} holds neither dates nor numbers.")
    return table.column(name).values if name else None


def _split(
    labelled: _Labelled, groups: Ints | None, times: Floats | None, plan: SplitPlan
) -> tuple[SplitMethod, Bools]:
    """The method that the roles call for, and which of the usable rows it sets aside."""
    rows, share = labelled.usable, plan.test_share
    if plan.test_table or share == 0:
        method = SplitMethod.FILE if plan.test_table else SplitMethod.NONE
        return method, np.zeros(len(rows), dtype=np.bool_)
    if times is not None:
        return SplitMethod.TIME, latest_rows(times[rows], share)
    if groups is not None:
        return SplitMethod.GROUP, grouped_test_rows(groups[rows], share, plan.seed)
    return SplitMethod.STRATIFIED, stratified_test_rows(labelled.outcomes[rows], share, plan.seed)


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

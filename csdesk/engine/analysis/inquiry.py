"""Asking which of the columns that a grown forest leans on are known when deciding."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.roles import Role
from csdesk.engine.data.suspicion import LeakDetector
from csdesk.engine.data.tables.labels import words_of
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.forest.predict import predict

_MOST_LEADING = 8
_LEAST_SHARE = 0.01
_MAIN_SHARE = 0.1
_SMALLEST_NODE = 0.01  # of a tree's rows. Smaller ones mostly split on noise
_ROWS_JUDGED = 5000
_NEARLY_FORESIGHT = 0.75  # of the Brier score of the base rates
_VERY_STRONG = 0.93  # AUC
_STRONG = 0.75  # AUC
_SHORTEST_STEM = 4
_PLAIN_WORDS = {"total", "number", "count", "amount", "date", "days", "months", "mean", "average"}


@dataclass(frozen=True)
class Leading:
    """A column that the forest leans on."""

    column: str
    share: float  # of all that the forest learned
    evidence: str = ""  # a clause, if the column is suspect
    alike: tuple[str, ...] = ()  # for a suspect, the other features with like names


@dataclass(frozen=True)
class Inquiry:
    """The leading columns, and any other that is suspect, the most used first."""

    columns: tuple[Leading, ...]

    def open_questions(self, confirmed: Collection[str]) -> list[Leading]:
        """Pick the suspects that nobody has vouched for."""
        return [
            leading
            for leading in self.columns
            if leading.evidence and leading.column not in confirmed
        ]


def inquire(dataset: Dataset, grown: GrownForest, runner: Runner) -> Inquiry:
    """Find what the forest leans on, and look there for signs of a leak."""
    shares = column_shares(dataset, grown.forest)
    roles = dataset.roles
    detector = LeakDetector(dataset)
    leading = [name for name in shares if shares[name] >= _LEAST_SHARE][:_MOST_LEADING]
    amounts = [name for name in roles.suggested if roles[name] in (Role.FEATURE, Role.IGNORED)]
    askable = [
        name for name in shares if roles[name] is Role.FEATURE and not roles.is_certain(name)
    ]
    evidence = {}
    for name in (name for name in askable if shares[name] >= _LEAST_SHARE / 10):
        runner.stop_if_cancelled()
        evidence[name] = detector.about(name, amounts if name in leading else ())

    # One leak means more: such a table was extracted after the outcome.
    if leaks := _leaks_so_far(dataset):
        is_too_good = _skill(dataset, grown, runner) >= _NEARLY_FORESIGHT
        also = f", and {quote(leaks[0])} shows that the table was drawn after the outcome"
        for name in [name for name in evidence if not evidence[name]]:
            sign = detector.describe_weak_sign(name)
            evidence[name] = sign + also if sign else sign
            if sign or shares[name] < _LEAST_SHARE:
                continue
            strength = detector.strength(name)
            alike = like_named(name, leaks)
            if alike and (strength >= _STRONG or _shared_words(name, alike[0]) > 1):
                evidence[name] = f"it is named like {quote(alike[0])}, which is known afterwards"
            elif is_too_good and (shares[name] >= _MAIN_SHARE or name == leading[0]):
                evidence[name] = f"with it the model is hardly ever wrong{also}"
            elif strength >= _VERY_STRONG:
                evidence[name] = f"it tells most outcomes by itself{also}"
    columns = (
        Leading(name, shares[name], clause, like_named(name, askable))
        if (clause := evidence.get(name))
        else Leading(name, shares[name])
        for name in shares
        if name in leading or evidence.get(name)
    )
    return Inquiry(tuple(columns))


def require_answers(inquiry: Inquiry, confirmed: Collection[str]) -> None:
    """Refuse to go on while a suspect column is unanswered."""
    if not (suspects := inquiry.open_questions(confirmed)):
        return
    names = [suspect.column for suspect in suspects]
    lines = [f"  {quote(suspect.column)}: {suspect.evidence}." for suspect in suspects]
    alike = dict.fromkeys(
        name for suspect in suspects for name in suspect.alike if name not in names
    )
    if alike:
        lines.append(f"Named like them: {', '.join(map(quote, alike))}.")
    raise InputError(
        f"Do you know {listing(names)} when you decide? If not, the saving would be false.\n"
        + "\n".join(lines)
        + "\nName each with --known or --afterwards, or give a file of new cases with --cases."
    )


def column_shares(dataset: Dataset, forest: Forest) -> dict[str, float]:
    """Return each column's share of the Gini gain of the forest's larger splits, greatest first."""
    sizes = np.einsum("nk->n", forest.class_weights)
    nodes = np.flatnonzero(~forest.is_leaf & (sizes >= _SMALLEST_NODE * sizes[0]))
    parent, left, right = (
        (forest.class_weights[node_ids] ** 2).sum(axis=1) / np.maximum(sizes[node_ids], 1e-300)
        for node_ids in (nodes, nodes + 1, forest.splits.right[nodes])
    )
    gains = np.bincount(forest.splits.feature[nodes], left + right - parent, len(dataset.features))
    shares = dict.fromkeys(dataset.feature_columns, 0.0)
    for feature, gain in zip(dataset.features, gains / (gains.sum() or 1), strict=True):
        shares[feature.column] += float(gain)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def like_named(name: str, others: Sequence[str]) -> tuple[str, ...]:
    """Pick the names that start with the same words, as total_rec_int and total_rec_prncp do.

    One shared word is enough only if no name shares two.
    """
    shared = {other: _shared_words(name, other) for other in others if other != name}
    needed = 2 if max(shared.values(), default=0) > 1 else 1
    stem = "".join(words_of(name).split()[:needed])
    is_telling = len(stem) >= _SHORTEST_STEM and stem not in _PLAIN_WORDS
    return tuple(other for other in shared if is_telling and shared[other] >= needed)


def _shared_words(name: str, other: str) -> int:
    """Count the words with which two names both start."""
    pairs = zip(words_of(name).split(), words_of(other).split(), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _leaks_so_far(dataset: Dataset) -> list[str]:
    """List the columns of the file that were found, or said, to be known only afterwards."""
    roles = dataset.roles
    marked = (name for name, role in roles.chosen.items() if role is Role.AFTERWARDS)
    of_target = roles.recipe.lineage([dataset.target])
    history = roles.recipe.history
    return [
        name for name in marked if name not in (*of_target, *(history.names if history else ()))
    ]


def _skill(dataset: Dataset, grown: GrownForest, runner: Runner) -> float:
    """Measure out of bag how much of the base rates' Brier score the forest takes away."""
    sample = slice(None, None, len(dataset.train.rows) // _ROWS_JUDGED + 1)
    cases = dataset.train.select(sample)
    judge = grown.judge
    chances = predict(judge.forest, cases.matrix, runner.quietly(), judge.counts[sample] == 0)
    is_judged = ~np.isnan(chances[:, 0])
    truth = np.eye(len(dataset.classes))[cases.outcomes[is_judged]]
    spread = float(((truth - truth.mean(axis=0)) ** 2).sum()) if len(truth) else 0.0
    if not spread:
        return 0.0
    squared_error = float(((truth - chances[is_judged]) ** 2).sum())
    return 1 - squared_error / spread

"""The stages in order. The window and the command line both work through these and nothing else.

read_table -> prepare_dataset -> grow -> trace_path -> prune -> build_model -> save, score
                     `-> review_costs ------^----------------------^

`grow` and `prune` do not depend on the costs, so a change of costs repeats neither.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from csdesk.engine.arrays import Floats
from csdesk.engine.costs.exchange.reading import read_cost_table
from csdesk.engine.costs.review import review_costs
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Cases, Dataset, prepare_dataset
from csdesk.engine.data.reading import read_table
from csdesk.engine.decisions.evaluation import Source, evaluate
from csdesk.engine.files import check_output
from csdesk.engine.findings import Finding, Severity
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import ForestSettings, GrownForest, grow_forest
from csdesk.engine.forest.predict import predict
from csdesk.engine.model import Decisions, Model
from csdesk.engine.pruning.alphas import Risk, with_alphas
from csdesk.engine.pruning.cut import cut_forest
from csdesk.engine.pruning.path import trace_path
from csdesk.engine.runner import Runner
from csdesk.engine.storage.model_file import load_model, save_model
from csdesk.engine.storage.scored_file import write_scored
from csdesk.engine.wording import count, quote

__all__ = [
    "UNPRUNED",
    "Pruned",
    "ScoredFile",
    "build_model",
    "decide_test_rows",
    "grow",
    "load_model",
    "prepare_dataset",
    "prune",
    "read_cost_table",
    "read_table",
    "review_costs",
    "save_model",
    "score_file",
    "trace_path",
]

UNPRUNED = 0.0  # the alpha that cuts nothing


@dataclass(frozen=True, eq=False)
class Pruned:
    """A pruned forest, and its probabilities for the cases that it is judged on."""

    forest: Forest
    unpruned_leaves: int
    cases: Cases
    source: Source
    probabilities: Floats


@dataclass(frozen=True)
class ScoredFile:
    summary: str
    findings: tuple[Finding, ...]


def grow(
    dataset: Dataset, settings: ForestSettings, runner: Runner, risk: Risk = Risk.GINI
) -> GrownForest:
    """The full forest, with the alpha at which each of its nodes collapses."""
    grown = grow_forest(dataset, settings, runner)
    return replace(grown, forest=with_alphas(grown.forest, risk, runner))


def prune(dataset: Dataset, grown: GrownForest, alpha: float, runner: Runner) -> Pruned:
    """Cut at alpha, and predict the test rows or, with none, the training rows out of bag."""
    forest = cut_forest(grown.forest, alpha)
    if dataset.test:
        cases, voters, source = dataset.test, None, Source.TEST
    else:
        cases, voters, source = dataset.train, grown.out_of_bag, Source.OUT_OF_BAG
    probabilities = predict(forest, cases.matrix, runner, voters)
    return Pruned(forest, grown.forest.leaves, cases, source, probabilities)


def build_model(dataset: Dataset, pruned: Pruned, rule: CostRule) -> Model:
    """The pruned forest with this rule, evaluated. It walks no tree, so it is quick."""
    return Model(
        dataset.target,
        dataset.features,
        tuple(dataset.train.table.column(name).spec for name in rule.table.columns),
        pruned.forest,
        rule,
        pruned.unpruned_leaves,
        evaluate(pruned.probabilities, pruned.cases, rule, pruned.source),
    )


def decide_test_rows(pruned: Pruned, rule: CostRule) -> Decisions | None:
    if pruned.source is not Source.TEST:
        return None
    actions, expected = rule.choose(pruned.probabilities, rule.table.evaluate(pruned.cases.numbers))
    return Decisions(rule, actions, pruned.probabilities, expected, flags={})


def score_file(model: Model, source: Path, output: Path, runner: Runner) -> ScoredFile:
    check_output(output, [source])
    table = read_table(source, runner, like=model.columns)
    decisions = model.decide(table, runner)
    write_scored(table, decisions, output, runner)

    tally = [f"{times:,} {quote(action)}" for action, times in decisions.tally().items() if times]
    if decisions.undecided:
        tally.append(f"{decisions.undecided:,} undecided")
    flagged = [
        Finding("flagged_rows", Severity.WARNING, f"Flagged {count(rows.sum(), 'row')}: {flag}.")
        for flag, rows in decisions.flags.items()
    ]
    used = {table.column(spec.name).name for spec in model.columns}
    relevant = [each for each in table.findings if not each.columns or used & set(each.columns)]
    return ScoredFile(
        f"Wrote {count(table.rows, 'row')} to {output.name}: {', '.join(tally)}.",
        (*relevant, *flagged),
    )

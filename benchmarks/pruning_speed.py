"""The time of the alphas and of the out-of-bag path, against scikit-learn on the same threads."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sklearn.ensemble import RandomForestClassifier
from sklearn.tree._tree import ccp_pruning_path  # the public method would also time a new fit
from tables import argument_parser, load_dataset
from timing import seconds

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.review import review_costs
from csdesk.engine.costs.table import every_error_costs_one
from csdesk.engine.forest.grow import GrownForest, grow_forest
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import rank_branches
from csdesk.engine.pruning.path import trace_path
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.size_curve import explore

REPEATS = 3


def compare(folder: Path, name: str) -> None:
    dataset, runner = load_dataset(folder, name), Runner()
    train, costs = dataset.train, every_error_costs_one(dataset.classes)
    rule = review_costs(costs, dataset, runner).require_rule()
    grown = grow_forest(dataset, ForestSettings(), runner)
    peer = RandomForestClassifier(100, n_jobs=-1, random_state=0)

    def peer_alphas() -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda tree: ccp_pruning_path(tree.tree_), peer.estimators_))

    def rank() -> GrownForest:
        return rank_branches(grown, train, Risk.GINI, False, None, runner)

    fit = seconds(lambda: peer.fit(train.matrix, train.outcomes), REPEATS)
    theirs, alphas = seconds(peer_alphas, REPEATS), seconds(rank, REPEATS)
    path = seconds(lambda: trace_path(rank(), train, rule, runner), REPEATS)
    viewer = seconds(lambda: explore(dataset, rank(), rule, Loss.BRIER, runner), REPEATS)
    print(f"{name}: {len(train.rows):,} rows, {grown.forest.leaves:,} leaves")
    print(f"  alphas: {alphas:.2f} s, {alphas / theirs:.3f} of scikit-learn's {theirs:.2f} s")
    print(f"  alphas and path: {path:.2f} s, {path / fit:.2f} of a scikit-learn fit, {fit:.2f} s")
    print(f"  all that the viewer shows: {viewer:.2f} s, {viewer / fit:.2f} of that fit")


if __name__ == "__main__":
    data = argument_parser(__doc__).parse_args().data
    for table in ("adult", "give_me_some_credit"):
        compare(data, table)

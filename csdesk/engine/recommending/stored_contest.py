"""The contest inside a project, so that opening one grows no tree and finds the same choice."""

from dataclasses import asdict
from typing import Any

import numpy as np

from csdesk.engine.compaction.compactor import Compacted
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.decisions.predictions import Predictions, Source
from csdesk.engine.finishing import CompactCut
from csdesk.engine.forest.flat import Forest
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.recommending.contest import Finalist, Terms, judge_finalists
from csdesk.engine.recommending.standings import MeasuredContest
from csdesk.engine.storage.archive import Member, Members, as_array, as_member
from csdesk.engine.storage.documents import restore
from csdesk.engine.storage.forest_arrays import pack_forest, unpack_forest
from csdesk.engine.storage.model_checks import check_forest, require

_ROWS = "contest/rows"


def pack_contest(measured: MeasuredContest) -> tuple[dict[str, object], Members]:
    finalists = measured.contest.finalists
    members: Members = {_ROWS: as_member(finalists[0].held_out.cases.rows, "<i8")}
    for at, finalist in enumerate(finalists):
        folder, cut = f"contest/{at}", finalist.cut
        members[f"{folder}/chances"] = as_member(finalist.held_out.probabilities, "<f8")
        if isinstance(cut, CompactCut):
            members[f"{folder}/raw_chances"] = as_member(cut.held_out.probabilities, "<f8")
            members[f"{folder}/origins"] = as_member(cut.compacted.origins, "<i8")
            members |= pack_forest(cut.compacted.forest, folder)
    return {
        "terms": asdict(measured.terms),
        "smoothed": measured.smoothed,
        "cuts": [asdict(each.cut) if isinstance(each.cut, Cut) else None for each in finalists],
        "leaves": [each.leaves for each in finalists],
        "depths": measured.depths.tolist(),
        "bytes": measured.bytes.tolist(),
    }, members


def unpack_contest(
    entry: dict[str, Any], members: Members, dataset: Dataset, whole: Forest
) -> MeasuredContest:
    cuts: list[Cut | None] = restore(list[Cut | None], entry["cuts"])
    sizes = [restore(list[int], entry[key]) for key in ("leaves", "depths", "bytes")]
    leaves, depths, file_sizes = np.array(sizes, np.int64).reshape(len(sizes), len(cuts))
    require(leaves.min() > 0 and file_sizes.min() > 0, "a candidate has an impossible size")
    _check_cuts(cuts)
    cases = _held_out_cases(members[_ROWS], dataset.train)

    def predictions(name: str) -> Predictions:
        chances = as_array(members[name], "<f8").reshape(len(cases.rows), len(dataset.classes))
        require(np.allclose(np.abs(chances).sum(axis=1), 1), "a candidate has impossible chances")
        return Predictions(cases, Source.HELD_OUT, chances)

    def finalist(at: int) -> Finalist:
        folder = f"contest/{at}"
        held_out = predictions(f"{folder}/chances")
        if cut := cuts[at]:
            return Finalist(cut, whole.trees, int(leaves[at]), held_out)
        compacted = _compacted(members, folder, dataset, whole)
        compact = CompactCut(compacted, predictions(f"{folder}/raw_chances"))
        return Finalist(compact, compacted.forest.trees, compacted.forest.leaves, held_out)

    contest = judge_finalists([finalist(at) for at in range(len(cuts))])
    terms, smoothed = restore(Terms, entry["terms"]), restore(bool, entry["smoothed"])
    return MeasuredContest(terms, smoothed, contest, depths, file_sizes)


def _check_cuts(cuts: list[Cut | None]) -> None:
    """None stands for a compact forest, and those come last."""
    pruned = cuts[: cuts.index(None)]
    are_plain = all(
        cut and cut.alpha >= 0 and cut.method is not Method.LAPLACE and not cut.collapse
        for cut in pruned
    )
    is_in_order = bool(pruned) and not any(cuts[len(pruned) :])
    require(are_plain and is_in_order, "its candidates are impossible")


def _held_out_cases(member: Member, train: Cases) -> Cases:
    rows = as_array(member, "<i8")
    require(len(rows) > 0 and np.isin(rows, train.rows).all(), "it held out unknown rows")
    return train.select(np.searchsorted(train.rows, rows))


def _compacted(members: Members, folder: str, dataset: Dataset, whole: Forest) -> Compacted:
    forest = unpack_forest(members, folder, len(dataset.classes), is_refitted=True)
    check_forest(forest, dataset.features)
    origins = as_array(members[f"{folder}/origins"], "<i8")
    are_known = ((origins >= 0) & (origins < len(whole.alphas))).all()
    require(len(origins) == len(forest.alphas) and are_known, "a candidate is of another forest")
    return Compacted(forest, origins)

"""The survey inside a project, so that opening one grows no tree and finds the same choice."""

from dataclasses import asdict
from typing import Any

import numpy as np

from csdesk.engine.analysis.candidates import MeasuredSurvey
from csdesk.engine.data.dataset import Cases, Dataset
from csdesk.engine.forest.flat import Forest
from csdesk.engine.model.predictions import Predictions, Source
from csdesk.engine.pruning.compaction.compactor import Compacted
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.selection.fitting import CompactCut
from csdesk.engine.selection.survey import Candidate, Search, judge_candidates
from csdesk.engine.storage.archive import Member, Members, as_array, as_member
from csdesk.engine.storage.documents import restore
from csdesk.engine.storage.forest_arrays import pack_forest, unpack_forest
from csdesk.engine.storage.model_checks import check_forest, require

_ROWS = "contest/rows"


def pack_survey(measured: MeasuredSurvey) -> tuple[dict[str, object], Members]:
    candidates = measured.survey.candidates
    members: Members = {_ROWS: as_member(candidates[0].held_out.cases.rows, "<i8")}
    for at, candidate in enumerate(candidates):
        folder, cut = f"contest/{at}", candidate.cut
        members[f"{folder}/chances"] = as_member(candidate.held_out.probabilities, "<f8")
        if isinstance(cut, CompactCut):
            members[f"{folder}/raw_chances"] = as_member(cut.held_out.probabilities, "<f8")
            members[f"{folder}/origins"] = as_member(cut.compacted.origins, "<i8")
            members |= pack_forest(cut.compacted.forest, folder)
    return {
        "terms": asdict(measured.terms),
        "smoothed": measured.smoothed,
        "cuts": [asdict(each.cut) if isinstance(each.cut, Cut) else None for each in candidates],
        "leaves": [each.leaves for each in candidates],
        "depths": measured.depths.tolist(),
        "bytes": measured.bytes.tolist(),
    }, members


def unpack_survey(
    entry: dict[str, Any], members: Members, dataset: Dataset, whole: Forest
) -> MeasuredSurvey:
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

    def candidate(at: int) -> Candidate:
        folder = f"contest/{at}"
        held_out = predictions(f"{folder}/chances")
        if cut := cuts[at]:
            return Candidate(cut, whole.trees, int(leaves[at]), held_out)
        compacted = _compacted(members, folder, dataset, whole)
        compact = CompactCut(compacted, predictions(f"{folder}/raw_chances"))
        return Candidate(compact, compacted.forest.trees, compacted.forest.leaves, held_out)

    survey = judge_candidates([candidate(at) for at in range(len(cuts))])
    terms, smoothed = restore(Search, entry["terms"]), restore(bool, entry["smoothed"])
    return MeasuredSurvey(terms, smoothed, survey, depths, file_sizes)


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

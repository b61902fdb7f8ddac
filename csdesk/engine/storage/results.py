"""What a project has computed, stored so that opening it computes none of it again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.dataset import Cases, Dataset, Layout
from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.folds import judging_sample
from csdesk.engine.data.precautions import Precautions, of_roles
from csdesk.engine.data.preparing import prepare_choices
from csdesk.engine.data.recipe.recipe import Computed
from csdesk.engine.data.split import SplitMethod
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.grow import GrownForest
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.pruning.compaction.compactor import Compacted, TreeSource
from csdesk.engine.pruning.losses import Loss, Losses
from csdesk.engine.pruning.methods import Cut
from csdesk.engine.pruning.path import PruningPath
from csdesk.engine.selection.fitting import Fitted
from csdesk.engine.selection.selector import Selection
from csdesk.engine.selection.size_curve import Point, SizeCurve
from csdesk.engine.selection.survey import Candidate, CompactCut, Survey
from csdesk.engine.storage import schema
from csdesk.engine.storage.archive import Member, Members, as_array, as_member, convert
from csdesk.engine.storage.first_layout import first_layout
from csdesk.engine.storage.model_file import (
    SCORE_FOREST,
    pack_forest,
    unpack_forest,
    unpack_predictor,
)
from csdesk.engine.storage.validation import check_ranking, require


@dataclass(frozen=True)
class Results:
    """A grown forest with its dataset, and the later stages' results where they are finished.

    The later results follow from the rest, so their arrival does not make a project differ from its
    file.
    """

    dataset: Dataset
    grown: GrownForest
    ranked: GrownForest | None = field(default=None, compare=False)
    curve: SizeCurve | None = field(default=None, compare=False)
    survey: Survey | None = field(default=None, compare=False)
    selection: Selection | None = field(default=None, compare=False)
    fitted: Fitted | None = field(default=None, compare=False)


def pack_results(results: Results, members: Members) -> schema.Results:
    """Return the results' entry in the document, and add their arrays to the members."""
    dataset = results.dataset
    grown = results.ranked or results.grown
    chosen = results.selection
    train, test = dataset.campaign_sides or (dataset.train, dataset.test)
    is_split = dataset.split is not SplitMethod.FILE
    members["rows/train"] = as_member(train.rows, "<i8")
    members["rows/test"] = as_member(test.rows, "<i8") if test and is_split else b""
    for folder, grown_forest in (("grown", grown), ("folds", grown.folds)):
        if grown_forest:
            members |= pack_forest(grown_forest.forest, folder)
            members[f"{folder}/counts"] = as_member(grown_forest.counts.T, "u1")
    entry = {
        "layout": dataset,
        "forest": grown.forest,
        "is_ranked": results.ranked is not None,
        "curve": results.curve and _pack_curve(results.curve, members),
        "survey": results.survey and _pack_survey(results.survey, members),
        "selection": chosen and _pack_selection(chosen, members),
        "fitted": results.fitted and _pack_fitted(results.fitted, members),
    }
    return convert(entry, schema.Results)


def unpack_results(
    entry: schema.Results, members: Members, data: DataChoices, runner: Runner
) -> Results:
    """Build a project's results from their entry and the members, and check them against `data`."""
    runner.report("Opening the forest", 0.0)
    layout = _layout(entry.layout, members, data)
    dataset = prepare_choices(data, layout)

    def unpack_grown(folder: str, folds: GrownForest | None = None) -> GrownForest:
        runner.stop_if_cancelled()
        forest = unpack_forest(entry.forest, members, folder, layout.features, len(layout.classes))
        require(not forest.is_refitted, "its full forest is refitted")
        if entry.is_ranked:
            check_ranking(forest)
        counts = as_array(members[f"{folder}/counts"], "u1")
        return GrownForest(forest, counts.reshape(forest.trees, len(dataset.train.rows)).T, folds)

    has_folds = any(name.startswith("folds/") for name in members)
    grown = unpack_grown("grown", unpack_grown("folds") if has_folds else None)
    full_forest = grown.forest
    survey = _unpack_survey(entry.survey, members, dataset, full_forest) if entry.survey else None
    return Results(
        dataset=dataset,
        grown=grown,
        ranked=grown if entry.is_ranked else None,
        curve=_unpack_curve(entry.curve, members) if entry.curve else None,
        survey=survey,
        selection=_unpack_selection(entry.selection, members, dataset, survey)
        if entry.selection
        else None,
        fitted=_unpack_fitted(entry.fitted, members, dataset, full_forest, survey)
        if entry.fitted
        else None,
    )


def _layout(entry: schema.Layout | int, members: Members, data: DataChoices) -> Layout:
    """Return the stored split and features. An int is the checksum of a format 1 project."""
    if isinstance(entry, int):
        return replace(first_layout(data, checksum=entry), precautions=of_roles(data.roles))
    features = convert(entry.features, tuple[Feature, ...])
    parts = convert(entry.parts, tuple[Computed, ...])
    specs = {feature.spec for feature in features if not feature.spec.part_of}
    require(specs <= set(data.table.specs), "its features are unknown")
    train_rows, test_rows = (as_array(members[f"rows/{name}"], "<i8") for name in ("train", "test"))
    precautions = (
        convert(entry.precautions, Precautions) if entry.precautions else of_roles(data.roles)
    )
    method = SplitMethod(entry.split)
    return Layout(
        classes=entry.classes,
        features=features,
        split=method,
        train_rows=train_rows,
        test_rows=test_rows,
        parts=parts,
        precautions=precautions,
    )


def _pack_curve(curve: SizeCurve, members: Members) -> dict[str, object]:
    path = curve.path
    losses = curve.path.losses
    by_loss = (figures[loss] for figures in (losses.means, losses.standard_errors) for loss in Loss)
    sizes = path.leaves, curve.depths, curve.bytes, losses.changed
    members["curve"] = as_member(np.array([path.alphas, *sizes, *by_loss]), "<f8")
    sequences = [(alphas.tolist(), leaves.tolist()) for alphas, leaves in curve.sequences]
    return vars(losses) | {"sequences": sequences, "independent": curve.independent}


def _unpack_curve(entry: schema.SizeCurve, members: Members) -> SizeCurve:
    # Its rows are the alphas, leaves, depths, bytes and changed decisions, then the three losses,
    # and then their standard errors.
    by_step = as_array(members["curve"], "<f8").reshape(11, -1)
    is_sound = np.isfinite(by_step[:7]).all() and by_step[:5].min() >= 0
    are_sizes = by_step[[1, 3]].min() > 0 and by_step[1:5].max() < 1e15
    require(is_sound and are_sizes, "its pruning path is impossible")
    leaves, depths, sizes, changed = by_step[1:5].astype(np.int64)
    means, errors = (dict(zip(Loss, rows, strict=True)) for rows in (by_step[5:8], by_step[8:]))
    losses = Losses(means, errors, changed, entry.rows, entry.rows_without_voters, entry.undecided)
    sequences = [(np.array(alphas), np.array(sizes)) for alphas, sizes in entry.sequences]
    point = _unpack_point(entry.independent) if entry.independent else None
    return SizeCurve(PruningPath(by_step[0], leaves, losses), depths, sizes, sequences, point)


def _unpack_point(entry: schema.Point) -> Point:
    require(entry.leaves > 0 and entry.bytes > 0, "a forest has an impossible size")
    losses = {
        loss: np.nan if (stored := entry.losses[loss.value]) is None else stored for loss in Loss
    }
    return Point(entry.leaves, entry.depth, entry.bytes, losses, entry.changed, entry.decided)


def _pack_survey(survey: Survey, members: Members) -> list[dict[str, object]]:
    members["survey/rows"] = as_member(survey.candidates[0].held_out.cases.rows, "<i8")
    entries = []
    for at, candidate in enumerate(survey.candidates):
        folder = f"survey/{at}"
        cut = candidate.cut
        members[f"{folder}/chances"] = as_member(candidate.held_out.probabilities, "<f8")
        if isinstance(cut, CompactCut):
            members[f"{folder}/raw_chances"] = as_member(cut.held_out.probabilities, "<f8")
            members[f"{folder}/origins"] = as_member(cut.compacted.origins, "<i8")
            members |= pack_forest(cut.compacted.forest, folder)
        source = {"source": candidate.source.value}
        entries.append(vars(candidate) | {"cut": cut if isinstance(cut, Cut) else None} | source)
    return entries


def _unpack_survey(
    entries: Sequence[schema.Candidate], members: Members, dataset: Dataset, full_forest: Forest
) -> Survey:
    is_compact = [entry.cut is None for entry in entries]
    is_in_order = is_compact == sorted(is_compact) and is_compact[0] != is_compact[-1]
    are_sized = all(entry.leaves > 0 and entry.bytes > 0 for entry in entries)
    require(is_in_order and are_sized, "its candidates are impossible")
    rows = as_array(members["survey/rows"], "<i8")
    classes = len(dataset.classes)
    require(len(rows) > 0 and np.isin(rows, dataset.train.rows).all(), "it held out unknown rows")
    cases = dataset.train.select(np.searchsorted(dataset.train.rows, rows))

    def predictions(name: str) -> Predictions:
        return _predictions(members[name], cases, PredictedRows.HELD_OUT, classes)

    def compact_cut(folder: str, source: TreeSource) -> CompactCut:
        forest = unpack_forest(SCORE_FOREST, members, folder, dataset.features, classes)
        origins = as_array(members[f"{folder}/origins"], "<i8")
        are_enough = len(origins) == (len(forest.alphas) if source is TreeSource.FOREST else 0)
        are_known = ((origins >= 0) & (origins < len(full_forest.alphas))).all()
        require(are_enough and are_known, "a candidate is of another forest")
        return CompactCut(Compacted(forest, origins, source), predictions(f"{folder}/raw_chances"))

    def candidate(at: int, entry: schema.Candidate) -> Candidate:
        source = TreeSource(entry.source)
        cut = _unpack_cut(entry.cut) if entry.cut else compact_cut(f"survey/{at}", source)
        held_out = predictions(f"survey/{at}/chances")
        return Candidate(cut, entry.leaves, entry.depth, entry.bytes, held_out)

    return Survey([candidate(*numbered) for numbered in enumerate(entries)])


def _unpack_cut(entry: schema.Cut) -> Cut:
    require(entry.alpha >= 0, "a cut is impossible")
    return convert(entry, Cut)


def _pack_selection(chosen: Selection, members: Members) -> dict[str, object]:
    cut = chosen.cut
    if chosen.candidate is None and isinstance(cut, CompactCut):
        members |= pack_forest(cut.compacted.forest, "rules")
        members["rules/smoothing"] = as_member(np.array([cut.compacted.forest.smoothing]), "<f8")
        members["rules/chances"] = as_member(cut.held_out.probabilities, "<f8")
    stores_cut = chosen.candidate is None and isinstance(cut, Cut)
    return vars(chosen) | {"cut": cut if stores_cut else None}


def _unpack_selection(
    entry: schema.Selection, members: Members, dataset: Dataset, survey: Survey | None
) -> Selection:
    """Return the chosen size: a cut of its own, a candidate of the survey, or a tree of rules."""
    cut: Cut | CompactCut
    if entry.cut:
        return Selection(_unpack_cut(entry.cut), None, entry.reason, entry.is_over_budget)
    if survey is None or (entry.candidate or 0) < 0:
        raise ValueError("its chosen forest is unknown.")
    if entry.candidate is None:
        classes = len(dataset.classes)
        cases = survey.candidates[0].held_out.cases
        smoothing = 1
        if "rules/smoothing" in members:
            (smoothing,) = as_array(members["rules/smoothing"], "<f8")
        tree = unpack_forest(
            schema.Forest(float(smoothing), False), members, "rules", dataset.features, classes
        )
        held_out = _predictions(members["rules/chances"], cases, PredictedRows.HELD_OUT, classes)
        cut = CompactCut(Compacted(tree, np.arange(0), TreeSource.RULES), held_out)
    else:
        cut = survey.candidates[entry.candidate].cut
    return Selection(cut, entry.candidate, entry.reason, entry.is_over_budget)


def _pack_fitted(fitted: Fitted, members: Members) -> dict[str, object]:
    members |= pack_forest(fitted.predictor.forest, "forest")  # the model's own members
    members["fitted/remaining"] = as_member(np.packbits(fitted.remaining), "u1")
    for name, predictions in (("validation", fitted.validation), ("test", fitted.test)):
        if predictions:
            members[f"fitted/{name}"] = as_member(predictions.probabilities, "<f8")
    return {"predictor": fitted.predictor, "source": fitted.validation.source}


def _unpack_fitted(
    entry: schema.Fitted,
    members: Members,
    dataset: Dataset,
    full_forest: Forest,
    survey: Survey | None,
) -> Fitted:
    classes = len(dataset.classes)
    source = PredictedRows(entry.source)
    test = None
    predictor = unpack_predictor(entry.predictor, members)
    remaining = np.unpackbits(as_array(members["fitted/remaining"], "u1")).view(np.bool_)
    is_alike = (predictor.classes, predictor.features) == (dataset.classes, dataset.features)
    require(
        is_alike and len(remaining) >= len(full_forest.alphas), "its model is of another forest"
    )
    cases = dataset.train
    if survey and source is PredictedRows.HELD_OUT:
        cases = survey.candidates[0].held_out.cases
    elif len(members["fitted/validation"]) < 8 * classes * len(cases.rows):
        cases = cases.select(judging_sample(cases))
    validation = _predictions(members["fitted/validation"], cases, source, classes)
    if dataset.judged:
        test = _predictions(members["fitted/test"], dataset.judged, PredictedRows.TEST, classes)
    return Fitted(predictor, remaining[: len(full_forest.alphas)], validation, test)


def _predictions(member: Member, cases: Cases, source: PredictedRows, classes: int) -> Predictions:
    """Read a member as the chances of these cases, and check that each row adds up to 1."""
    chances = as_array(member, "<f8").reshape(len(cases.rows), classes)
    is_sound = np.abs(np.einsum("nk->n", np.abs(chances)) - 1) < 1e-6
    if source in (
        PredictedRows.OUT_OF_BAG,
        PredictedRows.CROSS_VALIDATED,
    ):  # a row may have no voters
        is_sound |= np.isnan(chances).all(axis=1)
    require(is_sound.all(), "it has impossible chances")
    return Predictions(cases, source, chances)

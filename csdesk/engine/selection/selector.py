"""What the user can ask of pruning, and which forest that comes to."""

from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

from csdesk.engine.analysis.candidates import MeasuredSurvey
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import count, file_size
from csdesk.engine.forest.settings import ForestSettings, Kind
from csdesk.engine.model.calibration import Calibrate
from csdesk.engine.pruning.losses import Loss
from csdesk.engine.pruning.methods import Cut, Method
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.fitting import CompactCut
from csdesk.engine.selection.recommendation import recommend
from csdesk.engine.selection.size_curve import SizeCurve
from csdesk.engine.selection.survey import Candidate


class Pick(StrEnum):
    RECOMMENDED = auto()
    COMPACT = auto()
    BEST = auto()
    ONE_SE = auto()
    INDEPENDENT = auto()
    LAPLACE = auto()
    FULL = auto()
    BY_HAND = auto()


BY_SURVEY = (Pick.RECOMMENDED, Pick.COMPACT)
WITHIN_BUDGET = (*BY_SURVEY, Pick.BEST, Pick.ONE_SE)
_METHODS = {
    Pick.RECOMMENDED: "auto",
    Pick.COMPACT: "compact",
    Pick.INDEPENDENT: "independent",
    Pick.LAPLACE: "laplace",
    Pick.FULL: "none",
}


class Track(StrEnum):
    """A series of sizes that the marker can move along."""

    PATH = auto()
    AVERAGED = auto()
    COMPACT = auto()

    @staticmethod
    def of(candidate: Candidate) -> "Track":
        return Track.COMPACT if candidate.is_compact else Track.AVERAGED


@dataclass(frozen=True)
class Selection:
    """A step of the path, a candidate, or a cut that is neither."""

    cut: Cut | CompactCut
    step: int | None = None
    candidate: int | None = None
    reason: str = ""

    @property
    def needs_costs(self) -> bool:
        return self.candidate is None and isinstance(self.cut, Cut) and not self.cut.is_on_path


@dataclass(frozen=True)
class Choices:
    pick: Pick = Pick.RECOMMENDED
    track_by_hand: Track = Track.PATH
    leaves_by_hand: int = 1
    max_leaves: int | None = None
    max_bytes: int | None = None
    risk: Risk = Risk.GINI
    loss: Loss = Loss.BRIER
    calibrate: Calibrate = Calibrate.AUTO
    smoothed: bool | None = None  # None: for a single tree only
    collapse: bool = False
    training_curve: bool = False
    test_curve: bool = False

    def __post_init__(self) -> None:
        if any(
            size < 1
            for size in (self.leaves_by_hand, self.max_leaves, self.max_bytes)
            if size is not None
        ):
            raise InputError("A size is at least 1.")

    @property
    def needs_survey(self) -> bool:
        by_hand = self.pick is Pick.BY_HAND and self.track_by_hand is not Track.PATH
        return by_hand or self.pick in BY_SURVEY

    @property
    def method(self) -> str:
        """As `--prune` names it."""
        is_compact = self.pick is Pick.BY_HAND and self.track_by_hand is Track.COMPACT
        return "compact" if is_compact else _METHODS.get(self.pick, "global")

    def usual_pick(self, settings: ForestSettings) -> Pick:
        """A single tree has no survey, and only the path is chosen by another loss."""
        by_path = settings.kind is Kind.SINGLE_TREE or self.loss is not Loss.BRIER
        return Pick.BEST if by_path else Pick.RECOMMENDED

    def budget(self, explored: SizeCurve) -> int | None:
        """In leaves of the path. It can be too few for the forest."""
        return self.max_leaves if self.max_bytes is None else explored.leaves_within(self.max_bytes)

    def best_step(self, explored: SizeCurve, one_se: bool) -> int:
        budget = self.budget(explored)
        possible = None if budget is None else max(budget, int(explored.path.leaves[-1]))
        return explored.path.best_step(self.loss, possible, one_se)

    def select_by_path(self, explored: SizeCurve, can_collapse: bool) -> Selection:
        collapse, step, reason = self.collapse and can_collapse, 0, ""
        if self.pick in (Pick.INDEPENDENT, Pick.LAPLACE):
            method = Method.LAPLACE if self.pick is Pick.LAPLACE else Method.INDEPENDENT
            return Selection(Cut(method, loss=self.loss, collapse=collapse))
        if self.pick is Pick.BY_HAND:
            step = explored.path.nearest_step(self.leaves_by_hand)
        elif self.pick is not Pick.FULL:
            step, budget = self.best_step(explored, self.pick is Pick.ONE_SE), self.budget(explored)
            if budget is not None and budget < explored.path.leaves[step]:
                reason = _over_budget(int(explored.path.leaves[step]), explored.bytes[step])
        cut = Cut(alpha=float(explored.path.alphas[step]), collapse=collapse)
        return Selection(cut, step, reason=reason)

    def select_candidate(self, measured: MeasuredSurvey) -> Selection:
        survey, candidates = measured.survey, measured.survey.candidates
        if self.pick is Pick.BY_HAND:
            on_track = [
                at for at, each in enumerate(candidates) if Track.of(each) is self.track_by_hand
            ]
            at = min(
                on_track, key=lambda at: abs(np.log(candidates[at].leaves / self.leaves_by_hand))
            )
            return Selection(candidates[at].cut, candidate=at)
        affordable = survey.within(self.max_leaves)
        if self.max_bytes is not None:
            affordable = measured.bytes <= self.max_bytes
        if affordable is not None and not affordable[-1]:
            reason = _over_budget(candidates[-1].leaves, measured.bytes[-1])
            return Selection(candidates[-1].cut, candidate=len(candidates) - 1, reason=reason)
        found = recommend(survey, self.pick is Pick.COMPACT, affordable)
        return Selection(candidates[found.position].cut, None, found.position, found.reason)


def _over_budget(leaves: int, size: int) -> str:
    return (
        f"The budget cannot be met: the smallest forest of this kind has "
        f"{count(leaves, 'leaf', 'leaves')} and {file_size(size)}."
    )

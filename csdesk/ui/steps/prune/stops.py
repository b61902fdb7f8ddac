"""Where the marker can stop, in one numbering: the path's steps, then the candidates."""

from dataclasses import dataclass

from csdesk.engine.pruning.methods import Cut
from csdesk.engine.selection.options import Family
from csdesk.engine.selection.selector import Selection
from csdesk.engine.selection.size_curve import Point, SizeCurve
from csdesk.engine.selection.survey import Candidate


@dataclass(frozen=True)
class Stops:
    explored: SizeCurve
    candidates: list[Candidate]  # none until the survey is over
    points: list[Point]

    @property
    def steps(self) -> int:
        return len(self.explored.bytes)

    def on_track(self, track: Family) -> range:
        """The stops of a family, from large to small."""
        if track is Family.PATH:
            return range(self.steps)
        middle = self.steps + sum(each.family is Family.PRUNED for each in self.candidates)
        end = self.steps + len(self.candidates)
        return range(middle, end) if track is Family.COMPACT else range(self.steps, middle)

    def track(self, stop: int) -> Family:
        return next(track for track in Family if stop in self.on_track(track))

    def point(self, stop: int) -> Point:
        return self.explored.point(stop) if stop < self.steps else self.points[stop - self.steps]

    def alpha(self, stop: int) -> float | None:
        """The alpha at a stop, if the forest there is cut at one."""
        if stop < self.steps:
            return float(self.explored.path.alphas[stop])
        cut = self.candidates[stop - self.steps].cut
        return cut.alpha if isinstance(cut, Cut) and cut.is_on_path else None

    def unpruned(self, stop: int) -> Point:
        """The full forest, as judged on the same rows as this stop."""
        return self.point(0 if stop < self.steps else self.steps)

    def find(self, selection: Selection) -> int | None:
        if selection.candidate is None:
            return self.explored.step_of(selection.cut)
        return self.steps + selection.candidate if self.candidates else None

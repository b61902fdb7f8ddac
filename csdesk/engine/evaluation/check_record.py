"""What a project keeps of a check: its findings in words and figures, and none of its cases."""

from dataclasses import dataclass

from csdesk.engine.data.drift import Shift
from csdesk.engine.evaluation.baselines import Baseline


@dataclass(frozen=True)
class CheckRecord:
    """The result of checking a model on newer cases, ready to be shown or stored."""

    day: str  # on which it was made, as 2025-12-31
    cases_file: str
    model: str  # the predictor's identity
    unit: str
    verdict: str
    result: str  # the money, in one sentence
    tiles: tuple[tuple[str, str, str], ...] = ()  # each a figure, its caption and a note
    baseline: str = ""
    achieved: Baseline | None = None
    promised: Baseline | None = None
    effects: tuple[str, ...] = ()
    bands: tuple[tuple[str, ...], ...] = ()  # a table of the effects by chance, with its header
    chances: str = ""
    shift: str = ""
    shifts: tuple[Shift, ...] = ()
    rival: str = ""
    warnings: tuple[str, ...] = ()

    def is_about(self, other: "CheckRecord") -> bool:
        """Return whether both records are of the same model on the same file.

        If this one has a promised saving, the other must have the same.
        """
        is_alike = (self.cases_file, self.model) == (other.cases_file, other.model)
        return is_alike and (self.promised == other.promised or not self.promised)

"""What every interval in csdesk means: its confidence, and when a figure is more than luck."""

from statistics import NormalDist

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)  # the standard errors on either side of an interval

Interval = tuple[float, float]


def excludes_zero(interval: Interval | None) -> bool:
    """Return whether there is an interval, and it lies wholly above or below zero."""
    return interval is not None and (interval[0] > 0 or interval[1] < 0)

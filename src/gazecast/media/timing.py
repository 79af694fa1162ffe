"""Choosing frames by the clock, so that results depend neither on the frame rate nor on where reading starts."""

from math import floor, inf

Span = tuple[float, float]  # seconds, from the first up to the second
ALWAYS: Span = (-inf, inf)
_SLACK_S = 0.002  # Matroska rounds times to milliseconds


def tick(time: float, rate_hz: float) -> int:
    """The number of the latest tick of a steady clock that starts at 0."""
    return floor((time + _SLACK_S) * rate_hz)


class Ticker:
    """Picks the first frame, and the first at or after each tick."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz, self._last = rate_hz, -inf

    def due(self, time: float) -> bool:
        """Call once for each frame, in order."""
        last, self._last = self._last, tick(time, self._rate_hz)
        return self._last > last

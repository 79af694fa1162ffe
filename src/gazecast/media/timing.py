"""Choosing frames by the clock, so that results do not depend on the frame rate."""

from math import floor

_SLACK_S = 0.002  # Matroska rounds times to milliseconds


class Ticker:
    """Picks the first frame at or after each tick of a steady clock, which starts with the first frame."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._start: float | None = None
        self._last = -1

    def due(self, time: float) -> bool:
        """Call once for each frame, in order."""
        if self._start is None:
            self._start = time
        tick = floor((time - self._start + _SLACK_S) * self._rate_hz)
        fresh, self._last = tick > self._last, tick
        return fresh

"""Choosing frames by the clock, so that results depend neither on the frame rate nor on where reading starts."""

from math import floor, inf

Span = tuple[float, float]  # seconds, from the first up to the second
ALWAYS: Span = (-inf, inf)
_OVERLAP_S = 0.1  # by less, stamps are only uneven
_SLACK_S = 0.002  # Matroska rounds times to milliseconds


def tick(time: float, rate_hz: float) -> int:
    """The number of the latest tick of a steady clock that starts at 0."""
    return floor((time + _SLACK_S) * rate_hz)


class Clock:
    """Closes the jumps in a stream's stamps, as where recordings were joined, so that time carries on."""

    def __init__(self, longest_gap_s: float = inf) -> None:
        self._longest_gap_s, self._shift = longest_gap_s, 0.0
        self.due: float | None = None  # when the next part should start

    def mend(self, stamp: float | None, length_s: float) -> float:
        due = self.due
        time = (due or 0.0) if stamp is None else stamp + self._shift
        if due is not None and not -max(2 * length_s, _OVERLAP_S) <= time - due <= self._longest_gap_s:
            self._shift, time = self._shift + due - time, due
        self.due = time + length_s
        return time


class Ticker:
    """Picks the first frame, and the first at or after each tick."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz, self._last = rate_hz, -inf

    def due(self, time: float) -> bool:
        """Call once for each frame, in order."""
        last, self._last = self._last, tick(time, self._rate_hz)
        return self._last > last

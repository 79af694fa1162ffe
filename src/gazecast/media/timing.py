"""Choosing frames by the clock, so that results depend neither on the frame rate nor on where reading starts."""

from math import floor, inf

TimeRange = tuple[float, float]  # seconds, from the first up to but not including the second
WHOLE_CLIP: TimeRange = (-inf, inf)
_OVERLAP_S = 0.1  # by less, timestamps are only uneven
_SLACK_S = 0.002  # Matroska rounds times to milliseconds


def tick(time: float, rate_hz: float) -> int:
    """The number of the latest tick of a steady clock that starts at 0."""
    return floor((time + _SLACK_S) * rate_hz)


class TimestampCorrector:
    """Closes the discontinuities in a stream's timestamps, as where recordings were joined, so that time carries on.

    A jump back is always closed, and a jump ahead if it is longer than `longest_gap_s`.
    """

    def __init__(self, longest_gap_s: float = inf) -> None:
        self._longest_gap_s = longest_gap_s
        self._shift_s = 0.0
        self._expected: float | None = None  # when the next frame should start

    def correct(self, timestamp: float | None, duration_s: float) -> float:
        """The time of the next frame, which follows on from the last if it has no timestamp. Call in order."""
        expected = self._expected
        time = (expected or 0.0) if timestamp is None else timestamp + self._shift_s
        if expected is not None:
            gap_s = time - expected
            longest_overlap_s = max(2 * duration_s, _OVERLAP_S)
            if not -longest_overlap_s <= gap_s <= self._longest_gap_s:
                self._shift_s -= gap_s
                time = expected
        self._expected = time + duration_s
        return time


class Ticker:
    """Samples frames at a steady rate: it picks the first frame, and the first at or after each tick."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._last_tick = -inf

    def due(self, time: float) -> bool:
        """Whether the frame at `time` is picked. Call once for each frame, in order."""
        previous = self._last_tick
        self._last_tick = tick(time, self._rate_hz)
        return self._last_tick > previous

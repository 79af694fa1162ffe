"""Putting live picture and sound on one steady clock, whatever their stamps do."""

from collections import deque
from math import inf

from gazecast.media.audio.track import RATE_HZ, Resampler, Sound, sound_frame

_LONGEST_STEP_S = 1.0  # a longer wait between frames counts as this, so that one wild stamp ends no face track
_STEP_BACK_S = 1 / 30  # what a step back counts as
_NEAR_S = 2.0  # sound further than this from both the picture and the sound before it has a wild stamp
_OVERLAP_S = 0.1  # by less, stamps are only uneven
_KEPT_S = 30.0  # of sound that waits for its frames


class JitterBuffer:
    """Turns the caller's stamps into times that only rise. The two are equal until the stamps jump."""

    def __init__(self) -> None:
        self.frame_stamp: float | None = None  # of the latest frame
        self._shift_s = 0.0  # from stamps to times
        self._resampler = Resampler()
        self._waiting: deque[Sound] = deque()  # on the caller's clock
        self._next_sound_stamp: float | None = None
        self._released_until = -inf

    def push_sound(self, sound: Sound, rate_hz: int, layout: str) -> None:
        """Keep a block, whose samples have that rate and that FFmpeg channel layout, until its frame comes."""
        expected, stamp = self._next_sound_stamp, sound.time
        near_picture = self.frame_stamp is not None and abs(stamp - self.frame_stamp) < _NEAR_S
        if expected is not None and abs(stamp - expected) > _NEAR_S and not near_picture:
            stamp = expected
        self._next_sound_stamp = stamp + sound.samples.shape[1] / rate_hz
        while self._waiting and self._waiting[-1].time > stamp + _OVERLAP_S:
            self._waiting.pop()
        self._waiting += self._resampler.push(sound_frame(Sound(stamp, sound.samples), rate_hz, layout))
        while self._waiting and _end(self._waiting[0]) < stamp - _KEPT_S:
            self._waiting.popleft()

    def push_frame(self, stamp: float) -> tuple[float, list[Sound]]:
        """The frame's time on the steady clock, and the sound that has become due with it."""
        if self.frame_stamp is not None:
            step_s = stamp - self.frame_stamp
            steady_step_s = min(step_s, _LONGEST_STEP_S) if step_s > 0 else _STEP_BACK_S
            self._shift_s += steady_step_s - step_s
        self.frame_stamp = stamp
        due = []
        while self._waiting and self._waiting[0].time < stamp:
            block = self._waiting.popleft()
            shifted = Sound(block.time + self._shift_s, block.samples)
            if _end(block) > stamp - _NEAR_S and shifted.time > self._released_until - _OVERLAP_S:
                due.append(shifted)
                self._released_until = _end(shifted)
        return stamp + self._shift_s, due


def _end(block: Sound) -> float:
    return block.time + block.samples.shape[1] / RATE_HZ

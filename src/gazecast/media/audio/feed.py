"""Handing over sound as the picture's clock reaches it."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from gazecast.geometry import Array
from gazecast.media.audio.track import RATE_HZ, Sound, excerpt

_STALE_S = 2  # older sound, before a late picture, no longer matters


class SoundFeed:
    """Hands a track's blocks to a listener as the picture's clock reaches them."""

    def __init__(self, next_block: Callable[[], Sound | None], listener: Callable[[Sound], None]) -> None:
        self._next_block = next_block
        self._listener = listener
        self._end = -float("inf")

    def advance(self, time: float) -> bool:
        """Supply the sound up to `time`; False if there is not that much."""
        while self._end < time:
            if (block := self._next_block()) is None:
                return False
            self._end = block.time + block.samples.shape[1] / RATE_HZ
            if self._end > time - _STALE_S:
                self._listener(block)
        return True


class RecentSound:
    """The last seconds of a track, as the picture's clock moves on: first-order AmbiX, or else the mono mix."""

    def __init__(self, blocks: Iterator[Sound], seconds: float) -> None:
        self._kept: deque[Sound] = deque()
        blocks = (Sound(time, samples if len(samples) == 4 else samples[:1]) for time, samples in blocks)
        self._feed = SoundFeed(partial(next, blocks, None), self._kept.append)
        self._count = round(seconds * RATE_HZ)

    def until(self, time: float) -> Array:
        """(channels, samples), with silence wherever the track has nothing."""
        self._feed.advance(time)
        first = round(time * RATE_HZ) - self._count
        while self._kept and self._kept[0].time * RATE_HZ + self._kept[0].samples.shape[1] < first:
            self._kept.popleft()
        channels = len(self._kept[0].samples) if self._kept else 1
        return excerpt(self._kept, first, (channels, self._count), RATE_HZ)

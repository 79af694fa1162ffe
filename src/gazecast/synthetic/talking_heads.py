"""Clips of single people, ready to be put into a staged scene."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gazecast.geometry import Array, Image
from gazecast.media import Clip, open_clip
from gazecast.media.audio.track import read_channels
from gazecast.media.encoding.sound import OUTPUT_RATE_HZ

FPS = 25
FRAME_SAMPLES = OUTPUT_RATE_HZ // FPS
_LEVEL = 0.05  # the voice's root mean square
_QUIET_SHARE = 0.05  # of the mean energy
_PAUSE_FRAMES = 9  # a shorter silence lies within a phrase


@dataclass(frozen=True)
class TalkingHead:
    """The first seconds of a clip of one person."""

    pictures: list[Image]  # square, at FPS
    voice: Array  # at OUTPUT_RATE_HZ and an even level

    @classmethod
    def read(cls, path: Path, side: int, seconds: float = 6) -> "TalkingHead":
        """With pictures of that many pixels a side. A shorter clip repeats."""
        clip, count = open_clip(path, projection="flat"), round(seconds * FPS)
        start_s, pictures = _squares(clip, side, count)
        voice = np.resize(_voice(clip, start_s, len(pictures) * FRAME_SAMPLES), count * FRAME_SAMPLES)
        return cls([pictures[frame % len(pictures)] for frame in range(count)], _LEVEL * voice / voice.std())

    @property
    def voiced(self) -> Array:
        """For each frame, whether it lies within a phrase."""
        energy = np.square(self.voice).reshape(len(self.pictures), -1).mean(axis=1)
        loud = (energy > _QUIET_SHARE * energy.mean()).astype(np.uint8)
        return cv2.morphologyEx(loud, cv2.MORPH_CLOSE, np.ones(_PAUSE_FRAMES, np.uint8)).ravel().astype(bool)


def _squares(clip: Clip, side: int, most: int) -> tuple[float, list[Image]]:
    """The first frame's time, and the middles of the pictures at FPS."""
    height, width = (round(side * length / min(clip.layout.shape)) for length in clip.layout.shape)
    left = (width - side) // 2
    squares: list[Image] = []
    start_s = 0.0
    for time, picture in clip.frames():
        assert picture is not None
        if not squares:
            start_s = time
        due = round((time - start_s) * FPS) + 1
        squares += [picture.rgb((height, width))[:side, left : left + side]] * (due - len(squares))
        if len(squares) >= most:
            break
    return start_s, squares


def _voice(clip: Clip, start_s: float, count: int) -> Array:
    """That many samples from then on, with silence where the track has none."""
    assert clip.track is not None
    blocks = list(read_channels(clip.path, clip.track.index, OUTPUT_RATE_HZ))
    skipped = round((start_s - blocks[0].time) * OUTPUT_RATE_HZ)
    voice = np.pad(np.hstack([block.samples[0] for block in blocks]), (max(0, -skipped), count))
    return voice[max(0, skipped) :][:count]

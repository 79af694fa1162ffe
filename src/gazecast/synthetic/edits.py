"""Edited programmes staged from clips of single people, so that who talks when is known across cuts."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.files import atomic
from gazecast.geometry import Array, Image
from gazecast.media import Layout, Sound
from gazecast.media.encoding.writing import write_video
from gazecast.synthetic.talking_heads import FPS, FRAME_SAMPLES, TalkingHead

SHAPE = (288, 512)
_SOURCE_SIDE = 160
_BACKDROP = (40, 40, 40)
_ROOM_NOISE = 0.001


class Camera(NamedTuple):
    """One way of showing a square picture: its size and place, and the camera's own colours."""

    side: float  # in picture heights
    across: float  # the centre, in picture widths
    mirrored: bool  # as if from the person's other side
    gains: Array  # of red, green and blue
    gamma: float

    @classmethod
    def random(cls, random: np.random.Generator) -> "Camera":
        gains = np.exp(random.normal(0, 0.12) + random.normal(0, 0.04, 3))
        side, across = random.uniform([0.5, 0.3], [1.2, 0.7])
        return cls(side, across, bool(random.random() < 0.3), gains, float(np.exp(random.normal(0, 0.1))))

    def film(self, square: Image) -> Image:
        """A picture of SHAPE."""
        curves = (255 * (np.arange(256)[:, None] / 255) ** self.gamma * self.gains).clip(0, 255).astype(np.uint8)
        square = cv2.LUT(square[:, ::-1] if self.mirrored else square, curves[None])
        side = self.side * SHAPE[0]
        scale = side / len(square)
        placing = np.array([[scale, 0, self.across * SHAPE[1] - side / 2], [0, scale, (SHAPE[0] - side) / 2]])
        return cv2.warpAffine(square, placing, SHAPE[::-1], borderValue=_BACKDROP)


class Shot(NamedTuple):
    """A stretch of one person's clip."""

    person: str
    clip: Path
    start_s: float
    end_s: float
    shown: bool = True  # otherwise the voice runs over an empty picture


def stage_edit(path: Path, shots: Sequence[Shot], seed: int = 0) -> list[str | None]:
    """Write the shots one after another, each through another camera. Gives who talks in each frame, if anyone."""
    random = np.random.default_rng(seed)
    heads = [TalkingHead.read(shot.clip, _SOURCE_SIDE, shot.end_s) for shot in shots]
    firsts = [round(shot.start_s * FPS) for shot in shots]

    def pictures() -> Iterator[Image]:
        for shot, head, first in zip(shots, heads, firsts, strict=True):
            camera = Camera.random(random)
            for square in head.pictures[first:]:
                yield camera.film(square) if shot.shown else np.full((*SHAPE, 3), _BACKDROP, np.uint8)

    voice = np.concatenate([head.voice[first * FRAME_SAMPLES :] for head, first in zip(heads, firsts, strict=True)])
    sound = Sound(0.0, voice + random.normal(0, _ROOM_NOISE, (1, len(voice))))
    with atomic(path) as draft:
        frames = ((number / FPS, picture) for number, picture in enumerate(pictures()))
        write_video(draft, frames, layout=Layout(SHAPE), fps=FPS, sound=sound)
    return [
        shot.person if voiced else None
        for shot, head, first in zip(shots, heads, firsts, strict=True)
        for voiced in head.voiced[first:]
    ]

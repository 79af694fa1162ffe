"""Edited programmes staged from clips of single people, so that who talks when is known across cuts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.files import atomic
from gazecast.geometry import Array, Image
from gazecast.media import Layout, Sound, open_clip
from gazecast.media.encoding.writing import write_video
from gazecast.synthetic.talking_heads import FPS, FRAME_SAMPLES, TalkingHead

SHAPE = (288, 512)
_SOURCE_SIDE = 160
_BACKDROP = (40, 40, 40)
_ROOM_NOISE = 0.001
_LONGEST_CLIP_S = 12
_SHOT_S = (2, 3.8)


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
        # The clips end at the collar, which is drawn out downwards as a body.
        body = cv2.copyMakeBorder(square, 0, len(square), 0, 0, cv2.BORDER_REPLICATE)
        return cv2.warpAffine(body, placing, SHAPE[::-1], borderValue=_BACKDROP)


class Shot(NamedTuple):
    """A stretch of one person's clip."""

    person: str
    clip: Path
    start_s: float
    end_s: float


def programme(folders: Sequence[Path], seed: int, *, one_recording: bool = True) -> list[Shot]:
    """Two or three people, each with a folder of clips, take three turns each: from one clip, or from three."""
    random, turns = np.random.default_rng(seed), []
    for index in random.permutation(len(folders))[: 2 + seed % 2]:
        person = folders[index].name
        lengths = {path: open_clip(path).duration_s - 0.2 for path in sorted(folders[index].iterdir())}
        clips = sorted(lengths, key=lengths.__getitem__, reverse=True)
        if one_recording:
            clip = clips[random.integers(max(2, len(clips) // 4))]
            thirds = np.arange(4) + np.r_[0, random.uniform(-0.2, 0.2, 2), 0]
            edges = min(lengths[clip], _LONGEST_CLIP_S) * thirds / 3
            turns.append([Shot(person, clip, start_s, end_s) for start_s, end_s in pairwise(edges)])
        else:
            chosen = random.permutation(len(clips))[:3]
            turns.append([Shot(person, clips[each], 0, random.uniform(*_SHOT_S)) for each in chosen])
    return [shot for one_round in zip(*turns, strict=True) for shot in one_round]


def stage_edit(path: Path, shots: Sequence[Shot], seed: int = 0) -> list[str | None]:
    """Write the shots one after another, each through another camera. Gives who talks in each frame, if anyone."""
    random = np.random.default_rng(seed)
    heads = [TalkingHead.read(shot.clip, _SOURCE_SIDE, shot.end_s) for shot in shots]
    firsts = [round(shot.start_s * FPS) for shot in shots]

    def pictures() -> Iterator[Image]:
        for head, first in zip(heads, firsts, strict=True):
            camera = Camera.random(random)
            for square in head.pictures[first:]:
                yield camera.film(square)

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

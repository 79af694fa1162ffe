"""Video calls staged from clips of single people, so that who talks when is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.files import atomic
from gazecast.geometry import Array, Image, Points
from gazecast.media import Layout, Sound, open_clip
from gazecast.media.audio.track import read_channels
from gazecast.media.encoding.sound import OUTPUT_RATE_HZ
from gazecast.media.encoding.writing import write_video

SECONDS, FPS, SEATS = 6, 25, 4
_TILE = (270, 480)
_PAUSE_FRAMES = 9  # a shorter silence lies within a phrase
_WHOLE, _NEVER = (0.0, SECONDS), (0.0, 0.0)


class Part(NamedTuple):
    moves: tuple[float, float] = _NEVER  # seconds; at other times the picture rests
    heard: bool = True


# The five situations of Sidaty et al., and two in which moving lips mislead. A fifth part is off screen.
SITUATIONS = {
    "narrator": [Part()] * SEATS + [Part(_WHOLE)],
    "one speaker": [Part(_WHOLE)],
    "turns": [Part((0, SECONDS / 2)), Part((SECONDS / 2, SECONDS))],
    "two at once": [Part(_WHOLE)] * 2,
    "everybody": [Part(_WHOLE)] * SEATS,
    "others muted": [Part(_WHOLE)] + [Part(_WHOLE, heard=False)] * (SEATS - 1),
    "dubbed": [Part(_WHOLE, heard=False)] + [Part()] * (SEATS - 1) + [Part(_WHOLE)],
}


@dataclass(frozen=True)
class Actor:
    """The first seconds of a clip of one person; a shorter clip repeats."""

    pictures: list[Image]  # square, at FPS
    voice: Array  # at OUTPUT_RATE_HZ and an even level

    @classmethod
    def read(cls, path: Path, side: int = _TILE[0]) -> "Actor":
        clip = open_clip(path, projection="flat")
        assert clip.track is not None
        height, width = (round(side * length / min(clip.layout.shape)) for length in clip.layout.shape)
        shown: list[Image] = []
        start = None
        for time, picture in clip.frames():
            assert picture is not None
            start = time if start is None else start
            square = picture.rgb((height, width))[:side, (width - side) // 2 :][:, :side]
            shown += [square] * (round((time - start) * FPS) + 1 - len(shown))
            if len(shown) >= SECONDS * FPS:
                break
        blocks = list(read_channels(path, clip.track.index, OUTPUT_RATE_HZ))
        lead = round(((start or 0) - blocks[0].time) * OUTPUT_RATE_HZ)
        voice = np.pad(np.hstack([block.samples[0] for block in blocks]), (max(0, -lead), OUTPUT_RATE_HZ))
        voice = np.resize(voice[max(0, lead) :][: len(shown) * OUTPUT_RATE_HZ // FPS], SECONDS * OUTPUT_RATE_HZ)
        return cls([shown[frame % len(shown)] for frame in range(SECONDS * FPS)], 0.05 * voice / voice.std())

    @property
    def voiced(self) -> Array:
        """For each frame, whether it lies within a phrase."""
        energy = np.square(self.voice).reshape(SECONDS * FPS, -1).mean(axis=1)
        loud = (energy > 0.05 * energy.mean()).astype(np.uint8)
        return cv2.morphologyEx(loud, cv2.MORPH_CLOSE, np.ones(_PAUSE_FRAMES, np.uint8)).ravel().astype(bool)


@dataclass(frozen=True)
class Call:
    path: Path
    situation: str
    talking: Array  # (frames, seats)

    def talks(self, time: float, point: Points) -> bool:
        """Whether the person at that point of the picture is talking."""
        frame = min(max(0, round(time * FPS)), len(self.talking) - 1)
        return bool(self.talking[frame, int(point[0] > 0.5) + 2 * int(point[1] > 0.5)])


def stage_calls(talkers: Sequence[Path], folder: Path, casts: int) -> Iterator[Call]:
    """A 2×2 call for each situation and each of that many random casts."""
    actors = [Actor.read(path) for path in talkers]
    for number, (situation, parts) in enumerate(list(SITUATIONS.items()) * casts):
        random = np.random.default_rng(number)
        cast = [actors[index] for index in random.permutation(len(actors))[: SEATS + 1]]
        yield stage_call(folder / f"{number}.mp4", situation, cast, parts, random)


def stage_call(
    path: Path, situation: str, cast: Sequence[Actor], parts: Sequence[Part], random: np.random.Generator
) -> Call:
    parts = [*parts, *[Part()] * (SEATS - len(parts))]
    times = np.arange(SECONDS * FPS) / FPS
    moving = [(part.moves[0] <= times) & (times < part.moves[1]) for part in parts]
    voices = [
        actor.voice * np.repeat(moves, OUTPUT_RATE_HZ // FPS) * part.heard
        for actor, moves, part in zip(cast, moving, parts, strict=False)
    ]
    seated = random.permutation(SEATS)
    talking = np.column_stack([cast[who].voiced & moving[who] & parts[who].heard for who in seated])
    sways = random.uniform(0, 7, (SEATS, 2))

    def frame(index: int) -> Image:
        tiles = []
        for who in seated:
            first, last = (round(edge * FPS) for edge in parts[who].moves)
            picture = cast[who].pictures[min(max(index, first), max(last - 1, 0))]
            x, y = 3 * np.sin(sways[who] + 1.3 * times[index])  # even a listener does not sit quite still
            shift = np.array([[1, 0, x + (_TILE[1] - len(picture)) / 2], [0, 1, y]])
            tiles.append(cv2.warpAffine(picture, shift, _TILE[::-1], borderValue=(30, 30, 30)))
        return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])

    sound = Sound(0.0, (sum(voices) + random.normal(0, 0.002, len(voices[0])))[None])
    with atomic(path) as draft:
        frames = ((time, frame(index)) for index, time in enumerate(times))
        write_video(draft, frames, layout=Layout((2 * _TILE[0], 2 * _TILE[1])), fps=FPS, sound=sound)
    return Call(path, situation, talking)

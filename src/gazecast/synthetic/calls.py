"""Video calls staged from clips of single people, so that who talks when is known."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gazecast.files import atomic
from gazecast.geometry import Array, Image, Points
from gazecast.media import Layout, Sound
from gazecast.media.encoding.writing import write_video
from gazecast.synthetic.talking_heads import FPS, FRAME_SAMPLES, TalkingHead

SECONDS, SEATS = 6, 4
_TILE_HEIGHT, _TILE_WIDTH = 270, 480
_BACKDROP = (30, 30, 30)
_SWAY_PIXELS, _SWAY_RADIANS_PER_S = 3, 1.3  # even a listener does not sit quite still
_ROOM_NOISE = 0.002
_THROUGHOUT, _NEVER = (0.0, SECONDS), (0.0, 0.0)


class Role(NamedTuple):
    """What one person does in a call."""

    talks_s: tuple[float, float] = _NEVER  # from when to when; at other times the picture rests
    heard: bool = True


_LISTENER, _SPEAKER, _MUTED = Role(), Role(_THROUGHOUT), Role(_THROUGHOUT, heard=False)
# The five situations of Sidaty et al., and two in which moving lips mislead. A fifth role is off screen.
SITUATIONS = {
    "narrator": [_LISTENER] * SEATS + [_SPEAKER],
    "one speaker": [_SPEAKER],
    "turns": [Role((0, SECONDS / 2)), Role((SECONDS / 2, SECONDS))],
    "two at once": [_SPEAKER] * 2,
    "everybody": [_SPEAKER] * SEATS,
    "others muted": [_SPEAKER] + [_MUTED] * (SEATS - 1),
    "dubbed": [_MUTED] + [_LISTENER] * (SEATS - 1) + [_SPEAKER],
}


@dataclass(frozen=True)
class StagedCall:
    """A 2×2 call's file, and who talks in it."""

    path: Path
    situation: str
    talking: Array  # (frames, seats), row by row

    def talks(self, time: float, point: Points) -> bool:
        """Whether the person at that point of the picture is talking."""
        frame = min(max(0, round(time * FPS)), len(self.talking) - 1)
        return bool(self.talking[frame, int(point[0] > 0.5) + 2 * int(point[1] > 0.5)])


def stage_calls(
    clips: Sequence[Path], folder: Path, casts: int, situations: Iterable[str] = SITUATIONS
) -> Iterator[StagedCall]:
    """A call for each situation and each of that many random casts. Files that are already there are kept."""
    for number, situation in enumerate(list(situations) * casts):
        random = np.random.default_rng(number)
        chosen = random.permutation(len(clips))[: SEATS + 1]
        cast = [TalkingHead.read(clips[index], _TILE_HEIGHT, SECONDS) for index in chosen]
        yield _stage_call(folder / f"{number}.mp4", situation, cast, random)


def _stage_call(path: Path, situation: str, cast: Sequence[TalkingHead], random: np.random.Generator) -> StagedCall:
    roles = SITUATIONS[situation] + [_LISTENER] * (SEATS - len(SITUATIONS[situation]))
    times = np.arange(SECONDS * FPS) / FPS
    heard = [(role.talks_s[0] <= times) & (times < role.talks_s[1]) & role.heard for role in roles]
    seated = random.permutation(SEATS)
    sway_phases = random.uniform(0, 7, (SEATS, 2))

    def tile(who: int, frame: int) -> Image:
        first, end = (round(edge * FPS) for edge in roles[who].talks_s)
        picture = cast[who].pictures[min(max(frame, first), max(end - 1, 0))]
        x, y = _SWAY_PIXELS * np.sin(sway_phases[who] + _SWAY_RADIANS_PER_S * times[frame])
        shift = np.array([[1, 0, x + (_TILE_WIDTH - _TILE_HEIGHT) / 2], [0, 1, y]])
        return cv2.warpAffine(picture, shift, (_TILE_WIDTH, _TILE_HEIGHT), borderValue=_BACKDROP)

    def picture(frame: int) -> Image:
        return np.vstack([np.hstack([tile(who, frame) for who in row]) for row in seated.reshape(2, 2)])

    if not path.exists():
        voices = sum(head.voice * np.repeat(when, FRAME_SAMPLES) for head, when in zip(cast, heard, strict=False))
        sound = Sound(0.0, voices + random.normal(0, _ROOM_NOISE, (1, len(times) * FRAME_SAMPLES)))
        with atomic(path) as draft:
            frames = ((time, picture(frame)) for frame, time in enumerate(times))
            write_video(draft, frames, layout=Layout((2 * _TILE_HEIGHT, 2 * _TILE_WIDTH)), fps=FPS, sound=sound)
    return StagedCall(path, situation, np.column_stack([cast[who].voiced & heard[who] for who in seated]))

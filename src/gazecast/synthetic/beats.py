"""Two moving things of which only one keeps time with the sound."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from gazecast.files import atomic
from gazecast.geometry import Array, Image
from gazecast.media import Layout, Sound
from gazecast.media.encoding.sound import OUTPUT_RATE_HZ
from gazecast.media.encoding.writing import write_video

Thing = Literal["ball", "drum", "dog"]
SECONDS, FPS = 6, 25
_HEIGHT, _WIDTH = 180, 160  # of each thing's half of the picture
_FLOOR = 140
_BEAT_S = (0.4, 0.9)
_BARK_S = 0.22
_COLOUR, _DARK = (230, 120, 40), (30, 20, 20)


def stage_pair(path: Path, thing: Thing, heard: int | None, seed: int = 0) -> None:
    """Write two such things side by side. `heard` is 0 for the left, 1 for the right, and None for a third rhythm."""
    random = np.random.default_rng(seed)
    unevenness = random.choice([0, 0.3])
    beats = [_beats(random, unevenness) for _ in range(3)]
    backdrop = cv2.resize(random.integers(90, 140, (9, 8, 3), np.uint8), (_WIDTH, _HEIGHT))

    def picture(time: float) -> Image:
        left, right = (_draw(backdrop.copy(), thing, time, own) for own in beats[:2])
        return np.hstack([left, right[:, ::-1]])

    frames = ((time, picture(time)) for time in np.arange(SECONDS * FPS) / FPS)
    sound = Sound(0.0, _sound(random, thing, beats[2 if heard is None else heard])[None])
    with atomic(path) as draft:
        write_video(draft, frames, layout=Layout((_HEIGHT, 2 * _WIDTH)), fps=FPS, sound=sound)


def _beats(random: np.random.Generator, unevenness: float) -> Array:
    gaps = random.uniform(*_BEAT_S) * (1 + random.uniform(-unevenness, unevenness, 40))
    return gaps.cumsum() - random.uniform(1.3, 2)


def _draw(image: Image, thing: Thing, time: float, beats: Array) -> Image:
    last = beats[beats <= time][-1]
    phase = (time - last) / (beats[beats > time][0] - last)
    if thing == "ball":
        cv2.circle(image, (80, round(_FLOOR - 12 - 360 * phase * (1 - phase))), 12, _COLOUR, cv2.FILLED, cv2.LINE_AA)
    elif thing == "drum":
        angle = np.interp(phase, (0, 0.5, 0.8, 1), (0, 0.9, 1, 0))
        cv2.rectangle(image, (70, _FLOOR - 20), (130, _FLOOR + 10), _COLOUR, cv2.FILLED)
        tip = round(30 + 70 * np.cos(angle)), round(_FLOOR - 24 - 70 * np.sin(angle))
        cv2.line(image, (30, _FLOOR - 24), tip, _DARK, 5, cv2.LINE_AA)
    else:
        opening = np.sin(np.pi * min(1, (time - last) / _BARK_S))
        lift = round(5 * opening)
        cv2.circle(image, (80, 90 - lift), 32, _COLOUR, cv2.FILLED, cv2.LINE_AA)
        cv2.ellipse(image, (80, 104 - lift), (16, round(2 + 12 * opening)), 0, 0, 360, _DARK, cv2.FILLED, cv2.LINE_AA)
    return image


def _sound(random: np.random.Generator, thing: Thing, beats: Array) -> Array:
    times = np.arange(SECONDS * OUTPUT_RATE_HZ) / OUTPUT_RATE_HZ
    age = times - beats[np.searchsorted(beats, times, "right") - 1]
    hiss = random.normal(size=len(times))
    if thing == "dog":
        growl = np.sign(np.sin(2 * np.pi * (420 - 400 * age) * age)) + 0.5 * hiss
        return 0.15 * growl * np.sin(np.pi * (age / _BARK_S).clip(max=1)) + 0.003 * hiss
    return (0.3 * np.sin(2 * np.pi * 140 * age) + 0.15 * hiss) * np.exp(-age / 0.04) + 0.003 * hiss

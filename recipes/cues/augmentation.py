"""Harder versions of a video with gaze: close-ups, a restless camera, darkness, noise, black bars and fast cutting.

Nobody watched these. The gaze is taken to stay on what it was on.
"""

from collections.abc import Iterator
from math import ceil
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from gazecast.datasets.dataset import Stimulus
from gazecast.geometry import Array, Image
from gazecast.media import Frame, Layout, Picture
from gazecast.models.default.fusion import evidence_of
from gazecast.perception.features import MAP_RATE_HZ, MotionAndSoundStage, PictureStage
from gazecast.training.cue_weights import FEWEST_FIXATIONS, SETTLING_S, Example, GazePixels

_LONGEST_S = 10
_ZOOM = (1.1, 1.6)
_SHAKE = 0.7  # the camera's wander, as a share of the room that the zoom leaves it
_SHOT_S = (1.5, 6)
_BARS = 0.12  # of the height, each


def augmented(stimulus: Stimulus, weights_folder: Path, seed: int) -> Example:
    """One random version, passed through the same stages as a file is."""
    random, clip = np.random.default_rng(seed), stimulus.clip
    layout, surface = Layout(clip.layout.picture_shape), clip.surface
    picture_stage, second_stage = PictureStage(surface, weights_folder), MotionAndSoundStage(surface)
    shape = surface.canvas.picture_shape
    look, bars = _Look(random), _BARS * (random.random() < 0.3)
    windows = _windows(random, ceil(_LONGEST_S * MAP_RATE_HZ) + 1)
    evidence, gaze = [], {}
    for (time, picture), (corner, size) in zip(clip.pictures(MAP_RATE_HZ), windows, strict=False):
        to_window = np.column_stack([np.eye(2), -corner * shape[::-1]]) / size
        image = look.apply(cv2.warpAffine(picture.rgb(shape), to_window, shape[::-1], borderMode=cv2.BORDER_REFLECT))
        rows = round(bars * len(image))
        image[:rows] = image[len(image) - rows :] = 0
        features = second_stage.process(picture_stage.process(Frame(time, Picture.from_rgb(image, layout))))
        if not (found := evidence_of(surface, features, [])):
            continue
        points = (stimulus.gaze.at(time).points - corner) / size
        shown = (np.abs(points - 0.5) < [0.5, 0.5 - bars]).all(axis=1)
        if time >= SETTLING_S and shown.sum() >= max(FEWEST_FIXATIONS, 0.8 * len(points)):
            gaze[len(evidence)] = GazePixels.of(surface.count(points[shown], surface.map_shape))
        evidence.append(found._replace(appearance=found.appearance._replace(image=image[:0])))
    return Example(evidence, gaze)


def _windows(random: np.random.Generator, count: int) -> Iterator[tuple[Array, float]]:
    """For each moment the part of the picture that is shown: its top left corner and its size, in shares."""
    while count > 0:
        moments, size = round(random.uniform(*_SHOT_S) * MAP_RATE_HZ), 1 / random.uniform(*_ZOOM)
        wander = gaussian_filter1d(random.normal(size=(moments, 2)), random.uniform(1, 5), axis=0)
        wander *= random.uniform(0, _SHAKE) / np.abs(wander).max()
        yield from (((1 - size) * (1 + step) / 2, size) for step in wander[:count])
        count -= moments


class _Look:
    """The exposure, colour and noise of one version."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._exposure = random.choice([1, 1, 0.5, 0.25])
        self._noise = random.choice([0, 1.5, 4])  # grey levels
        self._is_grey = random.random() < 0.2

    def apply(self, image: Image) -> Image:
        values = image.mean(axis=2, keepdims=True).repeat(3, axis=2) if self._is_grey else image
        noise = self._noise * self._random.standard_normal((*image.shape[:2], 1), np.float32)
        return (np.float32(self._exposure) * values + noise).clip(0, 255).astype(np.uint8)

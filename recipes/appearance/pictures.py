"""The pictures that the appearance network learns from. Only train splits are read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from gazecast.datasets.dataset import Stimulus
from gazecast.datasets.layouts import open_dataset
from gazecast.geometry import Array, Direction, Image, Map, Plane, Points, Sphere
from gazecast.media import open_clip

T = TypeVar("T")
PICTURE_PIXELS = 800 * 600
_TEST_PANORAMAS = {"03", "08"}  # the rooms of the staged test scenes
_VIEWS_PER_PANORAMA = 14


@dataclass
class Source:
    kind: str
    image: Image
    fixations: Points = field(default_factory=lambda: np.zeros((0, 2)))
    gaze: Map = field(default_factory=lambda: np.zeros((0, 0)))  # density over its prior
    faces: Array = field(default_factory=lambda: np.zeros((0, 9)))  # confidence, box, eyes, mouth; in pixels

    @property
    def plane(self) -> Plane:
        return Plane(self.image.shape[1] / self.image.shape[0])


def training_photos(data: Path) -> tuple[list[Stimulus], list[Stimulus]]:
    """The photos to learn from, and those held out."""
    return _hold_out(list(open_dataset(data / "photos").split("train")), 12)


def training_portraits(data: Path) -> tuple[list[Path], list[Path]]:
    """The portraits to learn from, and those held out."""
    return _hold_out(sorted((data / "portraits").glob("*.jpg")), 8)


def _hold_out(items: list[T], every: int) -> tuple[list[T], list[T]]:
    return [item for number, item in enumerate(items) if number % every], items[::every]


def gather(data: Path) -> list[Source]:
    """Photos with their fixations, and unlabelled video frames, panorama views and portraits.

    The sequences' gaze is not used, so that cue weights can be fitted on it without bias. Of the talkers only the
    GRID clips are used, because the others appear in the staged test scenes.
    """
    sources = []
    for kind, photos in zip(("photo", "held_out"), training_photos(data), strict=True):
        sources += [Source(kind, image, p.fixations.points) for p in photos for image in _images(p.path, 1)]
    for clip in open_dataset(data / "sequences").split("train"):
        sources += [Source("frame", image) for image in _images(clip.path, 14 / clip.clip.duration_s)]
    for path in sorted((data / "talkers").glob("grid*")):
        sources += [Source("talker", image) for image in _images(path, 1.3)]
    for path in sorted((data / "panoramas").glob("*.jpg")):
        if path.stem not in _TEST_PANORAMAS:
            sources += [Source("panorama", image) for image in _views(path)]
    for path in training_portraits(data)[0]:
        sources += [Source("portrait", image) for image in _images(path, 1)]
    return sources


def _images(path: Path, rate_hz: float) -> Iterator[Image]:
    clip = open_clip(path, projection="flat", audio="mute")
    height, width = clip.layout.shape
    shape = Plane(width / height).shape_of(min(PICTURE_PIXELS, width * height))
    return (picture.rgb(shape) for _, picture in clip.pictures(rate_hz))


def _views(path: Path) -> Iterator[Image]:
    """Quarters of the panorama as they are, with small people and bent lines, and views as a headset shows them."""
    panorama = next(open_clip(path, projection="360").pictures(1))[1].rgb((960, 1920))
    random = np.random.default_rng(int(path.stem) if path.stem.isdigit() else 0)
    for start in range(0, 1920, 320):
        yield cv2.resize(np.roll(panorama, -start, axis=1)[120:840, :960], (800, 600), interpolation=cv2.INTER_AREA)
    for _ in range(_VIEWS_PER_PANORAMA - 6):
        direction = Direction(random.uniform(-180, 180), random.normal(-5, 12))
        yield Sphere().view(panorama, direction, width_deg=random.uniform(70, 100), shape=(360, 480))

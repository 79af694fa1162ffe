"""The pictures that the appearance network learns from. Only train splits are read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from gazecast.datasets.layouts import open_dataset
from gazecast.geometry import Array, Direction, Image, Map, Plane, Points, Sphere
from gazecast.media import open_clip

GAZE_SETS = ("photos", "places", "crowds")
HOLD_OUT_EVERY = {"photos": 12, "places": 20, "crowds": 12, "portraits": 8}
FRAME_PIXELS = 640 * 480
_FRAMES_PER_CLIP = 12
_HEADSET_VIEWS = 6
# The staged test scenes show these rooms and people.
TEST_PANORAMAS, _TEST_VOICES = ("03", "08"), ("p16", "p17", "p18", "p19")


@dataclass
class Example:
    """A picture and its labels, which the stages of the recipe fill in."""

    kind: str
    name: str
    image: Image
    held_out: bool = False
    fixations: Points = field(default_factory=lambda: np.zeros((0, 2)))
    faces: Array = field(default_factory=lambda: np.zeros((0, 9)))  # confidence, box, eyes, mouth; in pixels
    false_faces: Array = field(default_factory=lambda: np.zeros((0, 4)))  # boxes that fooled a detector
    gaze: Map | None = None  # the density to learn, with the centre bias
    log_prior: Map | None = None  # that centre bias
    text: Image | None = None  # 255 on rendered lines of text
    maybe_text: Map | None = None  # where the picture may hold text of its own
    features: Array | None = None  # the teacher's, as (rows, columns, components)

    @property
    def plane(self) -> Plane:
        return Plane(self.image.shape[1] / self.image.shape[0])

    @property
    def size(self) -> Array:
        """Width and height in pixels."""
        return np.array(self.image.shape[1::-1])


def with_gaze(data: Path, name: str) -> Iterator[Example]:
    """The training pictures of a set with fixations, of which some are held out to choose settings."""
    for number, stimulus in enumerate(open_dataset(data / name).split("train")):
        held_out = number % HOLD_OUT_EVERY[name] == 0
        yield Example(name, stimulus.path.name, _read(stimulus.path), held_out, stimulus.fixations.points)


def crowd_faces(data: Path) -> dict[str, pd.DataFrame]:
    """The boxes that the authors of `crowds` drew, by picture."""
    return {str(name): rows for name, rows in pd.read_csv(data / "crowds" / "faces.csv").groupby("media")}


def video_frames(data: Path) -> Iterator[Example]:
    """Frames of the training videos, without their gaze: the temporal stage must not meet maps fitted to that."""
    for name in ("sequences", "footage"):
        for stimulus in open_dataset(data / name).split("train"):
            yield from _frames("frames", stimulus.path, _FRAMES_PER_CLIP)
    for path in sorted((data / "talkers").glob("grid*")):
        yield from _frames("frames", path, 2)


def close_ups(data: Path) -> Iterator[Example]:
    """Pictures that a face fills."""
    for number, path in enumerate(sorted((data / "portraits").glob("*.jpg"))):
        yield Example("portraits", path.name, _read(path), number % HOLD_OUT_EVERY["portraits"] == 0)
    for person in sorted((data / "voices").iterdir()):
        if person.name not in _TEST_VOICES:
            for path in sorted(person.glob("*.mp4"))[::3]:
                yield from _frames("voices", path, 1)


def panorama_views(data: Path) -> Iterator[Example]:
    """Parts of panoramas as they are, with small people and bent lines, and views as a headset shows them."""
    paths = [path for path in sorted((data / "panoramas").glob("*.jpg")) if path.stem not in TEST_PANORAMAS]
    paths += [path for path in sorted((data / "vr").glob("*.webp")) if not path.with_suffix(".gaze.png").exists()]
    random = np.random.default_rng(0)
    for path in paths:
        panorama = cv2.resize(_read(path), (1920, 960), interpolation=cv2.INTER_AREA)
        for start in range(0, 1920, 480):
            part = np.roll(panorama, -start, axis=1)[120:840, :960]
            yield Example(
                "panoramas", f"{path.name}-{start}", cv2.resize(part, (640, 480), interpolation=cv2.INTER_AREA)
            )
        for number in range(_HEADSET_VIEWS):
            direction = Direction(360 * (number + random.random()) / _HEADSET_VIEWS - 180, random.normal(-5, 12))
            view = Sphere().view(panorama, direction, width_deg=random.uniform(70, 100), shape=(288, 448))
            yield Example("panoramas", f"{path.name}-view{number}", view)


def _read(path: Path) -> Image:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def _frames(kind: str, path: Path, count: int) -> Iterator[Example]:
    clip = open_clip(path, projection="flat", audio="mute")
    height, width = clip.layout.shape
    shape = Plane(width / height).shape_of(min(FRAME_PIXELS, width * height))
    for number, (_, picture) in zip(range(count), clip.pictures(count / clip.duration_s), strict=False):
        yield Example(kind, f"{path.parent.name}-{path.stem}-{number}", picture.rgb(shape))

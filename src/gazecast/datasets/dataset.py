"""A data set of media with gaze, whatever its layout on disk."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from gazecast.datasets.ground_truth import Fixations, Gaze, GazeFrame
from gazecast.errors import InputError, UsageError
from gazecast.eyetracking.screen import USUAL_WIDTH_DEG
from gazecast.files import VIDEO_SUFFIXES
from gazecast.geometry import Array, Map, Plane, Shape, Sphere, Surface
from gazecast.media import Clip, open_clip
from gazecast.media.video.folders import STILL_SUFFIXES
from gazecast.options import Start, completed
from gazecast.tables import fold, key

SIGMA_DEG = {"sphere": 3.34, "plane": 1.0}  # of the two papers' ground truth
_SILENT, _MONO = ("mute", "muted", "none", "silent", "visual", "nosound", "noaudio"), ("mono", "stereo")
TRIAL_TEXTS = ("media", "observer", "condition", "group", "trial", "source", "reason")
TRIAL_COLUMNS = (
    "media", "observer", "condition", "group", "trial", "source", "duration_s", "rate_hz", "loss", "precision_deg",
    "off_picture", "drift_deg", "fixations", "excluded", "reason",
)  # fmt: skip
_PAPER_TEST_SHARE = 30 / 162


def audio_for(condition: str) -> str:
    """What a model may hear of a video that people watched under this listening condition."""
    return "mute" if key(condition) in _SILENT else "mono" if key(condition) in _MONO else "auto"


def stem_of(name: str) -> str:
    """The name without a media suffix."""
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in STILL_SUFFIXES | VIDEO_SUFFIXES else name


@dataclass(frozen=True, eq=False)
class Stimulus:
    """One picture or video of a data set, with the gaze on it.

    ``gaze.at(seconds).points`` gives everyone's gaze at a time, and `fixations` who looked where and when.
    """

    name: str
    path: Path  # a video, a still or a folder of frames. Only predicting and drawing need it to exist
    gaze: Gaze
    projection: str = "auto"
    size: tuple[int, ...] | None = None  # width and height, where the data set states them
    span_s: tuple[float, float] | None = None  # in which gaze was recorded; (0, 0) for a still
    fps: float | None = None  # of a folder of frames
    sound: Path | None = None
    width_deg: float | None = None  # of a flat picture, as the observers saw it
    kind: str = ""  # the video's type, in the study's own words
    start: Start = "forward"  # where the viewers of a 360 video faced when it began

    def open(self, audio: str = "auto", device: str = "cpu") -> Clip:
        sound = self.sound if self.sound and self.sound.is_file() else None
        stated = {"projection": self.projection, "sound": sound, "fps": self.fps, "start": self.start}
        return open_clip(self.path, **completed({**stated, "audio": audio, "device": device}))

    @cached_property
    def clip(self) -> Clip:
        """Without its sound."""
        return self.open("mute")

    @cached_property
    def surface(self) -> Surface:
        if self.projection not in ("auto", "flat"):
            return Sphere()
        # A picture that is not twice as wide as high could still be 360, which only the file can tell.
        if self.size and (self.projection == "flat" or not self.path.exists()):
            return Plane(self.size[0] / self.size[1])
        return self.clip.surface

    @property
    def shape(self) -> Shape:
        return self.size[::-1] if self.size else self.clip.layout.picture_shape

    @property
    def degrees_across(self) -> float:
        return 360.0 if isinstance(self.surface, Sphere) else self.width_deg or USUAL_WIDTH_DEG

    @property
    def sigma(self) -> float:
        """Of the ground truth's Gaussian, in picture widths."""
        return SIGMA_DEG[self.surface.name] / self.degrees_across

    @property
    def fixations(self) -> Fixations:
        if not isinstance(self.gaze, Fixations):
            raise InputError(f"The gaze of {self.name} is stored frame by frame, and does not say who looked where.")
        return self.gaze

    def under(self, condition: str) -> "Stimulus":
        """With the gaze of that listening condition alone."""
        return replace(self, gaze=self.fixations.where(self.fixations.conditions == condition))

    @cached_property
    def frame_times(self) -> Array:
        return self.clip.frame_times()

    def times(self, rate_hz: float | None = None) -> Array:
        """The times at which to look at the gaze: at this rate, or else those of every frame."""
        if (known := self.gaze.times(rate_hz)) is not None:
            return known
        if self.span_s == (0, 0) or (self.span_s is None and self.clip.kind == "still"):
            return np.zeros(1)
        start, end = self.span_s or (self.frame_times[0], self.clip.start_s + self.clip.duration_s)
        if rate_hz:
            return np.arange(start + min(0.5 / rate_hz, (end - start) / 2), end, 1 / rate_hz)
        return self.frame_times[(self.frame_times > start - 1e-3) & (self.frame_times < end - 1e-3)]

    def density(self, frame: GazeFrame, shape: Shape) -> Map:
        """The data set's own map if it has one, or else a Gaussian in visual angle around each fixation."""
        if frame.density is None:
            return self.surface.density(frame.points, shape, self.sigma)
        return self.surface.normalise(self.surface.resize(frame.density, shape))


@dataclass(frozen=True)
class Dataset:
    """Media with gaze, as `open_dataset` and `prepare_gaze` give it. It can be iterated, and indexed by name.

    Attributes
    ----------
    path, layout
        Its folder, and the name of that folder's layout.
    stimuli
        A `Stimulus` for each picture or video.
    splits
        The names of the stimuli in each of its own splits.
    quality
        A row for each trial that was read from a log, with its loss, precision and rate, and why it is left out.
        It has no rows for a data set that does not tell.

    Examples
    --------
    >>> dataset = gazecast.open_dataset("study")
    >>> fixations = dataset.stimuli[0].fixations
    >>> left_out = dataset.quality.query("excluded == True")
    """

    path: Path
    layout: str
    stimuli: Sequence[Stimulus]
    splits: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the names in each, in order
    quality: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=TRIAL_COLUMNS), compare=False)

    def __len__(self) -> int:
        return len(self.stimuli)

    def __iter__(self) -> Iterator[Stimulus]:
        return iter(self.stimuli)

    def __getitem__(self, name: str) -> Stimulus:
        """By its name, with or without a suffix."""
        if found := self._by_name.get(name) or self._by_name.get(stem_of(name).casefold()):
            return found
        raise InputError(
            f"{self.path} has no gaze for {name}. It holds {self.stimuli[0].name} and {len(self) - 1} more."
        )

    @property
    def conditions(self) -> list[str]:
        """The listening conditions under which gaze was recorded."""
        found = (stimulus.gaze.conditions for stimulus in self if isinstance(stimulus.gaze, Fixations))
        return sorted({condition for conditions in found for condition in set(conditions)} - {""})

    def split(self, name: str = "all", *, seed: int = 0) -> "Dataset":
        """One of the data set's own splits, "all", or a seeded one: "random-test1", "random-train1", ..."""
        if (name := fold(name)) == "all":
            return self
        if name in self.splits:
            return self._only(self.splits[name])
        if seeded := re.fullmatch(r"random-(train|test)([1-9]\d{0,2})", name):
            return self.random_splits(repeats=int(seeded[2]), seed=seed)[-1][seeded[1] == "test"]
        known = ", ".join([*self.splits, "all", "random-test1", "random-train1", "random-test2"])
        raise UsageError(f"{self.path} has no split called {name!r}. Choose from: {known}, ...")

    def random_splits(
        self, test: int | None = None, repeats: int = 3, *, seed: int = 0
    ) -> list[tuple["Dataset", "Dataset"]]:
        """Pairs of a training and a test set. By default the test sets have the paper's share, 30 of 162."""
        names = sorted(stimulus.name for stimulus in self)
        test = max(1, round(_PAPER_TEST_SHARE * len(names))) if test is None else test
        if not 0 < test < len(names):
            raise UsageError(f"{self.path} has {len(names)} items, which cannot be split into {test} and the rest.")
        orders = (np.random.default_rng([seed, repeat]).permutation(names).tolist() for repeat in range(repeats))
        return [(self._only(sorted(order[test:])), self._only(sorted(order[:test]))) for order in orders]

    def _only(self, names: Sequence[str]) -> "Dataset":
        stimuli = [self[name] for name in names]
        quality = self.quality[self.quality["media"].isin([stimulus.name for stimulus in stimuli])]
        return replace(self, stimuli=stimuli, quality=quality)

    @cached_property
    def _by_name(self) -> dict[str, Stimulus]:
        return {stem_of(each.name).casefold(): each for each in self} | {each.name: each for each in self}

"""Recordings and their media, joined into stimuli with fixations."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from gazecast.datasets.dataset import Stimulus, stem_of
from gazecast.datasets.ground_truth import Fixations
from gazecast.errors import InputError, UsageError, one_of
from gazecast.eyetracking.detection import METHODS, detect
from gazecast.eyetracking.logs import Recording
from gazecast.eyetracking.screen import USUAL_WIDTH_DEG, Screen, seen_points, sight_lines
from gazecast.geometry import Plane, Points, Sphere, Surface
from gazecast.media import Clip, open_clip
from gazecast.media.video.folders import STILL_SUFFIXES, VIDEO_SUFFIXES, named_in

_SPHERE_SIZE = (3600, 1800)  # for 360 gaze without its media


@dataclass(frozen=True)
class Setup:
    """What the logs do not say about an experiment, and how to find fixations in them."""

    screen: Screen = field(default_factory=Screen)
    size: tuple[int, ...] | None = None  # the picture's width and height, where its file is not at hand
    projection: str = "auto"
    fps: float | None = None
    offset_s: float = 0.0  # added to every time
    turn_deg: float = 0.0  # added to every longitude
    method: str = "auto"
    threshold: float | None = None
    condition: str = ""
    group: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", one_of(self.method, METHODS, "detection method"))
        positive = (*(self.size or ()), self.fps, self.threshold)
        if not all(0 < value < np.inf for value in positive if value is not None) or len(self.size or (1, 1)) != 2:
            raise UsageError("The size (WIDTHxHEIGHT), the frame rate and the threshold must be above 0.")
        if not np.isfinite([self.offset_s, self.turn_deg]).all():
            raise UsageError("The offset and the turn must be numbers.")


def assemble(recordings: Iterable[Recording], media: Path | None, setup: Setup) -> tuple[list[Stimulus], list[str]]:
    """A stimulus for each media that was watched, and the names of those that `media` lacks.

    `media` is one file, or a folder in which they are found by name.
    """
    named: dict[str, list[Recording]] = defaultdict(list)
    for recording in recordings:
        named[PureWindowsPath(recording.media).name].append(recording)
    if media and not media.exists():
        raise InputError(f"{media} does not exist.")
    files = {name: _find(media, name, alone=len(named) == 1, fps=setup.fps) if media else None for name in named}
    if media and not any(files.values()):
        listed = ", ".join(repr(name) for name in list(named)[:5])
        raise InputError(f"{media} has none of the media that the logs name ({listed}). Name the files after them.")
    by_file: dict[Path | str, list[Recording]] = defaultdict(list)
    for name, own in named.items():
        if files[name] or not media:
            by_file[files[name] or name or "media"] += own
    stimuli = [_stimulus(source, own, setup) for source, own in by_file.items()]
    return stimuli, [name for name, file in files.items() if media and not file]


def _find(media: Path, name: str, *, alone: bool, fps: float | None) -> Path | None:
    suffixes, stem = STILL_SUFFIXES | VIDEO_SUFFIXES, stem_of(name)
    if media.is_file():
        return media if alone or not name or stem.casefold() == media.stem.casefold() else None
    if name and (media / name).exists() and name != "..":
        return media / name
    padded = (named_in(media, stem.zfill(width), suffixes) for width in range(6 if stem.isdigit() else 1))
    return next(filter(None, padded), media if alone and fps else None)


def _stimulus(source: Path | str, recordings: list[Recording], setup: Setup) -> Stimulus:
    first = recordings[0]
    spherical = first.space == "sphere" or setup.projection not in ("auto", "flat")
    projection = "equirectangular" if spherical and setup.projection == "auto" else setup.projection
    clip = _open(source, setup, first) if isinstance(source, Path) else None
    if clip:
        size, surface, projection = clip.layout.picture_shape[::-1], clip.surface, clip.layout.projection
    elif spherical:
        size, surface = setup.size or _SPHERE_SIZE, Sphere()
    elif setup.size:
        size, surface, projection = setup.size, Plane(setup.size[0] / setup.size[1]), "flat"
    else:
        raise UsageError(f"{first.path} holds places on a picture. Pass the picture with --media, or its --size.")
    fixations = Fixations.joined([fixations_of(each, surface, replace(setup, size=size), clip) for each in recordings])
    if not len(fixations):
        raise InputError(f"{first.path} holds no fixation on {source}. Check the time unit, or try --method samples.")
    ends = fixations.start_s + fixations.duration_s
    span = (0.0, 0.0 if Path(source).suffix.lower() in STILL_SUFFIXES else float(ends.max()))
    if clip and clip.kind == "still":
        span = 0.0, 0.0
    elif clip:
        span = _span(clip, fixations, first.path)
    name = source.name if isinstance(source, Path) else source
    path, fps = source if isinstance(source, Path) else Path("media", name), setup.fps if clip and clip.files else None
    return Stimulus(name, path, fixations, projection, size, span, fps, width_deg=setup.screen.width_deg(size))


def _open(path: Path, setup: Setup, recording: Recording) -> Clip:
    clip = open_clip(path, audio="mute", projection=setup.projection, fps=setup.fps)
    if recording.space != "sphere" or isinstance(clip.surface, Sphere):
        return clip
    if setup.projection == "flat":
        raise UsageError(f"{recording.path} holds directions on a sphere, which a flat picture cannot show.")
    return open_clip(path, audio="mute", projection="360", fps=setup.fps)


def _span(clip: Clip, fixations: Fixations, log: Path) -> tuple[float, float]:
    start, end = clip.start_s, clip.start_s + (clip.duration_s or np.inf)
    last = float((fixations.start_s + fixations.duration_s).max())
    if np.mean((fixations.start_s > end) | (fixations.start_s + fixations.duration_s < start)) > 0.5:
        raise InputError(
            f"{log}: most gaze lies outside the {clip.duration_s:.1f} s of {clip.path.name}, up to {last:.1f} s. "
            "The time unit or the media may be wrong, or the log may start earlier: see --time-unit and --offset."
        )
    return start, min(end, last)


def fixations_of(recording: Recording, surface: Surface, setup: Setup, clip: Clip | None = None) -> Fixations:
    """On the media's clock, and only those on the picture."""
    fps = setup.fps or (clip.fps.value if clip and clip.fps else None) if recording.in_frames else 1.0
    if fps is None:
        raise UsageError(f"{recording.path} counts time in frames. Pass the video with --media, or its --fps.")
    points, start_s = _points(recording, surface, setup), recording.times / fps
    if recording.ends is not None:
        end_s = recording.ends / fps
    else:
        method = setup.method if setup.method != "auto" else "samples" if recording.format.head_only else "velocity"
        if isinstance(surface, Sphere):
            start_s, end_s, centres = detect(start_s, Sphere.vectors(points), method, setup.threshold)
            points = Sphere.points(centres)
        else:
            view = surface.aspect, (setup.size and setup.screen.width_deg(setup.size)) or USUAL_WIDTH_DEG
            start_s, end_s, centres = detect(start_s, sight_lines(points, *view), method, setup.threshold)
            points = seen_points(centres, *view)
    labels = (recording.observer, setup.condition or recording.condition, setup.group or recording.group)
    zero = setup.offset_s + (clip.start_s if clip else 0)
    fixations = Fixations(points, start_s + zero, end_s - start_s, *(np.full(len(points), t, object) for t in labels))
    return fixations.where(((points >= 0) & (points <= 1)).all(axis=1))


def _points(recording: Recording, surface: Surface, setup: Setup) -> Points:
    points = recording.points
    if recording.space == "pixels":
        assert setup.size is not None
        reversed_axes = np.array([recording.format.columns(role)[0][1] < 0 for role in "xy"])
        points = setup.screen.shares(
            recording.path, points + reversed_axes * (setup.screen.pixels or setup.size), setup.size
        )
    return surface.contain(points + np.array([setup.turn_deg / 360, 0])) if isinstance(surface, Sphere) else points

"""One recording, brought onto its picture and its clock, as fixations, events and a measure of their quality."""

from dataclasses import dataclass, replace

import numpy as np

from gazecast.datasets.ground_truth import Fixations
from gazecast.errors import InputError, UsageError
from gazecast.eyetracking import quality
from gazecast.eyetracking.detection import Events, detect
from gazecast.eyetracking.events import EVENTS, FIXATION
from gazecast.eyetracking.logs import Recording
from gazecast.eyetracking.options import Lengths, Screen, Setup
from gazecast.eyetracking.screen import (
    USUAL_WIDTH_DEG,
    completed_screen,
    picture_window,
    plane_degrees,
    plane_points,
    sphere_degrees,
)
from gazecast.eyetracking.signals import lengths
from gazecast.geometry import Array, Points, Sphere, Surface
from gazecast.media import Clip

_LONGEST_STILL_S = 60.0  # a log that starts later is not on the clock of a still


@dataclass(frozen=True)
class TrialGaze:
    """`fixations` has the trial's labels, and holds those on the picture even if the trial is left out."""

    recording: Recording
    fixations: Fixations
    events: Events
    quality: quality.Quality
    exclusion: str  # why it is left out; empty if it stays


@dataclass(frozen=True)
class _VisualAngles:
    """Between points of a picture and positions (axes, points) in degrees."""

    surface: Surface
    size: Lengths
    width_deg: float

    def of(self, points: Points) -> Array:
        if isinstance(self.surface, Sphere):
            return sphere_degrees(points)
        return plane_degrees(np.ascontiguousarray((points * self.size).T), self.size, self.width_deg)

    def points(self, positions: Array) -> Points:
        if isinstance(self.surface, Sphere):
            return Sphere.points(positions.T)
        return plane_points(positions, self.size, self.width_deg)


def _screen_of(recording: Recording, setup: Setup, size: Lengths) -> Screen:
    """A scene video fills its camera's picture. If its shape is another, it is from another model of camera."""
    logged = recording.screen
    camera = logged.pixels if recording.reader.head_worn else None
    if camera and not np.isclose(camera[0] / camera[1], size[0] / size[1], rtol=0.02):
        logged = replace(logged, pixels=size)
    return completed_screen(setup.screen, logged)


def width_deg_of(recording: Recording, setup: Setup, size: Lengths) -> float | None:
    """The angle across a flat picture, if the user or the log gives the screen's measures."""
    screen = _screen_of(recording, setup, size)
    if not screen.pixels:
        return screen.width_deg()
    return screen.width_deg(picture_window(screen, recording.placement, size)[2] / screen.pixels[0])


def picture_points(recording: Recording, setup: Setup, surface: Surface, size: Lengths) -> Points:
    """In shares of the picture."""
    points, screen = recording.points, _screen_of(recording, setup, size)
    if recording.space == "pixels" or (recording.space == "screen" and screen.pixels):
        extent = np.array(screen.pixels or size)
        pixels = points * extent if recording.space == "screen" else points + recording.origin * extent
        window = picture_window(screen, recording.placement, size)
        points = (pixels - window[:2]) / window[2:]
    if isinstance(surface, Sphere):
        return np.column_stack([(points[:, 0] + setup.turn_deg / 360) % 1, points[:, 1]])
    return points


def on_media_clock(recording: Recording, setup: Setup, clip: Clip | None, *, is_still: bool) -> Recording:
    """In seconds from the first frame, with the offset. A log is moved only if its own times cannot be the media's."""
    fps = setup.fps or (clip.fps.value if clip and clip.fps else None) if recording.in_frames else 1.0
    if fps is None:
        raise UsageError(f"{recording.path} counts time in frames. Pass the video with --media, or its --fps.")
    onset, basis = recording.onset / fps, recording.basis
    times = recording.times / fps
    length_s = _LONGEST_STILL_S if is_still else clip.duration_s if clip and clip.duration_s else np.inf
    shift = 0.0
    if basis == "first fixation" and not is_still and (clip or recording.media):
        raise InputError(
            f"{recording.path}: one clock runs through its trials, and a list of fixations does not tell when each "
            "began. Give their onsets in a table with --trials, or pass --clock session or --clock media."
        )
    if (
        basis == "first row"
        and setup.offset_s * onset < 0
        and abs(onset + setup.offset_s) < min(length_s, abs(onset) / 2)
    ):
        shift, basis = onset, "stated"  # the user's offset is what brings it to the media's clock
    elif basis == "media clock" and times[0] + setup.offset_s >= length_s:
        shift, basis = -times[0], "first row"
    shift += setup.offset_s
    ends = None if recording.ends is None else recording.ends / fps + shift
    return replace(recording, times=times + shift, ends=ends, basis=basis, in_frames=False)


def trial_gaze(
    recording: Recording,
    setup: Setup,
    surface: Surface,
    size: Lengths,
    clip: Clip | None = None,
    *,
    is_still: bool = False,
) -> TrialGaze:
    """From a recording that is on the media's clock."""
    points, times = picture_points(recording, setup, surface, size), recording.times
    angles = _VisualAngles(surface, size, width_deg_of(recording, setup, size) or USUAL_WIDTH_DEG)
    positions, drift_deg = angles.of(points), np.nan
    centre = angles.of(np.array([[0.5, 0.5]]))
    if setup.correct_drift and (offset := quality.drift(times, recording.ends, positions, centre)) is not None:
        points = points - (angles.points(centre + offset) - 0.5)
        points = np.column_stack([points[:, 0] % 1, points[:, 1]]) if surface.wraps else points
        positions, drift_deg = angles.of(points), lengths(offset)[0]
    seen = ~np.isnan(points).any(axis=1)
    if recording.ends is None:
        gaze, events, at_rest = detect(
            times,
            positions,
            _method(recording, setup),
            setup.threshold,
            recording.fixation_ids,
            is_still=is_still and not (surface.wraps or recording.reader.head_worn),
        )
        measured, places = quality.of_samples(times, positions, at_rest), angles.points(gaze.positions)
    else:
        kinds, no_way = np.full(seen.sum(), FIXATION), np.full(seen.sum(), np.nan)
        gaze = events = Events(kinds, times[seen], recording.ends[seen], positions[:, seen], no_way)
        measured, places = quality.Quality(recording.ends.max() - times[0]), points[seen]
    off_picture = 1 - _on_picture(points[seen]).mean() if seen.any() else np.nan
    measured = measured._replace(off_picture=off_picture, drift_deg=drift_deg)
    start_s = clip.start_s if clip else 0.0
    labels = (recording.observer, recording.condition, recording.group, recording.trial)
    observers, conditions, groups, trials = (np.full(len(places), label, object) for label in labels)
    fixations = Fixations(
        places,
        gaze.start_s + start_s,
        gaze.end_s - gaze.start_s,
        observers,
        conditions,
        groups,
        trials,
        events=EVENTS.astype(object)[gaze.kinds],
    ).where(_on_picture(places))
    in_time = fixations.start_s < start_s + clip.duration_s if clip and clip.duration_s else fixations.start_s < np.inf
    events = events._replace(start_s=events.start_s + start_s, end_s=events.end_s + start_s)
    return TrialGaze(
        recording,
        fixations,
        events,
        measured,
        quality.exclusion(measured, int(in_time.sum()), setup, head_worn=recording.reader.head_worn),
    )


def _on_picture(points: Points) -> Array:
    return np.asarray(((points >= -1e-9) & (points <= 1 + 1e-9)).all(axis=1))


def _method(recording: Recording, setup: Setup) -> str:
    if setup.method != "auto":
        return setup.method
    return "samples" if recording.reader.head_only else "velocity" if setup.threshold else "adaptive"

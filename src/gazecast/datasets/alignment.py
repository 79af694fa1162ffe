"""Checking that gaze and media agree, by scoring the gaze against the default model as it is and as it might be meant.

A flipped axis or a late onset leaves gaze on the picture, so no check of ranges finds it. But people mostly look where
the model says, and a reading of the log that fits the model clearly better is very likely the right one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazecast.datasets.dataset import Stimulus, audio_for
from gazecast.datasets.ground_truth import Fixations
from gazecast.geometry import Array, Points, Sphere
from gazecast.progress import Progress
from gazecast.saliency import Saliency

MOST_STILLS, MOST_VIDEOS, MOST_SECONDS = 40, 8, 30.0  # that are predicted, so that the check takes seconds
_RATE_HZ, _BLOCK_S, _MAP_PIXELS = 5.0, 1.0, 2500
_FLOOR = 0.1  # added to the density, so that a few looks at what the model missed do not decide
_OFFSETS_S = np.arange(-12, 13) / 4
_NEAR_S, _FAR_S = 0.3, 0.7  # an offset up to the first is the model's or the eye's own delay
_FEWEST_FIXATIONS, _FEWEST_BLOCKS = 30, 5
_FIXATIONS_PER_S = 2  # that people make on a video
# A reading is clearly better by this many nats a sample: for many media, and on top of that for a single one.
_PLACE_GAIN, _TIME_GAIN = (0.08, 0.4), (0.02, 0.06)
_STANDARD_ERRORS = 2.5
_LEAST_FIT = 0.2  # nats a sample above chance, without which the model knows too little of this media to judge


class Misalignment(NamedTuple):
    cause: str
    remedy: str
    gain: float  # in nats a sample


class Maps(NamedTuple):
    """Small log densities (times, height, width) at _RATE_HZ from `start_s`; one for a still."""

    start_s: float
    values: Array

    @classmethod
    def of(cls, result: Saliency) -> "Maps":
        shape = result.surface.shape_of(_MAP_PIXELS)
        times = np.arange(result.times[0], result.end_s, 1 / _RATE_HZ)[: round(MOST_SECONDS * _RATE_HZ)]
        values = np.array([result.surface.resize(result.at(time), shape) for time in times])
        return cls(float(times[0]), np.log((values + _FLOOR) / (1 + _FLOOR)))

    def at(self, times: Array, points: Points) -> Array:
        """NaN at times that it does not cover."""
        count, height, width = self.values.shape
        frames = np.rint((times - self.start_s) * _RATE_HZ).astype(int) if count > 1 else np.zeros(len(times), int)
        columns, rows = (points * (width, height)).astype(int).clip(0, (width - 1, height - 1)).T
        values = self.values[frames.clip(0, count - 1), rows, columns]
        values = np.where(((points >= 0) & (points <= 1)).all(axis=1), values, np.log(_FLOOR / (1 + _FLOOR)))
        return np.where((frames >= 0) & (frames < count), values, np.nan)


class _Gaze(NamedTuple):
    """One media's gaze, sampled in time."""

    maps: Maps
    times: Array
    points: Points
    aspect: float


_Change = Callable[[Points, float], Points]  # of the points and the picture's aspect
_X = "x runs from right to left", "Reverse it with a minus in --columns, as in x=-gx"
_Y = "y grows upwards", "Pass --origin bottom-left, or reverse it with a minus in --columns, as in y=-gy"
_BOTH = "both axes are reversed", "Reverse them with a minus in --columns, as in x=-gx,y=-gy"
_SWAP = "x and y are swapped", "Exchange the two in --columns"
_FLIPS: list[tuple[tuple[str, str], _Change]] = [
    (_X, lambda points, _: points * (-1, 1) + (1, 0)),
    (_Y, lambda points, _: points * (1, -1) + (0, 1)),
    (_BOTH, lambda points, _: 1 - points),
]
_ON_PLANE = [
    *_FLIPS,
    (_SWAP, lambda points, _: points[:, ::-1]),
    (_SWAP, lambda points, aspect: points[:, ::-1] * (1 / aspect, aspect)),
]


def _turn(degrees: int) -> tuple[tuple[str, str], _Change]:
    words = f"the longitudes are turned by {-degrees}°", f"Add {degrees} to --turn"
    return words, lambda points, _: np.column_stack([(points[:, 0] + degrees / 360) % 1, points[:, 1]])


_ON_SPHERE = [*_FLIPS, *map(_turn, (90, 180, -90))]


def check_alignment(stimuli: Sequence[Stimulus], progress: Progress | None = None) -> Misalignment | None:
    """The reading of the gaze that fits the default model clearly better than the present one, if there is one."""
    from gazecast.prediction import predict

    chosen = _sample([each for each in stimuli if len(each.fixations) and each.path.exists()])
    blocks = sum(max(1.0, (each.span_s[1] - each.span_s[0]) / _BLOCK_S) for each in chosen if each.span_s)
    if _too_little_gaze(chosen) or blocks < _FEWEST_BLOCKS:
        return None
    pairs = []
    for number, stimulus in enumerate(chosen):
        if progress:
            progress(number / len(chosen))
        clip = stimulus.open(audio_for(stimulus.fixations.conditions[0]))
        clip = replace(clip, span=(-np.inf, clip.start_s + MOST_SECONDS))
        pairs.append((stimulus, Maps.of(predict(clip))))
    return misalignment(pairs)


def _too_little_gaze(stimuli: Sequence[Stimulus]) -> bool:
    """Whether a few odd looks could decide. Samples, and stretches of a pursuit, are many rows for one look."""
    looks = (np.fmin(len(each.fixations), _FIXATIONS_PER_S * each.fixations.duration_s.sum()) for each in stimuli)
    return sum(looks) < _FEWEST_FIXATIONS


def _sample(stimuli: list[Stimulus]) -> list[Stimulus]:
    """Those with the most gaze."""
    ranked = sorted(stimuli, key=lambda each: -len(each.fixations))
    stills, videos = ([each for each in ranked if (each.span_s == (0, 0)) == is_still] for is_still in (True, False))
    return stills[:MOST_STILLS] + videos[:MOST_VIDEOS]


def misalignment(pairs: Sequence[tuple[Stimulus, Maps]]) -> Misalignment | None:
    """`check_alignment` with maps that are at hand."""
    if _too_little_gaze([stimulus for stimulus, _ in pairs]):
        return None
    found = []
    for spherical in (False, True):
        own = [(stimulus, maps) for stimulus, maps in pairs if isinstance(stimulus.surface, Sphere) == spherical]
        if gazes := [
            _Gaze(maps, *_sampled(stimulus.fixations, maps), stimulus.surface.aspect) for stimulus, maps in own
        ]:
            found += [*_other_places(gazes, _ON_SPHERE if spherical else _ON_PLANE), *_other_times(gazes)]
    return max(found, key=lambda each: each.gain, default=None)


def _sampled(fixations: Fixations, maps: Maps) -> tuple[Array, Points]:
    """On a video, each fixation once for every tick of the maps' clock during it."""
    if len(maps.values) == 1:
        return np.zeros(len(fixations)), fixations.points
    last = len(maps.values) + np.ceil(_OFFSETS_S[-1] * _RATE_HZ)
    edges = (np.array([fixations.start_s, fixations.start_s + fixations.duration_s]) - maps.start_s) * _RATE_HZ
    first, stop = np.ceil(edges).clip(-last, last).astype(int)
    rows = np.repeat(np.arange(len(first)), stop - first)
    ticks = first[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows)
    return maps.start_s + ticks / _RATE_HZ, fixations.points[rows]


def _other_places(gazes: list[_Gaze], changes: list[tuple[tuple[str, str], _Change]]) -> Iterator[Misalignment]:
    present = [gaze.maps.at(gaze.times, gaze.points) for gaze in gazes]
    for words, change in changes:
        other = [gaze.maps.at(gaze.times, change(gaze.points, gaze.aspect)) for gaze in gazes]
        if gain := _clear_gain(gazes, other, present, _PLACE_GAIN):
            yield Misalignment(*words, gain)


def _other_times(gazes: list[_Gaze]) -> Iterator[Misalignment]:
    if not (videos := [gaze for gaze in gazes if len(gaze.maps.values) > 1]):
        return
    scores = {offset: [gaze.maps.at(gaze.times + offset, gaze.points) for gaze in videos] for offset in _OFFSETS_S}
    near = [offset for offset in scores if abs(offset) <= _NEAR_S]
    for offset in (offset for offset in scores if abs(offset) >= _FAR_S):
        gain = _clear_gain(videos, scores[offset], scores[0], _TIME_GAIN)
        if gain and all(np.nanmean(np.concatenate(scores[offset]) - np.concatenate(scores[each])) > 0 for each in near):
            cause = f"the gaze is about {abs(offset):g} s {'early' if offset > 0 else 'late'}"
            yield Misalignment(
                cause, f"Give the true onsets (--trials, --onset-message), or add {offset:g} to --offset", gain
            )


def _clear_gain(gazes: list[_Gaze], other: list[Array], present: list[Array], needed: tuple[float, float]) -> float:
    """By how much the other reading is better; 0 unless that is clear.

    Observers share the model's mistakes, so the evidence is counted in seconds of media and not in fixations.
    """
    gains, fits = [], []
    for gaze, new, old in zip(gazes, other, present, strict=True):
        known = ~np.isnan(new + old)
        blocks = np.unique(gaze.times[known] // _BLOCK_S, return_inverse=True)[1]
        counts = np.bincount(blocks)
        gains += (np.bincount(blocks, (new - old)[known]) / counts).tolist()
        fits += (np.bincount(blocks, new[known]) / counts).tolist()
    if len(gains) < _FEWEST_BLOCKS or np.mean(fits) < _LEAST_FIT:
        return 0.0
    gain, error = np.mean(gains), np.std(gains, ddof=1) / np.sqrt(len(gains))
    return float(gain) if gain > max(needed[0] + needed[1] / len(gazes), _STANDARD_ERRORS * error) else 0.0

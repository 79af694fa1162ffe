"""From gaze samples to fixations, pursuits, saccades and blinks with their times and places.

Positions are (axes, samples) in degrees, as in `events`.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter, uniform_filter1d

from gazecast.eyetracking.events import (
    BLINK,
    BRIDGED_GAP_S,
    FIXATION,
    LOST,
    PURSUIT,
    SACCADE,
    STEPWISE_S,
    WANDER_SIGMAS,
    classify,
)
from gazecast.eyetracking.signals import equal_runs, lengths, mask_of, noise_sigma, runs, sample_period
from gazecast.geometry import Array

SPEED_DEG_S, _MERGE_DEG, _SHORTEST_S, _SMOOTH_S = 30.0, 0.5, 0.06, 0.02  # of Tobii's I-VT filter (Olsen 2012)
RADIUS_DEG, _NEIGHBOURS_S = 1.0, 0.05
_STRETCH_DEG = 1.5  # gaze that follows a moving thing is stored in stretches about this long
_MICROSACCADE_DEG, _MERGE_SIGMAS = 0.25, 2.5  # the adaptive method joins what is closer than either
_FEWEST_HALVED = 8  # samples
_FRAGMENT_S = 0.035  # a shorter rest between two fast movements is part of them


class Events(NamedTuple):
    """In order of time."""

    kinds: Array  # indices into events.EVENTS
    start_s: Array
    end_s: Array
    positions: Array  # (axes, events): the middle of a fixation or of a stretch of pursuit
    amplitude_deg: Array  # from its first sample to its last


class Detected(NamedTuple):
    gaze: Events  # what counts as gaze in maps: fixations, and pursuits in short stretches
    events: Events  # fixations, whole pursuits, saccades and blinks
    at_rest: Array  # for each sample, whether it is part of a fixation


def detect(
    times: Array,
    positions: Array,
    method: str,
    threshold: float | None = None,
    fixation_ids: Array | None = None,
    *,
    is_still: bool = False,
) -> Detected:
    """From samples in order of time, with NaN where the eye was lost.

    "adaptive": as `label_events`. "velocity": slower than `threshold` degrees a second (I-VT). "cluster": most of the
    samples around it in time lie within `threshold` degrees. "tracker": as its `fixation_ids` say. "samples": each
    is kept, as for head directions. Nothing is pursued on a still.
    """
    period, seen = sample_period(times) or _SHORTEST_S, ~np.isnan(positions.sum(axis=0))
    # Each sample holds until the next, but not through a pause.
    steps = np.r_[np.diff(times), period]
    until = times + np.where(steps > max(BRIDGED_GAP_S, 3 * period), period, steps)
    series = _Series(times, until, positions, np.flatnonzero(seen))
    if method == "samples" or seen.sum() < 4:
        kept = seen & (until > times)
        each = Events(np.full(kept.sum(), FIXATION), times[kept], until[kept], positions[:, kept], np.zeros(kept.sum()))
        return Detected(each, series.events(*[np.zeros(0, int)] * 3), np.zeros(len(times), bool))
    labels, sigma = classify(times, positions, period), noise_sigma(positions)
    if is_still:
        labels[labels == PURSUIT] = FIXATION
    if method == "tracker":
        assert fixation_ids is not None
        first, stop = equal_runs(np.nan_to_num(fixation_ids, nan=-1))
        numbered = ~np.isnan(fixation_ids[first])
        first, stop = series.trimmed(first[numbered], stop[numbered])
        pursuits = first[:0], stop[:0]
    else:
        merge_deg = max(_MICROSACCADE_DEG, _MERGE_SIGMAS * sigma) if method == "adaptive" else _MERGE_DEG
        if method != "adaptive":
            labels = np.where(
                seen & (labels != BLINK), _by_threshold(times, positions, seen, period, method, threshold), labels
            )
        first, stop = _fixations(series, labels, period, merge_deg)
        pursuits = _spans(series, labels == PURSUIT, labels, period)
    at_rest = mask_of(first, stop, len(times))
    moving = (labels == SACCADE) & ~at_rest & ~mask_of(*pursuits, len(times))
    spans = {
        FIXATION: (first, stop),
        PURSUIT: pursuits,
        SACCADE: runs(moving),
        BLINK: runs((labels == BLINK) & ~at_rest),
    }
    longest_deg = max(_STRETCH_DEG, WANDER_SIGMAS * sigma)
    drift_deg = 2 * longest_deg if method == "adaptive" else longest_deg
    # A fixation that drifts far is cut too, so that maps do not show gaze where there was none.
    stretches = {
        FIXATION: (first, stop) if method == "tracker" else _stretches(series, first, stop, drift_deg),
        PURSUIT: _stretches(series, *pursuits, longest_deg),
    }
    gaze, events = (series.events(*_in_order(each), robust=method != "tracker") for each in (stretches, spans))
    return Detected(gaze, events, at_rest)


class _Series(NamedTuple):
    times: Array
    until: Array  # when each sample ends
    positions: Array
    seen: Array  # the indices of the samples that are not lost

    def trimmed(self, first: Array, stop: Array) -> tuple[Array, Array]:
        """The spans without the lost samples at their ends, and without those that have no others."""
        low, high = np.searchsorted(self.seen, first), np.searchsorted(self.seen, stop)
        return self.seen[low[high > low]], self.seen[high[high > low] - 1] + 1

    def centres(self, first: Array, stop: Array, *, robust: bool = True) -> Array:
        """(axes, spans). The median keeps wild samples from moving a fixation."""
        inside = mask_of(first, stop, len(self.times))
        grouped = pd.DataFrame(self.positions[:, inside].T).groupby(np.repeat(np.arange(len(first)), stop - first))
        return (grouped.median() if robust else grouped.mean()).to_numpy().T

    def events(self, kinds: Array, first: Array, stop: Array, *, robust: bool = True) -> Events:
        # A saccade sets out from the sample before its first.
        start = np.maximum(first - (kinds == SACCADE), 0)
        amplitudes = np.where(kinds == BLINK, np.nan, lengths(self.positions[:, stop - 1] - self.positions[:, start]))
        return Events(
            kinds, self.times[first], self.until[stop - 1], self.centres(first, stop, robust=robust), amplitudes
        )


def _in_order(spans: dict[int, tuple[Array, Array]]) -> tuple[Array, ...]:
    kinds = np.concatenate([np.full(len(first), kind) for kind, (first, _) in spans.items()])
    first, stop = (np.concatenate(each) for each in zip(*spans.values(), strict=True))
    order = np.argsort(first)
    return kinds[order], first[order], stop[order]


def _spans(series: _Series, wanted: Array, labels: Array, period: float) -> tuple[Array, Array]:
    """The runs of wanted samples, cut at each pause without rows."""
    resumed = np.r_[False, series.times[1:] - series.until[:-1] > max(BRIDGED_GAP_S, 2 * period)]
    first, stop = equal_runs(np.where(wanted, np.cumsum(resumed), -1))
    first, stop = first[wanted[first]], stop[wanted[first]]
    if period > STEPWISE_S:
        # At a low rate, the sample that ends a saccade already lies where the eye comes to rest.
        first = first - ((first > 0) & (labels[first - 1] == SACCADE) & ~resumed[first])
    return first, stop


def _fixations(series: _Series, labels: Array, period: float, merge_deg: float) -> tuple[Array, Array]:
    """Noise and brief losses split a fixation into neighbours in the same place, which are joined again."""
    first, stop = _spans(series, labels == FIXATION, labels, period)
    beside_loss = (labels[first - 1] == LOST) | (labels[stop % len(labels)] == LOST)
    kept = (series.until[stop - 1] - series.times[first] >= _FRAGMENT_S) | beside_loss
    first, stop = first[kept], stop[kept]
    if len(first):
        pursued, jumped = (np.cumsum(labels == kind) for kind in (PURSUIT, SACCADE))
        before, after = stop[:-1] - 1, first[1:]
        near = lengths(np.diff(series.centres(first, stop))) <= merge_deg
        soon = series.times[after] - series.until[before] <= BRIDGED_GAP_S
        only_lost = (labels[before + 1] == LOST) & (jumped[after] == jumped[before])
        apart = ~((near | only_lost) & soon) | (pursued[after] > pursued[before])
        first, stop = first[np.r_[True, apart]], stop[np.r_[apart, True]]
    long = series.until[stop - 1] - series.times[first] >= _SHORTEST_S - 1e-9
    return first[long], stop[long]


def _stretches(series: _Series, first: Array, stop: Array, longest_deg: float) -> tuple[Array, Array]:
    """The spans, halved until none moves farther than that."""
    while len(first):
        middle = (first + stop) // 2
        long = (stop - first >= _FEWEST_HALVED) & (series.until[stop - 1] - series.times[first] >= 2 * _SHORTEST_S)
        halves = series.centres(np.c_[first, middle][long].ravel(), np.c_[middle, stop][long].ravel())
        moving = np.flatnonzero(long)[2 * lengths(halves[:, 1::2] - halves[:, ::2]) > longest_deg]
        if not len(moving):
            break
        first, stop = np.sort(np.r_[first, middle[moving]]), np.sort(np.r_[stop, middle[moving]])
    return first, stop


def _by_threshold(
    times: Array, positions: Array, seen: Array, period: float, method: str, threshold: float | None
) -> Array:
    """FIXATION or SACCADE for each sample, by a fixed threshold."""
    width = 2 * round(_SMOOTH_S / period / 2) + 1
    smooth = np.array([median_filter(axis, width, mode="nearest") for axis in positions[:, seen]])
    if method == "velocity":
        linked = _ivt(times[seen], smooth, width, threshold or SPEED_DEG_S)
    else:
        linked = _density_clusters(smooth, max(1, round(_NEIGHBOURS_S / period)), threshold or RADIUS_DEG)
    labels = np.full(len(times), SACCADE)
    labels[np.flatnonzero(seen)[np.r_[linked[:1], linked]]] = FIXATION
    return labels


def _ivt(times: Array, positions: Array, width: int, limit_deg_s: float) -> Array:
    """Whether each step between samples is slow. Speed is taken over a window, because noise swamps a single step."""
    steps, smooth = np.arange(len(times) - 1), uniform_filter1d(positions, width, axis=1, mode="nearest")
    before, after = (steps - width // 2).clip(0), (steps + 1 + width // 2).clip(max=len(times) - 1)
    return lengths(smooth[:, after] - smooth[:, before]) <= limit_deg_s * (times[after] - times[before])


def _density_clusters(positions: Array, reach: int, radius_deg: float) -> Array:
    """Whether each step joins two core samples: those near to half of the `reach` samples on either side."""
    neighbours = np.zeros(positions.shape[1])
    for shift in range(1, min(reach + 1, len(neighbours))):
        close = lengths(positions[:, shift:] - positions[:, :-shift]) < radius_deg
        neighbours[shift:] += close
        neighbours[:-shift] += close
    core = neighbours >= reach
    return core[1:] & core[:-1] & (lengths(np.diff(positions)) < radius_deg)

"""Labelling gaze samples as fixation, saccade, pursuit, blink or lost, with thresholds that adapt to the noise.

Positions are (axes, samples) in degrees: two axes on a screen, and three for unit vectors scaled by 180/π. Either
way a short distance is a visual angle, so the seam and the poles of the sphere are nothing special.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gazecast.errors import UsageError
from gazecast.eyetracking.options import Screen
from gazecast.eyetracking.screen import USUAL_WIDTH_DEG, plane_degrees, sphere_degrees
from gazecast.eyetracking.signals import (
    box_sum,
    lengths,
    mask_of,
    median,
    noise_sigma,
    respaced,
    runs,
    sample_period,
    without_spikes,
)
from gazecast.geometry import Array

EVENTS = np.array(["fixation", "saccade", "pursuit", "blink", "lost"])
FIXATION, SACCADE, PURSUIT, BLINK, LOST = range(5)
BRIDGED_GAP_S = 0.075  # a shorter loss does not end a fixation, as in Tobii's I-VT filter (Olsen 2012)
_LONGEST_BLINK_S = 0.7
_NARROWEST_WINDOW_S, _WIDEST_WINDOW_S = 0.004, 0.04  # over which speed is taken, to either side of a sample
_QUIET_DEG_S = 10.0  # the window is widened until the median speed is about this
STEPWISE_S = 0.012  # at lower rates a saccade takes a step or two, and a window would smear it
_LONGEST_JUMP_S, _JUMP_ERRORS = 0.04, 3.5  # such a step stands out from the noise by this many standard errors
_JUMP_MEDIANS, _WANDER_MEDIANS = 2.0, 7.0  # times the usual difference of those means: a saccade, and a pursuit's way
_WIDEST_JUMP_S, _QUIET_JUMP_DEG = 0.1, 0.2  # samples are averaged over at most this time, to this standard error
_LONGEST_GLITCH_S, _GLITCH_RATIO = 0.05, 6.0  # a glitch goes this many times farther than it ends up
_LONGEST_STRETCH_S = 3.0  # between saccades, pursuit is judged in stretches of at most this length
_SETTLING_S = 0.04  # the eye still creeps for this long after a saccade
_SHORTEST_PURSUIT_S, _BRIEF_PURSUIT_S = 0.1, 0.5
_MOST_DRIFT_DEG = 1.5  # however noisy a recording is, its fixations drift no farther
WANDER_SIGMAS = 5.0  # a noisy tracker's error wanders this far without any movement of the eye
_CATCH_UP_DEG = 2.0
_WINDING_FACTOR = 2.5  # a pursuit that turns back must cover this many times the way of a straight one


@dataclass(frozen=True)
class Thresholds:
    """Chosen on the samples that Andersson et al. (2017) had coded; see benchmarks/events.py."""

    peak_factor: float = 5.6  # a saccade's speed peaks above this many medians,
    peak_deg_s: float = 33.0  # and above this
    edge_share: float = 0.65  # it lasts while the speed is above this share of that threshold
    wobble_s: float = 0.025  # fast samples that follow within this time are the wobble that ends it
    pursuit_deg: float = 0.75  # a pursuit covers at least this between two saccades,
    pursuit_noise_s: float = 0.2  # and what the recording's median speed covers in this time;
    brief_pursuit_deg: float = 1.25  # a brief one covers this, since the eye drifts most just after a saccade
    continued_share: float = 0.4  # of those ways, for a stretch next to a pursuit


def label_events(time_s: ArrayLike, xy_px: ArrayLike, screen: Screen | Literal["sphere"]) -> Array:
    """Say of each gaze sample whether it is part of a fixation, a saccade, a smooth pursuit or a blink.

    Saccades are found by a speed threshold that follows the recording's own noise (after Nyström and Holmqvist 2010),
    and include the wobble that ends them. What lies between two is pursuit if it covers more than the eye's drift
    and the noise explain. Any rate from a webcam's to 2,000 Hz will do, and it need not be steady.

    Parameters
    ----------
    time_s
        (samples,): seconds on any clock, in order.
    xy_px
        (samples, 2): pixels from the screen's top left corner. A lost sample is NaN, or exactly (0, 0).
        On the sphere: longitude and latitude in degrees, with NaN for a lost sample.
    screen
        The screen's pixels, width and distance, or ``"sphere"``. Without a width and a distance, the screen is
        taken to span 33°.

    Returns
    -------
    numpy.ndarray
        (samples,): ``"fixation"``, ``"saccade"``, ``"pursuit"``, ``"blink"`` or ``"lost"``. A blink is a loss of
        0.075 to 0.7 s, with the false movement that the eyelid causes on either side.

    Raises
    ------
    UsageError
        If the shapes differ, the times are out of order or are not seconds, or the screen has no pixels.

    Examples
    --------
    >>> time_s = np.arange(500) / 500
    >>> xy_px = np.where(time_s[:, None] < 0.5, [200, 300], [700, 400])
    >>> labels = gazecast.label_events(time_s, xy_px, gazecast.Screen((1024, 768), width_cm=38, distance_cm=67))
    >>> labels[[100, 250, 400]].tolist()
    ['fixation', 'saccade', 'fixation']
    """
    times, points = np.asarray(time_s, float), np.asarray(xy_px, float)
    if times.ndim != 1 or (points.shape != (len(times), 2) and points.size + len(times)):
        raise UsageError(
            f"The times must be (samples,) and the gaze (samples, 2), not {times.shape} and {points.shape}."
        )
    if not len(times):
        return EVENTS[:0]
    if not (np.isfinite(times[[0, -1]]).all() and (times[1:] >= times[:-1]).all()):
        raise UsageError("The times must be numbers in rising order. Sort the samples, and label each trial by itself.")
    if (period := sample_period(times)) > 0.45:
        raise UsageError(f"The samples are {period:g} s apart. If the times are milliseconds, divide them by 1000.")
    return EVENTS.take(classify(respaced(times, period), _positions(points, screen), period))


def _positions(points: Array, screen: Screen | Literal["sphere"]) -> Array:
    if screen == "sphere":
        return sphere_degrees(0.5 + points / (360, -180))
    if not isinstance(screen, Screen) or not screen.pixels:
        raise UsageError('Pass a Screen with its pixels, such as Screen((1920, 1080), 53, 65), or "sphere".')
    width, height = screen.pixels
    pixels = np.ascontiguousarray(points.T)
    positions = plane_degrees(pixels, (width, height), screen.width_deg() or USUAL_WIDTH_DEG)
    size = np.abs(pixels[0]) + np.abs(pixels[1])
    positions[0][(size == 0) | (size == np.inf)] = np.nan
    return positions


def classify(times: Array, positions: Array, period: float, limits: Thresholds = Thresholds()) -> Array:
    """Each sample's index into EVENTS. `positions` are NaN where the eye was lost, and `period` is the usual step."""
    lost = np.isnan(positions[0] + positions[-1])
    losses = np.count_nonzero(lost)
    if len(times) - losses < 4 or not period:
        return np.where(lost, LOST, FIXATION)
    sigma = noise_sigma(positions)
    positions = without_spikes(_filled(times, positions, lost) if losses else positions, period)
    if period > STEPWISE_S:
        first, stop, wander_deg = _jumps(times, positions, period, sigma, limits)
        drift_deg = _WANDER_MEDIANS * wander_deg
    else:
        first, stop, noise_deg_s = _saccades(times, positions, ~lost, period, limits)
        drift_deg = min(limits.pursuit_noise_s * noise_deg_s, _MOST_DRIFT_DEG)
    glitches = _is_glitch(first, stop, times, positions)
    fast = mask_of(first[~glitches], stop[~glitches], len(times))
    if glitches.any():
        positions = _filled(times, positions, mask_of(first[glitches], stop[glitches], len(times)))
    pursued = _pursuit(
        times,
        positions,
        ~(fast | _long_gaps(times, lost, period)),
        period,
        max(drift_deg, WANDER_SIGMAS * sigma),
        limits,
    )
    labels = fast.view(np.uint8) * SACCADE + pursued.view(np.uint8) * PURSUIT
    if losses:
        _label_losses(labels, times, lost, fast, period)
    return labels


def _filled(times: Array, positions: Array, lost: Array) -> Array:
    if not lost.any():
        return positions
    filled, seen = positions.copy(), np.flatnonzero(~lost)
    for axis in filled:
        axis[lost] = np.interp(times[lost], times[seen], axis[seen])
    return filled


def _long_gaps(times: Array, lost: Array, period: float) -> Array:
    """The samples of each loss that is too long to bridge, and the first one after each pause without rows."""
    gaps = np.zeros(len(times), bool)
    gaps[1:] = times[1:] - times[:-1] > max(2 * BRIDGED_GAP_S, 4 * period)
    if lost.any():
        first, stop = runs(lost)
        long = (stop - first) * period >= BRIDGED_GAP_S
        gaps |= mask_of(first[long], stop[long], len(times))
    return gaps


def _speeds(times: Array, positions: Array, reach: int) -> Array:
    """Degrees a second between the mean of `reach` samples before each sample and the mean of those after it."""
    way = box_sum(positions[:, reach + 1 :] - positions[:, : -reach - 1], reach)
    seconds = box_sum(times[reach + 1 :] - times[: -reach - 1], reach)
    speeds = np.empty(len(times))
    np.divide(lengths(way), seconds + 1e-9, out=speeds[reach:-reach])
    speeds[:reach], speeds[-reach:] = speeds[reach], speeds[-reach - 1]
    return speeds


def _saccades(
    times: Array, positions: Array, seen: Array, period: float, limits: Thresholds
) -> tuple[Array, Array, float]:
    """The runs of fast samples that have a clear peak, and the median speed."""
    widest = min(max(1, round(_WIDEST_WINDOW_S / period)), (len(times) - 1) // 2)
    reach = min(max(1, round(_NARROWEST_WINDOW_S / period)), widest)
    speeds = _speeds(times, positions, reach)
    noise = smoothed_noise = median(speeds, seen)
    # Over a window of n samples, white noise gives a speed that falls as n to the power of 1.5.
    if (wider := min(round(reach * (noise / _QUIET_DEG_S) ** (2 / 3)), widest)) > reach:
        speeds = _speeds(times, positions, wider)
        smoothed_noise = median(speeds, seen)
    peak = max(limits.peak_deg_s, limits.peak_factor * smoothed_noise)
    first, stop = runs(speeds > limits.edge_share * peak)
    if len(first):
        first, stop = _with_wobble(first, stop, np.maximum.reduceat(speeds, first) > peak, times, limits.wobble_s)
    return first, stop, noise


def _jumps(
    times: Array, positions: Array, period: float, sigma: float, limits: Thresholds
) -> tuple[Array, Array, float]:
    """For slow trackers: the runs of samples that end a step too long for noise or pursuit, and the usual step.

    Where the noise hides single steps, the means before and after each are compared (after Olsson 2007).
    """
    from scipy.ndimage import maximum_filter1d, median_filter

    widest = max(1, min(round(_WIDEST_JUMP_S / period), len(times) // 2))
    reach = min(int(np.ceil((sigma / _QUIET_JUMP_DEG) ** 2)) or 1, widest)
    steps = np.diff(positions)
    # What the steps around have in common is pursuit.
    carried = median_filter(steps, (1, 4 * reach + 1), mode="reflect")
    steps -= carried * np.minimum(1, limits.peak_deg_s * period / (lengths(carried) + 1e-9))
    level = np.pad(np.cumsum(steps, axis=1), ((0, 0), (1, 0)))
    level = np.pad(level, ((0, 0), (reach - 1, reach - 1)), "symmetric")
    jumps = lengths(box_sum(level[:, reach:] - level[:, :-reach], reach)) / reach
    least = limits.peak_deg_s * np.minimum(np.diff(times), _LONGEST_JUMP_S)
    # Noise that wanders does not average out, which the usual difference between the means shows.
    clear = jumps > np.maximum(least, max(_JUMP_ERRORS * sigma * np.sqrt(2 / reach), _JUMP_MEDIANS * median(jumps)))
    single = lengths(steps) > np.maximum(least, _JUMP_ERRORS * sigma * np.sqrt(2))
    fast = clear & (single | (jumps == maximum_filter1d(jumps, 2 * reach - 1)))
    return *runs(np.r_[False, fast]), median(jumps)


def _with_wobble(first: Array, stop: Array, has_peak: Array, times: Array, wobble_s: float) -> tuple[Array, Array]:
    """Join runs that follow each other closely, and keep the groups with a peak, from the first run that has one."""
    group = np.zeros(len(first), int)
    (times[first[1:]] - times[stop[:-1] - 1] > wobble_s).cumsum(out=group[1:])
    peaked = group[has_peak]
    leads = np.ones(len(peaked), bool)
    leads[1:] = peaked[1:] != peaked[:-1]
    return first[has_peak][leads], stop[group.searchsorted(peaked[leads], "right") - 1]


def _is_glitch(first: Array, stop: Array, times: Array, positions: Array) -> Array:
    """Whether each run is a brief excursion that ends where it began, which no eye makes."""
    before, after = np.maximum(first - 1, 0), np.minimum(stop, len(times) - 1)
    start = positions.take(before, axis=1)
    reached = lengths(positions.take((first + stop) // 2, axis=1) - start)
    brief = times[after] - times[before] < _LONGEST_GLITCH_S
    return brief & (reached > _GLITCH_RATIO * lengths(positions.take(after, axis=1) - start))


def _pursuit(times: Array, positions: Array, slow: Array, period: float, noise_deg: float, limits: Thresholds) -> Array:
    """Whether each sample lies in a stretch between saccades that covers more than drift or noise would."""
    settling = round(_SETTLING_S / period)
    first, stop = runs(slow)
    long = stop - first >= max(_SHORTEST_PURSUIT_S / period, settling + 4)
    first, stop = _stretches(first[long], stop[long], max(2 * (settling + 5), round(_LONGEST_STRETCH_S / period)))
    if not len(first):
        return np.zeros(len(times), bool)
    # The way is measured between the means of a stretch's quarters, which noise hardly moves.
    quarter = (stop - first - settling) // 4
    edges = stop[:, None] - quarter[:, None] * np.arange(4, -1, -1)
    sums = np.add.reduceat(positions, np.minimum(edges, len(times) - 1).ravel(), axis=1)
    sums[:, -2] += positions[:, -1] * (stop[-1] == len(times) and quarter[-1] > 1)  # reduceat cannot end at the end
    means = sums.reshape(len(positions), -1, 5)[..., :4] / quarter[:, None]
    legs = means[..., 1:] - means[..., :-1]
    straight, winding = lengths(legs @ (1.0, 2.0, 1.0)), lengths(legs).sum(axis=1) * (4 / 3)
    drift = np.where(stop - first < _BRIEF_PURSUIT_S / period, limits.brief_pursuit_deg, limits.pursuit_deg)
    needed = np.maximum(drift, noise_deg)
    way = np.maximum(straight, winding / _WINDING_FACTOR) / needed
    pursued = way > 1
    # A pursuit goes on across the small saccades with which it catches up, so there it needs less evidence.
    joined = lengths(means[:, 1:, 0] - means[:, :-1, -1]) < max(_CATCH_UP_DEG, noise_deg)
    beside = np.zeros(len(first), bool)
    beside[1:] = joined & pursued[:-1]
    beside[:-1] |= joined & pursued[1:]
    pursued |= beside & (way > limits.continued_share)
    return mask_of(first[pursued], stop[pursued], len(times))


def _stretches(first: Array, stop: Array, longest: int) -> tuple[Array, Array]:
    """The runs, each cut into equal parts of at most `longest` samples."""
    if (stop - first).max(initial=0) <= longest:
        return first, stop
    counts = -((first - stop) // longest)
    run = np.repeat(np.arange(len(first)), counts)
    part = np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
    size = ((stop - first) / counts)[run]
    return first[run] + np.rint(part * size).astype(int), first[run] + np.rint((part + 1) * size).astype(int)


def _label_losses(labels: Array, times: Array, lost: Array, fast: Array, period: float) -> None:
    """A blink takes with it the fast samples that it touches, which the eyelid causes."""
    labels[lost] = LOST
    first, stop = runs(lost)
    seconds = times[stop - 1] - times[first] + period
    blinks = (seconds >= BRIDGED_GAP_S) & (seconds <= _LONGEST_BLINK_S) & (first > 0) & (stop < len(times))
    around_first, around_stop = runs(lost | fast)
    around = np.zeros(len(around_first), bool)
    around[around_first.searchsorted(first[blinks], "right") - 1] = True
    labels[mask_of(around_first[around], around_stop[around], len(times)) & ~lost] = BLINK
    labels[mask_of(first[blinks], stop[blinks], len(times))] = BLINK

"""Finding fixations among gaze samples. Samples are unit vectors, so the seam and the poles are nothing special."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from gazecast.geometry import Array

METHODS = ("auto", "velocity", "cluster", "samples")
SPEED_DEG_S = 30.0  # these four are the defaults of Tobii's I-VT filter (Olsen 2012)
_GAP_S = 0.075
_MERGE_DEG = 0.5
_SHORTEST_S = 0.06
_SMOOTH_S = 0.02
RADIUS_DEG, _NEIGHBOURS_S = 1.0, 0.05
_DRIFT_DEG = 1.5  # a fixation that follows a moving thing is cut into pieces about this long


class Detected(NamedTuple):
    start_s: Array
    end_s: Array
    directions: Array  # (fixations, 3), not of unit length


def detect(times: Array, directions: Array, method: str, threshold: float | None = None) -> Detected:
    """From samples in order of time, with NaN where the eye was lost.

    "velocity": slower than `threshold` degrees a second. "cluster": most of the samples around it in time lie within
    `threshold` degrees (density clustering in space and time). "samples": each is kept, as for head directions.
    """
    times, first = np.unique(times, return_index=True)
    directions, period = directions[first], float(np.median(np.diff(times))) if len(times) > 1 else _SHORTEST_S
    seen = ~np.isnan(directions).any(axis=1)
    if method == "samples" or seen.sum() < 3:
        ends = np.minimum(np.r_[times[1:], np.inf], times + 3 * period)
        ends[-1:] = times[-1:] + period
        return Detected(times[seen], ends[seen], directions[seen])
    times, directions = times[seen], directions[seen]
    gaps = np.diff(times) > max(_GAP_S, 2.5 * period)
    width = 2 * round(_SMOOTH_S / period / 2) + 1
    smooth = np.column_stack([median_filter(axis, width, mode="nearest") for axis in directions.T])
    if method == "velocity":
        linked = _slow(times, smooth, width, threshold or SPEED_DEG_S)
    else:
        linked = _dense(smooth, max(1, round(_NEIGHBOURS_S / period)), threshold or RADIUS_DEG)
    edges = np.flatnonzero(np.diff(np.r_[False, linked & ~gaps, False])).reshape(-1, 2)
    totals = np.vstack([np.zeros(3), directions.cumsum(axis=0)])
    first, last = _merged(edges[:, 0], edges[:, 1], times, totals)
    long = times[last] - times[first] + period >= _SHORTEST_S
    first, last = _cut(first[long], last[long], totals)
    ends = np.minimum(times[last] + period, np.r_[times[first[1:]], np.inf][: len(first)])
    return Detected(times[first], ends, totals[last + 1] - totals[first])


def angles_deg(a: Array, b: Array) -> Array:
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def _slow(times: Array, directions: Array, width: int, limit_deg_s: float) -> Array:
    """For each step between samples. Speed is taken over a window, because noise swamps a single step."""
    steps, smooth = np.arange(len(times) - 1), uniform_filter1d(directions, width, axis=0, mode="nearest")
    before, after = (steps - width // 2).clip(0), (steps + 1 + width // 2).clip(max=len(times) - 1)
    return angles_deg(smooth[before], smooth[after]) < limit_deg_s * (times[after] - times[before])


def _dense(directions: Array, reach: int, radius_deg: float) -> Array:
    """For each step, whether it joins two core samples: those near to half of the `reach` on either side."""
    near, least = np.zeros(len(directions)), np.cos(np.radians(radius_deg))
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    for shift in range(1, min(reach + 1, len(directions))):
        close = np.vecdot(directions[shift:], directions[:-shift]) > least
        near[shift:] += close
        near[:-shift] += close
    core = near >= reach
    return core[1:] & core[:-1] & (np.vecdot(directions[1:], directions[:-1]) > least)


def _merged(first: Array, last: Array, times: Array, totals: Array) -> tuple[Array, Array]:
    """Noise splits a fixation into neighbours in the same place."""
    centres = totals[last + 1] - totals[first]
    apart = (times[first[1:]] - times[last[:-1]] > _GAP_S) | (angles_deg(centres[1:], centres[:-1]) > _MERGE_DEG)
    return first[np.r_[True, apart][: len(first)]], last[np.r_[apart, True][: len(first)]]


def _cut(first: Array, last: Array, totals: Array) -> tuple[Array, Array]:
    while True:
        middle = (first + last + 1) // 2
        halves = angles_deg(totals[middle] - totals[first], totals[last + 1] - totals[middle])
        drifting = (2 * halves > _DRIFT_DEG) & (last - first >= 3)
        if not drifting.any():
            return first, last
        first, last = np.sort(np.r_[first, middle[drifting]]), np.sort(np.r_[last, middle[drifting] - 1])

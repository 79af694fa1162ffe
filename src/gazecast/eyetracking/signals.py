"""Small operations on series of samples. Positions are (axes, samples), and a run is the samples first to stop − 1."""

import numpy as np

from gazecast.geometry import Array

_STEPS_AVERAGED = 24  # several bursts of any usual length
_BURST_SHARE = 0.25  # of the usual step; samples that are stamped closer than this came together
_MOST_FOR_MEDIAN = 1000
_MEDIAN_BEND_SIGMAS = 2.884  # for white noise on two axes: √6 times the median of a Rayleigh distribution
_SLOWEST_DESPIKED_S = 0.06  # at a lower rate, one sample can be a whole fixation


def median(values: Array, used: Array | None = None) -> float:
    """Of an even sample of the used values, which is as good and much quicker; 0 if there are none."""
    every = len(values) // _MOST_FOR_MEDIAN + 1
    sample = values[::every].copy() if used is None else values[::every][used[::every]]
    if not len(sample):
        return median(values[used]) if used is not None and used.any() else 0.0
    sample.partition(len(sample) // 2)
    return float(sample[len(sample) // 2])


def lengths(vectors: Array) -> Array:
    squares = vectors * vectors
    return np.sqrt(sum(squares[1:], squares[0]))


def noise_sigma(positions: Array) -> float:
    """The noise's standard deviation on one axis, from the median change of step, which pursuit does not raise."""
    every = positions.shape[1] // _MOST_FOR_MEDIAN + 1
    bends = lengths(positions[:, 2::every] - 2 * positions[:, 1:-1:every] + positions[:, :-2:every])
    return median(bends, ~np.isnan(bends)) / _MEDIAN_BEND_SIGMAS


def runs(mask: Array) -> tuple[Array, Array]:
    """Where each run of true values starts and stops."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def equal_runs(values: Array) -> tuple[Array, Array]:
    """Where each run of equal values starts and stops."""
    edges = np.flatnonzero(values[1:] != values[:-1]) + 1
    return np.r_[0, edges][: len(values)], np.r_[edges, len(values)][: len(values)]


def mask_of(first: Array, stop: Array, length: int) -> Array:
    """The inverse of `runs`, for runs in order that do not overlap."""
    edges = np.empty(2 * len(first) + 2, int)
    edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, first, stop, length
    inside = np.zeros(len(edges) - 1, bool)
    inside[1::2] = True
    return inside.repeat(edges[1:] - edges[:-1])


def box_sum(values: Array, width: int) -> Array:
    """The sum of each `width` neighbours along the last axis, which gets shorter by width − 1."""
    count = values.shape[-1] - width + 1
    return sum((values[..., shift : shift + count] for shift in range(1, width)), values[..., :count])


def sample_period(times: Array) -> float:
    """The usual time from one sample to the next, whatever the pauses and bursts; 0 for a single sample."""
    span = min(_STEPS_AVERAGED, len(times) - 1)
    if span < 1:
        return 0.0
    averaged = median(times[span:] - times[:-span]) / span
    # A pause lengthens the average of a short recording, which has too few samples to show bursts.
    return averaged if len(times) > 2 * span + 1 else median(np.diff(times)) or averaged


def respaced(times: Array, period: float) -> Array:
    """Samples that were stamped together, on arrival, spread back over the time in which they were taken."""
    together = times[1:] - times[:-1] < _BURST_SHARE * period
    if np.count_nonzero(together) < _BURST_SHARE * len(times):
        return times
    last = np.flatnonzero(np.r_[~together, True])
    counts = np.diff(last, prepend=-1)
    spacing = np.minimum(np.diff(times[last], prepend=-np.inf) / counts, 1.5 * period)
    spacing[0] = period
    return np.repeat(times[last], counts) - (np.repeat(last, counts) - np.arange(len(times))) * np.repeat(
        spacing, counts
    )


def without_spikes(positions: Array, period: float) -> Array:
    """The median of each three samples, which removes a single wild one and keeps a saccade's edge."""
    if period > _SLOWEST_DESPIKED_S or positions.shape[1] < 4:
        return positions
    before, own, after = positions[:, :-2], positions[:, 1:-1], positions[:, 2:]
    result = np.empty_like(positions)
    np.maximum(np.minimum(before, own), np.minimum(np.maximum(before, own), after), out=result[:, 1:-1])
    result[:, 0], result[:, -1] = result[:, 1], result[:, -2]
    return result

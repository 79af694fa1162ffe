"""Rounding a density to few distinct float32 values, so that it compresses well and is still the same density.

Faint values keep their ratio to within a fixed share, however small they are, because likelihoods depend on them.
High values lie on an even grid that is fine beside the map's deviation, because correlations depend on those.
"""

from functools import cache

import numpy as np

from gazecast.geometry import Array, Map, Surface

_KEPT_BITS = 7  # of the mantissa, which leaves two of a float's four bytes zero
_DROPPED_BITS = 23 - _KEPT_BITS
_MEAN_PASSES, _MEAN_TOLERANCE = 4, 1e-4
_FAINT_GAP = 1 / 4  # of the grid's step: up to this gap between levels, a value hardly bears on the correlation
_USEFUL_GAP = 1 / 32  # of the widest: below this gap, a value hardly bears on the mean
# The rounding error's variance as a share of the map's own. The correlation falls by half of it.
_AIMED_ERROR, _MOST_ERROR = 0.0008, 0.0018


def rounded(density: Map, surface: Surface, levels_per_octave: int, previous: Map | None = None) -> Map:
    """The density with that many values from each number up to its double, and with the same area-weighted mean.

    A faint value stays as it was in the `previous` rounded map while that is one of its two neighbouring levels.
    A map that would suffer more than that, such as a single bright pixel, is given back as it is.
    """
    deviation = min(float(density.std()), _weighted_deviation(density, surface))
    if not (np.isfinite(deviation) and deviation > 0 and density.min() >= 0):
        return density
    below, above = _neighbours(density, levels_per_octave)
    step = _largest_step(above - below, deviation)
    too_coarse = above - below > step
    below = np.where(too_coarse, np.floor(density / step) * step, below)
    above = np.where(too_coarse, below + step, above)
    result = np.where(density - below > above - density, above, below)
    if previous is not None:
        faint = (above - below <= step * _FAINT_GAP) & (density > 0)
        result = np.where(faint & ((previous == below) | (previous == above)), previous, result)
    _restore_mean(result, density, below, above, surface.weights(density.shape))
    error = np.square(result - density)
    close = max(error.mean(), surface.mean(error)) <= _MOST_ERROR * deviation**2
    same_mean = abs(surface.mean(result) / surface.mean(density) - 1) <= _MEAN_TOLERANCE
    return result if close and same_mean else density


def _largest_step(gaps: Map, deviation: float) -> np.float32:
    """The power of two to which the gaps between levels must be limited. A gap's error has a variance of gap²/12."""
    step = np.float32(2 ** np.floor(np.log2(deviation)))
    while np.square(np.minimum(gaps, step)).mean() / 12 > _AIMED_ERROR * deviation**2:
        step /= 2
    return step


def _weighted_deviation(density: Map, surface: Surface) -> float:
    return surface.mean(np.square(density - surface.mean(density))) ** 0.5


def _neighbours(values: Map, levels_per_octave: int) -> tuple[Map, Map]:
    """The level at or below each value, and the one above."""
    leading_bits = values.view(np.uint32) >> _DROPPED_BITS
    mantissa = leading_bits % 2**_KEPT_BITS
    octave = leading_bits - mantissa
    below, above = (
        ((octave + table[mantissa]) << _DROPPED_BITS).view(np.float32) for table in _levels(levels_per_octave)
    )
    return below, above


@cache
def _levels(per_octave: int) -> tuple[Array, Array]:
    """For each mantissa, that of the level at or below it and of the one above. The levels have equal ratios."""
    count = 2**_KEPT_BITS
    levels = np.unique(np.round(count * (2 ** np.linspace(0, 1, per_octave + 1) - 1))).astype(np.uint32)
    following = np.searchsorted(levels, np.arange(count), "right")
    return levels[following - 1], levels[following]


def _restore_mean(result: Map, values: Map, below: Map, above: Map, weights: Map) -> None:
    """Round the other way, in place, where the choice was closest, until the result has the mean of the values."""
    gap = above - below
    excess = float(np.sum((result - values) * weights))
    can_change = result > values if excess > 0 else result < values
    candidates = np.flatnonzero(can_change & (gap >= gap.max() * _USEFUL_GAP))
    rounding_error = np.abs(result - values).ravel()[candidates] / gap.ravel()[candidates]
    candidates = candidates[np.argsort(-rounding_error, kind="stable")]
    effects, remaining = (gap * weights).ravel(), abs(excess)
    for _ in range(_MEAN_PASSES):  # each with the candidates whose effect is small enough for what is left
        candidates = candidates[effects[candidates] <= remaining]
        count = np.searchsorted(np.cumsum(effects[candidates]), remaining, "right")
        changed, candidates = candidates[:count], candidates[count:]
        result.flat[changed] = (below if excess > 0 else above).flat[changed]
        remaining -= effects[changed].sum()
        if remaining < _MEAN_TOLERANCE / 2:
            break

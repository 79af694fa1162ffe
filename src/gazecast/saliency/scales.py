"""The scales on which other people's maps come, and the way from each to a density.

"density" is in proportion to gaze. "log", "log2" and "log10" are its logarithms, up to a constant. "logits" is what a
sigmoid is still to be applied to. "signed" rises in step with gaze from an unknown zero, as z-scores do.
"""

from math import log, pi

import numpy as np

from gazecast.geometry import Map, Sphere, Surface
from gazecast.options import Scale as Scale

_LOG_OF_BASE: dict[Scale, float] = {"log": 1.0, "log2": log(2), "log10": log(10)}
_TOLERANCE = 0.02  # of a figure that should be exactly 0 or 1; half precision errs by less
_RINGING = 0.05  # how far below 0 a resized density may swing, as a share of its peak


def scale_of(values: Map) -> Scale:
    """The scale that a map's values point to. Logits cannot be told from signed values."""
    values = values.astype(np.float64)
    lowest, highest = values.min(), values.max()
    if lowest >= -_RINGING * highest:
        return "signed" if is_z_scored(values) else "density"
    for scale, log_of_base in _LOG_OF_BASE.items():
        if highest > -np.inf and _is_normalised(log_of_base * values):
            return scale
    return "log" if highest <= 0 or lowest == -np.inf else "signed"


def is_z_scored(values: Map) -> bool:
    return bool(abs(values.mean()) < _TOLERANCE and abs(values.std() - 1) < _TOLERANCE)


def as_density(values: Map, scale: Scale, surface: Surface) -> Map:
    """A map of the same shape with an area-weighted mean of 1."""
    linear = values.astype(np.float64)
    if scale in _LOG_OF_BASE:
        linear = np.exp(_LOG_OF_BASE[scale] * (linear - linear.max()))
    elif scale == "logits":
        linear = np.exp(-np.logaddexp(0, -linear))
    else:
        linear -= min(linear.min(), 0)
    return surface.normalise(linear)


def _is_normalised(logs: Map) -> bool:
    """Whether the exponential sums to 1, has a mean of 1 by pixel or on the sphere, or integrates to 1 over it."""
    highest = logs.max()
    relative = np.exp(logs - highest)
    mean_on_sphere = Sphere().mean(relative)
    totals = [relative.sum(), relative.mean(), mean_on_sphere, 4 * pi * mean_on_sphere]
    error = np.abs(highest + np.log(totals)).min()
    # Any faint map around 0 has an exponential with a mean near 1, so the error must also be small beside the values.
    return bool(error < min(_TOLERANCE, -0.1 * logs.mean()))

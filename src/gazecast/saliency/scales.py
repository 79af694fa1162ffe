"""The scales on which other people's maps come, and the way from each to a density."""

from typing import Literal

import numpy as np

from gazecast.geometry import Map, Surface

# "density": in proportion to gaze. "log": its logarithm. "logits": what a sigmoid is still to be applied to.
# "signed": rising in step with gaze from an unknown zero, as z-scores do.
Scale = Literal["density", "log", "logits", "signed"]
_UNIT_TOLERANCE = 0.02  # of the log of a mean that should be 1; half precision errs by less


def scale_of(values: Map) -> Scale:
    """The scale that a map's values point to. Logits cannot be told from the others."""
    if values.min() >= 0:
        return "density"
    highest = float(values.max())
    if highest <= 0:
        return "log"
    log_mean = highest + np.log(np.exp(values - highest).mean())
    return "log" if abs(log_mean) < _UNIT_TOLERANCE else "signed"


def as_density(values: Map, scale: Scale, surface: Surface) -> Map:
    """A map of the same shape with an area-weighted mean of 1."""
    linear = values.astype(np.float64)
    if scale == "log":
        linear = np.exp(linear - linear.max())
    elif scale == "logits":
        linear = np.exp(-np.logaddexp(0, -linear))
    else:
        linear -= min(linear.min(), 0)
    return surface.normalise(linear)

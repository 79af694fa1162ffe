"""The baseline that ignores the picture."""

from collections.abc import Iterator

import numpy as np

from gazecast.cues.prior import log_prior
from gazecast.geometry import Map, Surface, grid
from gazecast.media import Clip
from gazecast.saliency import Estimate

# A standard deviation of about a fifth of a picture's sides, and of 16 degrees of latitude.
_STRENGTH = {"plane": 6.0, "sphere": 16.0}
_STRAY = 0.02


def prior_map(surface: Surface) -> Map:
    habit = np.exp(log_prior(surface.eccentricity(grid(surface.map_shape)), _STRENGTH[surface.name]))
    return (1 - _STRAY) * surface.normalise(habit) + _STRAY


class Prior:
    def estimates(self, clip: Clip) -> Iterator[Estimate]:
        density = prior_map(clip.surface)
        return (Estimate(time, None if frame else density) for frame, time in enumerate(clip.frame_times().tolist()))

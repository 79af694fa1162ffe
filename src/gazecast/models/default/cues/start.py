"""Viewers begin a 360 video facing the middle of its picture."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gazecast.geometry import Array, Map
from gazecast.models.default.cue import Cue, Evidence, Positive

_SHARE_AT_FIRST = 0.98  # some viewers are never set up as they should be
_FORGOTTEN = 0.005  # the share of viewers below which the start no longer counts
_MOST_CONCENTRATED = 500  # about 2.5 degrees, near the maps' resolution


@dataclass
class StartCue(Cue):
    """A falling share of viewers stays about the front, in a widening sector. The others face anywhere."""

    name = "start"
    in_stills = False

    # The standard deviation of longitude at the start. Two of the three fitted sets of logs record only the head, so
    # this is set to allow for the eyes.
    width_deg: Positive = 15.0
    turning_deg_s: Positive = 2.6  # how fast it grows
    fade_s: Positive = 6.0  # when 63% of viewers have turned away

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        time_s = evidence.since_forward_s
        if time_s is None or self.share_facing(time_s) < _FORGOTTEN:
            return None
        height, width = evidence.surface.map_shape
        longitudes = 2 * np.pi * ((np.arange(width) + 0.5) / width - 0.5)
        return np.tile(np.log(self.density(longitudes, time_s)).astype(np.float32), (height, 1))

    def share_facing(self, time_s: ArrayLike) -> Array:
        """The share of viewers who are still held by where they started."""
        return _SHARE_AT_FIRST * np.exp(-np.divide(time_s, self.fade_s))

    def density(self, longitude_rad: Array, time_s: ArrayLike) -> Array:
        """Of gaze over longitude, with a mean of 1: a von Mises distribution mixed with a uniform one."""
        deviation_rad = np.radians(np.hypot(self.width_deg, np.multiply(self.turning_deg_s, time_s)))
        concentration = np.minimum(deviation_rad**-2, _MOST_CONCENTRATED)
        facing = np.exp(concentration * np.cos(longitude_rad)) / np.i0(concentration)
        return 1 + self.share_facing(time_s) * (facing - 1)

"""Where sound comes from."""

from dataclasses import dataclass

import numpy as np

from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain


@dataclass
class DirectionCue(Cue):
    name = "direction"
    fitted = ("gain",)
    group = "sound source"
    in_stills = False

    # At a clear sound's very source. No data at hand joins ambisonics with gaze; this gives one heard person among
    # three about 75% of the gaze on people, which lies within what real viewers give a speaker.
    gain: Gain = 26.0

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        return None if evidence.direction is None else np.log1p(self.gain * evidence.direction)

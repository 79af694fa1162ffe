"""The side of a flat picture from which a stereo or surround mix places a sound."""

from dataclasses import dataclass

import numpy as np

from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain

_FULL_AT = 0.25  # in picture widths from the middle; a mix says which side, and hardly how far


@dataclass
class PanCue(Cue):
    """Raises the side that is heard and lowers the other. Where a face talks, stereo helps to choose it instead."""

    name = "pan"
    in_stills = False

    # The log gain on that side. No data at hand joins stereo with gaze; this gives it about 70% of the gaze on a pair.
    gain: Gain = 0.5

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        if not (evidence.pan and evidence.pan.placed):
            return None
        height, width = evidence.surface.map_shape
        sides = (((np.arange(width, dtype=np.float32) + 0.5) / width - 0.5) / _FULL_AT).clip(-1, 1)
        return np.tile(self.gain * evidence.pan.placed * unexplained(evidence) * sides, (height, 1))


def unexplained(evidence: Evidence) -> float:
    """The probability that the sound is not the speech of a face in the picture."""
    return 1 - max((tracked.speaking for tracked in evidence.faces), default=0.0)

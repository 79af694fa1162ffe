"""What draws the eye in the picture alone."""

from dataclasses import dataclass

from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain


@dataclass
class AppearanceCue(Cue):
    name = "appearance"
    fitted = ("exponent",)

    exponent: Gain = 1.0  # of the network's density

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map:
        gaze = evidence.appearance.gaze
        return self.exponent * (gaze - gaze.max())

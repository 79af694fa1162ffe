"""What moves against its background, by a simple rule. On flat video the temporal stage does this job."""

from dataclasses import dataclass

import numpy as np

from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain, Positive, smoothed

_BLUR = 0.012  # in picture widths


@dataclass
class MotionCue(Cue):
    name = "motion"
    fitted = ("exponent", "slow")
    in_stills = False

    exponent: Gain = 0.5  # of 1 + relative speed
    slow: Positive = 0.002  # the speed, in picture widths a second, that starts to count in a still scene
    memory_s: Positive = 0.3

    def __post_init__(self) -> None:
        self._speed: Map | None = None

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        if evidence.motion is None or not self.exponent:
            self._speed = None
            return None
        self._speed = smoothed(self._speed, evidence.motion, elapsed_s, self.memory_s)
        speed = evidence.surface.blur(self._speed, _BLUR)
        return self.exponent * np.log1p(speed / (self.slow + evidence.surface.mean(speed)))

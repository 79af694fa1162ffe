"""Where on a small, calm face people look in video: closer to its middle, and lower, than in a photograph."""

from dataclasses import dataclass
from math import exp

import numpy as np

from gazecast.active_speaker.detector import TrackedFace
from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain, Positive

_ON_CLOSE_UP = 0.4  # of the way from the eyes to the mouth
_SMALL_FACE = 0.22  # of the picture's height; a smaller face is taken in at one glance
_CLOSE_UP = 0.3  # on a larger face the network's own map is as good
_RESTLESS = 0.05  # picture widths a second on the screen; gaze lags behind a faster face, and scatters
_SETTLING_S = 1.0
_HEAD = 0.6  # the standard deviation of the whole head's blob, in face sizes
_TRACKER_ERROR = 0.008  # in picture widths, so that the smallest face has a core that gaze can hit


@dataclass
class FaceCue(Cue):
    """Moves gaze from the rim of a head to its core."""

    name = "faces"
    fitted = ("core", "rim", "core_size", "lower")
    in_stills = False

    core: Gain = 3.8  # log gain
    rim: Gain = 2.6  # log loss over the whole head
    core_size: Positive = 0.3  # its standard deviation, in face sizes
    lower: Gain = 1.4  # how much further from the eyes towards the mouth the core of a small face lies

    def __post_init__(self) -> None:
        self._calm: dict[int, float] = {}  # from 0 to 1, by track

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        if not (evidence.faces and self.core):
            return None
        self._calm = {tracked.track: self._calm_of(tracked, evidence, elapsed_s) for tracked in evidence.faces}
        surface, shape = evidence.surface, evidence.surface.map_shape
        error = _TRACKER_ERROR * np.array([1, surface.aspect])
        cores, heads = np.zeros((2, *shape), np.float32)
        for tracked in evidence.faces:
            face, height = tracked.face, float(tracked.face.size[1])
            strength = self._calm[tracked.track] / (1 + (height / _CLOSE_UP) ** 4)
            way = _ON_CLOSE_UP + self.lower * exp(-((height / _SMALL_FACE) ** 2))
            middle = face.centre + face.eyes + way * (face.mouth - face.eyes)
            core = surface.blob(middle, np.hypot(self.core_size * face.size, error), shape)
            head = surface.blob(face.centre, np.hypot(_HEAD * face.size, error), shape)
            np.maximum(cores, strength * core, out=cores)
            np.maximum(heads, strength * head, out=heads)
        return self.core * cores - self.rim * heads

    def _calm_of(self, tracked: TrackedFace, evidence: Evidence, elapsed_s: float) -> float:
        """It starts at 0, since gaze takes a while to settle on a new face."""
        if evidence.movement is None:
            return 0.0
        velocity = evidence.movement.velocity
        speed = float(np.linalg.norm(velocity[evidence.surface.pixels(tracked.face.centre, velocity.shape)]))
        calm = exp(-((speed / _RESTLESS) ** 2))
        return calm + exp(-elapsed_s / _SETTLING_S) * (self._calm.get(tracked.track, 0.0) - calm)

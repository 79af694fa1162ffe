"""Where on a face people look when it moves: closer to its middle, and lower, than in a photograph."""

from dataclasses import dataclass
from math import exp

import numpy as np

from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain, Positive

_ON_CLOSE_UP = 0.4  # of the way from the eyes to the mouth
_SMALL_FACE = 0.22  # of the picture's height; a smaller face is taken in at one glance
_HEAD = 0.6  # the standard deviation of the whole head's blob, in face sizes
_TRACKER_ERROR = 0.008  # in picture widths, so that the smallest face has a core that gaze can hit


@dataclass
class FaceCue(Cue):
    """Moves gaze from the rim of each head to its core."""

    name = "faces"
    fitted = ("core", "rim", "core_size", "lower")
    in_stills = False

    core: Gain = 2.5  # log gain
    rim: Gain = 1.5  # log loss over the whole head
    core_size: Positive = 0.3  # its standard deviation, in face sizes
    lower: Gain = 1.2  # how much further from the eyes towards the mouth the core of a small face lies

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map | None:
        if not (evidence.faces and self.core):
            return None
        surface, shape = evidence.surface, evidence.surface.map_shape
        error = _TRACKER_ERROR * np.array([1, surface.aspect])
        cores, heads = np.zeros((2, *shape), np.float32)
        for face in (tracked.face for tracked in evidence.faces):
            way = _ON_CLOSE_UP + self.lower * exp(-((face.size[1] / _SMALL_FACE) ** 2))
            middle = face.centre + face.eyes + way * (face.mouth - face.eyes)
            np.maximum(cores, surface.blob(middle, np.hypot(self.core_size * face.size, error), shape), out=cores)
            np.maximum(heads, surface.blob(face.centre, np.hypot(_HEAD * face.size, error), shape), out=heads)
        return self.core * cores - self.rim * heads

"""Who is talking."""

from dataclasses import dataclass
from math import exp

import numpy as np

from gazecast.geometry import Map
from gazecast.models.default.cue import Cue, Evidence, Gain, Positive

_FACE_REACH = 1.0  # in face sizes: viewers look at a speaker's whole head


@dataclass
class SpeakerCue(Cue):
    name = "speaker"
    fitted = ("talking", "turn_s")
    group = "sound source"
    in_stills = False

    talking: Gain = 1.0  # log gain on a face that is surely talking
    # In real conversations the face that moves is the face that is heard, so gaze cannot say what lip sync adds.
    # This log gain is set so that a face known by its lips gains about as much as one known by direction.
    lip_sync: Gain = 2.5
    turn_s: Positive = 0.3  # how fast gaze follows a change of speaker
    pause_s: Positive = 3.0  # how long it stays with one who has stopped

    def __post_init__(self) -> None:
        self._gains: dict[int, float] = {}  # logarithmic, by track

    def log_gain(self, evidence: Evidence, elapsed_s: float) -> Map:
        # Gaze leaves a speaker quickly for the next one, and slowly for a pause.
        anyone_talks = max((tracked.speaking for tracked in evidence.faces), default=0.0)
        kept = exp(-elapsed_s * (anyone_talks / self.turn_s + 1 / self.pause_s))
        before, self._gains = self._gains, {}
        surface = evidence.surface
        gain = np.zeros(surface.map_shape, np.float32)
        for tracked in evidence.faces:
            target = tracked.speaking * (self.talking + self.lip_sync * tracked.lip_sync)
            self._gains[tracked.track] = target + kept * (before.get(tracked.track, target) - target)
            head = surface.blob(tracked.face.centre, _FACE_REACH * tracked.face.size, surface.map_shape)
            np.maximum(gain, self._gains[tracked.track] * head, out=gain)
        return gain
